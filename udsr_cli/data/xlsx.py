"""Reading an Excel workbook into columns."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from udsr_cli.data.cells import Stored
from udsr_cli.data.columns import Column, columns_of
from udsr_cli.data.layout import SAMPLE_LINES, NoTable, Row
from udsr_cli.data.settings import MAX_BYTES, TableSettings, check_size
from udsr_cli.errors import UsageError


def read_xlsx(
    path: Path, settings: TableSettings, notes: list[str], keep_text: bool
) -> list[Column]:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise UsageError(f"A workbook may unpack to at most {MAX_BYTES:,} bytes.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in _candidates(book, settings.sheet):
                with suppress(NoTable):
                    columns = columns_of(_rows(sheet), settings, notes, keep_text)
                    if settings.sheet is None and len(book.worksheets) > 1:
                        read = f"Read the sheet {sheet.title!r} of {_titles(book)}."
                        notes.insert(0, f"{read} sheet=NAME chooses another.")
                    return columns
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise UsageError(f"It is not an xlsx workbook, or it is damaged: {error}.") from None
    raise NoTable("It has no rows of numbers.")


def _candidates(book: Any, title: str | None) -> list[Any]:
    """The sheets to try. A cover sheet may hold a number or two, so it is the last resort."""
    if title is None:
        return sorted((s for s in book.worksheets if s.sheet_state == "visible"), key=_is_cover)
    if sheets := [sheet for sheet in book.worksheets if sheet.title == title]:
        return sheets
    raise UsageError(f"It has no sheet {title!r}. Its sheets are {_titles(book)}.")


def _titles(book: Any) -> str:
    return ", ".join(repr(sheet.title) for sheet in book.worksheets)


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
    if value is None:
        return ""
    return Stored(value) if isinstance(value, float) else str(value)
