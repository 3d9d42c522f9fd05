"""The numbers that a run works on, and their names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.settings import MIN_ROWS, check_size
from udsr_cli.data.symbols import symbols_for
from udsr_cli.errors import UsageError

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

    @property
    def names(self) -> dict[str, int]:
        """The column of each name that an input goes by: its header and its symbol."""
        return {name: i for names in (self.symbols, self.headers) for i, name in enumerate(names)}


def table_from_arrays(
    X: Any,
    y: Any,
    headers: Sequence[str] | None = None,
    target: str = "y",
    weights: Any = None,
    notes: Sequence[str] = (),
) -> Table:
    """`weights` multiply the residuals, as 1/σ does. Without headers the inputs are x0, x1, ..."""
    X, y = np.ascontiguousarray(X, dtype=np.float64), np.ascontiguousarray(y, dtype=np.float64)
    if X.ndim != 2 or y.shape != X.shape[:1] or X.shape[1] == 0:
        raise UsageError("X needs at least one column, and one row for each value of y.")
    check_size(*X.shape)
    if len(y) < MIN_ROWS:
        rows = f"{len(y)} usable row{'s' * (len(y) != 1)}"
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
    return Table(X, y, weights, tuple(headers), symbols_for(headers), target, tuple(notes))


def check_distinct(headers: Sequence[str]) -> None:
    for header, count in Counter(headers).items():
        if count > 1:
            raise UsageError(f"{count} columns are named {header!r}. Give each its own name.")
