"""When single precision is enough to screen by: for a table, and for a tree on that table."""

import math

import numpy as np

from udsr_cli.expression.compilation import kernel
from udsr_cli.expression.interpreter import Tokens
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.expression.row_loops import row_sum
from udsr_cli.fitting import linear_algebra as la
from udsr_cli.fitting.least_squares import Sample, Workspace
from udsr_cli.likelihoods.rows import Rows

# An input's seventh power must stay in range. The target is never raised to a power.
_INPUT_RANGE, _TARGET_RANGE = 1e5, 1e12
# A column that varies by less than this share of its size would keep too few digits.
_LEAST_VARIATION = 1e-3
# An error is believed if it is some hundreds of times what rounding leaves of the terms.
_LEAST_ERROR = 256 * 2.0**-24

_count_extremes = row_sum(
    lambda x: ((abs(x) > 1e30) | (abs(x) < 1e-30) & (abs(x) > 0.0)).where(1.0, x.like(0.0))
)


def suits_single(rows: Rows) -> bool:
    def is_within(values: np.ndarray, limit: float) -> bool:
        sizes = np.abs(values[values != 0])
        return bool(((1 / limit <= sizes) & (sizes <= limit)).all())

    if not (is_within(rows.X, _INPUT_RANGE) and is_within(rows.y, _TARGET_RANGE)):
        return False
    table = np.column_stack([rows.X, rows.y])
    variation = np.ptp(table, axis=0)
    is_flat = (variation > 0) & (variation < _LEAST_VARIATION * np.abs(table).max(axis=0))
    return not is_flat.any() and rows.spread > 1 / _TARGET_RANGE


@kernel
def is_doubtful(
    tokens: Tokens, error: float, n_terms: int, sample: Sample, work: Workspace
) -> bool:
    """Whether the tree just fitted may owe its error to single precision's range or rounding."""
    if not error < math.inf:
        for i in range(len(tokens)):
            if tokens[i] < VARIABLE and _count_extremes(work.tape[i]):
                return True
        return False
    size = sample.size
    for k in range(1, n_terms + 1):
        column = work.triangle[k, : k + 1]  # which is as long as the weighted term
        size += abs(work.coefficients[k]) * math.sqrt(la.dot(column, column))
    return error < _LEAST_ERROR * size
