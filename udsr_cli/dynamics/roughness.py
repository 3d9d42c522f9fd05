"""Estimates of the noise in a series, with no model: what its high differences in time leave."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.neighbours import squared_differences

_DIFFERENCES = 6
_MEDIAN_SQUARE = 0.455  # of a standard normal


class Roughness(NamedTuple):
    """Variances for each state, each from the order of differences that leaves least."""

    mean: Floats
    typical: Floats
    relative: Floats  # typical, as a share of the squared value


def roughness(times: Floats, values: Floats, squares: Floats, trajectory: np.ndarray) -> Floats:
    """The `Roughness` of one column, with NaN in its gaps. `squares` are as `Grid.squares`."""
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[np.diff(times[rows], prepend=np.nan) != 0]
    spread = float(values[rows].var()) if len(rows) else 0.0
    found = [(spread, spread, 1.0)]
    for order in range(1, min(_DIFFERENCES, len(rows) // 3) + 1):
        windows = sliding_window_view(rows, order + 1)
        windows = windows[trajectory[windows[:, 0]] == trajectory[windows[:, -1]]]
        if len(windows):
            t = times[windows] / np.ptp(times[windows], axis=1)[:, None]
            left = squared_differences(t, values[windows], 1.0)
            shares = squared_differences(t, values[windows], squares[windows])
            found.append((left.mean(), *np.median([left, shares], axis=1) / _MEDIAN_SQUARE))
    return np.min(found, axis=0)
