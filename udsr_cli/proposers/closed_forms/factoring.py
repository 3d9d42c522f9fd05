"""From a relation to a formula, with its sums factored numerically."""

import math
from collections import defaultdict

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.polynomial import Polynomial, Powers
from udsr_cli.expression.terms import product
from udsr_cli.proposers.closed_forms.terms import Basis, Relation

# A product: each base with its exponent.
Factors = list[tuple[Formula, float]]


def as_factors(relation: Relation, tolerance: float | None = None) -> Factors:
    """P/Q as a product. With a `tolerance`, the binomials that divide P or Q stand apart."""
    basis, (above, below) = relation.basis, relation.quotient()
    if not len(above.powers):
        return [(constant(0), 1.0)]
    if len(below.powers) == 1 and len(above.powers) > 1 and tolerance is None:
        return [(_spell(above, basis, basis.scales[0]), 1.0)]
    sums = [(above, 1.0), (below, -1.0)]
    if tolerance is not None:
        sums = [(f, sign * times) for p, sign in sums for f, times in _factor(p, tolerance)]
    return _as_product(sums, basis)


def _as_product(sums: list[tuple[Polynomial, float]], basis: Basis) -> Factors:
    """The product of powers of sums, with what the terms of each have in common taken out."""
    factors: Factors = []
    coefficient, common, scales = basis.scales[0], np.zeros(basis.width - 1), basis.scales[1:]
    for (powers, weights), exponent in sums:
        lowest = powers.min(axis=0)
        powers = powers - lowest
        # The bracket is mostly positive, so that it has a root, and one coefficient in it is ±1.
        sign = np.sign(np.median(weights @ basis.evaluate(np.insert(powers, 0, 0, axis=1)))) or 1
        lead = powers.sum(axis=1).argmin()
        pivot = sign * abs(weights[lead]) / np.prod(scales ** powers[lead])
        common += exponent * lowest
        coefficient *= pivot**exponent
        if len(powers) > 1:
            factors.append((_spell(Polynomial(powers, weights), basis, 1 / pivot), exponent))
    factors += [(atom, power) for atom, power in zip(basis.atoms, common, strict=True) if power]
    return [(constant(coefficient / np.prod(scales**common)), 1.0), *factors]


def divided_out(relation: Relation, tolerance: float) -> Factors | None:
    """P/Q as A + R/Q by long division, if A is not 0, and A and R have no more terms than P."""
    basis, (above, below) = relation.basis, relation.quotient()
    if len(below.powers) == 1 or not len(above.powers):
        return None
    rest, divisor = above.terms, below.terms
    lead = max(divisor, key=lambda powers: (sum(powers), powers))
    lowest = above.powers.min(axis=0) - below.powers.min(axis=0)
    whole: dict[Powers, float] = {}
    while divisible := [p for p in rest if (np.subtract(p, lead) >= lowest).all()]:
        top = max(divisible, key=lambda powers: (sum(powers), powers))
        step, c = np.subtract(top, lead), rest[top] / divisor[lead]
        whole[tuple(step)] = c
        for powers, d in divisor.items():
            key = tuple(step + powers)
            rest[key] = rest.get(key, 0.0) - c * d
            if abs(rest[key]) <= tolerance * abs(c * d):
                del rest[key]
        if len(whole) >= len(above.powers) or top in rest:
            return None
    if not whole or not rest or len(whole) + len(rest) > len(above.powers):
        return None
    fraction = product(_as_product([(Polynomial.of(rest.items()), 1.0), (below, -1.0)], basis))
    return [(_spell(Polynomial.of(whole.items()), basis, basis.scales[0]) + fraction, 1.0)]


def _spell(polynomial: Polynomial, basis: Basis, multiple: float) -> Formula:
    """The sum in the atoms as they were before scaling."""
    return polynomial.unscaled(basis.scales[1:], multiple).formula(basis.atoms)


def _factor(polynomial: Polynomial, tolerance: float) -> list[tuple[Polynomial, int]]:
    """The factors z - r, where z is a monomial, with their multiplicities; and what remains."""
    if len(polynomial.powers) < 3:
        return [(polynomial, 1)]
    differences = polynomial.powers[1:] - polynomial.powers[0]
    for unit in dict.fromkeys(tuple(d / math.gcd(*(4 * d).astype(int))) for d in differences):
        step, lines = _lines(polynomial, np.array(unit))
        for root, times in _repeated_roots(min(lines.values(), key=len), len(lines) == 1):
            divisor = np.array([math.comb(times, k) * (-root) ** k for k in range(times + 1)])
            quotients = {start: _divide(line, divisor, tolerance) for start, line in lines.items()}
            if all(len(quotient) for quotient in quotients.values()):
                rest = Polynomial.of(
                    (np.array(start) + i * step, c)
                    for start, quotient in quotients.items()
                    for i, c in enumerate(quotient[::-1])
                    if abs(c) > tolerance * np.abs(quotient).max()
                )
                binomial = Polynomial.of([(step, 1.0), (0 * step, -root)])
                return [(binomial, times), *_factor(rest, tolerance)]
    return [(polynomial, 1)]


def _lines(polynomial: Polynomial, unit: Floats) -> tuple[Floats, dict[Powers, Floats]]:
    """The polynomial as Σ monomial · p(z), for a monomial z whose powers are a multiple of `unit`.

    Returns z's powers, and the coefficients of p, highest first, for each monomial.
    """
    axis = np.flatnonzero(unit)[0]
    places: dict[Powers, dict[int, float]] = defaultdict(dict)
    for powers, c in polynomial.terms.items():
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
