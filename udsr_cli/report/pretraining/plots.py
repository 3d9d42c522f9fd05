"""Training curves, and the appendix's Figures 6 and 7."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from udsr_cli.pretrain.characterisation import MEASURES, Characterisation
from udsr_cli.pretrain.record import TrainingRecord
from udsr_cli.report.pretraining.measurement import Measurements
from udsr_cli.report.style import GREY, Plot, colour, plotting, to_svg


def curves(runs: Mapping[Path, TrainingRecord]) -> Iterator[Plot]:
    rows = [row for run in runs.values() for row in run.history]
    for part, caption in (
        ("validation", "On problems that are the same at every validation."),
        ("train", "The mean since the previous validation."),
    ):
        for name in dict.fromkeys(name for row in rows for name in row[part]):
            with plotting():
                figure = Figure(figsize=(5.4, 3), layout="constrained")
                axes = figure.subplots()
                for index, run in enumerate(runs.values()):
                    own = [row for row in run.history if name in row[part]]
                    x, y = [row["problems"] for row in own], [row[part][name] for row in own]
                    axes.plot(x, y, ".-", color=colour(index))
                axes.set(xlabel="Problems trained on", ylabel=name)
                yield Plot(f"{part.capitalize()}: {name}", caption, to_svg(figure))


def by_dimension(measurements: Measurements, names: list[str]) -> Iterator[Plot]:
    """`names` are the runs, in the order of their colours."""
    for title, measures in (("Reward", (0, 1)), ("Entropy", (2, 3))):
        for problems, both in measurements.items():
            with plotting():
                figure = Figure(figsize=(10.8, 5), layout="constrained")
                grid = figure.subplots(2, 2, sharex=True, sharey=True)
                for row, measure in zip(grid, measures, strict=True):
                    for axes, (linear, measured) in zip(row, both.items(), strict=True):
                        _bars(axes, measured, measure, names)
                        axes.set_title(f"{MEASURES[measure]}, lm={'on' if linear else 'off'}")
                figure.supxlabel("Inputs")
                caption = (
                    "Before any fine-tuning. Grey is an untrained controller, and a pale bar is "
                    "the run to its left shown another problem's data."
                )
                yield Plot(f"{title} on {problems}", caption, to_svg(figure))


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
