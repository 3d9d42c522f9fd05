"""A series laid out for multiple shooting: nodes in time, with short intervals between them.

A long series is first thinned to a sample, by `sample_rows`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.drives import interpolant, means_by_time
from udsr_cli.dynamics.pulses import pulse_times
from udsr_cli.dynamics.roughness import Roughness, roughness
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.normal_form import positive_inputs
from udsr_cli.fitting.exactness import rounding_steps

# Integrating more finely than this share of a state's size costs much and tells no forms apart.
PRECISION = 1e-9
_ROWS_TO_A_TURN = 40  # of the states, that a sample keeps at least
_STRETCHES = 4  # that it takes, if thinning is not enough


@dataclass(frozen=True, eq=False)
class Grid:
    """The nodes of a series. Of second order, unobserved velocities follow the states."""

    times: Floats
    first: np.ndarray  # whether a trajectory starts at the node
    rows: np.ndarray  # each node's row of the series, or -1 between rows
    observed: Floats  # nodes × states, with NaN where there is no measurement
    # For the drives and then time: a cubic in the time since each node. Inputs × powers × nodes.
    forcing: Floats
    # Nodes × states: the data, with straight lines through the gaps. A hidden state has a guess.
    rough: Floats
    time_rounding: Floats  # of each node: the last digit of its time, if that was rounded
    states: tuple[str, ...]  # the headers of those that have an equation
    order: int
    loss: str = "mixed"  # or one part of that noise alone: absolute or relative
    # Whether the noise is held near the data's roughness, so that no form can call its error noise.
    caps_noise: bool = True
    absent: np.ndarray | None = None  # nodes × states: known to be 0, and so not observed
    known: np.ndarray | None = None  # nodes × states: a first value that `rough` has exactly
    hidden: np.ndarray | None = None  # for each state and its velocity: whether it has no column

    def __len__(self) -> int:
        return len(self.times)

    @staticmethod
    def of(
        series: Series,
        rows: list[np.ndarray] | None = None,
        loss: str = "mixed",
        formulas: Sequence[Formula] = (),
    ) -> Grid:
        """`rows` are those of each stretch to take.

        A long interval gets nodes of its own, and so does a short pulse in the `formulas`.
        """
        whole = series.stretches
        rows = rows or [np.arange(each.start, each.stop) for each in whole]
        steps = np.concatenate([np.diff(series.times[each]) for each in rows])
        steps = steps[steps > 0]
        longest = 1.25 * max(float(np.median(steps)), float(steps.mean()))
        # The integrator's stages are at most half an interval apart.
        pulses = pulse_times(formulas, len(series.symbols) - 1, series.times, longest / 2)
        parts = [
            _part(series, whole[series.trajectory[each[0]]], each, longest, pulses) for each in rows
        ]
        times, first, own, observed, forcing, rough = map(np.concatenate, zip(*parts, strict=True))
        forcing = np.ascontiguousarray(forcing.transpose(1, 2, 0))
        distinct = np.unique(series.times)
        rounding = np.interp(times, distinct, _time_rounding(distinct))
        grid = Grid(
            times, first, own, observed, forcing, rough, rounding, series.states, series.order, loss
        )
        if series.hidden:
            grid = replace(grid, hidden=np.tile(series.is_hidden, series.order))
        if series.initial:
            headers = list(series.variables.values())[: grid.width]
            values = np.array([series.initial.get(header, np.nan) for header in headers])
            begins = first.copy()  # a sample's stretch may begin in the midst of a trajectory
            begins[first] = [each[0] == whole[series.trajectory[each[0]]].start for each in rows]
            known = np.outer(begins, np.isfinite(values))
            # The value again, in any row at that time, is no measurement.
            at_start = times == np.where(begins, times, np.nan)[first][grid.trajectory]
            observed[at_start[:, None] & (observed == values)] = np.nan
            grid = replace(grid, known=known, rough=np.where(known, values, rough))
        return grid

    @property
    def width(self) -> int:
        """The number of states, with any velocities."""
        return self.observed.shape[1]

    @property
    def equations(self) -> int:
        return self.width // self.order

    @property
    def n_inputs(self) -> int:
        return self.width + len(self.forcing)

    @cached_property
    def trajectory(self) -> np.ndarray:
        """Each node's trajectory, counted from 0."""
        return np.cumsum(self.first) - 1

    @cached_property
    def spans(self) -> Floats:
        """The time from each node to the next, and 0 where a trajectory ends."""
        return np.append(np.where(self.first[1:], 0, np.diff(self.times)), 0)

    @cached_property
    def step(self) -> float:
        return float(self.spans[self.spans > 0].mean())

    @cached_property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.observed)

    @cached_property
    def count(self) -> int:
        return int(self.seen.sum())

    @property
    def fitted_starts(self) -> int:
        """How many first values a fit has to find."""
        known = 0 if self.known is None else int(self.known.sum())
        return self.width * int(self.first.sum()) - known

    @cached_property
    def measured(self) -> np.ndarray:
        """The places of the states that have a column."""
        states = np.arange(self.equations)
        return states if self.hidden is None else states[~self.hidden[: self.equations]]

    @cached_property
    def scales(self) -> Floats:
        """How far each state varies."""
        spread = np.maximum(self.rough.std(axis=0), 1e-3 * np.abs(self.rough).mean(axis=0))
        return np.where(spread > 0, spread, 1.0)

    @cached_property
    def squares(self) -> Floats:
        """What proportional noise scales with. With the neighbours, it is never 0 by chance."""
        squares = self.rough**2
        before = np.where(self.first[:, None], squares, np.roll(squares, 1, axis=0))
        after = np.where(np.roll(self.first, -1)[:, None], squares, np.roll(squares, -1, axis=0))
        return (before + 4 * squares + after) / 6

    @cached_property
    def mean_squares(self) -> Floats:
        return np.maximum(self.squares.mean(axis=0), self.scales**2)

    @cached_property
    def floors(self) -> Floats:
        """The least noise of each state: the integrator's, or its rounding with that of time."""
        floors = PRECISION * np.sqrt(self.mean_squares)
        changes = np.abs(np.roll(self.rough, -1, axis=0) - self.rough)
        rates = changes / np.where(self.spans > 0, self.spans, np.inf)[:, None]
        for i, seen in enumerate(self.seen.T[: self.equations]):
            if seen.any():
                own = rounding_steps(self.observed[seen, i])
                by_time = (rates[:, i] * self.time_rounding)[seen]
                floors[i] = max(floors[i], np.sqrt(np.mean(own**2 + by_time**2) / 6))
        return floors

    @cached_property
    def roughness(self) -> Roughness:
        columns = zip(self.observed.T, self.squares.T, strict=True)
        found = [roughness(self.times, *column, self.trajectory) for column in columns]
        return Roughness(*np.transpose(found))

    @cached_property
    def positive(self) -> frozenset[int]:
        """The inputs that are never negative."""
        return positive_inputs(self.inputs(self.rough))

    def without_absent(self, formulas: Sequence[Formula]) -> Grid:
        """A state that is 0 throughout a trajectory, and that these rates keep at 0, is absent.

        Its zeros are no measurements: they have no noise, and its start is not to be fitted.
        """
        if self.order == 2:
            return self
        X, starts = self.inputs(self.rough), np.flatnonzero(self.first)
        rates = np.column_stack([formula.evaluate(X) for formula in formulas])
        is_zero = np.logical_and.reduceat((self.rough == 0) & (rates == 0), starts)
        if self.hidden is not None:  # its guess proves nothing of it, nor of what it may feed
            is_zero &= [
                not self.hidden[[i for i in f.variables if i < self.width]].any() for f in formulas
            ]
            is_zero &= ~self.hidden
        absent = is_zero[self.trajectory]
        return replace(self, absent=absent, observed=np.where(absent, np.nan, self.observed))

    def guessing(self, path: Floats) -> Grid:
        """With the hidden states of this `path` as their guess, which also sets their scales."""
        assert self.hidden is not None
        is_guessed = self.hidden if self.known is None else self.hidden & ~self.known
        return replace(self, rough=np.where(is_guessed, path, self.rough))

    def inputs(self, path: Floats) -> Floats:
        """Nodes × all that an equation may use."""
        return np.column_stack([path, self.forcing[:, 0].T])

    @cached_property
    def halves(self) -> tuple[Grid, Grid]:
        """The first and the second half of each interval, to integrate over."""
        h = self.spans / 2
        a, b, c, d = self.forcing.transpose(1, 0, 2)
        later = [a + h * (b + h * (c + h * d)), b + h * (2 * c + 3 * h * d), c + 3 * h * d, d]
        halves = replace(self), replace(self, forcing=np.stack(later, axis=1))
        for half in halves:
            vars(half)["spans"] = h
        return halves


