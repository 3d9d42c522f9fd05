"""Turning an input column of dates into days since an origin, and back.

An origin is text in ISO 8601. It has a time of day only if some of the dates had one.
"""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from udsr_cli.data.clocks import DAY
from udsr_cli.data.columns import Column
from udsr_cli.data.compact_times import spelled_out
from udsr_cli.data.dates import is_date
from udsr_cli.data.stamps import DATES, read_stamps
from udsr_cli.data.times import read_times_as_before, time_cells
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats


class Moments(NamedTuple):
    """A column of dates, parsed."""

    values: np.ndarray  # datetime64, with NaT for a gap
    is_utc: bool
    first: str | None  # what comes first in a date, if its form can be read in two ways

    def counted(self, rows: np.ndarray) -> tuple[Floats, str]:
        """Those `rows` in days from the earliest of them, and that origin."""
        values = self.values[rows]
        days = (values - values.min()) / np.timedelta64(1, "D")
        origin = values.min().item()
        if self.is_utc:
            return days, origin.replace(tzinfo=UTC).isoformat()
        has_times = (values != values.astype("datetime64[D]")).any()
        return days, (origin if has_times else origin.date()).isoformat()


def holds_dates(column: Column) -> bool:
    """Whether its text begins with a date that has a year."""
    return bool(column.stray and not column.numeric and is_date(column.stray[1]))


def holds_compact_dates(column: Column) -> bool:
    """Whether all its numbers are dates, such as 20240301."""
    return not column.stray and bool(spelled_out(column.numbers[np.isfinite(column.numbers)]))


def read_moments(column: Column) -> Moments:
    """Parse a column that `holds_dates`."""
    rows, cells = time_cells(column)
    assert cells is not None
    stamps = read_stamps(cells, column.header)
    if stamps.kind != DATES:
        raise UsageError(f"{column.header!r} holds {stamps.kind}. Write dates as 2024-03-01.")
    values = np.full(len(rows), np.datetime64("NaT"), "datetime64[us]")
    values[rows] = stamps.values
    return Moments(values, stamps.is_utc, stamps.first)


def days_from(origin: str, column: Column, first: str | None = None) -> Floats:
    """A new table's dates in days since a run's `origin`. Plain numbers are days already."""
    calendar = {"origin": origin, "unit": "days"} | ({"first": first} if first else {})
    return read_times_as_before(column, np.zeros(len(column.numbers)), calendar)


def as_days(origin: str, text: str, header: str) -> float:
    """One date or number of days, as the user typed it for the input with this `header`."""
    column = Column(header)
    column.add_cells([1], [text], "point")
    return float(days_from(origin, column)[0])


def has_whole_days(origin: str) -> bool:
    return "T" not in origin


def date_text(origin: str, days: float) -> str:
    """The moment so many `days` after the origin, in ISO 8601 and to the second."""
    try:
        moment = datetime.fromisoformat(origin) + timedelta(seconds=round(days * DAY))
    except OverflowError:
        raise UsageError(f"{days:g} days from {origin} is beyond the calendar.") from None
    return (moment.date() if has_whole_days(origin) and days % 1 == 0 else moment).isoformat()
