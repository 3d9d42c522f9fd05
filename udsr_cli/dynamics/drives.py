"""Interpolating a drive: a measured input of the equations, which has no equation of its own."""

from typing import Any

import numpy as np

from udsr_cli.expression.formula import Floats

_FEWEST_TO_COMPARE = 8


def means_by_time(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The distinct times that have a value, and the mean at each."""
    known = np.isfinite(values)
    distinct, place = np.unique(times[known], return_inverse=True)
    return distinct, np.bincount(place, values[known]) / np.bincount(place)


def is_setting(times: Floats, values: Floats) -> bool:
    """Whether a drive mostly stays as it was."""
    levels = _last_by_time(times, values)
    return bool(2 * np.count_nonzero(np.diff(levels)) < len(levels) - 1)


def interpolant(times: Floats, values: Floats, holds: bool = False) -> Any:
    """A piecewise cubic through the values that are there, and level beyond the first and last.

    A setting, or a drive that is known to be one and so `holds`, keeps its value until the next is
    measured. For others a spline is best if they are smooth, and a monotone cubic if it would ring
    at a jump: whichever better predicts every second value from the rest.
    """
    from scipy.interpolate import CubicSpline, PchipInterpolator, PPoly

    t, u = means_by_time(times, values)

    def miss(kind: Any) -> float:
        return float(np.abs(kind(t[::2], u[::2])(t[1:-1:2]) - u[1:-1:2]).sum())

    pieces = np.empty((4, 0))
    if holds or is_setting(times, values):
        u = _last_by_time(times, values)
        pieces = np.vstack([np.zeros((3, len(u) - 1)), u[:-1]])
    elif len(t) > 1:
        kinds = PchipInterpolator, CubicSpline
        pieces = (min(kinds, key=miss) if len(t) >= _FEWEST_TO_COMPARE else kinds[0])(t, u).c
    margin = np.abs(t).max() + 1
    padded = np.column_stack([[0, 0, 0, u[0]], pieces, [0, 0, 0, u[-1]]])
    return PPoly(padded, np.r_[t[0] - margin, t, t[-1] + margin])


def _last_by_time(times: Floats, values: Floats) -> Floats:
    """The last value at each of the rising times. Two at one time are the sides of a step."""
    known = np.isfinite(values)
    return values[known][np.diff(times[known], append=np.inf) > 0]
