"""A file to a `Table`: which columns serve for what, and which rows are whole."""

import csv
import difflib
import re
import unicodedata
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.settings import FileSettings, TableSettings
from udsr_cli.data.summaries import summary_rows
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table, check_distinct, table_from_arrays
from udsr_cli.errors import UsageError

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*[^\W\d]\D*")
_COUNTERS = frozenset({"#", "id", "idx", "index", "no", "no.", "nr", "nr.", "row", "rownames"})


def read_table(path: Path | str, settings: TableSettings) -> Table:
    return select_table(*read_columns(path, settings), settings)


def select_table(columns: list[Column], notes: list[str], settings: TableSettings) -> Table:
    weighing = settings.weights or settings.errors
    weigher = None if weighing is None else column_named(weighing, columns)
    named = [column_named(name, columns) for name in settings.inputs or ()]
    free = [column for column in columns if column is not weigher and column not in named]
    usable = [column for column in free if column.numeric and not _is_index(column, columns)]

    if settings.target is not None:
        target = column_named(settings.target, columns)
    elif not (choice := [column for column in free if column.header == "target"] or usable):
        raise UsageError("The table has no column of numbers left to be the target.")
    else:
        target = choice[-1]
        if target.header != "target":
            _check_is_last(target, free)
    inputs = named or [column for column in usable if column is not target]
    used = [*inputs, target, *([weigher] if weigher else [])]
    for column in used:
        if used.count(column) > 1:
            raise UsageError(
                f"The column {_name(column, columns)!r} is chosen twice. It can be only one of "
                "the target, an input and the weights."
            )
    if not named:
        notes += [_left_out(column, columns) for column in free if column not in used]
    if not inputs:
        reason = (
            f"The table has no column of numbers beside the target, {_name(target, columns)!r}."
        )
        raise UsageError(" ".join([reason, *filter(None, notes)]))

    headers = [_name(column, columns) for column in used]
    whole = _whole_rows(used, headers, notes)
    # Three columns are proof enough, and keep a large table's check quick.
    last = np.column_stack([column.values() for column in [*inputs, target][-3:]])
    for row in summary_rows(last, labelled=any(column.stray for column in columns)):
        whole[row] = False
        notes.append(f"Skipped row {row + 1} ({last[row, -1]:g}), the sum or mean of other rows.")
    weights = None
    if weigher is not None:
        weights = _multipliers(weigher, errors=settings.errors is not None)
        if zero := int((weights[whole] == 0).sum()):
            notes.append(f"Dropped {_rows(zero)} with a weight of 0.")
        whole &= weights != 0
        weights = weights[whole]
    X = np.empty((int(whole.sum()), len(inputs)))
    for i, column in enumerate(inputs):
        X[:, i] = column.values()[whole]
    y, count = target.values()[whole], len(inputs)
    return table_from_arrays(X, y, headers[:count], headers[count], weights, [*filter(None, notes)])


def read_columns(
    path: Path | str, settings: FileSettings, keep_text: bool = False
) -> tuple[list[Column], list[str]]:
    """Every column of the file, and what was skipped in it, in sentences."""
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
        check_distinct([column.header for column in columns if column.header])
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (EOFError, zlib.error, csv.Error) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from None
    except UsageError as error:
        raise UsageError(f"Cannot read {path}. {error}") from None
    return columns, notes


def column_named(name: str, columns: Sequence[Column]) -> Column:
    """The column with this header, or else with this symbol."""
    headers = [_name(column, columns) for column in columns]
    canonical = [unicodedata.normalize("NFC", header) for header in headers]
    wanted = unicodedata.normalize("NFC", " ".join(name.split()))
    for names in (canonical, symbols_for(headers)):
        if wanted in names:
            return columns[names.index(wanted)]
    close = difflib.get_close_matches(name, headers, n=1)
    listed = ", ".join(map(repr, headers[:30])) + ", ..." * (len(headers) > 30)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed}."
    raise UsageError(f"The table has no column {name!r}. {hint}")


def _name(column: Column, columns: Sequence[Column]) -> str:
    return column.header or f"column {columns.index(column) + 1}"


def _is_index(column: Column, columns: Sequence[Column]) -> bool:
    """Row numbers. A column with another name, such as `t` or `n`, may well be an input."""
    unnamed = _UNNAMED.fullmatch(column.header)
    if not column.numeric or column.stray or not (unnamed or column.header.lower() in _COUNTERS):
        return False
    values = column.values()
    values = values[np.isfinite(values)]
    if column.header.startswith("__index") or (unnamed and column is columns[0]):
        return bool((values % 1 == 0).all())
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _check_is_last(target: Column, columns: list[Column]) -> None:
    """Labels and dates may follow the default target. Spoilt measurements may be the target."""
    for column in columns[columns.index(target) + 1 :]:
        if column.stray and (column.quantities or _WITH_UNIT.fullmatch(column.stray[1])):
            raise UsageError(
                f"Line {column.stray[0]} has {column.stray[1][:40]!r} in the column "
                f"{column.header!r}. If that is the target, correct or empty such cells. "
                "If not, name the target with target=."
            )


def _left_out(column: Column, columns: Sequence[Column]) -> str:
    name = _name(column, columns)
    if column.stray is not None:
        return f"Left out {name!r}, which holds text or dates such as {column.stray[1][:40]!r}."
    if column.numeric:
        return f"Left out {name!r}, which numbers the rows."
    return f"Left out {name!r}, which has no values." if column.header else ""


def _whole_rows(used: Sequence[Column], headers: Sequence[str], notes: list[str]) -> np.ndarray:
    present = [np.isfinite(column.values()) for column in used]
    whole = np.logical_and.reduce(present)
    if not whole.all():
        gaps = [(h, int((~p).sum())) for h, p in zip(headers, present, strict=True) if not p.all()]
        worst = sorted(gaps, key=lambda gap: -gap[1])[:5]
        where = ", ".join(f"{count:,} in {header!r}" for header, count in worst)
        dropped = f"{int((~whole).sum()):,} of {_rows(len(whole))}"
        notes.append(f"Dropped {dropped} for missing or infinite values: {where}.")
    return whole


def _multipliers(column: Column, errors: bool) -> np.ndarray:
    values = column.values()
    wrong = np.flatnonzero(np.isfinite(values) & (values <= 0 if errors else values < 0))
    if len(wrong):
        rule = "Errors must be above 0" if errors else "Weights must be 0 or more"
        raise UsageError(
            f"{rule}, but {column.header!r} has {values[wrong[0]]:g} in row {wrong[0] + 1}."
        )
    with np.errstate(all="ignore"):
        return 1 / values if errors else np.sqrt(values)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
