"""The layers that the networks share, in float32, with the names and layouts that torch gives."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

# For so few rows, BLAS takes longer to rearrange a matrix than to multiply each row by it.
_FEW_ROWS = 5


class Parameters:
    """Hands out a weights file's arrays, and raises ValueError unless they suit the network."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._left = dict(arrays)

    def take(self, name: str, *shape: int) -> Singles:
        if name not in self._left:
            raise ValueError(f"it lacks {name}")
        array = self._left.pop(name)
        if array.shape != shape:
            raise ValueError(f"its {name} has the shape {array.shape}, not {shape}")
        return array.astype(np.float32, copy=False)

    def linear(self, name: str, inputs: int, outputs: int, bias: bool = True) -> Linear:
        weight = self.take(f"{name}.weight", outputs, inputs)
        return Linear(weight, self.take(f"{name}.bias", outputs) if bias else None)

    def perceptron(self, name: str, inputs: int, hidden: int, outputs: int) -> Perceptron:
        first = self.linear(f"{name}.0", inputs, hidden)
        return Perceptron(first, self.linear(f"{name}.2", hidden, outputs))

    def norm(self, name: str, width: int) -> Norm:
        return Norm(self.take(f"{name}.weight", width), self.take(f"{name}.bias", width))

    def require_all_taken(self) -> None:
        if self._left:
            raise ValueError(f"its {min(self._left)} is no part of the network")


class Linear:
    def __init__(self, weight: Singles, bias: Singles | None) -> None:
        self._matrix, self._bias = weight.T, bias

    def __call__(self, x: Singles) -> Singles:
        """`x` is rows × inputs."""
        y = (x[:, None] @ self._matrix)[:, 0] if 1 < len(x) <= _FEW_ROWS else x @ self._matrix
        if self._bias is not None:
            y += self._bias
        return y


class Perceptron:
    def __init__(self, first: Linear, second: Linear) -> None:
        self._first, self._second = first, second

    def __call__(self, x: Singles) -> Singles:
        return self._second(np.maximum(self._first(x), 0))


class Norm:
    def __init__(self, weight: Singles, bias: Singles) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, x: Singles) -> Singles:
        return normed(x) * self._weight + self._bias


def normed(x: Singles) -> Singles:
    """Layer normalisation of each row. On a few rows, `mean` and `var` cost three times this."""
    width = x.shape[1]
    x = x - np.add.reduce(x, axis=1, keepdims=True) / width
    x *= (np.vecdot(x, x)[:, None] / width + 1e-5) ** -0.5
    return x


def attend(
    queries: Singles, keys_values: Singles, heads: int, mask: Singles | None = None
) -> Singles:
    """Multi-head attention. Each row of `queries` attends to a set of keys and values.

    `keys_values` is vectors × (keys and values) for one set, or has a set for each query. Then
    `mask`, queries × vectors, may hide the padding with -inf.
    """
    count, width = queries.shape
    size = width // heads
    split = keys_values.reshape(*keys_values.shape[:-1], 2, heads, size)
    q: Singles
    if keys_values.ndim == 2:
        q = queries.reshape(count, heads, size).swapaxes(0, 1)
        keys, values = split[:, 0].transpose(1, 2, 0), split[:, 1].swapaxes(0, 1)
    else:
        q = queries.reshape(count, heads, 1, size)
        keys, values = split[:, :, 0].transpose(0, 2, 3, 1), split[:, :, 1].swapaxes(1, 2)
    scores = q @ keys
    scores *= size**-0.5
    if mask is not None:
        scores += mask[:, None, None]
    scores -= np.maximum.reduce(scores, axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= np.add.reduce(scores, axis=-1, keepdims=True)
    mixed = scores @ values
    return (mixed.swapaxes(0, 1) if keys_values.ndim == 2 else mixed).reshape(count, width)
