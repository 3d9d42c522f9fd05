"""Formulas as text, in the syntax that Python, NumPy and SymPy share."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Defined, Formula, apply, by_exp, constant, variable
from udsr_cli.expression.numbers import as_simple_number

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
# How NumPy writes the calls that it does not write as we do.
NUMPY_CALLS = {op.MIN: "minimum({})", op.MAX: "maximum({})", op.STEP: "heaviside({}, 0)"}
_MOST_REPEATED = 2000  # tokens


class _Text(NamedTuple):
    """Printed text, kept as a signed quotient so that products merge: x/(4*pi*r**2)."""

    above: tuple[str, ...]
    below: tuple[str, ...] = ()
    negative: bool = False
    binding: int = _ATOM

    def __str__(self) -> str:
        above = "*".join(self.above) or "1"
        below = "*".join(self.below)
        if len(self.below) > 1:
            below = f"({below})"
        sign = "-" if self.negative else ""
        return f"{sign}{above}/{below}" if below else sign + above

    def within(self, binding: int) -> str:
        """In brackets, unless it binds at least that tightly."""
        return str(self) if self.binding >= binding else f"({self})"

    def factors(self) -> "_Text":
        """As an operand of a product: a sum becomes one factor, in brackets."""
        return self if self.binding >= _PRODUCT else _Text((f"({self})",))


def portable(formula: Formula) -> Formula:
    """Without the operators that other tools lack: the user's own, and sigmoid."""

    def visit(token: int, *arguments: Formula) -> Formula:
        return (by_exp if token == op.SIGMOID else apply)(token, *arguments)

    formula = formula.written_out()
    return formula.fold(variable, constant, visit) if op.SIGMOID in formula.tokens else formula


def to_numpy_text(formula: Formula, names: Sequence[str]) -> str:
    """For NumPy to evaluate, with SciPy's erf and gamma, and for `sympy.sympify` to read."""
    formula = portable(formula)
    if not NUMPY_CALLS.keys().isdisjoint(formula.tokens):
        formula = formula.fold(variable, constant, _by_abs_and_sign)
    return to_text(formula, names, calls=NUMPY_CALLS)


def _by_abs_and_sign(token: int, *arguments: Formula) -> Formula:
    """NumPy and SymPy share no name for min, max and step. These spellings lose no digit.

    They repeat their arguments, so a deep nest of such calls keeps NumPy's names on the outside.
    """
    if token not in NUMPY_CALLS or sum(len(each.tokens) for each in arguments) > _MOST_REPEATED:
        return apply(token, *arguments)
    a, b = arguments[0], arguments[-1]
    if token == op.STEP:
        return apply(op.SIGN, a) * (1 + apply(op.SIGN, a)) / 2
    if token == op.MAX and b == constant(0):
        return (a + apply(op.ABS, a)) / 2
    is_first = apply(op.SIGN, a - b if token == op.MAX else b - a)  # 1, 0 for a tie, or -1
    return (a * (1 + is_first) + b * (1 - is_first)) / 2


def to_text(
    formula: Formula,
    names: Sequence[str],
    digits: int | None = None,
    calls: Mapping[int, str] | None = None,
) -> str:
    """Print with `names` for the inputs; constants in full, or rounded to `digits` digits."""
    return str(
        formula.fold(
            lambda index: _Text((names[index],)),
            lambda value: _number(float(value), digits),
            partial(_operation, calls or {}),
        )
    )


def _number(value: float, digits: int | None) -> _Text:
    magnitude = abs(value)
    simple = as_simple_number(magnitude)
    decimal = repr(magnitude).removesuffix(".0")
    if simple is None or simple.is_decimal:
        decimal = decimal if digits is None else f"{magnitude:.{digits}g}"
        return _Text((decimal,), (), value < 0, _PRODUCT if value < 0 else _ATOM)
    pi: tuple[str, ...] = ("pi**2",) if abs(simple.pi_power) == 2 else ("pi",)
    top, bottom = ((str(n),) if n > 1 else () for n in (simple.numerator, simple.denominator))
    above = top + pi if simple.pi_power > 0 else top
    below = bottom + pi if simple.pi_power < 0 else bottom
    plain = value > 0 and not below and len(above) <= 1 and simple.pi_power < 2
    return _Text(above, below, value < 0, _ATOM if plain else _PRODUCT)


def _operation(calls: Mapping[int, str], token: int, a: _Text, b: _Text | None = None) -> _Text:
    if token == op.SQUARE:
        token, b = op.POW, _Text(("2",))
    elif token == op.RECIPROCAL:
        token, a, b = op.DIV, _Text(()), a
    elif token == op.NEG:
        token, a, b = op.MUL, _Text((), negative=True), a
    if b is None or token > op.POW:
        name = token.definition.name if isinstance(token, Defined) else op.token_name(token)
        inside = str(a) if b is None else f"{a}, {b}"
        return _Text((calls[token].format(inside) if token in calls else f"{name}({inside})",))
    if token == op.POW:
        return _Text((f"{a.within(_ATOM)}**{b.within(_ATOM)}",), binding=_POWER)
    b = b.factors()
    if token in (op.ADD, op.SUB):
        sign = "-" if b.negative != (token == op.SUB) else "+"
        return _Text((f"{a} {sign} {b._replace(negative=False)}",), binding=_SUM)
    a = a.factors()
    above, below = (b.above, b.below) if token == op.MUL else (b.below, b.above)
    return _Text(a.above + above, a.below + below, a.negative != b.negative, _PRODUCT)
