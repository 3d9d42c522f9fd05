"""Reading a series' time column: plain numbers, or dates and clock times counted from an origin.

A run keeps its *calendar*, so that a later table is counted alike. It has these keys:

- `origin`, which is time 0, and `unit`, one of `SECONDS`;
- `first`, where that was in doubt: what comes first in a date, or `minutes` in 1:30;
- `last`, if the run passed a midnight or a New Year that its cells do not show: its latest time.
"""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from udsr_cli.data.cells import is_gap
from udsr_cli.data.clocks import DAY, leading_unit
from udsr_cli.data.columns import Column
from udsr_cli.data.compact_times import check_is_plain, spelled_out
from udsr_cli.data.dates import ADVICE
from udsr_cli.data.stamps import CLOCKS, DATES, YEARLESS, Stamps, read_stamps, stamp_text
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

SECONDS = {
    "years": 31_557_600.0,
    "days": 86_400.0,
    "hours": 3600.0,
    "minutes": 60.0,
    "seconds": 1.0,
}
# After so many seconds, such cells repeat themselves.
_PERIODS = {CLOCKS: DAY, YEARLESS: 366 * DAY}
_LEAP_DAY = 59  # days after New Year


def read_times(
    column: Column, labels: np.ndarray, notes: list[str]
) -> tuple[Floats, dict[str, str] | None]:
    """Each row's time, or NaN for a gap, and the calendar unless they are plain numbers.

    `labels` tell the trajectories apart. Times count from the earliest, in the largest unit that
    the usual step holds. How they were read is added to `notes`.
    """
    rows, cells = time_cells(column)
    header = column.header
    if cells is None:
        check_is_plain(column.values()[rows], header)
        return column.values(), None
    stamps = read_stamps(cells, header)
    values = _in_sequence(stamps, labels[rows], cells, header)
    wraps = (values != stamps.values).any()
    if stamps.short:
        # Times of day are hours and minutes. A stopwatch starts near 0, or runs beyond 24.
        written = _seconds(stamps.values)
        may_be_stopwatch = written.max() > DAY or (written.min() < SECONDS["hours"] and not wraps)
        if may_be_stopwatch and not (stamps.first or leading_unit(header)):
            raise UsageError(
                f"In {header!r}, {stamps.short!r} may be hours and minutes, or "
                "minutes and seconds. Add (h:mm) or (mm:ss) to the header, or write the times with "
                "all three parts."
            )
        parts = "minutes and seconds" if stamps.first == "minutes" else "hours and minutes"
        notes.append(f"In {header}, {stamps.short} is read as {parts}.")
    seconds = _seconds(values - values.min())
    unit = _unit(seconds)
    calendar = {"origin": stamp_text(values.min(), stamps), "unit": unit}
    if stamps.first:
        calendar["first"] = stamps.first
    if wraps:
        calendar["last"] = repr(float(seconds.max() / SECONDS[unit]))
    return _on_rows(seconds / SECONDS[unit], rows), calendar


def read_times_as_before(
    column: Column, labels: np.ndarray, calendar: Mapping[str, str] | None
) -> Floats:
    """Each row's time by a run's `calendar`, or NaN for a gap. Plain numbers stay as they are."""
    header = column.header
    if calendar is None and not _holds_numbers(column):
        raise UsageError(f"The run's {header!r} held numbers, and this table's holds dates.")
    rows, cells = time_cells(column)
    if calendar is None or cells is None:
        return column.values()
    origin = read_stamps([calendar["origin"]], header)
    stamps = read_stamps(cells, header, calendar.get("first"))
    if stamps.kind != origin.kind:
        raise UsageError(
            f"The run's {header!r} held {origin.kind}, and this table's holds {stamps.kind}."
        )
    if origin.is_utc and not stamps.is_utc:
        raise UsageError(
            f"The run's {header!r} had a time zone, and {cells[0][:40]!r} has none. Add its offset "
            "from UTC, as in 2024-03-01 14:30+01:00."
        )
    if stamps.is_utc and not origin.is_utc:
        raise UsageError(
            f"The run's {header!r} had no time zone, and {cells[0][:40]!r} has one. Write the "
            "times on the run's own clock, with no offset."
        )
    seconds = _seconds(_in_sequence(stamps, labels[rows], cells, header) - origin.values[0])
    unit = SECONDS[calendar["unit"]]
    if "last" in calendar and (period := _PERIODS.get(stamps.kind)):
        # A start before the origin is put on the next day, or year, if that is nearer to the run.
        for own in _trajectories(labels[rows]):
            start = seconds[own].min()
            if start < 0 and start + period - float(calendar["last"]) * unit < -start:
                seconds[own] += period
    return _on_rows(seconds / unit, rows)


