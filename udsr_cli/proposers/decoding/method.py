"""TPSR, as the scheduler sees it."""

import numpy as np

from udsr_cli.inference.front import Front
from udsr_cli.proposers.protocol import Method, Proposer, Task


def _start(task: Task, front: Front, rng: np.random.Generator) -> Proposer:
    from udsr_cli.proposers.decoding.search import Decode

    return Decode(front, task.settings.tpsr, rng)


METHOD = Method(
    "decoding",
    stage="decode",
    start=_start,
    weight=lambda task: 0.15 * task.settings.tpsr.enabled,
    evaluations=15,
    # The user's model may be defined in a script or a notebook, which no other process can import.
    stays=lambda task: task.settings.tpsr._target_ is not None,
    kernels="grammar",
)
