"""A separate term: y = c·(power product) + g(the other inputs), though the two may share inputs.

If an input occurs only in such a term, the target's derivative by it is a power product too.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression.formula import Floats, variable
from udsr_cli.fitting.regression import power_law
from udsr_cli.proposers.simplify.power_products import power_product, signs_of
from udsr_cli.proposers.simplify.proposal import PartProposal, Proposal, derive
from udsr_cli.proposers.simplify.rounding import (
    is_simple,
    round_factors,
    simplest,
    small_fractions,
)
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate

# How far the derivative may stray from a power product, in the surrogate's errors.
_SLACK = 30.0
_MAX_GAP = 0.01  # and at most, as a share of itself


def separate_terms(fitted: FittedSurrogate) -> Iterator[Proposal]:
    """One proposal for each input whose derivative is a power product, the closest first."""
    X = fitted.X[(fitted.X != 0).all(axis=1)]
    if len(X) < len(fitted.X) / 2:
        return
    gradients, signs = fitted.surrogate.gradient(X), signs_of(fitted.problem.train.X)
    found = []
    for index in range(X.shape[1]):
        slopes = gradients[:, index] * X[:, index]
        exponents = _exponents(X, slopes)
        if exponents is None or exponents[index] == 0 or (exponents % 1)[signs == 0].any():
            continue
        product = power_product(exponents, signs)
        factors = slopes / (exponents[index] * product.evaluate(X))
        factor = np.median(factors)
        gap = np.median(np.abs(factors / factor - 1))
        if gap < min(_SLACK * fitted.error, _MAX_GAP):
            deviation = np.abs(factor) * max(gap, 1e-6)
            rounded, cost = simplest(np.array([factor]), np.array([deviation]), round_factors)
            found.append((gap, index, float(rounded[0]) * product, is_simple(cost)))

    for _, index, term, simple in sorted(found, key=lambda trial: trial[0]):
        inputs = tuple(variable(i) for i in range(X.shape[1]) if i != index)
        y = fitted.problem.train.y - term.evaluate(fitted.problem.train.X)
        if rest := derive(fitted.problem, inputs, y):
            template = term + variable(X.shape[1])
            yield Proposal("separate_term", template, (PartProposal(rest, inputs, not simple),))


def _exponents(X: Floats, values: Floats) -> Floats | None:
    """Those of the power product that `values` are, if they are simple. The fit is robust."""
    if not (np.isfinite(values) & (values != 0)).all():
        return None
    weights = np.ones(len(X))
    for _ in range(3):
        fitted, residuals = power_law(X.T, values, weights)
        miss = np.median(np.abs(residuals))
        weights = 1 / np.hypot(1, residuals / (miss + 1e-12))
    deviations = max(miss, 1e-3) / (np.log(np.abs(X)).std(axis=0) + 1e-12)
    exponents, costs = simplest(fitted, deviations, small_fractions)
    return exponents if is_simple(costs) else None
