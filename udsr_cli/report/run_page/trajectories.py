"""The plots of a time series: the data with the integrated paths, and phase portraits."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from udsr_cli.data.series import Series
from udsr_cli.dynamics.drives import interpolant
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.dynamics.system import System
from udsr_cli.expression.formula import Floats
from udsr_cli.models.model import NewRows
from udsr_cli.posterior.inference import LEVEL
from udsr_cli.posterior.posterior import Posterior
from udsr_cli.report.run_page.drawing import shade
from udsr_cli.report.style import (
    GREY,
    MOST_COLOURS,
    Plot,
    colour,
    drawn,
    label_axes,
    legend,
    logarithmic,
    short,
)
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result

_MOST_POINTS = 600
_MOST_PORTRAITS = 3
_ARROWS = 16  # along each axis of a portrait
_LINE_POINTS = (400, 4000)
_CROWDED = 0.02  # with half of the rows in this share of the time axis, it is logarithmic


class _Path(NamedTuple):
    label: str
    times: Floats
    values: Floats  # measured, at `times`
    X: Floats  # the variables along the integrated path, at finer times
    band: Sequence[Floats]  # its lower and upper ends, unless there is no noise


class Trajectories:
    """Each drawing takes matplotlib's axes, and returns its caption."""

    def __init__(self, result: Result, answer: ReportedFit, series: Series) -> None:
        assert isinstance(answer.model, System)
        self._series, self._system = series, answer.model
        posterior = None
        if answer.has_errors and not answer.exact:
            posterior = result.posterior(None if answer == result.best else answer)
        self._paths = [
            self._path(k, rows, posterior)
            for k, rows in enumerate(islice(series.stretches, MOST_COLOURS))
        ]

    @property
    def over_time(self) -> list[Callable[[Axes], str]]:
        """A drawing of each state."""
        return [partial(self._over_time, i) for i in range(len(self._series.states))]

    def plots(self) -> list[Plot]:
        states = self._series.states
        plots = list(map(drawn, states, self.over_time))
        pairs = list(combinations(range(len(states)), 2))
        if self._series.order == 2:
            pairs = [(i, i + len(states)) for i in range(len(states))]
        portraits = [partial(self._portrait, pair) for pair in pairs[:_MOST_PORTRAITS]]
        if not portraits:
            return [*plots, drawn("Phase portrait", self._phase_line)]
        return plots + [drawn("Phase portrait", draw) for draw in portraits]

    def _path(self, place: int, rows: slice, posterior: Posterior | None) -> _Path:
        series, start = self._series, self._system.starts[place]
        times, count = series.times[rows], rows.stop - rows.start
        fine = np.linspace(times[0], times[-1], np.clip(4 * count, *_LINE_POINTS))
        shown = np.unique(np.linspace(0, count - 1, _MOST_POINTS).astype(int))
        # Where the rows crowd, as in a fast transient, so do the line's points.
        fine = np.union1d(fine, np.linspace(times[shown[:-1]], times[shown[1:]], 5))
        drives = [interpolant(times, values) for values in series.drives[rows].T]
        states = simulate(self._system.formulas, fine, start, drives, 1e-9).path
        X = np.column_stack([states, *(drive(fine) for drive in drives), fine])
        is_state = np.arange(X.shape[1]) < len(start)
        unmeasured = NewRows(np.where(is_state, np.nan, X), np.full(len(X), place))
        band = list(posterior.interval(unmeasured, LEVEL)) if posterior else []
        label = series.labels[place] if series.labels else ""
        return _Path(label, times[shown], series.values[rows][shown], X, band)

    def _over_time(self, state: int, axes: Axes) -> str:
        series, paths = self._series, self._paths
        lines = []
        for index, path in enumerate(paths):
            _points(axes, path.times, path.values[:, state], index)
            if series.is_hidden[state]:
                axes.update_datalim(path.X[:, [-1, state]])
        axes.autoscale_view()
        axes.set_ylim(axes.get_ylim())  # a path that leaves must not flatten the points
        for index, path in enumerate(paths):
            lines += axes.plot(path.X[:, -1], path.X[:, state], color=colour(index))
            shade(axes, path.X[:, -1], [ends[:, state] for ends in path.band], colour(index))
        later = series.times[series.times > 0]
        if series.times.min() >= 0 and np.median(later) < _CROWDED * later.max():
            logarithmic(axes, "x")
            axes.set_xlim(later.min() / 2, later.max() * 2)
        if len(paths) > 1:
            legend(axes, lines, [short(path.label, 20) for path in paths])
        unit = " ({unit} from {origin})".format(**series.calendar) if series.calendar else ""
        label_axes(axes, series.time + unit, series.states[state])
        caption = self._caption(state)
        if len(series.stretches) > len(paths):
            caption += f" These are the first {len(paths)} trajectories."
        return caption

    def _caption(self, state: int) -> str:
        name = self._series.states[state]
        if state in self._system.undetermined:
            return f"{name} is hidden, and the data do not determine it: other paths fit as well."
        if self._series.is_hidden[state]:
            caption = f"{name} is hidden. This is its path as the equations give it."
            band = f" The band is its {LEVEL:.0%} interval."
        else:
            caption = f"{name} as measured, and as integrated from the fitted start."
            band = f" The band should hold {LEVEL:.0%} of new measurements."
        return caption + band if self._paths[0].band else caption

    def _portrait(self, pair: tuple[int, int], axes: Axes) -> str:
        series = self._series
        across, up = (list(series.variables.values())[i] for i in pair)
        if series.order == 1 and not series.is_hidden[list(pair)].any():
            for index, path in enumerate(self._paths):
                _points(axes, path.values[:, pair[0]], path.values[:, pair[1]], index)
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        for index, path in enumerate(self._paths):
            axes.plot(*path.X[:, pair].T, color=colour(index), linewidth=1)
        label_axes(axes, across, up)
        caption = f"{up} against {across}."
        if series.order * len(series.states) > 2 or not self._system.inputs <= {0, 1}:
            return caption
        limits = np.array([axes.get_xlim(), axes.get_ylim()])
        grid = np.meshgrid(*(np.linspace(low, high, _ARROWS) for low, high in limits))
        X = np.reshape(grid, (2, -1)).T
        rates = [each.evaluate(X) for each in self._system.formulas]
        if series.order == 2:
            rates.insert(0, X[:, 1])
        arrows = np.array(rates) / np.linalg.norm(rates / np.diff(limits), axis=0)
        axes.quiver(*X.T, *arrows, color=GREY, angles="xy", scale_units="xy", scale=1.5 * _ARROWS)
        axes.set(xlim=limits[0], ylim=limits[1])
        return f"{caption} The arrows show where the equations lead."

    def _phase_line(self, axes: Axes) -> str:
        for index, path in enumerate(self._paths):
            axes.plot(path.X[:, 0], self._system.formulas[0].evaluate(path.X), color=colour(index))
        axes.axhline(0, color=GREY, linewidth=1)
        state = self._series.states[0]
        label_axes(axes, state, f"{short(state, 40)}'")
        return f"The rate of {state} against {state}, along the integrated path."


def _points(axes: Axes, x: Floats, y: Floats, index: int) -> None:
    axes.plot(x, y, "o", color=colour(index), markersize=3, alpha=0.5, markeredgewidth=0)
