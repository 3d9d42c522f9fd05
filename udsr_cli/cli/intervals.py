"""The columns `lower` and `upper` of `udsr predict`."""

from contextlib import suppress

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.labels import places_of
from udsr_cli.data.reading import as_multipliers, column_named
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.posterior.posterior import Forecast, NewRows
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.upgrading import with_errors


def intervals(
    folder: RunFolder,
    rival: int | None,
    columns: list[Column],
    labels: np.ndarray | None,
    level: float,
) -> tuple[tuple[Floats, Floats], list[str]]:
    """Of one rival, or else of all. With notes for the user."""
    result, notes = with_errors(folder), []
    rivals = result.rivals if rival is None else result.rivals[rival - 1 : rival]
    if rivals[0].covariance is None:
        raise UsageError("The errors of this rival cannot be found. Run it again.")
    forecast, headers = Forecast(rivals), list(result.variables.values())
    X = np.full((len(columns[0].numbers), len(headers)), np.nan, order="F")
    for index in forecast.inputs:
        try:
            X[:, index] = column_named(headers[index], columns).numbers
        except UsageError:
            notes.append(f"The intervals leave out the rivals that use {headers[index]!r}.")
    groups = None if labels is None else places_of(labels, result.labels)
    weights, note = _weights(folder, columns)
    return forecast.interval(NewRows(X, groups, weights), level), notes + note


def _weights(folder: RunFolder, columns: list[Column]) -> tuple[Floats | None, list[str]]:
    """How precise each new measurement is, by the column that told the run so."""
    settings = folder.read_settings()
    header = settings.trials or settings.exposure or settings.errors or settings.weights
    if header is not None:
        with suppress(UsageError):
            values = column_named(header, columns).values()
            values = np.where(values > 0, values, np.nan)
            return as_multipliers(values, errors=header == settings.errors), []
    if settings.loss == "binomial":
        return None, ["With no trials, the intervals are those of the probability."]
    usual = "one unit of exposure" if settings.exposure else "a measurement of median precision"
    return None, [f"With no column {header!r}, the intervals are for {usual}."] * bool(header)
