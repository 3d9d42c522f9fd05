"""Formulas as text, in the syntax that Python, NumPy and SymPy share."""

from collections.abc import Sequence
from typing import NamedTuple

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.numbers import as_simple_number

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


class _Text(NamedTuple):
    """Printed text, kept as a signed quotient so that products merge: x/(4*pi*r**2)."""

    above: tuple[str, ...]
    below: tuple[str, ...] = ()
    negative: bool = False
    binding: int = _ATOM

    def __str__(self) -> str:
        above = "*".join(self.above) or "1"
        below = "*".join(self.below)
        below = f"/({below})" if len(self.below) > 1 else f"/{below}" if below else ""
        return "-" * self.negative + above + below

    def within(self, binding: int) -> str:
        return str(self) if self.binding >= binding else f"({self})"

    def factors(self) -> "_Text":
        return self if self.binding >= _PRODUCT else _Text((f"({self})",))


def to_text(formula: Formula, names: Sequence[str], digits: int | None = None) -> str:
    """Print with `names` for the inputs; constants in full, or rounded to `digits` digits."""
    return str(
        formula.fold(
            lambda index: _Text((names[index],)),
            lambda value: _number(float(value), digits),
            _operation,
        )
    )


def _number(value: float, digits: int | None) -> _Text:
    magnitude = abs(value)
    simple = as_simple_number(magnitude)
    decimal = repr(magnitude).removesuffix(".0")
    if simple is None or simple.is_decimal:
        decimal = decimal if digits is None else f"{magnitude:.{digits}g}"
        return _Text((decimal,), (), value < 0, _PRODUCT if value < 0 else _ATOM)
    pi = ("pi**2",) if abs(simple.pi_power) == 2 else ("pi",)
    above = (str(simple.numerator),) * (simple.numerator > 1) + pi * (simple.pi_power > 0)
    below = (str(simple.denominator),) * (simple.denominator > 1) + pi * (simple.pi_power < 0)
    plain = value > 0 and not below and len(above) <= 1 and simple.pi_power < 2
    return _Text(above, below, value < 0, _ATOM if plain else _PRODUCT)


def _operation(token: int, a: _Text, b: _Text | None = None) -> _Text:
    if token == op.SQUARE:
        token, b = op.POW, _Text(("2",))
    elif token == op.RECIPROCAL:
        token, a, b = op.DIV, _Text(()), a
    elif token == op.NEG:
        token, a, b = op.MUL, _Text((), negative=True), a
    if b is None:
        return _Text((f"{op.OPERATORS[token].name}({a})",))
    if token == op.POW:
        return _Text((f"{a.within(_ATOM)}**{b.within(_ATOM)}",), binding=_POWER)
    a, b = (a, b.factors()) if token in (op.ADD, op.SUB) else (a.factors(), b.factors())
    if token in (op.ADD, op.SUB):
        sign = "-" if b.negative != (token == op.SUB) else "+"
        return _Text((f"{a} {sign} {b._replace(negative=False)}",), binding=_SUM)
    above, below = (b.above, b.below) if token == op.MUL else (b.below, b.above)
    return _Text(a.above + above, a.below + below, a.negative != b.negative, _PRODUCT)