def sample_rows(series: Series, most: int) -> list[np.ndarray]:
    """At most that many rows: every few where the states turn slowly, and then some stretches."""
    parts = [np.arange(each.start, each.stop) for each in series.stretches]
    if len(series.times) <= most:
        return parts
    series = replace(series, values=series.values[:, ~series.is_hidden])
    stride = min(-(-len(series.times) // most), max(_turn(series) // _ROWS_TO_A_TURN, 1))
    if np.isnan(series.values).any():  # every few rows might never hold a column
        stride = 1
    parts = [part[::stride] if len(part) > _ROWS_TO_A_TURN * stride else part for part in parts]
    if sum(map(len, parts)) <= most:
        return parts
    length = most // _STRETCHES
    pieces = [piece for part in parts for piece in np.array_split(part, -(-len(part) // length))]
    count = max(most // max(map(len, pieces)), 1)
    return [pieces[i] for i in np.unique(np.linspace(0, len(pieces) - 1, count).astype(int))]


def _time_rounding(times: Floats) -> Floats:
    """The last digit of each of these rising times, or 0 if they lie exactly on an even grid."""
    steps = np.diff(times)
    off_grid = np.abs(steps - steps.min() * np.round(steps / steps.min()))
    if off_grid.max() <= 100 * np.spacing(np.abs(times).max()) and steps.max() < 100 * steps.min():
        return np.zeros_like(times)
    # Each time is good to six digits at least, however coarse the largest are.
    return np.minimum(rounding_steps(times), 1e-5 * np.abs(times))


def _turn(series: Series) -> int:
    """The rows to a turn of the fastest state: six times the lag at which it has half moved on."""
    values, lag = series.values[max(series.stretches, key=lambda s: s.stop - s.start)], 1
    with np.errstate(all="ignore"):
        while 4 * lag < len(values):
            if (np.mean((values[2 * lag :] - values[: -2 * lag]) ** 2, 0) > values.var(0)).any():
                break
            lag *= 2
    return 6 * lag


def _part(
    series: Series, whole: slice, rows: np.ndarray, longest: float, pulses: Floats
) -> tuple[np.ndarray, ...]:
    """For these rows of one trajectory: the fields of `Grid`, up to `rough`."""
    t = series.times[rows]
    pieces = np.maximum(np.ceil(np.diff(t) / longest), 1).astype(int)
    nodes = np.r_[0, np.cumsum(pieces)]
    times = np.interp(np.arange(nodes[-1] + 1), nodes, t)
    pulses = pulses[(t[0] < pulses) & (pulses < t[-1])]
    times, nodes = np.sort(np.r_[times, pulses]), nodes + np.searchsorted(pulses, t)
    own = np.full(len(times), -1)
    own[nodes] = rows
    observed = np.full((len(times), series.order * len(series.states)), np.nan)
    observed[nodes, : len(series.states)] = series.values[rows]
    rough = np.zeros_like(observed)
    # The first guess at a hidden state is a copy of a measured one.
    sources = np.where(series.is_hidden, series.is_hidden.argmin(), np.arange(len(series.states)))
    for i, values in enumerate(series.values.T[source] for source in sources):
        at, means = means_by_time(series.times[whole], values[whole])
        rough[:, i] = np.interp(times, at, means) if len(at) else np.nanmean(values)
        if series.order == 2 and len(at) > 1:
            rough[:, len(series.states) + i] = np.interp(times, at, np.gradient(means, at))
    forcing = np.zeros((len(times), len(series.inputs) + 1, 4))
    for i, values in enumerate(series.drives[whole].T):
        forcing[:, i] = _cubics(interpolant(series.times[whole], values), times)
    forcing[:, -1, 0], forcing[:, -1, 1] = times, 1.0
    return times, np.arange(len(times)) == 0, own, observed, forcing, rough


def _cubics(curve: Any, times: Floats) -> Floats:
    """Nodes × powers: the Hermite cubic that follows a piecewise `curve` to the next node."""
    h = np.append(np.diff(times), 0)
    before = np.where(h > 0, np.nextafter(np.roll(times, -1), -np.inf), times)  # any jump
    values, slopes, ends, last = curve(times), curve(times, 1), curve(before), curve(before, 1)
    h = np.where(h > 0, h, 1)
    secant = (ends - values) / h
    higher = (3 * secant - 2 * slopes - last) / h, (slopes + last - 2 * secant) / h**2
    return np.column_stack([values, slopes, *higher])
