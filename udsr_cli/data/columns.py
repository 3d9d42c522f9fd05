"""`Column`, and parsing rows of text into columns, a block at a time to save memory."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.cells import (
    Stored,
    harmless,
    is_gap,
    is_nearly_number,
    is_nondetect,
    is_value,
    plain_number,
    split_value,
)
from udsr_cli.data.layout import Row, find_table
from udsr_cli.data.settings import TableSettings, check_size
from udsr_cli.data.symbols import symbols_for
from udsr_cli.errors import UsageError

_BLOCK_CELLS = 100_000
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_COUNTERS = frozenset({"#", "id", "idx", "index", "no", "no.", "nr", "nr.", "row", "rownames"})


@dataclass(eq=False)
class Column:
    """One column of a file: its numbers and, where they are needed, its cells as text."""

    written: str  # the header as the file has it
    keep_text: bool = False  # a column with a stray cell keeps its text anyway
    blocks: list[NDArray[np.float64]] = field(default_factory=list)  # NaN where there is no number
    texts: list[NDArray] = field(default_factory=list)  # the same blocks as text, if kept
    quantities: int = 0  # cells that are numbers, or are meant to be
    words: int = 0  # other cells that are not gaps
    stray: tuple[int, str] | None = None  # the first line, and cell, with neither number nor gap
    repeats: bool = False  # whether it holds a few labels, each several times
    decimal: str = "point"

    def __post_init__(self) -> None:
        self.header = " ".join(self.written.split())

    @property
    def numeric(self) -> bool:
        return self.quantities > 0 and self.quantities >= self.words

    def values(self) -> NDArray[np.float64]:
        """The numbers, not finite for a gap. Raises UsageError if a cell is neither."""
        if self.stray is not None:
            raise self.not_a_number(*self.stray)
        return self.numbers

    def not_a_number(self, line: int, cell: str) -> UsageError:
        why = "is not a plain number. Correct or empty such cells, or choose other columns."
        side, parts = split_value(cell)
        if is_nondetect(cell):
            why = (
                "gives no number. In the target, write the limit itself, as in <0.05. "
                "Empty the cell if nothing was measured."
            )
        elif side and is_value(cell) and plain_number(parts[0], self.decimal):
            why = "is a limit. Only a target can have limits: no input, and no state with time."
        elif len(parts) > 1 and all(plain_number(part, self.decimal) for part in parts):
            why = "has an error. Only a target or an input can have errors, and not with time."
        return UsageError(
            f"Line {line} has {cell[:40]!r} in the column {self.header!r}, which {why}"
        )

    @cached_property
    def lines(self) -> NDArray[np.intp]:
        """Each row's line in its file. For data from no file, the rows count from 1."""
        return np.arange(1, len(self.numbers) + 1)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        whole = np.concatenate(self.blocks)
        self.blocks = np.split(whole, np.cumsum([len(block) for block in self.blocks])[:-1])
        return whole

    @property
    def cells(self) -> NDArray:
        """As they were written, if the text was kept."""
        return np.concatenate(self.texts)

    def harmless_texts(self) -> Iterator[Iterable[str]]:
        """The blocks of text, fit to be written out again."""
        for values, texts in zip(self.blocks, self.texts, strict=True):
            yield texts if np.isfinite(values).all() else list(map(harmless, texts))

    def add_numbers(self, values: NDArray[np.float64], cells: Sequence[str]) -> None:
        self.blocks.append(values)
        self.quantities += int(np.isfinite(values).sum())
        if self.keep_text:
            self.texts.append(np.array(cells, np.dtypes.StringDType()))

    def add_cells(self, lines: Sequence[int], cells: Sequence[str], decimal: str) -> None:
        self.decimal = decimal
        whole = "".join(cells)
        # `float` reads more than tables mean by a number: 1_000, and the digits of any script.
        if whole.isascii() and "_" not in whole and (decimal == "point" or "." not in whole):
            try:
                return self.add_numbers(np.array(cells, dtype=np.float64), cells)
            except ValueError:
                pass
        self.repeats |= 1 < len(set(cells)) <= len(cells) / 2
        plain = [plain_number(cell, decimal) for cell in cells]
        for line, cell, number in zip(lines, cells, plain, strict=True):
            if number is None and not is_gap(cell):
                self.stray = self.stray or (line, cell.strip())
                if is_nearly_number(cell):
                    self.quantities += 1
                else:
                    self.words += 1
        if self.stray and not self.keep_text:  # it may hold dates, limits or errors
            self.texts = [block.astype(np.dtypes.StringDType()) for block in self.blocks]
            self.keep_text = True
        return self.add_numbers(np.array([float(number or "nan") for number in plain]), cells)


