"""`udsr predict`: the table again as CSV on standard output, with a `prediction` column."""

import argparse
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from udsr_cli.cli.keys import add_keys, read_keys
from udsr_cli.cli.printing import print_csv, print_notes
from udsr_cli.data.cells import harmless
from udsr_cli.data.columns import Column
from udsr_cli.data.formats import read_columns
from udsr_cli.data.lookup import column_named
from udsr_cli.data.measured import read_measured
from udsr_cli.data.settings import FileSettings, TableSettings
from udsr_cli.data.table_rows import as_multipliers
from udsr_cli.errors import UsageError, require_one_of
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.registry import kind_of
from udsr_cli.posterior.posterior import CURVE, MEASUREMENT, Posterior
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.inverting import inverse_predictions
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result
from udsr_cli.runs.variables import Variables

_STEMS = ("prediction", "lower", "upper")


@dataclass
class PredictSettings(FileSettings):
    # Use the most accurate formula with at most so many nodes.
    size: int | None = None
    # Use this rival, counted from 1.
    rival: int | None = None
    # Add the columns `lower` and `upper`, which hold a new measurement with this probability.
    interval: float | None = None
    # What the interval holds: a new `measurement`, or the true `curve`.
    band: str = MEASUREMENT
    # An input, which is then predicted from the measured target, as from a standard curve.
    invert: str | None = None
    # With `invert`, where that input is sought: `{x: [0, 100]}`. By default first in the data.
    domain: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        FileSettings.__post_init__(self)
        require_one_of("band", self.band, (MEASUREMENT, CURVE))
        if self.band == CURVE and self.interval is None:
            raise UsageError("band=curve needs its probability too, as in interval=0.95.")
        if self.domain and self.invert is None:
            raise UsageError("domain says where invert= looks, so give that too.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument("data", metavar="DATA", help="a table with the columns that it needs")
    add_keys(
        parser,
        "interval=0.95 for the columns lower and upper; band=curve for those of the curve "
        "itself; invert=INPUT to go from the target back to that input, within domain; size=N for "
        "the front's best with at most N nodes; rival=N; sheet, header and decimal",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(PredictSettings, arguments.keys)
    folder = RunFolder(arguments.run)
    result = folder.read_result()
    variables = result.variables
    fit = result.pick(settings.size, settings.rival)
    posterior = Posterior([fit], [1.0])
    weights = None
    if settings.interval is not None:
        result = with_errors(folder, result, fit)
        is_alone = settings.size is not None or settings.rival is not None
        alone = result.pick(settings.size, settings.rival) if is_alone else None
        posterior = result.posterior(alone)
    reading = TableSettings(
        settings.sheet, settings.header, settings.decimal, group=variables.group
    )
    columns, notes = read_columns(arguments.data, reading, keep_text=True)
    if settings.interval is not None and settings.band == MEASUREMENT:
        weights, more = _weights(folder, result, columns)
        notes += more
    if settings.invert is None:
        added, warnings = _forwards(variables, fit, posterior, columns, weights, settings)
        if variables.per:
            notes.append(f"The prediction is of {variables.left_sides[0]!r}, not of the count.")
    else:
        keys = settings.interval, settings.band, settings.domain
        found, warnings = inverse_predictions(
            variables, posterior, columns, settings.invert, weights, *keys
        )
        stems = _STEMS[:1] if settings.interval is None else _STEMS
        added = dict(zip(stems, np.where(np.isfinite(found), found, np.nan), strict=False))
    print_notes(*notes, *(f"Warning: {warning}" for warning in warnings))
    print_csv(_output(columns, added))
    return 0


def _forwards(
    variables: Variables,
    fit: ReportedFit,
    posterior: Posterior,
    columns: list[Column],
    weights: Floats | None,
    settings: PredictSettings,
) -> tuple[dict[str, Floats], list[str]]:
    """The columns to add, by their headers, and warnings."""
    rows, warnings = variables.new_rows(columns, fit.model.inputs, set(posterior.inputs))
    prediction = fit.model.predict(rows)
    if fit.model.is_pointwise:  # a missing input could be lost in max(x, 0) or in step(x)
        is_missing = np.isnan(rows.X[:, sorted(fit.model.inputs)]).any(axis=1)
        prediction = np.where(is_missing, np.nan, prediction)
    warnings += variables.prediction_warnings(rows, fit.model, prediction)
    warnings += variables.empty_cell_warnings(rows, fit.model, prediction)
    found = [prediction]
    if settings.interval is not None:
        rows = rows._replace(weights=weights)
        found += list(posterior.interval(rows, settings.interval, settings.band))
    added: dict[str, Floats] = {}
    for stem, values in zip(_STEMS, found, strict=False):
        values = np.where(np.isfinite(values) & np.isfinite(prediction), values, np.nan)
        added |= zip(variables.column_names(stem), np.atleast_2d(values.T), strict=True)
    return added, warnings


def _weights(
    folder: RunFolder, result: Result, columns: list[Column]
) -> tuple[Floats | None, list[str]]:
    """The new rows' weights for a measurement's interval, and notes.

    They come from the column that gave the run its weights, errors, trials or exposure.
    """
    settings = folder.read_settings()
    header = settings.per or settings.errors or settings.weights
    if header is not None:
        with suppress(UsageError):
            values = column_named(header, columns).values()
            values = np.where(values > 0, values, np.nan)
            return as_multipliers(values, errors=header == settings.errors), []
    with suppress(UsageError):
        errors = read_measured(column_named(result.variables.target, columns)).errors
        if "chi2" in result.best.likelihood.statistics and (errors > 0).any():
            return as_multipliers(np.where(errors > 0, errors, np.nanmedian(errors)), True), []
    if kind_of(settings.loss).divisor_key == "trials":
        return None, ["With no trials, the intervals are those of the probability."]
    usual = "one unit of exposure" if settings.exposure else "a measurement of median precision"
    return None, [f"With no column {header!r}, the intervals are for {usual}."] if header else []


def _output(columns: Sequence[Column], added: dict[str, Floats]) -> Iterator[Sequence[str]]:
    headers = [column.header for column in columns]
    names = []
    for column in columns:
        name = column.header
        while name in added or (name != column.header and name in headers):
            name = f"earlier {name}"
        names.append(harmless(column.written) if name == column.header else name)
    yield [*names, *map(harmless, added)]
    done = 0
    for blocks in zip(*(column.harmless_texts() for column in columns), strict=True):
        new = [values[done : done + len(blocks[0])].tolist() for values in added.values()]
        done += len(new[0])
        cells = (["" if math.isnan(v) else repr(v) for v in values] for values in new)
        yield from zip(*blocks, *cells, strict=True)
