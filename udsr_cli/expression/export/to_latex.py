"""LaTeX for maths mode."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from sympy.core.parameters import distribute
from sympy.printing.latex import LatexPrinter, greek_letters_set

from udsr_cli.expression.export.to_sympy import expression
from udsr_cli.expression.formula import Formula

# The other capitals, and omicron, look like Latin letters and have no command.
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_GREEK = (greek_letters_set - {"omicron"}) | set(_CAPITALS.split())


def source(formula: Formula, variables: Mapping[str, str], target: str) -> str:
    return " ".join(latex_terms(formula, variables))


def latex_terms(formula: Formula, symbols: Iterable[str], digits: int | None = None) -> list[str]:
    """The signed terms, between which a line may break. Constants keep `digits` digits."""
    with distribute(False):  # 0.3*(x - 2005) reads better than 0.3*x - 601.5
        terms = [
            _Printer(digits).doprint(t) for t in expression(formula, symbols).as_ordered_terms()
        ]
    return [terms[0], *(term if term.startswith("-") else f"+ {term}" for term in terms[1:])]


class _Printer(LatexPrinter):
    def __init__(self, digits: int | None) -> None:
        super().__init__({"inv_trig_style": "full", "ln_notation": True})
        self.digits = digits

    def _print_Float(self, number: Any) -> str:
        text = repr(float(number)) if self.digits is None else f"{float(number):.{self.digits}g}"
        mantissa, _, power = text.partition("e")
        return rf"{mantissa} \cdot 10^{{{int(power)}}}" if power else mantissa

    def _print_Pow(self, power: Any) -> str:
        if power.base.is_Float and "^" in self._print(power.base):
            return rf"\left({self._print(power.base)}\right)^{{{self._print(power.exp)}}}"
        return str(super()._print_Pow(power))

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        name = symbol.name.rstrip("_") if symbol.name == "lambda_" else symbol.name
        parts = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|(\d+))", name)
        if parts and (len(parts[1]) == 1 or parts[1] in _GREEK):
            return f"{_word(parts[1])}_{{{_word(parts[2] or parts[3])}}}"
        return _word(name)


def _word(word: str) -> str:
    letter = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(word[0], ""))
    if letter and len(word) == 1:
        spelled = letter[2].lower().replace("lamda", "lambda")
        spelled = spelled.title() if letter[1] == "CAPITAL" else spelled
        word = spelled if spelled in _GREEK else word
    if word in _GREEK:
        return rf"\{word}"
    if word.isascii() and (word.isdigit() or (len(word) == 1 and word != "_")):
        return word
    escaped = word.replace("_", r"\_")
    return rf"\mathrm{{{escaped}}}" if word.isascii() else rf"\text{{{escaped}}}"