def header_of(column: Column, columns: Sequence[Column]) -> str:
    return column.header or f"column {columns.index(column) + 1}"


def symbols_of(chosen: Sequence[Column], columns: Sequence[Column]) -> str:
    """The symbols of the `chosen` columns, joined by commas as a key takes them."""
    symbols = symbols_for([header_of(column, columns) for column in columns])
    return ",".join(symbols[columns.index(column)] for column in chosen)


def numeric_columns(free: Sequence[Column], columns: Sequence[Column]) -> list[Column]:
    """Those of the `free` columns that hold numbers, other than row numbers."""
    return [c for c in free if c.numeric and not _is_index(c, is_first=c is columns[0])]


def _is_index(column: Column, is_first: bool) -> bool:
    """Whether it numbers the rows. One with a name such as `t` or `n` is taken for an input."""
    unnamed = _UNNAMED.fullmatch(column.header)
    if column.stray or not (unnamed or column.header.lower() in _COUNTERS):
        return False
    values = column.numbers[np.isfinite(column.numbers)]
    if column.header.startswith("__index") or (unnamed and is_first):
        return bool((values % 1 == 0).all())
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def columns_of(
    rows: Iterable[Row],
    settings: TableSettings,
    notes: list[str],
    keep_text: bool,
    delimiter: str = ",",
    lines: int = 0,
) -> list[Column]:
    """The columns of the table among a file's `rows`. See `find_table` for the arguments.

    One decimal mark holds for the whole table. If it is not given, the numbers show it.
    """
    names, body = find_table(rows, settings, notes, keep_text, delimiter, lines)
    columns = [Column(name, keep_text or settings.needs_text) for name in names]
    headers = [column.header for column in columns]
    by_name = zip(headers, symbols_for(headers), strict=True)
    # The label of plot 1.2 says nothing of the decimal mark.
    labels = [
        place for place, both in enumerate(by_name) if any(map(settings.is_group_column, both))
    ]
    count = 0
    decimal = settings.decimal
    line_blocks = [np.empty(0, np.intp)]
    while block := list(islice(body, _BLOCK_CELLS // len(names))):
        count += len(block)
        check_size(count, len(names))
        decimal = decimal or decimal_mark(block, delimiter, labels)
        numbers, cells = zip(*block, strict=True)
        for column, down in zip(columns, zip(*cells, strict=True), strict=True):
            column.add_cells(numbers, down, decimal or "point")
        line_blocks.append(np.array(numbers, np.intp))
    every_line = np.concatenate(line_blocks)
    for column in columns:
        column.lines = every_line
    return columns


def decimal_mark(rows: Sequence[Row], delimiter: str, labels: Collection[int]) -> str | None:
    """`point` or `comma`, from the first number that shows it. None if it makes no difference."""
    doubtful: dict[tuple[int, bool], tuple[int, str, str, str]] = {}
    whole = set()
    shown = None
    for line, cells in rows:
        for place, cell in enumerate(cells):
            if place in labels or cell.strip(" -").isdigit():
                whole.add(place)
                continue
            for part in [cell] if isinstance(cell, Stored) else split_value(cell)[1]:
                if (point := plain_number(part, "point")) == (comma := plain_number(part, "comma")):
                    continue
                if point is None or comma is None:
                    shown = shown or ("point" if comma is None else "comma")
                else:
                    doubtful.setdefault((place, "," in part), (line, cell.strip(), point, comma))
        # Between semicolons, 1.2 may number a sample and leave 1,250 in doubt.
        if shown == "comma" or (shown and delimiter != ";"):
            return shown
    for (place, has_comma), (line, cell, point, comma) in doubtful.items():
        # Semicolons come from places that write 1.200 for 1200. A fixed format writes no bare 950.
        may_group = delimiter == ";" or (delimiter != "," and place in whole)
        if has_comma or (may_group and not shown):
            raise UsageError(
                f"Line {line} has {cell!r}, which may be {point} or {comma}. "
                "Add decimal=point for the first, or decimal=comma."
            )
    return "point" if doubtful else shown
