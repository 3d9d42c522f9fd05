"""Denoising: a few rows with a smoothed target, which stand for a long and noisy table.

The searches can afford some dozens of rows, on which every formula within the noise fits alike.
Once the answer leaves little but noise, its prediction plus the mean residual around a row is a
far better target for that row than its own.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.neighbours import quantiles, signed_ranks

_ROWS = 256
_LONG_TABLE = 1000
_CELLS = 100  # a row's neighbours are one part in this many of the table
_MOST_CORRELATION = 0.4  # between neighbours' residuals
# What a series leaves of a clean law can look like noise, and only real rows can be met exactly.
_LEAST_NOISE = 3e-4


def denoised(formula: Formula, problem: Problem) -> Problem | None:
    """The short problem, or None where the table is short or the formula misses too much."""
    from scipy.spatial import KDTree

    rows = problem.train
    has_plain_noise = not rows.robust and rows.censoring is None
    if len(rows) < _LONG_TABLE or not has_plain_noise or not formula.variables:
        return None
    f = evaluate(formula, rows.columns)
    found = rows.neighbours.correlation(signed_ranks((rows.y - f) * rows.weights))
    if found.coefficient > _MOST_CORRELATION or problem.error(f, rows) < _LEAST_NOISE:
        return None
    points = np.array([quantiles(rows.columns[i]) for i in sorted(formula.variables)]).T
    nearest = KDTree(points).query(points[:_ROWS], len(rows) // _CELLS, eps=0.5)[1]
    weights = (rows.weights[nearest] / rows.weights[nearest].max(axis=1)[:, None]) ** 2
    y = f[:_ROWS] + np.average((rows.y - f)[nearest], axis=1, weights=weights)
    return replace(problem, train=replace(rows.take(slice(_ROWS)), y=y), own_weights=None)
