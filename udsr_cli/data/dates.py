"""Parsing calendar dates. Every known form is tried, so that an ambiguous date is noticed.

Nothing is taken from today's date. A year of two digits lies from 1969 to 2068, as in POSIX.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from udsr_cli.data.clocks import split_clock
from udsr_cli.errors import UsageError

LEAP_YEAR = 2000  # in which dates with no year are put, so that 29 February is one
ADVICE = "Write the dates as 2024-03-01."

# Each form for `strptime`, with what comes first in it where that can be in doubt.
_FORMS = {
    "%Y %m %d": None,
    "%Y %b %d": None,
    "%d %b %Y": None,
    "%b %d %Y": None,
    "%d %b %y": None,
    "%b %d %y": None,
    "%Y %m": None,
    "%Y %b": None,
    "%m %Y": None,
    "%b %Y": None,
    "%d %b": None,
    "%b %d": None,
    "%b %y": None,
    "%d %m %Y": "day",
    "%m %d %Y": "month",
    "%d %m %y": "day",
    "%m %d %y": "month",
    "%y %m %d": "year",
    "%d %m": "day",
    "%m %d": "month",
}
_FILLER = re.compile(r"st|nd|rd|th|of|at|(mon|tue|wed|thu|fri|sat|sun).*")


class Dates(NamedTuple):
    days: dict[str, datetime]  # by cell
    form: str

    @property
    def has_year(self) -> bool:
        return "%y" in self.form.lower()

    @property
    def first(self) -> str | None:
        """`day`, `month` or `year`, if the form is one of those that can be confused."""
        return _FORMS[self.form]


def read_dates(cells: Sequence[str], header: str, first: str | None = None) -> Dates:
    """`cells` must all be in one form. `first` decides between forms that all fit."""
    cells = list(dict.fromkeys(cells))
    words = list(map(_words, cells))
    tried = [Dates(dict(zip(cells, parsed(words, form), strict=False)), form) for form in _FORMS]
    whole = [dates for dates in tried if len(dates.days) == len(cells)]
    if not whole:
        raise not_a_time(header, cells[max(len(dates.days) for dates in tried)])
    readings = [dates for dates in whole if first and dates.first == first]
    readings = readings or [dates for dates in whole if _is_plausible(dates, whole)]
    for other in readings[1:]:
        if other.days != readings[0].days:
            cell = next(cell for cell in cells if other.days[cell] != readings[0].days[cell])
            doubt = f"have the {readings[0].first} or the {other.first} first"
            if readings[0].has_year != other.has_year:
                doubt = "end in the day or the year"
            raise UsageError(f"In {header!r}, {cell[:40]!r} may {doubt}. {ADVICE}")
    if "%y" in readings[0].form:
        _check_century(readings[0], header)
    return readings[0]


def _check_century(dates: Dates, header: str) -> None:
    """Refuse years of two digits that lie closer together in other centuries: 67, 68, 69."""
    years = sorted({day.year for day in dates.days.values()})
    if any(b - a > years[0] + 100 - years[-1] for a, b in pairwise(years)):
        raise UsageError(
            f"In {header!r}, years of two digits leave the century open: {years[-1] % 100:02} may "
            f"be {years[-1] - 100} or {years[-1]}. {ADVICE}"
        )


def is_date(cell: str) -> bool:
    """Whether it is one, with its year, in some form. A time of day may follow."""
    words = [_words(split_clock(cell)[0])]
    return any(any(parsed(words, form)) for form in _FORMS if "%y" in form.lower())


def not_a_time(header: str, cell: str) -> UsageError:
    return UsageError(
        f"The column {header!r} has {cell[:40]!r}, which is neither a number nor a date or "
        "time like the others. Write dates as 2024-03-01, and times as 14:30."
    )


def _words(cell: str) -> str:
    """`Friday, March 1st 2024` as `mar 1 2024`."""
    words = re.findall(r"\d+|[^\W\d_]+", cell.lower())
    return " ".join(w if w.isdigit() else w[:3] for w in words if not _FILLER.fullmatch(w))


def parsed(texts: Iterable[str], form: str) -> Iterator[datetime]:
    """By `strptime`, up to the first text that is not in this form."""
    with suppress(ValueError):
        for text in texts:
            if "%y" in form.lower():
                yield datetime.strptime(text, form)
            else:
                yield datetime.strptime(f"{text} {LEAP_YEAR}", f"{form} %Y")


def _is_plausible(dates: Dates, readings: list[Dates]) -> bool:
    """Whether to keep this among several `readings`. Days also parse as two-digit years."""
    if len(readings) == 1:
        return True
    if dates.form == "%y %m %d":  # 15/03/24 and 16/03/24 are a day apart, and not a year
        return all(_span(dates) < _span(other) for other in readings if other is not dates)
    if dates.form == "%b %y":  # and so are Mar-15 and Mar-16
        return all(a.month != b.month for a, b in pairwise(dates.days.values()))
    return True


def _span(dates: Dates) -> int:
    return (max(dates.days.values()) - min(dates.days.values())).days
