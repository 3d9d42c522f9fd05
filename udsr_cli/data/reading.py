"""A file to its columns, and which of them serve for what in a `Table`."""

import csv
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from udsr_cli.data.columns import Column, header_of, measurements, symbols_of
from udsr_cli.data.days import holds_compact_dates, holds_dates
from udsr_cli.data.labels import hints, joined_labels, labels_of
from udsr_cli.data.settings import BY_HEADER, LABEL_JOINER, TableSettings, as_list
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table, check_distinct
from udsr_cli.data.table_rows import Roles, table_of_roles
from udsr_cli.data.target import BOTH_SIDES, choose_target
from udsr_cli.errors import UsageError
from udsr_cli.wording import did_you_mean, listed


def read_table(path: Path | str, settings: TableSettings) -> Table:
    return select_table(*read_columns(path, settings), settings)


def select_table(columns: list[Column], notes: list[str], settings: TableSettings) -> Table:
    """The columns that `settings` choose, in the rows where all of them have a value.

    `notes` are those of `read_columns`, and what is left out here is added to them.
    """
    weigher = optional_column(settings.weights or settings.errors, columns)
    divisor = optional_column(settings.trials or settings.exposure, columns)
    groups = as_list(settings.group)
    by_header = BY_HEADER in groups and all(c.header != BY_HEADER for c in columns)
    labellers = [column_named(n, columns) for n in groups if not (by_header and n == BY_HEADER)]
    pairs = settings.input_errors.items()
    errors = {column_named(x, columns): column_named(dx, columns) for x, dx in pairs}
    named = [column_named(name, columns) for name in settings.inputs or ()]
    aside = [weigher, divisor, *labellers, *set(errors.values())]
    free = [column for column in columns if column not in (*aside, *named)]
    targets = [column_named(name, columns) for name in as_list(settings.target)]
    target = choose_target(columns, free, named, targets, weigher, by_header, settings.is_binary)
    name = target.name(columns)
    for column in set(target.columns) & set(named):
        raise UsageError(
            f"The target {header_of(column, columns)!r} is also an input. {BOTH_SIDES}"
        )
    free = [column for column in free if column not in (*target.columns, *target.related)]
    inputs = named or measurements(free, columns) or _only_dates(free, columns)
    roles = "the target, an input, the weights or errors, the trials or exposure, and the group"
    check_chosen_once([*inputs, *target.columns, *aside], columns, roles)
    notes += target.notes(columns)
    if not named:
        notes += left_out([column for column in free if column not in inputs], columns)
    if not groups:
        notes += hints([column for column in free if not (column in inputs and column.stray)])
    if not inputs:
        reason = f"The table has no column of numbers beside the target, {name!r}."
        raise UsageError(" ".join([reason, *notes]))
    for column in errors.keys() - inputs:
        raise UsageError(f"input_errors names {column.header!r}, which is not among the inputs.")
    # Beside other inputs, numbers such as 20240301 stay numbers unless they are asked for.
    is_asked = named or len(inputs) == 1
    dates = [c for c in inputs if holds_dates(c) or (is_asked and holds_compact_dates(c))]
    chosen = Roles(name, target.sets, inputs, dates, errors, weigher, divisor, labellers)
    return table_of_roles(chosen, columns, notes, settings)


def _only_dates(free: list[Column], columns: list[Column]) -> list[Column]:
    """The input of a table that has no other: its column of dates, if it has one."""
    dates = list(filter(holds_dates, free))
    if len(dates) > 1:
        raise UsageError(
            f"The table has several columns of dates, {listed([c.header for c in dates])}. "
            f'Name the inputs, as in "inputs=[{symbols_of(dates[:1], columns)}]".'
        )
    return dates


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


def column_named(name: str, columns: Sequence[Column]) -> Column:
    """The column with this header, or else with this symbol."""
    headers = [header_of(column, columns) for column in columns]
    canonical = [unicodedata.normalize("NFC", header) for header in headers]
    wanted = unicodedata.normalize("NFC", " ".join(name.split()))
    for names in (canonical, symbols_for(headers)):
        if wanted in names:
            return columns[names.index(wanted)]
    if wanted[:1] + wanted[-1:] == "[]":  # a list of one
        return column_named(wanted[1:-1].strip(" '\""), columns)
    hint = did_you_mean(name, headers) or f"It has {listed(headers, 30)}."
    raise UsageError(f"The table has no column {name!r}. {hint}")


def optional_column(name: str | None, columns: Sequence[Column]) -> Column | None:
    return None if name is None else column_named(name, columns)


def label_column(names: Sequence[str], columns: Sequence[Column]) -> Column | None:
    """The labels in the columns of these `names`, as one column. None if there are no names."""
    parts = [column_named(name, columns) for name in names]
    if len(parts) < 2:
        return parts[0] if parts else None
    header, labels = joined_labels([(header_of(c, columns), labels_of(c)) for c in parts])
    joined = Column(header, keep_text=True)
    joined.add_cells(parts[0].lines.tolist(), labels.tolist(), "point")
    return joined


def labels_again(header: str | None, columns: Sequence[Column]) -> Column | None:
    """A later table's labels, by the `header` that a run gave them. None if it has none."""
    for names in ([header], header.split(LABEL_JOINER)) if header else ():
        with suppress(UsageError):
            return label_column(names, columns)
    return None


def check_chosen_once(used: list[Column | None], columns: Sequence[Column], roles: str) -> None:
    for column in filter(None, used):
        if used.count(column) > 1:
            name = header_of(column, columns)
            raise UsageError(f"The column {name!r} is chosen twice. It can be only one of {roles}.")


def left_out(unused: Sequence[Column], columns: Sequence[Column]) -> Iterator[str]:
    """A note for each of these columns that has a name or a value."""
    for column in unused:
        name = header_of(column, columns)
        if holds_dates(column):
            yield f"Left out {name!r}, which holds dates. To use them, name them in inputs=."
        elif column.stray is not None:
            yield f"Left out {name!r}, which holds text or dates such as {column.stray[1][:40]!r}."
        elif column.numeric:
            yield f"Left out {name!r}, which numbers the rows."
        elif column.header:
            yield f"Left out {name!r}, which has no values."
