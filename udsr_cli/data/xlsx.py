"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from udsr_cli.data.cells import Stored
from udsr_cli.data.columns import Column, gather
from udsr_cli.data.layout import SAMPLE_LINES, NoTable, Row, find_table
from udsr_cli.data.settings import MAX_BYTES, FileSettings, check_size
from udsr_cli.errors import UsageError


def read_xlsx(
    path: Path, settings: FileSettings, notes: list[str], keep_text: bool
) -> list[Column]:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise UsageError(f"A workbook may unpack to at most {MAX_BYTES:,} bytes.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return _read_book(book, settings, notes, keep_text)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise UsageError(f"It is not an xlsx workbook, or it is damaged: {error}.") from None


def _read_book(
    book: Any, settings: FileSettings, notes: list[str], keep_text: bool
) -> list[Column]:
    titles = ", ".join(repr(sheet.title) for sheet in book.worksheets)
    if settings.sheet is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    elif not (sheets := [sheet for sheet in book.worksheets if sheet.title == settings.sheet]):
        raise UsageError(f"It has no sheet {settings.sheet!r}. Its sheets are {titles}.")
    # A cover sheet may hold a number or two, so it is the last resort.
    for sheet in sorted(sheets, key=_is_cover):
        try:
            names, body = find_table(
                _rows(sheet),
                settings.header,
                notes,
                keep_text,
                grouped=settings.labeller is not None,
            )
        except NoTable:
            continue
        if settings.sheet is None and len(book.worksheets) > 1:
            notes.append(f"Read the sheet {sheet.title!r} of {titles}. sheet=NAME chooses another.")
        return gather(
            names, body, settings.decimal, ",", keep_text or settings.needs_text, settings.labeller
        )
    raise NoTable("It has no rows of numbers.")


def _top(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return islice(sheet.iter_rows(values_only=True), SAMPLE_LINES)


def _is_cover(sheet: Any) -> bool:
    numeric = (row for row in _top(sheet) if sum(isinstance(v, int | float) for v in row) > 1)
    return not any(islice(numeric, 1, 2))


def _rows(sheet: Any) -> Iterator[Row]:
    """Rows of one width, without the empty ones that formatting leaves below a table."""
    used: set[int] = set()
    for row in _top(sheet):
        used.update(i for i, value in enumerate(row) if value is not None)
        check_size(0, len(used))
    left, right = min(used, default=0), max(used, default=0) + 1
    last = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in row[left:right]]
        if any(cells):
            yield from ((empty, []) for empty in range(last + 1, line))
            yield line, cells + [""] * (right - left - len(cells))
            last = line


def _text(value: Any) -> str:
    return Stored(value) if isinstance(value, float) else "" if value is None else str(value)
