"""The forms that one ordinary regression finds: linear models, power products and polynomials."""

from math import comb

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import product, total
from udsr_cli.fitting.regression import least_squares, unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.terms import Basis, Relation, monomials
from udsr_cli.proposers.dsr_gp.settings import LinearSettings

MAX_MONOMIALS = 500
_PAPER_ZERO = 1e-6
_SIGNIFICANT = 3.0


def regress(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The coefficient of each column (a row of `columns`), and the coefficients' covariance."""
    coefficients, covariance, squares = least_squares(columns, target)
    return coefficients, squares / max(len(target) - len(columns), 1) * covariance


def t_values(coefficients: Floats, covariance: Floats) -> Floats:
    return np.abs(coefficients) / np.sqrt(np.diag(covariance))


def polynomial(basis: Basis, settings: LinearSettings) -> Relation | None:
    """The paper's LINEAR: fit every monomial, keep the most significant, and fit those again.

    GP's `linear_token` is its kernel for a target inside a tree, and is compiled only for a search.
    """
    if comb(basis.width - 1 + settings.degree, settings.degree) > min(basis.n_rows, MAX_MONOMIALS):
        return None
    powers = np.insert(monomials(basis.width - 1, settings.degree), 0, 0, axis=1)
    columns, target = basis.evaluate(powers) * basis.weights, basis.values[0] * basis.weights
    units = basis.scales[0] / np.prod(basis.scales**powers, axis=1)
    kept = np.arange(len(powers))
    for _ in range(2):
        coefficients, covariance = regress(columns[kept], target)
        t = t_values(coefficients, covariance)
        large = np.abs(coefficients * units[kept]) > _PAPER_ZERO
        t *= t > _SIGNIFICANT if settings.scale_free else large
        kept = kept[np.argsort(-t)[: min(np.count_nonzero(t), settings.max_terms)]]
        if not len(kept):
            return None
    coefficients, _ = regress(columns[kept], target)
    return Relation(basis, powers[kept], coefficients)


def power_products(rows: Rows, limits: Limits) -> list[Formula]:
    """c·Π x^a from a regression of log|y|: with each a rounded to a half, and as fitted."""
    inputs = np.flatnonzero((rows.X == 0).mean(axis=0) < 0.3)
    rows = rows.take((rows.y != 0) & (rows.X[:, inputs] != 0).all(axis=1))
    if len(rows) < 3:
        return []
    logs, target = np.log(np.abs(rows.X[:, inputs].T)), np.log(np.abs(rows.y))
    weights = rows.weights * np.abs(rows.y)
    weights /= weights.max()
    columns = np.vstack([np.ones(len(rows)), logs]) * weights
    kept = _stepwise(columns, target * weights)
    fitted = regress(columns[kept], target * weights)[0][1:]
    chosen = inputs[kept[1:] - 1]
    signed = rows.X[:, chosen].min(axis=0) < 0
    whole = np.round(fitted)
    rounded = np.where(signed, whole, np.round(2 * fitted) / 2)
    formulas = []
    for exponents in (rounded, np.where(signed & (np.abs(fitted - whole) < 0.15), whole, fitted)):
        factors = []
        for index, exponent, sign in zip(chosen, exponents, signed, strict=True):
            base = variable(index)
            if sign and exponent % 1:
                absolute = limits.allows(op.ABS)
                base = apply(op.ABS if absolute else op.SQUARE, base)
                exponent /= 1 if absolute else 2
            factors.append((base, exponent))
        shape = product(factors)
        formulas.append(np.median(rows.y / shape.evaluate(rows.X)).item() * shape)
    # With a constant added, the exponents above are only a start.
    return [*formulas, formulas[-1] + 1e-3 * float(np.abs(rows.y).min())]


def linear_models(rows: Rows) -> list[Formula]:
    """The steps of a forward selection of the inputs, each with an intercept if it needs one."""
    terms = [constant(1), *map(variable, range(len(rows.columns)))]
    columns = np.vstack([np.ones(len(rows)), rows.columns]) * rows.weights
    target = rows.y * rows.weights
    order, formulas = _forward(columns, target), []
    for count in range(2, len(order) + 1):
        kept = order[:count]
        if t_values(*regress(columns[kept], target))[0] < 1:
            kept = kept[1:]
        coefficients = regress(columns[kept], target)[0].tolist()
        scaled = (c * terms[k] for k, c in zip(kept, coefficients, strict=True))
        formulas.append(algebra.tidy(total(scaled)))
    return formulas


def _forward(columns: Floats, target: Floats) -> list[int]:
    """Column 0, then one by one those that explain the most of what is left."""
    n_rows = len(target)
    left, residual = unit_rows(columns)[0], target
    kept = [0]
    while len(kept) < min(len(columns), n_rows - 2):
        axis = left[kept[-1]] / np.linalg.norm(left[kept[-1]])
        left, residual = left - np.outer(left @ axis, axis), residual - (residual @ axis) * axis
        squares = np.einsum("ij,ij->i", left, left)
        gains = np.where(squares > 1e-20, (left @ residual) ** 2 / squares, 0)
        if gains.max() <= 1e-26 * (target @ target) or len(kept) > 20:
            break
        kept.append(int(gains.argmax()))
    return kept


def _stepwise(columns: Floats, target: Floats) -> np.ndarray:
    """Column 0, and the others that matter. Forward first: there may be more of them than rows."""
    kept = _forward(columns, target)
    while len(kept) > 1:
        t = t_values(*regress(columns[kept], target))[1:]
        if t.min() > _SIGNIFICANT:
            break
        del kept[1 + t.argmin()]
    return np.array(kept)
