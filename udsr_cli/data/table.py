"""`Table`: the checked arrays X and y that a run works on, with their names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.labels import Groups
from udsr_cli.data.measured import limits_note
from udsr_cli.data.settings import MIN_ROWS, check_size
from udsr_cli.data.symbols import columns_by_name, symbols_for
from udsr_cli.errors import UsageError
from udsr_cli.wording import counted

# Beyond this, sums over the rows overflow float64 and every score is wrong.
LARGEST_VALUE = 1e300


@dataclass(frozen=True, eq=False)
class Table:
    """Every value is finite."""

    X: NDArray[np.float64]  # rows × inputs
    y: NDArray[np.float64]
    weights: NDArray[np.float64] | None  # positive; each residual is multiplied by its weight
    headers: tuple[str, ...]  # of the inputs, as the user wrote them
    symbols: tuple[str, ...]  # of the inputs, as formulas show them
    target: str
    notes: tuple[str, ...] = ()  # what was dropped or left out, in sentences
    groups: Groups | None = None
    has_errors: bool = False  # whether the weights are 1/σ, as the user stated it
    # For each row: -1 if the target is only known to lie below y, 1 if above it, and else 0.
    censoring: NDArray[np.int8] | None = None
    input_errors: NDArray[np.float64] | None = None  # rows × inputs: their σ, or 0 if exact
    # Of each row in its file, if it came from one. 0 if it was made up from a mean, SD and N.
    lines: NDArray[np.intp] | None = None
    # For each input of dates, by header: the moment from which it counts days, in ISO 8601.
    origins: Mapping[str, str] = field(default_factory=dict)
    # Likewise what came first in its dates, `day`, `month` or `year`, if their form leaves a doubt.
    date_orders: Mapping[str, str] = field(default_factory=dict)

    @property
    def group(self) -> str | None:
        """The header of the labels."""
        return None if self.groups is None else self.groups.header

    @property
    def labels(self) -> tuple[str, ...]:
        return () if self.groups is None else tuple(self.groups.labels)

    @property
    def group_index(self) -> NDArray[np.intp] | None:
        return None if self.groups is None else self.groups.index

    @property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        return tuple(zip(self.X.min(axis=0).tolist(), self.X.max(axis=0).tolist(), strict=True))

    @property
    def names(self) -> dict[str, int]:
        return columns_by_name(self.symbols, self.headers)


def table_from_arrays(
    X: Any,
    y: Any,
    headers: Sequence[str] | None = None,
    target: str = "y",
    weights: Any = None,
    notes: Sequence[str] = (),
    groups: Groups | None = None,
    censoring: NDArray[np.int8] | None = None,
    input_errors: NDArray[np.float64] | None = None,
    **more: Any,
) -> Table:
    """`weights` multiply the residuals, as 1/σ does. Without headers the inputs are x0, x1, ...

    `more` are further fields of the table. Limits and inputs' errors that are all 0 are left out.
    """
    X, y = np.ascontiguousarray(X, dtype=np.float64), np.ascontiguousarray(y, dtype=np.float64)
    if X.ndim != 2 or y.shape != X.shape[:1] or X.shape[1] == 0:
        raise UsageError("X needs at least one column, and one row for each value of y.")
    check_size(*X.shape)
    if len(y) < MIN_ROWS:
        rows = counted(len(y), "usable row")
        reason = f"The table has {rows}, and a formula needs at least {MIN_ROWS}."
        raise UsageError(" ".join([reason, *notes]))
    if not (np.isfinite(X).all() and np.isfinite(y).all()):
        raise UsageError("X and y must not hold missing or infinite values.")
    if weights is not None:
        weights = np.ascontiguousarray(weights, dtype=np.float64)
        if weights.shape != y.shape or not (np.isfinite(weights) & (weights > 0)).all():
            raise UsageError("Each row needs one weight, positive and finite.")
    headers = [f"x{i}" for i in range(X.shape[1])] if headers is None else headers
    check_distinct(headers)
    sizes = [*np.maximum(X.max(axis=0), -X.min(axis=0)), np.abs(y).max()]
    for name, size in zip([*headers, target], sizes, strict=True):
        if size > LARGEST_VALUE:
            raise UsageError(
                f"The column {name!r} has a value of size {size:g}, and the limit is "
                f"{LARGEST_VALUE:g}. If it stands for a missing value, empty those cells."
            )
    if input_errors is not None and input_errors.any():
        more["input_errors"] = input_errors
    if censoring is not None and censoring.any():
        if censoring.all():
            raise UsageError(
                f"Every value of {target!r} is a limit. A fit needs measured ones too."
            )
        notes = [*notes, limits_note(censoring, target)]
        more["censoring"] = censoring
    names = tuple(headers), symbols_for(headers), target
    return Table(X, y, weights, *names, tuple(notes), groups, **more)


def check_distinct(headers: Sequence[str]) -> None:
    for header, count in Counter(headers).items():
        if count > 1:
            raise UsageError(f"{count} columns are named {header!r}. Give each its own name.")
