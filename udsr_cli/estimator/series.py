"""Turning an estimator's X and y into a `Series`, or into new rows for one, under `time`."""

from dataclasses import replace
from typing import Any

from sklearn.utils import check_consistent_length

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.series_reading import select_series
from udsr_cli.data.table import check_distinct
from udsr_cli.errors import UsageError
from udsr_cli.estimator.cells import columns_of_frame
from udsr_cli.models.model import NewRows
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.variables import Variables

KEYS = ("time", "states", "order", "inputs", "initial")


def series_of(X: Any, y: Any, labels: Any, settings: Settings) -> tuple[Series, Settings]:
    """With y, its columns are the states, and those of X are the time and the drives."""
    check_consistent_length(X, y, labels)
    columns = columns_of_frame(X)
    states = [] if y is None else columns_of_frame(y, "y")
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
    columns = _labels(labels, variables.group) + columns_of_frame(X)
    return variables.new_rows(columns, needed, wanted)[0]


def _labels(labels: Any, header: str | None) -> list[Column]:
    import pandas as pd

    return [] if labels is None else columns_of_frame(pd.DataFrame({header: list(labels)}))
