"""A formula typeset as SVG images, so that a page needs neither a script nor a font."""

import io
import re
from collections.abc import Sequence
from typing import NamedTuple

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from udsr_cli.export.constants import as_identifiers, symbols_with
from udsr_cli.export.to_latex import latex_terms
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.recognition import unfolded
from udsr_cli.models.parameter import Parameter
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.variables import Variables

_FORMULA_POINTS = 18


class Term(NamedTuple):
    latex: str
    svg: bytes
    depth: float  # below the baseline, in points


def equations(fit: ReportedFit, variables: Variables) -> list[tuple[str, list[Term], str]]:
    """For each output: its left side, its form as images, and the same as text."""
    symbols = variables.symbols
    names = as_identifiers(fit.parameters, symbols)
    return [
        (
            left,
            _typeset(form, symbols, names),
            to_text(unfolded(form), symbols_with(symbols, names)),
        )
        for left, form in zip(variables.left_sides, fit.written.forms(len(symbols)), strict=True)
    ]


def _typeset(form: Formula, symbols: Sequence[str], names: list[Parameter]) -> list[Term]:
    """An image for each term, so that lines can break. Empty if the fonts lack a letter."""
    terms = []
    for latex in latex_terms(form, symbols, names):
        if r"\text" in latex:  # whose commands this typesetter would print as they stand
            return []
        image = io.BytesIO()
        font = FontProperties(size=_FORMULA_POINTS, math_fontfamily="cm")
        with matplotlib.rc_context({"savefig.transparent": True}):
            try:
                depth = math_to_image(_for_mathtext(latex), image, font, format="svg")
            except (ValueError, RecursionError):  # nested too deep for this typesetter
                return []
        terms.append(Term(latex, image.getvalue(), depth))
    return terms


def _for_mathtext(latex: str) -> str:
    latex = re.sub(r"^([+-]) ", r"\1\\;", latex)
    latex = re.sub(
        r"(?<=[\w})]) (?=\\(exp|ln|log|sin|cos|tan|min|max|operatorname))", r"\\,", latex
    )
    return "$" + latex.replace(r"\frac", r"\dfrac") + "$"  # as in a displayed equation
