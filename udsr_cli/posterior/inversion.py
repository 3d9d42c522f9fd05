"""Inverse prediction: from a measured target back to one input, as from a standard curve.

The interval holds the inputs at which the measurement would lie within the band (Fieller, 1954).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.posterior.sections import Section, crossings

_BLOCK_ROWS = 512


class Inverse(NamedTuple):
    """The inputs that were found, with an entry for each measurement."""

    x: Floats  # NaN unless the curve takes that value just once
    lower: Floats  # infinite where the curve is too flat to close the interval
    upper: Floats
    is_twice: np.ndarray


@np.errstate(all="ignore")
def invert(curve: Section, band: Callable[[Floats], Floats] | None, y: Floats) -> Inverse:
    """The input at which the curve takes each `y`: within the data, or else beyond them.

    `band` takes a grid of inputs to the lower and the upper ends of the target there.
    """
    x, f = curve.searched
    found, lower, upper = np.full((3, len(y)), np.nan)
    is_twice = np.zeros(len(y), bool)
    if len(x) < 3:
        return Inverse(found, lower, upper, is_twice)
    is_inside = (x[:-1] >= curve.line.low) & (x[1:] <= curve.line.high)
    ends = band(x) if band else None
    for start in range(0, len(y), _BLOCK_ROWS):
        rows = start + np.flatnonzero(np.isfinite(y[start : start + _BLOCK_ROWS]))
        passes = crossings(f, y[rows])
        passes &= is_inside | ~(passes & is_inside).any(axis=1, keepdims=True)
        counts = passes.sum(axis=1)
        is_twice[rows] = counts > 1
        rows, cells = rows[counts == 1], passes[counts == 1].argmax(axis=1)
        if not len(rows):
            continue
        found[rows] = curve.roots(y[rows], x[cells], x[cells + 1])
        if ends is not None:
            lower[rows] = -_reach(-x[::-1], ends[:, ::-1], y[rows], len(x) - 2 - cells)
            upper[rows] = _reach(x, ends, y[rows], cells)
    if x[0] < 1e-12 * curve.line.high and curve.line.floor == 0:  # which cannot be passed
        lower = np.maximum(lower, 0)
    return Inverse(found, np.minimum(lower, found), np.maximum(upper, found), is_twice)


def _reach(x: Floats, ends: Floats, y: Floats, cells: np.ndarray) -> Floats:
    """Upwards from these `cells` of the grid `x`, where each `y` first leaves the band `ends`."""
    margins = np.minimum(y[:, None] - ends[0], ends[1] - y[:, None])
    is_out = (margins < 0) & (np.arange(len(x)) > cells[:, None])
    after = is_out.argmax(axis=1)
    side = (y > ends[1, after]).astype(int)
    near, far = ends[side, after - 1], ends[side, after]
    share = np.nan_to_num((y - near) / (far - near)).clip(0, 1)
    return np.where(is_out.any(axis=1), x[after - 1] + share * np.diff(x)[after - 1], np.inf)
