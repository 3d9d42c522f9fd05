"""A formula in LaTeX: bare maths or, with named constants, an equation and their table."""

import re
from collections.abc import Iterable, Mapping, Sequence

from udsr_cli.export.constants import Named, symbols_with
from udsr_cli.export.tex_letters import escaped
from udsr_cli.export.tex_maths import FADDEEVA, maths_terms, width
from udsr_cli.export.tex_symbols import symbol, text
from udsr_cli.expression.formula import Formula
from udsr_cli.models.parameter import Parameter

_DIGITS = 6  # of a number that was worked out, beside parameters that have names
_LINE_WIDTH, _SHORT_LINE, _MEANING_WIDTH = 50, 10, 24  # characters


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    if named is None:
        return " ".join(latex_terms(formula, variables))
    left = symbol(target) if target.isidentifier() else text(target)
    letters = _letters(formula, variables, [target, *symbols_with(variables, named)])
    lines = broken(left, latex_terms(formula, (letters.get(s, s) for s in variables), named))
    equation = aligned(lines) if len(lines) > 1 else lines[0].replace("&=", "=", 1)
    meanings = [f"${letter}$ is {escaped(variables[name])}" for name, letter in letters.items()]
    return displayed(equation, named, meanings)


def _letters(formula: Formula, inputs: Iterable[str], taken: list[str]) -> dict[str, str]:
    """A letter for each input whose name is several words, as far as the letters go."""
    used = (name for i, name in enumerate(inputs) if i in formula.variables)
    phrases = (name for name in used if r"\_" in symbol(name))
    return dict(zip(phrases, (letter for letter in "xzuv" if letter not in taken), strict=False))


def latex_terms(formula: Formula, inputs: Iterable[str], named: Named = None) -> list[str]:
    """The signed terms, between which a line may break."""
    symbols = [*map(symbol, inputs), *(symbol(each.name, True) for each in named or ())]
    return maths_terms(formula, symbols, None if named is None else _DIGITS)


def broken(left: str, terms: Sequence[str]) -> list[str]:
    """An equation as lines for `aligned`, each within an article's margins if its terms are."""
    lines = [f"{left} &= {terms[0]}"]
    for term in terms[1:]:
        so_far = width(left + lines[-1].rpartition("&")[2])
        if so_far > _SHORT_LINE and so_far + width(term) > _LINE_WIDTH:
            lines.append(r"&\quad {}")
        lines[-1] += f" {term}"
    return lines


def aligned(lines: Iterable[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def displayed(equation: str, named: Sequence[Parameter], meanings: Sequence[str] = ()) -> str:
    """`meanings` are clauses that explain its letters."""
    lines = [r"\begin{equation}", equation, r"\end{equation}"]
    if rf"{{Re}}\, {FADDEEVA}" in equation:
        meanings = [*meanings, f"${FADDEEVA}$ is the Faddeeva function"]
    if meanings:
        lines.append(f"where {' and '.join(meanings)}.")
    if named:
        columns = [
            ["Parameter", *(f"${symbol(each.name, True)}$" for each in named)],
            [r"Value $\pm$ standard error", *map(_value, named)],
        ]
        if any(each.interval for each in named):
            columns.append([r"95\% interval", *map(_interval, named)])
        if any(each.meaning for each in named):
            columns.append(["Meaning", *(_cell(each.meaning) for each in named)])
        lines.append(tabular(list(zip(*columns, strict=True))))
    return "\n".join(lines)


def _value(constant: Parameter) -> str:
    """Its value and error. One that varies by group has none, unless it has a population."""
    return text("by group") if constant.varies and constant.spread is None else measured(constant)


def _interval(constant: Parameter) -> str:
    is_shown = constant.interval and not (constant.varies and constant.spread is None)
    return _maths(constant.bracketed) if is_shown else ""


def _cell(words: str) -> str:
    if len(words) <= _MEANING_WIDTH:
        return text(words)
    return rf"\parbox[t]{{0.28\linewidth}}{{\raggedright {escaped(words)}\strut}}"


def tabular(rows: Sequence[Sequence[str]]) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    start = rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}"
    lines = start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"
    return "\n".join([r"\begin{center}", *lines, r"\end{center}"])


def measured(constant: Parameter) -> str:
    return _maths(constant.rounded)


def with_interval(constant: Parameter) -> str:
    return f"{measured(constant)} {_interval(constant)}".strip()


def _maths(numbers: str) -> str:
    numbers = re.sub(r"e([+-]?\d+)", lambda m: rf" \times 10^{{{int(m[1])}}}", numbers)
    return "$" + re.sub("unknown|open", lambda m: text(m[0]), numbers).replace("±", r"\pm") + "$"
