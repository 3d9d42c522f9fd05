"""Reading delimited text into columns: CSV, TSV or space-separated, plain or in gzip."""

import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from udsr_cli.data.cells import is_number, is_value
from udsr_cli.data.columns import Column, columns_of
from udsr_cli.data.dates import is_date
from udsr_cli.data.layout import SAMPLE_LINES, Row, usual_width
from udsr_cli.data.settings import MAX_BYTES, TableSettings, check_size
from udsr_cli.errors import UsageError

_DELIMITERS = ("\t", ";", ",", "|", " ")
_BLOCK_BYTES = 1 << 20
_NEXT_NUMBER = re.compile(r"[\t;,| ]-?\d")
_WORD = re.compile(r'"([^"]*)"|(\S+)')


def read_text(
    path: Path, settings: TableSettings, notes: list[str], keep_text: bool
) -> list[Column]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    lines = 0
    if path.is_file():  # a pipe can be read only once
        with opener(path, "rb") as raw:
            lines = _count_lines(iter(lambda: raw.read(_BLOCK_BYTES), b""))
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            head = list(islice(file, SAMPLE_LINES + (settings.header or 0)))
            delimiter = _delimiter(head, settings.header or 0)
            if delimiter == "," and settings.decimal == "comma" and '"' not in "".join(head):
                delimiter = ";"  # one column, whose commas are decimal marks
            # Spaces belong to a cell, unless they would hide its opening quote.
            padded = any(re.search(f'(^|[{delimiter}]) +"', line) for line in head if ' "' in line)
            rows = _split(chain(head, file), delimiter, padded)
            return columns_of(rows, settings, notes, keep_text, delimiter, lines)
    except UnicodeDecodeError:
        raise UsageError("It is not UTF-8 text. Save it as CSV UTF-8, xlsx or Parquet.") from None


def _count_lines(blocks: Iterable[bytes]) -> int:
    """Count the lines and check the limits, which is a hundred times quicker than parsing."""
    size, lines, block = 0, 0, b""
    for block in blocks:
        ends = block.count(b"\n") or block.count(b"\r")
        size, lines = size + len(block), lines + ends
        check_size(lines - SAMPLE_LINES, 1)
        if size > MAX_BYTES or (len(block) == _BLOCK_BYTES and not ends):
            raise UsageError("A table may have at most 1 GB of text, and 1 MB in a line.")
    return lines + (not block.endswith((b"\n", b"\r")))


def _split(lines: Iterable[str], delimiter: str, padded: bool = True) -> Iterator[Row]:
    if delimiter == " ":
        for number, line in enumerate(lines, 1):
            yield number, [a or b for a, b in _WORD.findall(line)] if '"' in line else line.split()
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded)
    start = 1
    for cells in reader:
        # A stray quote would swallow the rows below it, and leave a table that looks whole.
        if reader.line_num > start and "".join(cells).count(delimiter) >= max(len(cells) - 1, 2):
            swallowed = re.split(f"[{delimiter}\r\n]", "".join(cells))
            if sum(map(is_number, swallowed)) > 1:
                raise UsageError(f"Line {start} opens a quote that it does not close.")
        yield start, cells
        start = reader.line_num + 1


def _is_plainly_date(cell: str) -> bool:
    """Not numbers that are set apart by a delimiter, as in `1 2 2024`."""
    return is_date(cell) and not all(map(is_value, re.split(r"[\s;,|]+", cell.strip())))


def _delimiter(head: list[str], header: int) -> str:
    """The one that leaves most of the text as numbers, in rows of one width."""
    lines = [line for line in head[header:] if line.strip()][-20:]
    # Far too many numbers in a line, by any delimiter, would make what follows slow.
    counts = (len(_NEXT_NUMBER.findall(line[:100_000])) for line in lines)
    check_size(0, min(counts, default=0) // 4)

    def score(delimiter: str) -> tuple[bool, int]:
        rows = [cells for line in lines for _, cells in _split([line], delimiter)]
        rows = [cells for cells in rows if any(map(is_value, cells))]
        if not rows:
            return False, 0
        width = usual_width(rows)
        numbers = (c for cells in rows if len(cells) == width for c in cells if is_value(c))
        return width > 1, sum(map(str.isdigit, "".join(numbers)))

    def fits_a_header(delimiter: str) -> bool:
        rows = [cells for line in head for _, cells in _split([line], delimiter)]
        widths = {len(cells) for cells in rows if not any(map(is_value, cells))}
        data = [cells for cells in rows if any(map(is_value, cells))]
        return bool(data) and usual_width(data) in widths - {1}

    best = max(_DELIMITERS, key=score)
    names = head[max(header - 1, 0)] if lines else ""
    if names and not re.search(r"\d", names) and not fits_a_header(best):
        # A table to predict from may hold only dates and labels, or one column such as 1 ± 0.1.
        if all(map(is_value, lines[1:])) and not all(map(is_number, lines[1:])):
            return "\t"
        delimiter = next((each for each in "\t;,|" if each in names), "\t")
        ((_, cells),) = _split(lines[-1:], delimiter)
        if any(map(_is_plainly_date, cells)) and not any(map(is_value, cells)):
            return delimiter
    if best == " " and not fits_a_header(" "):  # the spaces may stand in dates: 14 Jan 2023 20:00
        return next(filter(fits_a_header, _DELIMITERS), " ")
    # `1,5 100` is 1.5 and 100, not 1 and 5100, unless commas also stand between words.
    spaced = best == "," and score(" ") == score(",") and not re.search(r"\D,|,\D", "".join(head))
    return " " if spaced else best
