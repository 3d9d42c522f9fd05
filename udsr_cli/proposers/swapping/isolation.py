"""Solving an equation for one of its variables, on the branch that some rows lie on.

It undoes the operators around the unknown. Where that stands in several places, the equation must
be at most quadratic in a power of one function of it, once denominators and a root are cleared.
SymPy's `solve` does more, but in no bounded time.
"""

import math
from collections import defaultdict

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.inverses import inverse

_MOST_STEPS = 24
_MOST_TERMS = 64


def solve_for(unknown: int, zero: Formula, X: Floats) -> Formula | None:
    """The variable `unknown` in terms of the others, where `zero` is 0. None if that is too hard.

    The rows X hold every variable, and satisfy the equation at least roughly.
    """
    try:
        return algebra.spell(_Isolation(unknown, X).solve(zero))
    except (ArithmeticError, ValueError):
        return None


class _Isolation:
    """An equation is a sum that is 0. Whatever cannot be solved raises ValueError."""

    def __init__(self, unknown: int, X: Floats) -> None:
        self._unknown, self._X = op.VARIABLE + unknown, X
        self._normal = nf.Normaliser(nf.positive_inputs(X))

    def solve(self, zero: Formula) -> nf.Sum:
        equation = self._normal(zero)
        for _ in range(_MOST_STEPS):
            groups = self._grouped(equation)
            if not any(groups) or len(equation) > _MOST_TERMS:
                break
            x = max(groups)[0][0]
            if not (value := self._atom_value(x, groups)):
                equation = _opened(groups)
            elif x[0] == self._unknown:
                return value
            else:
                equation = self._undone(x, value)
        raise ValueError("the unknown cannot be isolated")

    def _holds(self, x: nf.Atom) -> bool:
        inner = (y for argument in x[1] for product, _ in argument for y, _ in product)
        return x[0] == self._unknown or any(map(self._holds, inner))

    def _grouped(self, equation: nf.Sum) -> dict[nf.Product, nf.Sum]:
        """Each product of factors that hold the unknown, with the sum that multiplies it."""
        groups: dict[nf.Product, nf.Sum] = defaultdict(tuple)
        for product, c in equation:
            held = tuple(factor for factor in product if self._holds(factor[0]))
            free = nf.term((factor for factor in product if factor not in held), c)
            groups[held] = nf.add(groups[held], free)
        return {held: free for held, free in groups.items() if free}

    def _atom_value(self, x: nf.Atom, groups: dict[nf.Product, nf.Sum]) -> nf.Sum | None:
        """If the equation is linear or quadratic in a power of the atom, and has no other."""
        by_power = {_exponent(product, x): free for product, free in groups.items()}
        if any(map(math.isnan, by_power)):
            return None
        low, *higher = sorted(by_power)
        if not (len(higher) == 1 or (len(higher) == 2 and low + higher[1] == 2 * higher[0])):
            return None
        step, power = higher[0] - low, self._normal.power
        c, b = by_power[low], by_power[higher[0]]
        if len(higher) == 1:
            roots = [nf.multiply(nf.scale(c, -1), power(b, -1.0))]
        else:
            a = by_power[higher[1]]
            root = power(nf.add(nf.multiply_out(b, b), nf.scale(nf.multiply_out(a, c), -4)), 0.5)
            sums = (nf.add(nf.scale(b, -0.5), nf.scale(root, half)) for half in (0.5, -0.5))
            roots = [nf.multiply(each, power(a, -1.0)) for each in sums]
        value = self._nearest(roots, nf.term([(x, step)], 1.0))
        # The atom may be negative, and then its power need not be.
        size = self._root(nf.scale(value, self._sign(value)), 1 / step) if step != 1 else value
        return self._nearest([size, nf.scale(size, -1)], nf.atom(x[0], *x[1]))

    def _root(self, a: nf.Sum, exponent: float) -> nf.Sum:
        """A power of a positive product, whose brackets are each made positive first."""
        if len(a) != 1:
            return self._normal.power(a, exponent)
        result = nf.number(abs(a[0][1]) ** exponent)
        for x, p in a[0][0]:
            base = nf.term([(x, 1.0)], 1.0)
            values = self._values(base)
            if (values < 0).any() and (values > 0).any() and (p * exponent) % 1:
                return self._normal.power(a, exponent)
            base = nf.scale(base, self._sign(base))
            result = nf.multiply(result, self._normal.power(base, p * exponent))
        return result

    def _undone(self, x: nf.Atom, value: nf.Sum) -> nf.Sum:
        """The equation for the argument of an atom that has this value."""
        token, (argument, *others) = x
        normal = self._normal
        if token == op.ADD:
            wanted = value
        elif token == op.POW:  # in its logarithm, the base and the exponent are factors
            argument = nf.multiply(others[0], normal.apply(op.LOG, argument))
            wanted = normal.apply(op.LOG, value)
        else:
            call = apply(token, *map(variable, range(op.arity(token))))
            wanted = inverse(call).fold(lambda _: value, nf.number, normal.apply)
        if token in op.PERIODIC:
            angles = []
            for each in (wanted, nf.scale(wanted, -1)):
                gaps = self._values(argument) - self._values(each)
                turns = np.median(np.nan_to_num(gaps)) / math.pi
                angles.append(nf.add(each, nf.number(math.pi * round(turns))))
            wanted = self._nearest(angles, argument)
        return nf.add(argument, nf.scale(wanted, -1))

    def _values(self, a: nf.Sum) -> Floats:
        return algebra.spell(a).evaluate(self._X)

    def _sign(self, a: nf.Sum) -> float:
        values = self._values(a)
        return -1.0 if np.sum(values < 0) > np.sum(values > 0) else 1.0

    def _nearest(self, candidates: list[nf.Sum], a: nf.Sum) -> nf.Sum:
        """The candidate that is nearest to `a` on most rows."""
        misses = np.abs([self._values(each) for each in candidates] - self._values(a))
        return candidates[np.median(np.nan_to_num(misses, nan=np.inf), axis=1).argmin()]


