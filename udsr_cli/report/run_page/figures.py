"""A run's plots, and its formula typeset."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from matplotlib.ticker import LogFormatter, MaxNLocator

from udsr_cli.expression.export.to_latex import latex_terms
from udsr_cli.expression.formula import Floats
from udsr_cli.inference.problem import Rows
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.style import Plot, colour, plotting, to_svg

_MAX_POINTS = 600  # of each kind
_SMALLEST_ERROR = 1e-16
_FORMULA_POINTS = 18


class Term(NamedTuple):
    latex: str
    svg: bytes
    depth: float  # below the baseline, in points


def typeset(findings: Findings) -> list[Term]:
    """An image a term, so that lines break between them. Empty if the fonts lack a letter."""
    best, symbols = findings.result.best, findings.result.symbols
    terms = []
    for latex in latex_terms(best.formula, symbols, best.digits):
        if not latex.isascii():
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
    latex = re.sub(r"^([+-]) ", r"\1\\,", latex)
    # As in a displayed equation, the outermost fraction is full size.
    return "$" + re.sub(r"^([+-]\\,|)\\frac", r"\1\\dfrac", latex) + "$"


def plots(findings: Findings) -> Iterator[Plot]:
    drawings = [("Fit", _fit), ("Residuals", _residuals)]
    if len(findings.result.front) > 1:
        drawings.append(("Error against size", _front))
    for title, draw in drawings:
        with plotting(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the caption names the axes too
            figure = Figure(figsize=(5.4, 3.5), layout="constrained")
            caption = draw(axes := figure.subplots(), findings)
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_scale() == "log":  # whose own labels need maths, which is off
                    axis.set_major_formatter("{x:g}")
                    axis.set_minor_formatter(LogFormatter(labelOnlyBase=False))
            plot = Plot(title, caption, to_svg(figure))
        yield plot


def _fit(axes: Axes, findings: Findings) -> str:
    formula, table = findings.result.best.formula, findings.table
    along, name = _across(findings, findings.problem.train)
    for index, label, rows in _samples(findings):
        _scatter(axes, _across(findings, rows)[0], rows.y, index, label)
    logarithmic = _spans_decades(along) and _spans_decades(table.y)
    line = (np.geomspace if logarithmic else np.linspace)(along.min(), along.max(), 400)
    curve = line
    if len(formula.variables) == 1:
        curve = formula.evaluate(np.broadcast_to(line[:, None], (len(line), len(table.symbols))))
    if logarithmic:
        axes.set(xscale="log", yscale="log")
    axes.set(xlabel=_short(name), ylabel=_short(table.target))
    axes.set_ylim(axes.get_ylim())  # a pole must not flatten the points
    axes.plot(line, curve, color="#1f2937", linewidth=1)
    axes.legend(frameon=False)
    return f"{table.target} against {name}. The line is the formula."


def _residuals(axes: Axes, findings: Findings) -> str:
    formula = findings.result.best.formula
    along, name = _across(findings, findings.problem.train)
    weights = findings.problem.train.weights
    weighted = weights.min() < weights.max()
    for index, label, rows in _samples(findings):
        misses = (rows.y - formula.evaluate(rows.X)) * rows.weights / np.median(weights)
        _scatter(axes, _across(findings, rows)[0], misses, index, label)
    axes.axhline(0, color="#1f2937", linewidth=1)
    axes.set(
        xlabel=_short(name), ylabel="weighted residual" if weighted else "observed − predicted"
    )
    if _spans_decades(along):
        axes.set_xscale("log")
    if findings.result.status == "exact":
        return "The fit is exact, so what is left is rounding."
    return "A trend or a wave means that the formula misses something."


def _front(axes: Axes, findings: Findings) -> str:
    front, chosen = findings.result.front, findings.result.chosen
    sizes, errors = [m.size for m in front], [max(m.error, _SMALLEST_ERROR) for m in front]
    axes.step(sizes, errors, "o-", where="post", color=colour(0), markersize=4, linewidth=1)
    axes.plot(sizes[chosen], errors[chosen], "o", color=colour(1), markersize=11, fillstyle="none")
    axes.set(xlabel="size (nodes)", ylabel="training error", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "The error is a share of the best constant's. The ring marks the chosen formula."


def _across(findings: Findings, rows: Rows) -> tuple[Floats, str]:
    """What runs along the horizontal axis: the formula's one input, or else its prediction."""
    formula = findings.result.best.formula
    if len(formula.variables) == 1:
        (index,) = formula.variables
        return rows.X[:, index], findings.table.headers[index]
    return formula.evaluate(rows.X), "prediction"


def _samples(findings: Findings) -> Iterator[tuple[int, str, Rows]]:
    parts = {"training": findings.problem.train, "held out": findings.scored_rows}
    for index, (label, rows) in enumerate(list(parts.items())[: 1 + findings.result.held_out]):
        part = f" ({_MAX_POINTS} of {len(rows):,})" * (len(rows) > _MAX_POINTS)
        yield index, label + part, rows.take(slice(_MAX_POINTS))


def _scatter(axes: Axes, x: Floats, y: Floats, index: int, label: str) -> None:
    size = 6 if len(x) < 10 else 4
    axes.plot(x, y, "os"[index], ms=size, mew=0, alpha=0.7, color=colour(index), label=label)


def _spans_decades(values: Floats) -> bool:
    return bool(values.min() > 0 and values.max() > 20 * np.median(values))


def _short(name: str) -> str:
    name = "".join(filter(str.isprintable, name))  # SVG has no place for control characters
    return name if len(name) <= 45 else name[:44] + "…"
