"""Random numbers inside kernels (SplitMix64).

Each individual has a stream of its own, so the result does not depend on where a search pauses.
"""

import numpy as np
from numba import int64
from numpy.typing import NDArray

from udsr_cli.expression.compilation import inlined

Stream = NDArray[np.uint64]  # one element: the state

_STEP = np.uint64(0x9E3779B97F4A7C15)


def new_stream() -> Stream:
    return np.zeros(1, dtype=np.uint64)


@inlined
def mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def open_stream(stream: Stream, seed: int, index: int) -> None:
    stream[0] = mix(np.uint64(seed) + mix(np.uint64(index)))


@inlined
def uniform(stream: Stream) -> float:
    stream[0] += _STEP
    return int64(mix(stream[0]) >> np.uint64(11)) * 2.0**-53


@inlined
def below(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)
