"""A file to a `Table`: which columns serve for what, and which rows are whole."""

import csv
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from udsr_cli.data.binary import as_numbers, check_default_outcome
from udsr_cli.data.columns import Column, header_of
from udsr_cli.data.counts import check_counts
from udsr_cli.data.labels import Groups, check_not_merged, hints, labels_of, lookalikes
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.summaries import summary_rows
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table, check_distinct, table_from_arrays
from udsr_cli.data.wide import wide_layout
from udsr_cli.errors import UsageError
from udsr_cli.wording import counted, did_you_mean, listed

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
    """The columns that `settings` choose, in the rows where all of them have a value.

    `notes` are those of `read_columns`, and what is left out here is added to them.
    """
    weigher = optional_column(settings.weights or settings.errors, columns)
    divisor = optional_column(settings.trials or settings.exposure, columns)
    labeller = optional_column(settings.group, columns)
    named = [column_named(name, columns) for name in settings.inputs or ()]
    free = [column for column in columns if column not in (weigher, divisor, labeller, *named)]
    target = optional_column(settings.target, columns)
    target = target or _default_target(columns, free, named, weigher, settings.is_binary)
    name = header_of(target, columns)
    if target in named:
        raise UsageError(f"The target {name!r} is also an input. {_BOTH_SIDES}")
    inputs = named or [column for column in measurements(free, columns) if column is not target]
    used = [*inputs, target, *filter(None, [weigher, divisor])]
    roles = "the target, an input, the weights, the trials or exposure, and the group"
    check_chosen_once([*used, labeller], columns, roles)
    if not named:
        notes += left_out([column for column in free if column not in used], columns)
    if not labeller:
        notes += hints([column for column in free if column is not target])
    if not inputs:
        reason = f"The table has no column of numbers beside the target, {name!r}."
        raise UsageError(" ".join([reason, *notes]))

    headers = [header_of(column, columns) for column in used]
    used[len(inputs)] = target = as_numbers(target, settings.is_binary, notes)
    kept = _whole_rows(used, headers, notes)

    def drop(rows: np.ndarray, why: str) -> None:
        if count := int((rows & kept).sum()):
            notes.append(f"Dropped {counted(count, 'row')} {why}.")
        kept[rows] = False

    # Three columns are proof enough, and keep a large table's check quick.
    last = np.column_stack([column.values() for column in [*inputs, target][-3:]])
    for row in summary_rows(last, labelled=any(column.stray for column in columns)):
        kept[row] = False
        notes.append(f"Skipped row {row + 1} ({last[row, -1]:g}), the sum or mean of other rows.")
    y, weights, groups = target.values(), None, None
    if weigher:
        weights = _multipliers(weigher, errors=settings.errors is not None)
        drop(weights == 0, "with a weight of 0")
    if divisor:
        check_counts(y, divisor.values(), name, headers[-1], settings.trials is not None)
        drop(divisor.values() == 0, f"in which {headers[-1]!r} is 0")
        sizes = np.where(kept, divisor.values(), 1.0)
        y, weights = y / sizes, np.sqrt(sizes) * (1 if weights is None else weights)
    if labeller:
        labels = labels_of(labeller)
        check_not_merged(labeller, kept)
        why = f"with no label in {labeller.header!r}, where NA and the like count as none"
        drop(labels == "", why)
        groups = Groups.of(header_of(labeller, columns), labels[kept])
        notes += lookalikes(groups)
    X = np.empty((int(kept.sum()), len(inputs)))
    for i, column in enumerate(inputs):
        X[:, i] = column.values()[kept]
    weights = None if weights is None else weights[kept]
    return table_from_arrays(X, y[kept], headers[: len(inputs)], name, weights, notes, groups)


def _default_target(
    columns: list[Column],
    free: list[Column],
    inputs: list[Column],
    weigher: Column | None,
    is_binary: bool,
) -> Column:
    """Of the `free` columns, the one named `target`, else the last if it can well be the target."""
    for column in free:
        if column.header == "target":
            return column
    if not (usable := measurements(free, columns)):
        reason = "The table has no column of numbers left to be the target"
        raise UsageError(f"{reason}: each is an input. {_BOTH_SIDES}" if inputs else f"{reason}.")
    target = usable[-1]
    # Labels and dates may follow the default target. Spoilt measurements may be the target.
    for column in free[free.index(target) + 1 :]:
        if column.stray and (column.quantities or _WITH_UNIT.fullmatch(column.stray[1])):
            raise UsageError(
                f"Line {column.stray[0]} has {column.stray[1][:40]!r} in the column "
                f"{column.header!r}. If that is the target, correct or empty such cells. "
                "If not, name the target with target=."
            )
    numbers = [column for column in columns if column in usable or column is weigher]
    if wide := wide_layout(columns, numbers, inputs, weigher):
        value, others = wide.columns[0], [c for c in usable if c not in wide.columns]
        keys = f"target={symbols_of([value], columns)}"
        if not inputs:
            keys += f' "inputs=[{symbols_of(others, columns)}]"'
        raise UsageError(
            f"{wide.cause} For {header_of(value, columns)!r} alone, add {keys}. If the last column "
            f"is the target, add target={symbols_of([target], columns)}."
        )
    if is_binary:
        check_default_outcome(target, free)
    return target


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
    hint = did_you_mean(name, headers) or f"It has {listed(headers, 30)}."
    raise UsageError(f"The table has no column {name!r}. {hint}")


def optional_column(name: str | None, columns: Sequence[Column]) -> Column | None:
    return None if name is None else column_named(name, columns)


def symbols_of(chosen: Sequence[Column], columns: Sequence[Column]) -> str:
    """As the value of a key."""
    symbols = symbols_for([header_of(column, columns) for column in columns])
    return ",".join(symbols[columns.index(column)] for column in chosen)


def check_chosen_once(used: list[Column | None], columns: Sequence[Column], roles: str) -> None:
    for column in filter(None, used):
        if used.count(column) > 1:
            name = header_of(column, columns)
            raise UsageError(f"The column {name!r} is chosen twice. It can be only one of {roles}.")


def measurements(free: Sequence[Column], columns: Sequence[Column]) -> list[Column]:
    """Those of the `free` columns that hold numbers, other than the rows' own."""
    return [c for c in free if c.numeric and not _is_index(c, is_first=c is columns[0])]


def _is_index(column: Column, is_first: bool) -> bool:
    """A column that counts under another name, such as `t` or `n`, may well be an input."""
    unnamed = _UNNAMED.fullmatch(column.header)
    if column.stray or not (unnamed or column.header.lower() in _COUNTERS):
        return False
    values = column.numbers[np.isfinite(column.numbers)]
    if column.header.startswith("__index") or (unnamed and is_first):
        return bool((values % 1 == 0).all())
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def left_out(unused: Sequence[Column], columns: Sequence[Column]) -> Iterator[str]:
    """A note for each of these columns that has a name or a value."""
    for column in unused:
        name = header_of(column, columns)
        if column.stray is not None:
            yield f"Left out {name!r}, which holds text or dates such as {column.stray[1][:40]!r}."
        elif column.numeric:
            yield f"Left out {name!r}, which numbers the rows."
        elif column.header:
            yield f"Left out {name!r}, which has no values."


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
