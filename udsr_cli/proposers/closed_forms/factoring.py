"""From a relation to a formula, with its sums factored numerically."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.terms import product, total
from udsr_cli.proposers.closed_forms.terms import Basis, Relation

# A sum of terms: the coefficient for each tuple of powers.
Polynomial = dict[tuple[float, ...], float]
# A product: each base with its exponent.
Factors = list[tuple[Formula, float]]


def as_factors(relation: Relation, tolerance: float | None = None) -> Factors:
    """P/Q as a product. With a `tolerance`, the binomials that divide P or Q stand apart."""
    basis = relation.basis
    above, below = _sides(relation)
    if not above or (len(below) == 1 and len(above) > 1 and tolerance is None):
        return [(_spell(above, basis, basis.scales[0]), 1.0)]
    sums = [(above, 1.0), (below, -1.0)]
    if tolerance is not None:
        sums = [(f, sign * times) for p, sign in sums for f, times in _factor(p, tolerance)]
    return _as_product(sums, basis)


def _as_product(sums: list[tuple[Polynomial, float]], basis: Basis) -> Factors:
    """The product of powers of sums, with what the terms of each have in common taken out."""
    factors: Factors = []
    coefficient, common = basis.scales[0], np.zeros(basis.width - 1)
    for polynomial, exponent in sums:
        powers = np.array(list(polynomial))
        lowest = powers.min(axis=0)
        powers -= lowest
        weights = np.array(list(polynomial.values()))
        # The bracket is mostly positive, so that it has a root, and one coefficient in it is ±1.
        sign = np.sign(np.median(weights @ basis.evaluate(np.insert(powers, 0, 0, axis=1)))) or 1
        lead = powers.sum(axis=1).argmin()
        pivot = sign * abs(weights[lead]) / _scale(powers[lead], basis)
        common += exponent * lowest
        coefficient *= pivot**exponent
        if len(polynomial) > 1:
            bracket = dict(zip(map(tuple, powers), weights, strict=True))
            factors.append((_spell(bracket, basis, 1 / pivot), exponent))
    factors += [(atom, power) for atom, power in zip(basis.atoms, common, strict=True) if power]
    return [(constant(coefficient / _scale(common, basis)), 1.0), *factors]


def divided_out(relation: Relation, tolerance: float) -> Factors | None:
    """P/Q as A + R/Q by long division, if A is not 0, and A and R have no more terms than P."""
    basis = relation.basis
    above, below = _sides(relation)
    if len(below) == 1 or not above:
        return None
    lead = max(below, key=lambda powers: (sum(powers), powers))
    lowest = np.min(list(above), axis=0) - np.min(list(below), axis=0)
    whole: Polynomial = {}
    rest = dict(above)
    while divisible := [p for p in rest if (np.subtract(p, lead) >= lowest).all()]:
        top = max(divisible, key=lambda powers: (sum(powers), powers))
        step, c = np.subtract(top, lead), rest[top] / below[lead]
        whole[tuple(step)] = c
        for powers, d in below.items():
            key = tuple(step + powers)
            rest[key] = rest.get(key, 0.0) - c * d
            if abs(rest[key]) <= tolerance * abs(c * d):
                del rest[key]
        if len(whole) >= len(above) or top in rest:
            return None
    if not whole or not rest or len(whole) + len(rest) > len(above):
        return None
    fraction = product(_as_product([(rest, 1.0), (below, -1.0)], basis))
    return [(_spell(whole, basis, basis.scales[0]) + fraction, 1.0)]


def _sides(relation: Relation) -> tuple[Polynomial, Polynomial]:
    """P and Q."""
    above: Polynomial = defaultdict(float)
    below: Polynomial = defaultdict(float, {(0.0,) * (relation.basis.width - 1): 1.0})
    for (t, *powers), c in zip(relation.powers.tolist(), relation.coefficients, strict=True):
        (below if t else above)[tuple(powers)] += -c if t else c
    return dict(above), dict(below)


def _scale(powers: Floats, basis: Basis) -> np.float64:
    return np.prod(basis.scales[1:] ** powers)


def _spell(polynomial: Polynomial, basis: Basis, multiple: float) -> Formula:
    """The sum in the atoms as they were before scaling."""
    terms = [
        multiple * c / _scale(np.array(powers), basis)
        * product(zip(basis.atoms, powers, strict=True))
        for powers, c in polynomial.items()
    ]  # fmt: skip
    return total(terms)


def _factor(polynomial: Polynomial, tolerance: float) -> list[tuple[Polynomial, int]]:
    """The factors z - r, where z is a monomial, with their multiplicities; and what remains."""
    first, *others = map(np.array, polynomial)
    units = (tuple(d / math.gcd(*(4 * d).astype(int))) for d in (other - first for other in others))
    for unit in dict.fromkeys(units) if len(others) > 1 else []:
        step, lines = _lines(polynomial, np.array(unit))
        for root, times in _repeated_roots(min(lines.values(), key=len), len(lines) == 1):
            divisor = np.array([math.comb(times, k) * (-root) ** k for k in range(times + 1)])
            quotients = {start: _divide(line, divisor, tolerance) for start, line in lines.items()}
            if all(len(quotient) for quotient in quotients.values()):
                rest = {
                    tuple(np.array(start) + i * step): c
                    for start, quotient in quotients.items()
                    for i, c in enumerate(quotient[::-1])
                    if abs(c) > tolerance * np.abs(quotient).max()
                }
                binomial = {tuple(step): 1.0, tuple(0 * step): -root}
                return [(binomial, times), *_factor(rest, tolerance)]
    return [(polynomial, 1)]


def _lines(polynomial: Polynomial, unit: Floats) -> tuple[Floats, dict[tuple[float, ...], Floats]]:
    """The polynomial as Σ monomial · p(z), for a monomial z whose powers are a multiple of `unit`.

    Returns z's powers, and the coefficients of p, highest first, for each monomial.
    """
    axis = np.flatnonzero(unit)[0]
    places: dict[tuple[float, ...], dict[int, float]] = defaultdict(dict)
    for powers, c in polynomial.items():
        place = math.floor(powers[axis] / unit[axis])
        places[tuple(np.array(powers) - place * unit)][place] = c
    stride = math.gcd(*(place - min(line) for line in places.values() for place in line))
    return stride * unit, {
        tuple(np.array(origin) + min(line) * unit): np.array(
            [line.get(place, 0.0) for place in range(max(line), min(line) - 1, -stride)]
        )
        for origin, line in places.items()
    }


def _repeated_roots(line: Floats, only_repeated: bool) -> list[tuple[float, int]]:
    """What may be real roots, with their multiplicities, the highest first.

    A root of multiplicity m is ill-conditioned, but it is a simple root of derivative m - 1.
    """
    return [
        (root.real, times)
        for times in range(len(line) - 1, int(only_repeated), -1)
        for root in np.roots(np.polyder(line, times - 1))
        if root.imag == 0 and root != 0
    ]


def _divide(line: Floats, divisor: Floats, tolerance: float) -> Floats:
    """The quotient, or nothing if the remainder is more than `tolerance` of the terms."""
    if len(line) < len(divisor):
        return line[:0]
    # Long division by a divisor that leads with 1. np.polydiv is several times slower.
    quotient = line[: len(line) - len(divisor) + 1].copy()
    for k in range(1, len(quotient)):
        known = quotient[max(k + 1 - len(divisor), 0) : k]
        quotient[k] -= known @ divisor[len(known) : 0 : -1]
    sizes = np.convolve(np.abs(quotient), np.abs(divisor))
    remainder = np.abs(line - np.convolve(quotient, divisor))
    return quotient if (remainder <= tolerance * sizes).all() else line[:0]
