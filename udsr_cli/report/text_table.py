"""Tables of text that both the terminal and the pages show, and the formats of their numbers."""

import math
from typing import NamedTuple


class Estimate(NamedTuple):
    """A value and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Cell(NamedTuple):
    text: str
    detail: str = ""  # an interval or a remark, shown small
    bar: Estimate | None = None  # from 0 to 1


class Row(NamedTuple):
    cells: list[Cell]
    configuration: int | None = None  # its index, for the colour that it has in the plots


class TextTable(NamedTuple):
    """One with no rows is not shown."""

    title: str
    note: str
    header: list[str]
    rows: list[Row]


def duration(seconds: float) -> str:
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def r2_text(r2: float | None) -> str:
    """With enough digits to tell a near miss from a perfect fit."""
    if r2 is None or r2 == -math.inf:
        return "undefined"
    if r2 > 0.9995:
        return "1" if r2 >= 1 - 1e-15 else f"1−{1 - r2:.0e}".replace("e-0", "e-")
    return f"{r2:.3f}" if r2 > -10 else f"{r2:.2g}"
