"""What one cell of text holds: a number in one of its spellings, a gap, or something else."""

import re
from collections.abc import Iterable

from udsr_cli.errors import UsageError

_GAPS = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "..", "?", "missing", "null", "none", "nil", "\\n"}
    | {"na", "n/a", "n.a.", "<na>", "nat", "nan", "-nan", "inf", "+inf", "-inf", "∞", "-∞"}
    | {"infinity", "+infinity", "-infinity", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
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


def is_gap(cell: str) -> bool:
    """Missing or infinite."""
    return cell.strip().lower() in _GAPS


def plain_number(cell: str, decimal: str) -> str | None:
    """The number in `cell`, spelled as `float` reads it. None if it holds none."""
    match = _NUMBERS[decimal].fullmatch(cell.strip().translate(_TO_ASCII))
    if match is None:
        return None
    whole = "".join(filter(str.isdigit, match["whole"] or ""))
    power = f"e{match['power']}" if match["power"] else ""
    return match["sign"] + whole + (match["part"] or "").replace(",", ".") + power


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    cell = cell.strip().translate(_TO_ASCII)
    return any(pattern.fullmatch(cell) for pattern in _NUMBERS.values())


def is_nearly_number(cell: str) -> bool:
    """Meant as a quantity, whether or not we can read it: 45%, $12, <0.01, 3 kg, (7)."""
    cell = cell.strip()
    return is_number(cell) or bool(_DECORATED.fullmatch(cell) and not _DATE.fullmatch(cell))


def decimal_mark(rows: Iterable[tuple[int, list[str]]], point_may_group: bool) -> str | None:
    """`point` or `comma`, from the first number that shows it. None if it makes no difference."""
    doubtful = None
    for line, cells in rows:
        for cell in cells:
            if cell.isdigit():
                continue
            point, comma = plain_number(cell, "point"), plain_number(cell, "comma")
            if (point is None) != (comma is None):
                return "point" if comma is None else "comma"
            if point != comma and doubtful is None and ("," in cell or point_may_group):
                doubtful = line, cell.strip()
    if doubtful is not None:
        line, cell = doubtful
        raise UsageError(
            f"Line {line} has {cell!r}, which may be {plain_number(cell, 'point')} or "
            f"{plain_number(cell, 'comma')}. Add decimal=point for the first, or decimal=comma."
        )
    return None
