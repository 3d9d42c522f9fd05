"""LaTeX for maths mode. With names, a displayed equation and a table of the constants."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sympy.core.parameters import distribute
from sympy.printing.latex import LatexPrinter

from udsr_cli.export.constants import Named
from udsr_cli.export.tex_letters import GREEK, escaped, greek_name
from udsr_cli.export.to_sympy import expression
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.models.parameter import Parameter


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    right = " ".join(latex_terms(formula, variables, named))
    if named is None:
        return right
    return displayed(
        f"{symbol(target) if target.isidentifier() else text(target)} = {right}", named
    )


def displayed(equation: str, named: Sequence[Parameter]) -> str:
    rows = [[f"${symbol(c.name)}$", measured(c), c.meaning and text(c.meaning)] for c in named]
    width = 2 + any(c.meaning for c in named)
    header = ["Parameter", r"Value $\pm$ standard error", "Meaning"]
    table = [tabular([row[:width] for row in (header, *rows)])] * bool(rows)
    return "\n".join([r"\begin{equation}", equation, r"\end{equation}", *table])


def tabular(rows: Sequence[Sequence[str]]) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    start = rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}"
    lines = start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"
    return "\n".join([r"\begin{center}", *lines, r"\end{center}"])


def measured(constant: Parameter) -> str:
    maths = re.sub(r"e([+-]?\d+)", lambda m: rf" \times 10^{{{int(m[1])}}}", constant.rounded)
    return "$" + maths.replace("±", r"\pm").replace("unknown", text("unknown")) + "$"


def symbol(name: str) -> str:
    return latex_terms(variable(0), [name])[0]


def text(words: str) -> str:
    return rf"\text{{{escaped(words)}}}"


def latex_terms(
    formula: Formula, symbols: Iterable[str], named: Named = None, digits: int | None = None
) -> list[str]:
    """The signed terms, between which a line may break. Numbers keep `digits` digits."""
    # SymPy sorts by name, and constants belong before the inputs, in their own order.
    names = [*symbols, *(f"{k:04d} {each.name}" for k, each in enumerate(named or ()))]
    printer = _Printer(digits, None if named is None else r"\, ")
    with distribute(False):  # 0.3*(x - 2005) reads better than 0.3*x - 601.5
        terms = list(map(printer.doprint, expression(formula, names).as_ordered_terms()))
    return [terms[0], *(term if term.startswith("-") else f"+ {term}" for term in terms[1:])]


class _Printer(LatexPrinter):
    def __init__(self, digits: int | None, times: str | None) -> None:
        super().__init__({"inv_trig_style": "full", "ln_notation": True, "mul_symbol": times})
        self.digits = digits

    def _print_Float(self, number: Any) -> str:
        text = repr(float(number)) if self.digits is None else f"{float(number):.{self.digits}g}"
        mantissa, _, power = text.partition("e")
        return rf"{mantissa} \cdot 10^{{{int(power)}}}" if power else mantissa

    def _print_Pow(self, power: Any) -> str:
        if power.base.is_Float and "^" in self._print(power.base):
            return rf"\left({self._print(power.base)}\right)^{{{self._print(power.exp)}}}"
        return str(super()._print_Pow(power))

    def _print_Heaviside(self, step: Any, exp: str | None = None) -> str:
        call = rf"\operatorname{{step}}\left({self._print(step.args[0])}\right)"
        return f"{call}^{{{exp}}}" if exp else call

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        name = symbol.name.split()[-1]
        name = name.rstrip("_") if name == "lambda_" else name
        parts = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|(\d+))", name)
        if parts and (len(parts[1]) == 1 or parts[1] in GREEK):
            return f"{_word(parts[1])}_{{{_word(parts[2] or parts[3])}}}"
        return _word(name)


def _word(word: str) -> str:
    # The micro sign and the ohm sign are Greek letters, once normalised.
    letters = [greek_name(c) or c for c in unicodedata.normalize("NFKC", word)]
    if len(letters) == 1:
        word = letters[0]
    if word in GREEK:
        return rf"\{word}"
    if word.isascii() and (word.isdigit() or (len(word) == 1 and word != "_")):
        return word
    if not all(map(str.isascii, letters)):
        return text(word)
    maths = "".join(rf"\{letter} " if letter in GREEK else letter for letter in letters)
    return r"\mathrm{" + maths.strip().replace("_", r"\_") + "}"
