"""Of the many ways to write y = prefactor·g(groups) with power products, the simplest.

The groups are those of Buckingham's theorem, whether the units are given or found from the data.
"""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.polynomial import monomials
from udsr_cli.expression.terms import product
from udsr_cli.likelihoods.rows import Rows

_SAMPLE = 500  # rows
_MAX_PIVOT_CHOICES = 1000
_MAX_DENOMINATOR = 12


class Form(NamedTuple):
    prefactor: Formula
    groups: tuple[Formula, ...]


def simplest_forms(prefactor: Floats, groups: Floats, rows: Rows) -> list[Form]:
    """The simplest form and a runner-up, given the exponents (groups × inputs) of any one."""
    X, sample = rows.X, rows.take(slice(_SAMPLE))
    signs, has_zero = signs_of(X), (X == 0).any(axis=0)
    signed = signs == 0

    def cost(exponents: Floats) -> float:
        fractional = exponents % 1 != 0
        poles = (exponents < 0) * (3 * signed + 10 * has_zero)
        sizes = (exponents != 0) + 0.3 * np.abs(exponents) + fractional * (0.7 + 30 * signed)
        return float((sizes + poles).sum())

    def rest(exponents: Floats) -> Floats:
        return sample.y / power_product(exponents, signs).evaluate(sample.X)

    def prefactor_cost(exponents: Floats) -> float:
        # The flatter g is, the more of the law the prefactor has taken.
        logs = np.log(np.abs(rest(exponents)))
        logs = logs[np.isfinite(logs)]
        flatness = math.log(logs.std() + 0.02) if len(logs) else 0.0
        return cost(exponents) + 10 * has_zero[exponents > 0].sum() + 1.5 * flatness

    bases, prefactors = {}, {}
    for pivots in _pivot_choices(groups):
        if abs(np.linalg.det(groups[:, pivots])) > 1e-6:
            echelon = np.linalg.solve(groups[:, pivots], groups).astype(np.float64)
            basis = [min(row, -row, key=cost) for row in map(_whole, _cleaned(echelon))]
            bases[frozenset(tuple(np.abs(row)) for row in basis)] = basis
            exponents = _cleaned(prefactor - prefactor[pivots] @ echelon)
            prefactors[tuple(exponents)] = exponents
    # The second form differs from the first in whatever it can.
    ranked_prefactors = sorted(prefactors.values(), key=prefactor_cost)[:2]
    ranked_bases = sorted(bases.values(), key=lambda basis: sum(map(cost, basis)))[:2]
    forms = []
    for rank in (0, -1):
        exponents = ranked_prefactors[rank]
        basis = sorted(ranked_bases[rank], key=lambda row: tuple(row == 0))
        for i, row in enumerate(basis):
            if abs(cost(row) - cost(-row)) < 1e-9:
                basis[i] = _oriented(basis, i, signs, sample.X, rest(exponents))
        products = tuple(power_product(row, signs) for row in basis)
        forms.append(Form(power_product(exponents, signs), products))
    return list(dict.fromkeys(forms))


def signs_of(X: Floats) -> np.ndarray:
    """For each input, 1 or -1 if it keeps that sign, else 0."""
    return np.where(X.min(axis=0) >= 0, 1, np.where(X.max(axis=0) <= 0, -1, 0))


def power_product(exponents: Floats, signs: np.ndarray) -> Formula:
    """As a quotient, which unlike `product` needs no negative exponent.

    `signs` are from `signs_of`: a root is taken of an input's size.
    """

    def factor(index: int) -> tuple[Formula, float]:
        base, exponent = variable(index), abs(float(exponents[index]))
        if exponent % 1 and signs[index] <= 0:
            base = -base if signs[index] else apply(op.ABS, base)
        return base, exponent

    above = [factor(i) for i in np.flatnonzero(exponents > 0).tolist()]
    below = [factor(i) for i in np.flatnonzero(exponents < 0).tolist()]
    return product(above) / product(below) if below else product(above)


def _pivot_choices(groups: Floats) -> list[list[int]]:
    """One set of independent columns, then as many of all the sets as there is time for."""
    used = np.flatnonzero(np.abs(groups).sum(axis=0) > 1e-9).tolist()
    first: list[int] = []
    for column in used:
        if np.linalg.matrix_rank(groups[:, [*first, column]], tol=1e-6) > len(first):
            first.append(column)
    others = itertools.islice(itertools.combinations(used, len(groups)), _MAX_PIVOT_CHOICES)
    return [first, *map(list, others)]


def _cleaned(exponents: Floats) -> Floats:
    """Undo the rounding errors of elimination."""
    grid = np.round(exponents * _MAX_DENOMINATOR) / _MAX_DENOMINATOR
    return np.where(np.abs(grid - exponents) < 1e-9, grid, exponents) + 0.0


def _whole(exponents: Floats) -> Floats:
    """The least multiple with whole exponents, if there is a small one."""
    fractions = [Fraction(value).limit_denominator(_MAX_DENOMINATOR) for value in exponents]
    if np.abs(np.array(fractions, dtype=float) - exponents).max() > 1e-9:
        return exponents
    return np.round(exponents * math.lcm(*(fraction.denominator for fraction in fractions))) + 0.0


def _oriented(basis: list[Floats], index: int, signs: np.ndarray, X: Floats, g: Floats) -> Floats:
    """A group or its reciprocal: that in which g is nearer to a polynomial, as it is in v/c."""
    row = basis[index]
    values = np.column_stack([power_product(r, signs).evaluate(X) for r in basis])
    defined = np.isfinite(np.c_[values, g]).all(axis=1) & (values != 0).all(axis=1) & (g != 0)
    values, g = values[defined], g[defined]
    if row.min() >= 0 or row.max() <= 0 or len(g) < 20:
        return np.abs(row) if row.min() * row.max() >= 0 else row

    def polynomial_error(sign: int) -> float:
        z = values ** np.where(np.arange(len(basis)) == index, sign, 1)
        z = z / np.abs(z).max(axis=0)
        design = np.prod(z[:, None] ** monomials(len(basis), 2), axis=2)
        targets = np.c_[g / np.abs(g).max(), np.log(np.abs(g))]
        residuals = targets - design @ np.linalg.lstsq(design, targets)[0]
        return float((residuals.std(axis=0) / (targets.std(axis=0) + 1e-300)).min())

    # Where a polynomial fits neither, as with oscillation, the larger part goes above the line.
    lean = 1.2 ** np.sign(row.sum())
    return row if polynomial_error(1) <= lean * polynomial_error(-1) else -row + 0.0
