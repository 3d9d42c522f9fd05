"""A comparison's single plots: the share solved, accuracy against cost, and extrapolation.

Each private function draws one, and returns its caption.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from udsr_cli.expression.formula import Formula
from udsr_cli.expression.parsing import parse
from udsr_cli.report.comparison import statistics as stats
from udsr_cli.report.comparison.published import ACCURACY_MARKS
from udsr_cli.report.comparison.study import Comparison
from udsr_cli.report.style import DARK, GREY, SMALLEST_ERROR, Plot, colour, drawn, logarithmic

_MAX_CURVES = 2
_MAX_DETAILED = 4  # with more configurations, a mark for each trial would hide the rest


def plots(comparison: Comparison) -> Iterator[Plot]:
    criteria = stats.criteria(comparison)
    if any(each.holds(record) for each in criteria[:2] for record in comparison.records):
        yield drawn("Share solved against time", partial(_solved_against_time, comparison))
    yield drawn("Accuracy against size", partial(_accuracy_against_size, comparison))
    has_counts = any(r.evaluations and r.tolerance is not None for r in comparison.records)
    if has_counts and len(comparison.configurations) > 1:
        draw = partial(_accuracy_against_evaluations, comparison)
        yield drawn("Accuracy against evaluations", draw)
    extrapolated = dict.fromkeys(r.problem for r in comparison.records if r.extrapolation)
    for problem in list(extrapolated)[:_MAX_CURVES]:
        yield drawn(f"Extrapolation of {problem}", partial(_extrapolation, comparison, problem))


def _solved_against_time(comparison: Comparison, axes: Axes) -> str:
    configurations = comparison.configurations
    times = [record.seconds for record in comparison.records if record.seconds]
    start, end = min(min(times), max(times) / 10) / 1.5, max(times) * 1.5
    both = comparison.has_laws and len(configurations) <= _MAX_DETAILED
    criteria = stats.criteria(comparison)[: 2 if both else 1]
    for index, each in reversed(list(enumerate(configurations))):
        for criterion, line in zip(criteria, ("-", "--"), strict=False):
            solved = sorted(t.record.seconds or 0 for t in each.trials if criterion.holds(t.record))
            shares = np.arange(len(solved) + 1) / len(each.trials)
            x, y = [start, *solved, end], [*shares, shares[-1]]
            axes.step(x, y, line, where="post", color=colour(index), linewidth=1.7, clip_on=False)
    logarithmic(axes, "x")
    axes.set(xlim=(start, end), ylim=(0, 1), xlabel="Seconds until the answer")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    names = [criterion.name for criterion in criteria]
    return f"Solid: {names[0]}. Dashed: {names[1]}." if both else f"Solved means: {names[0]}."


def _accuracy_against_size(comparison: Comparison, axes: Axes) -> str:
    configurations = comparison.configurations
    medians = [stats.median(each.trials, stats.r2_of) for each in configurations]
    # Near-perfect fits differ only on a logarithmic scale of their error.
    is_log = comparison.has_laws or any(r2 and r2.value > 0.999 for r2 in medians)

    def height(r2: float) -> float:
        return float(np.clip(1 - r2, SMALLEST_ERROR, 1)) if is_log else max(r2, 0)

    detailed = len(configurations) <= _MAX_DETAILED
    for index, (each, r2) in enumerate(zip(configurations, medians, strict=True)):
        style: Any = {"color": colour(index), "clip_on": False}
        points = [(r.size, height(stats.r2_of(r))) for *_, r in each.trials if r.size]
        if points and detailed:
            sizes, heights = np.transpose(points)
            axes.scatter(sizes, heights, 14, alpha=0.35, linewidths=0, **style)
        if r2 and (size := stats.median(each.trials, lambda record: record.size)):
            top = 3 + len(configurations) - index
            axes.scatter(size.value, height(r2.value), 110, edgecolors="white", zorder=top, **style)
    published = () if is_log else ACCURACY_MARKS.get(comparison.suite or "", ())
    for number, mark in enumerate(published):
        axes.scatter(mark.size, mark.r2, 22, color=DARK, marker="D")
        offset = ((5, 2), (-5, 4), (4, -9))[number] if number < 3 else (5, -3)
        axes.annotate(
            mark.method,
            (mark.size, mark.r2),
            offset,
            textcoords="offset points",
            horizontalalignment="right" if offset[0] < 0 else "left",
            fontsize=8,
        )
    logarithmic(axes, "x")
    axes.set(xlabel="Size (nodes)")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, high / 12), high * (2.5 if published else 1.1))
    if is_log:
        axes.set_ylim(1, SMALLEST_ERROR / 3)  # first, or the scale warns if all heights are equal
        axes.set(yscale="log", ylabel="1 − R² (better upwards)")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:.0e}" if y < 1 else "1"))
    else:
        axes.set(ylim=(0, 1.03), ylabel="R² (negative shown as 0)")
    caption = "Large dots are medians" + (", small ones single trials" if detailed else "")
    return caption + (", diamonds published medians." if published else ".")


def _accuracy_against_evaluations(comparison: Comparison, axes: Axes) -> str:
    sweeps: dict[tuple[str, ...], int] = {}
    for index, each in enumerate(comparison.configurations):
        spent = stats.mean(each.trials, lambda record: record.evaluations or None)
        if spent and (rate := stats.rate(each.trials, stats.CLOSE_FIT)):
            sweep = sweeps.setdefault(tuple(each.swept), len(sweeps))
            point = spent.value, rate.value
            axes.scatter(*point, 50, colour(index), marker="os^v"[sweep % 4], clip_on=False)
            axes.annotate(str(index + 1), point, (5, 4), textcoords="offset points", fontsize=8)
    logarithmic(axes, "x")
    axes.set(ylim=(0, 1), xlabel="Mean evaluations", ylabel=stats.CLOSE_FIT.name)
    low, high = axes.get_xlim()
    axes.set_xlim(low / 1.6, high * 1.6)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return "Numbered by rank. Sweeps over different keys have different shapes."


def _extrapolation(comparison: Comparison, problem: str, axes: Axes) -> str:
    answers = []
    for index, each in enumerate(comparison.configurations):
        own = [r for *_, r in each.trials if r.problem == problem and r.extrapolation]
        answers += [(index, record) for record in own[:1]]
    first = answers[0][1]
    assert first.law and first.extrapolation
    trained = first.extrapolation["trained"]
    tested = [end for _, r in answers if r.extrapolation for end in r.extrapolation["tested"]]
    X = np.linspace(min(*trained, *tested), max(*trained, *tested), 400)[:, None]
    y = parse(first.law, [first.extrapolation["input"]]).evaluate(X)
    for index, record in reversed(answers):
        axes.plot(X, Formula.from_json(record.formula or {}).evaluate(X), color=colour(index))
    axes.plot(X, y, "--", color=DARK)
    axes.axvspan(*trained, color=GREY, alpha=0.2, linewidth=0)
    low, high = np.quantile(y[np.isfinite(y)], [0.01, 0.99])
    margin = (high - low) / 2 or 1
    axes.set(ylim=(low - margin, high + margin), xlabel=first.extrapolation["input"])
    return "Each configuration's first answer. The law is dashed, and the training range shaded."
