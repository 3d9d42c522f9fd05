"""The layers that the networks share, in float32, with the names and layouts that torch gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Module = dict[str, Any]  # one of torch's modules: its arrays and its sub-modules, by name

# For so few rows, BLAS takes longer to rearrange a matrix than to multiply each row by it.
_FEW_ROWS = 5


def nested(arrays: Mapping[str, np.ndarray]) -> Module:
    """From the dotted names of a weights file."""
    root: Module = {}
    for path, array in arrays.items():
        module, (*parents, name) = root, path.split(".")
        for parent in parents:
            module = module.setdefault(parent, {})
        module[name] = array.astype(np.float32, copy=False)
    return root


def members(sequential: Module) -> list[Module]:
    """Those that have parameters, in their order."""
    return [sequential[number] for number in sorted(sequential, key=int)]


def linear(module: Module, x: Singles) -> Singles:
    """`x` is rows × inputs."""
    matrix = module["weight"].T
    y = (x[:, None] @ matrix)[:, 0] if 1 < len(x) <= _FEW_ROWS else x @ matrix
    if "bias" in module:
        y += module["bias"]
    return y


def perceptron(module: Module, x: Singles) -> Singles:
    return linear(module["2"], np.maximum(linear(module["0"], x), 0))


def norm(module: Module, x: Singles) -> Singles:
    return normed(x) * module["weight"] + module["bias"]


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
