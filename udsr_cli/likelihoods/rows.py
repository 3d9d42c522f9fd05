"""The rows of a table, as a likelihood and a fitter take them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli import tuning
from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.discrepancy import smooth_basis
from udsr_cli.likelihoods.neighbours import Neighbours, leading_inputs

# The robust loss caps each residual at this multiple of this quantile of their sizes. For Gaussian
# noise that is 3.8 deviations, and up to a fifth of the rows may be outliers.
ROBUST_CAP = 3.0
ROBUST_QUANTILE = 0.8


class Uncached:
    """A dataclass that leaves its cached properties behind when it goes to another process."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class Rows(Uncached):
    """Rows in random order, so that any leading slice is a fair sample."""

    X: Floats  # rows × inputs
    y: Floats
    weights: Floats  # each residual is multiplied by its weight
    robust: bool = False
    groups: np.ndarray | None = None  # each row's, counted from 0
    # As a `Table` has them.
    censoring: np.ndarray | None = None
    input_errors: Floats | None = None

    @staticmethod
    def of(table: Table) -> Rows:
        """A table's rows, in its order and with its own weights."""
        weights = np.ones(len(table.y)) if table.weights is None else table.weights
        further = table.group_index, table.censoring, table.input_errors
        return Rows(table.X, table.y, weights, False, *further)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: slice | np.ndarray) -> Rows:
        optional = self.groups, self.censoring, self.input_errors
        further = (None if part is None else part[index] for part in optional)
        return Rows(self.X[index], self.y[index], self.weights[index], self.robust, *further)

    def misses(self, f: Floats) -> Floats:
        """The target less the predictions. One that lies beyond a row's limit misses nothing."""
        misses = self.y - f
        return misses if self.censoring is None else misses * ~(self.censoring * misses < 0)

    def nearest(self, f: Floats) -> Floats:
        """The target, with each limit replaced by the prediction where that lies beyond it."""
        return self.y if self.censoring is None else f + self.misses(f)

    @property
    def is_measured(self) -> np.ndarray | bool:
        """For each row, whether it is no limit. Without censoring it is True for all."""
        return True if self.censoring is None else self.censoring == 0

    @cached_property
    def measured(self) -> int:
        """The number of rows that are not limits."""
        return len(self) - (0 if self.censoring is None else int(np.count_nonzero(self.censoring)))

    def fair_sample(self, count: int) -> Rows:
        """The first `count` rows, or all if there are groups, each of which needs its own."""
        return self.take(slice(count if self.groups is None else None))

    @property
    def most_parameters(self) -> int:
        """The most that a search may fit to these rows."""
        return max(1, self.measured - tuning.SPARE_ROWS)

    @cached_property
    def columns(self) -> Floats:
        """X with each input contiguous, as the kernels read it."""
        return np.array(self.X.T, dtype=np.float64, order="C")

    @cached_property
    def centre(self) -> float:
        """The constant that fits best."""
        if self.robust or self.y.min() == self.y.max():
            return float(np.median(self.y))
        return float(np.average(self.y, weights=(self.weights / self.weights.max()) ** 2))

    @cached_property
    def spread(self) -> float:
        """The loss of the best constant, or the target's size if a constant fits it."""
        return self.loss(self.y - self.centre) or self.loss(self.y) or 1.0

    @cached_property
    def group_index(self) -> np.ndarray:
        """Each row's group. Without groups, all rows are in the first."""
        return np.zeros(len(self), np.intp) if self.groups is None else self.groups

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(leading_inputs(self.X, self.y), self.group_index)

    @cached_property
    def smooth_basis(self) -> Floats:
        return smooth_basis(leading_inputs(self.X, self.y))

    def loss(self, residuals: Floats) -> float:
        """The root mean square of the weighted residuals; infinite if any is undefined."""
        with np.errstate(all="ignore"):
            return self.size(residuals * self.weights)

    def size(self, values: Floats) -> float:
        """The root mean square, of capped values under the robust loss."""
        if not self.robust and 1e-200 < (square := float(values @ values)) < 1e200:
            return (square / len(values)) ** 0.5
        sizes = np.abs(values)
        largest = sizes.max()
        if not np.isfinite(largest):
            return np.inf
        if self.robust:
            largest = min(largest, robust_cap(sizes))
            sizes = np.minimum(sizes, largest)
        return float(largest * np.sqrt(np.mean((sizes / largest) ** 2))) if largest else 0.0


def robust_cap(sizes: Floats) -> float:
    """The size beyond which the robust loss takes a weighted residual for an outlier."""
    rank = int(ROBUST_QUANTILE * len(sizes))
    return float(ROBUST_CAP * np.partition(sizes, rank)[rank])


def weighted_spread(y: Floats, weights: Floats) -> float:
    """The length of the weighted residuals that the best constant leaves."""
    squares = (weights / weights.max()) ** 2
    return float(np.linalg.norm(weights * (y - y @ squares / squares.sum())))


def places_by_group(index: np.ndarray) -> list[np.ndarray]:
    """For each group, counted from 0, the places in `index` that name it."""
    return np.split(np.argsort(index, kind="stable"), np.bincount(index).cumsum()[:-1])


def keeps_sign(X: Floats) -> np.ndarray:
    """For each column, whether it is always positive or always negative."""
    return np.asarray((X > 0).all(axis=0) | (X < 0).all(axis=0))


def is_far_from_zero(X: Floats) -> np.ndarray:
    """For each column, whether zero is further from its values than they are from each other."""
    return np.asarray(np.abs(X).min(axis=0) > np.ptp(X, axis=0))
