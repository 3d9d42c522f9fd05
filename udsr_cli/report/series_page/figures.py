"""The data with the integrated paths, and the phase portrait."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from udsr_cli.data.series import Series
from udsr_cli.dynamics.drives import interpolant
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.expression.formula import Floats
from udsr_cli.report.style import GREY, Plot, colour, drawn, label_axes, legend, logarithmic, short
from udsr_cli.runs.series.result import SystemMember

_MOST_TRAJECTORIES, _MOST_POINTS, _MOST_PORTRAITS, _ARROWS = 8, 600, 3, 16
_LINE_POINTS = (400, 4000)
_CROWDED = 0.02  # with half of the rows in this share of the time axis, it is logarithmic


class _Path(NamedTuple):
    label: str
    times: Floats
    values: Floats  # measured, at `times`
    fine: Floats
    states: Floats  # integrated, at `fine`


def plots(member: SystemMember, series: Series) -> list[Plot]:
    paths, width = list(_paths(member, series)), series.order * len(series.states)
    drawings: list[tuple[str, Callable[[Axes], str]]] = [
        (state, partial(_over_time, series, paths, i)) for i, state in enumerate(series.states)
    ]
    pairs = list(combinations(range(width), 2))
    if series.order == 2:
        pairs = [(i, i + width // 2) for i in range(width // 2)]
    for pair in pairs[:_MOST_PORTRAITS]:
        drawings.append(("Phase portrait", partial(_portrait, member, series, paths, pair)))
    if width == 1:
        drawings.append(("Phase portrait", partial(_phase_line, member, series, paths)))
    return [drawn(title, draw) for title, draw in drawings]


def state_drawings(member: SystemMember, series: Series) -> list[Callable[[Axes], str]]:
    paths = list(_paths(member, series))
    return [partial(_over_time, series, paths, i) for i in range(len(series.states))]


def _paths(member: SystemMember, series: Series) -> Iterator[_Path]:
    labels = series.labels or ("",)
    trajectories = zip(labels, series.stretches, member.starts, strict=True)
    for label, rows, start in islice(trajectories, _MOST_TRAJECTORIES):
        times, count = series.times[rows], rows.stop - rows.start
        fine = np.linspace(times[0], times[-1], np.clip(4 * count, *_LINE_POINTS))
        shown = np.unique(np.linspace(0, count - 1, _MOST_POINTS).astype(int))
        # Where the rows crowd, as in a fast transient, so do the line's points.
        fine = np.union1d(fine, np.linspace(times[shown[:-1]], times[shown[1:]], 5))
        drives = [interpolant(times, values) for values in series.drives[rows].T]
        states = simulate(member.formulas, fine, np.array(start), drives, 1e-9)
        yield _Path(label, times[shown], series.values[rows][shown], fine, states)


def _over_time(series: Series, paths: list[_Path], state: int, axes: Axes) -> str:
    for index, path in enumerate(paths):
        _points(axes, path.times, path.values[:, state], index)
    axes.set_ylim(axes.get_ylim())  # a path that leaves must not flatten the points
    lines = [axes.plot(p.fine, p.states[:, state], color=colour(i))[0] for i, p in enumerate(paths)]
    later = series.times[series.times > 0]
    if series.times.min() >= 0 and np.median(later) < _CROWDED * later.max():
        logarithmic(axes, "x")
        axes.set_xlim(later.min() / 2, later.max() * 2)
    if len(paths) > 1:
        legend(axes, lines, [short(path.label, 20) for path in paths])
    unit = (
        f" ({series.calendar['unit']} from {series.calendar['origin']})" if series.calendar else ""
    )
    label_axes(axes, series.time + unit, series.states[state])
    more = f" These are the first {len(paths)} trajectories." * (len(series.stretches) > len(paths))
    return f"{series.states[state]} as measured, and as integrated from the fitted start.{more}"


def _portrait(
    member: SystemMember, series: Series, paths: list[_Path], pair: tuple[int, int], axes: Axes
) -> str:
    across, up = (list(series.variables.values())[i] for i in pair)
    for index, path in enumerate(paths if series.order == 1 else ()):
        _points(axes, path.values[:, pair[0]], path.values[:, pair[1]], index)
    if series.order == 1:
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    for index, path in enumerate(paths):
        axes.plot(*path.states[:, pair].T, color=colour(index), linewidth=1)
    label_axes(axes, across, up)
    caption = f"{up} against {across}."
    if paths[0].states.shape[1] > 2 or any(
        max(f.variables, default=0) > 1 for f in member.formulas
    ):
        return caption
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    X = (
        np.array(np.meshgrid(*(np.linspace(low, high, _ARROWS) for low, high in limits)))
        .reshape(2, -1)
        .T
    )
    rates = [*[X[:, 1]] * (series.order == 2), *(each.evaluate(X) for each in member.formulas)]
    arrows = np.array(rates) / np.linalg.norm(rates / np.diff(limits), axis=0)
    axes.quiver(*X.T, *arrows, color=GREY, angles="xy", scale_units="xy", scale=1.5 * _ARROWS)
    axes.set(xlim=limits[0], ylim=limits[1])
    return f"{caption} The arrows show where the equations lead."


def _phase_line(member: SystemMember, series: Series, paths: list[_Path], axes: Axes) -> str:
    for index, (path, rows) in enumerate(zip(paths, series.stretches, strict=False)):
        drives = [interpolant(series.times[rows], u)(path.fine) for u in series.drives[rows].T]
        rates = member.formula.evaluate(np.column_stack([path.states, *drives, path.fine]))
        axes.plot(path.states[:, 0], rates, color=colour(index))
    axes.axhline(0, color=GREY, linewidth=1)
    state = series.states[0]
    label_axes(axes, state, f"{short(state, 40)}'")
    return f"The rate of {state} against {state}, along the integrated path."


def _points(axes: Axes, x: Floats, y: Floats, index: int) -> None:
    axes.plot(x, y, "o", color=colour(index), markersize=3, alpha=0.5, markeredgewidth=0)
