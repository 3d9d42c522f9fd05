"""Whether anything but noise is left in a formula's residuals, so that a search may end.

Two kinds of score test look for a pattern. Like residuals of nearest neighbours show a rough one,
and residuals that follow a slow cosine show a faint one. Each statistic is normalised by its own
terms, so neither needs the noise to be Gaussian or even. A sinusoid too fast for either shows in
the residuals' distribution, which is heaviest at its edges.

With several inputs, nearest neighbours find more than the sorted rows of `Neighbours`, whose test
has to be quick enough for every fit.
"""

from itertools import combinations

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.neighbours import quantiles, robust_z_score

_NEIGHBOUR_ROWS = 4000
_NEIGHBOURS = 4
_COSINES = 6  # in each input and in the prediction
_MOST_PAIRED_INPUTS = 10
_DEVIATIONS = 4.0
_FLATTEST = 1.8  # the kurtosis of rounding, the flattest of noises. A sinusoid's is 1.5
_FLATTEST_SCATTER = 1.15  # its standard error, times √rows


def at_noise_floor(formula: Formula, problem: Problem) -> bool:
    """Whether none of the tests finds a pattern in the formula's residuals."""
    rows = problem.train
    prediction = evaluate(formula, rows.columns)
    residuals = (rows.y - prediction) * rows.weights / rows.spread
    squares = (residuals - residuals.mean()) ** 2
    least = _FLATTEST - _DEVIATIONS * _FLATTEST_SCATTER / len(rows) ** 0.5
    if np.mean(squares**2) < least * np.mean(squares) ** 2:
        return False
    places = np.array([quantiles(column) for column in (prediction, *rows.columns)])
    cosines = [np.cos(np.pi * k * place) for place in places for k in range(1, _COSINES + 1)]
    firsts = cosines[_COSINES::_COSINES][:_MOST_PAIRED_INPUTS]
    cosines += [a * b for a, b in combinations(firsts, 2)]
    first, second = _neighbours(places[1:])
    # Signs weigh all rows alike, the residuals the worst, and the last those with large targets.
    sizes = prediction / (np.abs(prediction).max() or 1)
    for pattern in (np.sign(residuals), residuals, residuals * sizes):
        tests = [pattern[first] * pattern[second], *(pattern * cosine for cosine in cosines)]
        if any(abs(robust_z_score(terms)) > _DEVIATIONS for terms in tests):
            return False
    return True


def _neighbours(places: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, one of which is among the other's nearest. Each pair comes once."""
    from scipy.spatial import KDTree

    points = places[:, :_NEIGHBOUR_ROWS].T
    nearest = KDTree(points).query(points, min(1 + _NEIGHBOURS, len(points)), eps=0.5)[1]
    first, second = np.nonzero(nearest > np.arange(len(points))[:, None])
    return first, nearest[first, second]
