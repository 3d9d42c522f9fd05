"""Parsing one cell of text: a number in its many spellings, a gap, a limit such as <3."""

import re

_GAPS = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "..", "?", "missing", "null", "none", "nil", "\\n"}
    | {"na", "n/a", "n.a.", "<na>", "nat", "nan", "-nan", "inf", "+inf", "-inf", "∞", "-∞"}
    | {"infinity", "+infinity", "-infinity", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
)
# The gaps that can be no name either: "none" and "-" may well name a treatment, and Na is sodium.
MISSING = frozenset(
    {"NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"}
)
_TO_ASCII = str.maketrans("−–－＋．，０１２３４５６７８９", "---+.,0123456789")
_SPACERS = " \u00a0\u202f\u2009'’"


def _pattern(decimal: str, groupers: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{groupers}]\d{{3}})+"
    part = r"\.\d*" if decimal == "." else r",\d+"
    return re.compile(
        rf"(?P<sign>[+-]?)(?=[{decimal}]?\d)(?P<whole>{whole})?"
        rf"(?P<part>{part})?(?:[eEdD](?P<power>[+-]?\d+))?",  # D is Fortran's exponent
        re.ASCII,
    )


_NUMBERS = {"point": _pattern(".", "," + _SPACERS), "comma": _pattern(",", "." + _SPACERS)}
_DIGITS = r"\d[\d.,'’\s]*(?:[eE][+-]?\d+)?"
_DECORATED = re.compile(
    rf"[<>≤≥~≈(]?\s*[+-]?[$€£¥]?\s*[+-]?{_DIGITS}(?:\)|-|\s*[%‰$€£¥°*]\D*|\s*±.*|\s[^\d\s]+)?"
)
_DATE = re.compile(
    r"\d{1,2}\.\d{1,2}\.\d{2,4}( .*)?"
    r"|\d+\.? ((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.?|[ap]m)",
    re.IGNORECASE,
)
_LIMIT = re.compile(r"(?:(?P<below><=?|[≤≦＜])|>=?|[≥≧＞])(?P<number>.+)")
_PLUS_MINUS = re.compile(r"±|\+ ?/? ?[-−]")
_NONDETECT = re.compile(
    r"[<>≤≥]=?\s*[^\W\d].*|n\.?/?d\.?|b[dlq][dlq]|[ab]?[lu]?lo[dq]|(not? |un)detect.*|below .*",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


class Stored(str):
    """A number that its file holds as a number, so that its point is never in doubt."""


def is_gap(cell: str) -> bool:
    """Missing or infinite."""
    return cell.strip().lower() in _GAPS


def plain_number(cell: str, decimal: str) -> str | None:
    """The number in `cell`, spelled as `float` reads it. None if it holds none."""
    if isinstance(cell, Stored):
        return cell
    match = _NUMBERS[decimal].fullmatch(cell.strip().translate(_TO_ASCII))
    if match is None:
        return None
    whole = "".join(filter(str.isdigit, match["whole"] or ""))
    power = f"e{match['power']}" if match["power"] else ""
    return match["sign"] + whole + (match["part"] or "").replace(",", ".") + power


def is_number(cell: str) -> bool:
    """Whether it is a number, with either decimal mark."""
    cell = cell.strip().translate(_TO_ASCII)
    return any(pattern.fullmatch(cell) for pattern in _NUMBERS.values())


def split_value(cell: str) -> tuple[int, list[str]]:
    """-1 for <3, 1 for >3 and else 0, and the text of the number and of any error after a ±."""
    if limit := _LIMIT.fullmatch(cell.strip()):
        return -1 if limit["below"] else 1, [limit["number"]]
    return 0, _PLUS_MINUS.split(cell, maxsplit=1)


def is_value(cell: str) -> bool:
    """A number, a limit, or a number with its error."""
    return all(map(is_number, split_value(cell)[1]))


def is_nondetect(cell: str) -> bool:
    """A limit without its number, such as <LOD, BLQ or ND."""
    return _NONDETECT.fullmatch(cell.strip()) is not None


def is_nearly_number(cell: str) -> bool:
    """Meant as a quantity, whether or not we can read it: 45%, $12, <0.01, 3 kg, (7)."""
    cell = cell.strip()
    return is_value(cell) or bool(_DECORATED.fullmatch(cell) and not _DATE.fullmatch(cell))


def harmless(cell: str) -> str:
    """The cell, escaped so that neither a spreadsheet nor a terminal will run it."""
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not (is_number(cell) or is_gap(cell))
    escaped = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", cell)
    return f"'{escaped}" if runs else escaped
