"""`udsr predict`: the table again as CSV on standard output, with a `prediction` column."""

import argparse
import csv
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from udsr_cli.cli.keys import read_keys
from udsr_cli.data.cells import harmless
from udsr_cli.data.columns import Column
from udsr_cli.data.reading import column_named, read_columns
from udsr_cli.data.settings import FileSettings
from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.stages.folder import RunFolder
from udsr_cli.stages.members import member_of


@dataclass
class PredictSettings(FileSettings):
    size: int | None = None
    rival: int | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument("data", metavar="DATA", help="a table with the columns that it needs")
    parser.add_argument(
        "keys",
        nargs="*",
        default=[],
        metavar="key=value",
        help="size=N for the front's best with at most N nodes; rival=N; sheet, header and decimal",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(PredictSettings, arguments.keys)
    folder = RunFolder(arguments.run)
    formula = member_of(folder.read_result(), settings.size, settings.rival).formula
    columns, notes = read_columns(arguments.data, settings, keep_text=True)
    prediction, warnings = _predict(formula, folder.read_table(), columns)
    for line in [*notes, *(f"Warning: {warning}" for warning in warnings)]:
        print(line, file=sys.stderr)
    csv.writer(sys.stdout, lineterminator="\n").writerows(_output(columns, prediction))
    sys.stdout.flush()
    return 0


def _predict(formula: Formula, known: Table, columns: list[Column]) -> tuple[Floats, list[str]]:
    """NaN where an input is missing or the formula is undefined."""
    used = sorted(formula.variables)
    X = np.empty((sum(map(len, columns[0].blocks)), len(used)), order="F")
    warnings = []

    def warn(rows: np.ndarray, what: str) -> None:
        if rows.any():
            warnings.append(f"in {int(rows.sum()):,} of {len(rows):,} rows, {what}.")

    for place, index in enumerate(used):
        header = known.headers[index]
        column = column_named(header, columns)
        if (
            column is columns[0]
            and column.stray
            and any(np.isfinite(b).any() for b in column.blocks)
        ):
            column.stray = None  # labels such as Total, whose rows get no prediction
        X[:, place] = values = column.values()
        low, high = known.X[:, index].min(), known.X[:, index].max()
        outside = np.isfinite(values) & ((values < low) | (values > high))
        warn(outside, f"{header!r} is outside the training range, {low:g} to {high:g}")
    places = [variable(used.index(i) if i in used else 0) for i in range(len(known.headers))]
    prediction = formula.substitute(places).evaluate(X)
    whole, defined = np.logical_and.reduce(np.isfinite(X), axis=1), np.isfinite(prediction)
    warn(~whole, "an input is missing, so the prediction is empty")
    warn(whole & ~defined, "the formula is undefined, so the prediction is empty")
    return np.where(whole & defined, prediction, np.nan), warnings


def _output(columns: Sequence[Column], prediction: Floats) -> Iterator[Sequence[str]]:
    headers = [column.header for column in columns]
    earlier = "earlier prediction"
    while earlier in headers:
        earlier = f"earlier {earlier}"
    names = (earlier if c.header == "prediction" else harmless(c.written) for c in columns)
    yield [*names, "prediction"]
    done = 0
    for blocks in zip(*(column.texts for column in columns), strict=True):
        values = prediction[done : done + len(blocks[0])].tolist()
        done += len(values)
        yield from zip(*blocks, ("" if math.isnan(v) else repr(v) for v in values), strict=True)
