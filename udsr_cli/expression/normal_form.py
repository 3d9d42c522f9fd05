"""The normal form of a formula: a sum of products, with constants folded and like terms collected.

The rules keep a formula's value wherever it is defined. They are far cheaper than SymPy's, and
they never split the argument of an exponential or multiply out a bracket unasked.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, operate
from udsr_cli.expression.numbers import as_simple_number

# Nested tuples, so that they hash and sort. An atom is a variable, a function call, a power with a
# variable exponent or, with the token ADD, a bracket.
Atom = tuple[int, tuple[Any, ...]]  # a token and its arguments, each a Sum
Product = tuple[tuple[Atom, float], ...]  # sorted atoms with their exponents; () is the number 1
Term = tuple[Product, float]  # with its coefficient
Sum = tuple[Term, ...]  # sorted, so that any number comes first; () is 0

FIXED_POWERS = {op.SQUARE: 2.0, op.SQRT: 0.5, op.RECIPROCAL: -1.0}
_ODD = (op.SIN, op.TAN, op.TANH, op.ASIN, op.ATAN, op.SIGN, op.ERF, op.SINH)
_EVEN = (op.COS, op.ABS, op.COSH)
_NEVER_NEGATIVE = (op.EXP, op.ABS, op.ACOS, op.STEP, op.COSH, op.SIGMOID)
_ROUNDING = 1e-12


def positive_inputs(X: Floats) -> frozenset[int]:
    """The columns that are never negative, as `Normaliser` and `algebra` take them."""
    return frozenset(np.flatnonzero(X.min(axis=0) >= 0).tolist())


def number(value: float) -> Sum:
    if not math.isfinite(value):
        raise OverflowError
    return (((), value),) if value else ()


def value_of(a: Sum) -> float | None:
    """The number that `a` is, if it is one."""
    if not a:
        return 0.0
    product, c = a[0]
    return c if len(a) == 1 and not product else None


def atom(token: int, *arguments: Sum) -> Sum:
    """The sum whose one term is that atom."""
    product = (((token, arguments), 1.0),)
    return ((product, 1.0),)


def bracket(a: Sum) -> Atom:
    return op.ADD, (a,)


def argument(x: Atom) -> Sum:
    """What stands in a bracket, or in a call with one argument."""
    return x[1][0]


def is_bracket(x: Atom) -> bool:
    return x[0] == op.ADD


def is_input(x: Atom) -> bool:
    return x[0] >= op.VARIABLE


def is_among(x: Atom, inputs: frozenset[int]) -> bool:
    return x[0] - op.VARIABLE in inputs


def lone_atom(product: Product) -> Atom | None:
    """The atom that the product is, if it has one factor and no power."""
    if len(product) != 1:
        return None
    x, power = product[0]
    return x if power == 1 else None


def inverse(factors: Iterable[tuple[Atom, float]]) -> Product:
    return tuple((x, -power) for x, power in factors)


def add(*sums: Sum) -> Sum:
    return _collect(term for a in sums for term in a)


def scale(a: Sum, factor: float) -> Sum:
    return tuple((product, c * factor) for product, c in a) if factor else ()


def divide(a: Sum, divisor: float) -> Sum:
    """Unlike `scale` by its reciprocal, this takes a coefficient equal to it to exactly 1."""
    return tuple((product, c / divisor) for product, c in a)


def term(factors: Iterable[tuple[Atom, float]], coefficient: float) -> Sum:
    """The product of `factors`, with its exponentials joined and a lone bracket opened."""
    product = _collect(factors)
    exponentials = [(argument(x), power) for x, power in product if x[0] == op.EXP]
    if len(exponentials) > 1 or (exponentials and exponentials[0][1] != 1):
        exponent = add(*(scale(a, power) for a, power in exponentials))
        rest = term(((x, power) for x, power in product if x[0] != op.EXP), coefficient)
        return multiply(rest, _exponential(exponent))
    for index, ((token, arguments), power) in enumerate(product):
        if token == op.ADD and power.is_integer() and len(arguments[0]) == 1:
            # A root of a product, whose power has become whole.
            inner, c = arguments[0][0]
            opened = [(a, p * power) for a, p in inner]
            return term([*product[:index], *opened, *product[index + 1 :]], coefficient * c**power)
    if (lone := lone_atom(product)) and is_bracket(lone):
        return scale(argument(lone), coefficient)
    return ((product, coefficient),) if coefficient else ()


def multiply(a: Sum, b: Sum) -> Sum:
    """A sum of several terms stays in its bracket."""
    if not a or not b:
        return ()
    (left, c), (right, d) = _as_term(a), _as_term(b)
    return term(left + right, c * d)


def multiply_out(a: Sum, b: Sum) -> Sum:
    """Each term of the one times each term of the other."""
    return add(*(term(left + right, c * d) for left, c in a for right, d in b))


class Normaliser:
    """Brings formulas to normal form, knowing which inputs are never negative."""

    def __init__(self, positive: frozenset[int]) -> None:
        self.positive = positive

    def __call__(self, formula: Formula) -> Sum:
        """Raises ArithmeticError or ValueError where a constant part is undefined."""
        return formula.fold(lambda index: atom(op.VARIABLE + index), number, self.apply)

    def apply(self, token: int, a: Sum, b: Sum = ()) -> Sum:
        """The normal form of an operator on arguments in normal form."""
        u, v = value_of(a), value_of(b)
        if u is not None and v is not None:
            with np.errstate(all="ignore"):
                return number(float(operate(token, np.float64(u), np.float64(v))))
        match token:
            case op.ADD:
                return add(a, b)
            case op.SUB:
                return add(a, scale(b, -1))
            case op.NEG:
                return scale(a, -1)
            case op.MUL:
                return multiply(a, b)
            case op.DIV:
                return multiply(a, self.power(b, -1.0))
            case op.POW:
                return atom(op.POW, a, b) if v is None else self.power(a, v)
            case op.SQUARE | op.SQRT | op.RECIPROCAL:
                return self.power(a, FIXED_POWERS[token])
            case op.EXP:
                return self._exp(a)
            case op.LOG:
                return self._log(a)
            case op.MIN | op.MAX:
                return a if a == b else atom(token, *sorted((a, b), key=_numbers_last))
            case op.STEP | op.SIGN:  # to which the argument's scale means nothing
                return self._function(token, divide(a, abs(_leading_coefficient(a))))
        return self._function(token, a) if op.arity(token) == 1 else atom(token, a, b)

    def power(self, a: Sum, exponent: float) -> Sum:
        if not a:
            return number(math.pow(0, exponent))
        product, c = _as_term(a)
        if exponent.is_integer():
            return term(((x, p * exponent) for x, p in product), math.pow(c, exponent))
        # A fractional power passes only into factors that cannot be negative: sqrt(x**2) is not x.
        free = [(x, p) for x, p in product if self._never_negative(x) or not p.is_integer()]
        bound = tuple(factor for factor in product if factor not in free)
        factors = [(x, p * exponent) for x, p in free]
        if len(bound) == 1 and bound[0][1] % 2 == 1 and c > 0:
            factors.append((bound[0][0], bound[0][1] * exponent))
        elif bound:
            factors.append((bracket(term(bound, math.copysign(1, c))), exponent))
        elif c < 0:
            raise ValueError("a root of a negative number")
        return term(factors, math.pow(abs(c), exponent))

    def _never_negative(self, x: Atom) -> bool:
        token, arguments = x
        if token == op.ADD:
            return all(
                c > 0 and all(p % 2 != 1 or self._never_negative(y) for y, p in product)
                for product, c in arguments[0]
            )
        return token in _NEVER_NEGATIVE or is_among(x, self.positive)

    def _exp(self, a: Sum) -> Sum:
        """exp(k·log(u) + v) is u**k·exp(v)."""
        result, rest = number(1.0), []
        for product, c in a:
            if (x := lone_atom(product)) and x[0] == op.LOG:
                result = multiply(result, self.power(argument(x), c))
            else:
                rest.append((product, c))
        return multiply(result, _exponential(tuple(rest)))

    def _log(self, a: Sum) -> Sum:
        product, c = _as_term(a)
        if len(product) == 1 and c > 0:
            x, power = product[0]
            if x[0] == op.EXP:
                return add(argument(x), number(math.log(c)))
            if power != 1 and c == 1 and (power % 2 or self._never_negative(x)):
                return scale(atom(op.LOG, term([(x, 1.0)], 1.0)), power)
        return atom(op.LOG, a)

    def _function(self, token: int, a: Sum) -> Sum:
        """A call with one argument, whose sign and phase are reduced where symmetry allows."""
        if token in _ODD + _EVEN and _leading_coefficient(a) < 0:
            return scale(self._function(token, scale(a, -1)), -1 if token in _ODD else 1)
        first, phase = a[0]
        if token not in (op.SIN, op.COS) or first:
            return atom(token, a)
        if abs(phase) > math.pi and not as_simple_number(phase):
            return self._function(token, add(number(math.remainder(phase, math.tau)), a[1:]))
        # A phase that is a whole number of quarter turns only turns sine into cosine.
        quarters = phase / (math.pi / 2)
        if 0.5 < abs(quarters) < 1e3 and abs(quarters - round(quarters)) < 1e-9:
            turns = (round(quarters) + (token == op.COS)) % 4
            return scale(atom(op.COS if turns % 2 else op.SIN, a[1:]), -1 if turns > 1 else 1)
        return atom(token, a)


def _leading_coefficient(a: Sum) -> float:
    """That of the first term that is no number."""
    return next(c for product, c in a if product)


def _numbers_last(a: Sum) -> tuple[bool, Sum]:
    return value_of(a) is not None, a


def _exponential(a: Sum) -> Sum:
    value = value_of(a)
    return atom(op.EXP, a) if value is None else number(math.exp(value))


def _as_term(a: Sum) -> Term:
    if len(a) == 1:
        return a[0]
    product = ((bracket(a), 1.0),)
    return product, 1.0


def _collect(pairs: Iterable[tuple[Any, float]]) -> tuple[tuple[Any, float], ...]:
    """Sum the numbers of equal keys, and drop those that cancel to within rounding."""
    totals: dict[Any, float] = {}
    for key, amount in pairs:
        total = totals.get(key, 0.0) + amount
        totals[key] = total if abs(total) > _ROUNDING * abs(amount) else 0.0
    return tuple(sorted(pair for pair in totals.items() if pair[1]))