def _holds_numbers(column: Column) -> bool:
    return column.stray is None or column.quantities > column.words


def time_cells(column: Column) -> tuple[np.ndarray, list[str] | None]:
    """Which rows have a time, and their cells. None in the place of plain numbers."""
    if _holds_numbers(column):
        rows = np.isfinite(column.values())
        return rows, spelled_out(column.values()[rows])
    cells = [" ".join(cell.split()) for cell in column.cells.tolist()]
    rows = np.array([not is_gap(cell) for cell in cells])
    return rows, list(compress(cells, rows))


def _in_sequence(stamps: Stamps, labels: np.ndarray, cells: list[str], header: str) -> Any:
    """The values, with the midnights or New Years that each trajectory passes added to them."""
    if stamps.kind == DATES:
        return stamps.values
    period = _PERIODS[stamps.kind]
    seconds = _seconds(stamps.values)
    if stamps.first == "minutes" or np.ptp(seconds) > period:  # a stopwatch
        return stamps.values
    turns = np.zeros(len(seconds), dtype=np.int64)
    for rows in _trajectories(labels):
        if (passed := _turns(seconds[rows], period)) is None:
            back = int(np.argmax(np.diff(seconds[rows]) < 0))
            cycle, missing = ("day", "dates") if stamps.kind == CLOCKS else ("year", "years")
            raise UsageError(
                f"In {header!r}, {cells[rows[back + 1]][:40]!r} follows {cells[rows[back]][:40]!r}"
                f", so it may be in the same {cycle} or the next. Write the times in full with "
                f"their {missing}, as in 2024-03-01 14:30, or sort the rows. If they are other "
                "runs, name their labels with group=."
            )
        turns[rows] = passed
        if stamps.kind == YEARLESS:
            _check_february(seconds[rows] + period * passed, header)
    return stamps.values + (turns * period).astype("timedelta64[s]")


def _turns(seconds: Floats, period: int) -> np.ndarray | None:
    """The periods to add, so that the rows run one way. None if the shortest steps do not."""
    for times in (seconds, np.unwrap(seconds, period=period)):
        steps = np.diff(times)
        if (steps >= 0).all() or (steps <= 0).all():
            turns = np.round((times - seconds) / period) - times.min() // period  # from 0 up
            return turns.astype(np.int64)
    return None


def _check_february(seconds: Floats, header: str) -> None:
    """Dates with no year do not say how long February was, unless they hold its 29th."""
    days = seconds // DAY
    for leap_day in range(_LEAP_DAY, int(days.max()), 366):
        if days.min() < leap_day and leap_day not in days:
            raise UsageError(
                f"The dates in {header!r} have no year, so the February that they pass may have "
                f"28 or 29 days. {ADVICE}"
            )


def _trajectories(labels: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each label, in the table's order."""
    rows: dict[str, list[int]] = {}
    for row, label in enumerate(labels.tolist()):
        rows.setdefault(label, []).append(row)
    return map(np.array, rows.values())


def _unit(seconds: Floats) -> str:
    steps = np.diff(np.unique(seconds))
    usual = float(np.median(steps)) if len(steps) else 1.0
    return next((name for name, size in SECONDS.items() if usual > 0.99 * size), "seconds")


def _seconds(spans: Any) -> Floats:
    return np.array(spans.dt.total_seconds(), dtype=np.float64)


def _on_rows(times: Floats, rows: np.ndarray) -> Floats:
    whole = np.full(len(rows), np.nan)
    whole[rows] = times
    return whole
