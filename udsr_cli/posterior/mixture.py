"""Quantiles of a mixture of normal distributions."""

import math

import numpy as np

from udsr_cli.expression.formula import Floats

PRECISION = 1e-3  # of a quantile, as a share of the first distribution's width
_STEPS = 40


def mixture_quantile(centres: Floats, ends: Floats, odds: Floats, share: float) -> Floats:
    """For each column, the value that the mixture stays below with the probability `share`.

    The arrays have a row for each distribution: its centre, its own such quantile, and its odds.
    """
    from scipy import special

    if len(centres) == 1:
        return ends[0]
    possible = np.where(odds > 0, ends, np.nan)
    low, high = np.fmin.reduce(possible), np.fmax.reduce(possible)
    odds = odds / odds.sum(axis=0)
    centres, ends = np.nan_to_num(centres), np.nan_to_num(ends)
    widths = np.maximum(ends - centres, 0) / special.ndtri(share) + 1e-300
    found = np.clip(ends[0], low, high)
    rows = np.flatnonzero(high - low > PRECISION * widths[0])
    for _ in range(_STEPS):
        at, width = found[rows], widths[:, rows]
        z = (at - centres[:, rows]) / width
        miss = (odds[:, rows] * special.ndtr(z)).sum(axis=0) - share
        density = (odds[:, rows] * np.exp(-z * z / 2) / width).sum(axis=0) / math.sqrt(math.tau)
        a = low[rows] = np.where(miss < 0, at, low[rows])
        b = high[rows] = np.where(miss < 0, high[rows], at)
        # Newton's step, or else the middle of what is left, by ratios where a rival has run away.
        newton = at - miss / density
        middle = a + np.sinh(np.arcsinh((b - a) / width[0]) / 2) * width[0]
        middle = np.where(np.isfinite(middle), np.minimum(middle, (a + b) / 2), (a + b) / 2)
        is_inside = (a <= newton) & (newton <= b)
        found[rows] = np.where(is_inside, newton, middle)
        step = np.abs(found[rows] - at) / width[0]  # Newton's leaves about its square
        if not (rows := rows[np.where(is_inside, 4 * step**2, step) > PRECISION]).size:
            break
    return found
