"""Reading a DataFrame's cells as a file's are read: with dates, limits and errors."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from udsr_cli.data.cells import is_nondetect, is_number, is_value
from udsr_cli.data.columns import Column
from udsr_cli.data.days import days_from, holds_dates, read_moments
from udsr_cli.data.measured import read_measured, stated_errors, with_errors_of_limits
from udsr_cli.data.settings import LABEL_JOINER
from udsr_cli.data.table import check_distinct
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.runs.tables.variables import TableVariables


@dataclass
class Details:
    """What was taken out of X and y to leave plain numbers."""

    errors: Floats | None = None  # of y
    by_row: dict[str, np.ndarray] = field(default_factory=dict)  # fields of a `Table`
    by_header: dict[str, dict[str, str]] = field(default_factory=dict)  # likewise


def column_of(name: str, values: Any) -> Column:
    """The `values` as a column that was read from a file."""
    import pandas as pd

    if pd.api.types.is_timedelta64_dtype(values):
        values = values.dt.total_seconds()
    cells = ["" if pd.isna(value) else str(value) for value in values]
    column = Column(name, keep_text=True)
    column.add_cells(range(1, len(cells) + 1), cells, "point")
    return column


def columns_of_frame(data: Any, stem: str = "x") -> list[Column]:
    """The columns of an array are named by the stem and their number, and a lone y is y."""
    import pandas as pd

    if np.ndim(data) not in (1, 2) or not len(data):
        raise UsageError("The data must be tables or single columns, with some rows.")
    frame = pd.DataFrame(data)
    names = list(frame.columns)
    if not all(isinstance(name, str) for name in names):
        is_lone_y = stem == "y" and np.ndim(data) == 1
        names = ["y"] if is_lone_y else [f"{stem}{i}" for i in range(len(names))]
    columns = [column_of(name, frame.iloc[:, i]) for i, name in enumerate(names)]
    check_distinct([column.header for column in columns])
    return columns


def as_plain_numbers(X: Any, y: Any, input_errors: Mapping[str, str]) -> tuple[Any, Any, Details]:
    """X without the columns of `input_errors` and with its dates in days, and y's values."""
    details = Details()
    names = list(getattr(X, "columns", ()))
    if missing := {*input_errors, *input_errors.values()} - set(names):
        name = min(missing)
        raise UsageError(f"input_errors names {name!r}, but X is no DataFrame with such a column.")
    errors = {x: column_of(dx, X[dx]).values() for x, dx in input_errors.items()}
    if errors:
        X = X.drop(columns=list(input_errors.values()))
    for name in _to_parse(X):
        column = column_of(name, X[name])
        if holds_dates(column):
            moments = read_moments(column)
            if np.isnat(moments.values).any():
                raise UsageError(f"Some dates in {name!r} are missing.")
            days, origin = moments.counted(np.arange(len(X)))
            X = X.assign(**{name: days})
            details.by_header.setdefault("origins", {})[name] = origin
            if moments.first:
                details.by_header.setdefault("date_orders", {})[name] = moments.first
        elif column.numeric:
            values, _, own = read_measured(column, limits=False)
            X = X.assign(**{name: values})
            if column.stray:
                errors = {name: np.nan_to_num(own)} | errors
    if errors:
        spreads = np.column_stack([errors.get(name, np.zeros(len(X))) for name in X.columns])
        if not (np.isfinite(spreads) & (spreads >= 0)).all():
            raise UsageError("The errors of the inputs must be finite, and 0 or more.")
        details.by_row["input_errors"] = spreads
    if has_marks(y):
        column = column_of(str(getattr(y, "name", None) or "y"), y)
        measured = read_measured(column)
        y, details.by_row["censoring"] = measured.values, measured.sides
        if (stated := stated_errors(measured, column.header, column.lines)) is not None:
            details.errors = with_errors_of_limits(stated, measured, [])
    return X, in_seconds(y), details


def in_seconds(y: Any) -> Any:
    """y with any durations in seconds. As floats they would be in the unit of their storage."""
    if hasattr(y, "assign"):
        return y.apply(in_seconds)
    is_duration = getattr(getattr(y, "dtype", None), "kind", None) == "m"
    return y / np.timedelta64(1, "s") if is_duration else y


def as_fitted(X: Any, variables: TableVariables) -> Any:
    """A later X, with its dates in the days of the fit, and its values without their errors."""
    for name in _to_parse(X, variables.origins):
        column = column_of(name, X[name])
        if origin := variables.origins.get(name):
            X = X.assign(**{name: days_from(origin, column, variables.date_orders.get(name))})
        elif holds_dates(column):
            raise UsageError(f"{name!r} holds dates, and in the fit it held numbers.")
        elif column.numeric:
            X = X.assign(**{name: read_measured(column, limits=False).values})
    return X


def _to_parse(X: Any, dated: Container[str] = ()) -> list[str]:
    """The named columns of a pandas DataFrame that hold text, dates or durations.

    Those that were `dated` in the fit may hold dates as numbers, such as 20240301.
    """
    kinds = X.dtypes.items() if hasattr(X, "assign") else ()
    return [n for n, dtype in kinds if isinstance(n, str) and (dtype.kind in "OMm" or n in dated)]


def with_fitted_names(X: Any, variables: TableVariables) -> Any:
    """A later X, without those spaces in its columns' names that the fit's headers have lost."""
    if not hasattr(X, "assign"):
        return X
    lacking = {*variables.headers.values(), *(variables.group or "").split(LABEL_JOINER)}
    lacking -= set(X.columns)
    headers = {name: Column(name).header for name in X.columns if isinstance(name, str)}
    return X.rename(columns={name: header for name, header in headers.items() if header in lacking})


def has_marks(y: Any) -> bool:
    """Whether y is one column in which some text is a limit or has an error."""
    values = np.asarray(y)
    texts = values if values.ndim == 1 and values.dtype.kind in "OUT" else ()
    words = (text for text in texts if isinstance(text, str) and not is_number(text))
    return any(is_value(word) or is_nondetect(word) for word in words)
