"""A column of times as numbers: plain ones, dates, or times of day."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from udsr_cli.data.cells import is_gap
from udsr_cli.data.columns import Column
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

SECONDS = {
    "years": 31_557_600.0,
    "days": 86_400.0,
    "hours": 3600.0,
    "minutes": 60.0,
    "seconds": 1.0,
}
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?")


def read_times(
    column: Column, calendar: Mapping[str, str] | None = None
) -> tuple[Floats, dict[str, str] | None]:
    """NaN for a gap. Dates count from the `origin` of the calendar, in its `unit`.

    Unless one is given, it starts at the earliest, in the largest unit that the usual step holds.
    """
    import pandas as pd

    if column.stray is None or column.quantities > column.words:
        return column.values(), None
    cells = pd.Series([str(cell).strip() for block in column.texts for cell in block], dtype=object)
    cells = cells.mask(cells.map(is_gap))
    is_clock = all(map(_CLOCK.fullmatch, cells.dropna()))
    stamps = _clock(cells) if is_clock else _dates(cells, column.header, calendar or {})
    try:
        kind = pd.Timedelta if is_clock else pd.Timestamp
        origin = kind(calendar["origin"]) if calendar else stamps.min()
        seconds = (stamps - origin).dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    except (ValueError, TypeError):
        raise UsageError(f"{column.header!r} holds another kind of time than the run's.") from None
    if calendar is None:
        steps = np.diff(np.unique(seconds[np.isfinite(seconds)]))
        usual = float(np.median(steps)) if len(steps) else 1.0
        unit = next((name for name, size in SECONDS.items() if usual > 0.99 * size), "seconds")
        calendar = {"origin": str(origin).removeprefix("0 days "), "unit": unit, **stamps.attrs}
    return seconds / SECONDS[calendar["unit"]], dict(calendar)


def _clock(cells: Any) -> Any:
    """A clock that only ever falls back by more than half a day has passed midnight."""
    import pandas as pd

    stamps = pd.to_timedelta(cells.map(lambda c: c + ":00" * (2 - c.count(":")), "ignore"))
    day, steps = pd.Timedelta(days=1), stamps.ffill().diff()
    back = steps < pd.Timedelta(0)
    is_night = (steps[back] < -day / 2).all() and not (steps > day / 2).any() and stamps.max() < day
    return stamps + day * back.cumsum() if is_night else stamps


def _dates(cells: Any, header: str, calendar: Mapping[str, str]) -> Any:
    """Every cell in one format. Whether days or months come first must show in some date."""
    import pandas as pd

    def read(**options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that the format had to be inferred
            return pd.to_datetime(cells, utc=True, errors="coerce", **options).dt.tz_localize(None)

    def unread(stamps: Any) -> Any:
        return cells[stamps.isna() & cells.notna()]

    if not len(unread(stamps := read(format="ISO8601"))):
        return stamps
    firsts = [calendar["first"]] if "first" in calendar else ["month", "day"]
    readings = {first: read(dayfirst=first == "day") for first in firsts}
    whole = {first: each for first, each in readings.items() if not len(unread(each))}
    if not whole:
        cell = min(map(unread, [stamps, *readings.values()]), key=len).iloc[0]
        raise UsageError(
            f"The time column {header!r} has {cell[:40]!r}, which is neither a number nor a date "
            "like the others."
        )
    if len(whole) == 2 and not whole["day"].equals(whole["month"]):
        raise UsageError(
            f"In {header!r}, {cells.dropna().iloc[0][:40]!r} may have the day or the month first. "
            "Write the dates as 2024-03-01."
        )
    first, stamps = next(iter(whole.items()))
    stamps.attrs["first"] = first
    return stamps
