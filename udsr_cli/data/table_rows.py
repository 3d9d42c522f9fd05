"""Building a `Table` from columns with roles, without the rows that cannot be used."""

from typing import NamedTuple

import numpy as np

from udsr_cli.data.binary import as_numbers
from udsr_cli.data.columns import Column, header_of
from udsr_cli.data.counts import check_counts
from udsr_cli.data.days import read_moments
from udsr_cli.data.labels import (
    Groups,
    check_not_merged,
    joined_labels,
    labels_of,
    lookalikes,
)
from udsr_cli.data.measured import read_measured, stated_errors, with_errors_of_limits
from udsr_cli.data.settings import BY_HEADER, TableSettings
from udsr_cli.data.stacking import Stacked, stack
from udsr_cli.data.summaries import statistics_rows, summary_rows
from udsr_cli.data.table import Table, table_from_arrays
from udsr_cli.data.wide import DataSet
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import counted


class Roles(NamedTuple):
    target: str  # its name
    sets: list[DataSet]  # its columns
    inputs: list[Column]
    dates: list[Column]  # among the inputs
    input_errors: dict[Column, Column]
    weight_column: Column | None  # the weights or errors
    divisor: Column | None  # the trials or exposure
    label_columns: list[Column]

    @property
    def target_columns(self) -> list[Column]:
        return [column for each in self.sets for column in each.columns]


def table_of_roles(
    roles: Roles, columns: list[Column], notes: list[str], settings: TableSettings
) -> Table:
    """`columns` are all those of the file. What is dropped is added to `notes`."""
    name = roles.target
    if len(roles.target_columns) == 1:
        coded = as_numbers(roles.target_columns[0], settings.is_binary, notes)
        roles = roles._replace(sets=[DataSet(name, [coded])])
    moments = {column: read_moments(column) for column in roles.dates}
    numbers, input_errors = _numbers_of_inputs(roles)
    long = stack(roles.sets)
    y, rows = long.measured.values, long.rows
    scales, has_errors = _errors_or_weights(roles, long, settings, notes)

    by_row = {c: moments[c].values if c in moments else numbers[c] for c in roles.inputs}
    by_row |= {c: c.values() for c in (*roles.input_errors.values(), roles.divisor) if c}
    present = {header_of(c, columns): np.isfinite(values)[rows] for c, values in by_row.items()}
    present[name] = np.isfinite(y)
    if roles.weight_column and scales is not None:
        present[header_of(roles.weight_column, columns)] = np.isfinite(scales)
    kept = _whole_rows(present, notes)
    if not moments:  # a total has no date
        kept &= ~np.isin(rows, _totals(roles, numbers, columns, notes))
    weights = None if scales is None else as_multipliers(scales, has_errors)
    if weights is not None:
        _drop(kept, weights == 0, "with a weight of 0", notes)
    if roles.divisor:
        sizes = roles.divisor.values()
        per = header_of(roles.divisor, columns)
        for column in roles.target_columns:
            check_counts(column.numbers, sizes, name, per, settings.trials is not None)
        _drop(kept, sizes[rows] == 0, f"in which {per!r} is 0", notes)
        sizes = np.where(kept, sizes[rows], 1.0)
        y = y / sizes
        weights = np.sqrt(sizes) * (1 if weights is None else weights)
    groups = _groups(roles, long, kept, columns, notes)

    rows = rows[kept]
    headers = [header_of(column, columns) for column in roles.inputs]
    X = np.empty((len(rows), len(headers)))
    origins, date_orders = {}, {}
    for i, (column, header) in enumerate(zip(roles.inputs, headers, strict=True)):
        if column in numbers:
            X[:, i] = numbers[column][rows]
        elif len(rows):
            X[:, i], origins[header] = moments[column].counted(rows)
            notes.append(f"{header} is counted in days from {origins[header]}.")
            if first := moments[column].first:
                date_orders[header] = first
    sigmas = None
    if input_errors:
        exact = np.zeros(len(columns[0].numbers))
        sigmas = np.column_stack([input_errors.get(c, exact)[rows] for c in roles.inputs])
    return table_from_arrays(
        X,
        y[kept],
        headers,
        name,
        None if weights is None else weights[kept],
        notes,
        groups,
        censoring=long.measured.sides[kept],
        input_errors=sigmas,
        has_errors=has_errors,
        lines=long.lines[kept],
        origins=origins,
        date_orders=date_orders,
    )


def _drop(kept: np.ndarray, rows: np.ndarray, why: str, notes: list[str]) -> None:
    """Clear the marked `rows` in the mask `kept`, and count them in a note."""
    if count := int((rows & kept).sum()):
        notes.append(f"Dropped {counted(count, 'row')} {why}.")
    kept[rows] = False


