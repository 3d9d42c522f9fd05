"""The forms that one ordinary regression finds: linear models, power products and polynomials."""

from math import comb

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import product, total
from udsr_cli.fitting.regression import Span, rooted_least_squares, unit_rows
from udsr_cli.fitting.sparse import Selector
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.terms import Basis, Relation
from udsr_cli.proposers.settings import LinearSettings

_MAX_MONOMIALS = 500
_MOST_INPUTS = 20  # of a linear model
_PAPER_ZERO = 1e-6
_SIGNIFICANT = 3.0


def regress(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The coefficient of each column (a row of `columns`), and the coefficients' covariance."""
    coefficients, root, squares = rooted_least_squares(columns, target)
    return coefficients, squares / max(len(target) - len(columns), 1) * (root @ root.T)


def t_values(coefficients: Floats, covariance: Floats) -> Floats:
    return np.abs(coefficients) / np.sqrt(np.diag(covariance))


def significant_polynomial(basis: Basis, settings: LinearSettings) -> Relation | None:
    """Fit every monomial, keep the most significant, and fit those again.

    That is the paper's heuristic for LINEAR, as a regression of the measured target: with weights,
    and a t-test of each term. GP's `linear_token` has neither, and needs the search's kernels.
    """
    count = comb(basis.width - 1 + settings.degree, settings.degree)
    if count > min(basis.n_rows, _MAX_MONOMIALS):
        return None
    powers = basis.monomials(settings.degree)
    columns, target = basis.evaluate(powers) * basis.weights, basis.values[0] * basis.weights
    units = basis.scales[0] / np.prod(basis.scales**powers, axis=1)
    kept = np.arange(len(powers))
    for _ in range(2):
        coefficients, covariance = regress(columns[kept], target)
        t = t_values(coefficients, covariance)
        if settings.scale_free:
            t *= t > _SIGNIFICANT
        else:
            t *= np.abs(coefficients * units[kept]) > _PAPER_ZERO
        kept = kept[np.argsort(-t)[: min(np.count_nonzero(t), settings.max_terms)]]
        if not len(kept):
            return None
    coefficients, _ = regress(columns[kept], target)
    return Relation(basis, powers[kept], coefficients)


def power_products(rows: Rows, limits: Limits) -> list[Formula]:
    """c·Π x^a with each a rounded to a half, and as fitted.

    Unlike `power_law`, which gives starts, it selects the inputs and fits to the last digit.
    """
    inputs = np.flatnonzero((rows.X == 0).mean(axis=0) < 0.3)
    rows = rows.take((rows.y != 0) & (rows.X[:, inputs] != 0).all(axis=1))
    if len(rows) < 3:
        return []
    logs, target = np.log(np.abs(rows.X[:, inputs].T)), np.log(np.abs(rows.y))
    weights = rows.weights * np.abs(rows.y)
    weights /= weights.max()
    columns = np.vstack([np.ones(len(rows)), logs]) * weights
    kept = np.array(_Stepwise(columns, target * weights).significant())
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
                if limits.allows(op.ABS):
                    base = apply(op.ABS, base)
                else:
                    base, exponent = apply(op.SQUARE, base), exponent / 2
            factors.append((base, exponent))
        shape = product(factors)
        formulas.append(np.median(rows.y / shape.evaluate(rows.X)).item() * shape)
    # With a constant added, the exponents above are only a start.
    return [*formulas, formulas[-1] + 1e-3 * float(np.abs(rows.y).min())]


def linear_models(rows: Rows) -> list[Formula]:
    """The steps of a forward selection of the inputs, each with an intercept if it needs one."""
    terms = [constant(1), *map(variable, range(len(rows.columns)))]
    columns = np.vstack([np.ones(len(rows)), rows.columns]) * rows.weights
    target, formulas = rows.y * rows.weights, []
    for subset in _Stepwise(columns, target).forward():
        kept = [0, *subset]
        if t_values(*regress(columns[kept], target))[0] < 1:
            kept = kept[1:]
        coefficients = regress(columns[kept], target)[0].tolist()
        scaled = (c * terms[k] for k, c in zip(kept, coefficients, strict=True))
        formulas.append(algebra.tidy(total(scaled)))
    return formulas


class _Stepwise(Selector):
    """Beside the intercept in column 0, a column pays if its t statistic is significant."""

    def __init__(self, columns: Floats, target: Floats) -> None:
        # Centred, an input that is far from zero does not look collinear with the intercept.
        intercept, self._rows = Span(columns[:1]), len(target)
        centred = intercept.remainder(unit_rows(columns)[0])
        centred[np.linalg.norm(centred, axis=1) < 1e-10] = 0
        rest, self._floor = intercept.remainder(target), 1e-26 * (target @ target) + 1e-300
        super().__init__(centred, rest, np.zeros(len(columns)), min(self._rows - 3, _MOST_INPUTS))
        self.found[()] = float(self.nats(rest @ rest, 0))

    def nats(self, squares: Floats | float, count: int) -> Floats:
        freedom = self._rows - 2 - np.arange(count)
        price = np.log1p(_SIGNIFICANT**2 / freedom).sum()
        return np.asarray(self._rows / 2 * (np.log(np.maximum(squares, self._floor)) + price))

    def forward(self) -> list[tuple[int, ...]]:
        """The subset after each step of a greedy selection, until one fits exactly."""
        subsets = []
        for subset in self.grow(np.arange(len(self._columns)), self._most, width=1):
            subsets.append(subset)
            if self.found[subset] <= self.nats(0.0, len(subset)):
                break
        return subsets

    def significant(self) -> list[int]:
        """The intercept and the columns that matter. There may be more columns than rows."""
        for longest in self.forward()[-1:]:
            self.prune(longest)
        return [0, *self.best()[0].columns]
