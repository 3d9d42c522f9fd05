"""Newton's method, row by row: the shifts at which a formula meets a target.

A row has one equation, and may have several shifts, so each step is the shortest that would do.
"""

import numpy as np

from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.formula import Floats, Formula

_STEPS = 60
_MET = 1e-9  # the relative miss below which a row is solved
_GRID = np.outer(np.logspace(-3, 9, 37), [1, -1]).ravel()


def slopes_at(formula: Formula, known: Floats, shifts: Floats) -> Floats:
    """Rows × shifts: the slopes in the shifts, which are the formula's inputs after the `known`."""
    X, first = np.hstack([known, shifts]), known.shape[1]
    return np.column_stack([derivative(formula, k).evaluate(X) for k in range(first, X.shape[1])])


def solve_rows(
    formula: Formula, known: Floats, count: int, target: Floats
) -> tuple[Floats, np.ndarray]:
    """`count` shifts a row, near 0 where that can be, and the rows where they meet the target."""
    scale = np.abs(target) + 1e-3 * np.median(np.abs(target)) + 1e-300
    shifts, is_met = _newton(formula, known, np.zeros((len(target), count)), target, scale)
    if (rows := np.flatnonzero(~is_met)).size:  # beyond a pole, or where the formula is undefined
        starts = _GRID[:, None, None] * np.eye(count)[np.zeros(len(rows), int)]
        misses = [
            formula.evaluate(np.hstack([known[rows], each])) - target[rows] for each in starts
        ]
        best = np.nan_to_num(np.abs(misses), nan=np.inf).argmin(axis=0)
        start = starts[best, np.arange(len(rows))]
        shifts[rows], is_met[rows] = _newton(formula, known[rows], start, target[rows], scale[rows])
    return shifts, is_met


def _newton(
    formula: Formula, known: Floats, shifts: Floats, target: Floats, scale: Floats
) -> tuple[Floats, np.ndarray]:
    """With a step for each row that shrinks until it gains."""
    lengths, misses = np.ones(len(target)), target - formula.evaluate(np.hstack([known, shifts]))
    for _ in range(_STEPS):
        # A row that is met goes on to the last digit, until a step fails.
        least = np.where(np.abs(misses) > _MET * scale, 1e-12, 1)
        if not (rows := np.flatnonzero((lengths >= least) & (np.abs(misses) > 0))).size:
            break
        slopes = slopes_at(formula, known[rows], shifts[rows])
        step = (lengths * misses)[rows] / np.square(slopes).sum(axis=1)
        trial = shifts[rows] + slopes * step[:, None]
        after = target[rows] - formula.evaluate(np.hstack([known[rows], trial]))
        gains = np.abs(after) < np.abs(misses[rows])
        shifts[rows[gains]], misses[rows[gains]] = trial[gains], after[gains]
        lengths[rows] = np.where(gains, np.minimum(4 * lengths[rows], 1), lengths[rows] / 8)
    return shifts, np.abs(misses) < _MET * scale
