"""Degenerate fits, whose constants the data leave open or have let run away.

V*x/(K + x) with K far beyond the rows is a line, and (m - x)**64 an exponential. Such a fit is only
a long way to write its limit, and its constants mean nothing.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import Span
from udsr_cli.fitting.thresholds import jumps
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

_WELL_KNOWN = 3.0  # standard errors from zero


def is_degenerate(
    model: Curve, root: Floats, deviations: Floats, distance: Callable[[Curve], float]
) -> bool:
    """Whether the data determine some constant not at all, or not even its order of magnitude.

    `root` is a square root of the parameters' information matrix. `deviations` are their standard
    errors, with a row for each group, of which the median counts. `distance` says how many
    standard errors another model's predictions are from these.
    """
    table = model.table()
    has_slope = np.ones(model.count, bool)
    has_slope[list(jumps(replace(model, varying=())))] = False  # the places of jumps
    if (np.isinf(deviations).mean(axis=0) > 0.5)[has_slope].any():
        return True
    ratios = np.median(np.abs(table) / deviations, axis=0)
    weak = np.flatnonzero(has_slope & (ratios < _WELL_KNOWN))
    is_vague = ratios[weak] < 1
    if not is_vague.any() or set(weak) <= set(model.linear):  # those alone cannot run away
        return False
    # In a*exp(b*year) the error of a is that of b, times 2000. So the well-known ones are held.
    if set(weak).isdisjoint(model.varying):
        is_vague &= np.abs(model.values[weak]) < Span(root[:, weak].T).deviations
    elif len(weak) == 1:
        return False
    for k in weak[is_vague]:
        without = model.with_table(np.where(np.arange(model.count) == k, 0, table), model.varying)
        if not distance(without) < _WELL_KNOWN * len(table) ** 0.5:  # or it is merely near zero
            return True
    return False


def parts_outcomes(likelihood: RowLikelihood, rows: Rows, f: Floats) -> bool:
    """Whether the predictions `f` of counts are sure and right, except perhaps at one point."""
    if not likelihood.is_discrete:
        return False
    doubt = likelihood.sizes(rows) * (likelihood.variance(rows, f) + np.abs(rows.y - f)) / 2
    is_elsewhere = (rows.X[doubt.argmax()] != rows.X).any(axis=1)
    return bool(doubt[is_elsewhere].sum() < 0.5)
