"""Building the `Table` to solve from an estimator's arrays and sample weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_array

from udsr_cli.data.labels import Groups
from udsr_cli.data.settings import MIN_ROWS
from udsr_cli.data.table import Table, table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.estimator.cells import Details
from udsr_cli.estimator.extras import Extras, check_length
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.registry import kind_of

# Rows that repeat more often than this, on average, are counts of discrete outcomes, not copies.
_MOST_COPIES = 5


def floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    check_length(weights, "sample_weight", rows)
    if (weights < 0).any() or not weights.any():
        raise UsageError("Sample weights must not be negative, or all zero.")
    return weights


def table_of(
    X: Floats,
    y: Floats,
    weights: Floats,
    extras: Extras,
    headers: Sequence[str] | None,
    target: str,
    loss: str,
    details: Details,
) -> Table:
    """The table for one output y.

    Copies of a row are merged, unless there are labels, trials, exposure, limits or errors.
    """
    labels = extras.labels(len(y))
    sizes = extras.sizes(y, target)
    groups = None
    are_counts = kind_of(loss).is_discrete
    if details.errors is not None:
        weights = weights / details.errors**2
    if sizes is not None:
        y, weights = y / np.where(sizes > 0, sizes, 1.0), weights * sizes
    elif are_counts:
        kind_of(loss).check(y, is_weighted=False)  # before weights make them look like rates
    if not (kept := weights > 0).all():
        X, y, weights = X[kept], y[kept], weights[kept]
    lines = 1 + np.flatnonzero(kept)
    if labels is not None:
        if (unlabelled := kept & (labels == "")).any():
            row = unlabelled.argmax()
            raise UsageError(
                f"Row {row + 1} has no label in groups. NA and the like count as none."
            )
        groups = Groups.of(extras.headers["group"], labels[kept])
    elif sizes is None and not details.by_row:
        X, y, weights, lines = _merged(X, y, weights, lines, are_counts)
    are_rates = sizes is not None or (are_counts and (y % 1).any())
    has_errors = details.errors is not None
    multipliers = np.sqrt(weights) if are_rates or has_errors or (weights != 1).any() else None
    more: dict[str, Any] = {name: values[kept] for name, values in details.by_row.items()}
    more |= details.by_header
    return table_from_arrays(
        X,
        y,
        headers,
        target,
        multipliers,
        groups=groups,
        has_errors=has_errors,
        lines=lines,
        **more,
    )


def _merged(
    X: Floats, y: Floats, weights: Floats, lines: np.ndarray, are_counts: bool
) -> tuple[np.ndarray, ...]:
    """The arrays with copies merged, since in scikit-learn a weight of 2 is a repeated row.

    A copy is no new evidence, so copies become weights. For counts a weight is a number of trials,
    and two of them must not always agree, so all rows with the same inputs are pooled.
    """
    if (weights == 1).all() and len(np.unique(y)) == len(y):
        return X, y, weights, lines  # the usual case, without sorting whole rows
    rows = X if are_counts else np.column_stack([X, y])
    distinct, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    plain = len(distinct) == len(rows) and (weights == 1).all()
    if plain or len(distinct) < max(MIN_ROWS, len(rows) / _MOST_COPIES):
        return X, y, weights, lines
    summed = floats(np.bincount(copy_of.ravel(), weights))
    if are_counts:
        return distinct, np.bincount(copy_of.ravel(), weights * y) / summed, summed, lines[first]
    return distinct[:, :-1], distinct[:, -1], summed, lines[first]
