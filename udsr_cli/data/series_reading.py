"""Reading a `Series`: which columns are states and drives, and the rows in order of time."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from udsr_cli.data.columns import Column, header_of, numeric_columns, symbols_of
from udsr_cli.data.formats import read_columns
from udsr_cli.data.labels import Groups, check_not_merged, labels_of
from udsr_cli.data.lookup import check_chosen_once, column_named, label_column, left_out
from udsr_cli.data.series import LARGEST_SIZE, Series
from udsr_cli.data.series_states import with_hidden, with_initial
from udsr_cli.data.settings import TableSettings, as_list
from udsr_cli.data.times import read_times
from udsr_cli.data.wide import wide_layout
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import counted

MAX_STATES = 6  # and as many drives
MIN_POINTS = 6  # times at which each state is measured, for each order


def read_series(path: Path | str, settings: TableSettings) -> Series:
    return select_series(*read_columns(path, settings), settings)


def select_series(
    columns: list[Column], notes: list[str], settings: TableSettings, hidden: Collection[str] = ()
) -> Series:
    """The columns that `settings` choose, by trajectory and time. `notes` are added to.

    Those of its `states` that are `hidden` have no column.
    """
    clock = column_named(str(settings.time), columns)
    label_columns = [column_named(name, columns) for name in as_list(settings.group)]
    labeller = label_column(as_list(settings.group), columns)
    drives = [column_named(name, columns) for name in settings.inputs or ()]
    states = [column_named(name, columns) for name in settings.states or () if name not in hidden]
    if not states:
        free = [column for column in columns if column not in (clock, *label_columns, *drives)]
        states = numeric_columns(free, columns)
        if wide := wide_layout(columns, states, [clock, *drives]):
            own = symbols_of([c for c in states if c not in wide.columns[1:]], columns)
            advice = (
                "With time, replicates go below one another in one column. "
                f'To choose the states, name them, as in "states=[{own}]".'
            )
            raise UsageError(f"{wide.cause} {advice}")
        notes += left_out([column for column in free if column not in states], columns)
    roles = "the time, a state, an input and the group"
    check_chosen_once([*states, *drives, clock, *label_columns], columns, roles)
    if not 1 <= len(states) <= MAX_STATES or len(drives) > MAX_STATES:
        raise UsageError(
            f"A system has 1 to {MAX_STATES} states and up to {MAX_STATES} inputs, and this table "
            f"gives {len(states)} and {len(drives)}. Choose them with states= and inputs=."
        )

    numbers = np.column_stack([column.values() for column in (*states, *drives)])
    numbers[~np.isfinite(numbers)] = np.nan
    measured = np.isfinite(numbers).sum(axis=1) > 0
    labels = labels_of(labeller) if labeller else np.full(len(numbers), "-")
    if labeller:
        check_not_merged(labeller, measured)
    times, calendar = read_times(clock, labels, notes)
    if calendar:
        counting = f"{calendar['unit']} from {calendar['origin']}"
        notes.append(f"{header_of(clock, columns)} is counted in {counting}.")
    placed = np.isfinite(times) & (labels != "")
    if unplaced := int((measured & ~placed).sum()):
        lacking = "time or label" if labeller else "time"
        notes.append(f"Dropped {counted(unplaced, 'row')} with no {lacking}.")
    values = numbers[:, : len(states)]
    # A row with only its time may be where the known first values hold.
    usable = placed if settings.initial else measured & placed
    kept = _without_short_trajectories(usable, labels, times, values, notes)
    groups = Groups.of(labeller.header if labeller else "", labels[kept])
    order = _in_order(times[kept], groups.index, notes, hint=labeller is None)
    rows = np.flatnonzero(kept)[order]
    series = Series(
        times[rows],
        values[rows],
        numbers[rows, len(states) :],
        trajectory=groups.index[order].astype(np.int64),
        states=tuple(header_of(column, columns) for column in states),
        inputs=tuple(header_of(column, columns) for column in drives),
        time=header_of(clock, columns),
        order=settings.order,
        labels=groups.labels if labeller else (),
        group=header_of(labeller, columns) if labeller else None,
        calendar=calendar,
        notes=tuple(notes),
        lines=clock.lines[rows],
    )
    _check(series)
    return with_initial(with_hidden(series, settings.states or (), hidden), settings.initial)


def _without_short_trajectories(
    kept: np.ndarray, labels: np.ndarray, times: Floats, values: Floats, notes: list[str]
) -> np.ndarray:
    """The mask `kept` without trajectories of a single time, which says nothing of a rate."""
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
        rows = counted(repeats, "row")
        notes.append(f"Took {rows} at a repeated time for further measurements of the same state.")
        if hint and not is_sorted:
            notes[-1] += " If they are other runs, name their labels with group=."
    return order


def _check(series: Series) -> None:
    least = MIN_POINTS * series.order
    stretches = series.stretches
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
        if (size := np.nanmax(np.abs(values))) and not 1 / LARGEST_SIZE < size < LARGEST_SIZE:
            raise UsageError(
                f"The column {name!r} has a size of {size:g}. With time, that must be from "
                f"{1 / LARGEST_SIZE:g} to {LARGEST_SIZE:g}: change its unit."
            )
