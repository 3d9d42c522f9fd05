"""With `time`: data frames and arrays as a series, or as new rows for it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.series_reading import select_series
from udsr_cli.data.table import check_distinct
from udsr_cli.errors import UsageError
from udsr_cli.estimator.cells import column_of
from udsr_cli.models.model import NewRows
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.variables import Variables

KEYS = ("time", "states", "order", "inputs", "initial")


def series_of(X: Any, y: Any, labels: Any, settings: Settings) -> tuple[Series, Settings]:
    """With y, its columns are the states, and those of X are the time and the drives."""
    check_consistent_length(X, y, labels)
    columns, states = columns_of_frame(X), [] if y is None else columns_of_frame(y, "y")
    if states:
        drives = [column.header for column in columns if column.header != settings.time]
        names = [column.header for column in states]
        settings = replace(settings, states=names, inputs=settings.inputs or drives or None)
    columns += states + _labels(labels, settings.group)
    check_distinct([column.header for column in columns])
    return select_series(columns, [], settings), settings


def series_rows(
    variables: Variables, X: Any, labels: Any, needed: set[int], wanted: set[int]
) -> NewRows:
    """See `Variables.new_rows`."""
    if labels is not None and variables.group is None:
        raise UsageError("The model was fitted without groups, so leave that out.")
    check_consistent_length(X, labels)
    return variables.new_rows(
        _labels(labels, variables.group) + columns_of_frame(X), needed, wanted
    )[0]


def _labels(labels: Any, header: str | None) -> list[Column]:
    import pandas as pd

    return [] if labels is None else columns_of_frame(pd.DataFrame({header: list(labels)}))


def columns_of_frame(data: Any, stem: str = "x") -> list[Column]:
    """The columns of an array are named by the stem and their number, and a lone y is y."""
    import pandas as pd

    if np.ndim(data) not in (1, 2) or not len(data):
        raise UsageError("The data must be tables or single columns, with some rows.")
    frame = pd.DataFrame(data)
    names = list(frame.columns)
    if not all(isinstance(name, str) for name in names):
        names = (
            ["y"]
            if (stem, np.ndim(data)) == ("y", 1)
            else [f"{stem}{i}" for i in range(len(names))]
        )
    check_distinct(names)
    return [column_of(name, values) for name, (_, values) in zip(names, frame.items(), strict=True)]
