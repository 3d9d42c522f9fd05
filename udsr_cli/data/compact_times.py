"""Recognising dates and times that are written as one whole number, such as 20240301."""

from datetime import datetime

import numpy as np

from udsr_cli.data.clocks import DAY
from udsr_cli.data.dates import parsed
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

_YEARS = range(1800, 2200)
# By the number of digits: each form, and how it is written with its parts set apart.
_WITH_CENTURY = {
    6: {"%Y%m": "%Y-%m"},
    8: {"%Y%m%d": "%Y-%m-%d", "%d%m%Y": "%d/%m/%Y", "%m%d%Y": "%m/%d/%Y"},
    10: {"%Y%m%d%H": "%Y-%m-%d %H:00"},
    12: {"%Y%m%d%H%M": "%Y-%m-%d %H:%M"},
    14: {"%Y%m%d%H%M%S": "%Y-%m-%d %H:%M:%S"},
}


def spelled_out(numbers: Floats) -> list[str] | None:
    """The finite `numbers` as dates with separators, if every one is a date with its century.

    Few numbers are dates, so a whole column of them is none by chance.
    """
    if not _are_whole(numbers):
        return None
    width = len(f"{numbers.max():.0f}")
    width += width % 2  # a number has lost its leading zero
    for form, spelling in _WITH_CENTURY.get(width, {}).items():
        if stamps := _read_all(numbers, form, width):
            return [stamp.strftime(spelling) for stamp in stamps]
    return None


def check_is_plain(numbers: Floats, header: str) -> None:
    """Refuse finite `numbers` that jump just where a clock or a calendar would: 830, 900, 930."""
    if not _are_whole(numbers):
        return
    distinct = numbers[np.sort(np.unique(numbers, return_index=True)[1])]
    if len(distinct) < 5 or _is_even(np.diff(np.sort(distinct))):
        return
    for form, width in (("%H%M", 4), ("%H%M%S", 6)):
        if (stamps := _read_all(distinct, form, width)) and _is_even(_steps(stamps) % DAY):
            raise UsageError(
                f"{header!r} holds numbers such as {distinct[1]:.0f}, which step evenly only as "
                "times on a clock. Write them as 14:30:00, or count them in one unit."
            )
    if distinct.min() >= 100_000 and len(np.unique(distinct // 100)) > 1:
        for form in ("%y%m%d", "%d%m%y", "%m%d%y"):
            if _read_all(distinct, form, 6):
                raise UsageError(
                    f"{header!r} holds numbers such as {distinct[0]:.0f}, which may all be dates. "
                    "Write dates as 2024-03-01, and count other times from the first."
                )


def _are_whole(numbers: Floats) -> bool:
    return len(numbers) > 0 and numbers.min() >= 0 and not (numbers % 1).any()


def _is_even(steps: Floats) -> bool:
    return bool((steps == steps[0]).all())


def _steps(stamps: list[datetime]) -> Floats:
    return np.diff([(stamp - stamps[0]).total_seconds() for stamp in stamps])


def _read_all(numbers: Floats, form: str, width: int) -> list[datetime] | None:
    """None unless each number, padded with zeros, is exactly a date or a time in this form."""
    stamps = list(parsed((f"{number:0{width}.0f}" for number in numbers), form))
    written = [int(stamp.strftime(form)) for stamp in stamps if stamp.year in _YEARS]
    return stamps if np.array_equal(written, numbers) else None
