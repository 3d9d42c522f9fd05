"""Parsing times of day and stopwatch readings: 20:30, 8:30 PM, 26:00:00, 1:30.5."""

import re
from typing import NamedTuple

DAY = 86_400  # seconds

_CLOCK = re.compile(
    r"(?:(?P<days>\d{1,5}) days?,? )?"
    r"(?<![\d:])(?P<first>\d{1,6})"
    r"(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?|(?= ?[AaPp]\.? ?[Mm]))"
    r"(?![\d:])(?: ?(?P<half>[AaPp])\.? ?[Mm]\b\.?)?"
    r"(?: ?(?!OCT|SAT|SEPT)(?P<zone>Z|UTC|[A-Z]{1,4}T)\b)?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_HOURS = re.compile(r"(?<![a-z])(hh?|hrs?|hours?|clock)(?![a-z])", re.IGNORECASE)
_MINUTES = re.compile(r"(?<![a-z])(mm?:ss?|mins?|minutes?)(?![a-z])", re.IGNORECASE)


class TimeOfDay(NamedTuple):
    seconds: float = 0.0  # since midnight, in UTC if the cell gives its offset
    is_short: bool = False  # two bare numbers, which may also be minutes and seconds
    is_in_minutes: bool = False  # like 1:30.5
    zone: str = ""  # "UTC" if the offset is known, else the zone's name if there is one


def split_clock(cell: str) -> tuple[str, TimeOfDay | None]:
    """The rest of the cell, which may be a date, and the time that stood in it."""
    match = _CLOCK.search(cell)
    if match is None:
        return cell, None
    rest = f"{cell[: match.start()].removesuffix('T')} {cell[match.end() :]}".strip()
    first, second, third = (int(match[name] or 0) for name in ("first", "second", "third"))
    if match["half"]:
        if first > 12:
            return cell, None
        first = first % 12 + (12 if match["half"] in "Pp" else 0)
    is_in_minutes = bool(match["fraction"]) and not match["third"]  # only seconds have decimals
    if is_in_minutes:
        seconds: float = 60 * first + second
    else:
        seconds = 3600 * first + 60 * second + third
    seconds += DAY * int(match["days"] or 0) + float((match["fraction"] or "0").replace(",", "."))

    zone = match["zone"] or ""
    if match["sign"]:
        offset = 3600 * int(match["hours"]) + 60 * int(match["minutes"] or 0)
        seconds -= offset if match["sign"] == "+" else -offset
    if match["sign"] or zone in ("Z", "GMT"):
        zone = "UTC"
    is_short = not (zone or any(match.group("days", "third", "fraction", "half")))
    return rest, TimeOfDay(seconds, is_short, is_in_minutes, zone)


def leading_unit(header: str) -> str | None:
    """`hours` or `minutes`, if a header such as `time (mm:ss)` says what the 1 of 1:30 counts."""
    if _HOURS.search(header):
        return "hours"
    return "minutes" if _MINUTES.search(header) else None
