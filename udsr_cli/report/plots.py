"""A comparison's plots, as SVG. Each function draws one, and returns its caption."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from udsr_cli.report import statistics as stats
from udsr_cli.report.published import ACCURACY_MARKS
from udsr_cli.report.study import Comparison
from udsr_cli.report.style import GREY, Plot, colour, drawn

_SMALLEST_ERROR = 1e-16
_MAX_DETAILED = 4  # with more configurations, a mark for each trial would hide the rest


def plots(comparison: Comparison) -> Iterator[Plot]:
    criteria = stats.criteria(comparison)
    if any(each.holds(record) for each in criteria[:2] for record in comparison.records):
        yield drawn("Share solved against time", partial(_solved_against_time, comparison))
    yield drawn("Accuracy against size", partial(_accuracy_against_size, comparison))
    if gains := stats.marginal_gains(comparison.configurations, criteria[0].holds):
        yield drawn("Marginal gains", partial(_gains, gains, criteria[0]))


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
    axes.set(xscale="log", xlim=(start, end), ylim=(0, 1), xlabel="Seconds until the answer")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _plain_numbers(axes.xaxis)
    names = [criterion.name for criterion in criteria]
    return f"Solid: {names[0]}. Dashed: {names[1]}." if both else f"Solved means: {names[0]}."


def _accuracy_against_size(comparison: Comparison, axes: Axes) -> str:
    configurations = comparison.configurations
    medians = [stats.median(each.trials, stats.r2_of) for each in configurations]
    # Near-perfect fits differ only on a logarithmic scale of their error.
    logarithmic = comparison.has_laws or any(r2 and r2.value > 0.999 for r2 in medians)

    def height(r2: float) -> float:
        return float(np.clip(1 - r2, _SMALLEST_ERROR, 1)) if logarithmic else max(r2, 0)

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
    published = () if logarithmic else ACCURACY_MARKS.get(comparison.suite or "", ())
    for number, mark in enumerate(published):
        axes.scatter(mark.size, mark.r2, 22, color="#374151", marker="D")
        offset = ((5, 2), (-5, 4), (4, -9))[number] if number < 3 else (5, -3)
        axes.annotate(
            mark.method,
            (mark.size, mark.r2),
            offset,
            textcoords="offset points",
            horizontalalignment="right" if offset[0] < 0 else "left",
            fontsize=8,
        )
    axes.set(xscale="log", xlabel="Size (nodes)")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, high / 12), high * (2.5 if published else 1.1))
    _plain_numbers(axes.xaxis)
    if logarithmic:
        axes.set_ylim(1, _SMALLEST_ERROR / 3)  # first, or the scale warns if all heights are equal
        axes.set(yscale="log", ylabel="1 − R² (better upwards)")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:.0e}" if y < 1 else "1"))
    else:
        axes.set(ylim=(0, 1.03), ylabel="R² (negative shown as 0)")
    caption = "Large dots are medians" + (", small ones single trials" if detailed else "")
    return caption + (", diamonds published medians." if published else ".")


def _gains(gains: list[stats.Gain], criterion: stats.Criterion, axes: Axes) -> str:
    axes.axvline(0, color="#374151", linewidth=0.8)
    for row, gain in enumerate(gains):
        value, low, high = 100 * np.array(gain.mean)
        rows = np.full(len(gain.pairs), row + 0.22)
        axes.scatter(100 * np.array(gain.pairs), rows, 18, color=GREY, alpha=0.6, linewidths=0)
        axes.plot([low, high], [row, row], color="#374151", linewidth=1.7)
        axes.scatter(value, row, 60, color="#374151", zorder=3)
    axes.set_yticks(range(len(gains)), [gain.component for gain in gains])
    axes.set(ylim=(len(gains) - 0.4, -0.6), xlabel=f"{criterion.name}: on minus off (points)")
    return "The mean with its 95% interval, and in grey each pair of configurations."


def _plain_numbers(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
