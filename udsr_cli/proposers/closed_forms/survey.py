"""A first look at a wide problem: which inputs matter, and which only scale the target.

A polynomial in the inputs' logarithms is fitted to log|y|. It seldom fits well, but an input that y
does not depend on has no term in it, and one that y is a power of has only its linear term.
"""

from dataclasses import dataclass

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.expression.polynomial import monomial
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.regression import regress, t_values
from udsr_cli.proposers.inputs import relevant_inputs

_ROWS = 2500
_SIGNIFICANT = 4.5


@dataclass(frozen=True)
class View:
    """A guess that y = factor · f(inputs). `groups` are power products that f may depend on."""

    inputs: tuple[Formula, ...]
    factor: Formula = constant(1)  # noqa: RUF009 (a Formula is immutable)
    groups: tuple[Formula, ...] = ()


def survey(rows: Rows, divide: bool) -> list[View]:
    """Views of the problem, the narrowest first. Without `divide` none has a factor."""
    rows = rows.take(slice(_ROWS))
    inputs = relevant_inputs(rows)
    whole = View(tuple(map(variable, inputs)))
    rows = rows.take(rows.y != 0)
    first, second = np.triu_indices(len(inputs))
    if len(inputs) < 2 or len(rows) < 4 * (1 + 3 * len(inputs) + len(first)):
        return [whole]

    X = rows.X[:, inputs].T
    positive = X.min(axis=1) > 0
    u = np.where(positive[:, None], np.log(X), X)
    u -= u.mean(axis=1, keepdims=True)
    columns = np.vstack([u, u[first] * u[second], u**3, u**4, np.ones(len(rows))])
    pairs = np.hstack([[first, second], np.tile(np.arange(len(u)), (2, 2))])
    nonlinear_terms = [len(u) + np.flatnonzero((pairs == i).any(axis=0)) for i in range(len(u))]
    # The second fit sees signs, and is not thrown by noise where y is near zero.
    logarithmic = regress(columns, np.log(np.abs(rows.y)))
    squashed = regress(columns, np.arcsinh(rows.y / np.median(np.abs(rows.y))))
    curved = _matter(*logarithmic, nonlinear_terms)
    matters = curved | _matter(*squashed, nonlinear_terms)
    for fit in (logarithmic, squashed):
        matters |= t_values(*fit)[: len(u)] > _SIGNIFICANT
    if not matters.any():
        return [whole]

    slopes, deviations = logarithmic[0][: len(u)], np.sqrt(np.diag(logarithmic[1])[: len(u)])
    powers = np.round(2 * slopes) / 2
    scales = matters & positive & ~curved & (deviations < 0.05) & (powers != 0)
    scales &= np.abs(slopes - powers) < 0.03 + 4 * deviations
    hessian = np.zeros((len(u), len(u)))
    hessian[first, second] = logarithmic[0][len(u) : len(u) + len(first)]
    group, alone = _group((hessian + hessian.T) * np.outer(curved & positive, curved & positive))
    groups = (_monomial(inputs, group), _monomial(inputs, -group)) if group.any() else ()
    if len(inputs) == 2:  # too few for leaving one out to be worth its risk
        matters[:] = True
        scales[:] = False

    views = [View(tuple(map(variable, inputs[matters])), groups=groups)]
    if divide and scales.any() and (matters & ~scales).any():
        rest = tuple(map(variable, inputs[matters & ~scales]))
        views.insert(0, View(rest, _monomial(inputs, powers * scales), groups))
    if divide and alone and (positive | ~matters).all() and np.array_equal(group != 0, curved):
        # Any power of the group may stand in the factor. The likeliest leaves it fewest inputs.
        pivots = sorted(np.flatnonzero(group), key=lambda i: abs(group[i]))
        factors = [(slopes - slopes[i] / group[i] * group) * matters for i in pivots]
        outside = min(factors, key=lambda factor: np.sum(np.abs(factor) > 0.25))
        powers = np.round(2 * outside) / 2
        if np.abs(outside - powers).max() < 0.1:
            views.insert(0, View(groups[:1], _monomial(inputs, powers)))
    return views if matters.all() else [*views, whole]


def _monomial(inputs: np.ndarray, powers: Floats) -> Formula:
    return monomial(map(variable, inputs), powers)


def _matter(coefficients: Floats, covariance: Floats, blocks: list[np.ndarray]) -> np.ndarray:
    """Wald's test of each block of coefficients, with room for residuals far from Gaussian."""
    variances = np.diag(covariance)
    t = coefficients / np.sqrt(variances)
    correlation = covariance / np.sqrt(np.outer(variances, variances))
    correlation += 1e-9 * np.eye(len(t))
    return np.array(
        [t[b] @ np.linalg.solve(correlation[np.ix_(b, b)], t[b]) > 20 + 3 * len(b) for b in blocks]
    )


def _group(hessian: Floats) -> tuple[Floats, bool]:
    """If f depends on one power product, its Hessian in the logarithms has that one direction.

    Returns the powers along the main direction, or zeros, and whether there is no other direction.
    """
    values, vectors = np.linalg.eigh(hessian)
    *_, second, first = np.argsort(np.abs(values))
    direction = vectors[:, first]
    for largest in (1, 2, 3, 4):
        powers = largest * direction / direction[np.abs(direction).argmax()]
        whole = np.round(powers)
        if np.abs(powers - whole).max() < 0.25 and np.count_nonzero(whole) > 1:
            return whole, bool(abs(values[second]) < 0.2 * abs(values[first]))
    return 0 * direction, False
