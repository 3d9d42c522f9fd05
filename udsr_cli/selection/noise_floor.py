"""Whether anything but noise is left in a formula's residuals.

Two kinds of score test look for a pattern: whether neighbouring rows have like residuals, which
shows a rough one, and whether the residuals follow any of some slow waves, which shows a faint one.
Each statistic is normalised by its own terms, so neither needs the noise to be Gaussian or even.
A wave too fast for either shows in the residuals' distribution, which is heaviest at its edges.
"""

from itertools import combinations

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.neighbours import quantiles

_NEIGHBOUR_ROWS, _NEIGHBOURS = 4000, 4
_WAVES = 6
_MOST_PAIRED_INPUTS = 10
_DEVIATIONS = 4.0
# Rounding, the flattest of noises, has a kurtosis of 1.8 ± this over √rows. A wave has 1.5.
_FLATTEST, _FLATTEST_SCATTER = 1.8, 1.15


def at_noise_floor(formula: Formula, problem: Problem) -> bool:
    rows = problem.train
    prediction = evaluate(formula, rows.columns)
    residuals = (rows.y - prediction) * rows.weights / rows.spread
    squares = (residuals - residuals.mean()) ** 2
    least = _FLATTEST - _DEVIATIONS * _FLATTEST_SCATTER / len(rows) ** 0.5
    if np.mean(squares**2) < least * np.mean(squares) ** 2:
        return False
    places = np.array([quantiles(column) for column in (prediction, *rows.columns)])
    waves = [np.cos(np.pi * k * place) for place in places for k in range(1, _WAVES + 1)]
    firsts = waves[_WAVES::_WAVES][:_MOST_PAIRED_INPUTS]
    waves += [a * b for a, b in combinations(firsts, 2)]
    first, second = _neighbours(places[1:], _NEIGHBOURS)
    # Signs weigh all rows alike, the residuals the worst, and the last those with large targets.
    for pattern in (
        np.sign(residuals),
        residuals,
        residuals * prediction / (np.abs(prediction).max() or 1),
    ):
        products = (pattern * wave for wave in waves)
        if any(map(_is_significant, (pattern[first] * pattern[second], *products))):
            return False
    return True


def _neighbours(places: Floats, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, one of which is among the other's nearest. Each pair comes once."""
    from scipy.spatial import KDTree

    points = places[:, :_NEIGHBOUR_ROWS].T
    nearest = KDTree(points).query(points, min(1 + count, len(points)), eps=0.5)[1]
    first, second = np.nonzero(nearest > np.arange(len(points))[:, None])
    return first, nearest[first, second]


def _is_significant(terms: Floats) -> bool:
    return bool(abs(terms.sum()) > _DEVIATIONS * np.sqrt(terms @ terms))