def _exponent(product: nf.Product, x: nf.Atom) -> float:
    """The power of the atom that the product is, or NaN. exp(k·u) is a power of exp(u)."""
    if len(product) != 1:
        return math.nan if product else 0.0
    y, power = product[0]
    if x[0] == y[0] == op.EXP:
        u, v = nf.argument(x), nf.argument(y)
        (_, u_rate), (_, v_rate) = u[0], v[0]
        ratio = v_rate / u_rate
        return math.nan if nf.add(v, nf.scale(u, -ratio)) else round(ratio, 9)
    return power if x == y else math.nan


def _opened(groups: dict[nf.Product, nf.Sum]) -> nf.Sum:
    """The equation with a bracket less in its denominators, multiplied out or under a root."""
    powers = [factor for held in groups for factor in held if factor[0][0] == op.ADD]
    if not powers:
        raise ValueError("the unknown stands in different functions")
    x, p = min(powers, key=lambda factor: (factor[1] > 0, factor[1] < 1, factor[1]))
    if p < 0:
        return _sum_of({(*held, (x, -p)): free for held, free in groups.items()})
    inside = {held: free for held, free in groups.items() if dict(held).get(x, 0) >= p}
    outside = {held: free for held, free in groups.items() if held not in inside}
    if p >= 1:
        rest = _sum_of({(*held, (x, -1.0)): free for held, free in inside.items()})
        return nf.add(nf.multiply_out(rest, x[1][0]), _sum_of(outside))
    if p != 0.5:
        raise ValueError("only a square root can be cleared")
    a, b = _sum_of(inside), _sum_of(outside)
    return nf.add(nf.multiply_out(a, a), nf.scale(nf.multiply_out(b, b), -1))


def _sum_of(groups: dict[nf.Product, nf.Sum]) -> nf.Sum:
    return nf.add(*(nf.multiply(nf.term(held, 1.0), free) for held, free in groups.items()))
