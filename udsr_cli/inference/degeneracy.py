"""Degenerate fits, whose constants the data leave open or have let run away.

V*x/(K + x) with K far beyond the rows is a line, and (m - x)**64 an exponential. Such a fit is only
a long way to write its limit, and its constants mean nothing.
"""

from collections.abc import Callable

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.inference.model import Model
from udsr_cli.inference.regression import Span
from udsr_cli.inference.thresholds import JUMPS

_WELL_KNOWN = 3.0  # standard errors from zero


def is_degenerate(
    model: Model, root: Floats, deviations: Floats, distance: Callable[[Model], float]
) -> bool:
    """Whether the data determine some constant not at all, or not even its order of magnitude.

    `root` is a square root of the parameters' information matrix, and `deviations` their standard
    errors. `distance` says how many standard errors another model's predictions are from these.
    """
    sizes, counts = np.abs(model.values), np.ones(model.count, bool)
    if not JUMPS.isdisjoint(model.formula.tokens):  # the place of a jump has no slope
        counts &= root.any(axis=0)
    if np.isinf(deviations[counts]).any():
        return True
    counts[list(model.varying)] = False  # whose typical error is the groups' spread
    if not (sizes < deviations)[counts].any():
        return False
    # In a*exp(b*year) the error of a is that of b, times 2000. So the well-known ones are held.
    weak = np.flatnonzero(counts & (sizes < _WELL_KNOWN * deviations))
    for k in weak[sizes[weak] < Span(root[:, weak].T).deviations]:
        values = model.values
        values[k] = 0
        if not distance(model.with_values(values)) < _WELL_KNOWN:  # or it is merely near zero
            return True
    return False
