"""`udsr predict`: the table again as CSV on standard output, with a `prediction` column."""

import argparse
import csv
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from udsr_cli.cli.keys import read_keys
from udsr_cli.data.cells import harmless
from udsr_cli.data.columns import Column
from udsr_cli.data.labels import labels_of
from udsr_cli.data.reading import column_named, read_columns
from udsr_cli.data.settings import FileSettings, TableSettings
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, variable
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.groups import rows_groups
from udsr_cli.runs.members import member_of
from udsr_cli.runs.result import Member, Result
from udsr_cli.runs.series.prediction import predict_paths
from udsr_cli.runs.series.result import SystemResult, as_system
from udsr_cli.wording import printable


@dataclass
class PredictSettings(FileSettings):
    # Use the most accurate formula with at most so many nodes.
    size: int | None = None
    # Use this rival, counted from 1.
    rival: int | None = None
    # Add the columns `lower` and `upper`, which hold a new measurement with this probability.
    interval: float | None = None

    def __post_init__(self) -> None:
        FileSettings.__post_init__(self)
        if self.interval is not None and self.size is not None:
            raise UsageError("Only rivals have errors, so give interval with rival, not with size.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument("data", metavar="DATA", help="a table with the columns that it needs")
    parser.add_argument(
        "keys",
        nargs="*",
        default=[],
        metavar="key=value",
        help="interval=0.95 for the columns lower and upper; size=N for the front's best with at "
        "most N nodes; rival=N; sheet, header and decimal",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(PredictSettings, arguments.keys)
    folder = RunFolder(arguments.run)
    result = folder.read_result()
    member = member_of(result, settings.size, settings.rival)
    group = result.timing.group if isinstance(result, SystemResult) else result.group
    reading = TableSettings(settings.sheet, settings.header, settings.decimal, group=group)
    columns, notes = read_columns(arguments.data, reading, keep_text=True)
    if isinstance(result, SystemResult):
        paths, warnings = predict_paths(result, as_system(member), columns)
        added = {f"prediction_{s}": p for s, p in zip(result.timing.states, paths.T, strict=True)}
    else:
        prediction, warnings = _predict(result, member, folder.read_table(), columns)
        added = {"prediction": prediction}
    if settings.interval is not None:
        from udsr_cli.cli.intervals import intervals

        labels = _labels(result.group, columns)
        ends, more = intervals(folder, settings.rival, columns, labels, settings.interval)
        added["lower"], added["upper"] = np.where(np.isfinite(prediction + ends), ends, np.nan)
        notes += more
    if result.predicted != result.target:
        notes.append(f"The prediction is of {result.predicted!r}, not of the count.")
    for line in [*notes, *(f"Warning: {warning}" for warning in warnings)]:
        print(printable(line), file=sys.stderr)
    csv.writer(sys.stdout, lineterminator="\n").writerows(_output(columns, added))
    sys.stdout.flush()
    return 0


def _predict(
    result: Result, member: Member, known: Table, columns: list[Column]
) -> tuple[Floats, list[str]]:
    """NaN where an input is missing or the formula is undefined."""
    used = sorted(member.formula.variables)
    X = np.empty((sum(map(len, columns[0].blocks)), len(used)), order="F")
    groups, warnings = rows_groups(result, member, _labels(result.group, columns))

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
    formula, *by_group = (each.substitute(places) for each in (member.formula, *member.by_group))
    prediction = replace(member, formula=formula, by_group=tuple(by_group)).predict(X, groups)
    whole, defined = np.logical_and.reduce(np.isfinite(X), axis=1), np.isfinite(prediction)
    warn(~whole, "an input is missing, so the prediction is empty")
    warn(whole & ~defined, "the formula is undefined, so the prediction is empty")
    return np.where(whole & defined, prediction, np.nan), warnings


def _labels(header: str | None, columns: list[Column]) -> np.ndarray | None:
    with suppress(UsageError):  # the table may do without the column
        return None if header is None else labels_of(column_named(header, columns))
    return None


def _output(columns: Sequence[Column], added: dict[str, Floats]) -> Iterator[Sequence[str]]:
    headers, names = [column.header for column in columns], []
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
