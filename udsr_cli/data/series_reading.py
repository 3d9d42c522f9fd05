"""A file to a `Series`: which columns are states and drives, and the rows in order of time."""

from pathlib import Path

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.labels import Groups, check_not_merged, labels_of
from udsr_cli.data.reading import column_named, header_of, is_index, left_out, read_columns
from udsr_cli.data.series import Series
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.times import read_times
from udsr_cli.data.wide import wide_layout
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import counted

MAX_STATES, MAX_DRIVES = 6, 6
MIN_POINTS = 6  # times at which each state is measured, for each order
# The judge works with variances and their ratios.
_LARGEST, _SMALLEST = 1e50, 1e-50


def read_series(path: Path | str, settings: TableSettings) -> Series:
    return select_series(*read_columns(path, settings), settings)


def select_series(columns: list[Column], notes: list[str], settings: TableSettings) -> Series:
    clock = column_named(str(settings.time), columns)
    labeller = None if settings.group is None else column_named(settings.group, columns)
    drives = [column_named(name, columns) for name in settings.inputs or ()]
    states = [column_named(name, columns) for name in settings.states or ()]
    if not states:
        free = [column for column in columns if column not in (clock, labeller, *drives)]
        states = [column for column in free if column.numeric and not is_index(column, columns)]
        _check_is_not_wide(columns, states, [clock, *drives])
        notes += [left_out(column, columns) for column in free if column not in states]
    used = [*states, *drives, clock, *filter(None, [labeller])]
    headers = {column: header_of(column, columns) for column in used}
    for column in (column for column in used if used.count(column) > 1):
        raise UsageError(
            f"The column {headers[column]!r} is chosen twice. It can be only one of the time, "
            "a state, an input and the group."
        )
    if not 1 <= len(states) <= MAX_STATES or len(drives) > MAX_DRIVES:
        raise UsageError(
            f"A system has 1 to {MAX_STATES} states and up to {MAX_DRIVES} inputs, and this table "
            f"gives {len(states)} and {len(drives)}. Choose them with states= and inputs=."
        )

    numbers = np.column_stack([column.values() for column in (*states, *drives)])
    numbers[~np.isfinite(numbers)] = np.nan
    labels = labels_of(labeller) if labeller else np.full(len(numbers), "-")
    if labeller:
        check_not_merged(labeller, np.isfinite(numbers).sum(axis=1) > 0)
    times, calendar = read_times(clock, labels, notes)
    if calendar:
        notes.append(
            f"{headers[clock]} is counted in {calendar['unit']} from {calendar['origin']}."
        )
    placed = np.isfinite(times) & (labels != "")
    if unplaced := int((~placed & np.isfinite(numbers).any(axis=1)).sum()):
        lacking = "time or label" if labeller else "time"
        notes.append(f"Dropped {counted(unplaced, 'row')} with no {lacking}.")
    kept = placed & np.isfinite(numbers).any(axis=1)
    kept = _without_short_trajectories(kept, labels, times, numbers[:, : len(states)], notes)
    groups, times, numbers = (
        Groups.of(str(settings.group), labels[kept]),
        times[kept],
        numbers[kept],
    )
    order = _in_order(times, groups.index, notes, hint=labeller is None)
    series = Series(
        times[order],
        numbers[order, : len(states)],
        numbers[order, len(states) :],
        trajectory=groups.index[order].astype(np.int64),
        states=tuple(headers[column] for column in states),
        inputs=tuple(headers[column] for column in drives),
        time=headers[clock],
        order=settings.order,
        labels=groups.labels if labeller else (),
        group=headers[labeller] if labeller else None,
        calendar=calendar,
        notes=tuple(filter(None, notes)),
    )
    _check(series)
    return series


def _check_is_not_wide(columns: list[Column], states: list[Column], given: list[Column]) -> None:
    """The default `states` must not be replicates of one state, or its SD and N."""
    wide = wide_layout(states, given)
    if wide is None:
        return
    headers = {column: header_of(column, columns) for column in columns}
    symbols = dict(zip(columns, symbols_for(list(headers.values())), strict=True))
    kept = ",".join(symbols[column] for column in states if column not in wide.columns[1:])
    raise UsageError(
        f'{wide.cause(headers)} To choose the states, name them, as in "states=[{kept}]".'
    )


def _without_short_trajectories(
    kept: np.ndarray, labels: np.ndarray, times: Floats, values: Floats, notes: list[str]
) -> np.ndarray:
    """One time says nothing of a rate."""
    measured = kept & np.isfinite(values).any(axis=1)
    seen: dict[str, set[float]] = {label: set() for label in labels[kept]}
    for label, time in zip(labels[measured], times[measured].tolist(), strict=True):
        if len(seen[label]) < 2:
            seen[label].add(time)
    short = {label for label, its_times in seen.items() if len(its_times) < 2}
    if not short or len(short) == len(seen):
        return kept
    notes.append(f"Left out {len(short):,} of {len(seen):,} trajectories, which have one time.")
    return kept & np.array([label not in short for label in labels])


def _in_order(times: Floats, trajectory: np.ndarray, notes: list[str], hint: bool) -> np.ndarray:
    order = np.lexsort((times, trajectory))
    is_sorted = np.array_equal(order, np.argsort(trajectory, kind="stable"))
    repeats = int(((np.diff(times[order]) == 0) & (np.diff(trajectory[order]) == 0)).sum())
    if not is_sorted:
        notes.append("Sorted the rows by time.")
    if repeats:
        notes.append(
            f"Took {counted(repeats, 'row')} at a repeated time for further measurements of the "
            "same state."
            + " If they are other runs, name their labels with group=."
            * (hint and not is_sorted)
        )
    return order


def _check(series: Series) -> None:
    least, stretches = MIN_POINTS * series.order, series.stretches
    for name, values in zip(series.states, series.values.T, strict=True):
        counts = [len(np.unique(series.times[s][np.isfinite(values[s])])) for s in stretches]
        if (count := sum(max(each - 1, 0) for each in counts) + any(counts)) < least:
            reason = (
                f"{name!r} is measured at {counted(count, 'time')}, and an equation of "
                f"order {series.order} needs at least {least}."
            )
            raise UsageError(" ".join([reason, *series.notes]))
    for name, values in zip(series.inputs, series.drives.T, strict=True):
        if not all(np.isfinite(values[each]).any() for each in stretches):
            raise UsageError(f"The input {name!r} needs a value in every trajectory.")
    columns = series.times, *series.values.T, *series.drives.T
    for name, values in zip((series.time, *series.states, *series.inputs), columns, strict=True):
        if (size := np.nanmax(np.abs(values))) and not _SMALLEST < size < _LARGEST:
            raise UsageError(
                f"The column {name!r} has a size of {size:g}. With time, that must be from "
                f"{_SMALLEST:g} to {_LARGEST:g}: change its unit."
            )
