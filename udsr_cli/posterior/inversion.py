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
    """For each measurement."""

    x: Floats  # NaN unless the curve takes that value just once
    lower: Floats  # infinite where the curve is too flat to close the interval
    upper: Floats
    is_twice: np.ndarray


@np.errstate(all="ignore")
def invert(curve: Section, band: Callable[[Floats], Floats] | None, y: Floats) -> Inverse:
    """A crossing within the data counts before any beyond them.

    `band` takes a grid of inputs to the lower and the upper ends of the target there.
    """
    x, f = curve.searched
    found, is_twice = np.full((3, len(y)), np.nan), np.zeros(len(y), bool)
    if len(x) < 3:
        return Inverse(found[0], found[1], found[2], is_twice)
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
        found[0, rows] = curve.roots(y[rows], x[cells], x[cells + 1])
        if ends is not None:
            margins = np.minimum(y[rows, None] - ends[0], ends[1] - y[rows, None])
            found[1, rows] = -_reach(
                -x[::-1], ends[:, ::-1], margins[:, ::-1], y[rows], len(x) - 2 - cells
            )
            found[2, rows] = _reach(x, ends, margins, y[rows], cells)
    found[1:] = np.where(np.isnan(found[0]), np.nan, found[1:])
    if x[0] < 1e-12 * curve.line.high and curve.line.floor == 0:  # which cannot be passed
        found[1] = np.maximum(found[1], 0)
    return Inverse(
        found[0], np.minimum(found[1], found[0]), np.maximum(found[2], found[0]), is_twice
    )


def _reach(x: Floats, ends: Floats, margins: Floats, y: Floats, cells: np.ndarray) -> Floats:
    """Upwards from these `cells` of the grid, where each `y` first leaves the band.

    `margins` are measurements × points, and negative outside the band.
    """
    is_out = (margins < 0) & (np.arange(len(x)) > cells[:, None])
    after = is_out.argmax(axis=1)
    side = (y > ends[1, after]).astype(int)
    near, far = ends[side, after - 1], ends[side, after]
    share = np.nan_to_num((y - near) / (far - near)).clip(0, 1)
    return np.where(is_out.any(axis=1), x[after - 1] + share * np.diff(x)[after - 1], np.inf)
