"""Training curves, and reward and entropy by the number of inputs (uDSR's Figures 6 and 7)."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from udsr_cli.pretrain.characterisation import MEASURES, Characterisation
from udsr_cli.pretrain.record import TrainingRecord
from udsr_cli.report.pretraining.measurement import Measurements
from udsr_cli.report.style import GREY, WIDE_INCHES, Plot, colour, drawn, drawn_figure

_CAPTIONS = {
    "validation": "On problems that are the same at every validation.",
    "train": "The mean since the previous validation.",
}


def curves(runs: Mapping[Path, TrainingRecord]) -> Iterator[Plot]:
    rows = [row for run in runs.values() for row in run.history]
    for part in _CAPTIONS:
        for name in dict.fromkeys(name for row in rows for name in row[part]):
            yield drawn(f"{part.capitalize()}: {name}", partial(_curve, runs, part, name), (5.4, 3))


def by_dimension(measurements: Measurements, names: list[str]) -> Iterator[Plot]:
    """`names` are the runs, in the order of their colours."""
    for title, measures in (("Reward", (0, 1)), ("Entropy", (2, 3))):
        for problems, both in measurements.items():
            draw = partial(_grid, both, measures, names)
            yield drawn_figure(f"{title} on {problems}", draw, (WIDE_INCHES, 5))


def _curve(runs: Mapping[Path, TrainingRecord], part: str, name: str, axes: Axes) -> str:
    for index, run in enumerate(runs.values()):
        own = [row for row in run.history if name in row[part]]
        x, y = [row["problems"] for row in own], [row[part][name] for row in own]
        axes.plot(x, y, ".-", color=colour(index))
    axes.set(xlabel="Problems trained on", ylabel=name)
    return _CAPTIONS[part]


def _grid(
    both: dict[bool, Characterisation], measures: tuple[int, int], names: list[str], figure: Figure
) -> str:
    for row, measure in zip(figure.subplots(2, 2, sharex=True, sharey=True), measures, strict=True):
        for axes, (linear, measured) in zip(row, both.items(), strict=True):
            _bars(axes, measured, measure, names)
            axes.set_title(f"{MEASURES[measure]}, lm={'on' if linear else 'off'}")
    figure.supxlabel("Inputs")
    return (
        "Before any fine-tuning. Grey is an untrained controller, and a pale bar is "
        "the run to its left shown another problem's data."
    )


def _bars(axes: Axes, measured: Characterisation, measure: int, names: list[str]) -> None:
    series = [(measured.untrained, GREY, 1.0)]
    for name, own in measured.own.items():
        shade = colour(names.index(name))
        series += [(own, shade, 1.0), (measured.misled[name], shade, 0.35)]
    widths, step = np.unique(measured.n_inputs), 0.8 / len(series)
    for place, (figures, shade, alpha) in enumerate(series):
        means = [figures[measured.n_inputs == width, measure].mean() for width in widths]
        axes.bar(widths - 0.4 + (place + 0.5) * step, means, step, color=shade, alpha=alpha)
    axes.set_xticks(widths)