def _totals(
    roles: Roles, numbers: dict[Column, Floats], columns: list[Column], notes: list[str]
) -> list[int]:
    """The file's rows that are sums, means or other statistics of others, each with a note."""
    # Three columns are proof enough, and keep a large table's check quick.
    last = np.column_stack([*numbers.values(), roles.target_columns[0].numbers][-3:])
    measured = {*roles.inputs, *roles.target_columns}
    labellers = [c for c in columns if c.stray and c not in measured]
    labels = (c.cells for c in labellers if c not in roles.label_columns)
    named = [row for cells in labels for row in statistics_rows(cells, last)]
    if named:
        rows, line = counted(len(named), "row"), columns[0].lines[named[0]]
        notes.append(f"Skipped {rows} of statistics such as Mean and SD, from line {line}.")
    last[named] = np.nan
    found = summary_rows(last, bool(labellers))
    for row in found:
        notes.append(f"Skipped row {row + 1} ({last[row, -1]:g}), the sum or mean of other rows.")
    return named + found


def _groups(
    roles: Roles, long: Stacked, kept: np.ndarray, columns: list[Column], notes: list[str]
) -> Groups | None:
    """By the labels and the data sets. Rows with no label are cleared in the mask `kept`."""
    parts = []
    for column in roles.label_columns:
        check_not_merged(column, np.unique(long.rows[kept]))
        labels = labels_of(column)[long.rows]
        why = f"with no label in {column.header!r}, where NA and the like count as none"
        _drop(kept, labels == "", why, notes)
        parts.append((header_of(column, columns), labels))
    if len(roles.sets) > 1:
        names = np.array([each.name for each in roles.sets], np.dtypes.StringDType())
        parts.append((BY_HEADER, names[long.sets]))
    if not parts:
        return None
    header, labels = joined_labels(parts)
    groups = Groups.of(header, labels[kept])
    notes += lookalikes(groups)
    return groups


def _numbers_of_inputs(roles: Roles) -> tuple[dict[Column, Floats], dict[Column, Floats]]:
    """The values of the inputs that are no dates, and the errors of those that have some."""
    errors = {x: _checked(dx, "Errors", zero=True) for x, dx in roles.input_errors.items()}
    numbers = {}
    for column in roles.inputs:
        if column in roles.dates:
            continue
        numbers[column], _, own = read_measured(column, limits=False)
        if not np.isnan(own).all():
            if column in errors or (own < 0).any():
                cause = "input_errors gives it others" if column in errors else "one is negative"
                raise UsageError(f"The cells of {column.header!r} hold errors, but {cause}.")
            errors[column] = np.nan_to_num(own)
    return numbers, errors


def _errors_or_weights(
    roles: Roles, long: Stacked, settings: TableSettings, notes: list[str]
) -> tuple[Floats | None, bool]:
    """The error or weight of each row of the `long` table, and whether they are errors."""
    scales = stated_errors(long.measured, roles.target, long.lines)
    if scales is not None:
        if roles.weight_column:
            raise UsageError(
                f"The cells of {roles.target!r} hold errors, so leave errors= and weights= out."
            )
        notes.append(f"Took the numbers after ± in {roles.target!r} for its errors.")
    elif roles.weight_column is None:
        return None, False
    elif settings.errors is None:
        return _checked(roles.weight_column, "Weights", zero=True)[long.rows], False
    else:
        scales = _checked(roles.weight_column, "Errors", zero=False)[long.rows]
    return with_errors_of_limits(scales, long.measured, notes), True


def _whole_rows(present: dict[str, np.ndarray], notes: list[str]) -> np.ndarray:
    """The rows that have a value under every header."""
    whole = np.logical_and.reduce(list(present.values()))
    if not whole.all():
        gaps = [(header, int((~rows).sum())) for header, rows in present.items() if not rows.all()]
        worst = sorted(gaps, key=lambda gap: -gap[1])[:5]
        where = ", ".join(f"{count:,} in {header!r}" for header, count in worst)
        dropped = f"{int((~whole).sum()):,} of {counted(len(whole), 'row')}"
        notes.append(f"Dropped {dropped} for missing or infinite values: {where}.")
    return whole


def _checked(column: Column, what: str, zero: bool) -> Floats:
    """Its values, of which none may be negative, nor 0 unless `zero` allows that."""
    values = column.values()
    wrong = np.flatnonzero(np.isfinite(values) & (values < 0 if zero else values <= 0))
    if len(wrong):
        raise UsageError(
            f"{what} must be {'0 or more' if zero else 'above 0'}, but {column.header!r} has "
            f"{values[wrong[0]]:g} in row {wrong[0] + 1}."
        )
    return values


@np.errstate(all="ignore")
def as_multipliers(values: np.ndarray, errors: bool) -> np.ndarray:
    """The factors on the residuals: 1/σ from `errors`, or else the roots of weights."""
    return 1 / values if errors else np.sqrt(values)
