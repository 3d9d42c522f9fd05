"""Reading a `Table`: which columns are the target, the inputs, the weights and the labels."""

from itertools import takewhile
from pathlib import Path

import numpy as np

from udsr_cli.data.columns import Column, header_of, numeric_columns, symbols_of
from udsr_cli.data.days import holds_compact_dates, holds_dates
from udsr_cli.data.formats import read_columns
from udsr_cli.data.labels import group_hint
from udsr_cli.data.lookup import check_chosen_once, column_named, left_out
from udsr_cli.data.settings import BY_HEADER, TableSettings, as_list
from udsr_cli.data.table import Table
from udsr_cli.data.table_rows import Roles, table_of_roles
from udsr_cli.data.target import BOTH_SIDES, choose_target
from udsr_cli.errors import UsageError
from udsr_cli.wording import listed


def read_table(path: Path | str, settings: TableSettings) -> Table:
    return select_table(*read_columns(path, settings), settings)


def select_table(columns: list[Column], notes: list[str], settings: TableSettings) -> Table:
    """The columns that `settings` choose, in the rows where all of them have a value.

    `notes` are those of `read_columns`, and what is left out here is added to them.
    """
    weight_column, divisor = (
        None if name is None else column_named(name, columns)
        for name in (settings.weights or settings.errors, settings.per)
    )
    groups = as_list(settings.group)
    by_header = BY_HEADER in groups and all(c.header != BY_HEADER for c in columns)
    label_columns = [column_named(n, columns) for n in groups if not (by_header and n == BY_HEADER)]
    pairs = settings.input_errors.items()
    errors = {column_named(x, columns): column_named(dx, columns) for x, dx in pairs}
    named = [column_named(name, columns) for name in settings.inputs or ()]
    aside = [weight_column, divisor, *label_columns, *set(errors.values())]
    free = [column for column in columns if column not in (*aside, *named)]
    targets = [column_named(name, columns) for name in as_list(settings.target)]
    target = choose_target(
        columns, free, named, targets, weight_column, by_header, settings.is_binary
    )
    name = target.name(columns)
    for column in target.columns:
        if column in named:
            header = header_of(column, columns)
            raise UsageError(f"The target {header!r} is also an input. {BOTH_SIDES}")
    free = [column for column in free if column not in (*target.columns, *target.related)]
    for column in () if named else _side_calculations(free, columns, target.columns[0]):
        free.remove(column)
        notes.append(f"Left out {header_of(column, columns)!r}, which has no name and has gaps.")
    inputs = named or numeric_columns(free, columns) or _only_dates(free, columns)
    roles = "the target, an input, the weights or errors, the trials or exposure, and the group"
    check_chosen_once([*inputs, *target.columns, *aside], columns, roles)
    notes += target.notes(columns)
    if not named:
        notes += left_out([column for column in free if column not in inputs], columns)
    if not groups:
        notes += group_hint([column for column in free if not (column in inputs and column.stray)])
    if not inputs:
        reason = f"The table has no column of numbers beside the target, {name!r}."
        raise UsageError(" ".join([reason, *notes]))
    if strays := [column.header for column in errors if column not in inputs]:
        raise UsageError(f"input_errors names {strays[0]!r}, which is not among the inputs.")
    # Beside other inputs, numbers such as 20240301 stay numbers unless they are asked for.
    is_asked = named or len(inputs) == 1
    dates = [c for c in inputs if holds_dates(c) or (is_asked and holds_compact_dates(c))]
    chosen = Roles(name, target.sets, inputs, dates, errors, weight_column, divisor, label_columns)
    return table_of_roles(chosen, columns, notes, settings)


def _side_calculations(free: list[Column], columns: list[Column], target: Column) -> list[Column]:
    """The nameless columns of numbers right of the table that lack some of the target's rows."""
    beside = takewhile(lambda column: not column.header and column is not target, columns[::-1])
    measured = np.isfinite(target.numbers)
    found = [c for c in beside if c in free and c.numeric and np.isnan(c.numbers[measured]).any()]
    return found[::-1]


def _only_dates(free: list[Column], columns: list[Column]) -> list[Column]:
    """The input of a table that has no other: its column of dates, if it has one."""
    dates = list(filter(holds_dates, free))
    if len(dates) > 1:
        raise UsageError(
            f"The table has several columns of dates, {listed([c.header for c in dates])}. "
            f'Name the inputs, as in "inputs=[{symbols_of(dates[:1], columns)}]".'
        )
    return dates
