"""Which inputs a proposer takes from a wide table: one at a time for a curve, or a set together."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.problem import Problem
from udsr_cli.fitting.regression import novelty, unit_rows
from udsr_cli.likelihoods.neighbours import by_smoothness, quantiles
from udsr_cli.likelihoods.rows import Rows

_MOST_ALONE = 4
_MOST_TOGETHER = 12
_ROWS = 2500


def curve_inputs(problem: Problem) -> list[int]:
    """A few inputs that vary, first those of which alone the target is most nearly a curve."""
    rows = problem.quick
    return [i for i in by_smoothness(rows.X, rows.y) if np.ptp(rows.columns[i])][:_MOST_ALONE]


def relevant_inputs(rows: Rows) -> np.ndarray:
    """The inputs that vary; of too many, those that together best explain the target."""
    inputs = np.flatnonzero(rows.X.max(axis=0) > rows.X.min(axis=0))
    if len(rows) > 2 * len(inputs) > 2:
        # A column that is a sum of multiples of earlier ones would make them look needless.
        sample = rows.X[: 4 * len(inputs) + 200, inputs]
        centred = unit_rows((sample - sample.mean(axis=0)).T)[0]
        inputs = inputs[(novelty(centred) > 1e-10) | (np.ptp(sample, axis=0) == 0)]
    if len(inputs) <= _MOST_TOGETHER:
        return inputs
    return inputs[sorted(select_inputs(rows.X[:, inputs], rows.y, _MOST_TOGETHER))]


def select_inputs(X: Floats, y: Floats, count: int) -> list[int]:
    """Forward selection of `count` inputs, for an additive model of cubics in their ranks.

    It explains the target's rank and that rank's spread, which shows a factor whose mean is 0.
    An input also gains by its best product with another.
    """
    axes = np.array([_rank_polynomials(x, 3) for x in X[:_ROWS].T])
    residuals = _rank_polynomials(y[:_ROWS], 2)
    lines = axes[:, :, 0]
    products = np.square((lines * residuals[:, 0]) @ lines.T) * len(residuals)
    np.fill_diagonal(products, 0)
    chosen: list[int] = []
    for _ in range(count):
        along = axes.transpose(0, 2, 1) @ residuals
        shares = np.square(along).sum(axis=1) / (np.square(residuals).sum(axis=0) + 1e-12)
        gains = np.maximum(shares.sum(axis=1), products.max(axis=1))
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        residuals = residuals - axes[best] @ along[best]
    return chosen


def _rank_polynomials(values: Floats, degree: int) -> Floats:
    """Rows × degrees from 1: orthonormal, or zero where there are too few distinct values."""
    powers = np.vander(quantiles(values), degree + 1, increasing=True)
    return np.asarray(np.linalg.qr(powers)[0] * (novelty(powers.T) > 1e-9))[:, 1:]
