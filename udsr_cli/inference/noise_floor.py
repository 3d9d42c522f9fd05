"""Whether anything but noise is left in a formula's residuals.

Two kinds of score test look for a pattern: whether neighbouring rows have like residuals, which
shows a rough one, and whether the residuals follow any of some slow waves, which shows a faint one.
Each statistic is normalised by its own terms, so neither needs the noise to be Gaussian or even.
"""

from itertools import combinations

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.inference.problem import Problem

# With fewer rows the tests would miss too much.
_FEWEST_ROWS = 200
# A formula that explains less may have missed a fast oscillation, which passes for noise.
_LARGEST_ERROR = 0.5
_NEIGHBOUR_ROWS, _NEIGHBOURS = 4000, 4
_WAVES = 6
_MOST_PAIRED_INPUTS = 10
_DEVIATIONS = 4.0


def at_noise_floor(formula: Formula, problem: Problem) -> bool:
    from scipy.spatial import KDTree

    rows = problem.train
    prediction = evaluate(formula, rows.columns)
    if len(rows) < _FEWEST_ROWS or not problem.error(prediction, rows) < _LARGEST_ERROR:
        return False
    residuals = (rows.y - prediction) * rows.weights / rows.spread
    places = np.array([_quantiles(column) for column in (prediction, *rows.columns)])

    waves = [np.cos(np.pi * k * place) for place in places for k in range(1, _WAVES + 1)]
    firsts = waves[_WAVES::_WAVES][:_MOST_PAIRED_INPUTS]
    waves += [a * b for a, b in combinations(firsts, 2)]
    points = places[1:, :_NEIGHBOUR_ROWS].T
    nearest = KDTree(points).query(points, 1 + _NEIGHBOURS, eps=0.5)[1]
    # Each pair once, and no row with itself.
    first, second = np.nonzero(nearest > np.arange(len(points))[:, None])
    second = nearest[first, second]

    # Signs weigh all rows alike, the residuals the worst, and the last those with large targets.
    for pattern in (
        np.sign(residuals),
        residuals,
        residuals * prediction / np.abs(prediction).max(),
    ):
        products = (pattern * wave for wave in waves)
        if any(map(_is_significant, (pattern[first] * pattern[second], *products))):
            return False
    return True


def _quantiles(values: Floats) -> Floats:
    return np.searchsorted(np.sort(values), values) / len(values)


def _is_significant(terms: Floats) -> bool:
    return bool(abs(terms.sum()) > _DEVIATIONS * np.sqrt(terms @ terms))
