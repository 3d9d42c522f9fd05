"""Formulas to and from SymPy. Importing this loads SymPy, which takes a third of a second.

SymPy rewrites what it is given, and may lose digits or overflow in doing so. Check on the data
whatever comes back from it.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import sympy

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.numbers import MAX_WHOLE_NUMBER, as_simple_number
from udsr_cli.expression.parsing import DERIVED_FUNCTIONS

_SYMPY_NAMES = {
    "power": "Pow",
    "fabs": "Abs",
    "minimum": "Min",
    "maximum": "Max",
    "heaviside": "Heaviside",
}
_FUNCTIONS = {
    name: getattr(sympy, _SYMPY_NAMES.get(name, name))
    for operator in op.OPERATORS
    for name in operator.value.__code__.co_names
}
_VALUES = [op.rebind(operator.value, _FUNCTIONS) for operator in op.OPERATORS]
_OPAQUE = sympy.Function("f")


def to_sympy(formula: Formula, symbols: Sequence[Any]) -> Any:
    """The SymPy tree, with `symbols[i]` for variable i and simple numbers kept exact."""
    return formula.written_out().fold(symbols.__getitem__, _number, _operation)


def _operation(token: int, a: Any, b: Any = None) -> Any:
    """SymPy works out powers of fractions in full, and (x/9)**1e11 has 1e11 digits."""
    if token == op.POW:
        b = _inexact(b, 1000)
    elif token == op.GAMMA and a.is_number:
        a = _inexact(a, 100)
    elif token == op.EXP and a.has(sympy.log):  # which becomes a power
        a = _inexact(a, 1000)
    value = _VALUES[token](a, b)
    return _inexact(value, 10**300) if token in (op.POW, op.SQUARE, op.EXP) else value


def _inexact(expression: Any, limit: int) -> Any:
    """With floats for the fractions whose numerator or denominator is above the limit."""
    long = (n for n in expression.atoms(sympy.Rational) if max(abs(n.p), n.q) > limit)
    return expression.xreplace({n: n.evalf(17) for n in long})


def from_sympy(expression: Any, symbols: Sequence[Any]) -> Formula:
    """Raises ValueError for a tree that is not real, or that our operators cannot spell."""
    if expression in symbols:
        return variable(symbols.index(expression))
    if expression.is_number:
        if not (expression.is_extended_real and expression.is_finite):
            raise ValueError(f"{expression} is not a real number")
        return constant(float(expression))
    arguments = [from_sympy(argument, symbols) for argument in expression.args]
    name = expression.func.__name__.lower()
    if name in DERIVED_FUNCTIONS:
        return DERIVED_FUNCTIONS[name](*arguments)
    if name not in op.TOKEN_NAMES[: op.DEFINED]:
        raise ValueError(f"there is no operator for {name}")
    token = op.token_named(name)
    if len(arguments) == 1:
        return apply(token, *arguments)
    return reduce(lambda left, right: apply(token, left, right), arguments)


def count_nodes(expression: Any) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expression))


def sympy_size(formula: Formula) -> int:
    """The nodes of the formula's SymPy tree: SRBench's measure of size."""
    # SymPy splits exp(x + c) and works out exp(c), which never ends if c is huge. Any other
    # number is one node as well.
    formula = formula.with_constants(
        c if abs(c) <= MAX_WHOLE_NUMBER else math.copysign(math.log(abs(c)) + math.e, c)
        for c in formula.constants
    )

    def operation(token: int, a: Any, b: Any = None) -> Any:
        if token not in op.COMMON:  # one node, whatever SymPy would make of it
            return sympy.Function(f"f{int(token)}")(*(a, b)[: op.arity(token)])
        # To learn whether these are real, SymPy multiplies out the argument at every level.
        slow = token in (op.TANH, op.ABS) and (a.has(sympy.tanh, _OPAQUE) or count_nodes(a) > 30)
        return _OPAQUE(a) if slow else _operation(token, a, b)

    return count_nodes(formula.fold(lambda i: sympy.Symbol(f"x{i}"), _number, operation))


def _number(value: float) -> Any:
    simple = as_simple_number(value)
    if simple is not None:
        return sympy.Rational(simple.numerator, simple.denominator) * sympy.pi**simple.pi_power
    if value.is_integer() and abs(value) < 1e15:
        return sympy.Integer(int(value))
    return sympy.Float(repr(value), 17)
