"""Reading a file into columns, with the reader that its suffix calls for."""

import csv
import zlib
from itertools import groupby
from pathlib import Path

from udsr_cli.data.columns import Column
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.table import check_distinct
from udsr_cli.errors import UsageError


def read_columns(
    path: Path | str, settings: TableSettings, keep_text: bool = False
) -> tuple[list[Column], list[str]]:
    """Every column of the file, and what was skipped in it, in sentences.

    With `keep_text` the table can be written out again: each cell is kept, and each labelled row.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from udsr_cli.data.xlsx import read_xlsx as read
    elif settings.sheet is not None:
        raise UsageError(f"sheet is for xlsx files, and {path} is not one.")
    elif suffix in (".parquet", ".pq"):
        from udsr_cli.data.parquet import read_parquet as read
    else:
        from udsr_cli.data.text import read_text as read
    notes: list[str] = []
    try:
        columns = read(path, settings, notes, keep_text)
        _merge_repeated_headers(columns, notes)
        check_distinct([column.header for column in columns if column.header])
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (EOFError, zlib.error, csv.Error) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from None
    except UsageError as error:
        raise UsageError(f"Cannot read {path}. {error}") from None
    return columns, notes


def _merge_repeated_headers(columns: list[Column], notes: list[str]) -> None:
    """Prism may repeat a data set's title over its replicates, which are the last columns."""
    for header, run in groupby(columns[:0:-1], lambda column: column.header):
        *later, _ = run
        if header and not later:
            break
        if header:
            notes.append(f"Took the {len(later) + 1} headers {header!r} for one merged header.")
        for column in later:
            column.header = ""
