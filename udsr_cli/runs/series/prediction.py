"""Integrating a run's equations over the times of a table."""

from collections.abc import Callable, Sequence

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.labels import check_not_merged, labels_of, places_of
from udsr_cli.data.reading import column_named, header_of
from udsr_cli.data.times import read_times_as_before
from udsr_cli.dynamics.drives import interpolant
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.runs.series.result import SystemMember, SystemResult

_LEADING_ROWS = 12  # to which what the first row lacks is fitted


def predict_paths(
    result: SystemResult, member: SystemMember, columns: Sequence[Column]
) -> tuple[Floats, list[str]]:
    """Rows × states, with NaN where there is no prediction, and warnings."""
    timing, warnings = result.timing, []
    clock = column_named(timing.time, columns)
    headed = {header_of(each, columns): each for each in reversed(columns)}

    def optional(*names: str) -> Column | None:
        return next((headed[name] for name in names if name in headed), None)

    labeller = optional(timing.group) if timing.group else None
    labels = labels_of(labeller) if labeller else np.full(len(clock.numbers), "")
    times = read_times_as_before(clock, labels, timing.calendar)
    if labeller:
        check_not_merged(labeller, np.isfinite(times))

    variables, width = list(result.variables.items()), timing.order * len(timing.states)
    measured = np.full((len(times), width), np.nan)
    for i, (symbol, header) in enumerate(variables[:width]):
        if column := optional(header, symbol):  # the symbol may be another column's header
            measured[:, i] = np.where(np.isfinite(column.values()), column.values(), np.nan)
    used = {index for formula in member.formulas for index in formula.variables}
    drives = [
        column_named(name, columns).values() if width + i in used else None
        for i, name in enumerate(timing.drives)
    ]
    paths = np.full((len(times), len(timing.states)), np.nan)
    if unplaced := int((~np.isfinite(times)).sum()):
        warnings.append(f"in {unplaced:,} rows the time is missing, so the prediction is empty.")
    for label in dict.fromkeys(labels[np.isfinite(times)]):
        rows = np.flatnonzero((labels == label) & np.isfinite(times))
        rows = rows[np.argsort(times[rows], kind="stable")]
        where = f" of {label!r}" * bool(label)
        for name, values in zip(timing.drives, drives, strict=True):
            if values is not None and not np.isfinite(values[rows]).any():
                raise UsageError(f"The drive {name!r} has no value in the rows{where}.")
        curves = [None if each is None else interpolant(times[rows], each[rows]) for each in drives]
        place = places_of([label], timing.labels)[0] if label else -(len(timing.first_times) > 1)
        is_known = place >= 0 and np.isclose(times[rows[0]], timing.first_times[place], 1e-12, 0)
        fitted = np.array(member.starts[place]) if is_known else None

        def path(start: Floats, count: int | None = None) -> Floats:
            return simulate(member.formulas, times[rows[:count]], start, curves)  # noqa: B023

        start = _start(times[rows], measured[rows], fitted, path, [h for _, h in variables], where)
        paths[rows] = path(start)[:, : len(timing.states)]
        if len(lost := rows[np.isnan(paths[rows, 0])]):
            warnings.append(
                f"the path{where} blows up or is undefined before {timing.time} = "
                f"{times[lost[0]]:g}, so {len(lost):,} predictions are empty."
            )
    return paths, warnings


def _start(
    times: Floats,
    measured: Floats,
    fitted: Floats | None,
    path: Callable[[Floats, int], Floats],
    names: list[str],
    where: str,
) -> Floats:
    """The first row. What it lacks is fitted to the next rows, or else is the run's own start."""
    from scipy.optimize import least_squares

    start, seen = measured[0].copy(), np.isfinite(measured)
    if not len(missing := np.flatnonzero(~seen[0])):
        return start
    rows = np.flatnonzero(seen.any(axis=1) & (times > times[0]))[:_LEADING_ROWS]
    if seen[rows].sum() < len(missing):
        if fitted is None:
            raise UsageError(
                f"The first row{where} needs a value of {names[missing[0]]!r} to start from, or "
                "later rows with measurements to fit it to."
            )
        return np.where(seen[0], start, fitted)
    firsts = measured[seen.argmax(axis=0), np.arange(len(start))]
    start = np.where(seen[0], start, np.nan_to_num(firsts) if fitted is None else fitted)
    sizes = np.abs(np.nan_to_num(measured[rows])).max(axis=0) + 1e-300

    def misses(values: Floats) -> Floats:
        start[missing] = values
        off = (path(start, rows[-1] + 1)[rows] - measured[rows]) / sizes
        return np.nan_to_num(off[seen[rows]], nan=1e3)

    best = least_squares(misses, start[missing], x_scale="jac", max_nfev=30).x
    start[missing] = best
    return start
