"""A file to a `Table`: which columns serve for what, and which rows are whole."""

import csv
import re
import unicodedata
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from udsr_cli.data.binary import as_binary, check_default_outcome
from udsr_cli.data.columns import Column
from udsr_cli.data.counts import check_counts
from udsr_cli.data.labels import Groups, check_not_merged, hints, labels_of, lookalikes
from udsr_cli.data.settings import FileSettings, TableSettings
from udsr_cli.data.summaries import summary_rows
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table, check_distinct, table_from_arrays
from udsr_cli.data.wide import wide_layout
from udsr_cli.errors import UsageError
from udsr_cli.wording import counted, did_you_mean

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*[^\W\d]\D*")
_COUNTERS = frozenset({"#", "id", "idx", "index", "no", "no.", "nr", "nr.", "row", "rownames"})
_BOTH_SIDES = (
    "The target cannot stand on both sides of the formula. Solve the equation for it, or for "
    "another column, and name that with target=."
)


def read_table(path: Path | str, settings: TableSettings) -> Table:
    return select_table(*read_columns(path, settings), settings)


def select_table(columns: list[Column], notes: list[str], settings: TableSettings) -> Table:
    weighing = settings.weights or settings.errors
    weigher = None if weighing is None else column_named(weighing, columns)
    named = [column_named(name, columns) for name in settings.inputs or ()]
    per = settings.trials or settings.exposure
    divisor = None if per is None else column_named(per, columns)
    labeller = None if settings.group is None else column_named(settings.group, columns)
    free = [column for column in columns if column not in (weigher, divisor, labeller, *named)]
    usable = [column for column in free if column.numeric and not is_index(column, columns)]

    if settings.target is not None:
        target = column_named(settings.target, columns)
    elif not (choice := [column for column in free if column.header == "target"] or usable):
        reason = "The table has no column of numbers left to be the target"
        raise UsageError(f"{reason}: each is an input. {_BOTH_SIDES}" if named else f"{reason}.")
    else:
        target = choice[-1]
        if target.header != "target":
            _check_is_last(target, free)
            _check_is_not_wide(columns, usable, named, weigher)
            if settings.is_binary:
                check_default_outcome(target, free)
    if target in named:
        raise UsageError(
            f"The target {header_of(target, columns)!r} is also an input. {_BOTH_SIDES}"
        )
    inputs = named or [column for column in usable if column is not target]
    used = [*inputs, target, *filter(None, [weigher, divisor])]
    for column in used:
        if used.count(column) > 1 or column is labeller:
            raise UsageError(
                f"The column {header_of(column, columns)!r} is chosen twice. It can be only one of "
                "the target, an input, the weights, the trials or exposure, and the group."
            )
    if not named:
        notes += [left_out(column, columns) for column in free if column not in used]
    if not labeller:
        notes += hints([column for column in free if column is not target])
    if not inputs:
        reason = (
            f"The table has no column of numbers beside the target, {header_of(target, columns)!r}."
        )
        raise UsageError(" ".join([reason, *filter(None, notes)]))

    headers = [header_of(column, columns) for column in used]
    if (stray := target.stray) and not target.numeric:
        if settings.is_binary:
            target = used[len(inputs)] = as_binary(target, notes)
        elif target.repeats and not target.quantities:
            raise UsageError(
                f"The target {target.header!r} holds words, such as {stray[1][:40]!r} on "
                f"line {stray[0]}. For two outcomes, use loss=binomial without trials."
            )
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
            notes.append(f"Dropped {counted(zero, 'row')} with a weight of 0.")
        whole &= weights != 0
    y, groups = target.values(), None
    if divisor is not None:
        sizes = divisor.values()
        check_counts(y, sizes, headers[len(inputs)], headers[-1], settings.trials is not None)
        if zero := int((sizes[whole] == 0).sum()):
            notes.append(f"Dropped {counted(zero, 'row')} in which {headers[-1]!r} is 0.")
        whole &= sizes != 0
        sizes = np.where(whole, sizes, 1.0)
        y, weights = y / sizes, np.sqrt(sizes) * (1 if weights is None else weights)
    if labeller is not None:
        labels = labels_of(labeller)
        check_not_merged(labeller, whole)
        if unlabelled := int((labels[whole] == "").sum()):
            where = f"in {labeller.header!r}, where NA and the like count as none"
            notes.append(f"Dropped {counted(unlabelled, 'row')} with no label {where}.")
        whole &= labels != ""
        groups = Groups.of(header_of(labeller, columns), labels[whole])
        notes += lookalikes(groups)
    X = np.empty((int(whole.sum()), len(inputs)))
    for i, column in enumerate(inputs):
        X[:, i] = column.values()[whole]
    *names, name = headers[: len(inputs) + 1]
    weights = None if weights is None else weights[whole]
    return table_from_arrays(X, y[whole], names, name, weights, [*filter(None, notes)], groups)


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
    headers = [header_of(column, columns) for column in columns]
    canonical = [unicodedata.normalize("NFC", header) for header in headers]
    wanted = unicodedata.normalize("NFC", " ".join(name.split()))
    for names in (canonical, symbols_for(headers)):
        if wanted in names:
            return columns[names.index(wanted)]
    listed = ", ".join(map(repr, headers[:30])) + ", ..." * (len(headers) > 30)
    hint = did_you_mean(name, headers) or f"It has {listed}."
    raise UsageError(f"The table has no column {name!r}. {hint}")


def header_of(column: Column, columns: Sequence[Column]) -> str:
    return column.header or f"column {columns.index(column) + 1}"


def is_index(column: Column, columns: Sequence[Column]) -> bool:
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


def _check_is_not_wide(
    columns: list[Column], usable: list[Column], named: list[Column], weigher: Column | None
) -> None:
    """The default target, the last `usable` column, must not be a replicate, an SD or an N."""
    free = [column for column in columns if column in usable or column is weigher]
    wide = wide_layout(free, named, weigher)
    if wide is None:
        return
    headers = {column: header_of(column, columns) for column in columns}
    symbols = dict(zip(columns, symbols_for(list(headers.values())), strict=True))
    keys = f"target={symbols[wide.value]}"
    if not named:
        inputs = [symbols[column] for column in usable if column not in wide.columns]
        keys += f' "inputs=[{",".join(inputs)}]"'
    raise UsageError(
        f"{wide.cause(headers)} For {headers[wide.value]!r} alone, add {keys}. If the last column "
        f"is the target, add target={symbols[usable[-1]]}."
    )


def left_out(column: Column, columns: Sequence[Column]) -> str:
    name = header_of(column, columns)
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
        dropped = f"{int((~whole).sum()):,} of {counted(len(whole), 'row')}"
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
    return as_multipliers(values, errors)


@np.errstate(all="ignore")
def as_multipliers(values: np.ndarray, errors: bool) -> np.ndarray:
    """Of the residuals, from their standard deviations or else from weights on their squares."""
    return 1 / values if errors else np.sqrt(values)
