"""A comparison's page-wide figures, with a panel for each measure: gains, trends and a ranking."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from udsr_cli.report.comparison import statistics as stats
from udsr_cli.report.comparison.study import Comparison, Configuration, Trial, shown
from udsr_cli.report.style import (
    DARK,
    GREY,
    MOST_COLOURS,
    WIDE_INCHES,
    Plot,
    colour,
    drawn_figure,
    short,
)
from udsr_cli.report.text_table import Estimate

_MAX_TRENDS = 4
_LABEL_LENGTH = 60
_MAX_BASELINES = 3  # configurations at one value, beside a trend

# For each setting of the other keys, its configurations by their value of one key.
Lines = list[dict[float, Configuration]]


class Panel(NamedTuple):
    name: str
    estimate: Callable[[Sequence[Trial]], Estimate | None]
    is_share: bool = False


def wide_plots(comparison: Comparison) -> Iterator[Plot]:
    configurations = comparison.configurations
    if len(configurations) < 2:
        return
    gains = {c.name: stats.marginal_gains(configurations, c.holds) for c in _rates(comparison)}
    if gains := {name: found for name, found in gains.items() if found}:
        height = 1 + 0.4 * max(map(len, gains.values()))
        yield drawn_figure("Marginal gains", partial(_gains, gains), (WIDE_INCHES, height))
    for key, lines in list(_trends(configurations).items())[:_MAX_TRENDS]:
        draw = partial(_trend, _panels(comparison, stats.mean), key, lines)
        yield drawn_figure(f"Against {key}", draw, (WIDE_INCHES, 5.4))
    draw = partial(_ranking, _panels(comparison, stats.median), configurations)
    yield drawn_figure("Ranking", draw, (WIDE_INCHES, 1.1 + 0.25 * len(configurations)))


def _trends(configurations: Sequence[Configuration]) -> dict[str, Lines]:
    """The lines to draw against each numeric key, if two configurations differ in that alone."""
    found = {}
    for key in dict.fromkeys(key for each in configurations for key in each.keys):
        numeric = [each for each in configurations if type(each.keys.get(key)) in (int, float)]
        if len({each.keys[key] for each in numeric}) < 2:
            continue
        lines: dict[str, dict[float, Configuration]] = defaultdict(dict)
        for each in numeric:
            lines[repr(each.keys | {key: None})][each.keys[key]] = each
        lone = [line for line in lines.values() if len(line) == 1]
        if joined := [line for line in lines.values() if len(line) > 1]:
            found[key] = joined + (lone if len(lone) <= _MAX_BASELINES else [])
    return found


def _rates(comparison: Comparison) -> list[stats.Criterion]:
    rates = {each.name: each for each in stats.criteria(comparison)[:3]}
    if comparison.has("tolerance"):
        rates.setdefault(stats.CLOSE_FIT.name, stats.CLOSE_FIT)
    return list(rates.values())


def _panels(comparison: Comparison, average: Callable[..., Estimate | None]) -> list[Panel]:
    """`average` is `stats.mean` or `stats.median`."""
    panels = [Panel(c.name, partial(stats.rate, criterion=c), True) for c in _rates(comparison)]
    figures: dict[str, stats.Measure] = {"size": lambda r: r.size, "seconds": lambda r: r.seconds}
    if not comparison.has_laws:
        figures = {"R²": stats.floored_r2, **figures}
    word = average.__name__.capitalize()
    return panels + [Panel(f"{word} {n}", partial(average, figure=f)) for n, f in figures.items()]


def _ranking(panels: list[Panel], configurations: list[Configuration], figure: Figure) -> str:
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, panel in zip(row, panels, strict=True):
        for index, each in enumerate(configurations):
            if estimate := panel.estimate(each.trials):
                _interval(axes, estimate, index, colour(index))
        _scale(axes, axes.xaxis, panel)
        axes.set_title(textwrap.fill(panel.name, 11), fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=8)
    labels = (f"{_brief(each.label)}  {rank}" for rank, each in enumerate(configurations, 1))
    row[0].set_yticks(range(len(configurations)), list(labels))
    row[0].set_ylim(len(configurations) - 0.5, -0.5)
    return "Best first, with 95% intervals."


def _brief(label: str) -> str:
    """A long label's keys lose their sections."""
    keys_alone = re.sub(r"(?<= )\w+\.(?=\w+=)", "", label)
    return short(label if len(label) <= _LABEL_LENGTH else keys_alone, _LABEL_LENGTH)


