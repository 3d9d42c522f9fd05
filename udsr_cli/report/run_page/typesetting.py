"""A formula as images, which need neither a script nor a font."""

import io
import re
from typing import NamedTuple

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from udsr_cli.export.to_latex import latex_terms
from udsr_cli.runs.forms import constants_of, forms_of
from udsr_cli.runs.result import Rival

_FORMULA_POINTS = 18


class Term(NamedTuple):
    latex: str
    svg: bytes
    depth: float  # below the baseline, in points


def typeset(rival: Rival, symbols: tuple[str, ...]) -> list[Term]:
    """An image a term of the form, so that lines can break. Empty if the fonts lack a letter."""
    form, names = forms_of(rival, len(symbols))[0], constants_of(rival, symbols)
    terms = []
    for latex in latex_terms(form, symbols, names, rival.member.digits):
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
    if r"\frac" not in latex:  # it would shrink a bracket to the height of an x
        latex = re.sub(r"\\left|\\right", "", latex)
    latex = re.sub(r"^([+-]) ", r"\1\\;", latex)
    # As in a displayed equation, the outermost fraction is full size.
    return "$" + re.sub(r"^([+-]\\;|)\\frac", r"\1\\dfrac", latex) + "$"
