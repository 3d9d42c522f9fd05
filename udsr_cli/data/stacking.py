"""Reshaping a target from wide to long: replicates, or a mean with SD and N, to one column."""

from typing import NamedTuple

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.measured import Readings, read_measured
from udsr_cli.data.settings import MAX_ROWS
from udsr_cli.data.wide import DataSet, is_standard_error
from udsr_cli.errors import UsageError


class Stacked(NamedTuple):
    """Each array has an entry for each row of the long table."""

    measured: Readings
    rows: np.ndarray  # its row in the wide table
    sets: np.ndarray  # its data set
    lines: np.ndarray  # in the file, or 0 if it only stands in for a measurement


def stack(sets: list[DataSet]) -> Stacked:
    """One data set after another, and within each the replicates of one row after another's."""
    parts = [
        _pseudo_replicates(*each.columns) if each.is_summary else _replicates(each.columns)
        for each in sets
    ]
    measured, rows, lines = zip(*parts, strict=True)
    return Stacked(
        Readings(*map(np.concatenate, zip(*measured, strict=True))),
        np.concatenate(rows),
        np.repeat(np.arange(len(sets)), list(map(len, rows))),
        np.concatenate(lines),
    )


def _replicates(columns: list[Column]) -> tuple[Readings, np.ndarray, np.ndarray]:
    """An empty cell beside others is no row at all."""
    side_by_side = Readings(*map(np.column_stack, zip(*map(read_measured, columns), strict=True)))
    is_row = np.isfinite(side_by_side.values)
    is_row[:, 0] |= ~is_row.any(axis=1)
    rows = np.nonzero(is_row)[0]
    values, sides, errors = side_by_side
    return Readings(values[is_row], sides[is_row], errors[is_row]), rows, columns[0].lines[rows]


def _pseudo_replicates(
    mean: Column, spread: Column, number: Column
) -> tuple[Readings, np.ndarray, np.ndarray]:
    """For each row, N values with exactly its mean and SD, spaced as normal quantiles.

    Under Gaussian noise those three numbers are sufficient, so least squares gives the estimates,
    standard errors and degrees of freedom of the raw replicates.
    """
    from scipy.special import ndtri

    counts = np.where(np.isfinite(number.values()), number.values(), 0)
    if (wrong := (counts < 0) | (counts % 1 != 0)).any():
        raise UsageError(
            f"Line {number.lines[wrong.argmax()]} has {counts[wrong.argmax()]:g} in "
            f"{number.header!r}, which is no number of replicates."
        )
    if counts.sum() > MAX_ROWS:
        raise UsageError(
            f"{number.header!r} counts more than {MAX_ROWS:,} replicates. To fit their means, name "
            "those with target=, and give their standard errors with errors=."
        )
    deviations = spread.values() * (np.sqrt(counts) if is_standard_error(spread) else 1)
    deviations = np.where(counts == 1, 0, np.where(counts == 0, np.nan, deviations))
    counts = np.where(np.isfinite(mean.values() + deviations), counts, 1).astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    scores = ndtri((ranks + 0.5) / counts[rows])
    variances = np.where(counts > 1, np.bincount(rows, scores**2) / np.maximum(counts - 1, 1), 1)
    values = mean.values()[rows] + scores * (deviations / np.sqrt(variances))[rows]
    return Readings.plain(values), rows, np.where(counts > 1, 0, mean.lines)[rows]