def _trend(panels: list[Panel], key: str, lines: Lines, figure: Figure) -> str:
    values = sorted({value for line in lines for value in line})
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(2, 3, number)
        for index, line in enumerate(lines):
            estimates = ((values.index(v), panel.estimate(line[v].trials)) for v in sorted(line))
            points = [(place, *estimate) for place, estimate in estimates if estimate]
            if points and len(line) == 1:
                axes.axhline(points[0][1], color=colour(index), linestyle="--", linewidth=1.2)
            elif points:
                places, middle, low, high = np.transpose(points)
                # Side by side, so that no interval is hidden.
                places += 0.05 * (len(values) - 1) * ((index + 0.5) / len(lines) - 0.5)
                axes.vlines(places, low, high, color=colour(index), alpha=0.4)
                axes.plot(places, middle, "o-", color=colour(index), markersize=4)
        axes.set_xticks(range(len(values)), list(map(shown, values)))
        axes.set_xlabel(key)
        axes.set_title(panel.name, fontsize=9.5)
        _scale(axes, axes.yaxis, panel)
    named = list(enumerate(lines[:MOST_COLOURS]))
    marks = [
        Line2D([], [], color=colour(i), ls="-" if len(line) > 1 else "--") for i, line in named
    ]
    labels = [_line_label(key, line) for _, line in named]
    figure.legend(marks, labels, loc="outside lower center", ncols=2, fontsize=8, frameon=False)
    return "With 95% intervals. A dashed line is a configuration that ran at only one value."


def _line_label(key: str, line: dict[float, Configuration]) -> str:
    words = next(iter(line.values())).label.split(" ")
    return short(" ".join(w for w in words if len(line) == 1 or not w.startswith(f"{key}=")), 90)


def _gains(gains: dict[str, list[stats.Gain]], figure: Figure) -> str:
    components = list(dict.fromkeys(gain.component for each in gains.values() for gain in each))
    (row,) = figure.subplots(1, len(gains), sharex=True, sharey=True, squeeze=False)
    for axes, (name, found) in zip(row, gains.items(), strict=True):
        axes.axvline(0, color=DARK, linewidth=0.8)
        for gain in found:
            place, pairs = components.index(gain.component), 100 * np.array(gain.pairs)
            axes.scatter(pairs, np.full(len(pairs), place + 0.25), 18, GREY, alpha=0.6, lw=0)
            _interval(axes, Estimate(*(100 * each for each in gain.mean)), place, DARK)
        axes.set_title(name, fontsize=9.5)
    row[0].set_yticks(range(len(components)), components)
    low, high = row[0].get_xlim()
    row[0].set(xlim=(min(low, -1), max(high, 1)), ylim=(len(components) - 0.4, -0.6))
    return (
        "On minus off, in percentage points: the mean with its 95% interval, and in grey each "
        "pair of configurations."
    )


def _interval(axes: Axes, estimate: Estimate, row: int, shade: str) -> None:
    axes.plot([estimate.low, estimate.high], [row, row], color=shade, linewidth=1.7)
    axes.scatter(estimate.value, row, 36, color=shade, zorder=3)


def _scale(axes: Axes, axis: Axis, panel: Panel) -> None:
    """From 0, and for a share to 100%."""
    end = 1 if panel.is_share else max(axis.get_data_interval()[1], 1e-3)
    (axes.set_xlim if axis is axes.xaxis else axes.set_ylim)(-0.07 * end, 1.07 * end)
    if panel.is_share:
        axis.set_major_formatter(PercentFormatter(1))
