"""Typesetting an expression in LaTeX, with its terms and factors in their written order."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Defined, Formula, apply, by_exp, constant, variable
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.recognition import is_long, is_voigt, shown_body, unfolded
from udsr_cli.expression.terms import signed_terms

FADDEEVA = r"\mathrm{w}"
_SUM, _POWER, _CALL, _ATOM = range(4)
_LONGEST_EXPONENT = 14  # characters, beyond which e to a power is written with exp
_FUNCTIONS = {
    op.LOG: r"\ln",
    op.GAMMA: r"\Gamma",
    op.SIGN: r"\operatorname{sgn}",
    **{token: rf"\operatorname{{{op.token_name(token)}}}" for token in (op.STEP, op.ERF)},
    **{token: rf"\arc{op.token_name(token)[1:]}" for token in (op.ASIN, op.ACOS, op.ATAN)},
}


class _Factor(NamedTuple):
    display: str  # with fractions built up
    inline: str  # with slashes, for an exponent or the inside of a fraction
    kind: int = _ATOM
    is_below: bool = False


class _Product(NamedTuple):
    factors: tuple[_Factor, ...]
    is_negative: bool = False

    @property
    def sign(self) -> str:
        return "-" if self.is_negative else ""

    @property
    def inline(self) -> str:
        above, below = self._sides()
        if not below:
            return self.sign + _joined(above, "inline", is_alone=not self.is_negative)
        divisor = _joined(below, "inline", is_alone=len(below) > 1)
        divisor = _bracketed(divisor) if len(below) > 1 else divisor
        return f"{self.sign}{_joined(above, 'inline')}/{divisor}"

    @property
    def display(self) -> str:
        """One fraction, followed by the factors that would crowd it."""
        above, below = self._sides()
        if not below:
            return self.sign + _joined(above, "display", is_alone=not self.is_negative)
        last = max(k for k, each in enumerate(self.factors) if each.is_below)
        is_simple = all(each.kind != _SUM for each in below)
        top, after = list[_Factor](), list[_Factor]()
        for k, each in enumerate(self.factors):
            if each.is_below:
                continue
            is_tall = r"\frac" in each.display
            is_large = is_tall or (is_simple and each.kind in (_SUM, _CALL))
            follows = (k > last and is_large) or (is_tall and is_simple and each.kind != _POWER)
            (after if follows else top).append(each)
        numerator, denominator = (_joined(side, "inline", is_alone=True) for side in (top, below))
        fraction = rf"\frac{{{numerator}}}{{{denominator}}}"
        return self.sign + _joined([_Factor(fraction, ""), *after], "display")

    def _sides(self) -> tuple[list[_Factor], list[_Factor]]:
        above = [each for each in self.factors if not each.is_below]
        return above, [each for each in self.factors if each.is_below]


def maths_terms(formula: Formula, symbols: Sequence[str], digits: int | None = None) -> list[str]:
    """The signed terms, between which a line may break.

    `symbols` is the LaTeX of each variable. A long number with no closed form keeps `digits`.
    """
    terms: list[str] = []
    for sign, term in signed_terms(unfolded(formula.fold(variable, constant, _written_out))):
        product = term.fold(
            lambda index: _atom(symbols[index]),
            partial(_number, digits),
            partial(_operation, "e" not in symbols),
        )
        is_negative = product.is_negative != (sign < 0)
        if terms:
            terms.append(_following(product, is_negative, "display"))
        else:
            terms.append(product._replace(is_negative=is_negative).display)
    return terms


def width(latex: str) -> int:
    """Roughly, in characters."""
    latex = re.sub(r"\\(mathrm|operatorname|text|left|right|,)|[_^ ]", "", latex)
    return len(re.sub(r"\\[A-Za-z]+", "x", latex).replace("{", "").replace("}", ""))


def _written_out(token: int, *arguments: Formula) -> Formula:
    if isinstance(token, Defined) and not is_voigt(token.definition):
        body = shown_body(token.definition)
        return body.substitute(arguments).fold(variable, constant, _written_out)
    return (by_exp if token == op.SIGMOID else apply)(token, *arguments)


def _atom(latex: str, kind: int = _ATOM) -> _Product:
    return _Product((_Factor(latex, latex, kind),))


def _number(digits: int | None, value: float) -> _Product:
    size = abs(float(value))
    simple = as_simple_number(abs(value))
    if simple is None or simple.is_decimal:
        shown = f"{size:.{digits}g}" if digits and is_long(size) else repr(size).removesuffix(".0")
        mantissa, _, power = shown.partition("e")
        number = _atom(mantissa)
        if power:
            number = _times(number, _atom(f"10^{{{int(power)}}}", _POWER))
    else:
        number = _over(_atom(str(simple.numerator)), _atom(str(simple.denominator)))
        if simple.pi_power:
            pi = _atom(r"\pi") if abs(simple.pi_power) == 1 else _atom(r"\pi^{2}", _POWER)
            number = (_times if simple.pi_power > 0 else _over)(number, pi)
    return number._replace(is_negative=value < 0)


def _times(a: _Product, b: _Product) -> _Product:
    factors = (each for each in a.factors + b.factors if each.inline != "1")
    return _Product(tuple(factors), a.is_negative != b.is_negative)


def _over(a: _Product, b: _Product) -> _Product:
    if b.inline == r"\ln(10)" and a.factors and _is_logarithm(last := a.factors[-1]):
        display, inline = (each.replace(r"\ln", r"\log_{10}", 1) for each in last[:2])
        return a._replace(factors=(*a.factors[:-1], _Factor(display, inline, _CALL)))
    inverse = (each._replace(is_below=not each.is_below) for each in b.factors)
    return _times(a, b._replace(factors=tuple(inverse)))


def _is_logarithm(factor: _Factor) -> bool:
    return factor.kind == _CALL and factor.inline.startswith(r"\ln(") and not factor.is_below


def _operation(has_euler: bool, token: int, *arguments: _Product) -> _Product:
    a, b = arguments[0], arguments[-1]
    if token == op.MUL:
        return _times(a, b)
    if token == op.DIV:
        return _over(a, b)
    if token == op.RECIPROCAL:
        return _over(_atom("1"), a)
    if token == op.NEG:
        return a._replace(is_negative=not a.is_negative)
    if token == op.EXP and has_euler and a.inline == "1":
        return _atom("e")
    is_short = "^" not in a.inline and width(a.inline) <= _LONGEST_EXPONENT
    if token == op.EXP and has_euler and is_short:
        return _atom(f"e^{{{a.inline}}}", _POWER)
    kinds = {op.ADD: _SUM, op.SUB: _SUM, op.POW: _POWER, op.SQUARE: _POWER, op.SQRT: _POWER}
    display, inline = (_spelled(token, arguments, style) for style in ("display", "inline"))
    return _Product((_Factor(display, inline, kinds.get(token, _CALL)),))


def _spelled(token: int, arguments: Sequence[_Product], style: str) -> str:
    a, b = arguments[0], arguments[-1]
    first = str(getattr(a, style))
    if token in (op.ADD, op.SUB):
        return f"{first} {_following(b, b.is_negative != (token == op.SUB), style)}"
    if token in (op.POW, op.SQUARE):
        return _raised(a, first, b.inline if token == op.POW else "2")
    if token == op.SQRT:
        return rf"\sqrt{{{first}}}"
    if token == op.ABS:
        return rf"\left|{first}\right|"
    if isinstance(token, Defined):
        imaginary = _following(_times(_atom(r"\mathrm{i}"), b), b.is_negative, style)
        return rf"\operatorname{{Re}}\, {FADDEEVA}{_bracketed(f'{first} {imaginary}')}"
    name = _FUNCTIONS.get(token, "\\" + op.token_name(token))
    return name + _bracketed(", ".join(getattr(each, style) for each in arguments))


def _following(term: _Product, is_negative: bool, style: str) -> str:
    """A term after the first."""
    latex = str(getattr(term._replace(is_negative=is_negative), style))
    return f"- {latex[1:]}" if latex.startswith("-") else f"+ {latex}"


def _raised(base: _Product, latex: str, exponent: str) -> str:
    is_single = len(base.factors) == 1 and not (base.is_negative or base.factors[0].is_below)
    kind = base.factors[0].kind if is_single else _SUM
    call = re.match(r"\\(sin|cos|tan|ln)h?", latex)
    if kind == _CALL and call and exponent.isdigit():
        return f"{call[0]}^{{{exponent}}}{latex[call.end() :]}"
    return f"{latex if kind == _ATOM else _bracketed(latex)}^{{{exponent}}}"


def _joined(factors: Sequence[_Factor], style: str, is_alone: bool = False) -> str:
    """Side by side. A sum needs no brackets if it is the only factor, and `is_alone`."""
    joined, is_after_word = "", False
    for factor in factors:
        latex = getattr(factor, style)
        if factor.kind == _SUM and not (is_alone and len(factors) == 1):
            latex = _bracketed(latex)
        is_word = latex.startswith((r"\mathrm", r"\text"))
        if joined and latex[0].isdigit():
            joined += r" \times "
        elif joined:
            joined += r"\, " if is_word or is_after_word else " "
        joined = joined + latex
        is_after_word = is_word
    return joined or "1"


def _bracketed(latex: str) -> str:
    return rf"\left({latex}\right)" if r"\frac" in latex else f"({latex})"
