"""Parsing a column of dates or times into pandas' timestamps or timedeltas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np

from udsr_cli.data.clocks import TimeOfDay, leading_unit, split_clock
from udsr_cli.data.dates import LEAP_YEAR, not_a_time, read_dates
from udsr_cli.errors import UsageError

# The kinds of column, as messages name them.
DATES, YEARLESS, CLOCKS = "dates", "dates with no year", "times with no date"

_ISO_START = re.compile(r"\d{4}")
_ISO_ZONE = re.compile(r"[T ][\d:.]+ ?(Z|[+-]\d\d(:?\d\d)?)$")
# How a workbook gives a time of 24 hours or more, unless its cell has the format [h]:mm.
_OVERFLOW = re.compile(r"^1900-01-(\d\d) ")


@dataclass(frozen=True)
class Stamps:
    kind: str
    # A pandas Series. Timestamps for DATES, else the time since New Year or since midnight.
    values: Any
    is_utc: bool = False
    first: str | None = None  # what comes first in a date, or `minutes` in 1:30, if in doubt
    short: str | None = None  # the last cell that is like 1:30


def read_stamps(cells: Sequence[str], header: str, first: str | None = None) -> Stamps:
    """`cells` hold no gaps. `first` settles what they and the header leave open."""
    import pandas as pd

    if all(map(_ISO_START.match, cells)):
        values = pd.to_datetime(pd.Series(cells), format="ISO8601", utc=True, errors="coerce")
        if values.notna().all():
            zones = ["UTC" if _ISO_ZONE.search(cell) else "" for cell in cells]
            return Stamps(DATES, values.dt.tz_localize(None), _is_utc(zones, cells, header))

    parts = [split_clock(cell) for cell in cells]
    if not all(date for date, _ in parts):
        parts = [split_clock(_OVERFLOW.sub(r"\1 days ", cell)) for cell in cells]
    clocks = [clock or TimeOfDay() for _, clock in parts]
    is_utc = _is_utc([clock.zone for clock in clocks], cells, header)
    spans = np.round([1e6 * clock.seconds for clock in clocks]).astype("timedelta64[us]")
    dated = [bool(date) for date, _ in parts]
    if not any(dated):
        is_short = np.array([clock.is_short for clock in clocks])
        short = next(compress(cells[::-1], is_short[::-1]), None)
        has_decimals = any(clock.is_in_minutes for clock in clocks)
        unit = leading_unit(header) or ("minutes" if has_decimals else first)
        if (short or has_decimals) and unit == "minutes":
            spans[is_short] //= 60
            return Stamps(CLOCKS, pd.Series(spans), is_utc, "minutes", short)
        return Stamps(CLOCKS, pd.Series(spans), is_utc, None, short)
    if not all(dated):
        raise not_a_time(header, cells[dated.index(not dated[0])])

    dates = read_dates([date for date, _ in parts], header, first)
    values = np.array([dates.days[date] for date, _ in parts], "datetime64[us]") + spans
    if dates.has_year:
        return Stamps(DATES, pd.Series(values), is_utc, dates.first)
    since_new_year = values - np.datetime64(datetime(LEAP_YEAR, 1, 1))
    return Stamps(YEARLESS, pd.Series(since_new_year), is_utc, dates.first)


def stamp_text(value: Any, like: Stamps) -> str:
    """One of the values as text, which `read_stamps` reads back."""
    if like.kind == YEARLESS:
        day = value + datetime(LEAP_YEAR, 1, 1)
        text = f"{day.day} {day:%b} {day.time()}"
    else:
        text = str(value).removeprefix("0 days ")
    return f"{text} UTC" if like.is_utc else text


def _is_utc(zones: list[str], cells: Sequence[str], header: str) -> bool:
    """Whether the cells have offsets from UTC. Raises UsageError if their `zones` differ."""
    for zone, cell in zip(zones, cells, strict=True):
        if zone != zones[0]:
            raise UsageError(
                f"In {header!r}, {cells[0][:40]!r} and {cell[:40]!r} may be in different time "
                "zones. Give every time its offset from UTC, as in 2024-03-01 14:30+01:00."
            )
    return zones[0] == "UTC"
