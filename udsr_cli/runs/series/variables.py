"""`Variables` for a time series: printing, exporting and storing a system, and reading new rows.

The variables are the states, any velocities, the drives, and time, in that order.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from udsr_cli.data.columns import Column, header_of
from udsr_cli.data.labels import check_not_merged, labels_of, places_of
from udsr_cli.data.lookup import column_named, find_labels
from udsr_cli.data.series import Series
from udsr_cli.data.times import SECONDS, read_times_as_before
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.errors import UsageError, require_known_format
from udsr_cli.export.constants import as_identifiers
from udsr_cli.export.systems import export_system
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.printing import to_numpy_text
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.profile import Surface
from udsr_cli.models.model import Model, NewRows
from udsr_cli.models.parameter import Parameter
from udsr_cli.posterior.checks import Residuals
from udsr_cli.posterior.design import Candidates
from udsr_cli.posterior.sections import Line
from udsr_cli.runs.design_points import rounded_points, space_filling
from udsr_cli.runs.remarks import undetermined
from udsr_cli.runs.reported_fit import ReportedFit, curve_from_json, finite, root_from_json
from udsr_cli.runs.variables import Variables
from udsr_cli.wording import listed

SERIES_VERSION = 2
_PLAIN = ("time", "order", "group", "calendar", "initial")
_LISTS = ("states", "drives", "labels", "first_times", "hidden", "checksums")
_FIRST_VERSION_LACKS: dict[str, Any] = {"hidden": (), "checksums": (), "initial": {}}
_MOST_STARTS = 15  # trajectories whose starts are printed
_FOLLOWED = 10  # times a series' length: how far beyond it a feature is sought
_CANDIDATE_TIMES, _OWN_TRAJECTORIES, _NEW_TRAJECTORIES = 101, 8, 16


@dataclass(frozen=True, kw_only=True)
class SeriesVariables(Variables):
    time: str
    order: int
    states: tuple[str, ...]
    drives: tuple[str, ...]
    first_times: tuple[float, ...]  # of each trajectory
    calendar: dict[str, str] | None  # `origin` and `unit`, where the times were dates
    hidden: tuple[str, ...]  # the states that had no column
    initial: dict[str, float]  # the known first values, by header
    # With either of those: the sum of each trajectory's measurements, by which its rows are known.
    checksums: tuple[float, ...]

    @staticmethod
    def of(series: Series) -> SeriesVariables:
        summed = series.stretches if series.hidden or series.initial else []
        return SeriesVariables(
            target=series.states[0],
            headers=series.variables,
            ranges=series.ranges,
            group=series.group,
            labels=series.labels,
            time=series.time,
            order=series.order,
            states=series.states,
            drives=series.inputs,
            first_times=tuple(float(series.times[each.start]) for each in series.stretches),
            calendar=series.calendar,
            hidden=series.hidden,
            initial=series.initial,
            checksums=tuple(float(np.nansum(series.values[each])) for each in summed),
        )

    @property
    def width(self) -> int:
        """The number of states and velocities."""
        return self.order * len(self.states)

    @property
    def left_sides(self) -> list[str]:
        return [symbol + "'" * self.order for symbol in self.symbols[: len(self.states)]]

    def column_names(self, stem: str) -> list[str]:
        return [f"{stem}_{state}" for state in self.states]

    def hidden_starts(self, fit: ReportedFit) -> dict[str, list[Parameter]]:
        """For each hidden state whose first value was not given, that of each trajectory."""
        system = fit.model
        assert isinstance(system, System)
        errors = np.linalg.norm(fit.covariance.group_roots[:, len(fit.parameters) :], axis=2)
        return {
            state: [
                Parameter(state, value, None if i in system.undetermined else error)
                for value, error in zip(
                    system.starts[:, i].tolist(), errors[:, i].tolist(), strict=True
                )
            ]
            for i, state in enumerate(self.states)
            if state in self.hidden and state not in self.initial
        }

    def start_lines(self, fit: ReportedFit) -> list[str]:
        lines = [
            f"{state} at the start{_of(label)} = {start.rounded}"
            for state, starts in self.hidden_starts(fit).items()
            for label, start in zip(self.labels[:_MOST_STARTS] or [""], starts, strict=False)
        ]
        if lines and len(self.labels) > _MOST_STARTS:
            lines.append(
                f"and {len(self.labels) - _MOST_STARTS:,} more trajectories in result.json"
            )
        return lines

    def legend(self, used: set[int]) -> list[str]:
        """A state is named even if no right-hand side uses it."""
        lines = super().legend(used | set(range(len(self.states))))
        if self.calendar:
            lines.append(
                f"{self.time} is in {self.calendar['unit']} from {self.calendar['origin']}"
            )
        return lines

    def new_rows(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, list[str]]:
        clock = column_named(self.time, columns)
        headed = {header_of(each, columns): each for each in reversed(columns)}
        labeller = find_labels(self.group, columns)
        labels = labels_of(labeller) if labeller else np.full(len(clock.numbers), "")
        X = np.full((len(labels), len(self.headers)), np.nan)
        X[:, -1] = times = read_times_as_before(clock, labels, self.calendar)
        if labeller:
            check_not_merged(labeller, np.isfinite(times))
        for i, (symbol, header) in enumerate(list(self.headers.items())[:-1]):
            column = headed.get(header) or headed.get(symbol)  # which may be another's header
            if i >= self.width and i in needed:
                column = column_named(header, columns)
            if column and (i < self.width or i in needed | wanted):
                X[:, i] = np.where(np.isfinite(column.values()), column.values(), np.nan)
        groups = np.full(len(labels), -1)
        for number, label in enumerate(dict.fromkeys(labels[np.isfinite(times)].tolist())):
            rows = np.flatnonzero((labels == label) & np.isfinite(times))
            rows = rows[np.argsort(times[rows], kind="stable")]
            place, X[rows] = self._placed(label, X[rows], needed)
            groups[rows] = place if place >= 0 and place not in groups else -2 - number
        return NewRows(X, groups, labels=labels), []

    def prediction_warnings(self, rows: NewRows, model: Model, prediction: Floats) -> list[str]:
        assert rows.labels is not None
        times = rows.X[:, -1]
        warnings = []
        if unplaced := int((~np.isfinite(times)).sum()):
            warnings.append(
                f"in {unplaced:,} rows the time is missing, so the prediction is empty."
            )
        assert isinstance(model, System)
        if loose := ", ".join(self.states[i] for i in model.undetermined):
            warnings.append(f"the data do not determine {loose}: other paths fit as well.")
        is_lost = np.isfinite(times) & np.isnan(prediction[:, 0])
        for label in dict.fromkeys(rows.labels[is_lost].tolist()):
            lost = times[is_lost & (rows.labels == label)]
            warnings.append(
                f"the path{_of(label)} blows up or is undefined before {self.time} = "
                f"{lost.min():g}, so {len(lost):,} predictions are empty."
            )
        return warnings

    def candidates(self, box: Floats, fits: Sequence[Fit[Model]], is_free: set[int]) -> Candidates:
        """Times along the run's own trajectories, unless the starts or the drives can be set.

        Then they lie along new trajectories, on each of which the drives are held constant.
        A hidden state cannot be measured. It begins as in the run, as a known first value does,
        unless it `is_free`.
        """
        time = len(box) - 1
        used = set().union(*(fit.model.inputs for fit in fits))
        drives = used & set(range(self.width, time))
        shares = np.linspace(0, 1, _CANDIDATE_TIMES)
        times = rounded_points(box[time:], shares[:, None])[:, 0]
        if drives or is_free - {time}:
            chosen = [*range(self.width), *sorted(drives)]
            headers = list(self.headers.values())
            system = fits[0].model
            levels = rounded_points(box, space_filling(_NEW_TRAJECTORIES, len(box)))
            assert isinstance(system, System)
            for i in set(range(self.width)) - is_free:
                if headers[i] in (*self.hidden, *self.initial):
                    levels[:, i] = np.resize(system.starts[:, i], len(levels))
            levels[:, time] = min(*self.first_times, box[time, 0])
            groups = -1 - np.arange(len(levels))
            settings = {
                f"{headers[i]} at start" if i < self.width else headers[i]: levels[:, i]
                for i in chosen
            }
        else:
            groups = np.unique(
                np.linspace(0, len(self.first_times) - 1, _OWN_TRAJECTORIES).astype(int)
            )
            levels = np.full((len(groups), len(box)), np.nan)
            levels[:, time] = np.array(self.first_times)[groups]
            settings = {self.group: np.array(self.labels)[groups]} if self.group else {}
        # Trajectories × rows × variables. The first row is the start, and no candidate.
        X = np.repeat(levels[:, None], 1 + len(times), axis=1)
        X[:, 1:, : self.width] = np.nan
        X[:, 1:, time] = np.where(times > levels[:, time, None], times, np.nan)
        trajectory, row, state = np.indices((*X.shape[:2], len(self.states))).reshape(3, -1)
        settings = {header: values[trajectory] for header, values in settings.items()}
        settings[self.time] = X[trajectory, row, time]
        settings["state_" if "state" in settings else "state"] = np.array(self.states)[state]
        rows = NewRows(X.reshape(-1, len(box)), np.repeat(groups, X.shape[1]))
        places = np.append(np.nan, shares)[row, None]
        places[np.isin(self.states, self.hidden)[state]] = np.nan
        return Candidates(rows, settings, places, trajectory * len(self.states) + state)

    def surface(self, fit: ReportedFit, data: Series) -> Surface | None:
        from udsr_cli.runs.series.surface import surface_of

        # A profile cannot follow a ridge to its ends, and would bound what the data leave open.
        if self.hidden and undetermined(fit.parameters):
            return None
        surface = surface_of(fit, data)
        return surface if surface and surface.is_quick else None

    def residuals(self, fit: ReportedFit, data: Series) -> Residuals | None:
        from udsr_cli.runs.series.surface import residuals_of

        return residuals_of(fit, data)

    def rows_to_invert(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, Floats, int, list[str]]:
        """Each row is a measurement on one of the run's trajectories, under constant drives."""
        headers = [header_of(each, columns) for each in columns]
        given = [i for i, state in enumerate(self.states) if state in headers]
        if len(given) != 1:
            raise UsageError(f"To find times, give just one of the states: {listed(self.states)}.")
        y = column_named(self.states[given[0]], columns).values()
        X = np.full((len(y), len(self.headers)), np.nan)
        groups = np.zeros(len(y), np.intp)
        for i in self.settable(needed):
            X[:, i] = column_named(list(self.headers.values())[i], columns).values()
        if self.group and len(self.labels) > 1:
            labeller = find_labels(self.group, columns) or column_named(self.group, columns)
            groups = places_of(labels_of(labeller), self.labels)
        if (groups < 0).any():
            raise UsageError(f"Times are found on the run's trajectories: {listed(self.labels)}.")
        return NewRows(X, groups), y, given[0], []

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.symbols[: len(self.states)]

    def axis(self, along: str | None, used: set[int]) -> int:
        if along is not None and self.place(along, "along") != len(self.headers) - 1:
            raise UsageError(
                f"A path is followed along {self.time!r}. A state is named as in "
                f"peak[{self.symbols[0]}]."
            )
        return len(self.headers) - 1

    def line(self, axis: int, point: Floats, group: int) -> Line:
        """From the trajectory's fitted start."""
        point[axis] = low = self.first_times[group]
        high = self.ranges[axis][1]
        return Line(point, axis, low, high, low, high + _FOLLOWED * (high - low), group)

    def settable(self, used: set[int]) -> set[int]:
        return used - set(range(self.width))

    def export(self, fit: ReportedFit, format: str, named: bool, group: str | None) -> str:
        if group is not None:
            raise UsageError("All trajectories have the same equations, so leave group= out.")
        if not named:
            return export_system(fit.model.formulas, self.order, format, self.headers)
        parameters = as_identifiers(fit.parameters, self.symbols)
        return export_system(
            fit.model.forms(len(self.headers)), self.order, format, self.headers, parameters
        )

    def to_json(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        series = {name: getattr(self, name) for name in _PLAIN}
        series |= {name: list(getattr(self, name)) for name in _LISTS}
        own = {
            "equations": answer["equations"],
            "series": {"format_version": SERIES_VERSION, **series},
        }
        own |= {name: answer[name] for name in ("hidden_starts", "undetermined") if name in answer}
        return super().to_json(answer) | own

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> SeriesVariables:
        series = _FIRST_VERSION_LACKS | stored["series"]
        require_known_format("This result", series["format_version"], SERIES_VERSION)
        own = {name: series[name] for name in _PLAIN}
        own |= {name: tuple(series[name]) for name in _LISTS}
        found = SeriesVariables(**Variables.shared_fields(stored), **own)
        if found.order not in (1, 2) or len(found.headers) != found.width + len(found.drives) + 1:
            raise ValueError("the states do not match the variables")
        if found.calendar and found.calendar["unit"] not in SECONDS:
            raise ValueError("the unit of time is unknown")
        return found

    def fit_to_json(self, fit: ReportedFit) -> dict[str, Any]:
        system = fit.model
        assert isinstance(system, System)
        stored = fit.to_json()
        stored["slots"] = list(system.equations[0].slots)
        stored["equations"] = {}
        for state, curve, r2 in zip(self.states, system.equations, fit.r2_by_output, strict=True):
            stored["equations"][state] = curve.formula.to_json() | {
                "expression": to_numpy_text(curve.formula, self.symbols),
                "form": curve.form(self.symbols),
                "parameters": {name: stored["parameters"][name] for name in curve.names},
                "r2": None if math.isnan(r2) else r2,
                "slots": list(curve.slots),
            }
        stored["starts"] = system.starts.tolist()
        if system.held:
            stored["held_drives"] = [self.drives[k] for k in system.held]
        if self.hidden:
            starts = self.hidden_starts(fit).items()
            stored["hidden_starts"] = {name: [s.to_json() for s in own] for name, own in starts}
            stored["undetermined"] = [self.states[i] for i in system.undetermined]
        if fit.has_errors:
            stored["start_roots"] = finite(fit.covariance.group_roots[:, len(fit.parameters) :])
        return stored

    def fit_from_json(self, stored: Mapping[str, Any]) -> ReportedFit:
        equations = [stored["equations"][state] for state in self.states]
        curves = tuple(curve_from_json(each, stored, len(self.headers)) for each in equations)
        shape = len(self.first_times), self.width
        loose = tuple(map(self.states.index, stored.get("undetermined", ())))
        held = tuple(map(self.drives.index, stored.get("held_drives", ())))
        system = System(curves, np.array(stored["starts"], float).reshape(shape), loose, held)
        errors, root = root_from_json(stored, system.joint.names)
        count = len(errors)
        roots = np.zeros((shape[0], count + self.width, count + self.width))
        roots[:, :count, :count] = root
        roots[:, count:] = stored.get("start_roots", 0.0)
        likelihood = Trajectory.from_json(stored["noise"], states=self.states)
        covariance = Covariance(errors, root, errors[None], roots)
        r2s = [math.nan if each["r2"] is None else each["r2"] for each in equations]
        return ReportedFit.from_json(stored, system, likelihood, covariance, r2s)

    def _placed(self, label: str, rows: Floats, needed: set[int]) -> tuple[int, Floats]:
        """Which of the run's trajectories begins as these `rows` do, or -1, and the rows to use.

        With hidden states or known first values, the run's own rows give its fitted path. Other
        rows get the known first values that they lack, unless they begin midway along its own.
        Raises UsageError if nothing tells their start, or a `needed` drive.
        """
        headers = list(self.headers.values())
        seen = np.isfinite(rows)
        for i in sorted(needed - set(range(self.width))):
            if not seen[:, i].any():
                raise UsageError(f"The drive {headers[i]!r} has no value in the rows{_of(label)}.")
        place = -1 if len(self.first_times) > 1 else 0
        if label:
            (place,) = places_of([label], self.labels)
        begins = np.isclose(rows[0, -1], self.first_times, 1e-12, 0)
        states = rows[:, : self.width]
        total = np.nansum(rows[:, : self.width])
        is_at_start = begins[place] if place >= 0 else bool(label) or begins.any()
        sources = list(states[rows[:, -1] == rows[0, -1]])
        if is_at_start:
            sources.append([self.initial.get(header, np.nan) for header in headers[: self.width]])
        for values in sources:
            states[0] = np.where(np.isnan(states[0]), values, states[0])
        if place >= 0 and begins[place]:
            if self.checksums and np.isclose(total, self.checksums[place], 1e-9, 0):
                states[:] = np.nan
            return int(place), rows
        missing = np.flatnonzero(np.isnan(states[0]))
        if seen[rows[:, -1] > rows[0, -1], : self.width].sum() < len(missing):
            raise UsageError(
                f"The first row{_of(label)} needs a value of {headers[missing[0]]!r} to start "
                "from, or later rows with measurements to fit it to."
            )
        return -1, rows


def _of(label: str) -> str:
    return f" of {label!r}" if label else ""
