"""Levenberg-Marquardt in NumPy, for the fits whose structure the kernel's cannot use.

The driver owns the damping, the count of iterations and the choice to accept a step. The caller
owns the linear algebra: it knows how its problem is linearised, and how a damped step is solved.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")

LEAST_DAMPING = 1e-14


class Damping(NamedTuple):
    """How a fit's damping moves. It is relative to columns of unit length."""

    first: float = 1e-5
    rise: float = 10.0  # the factor after a failed step
    retry: float = 0.0  # the least that it is then
    most: float = math.inf  # beyond which the fit gives up

    def raised(self, damping: float) -> float:
        """A tiny damping rises faster, since it has next to no effect."""
        return max(self.rise * damping, self.retry or math.sqrt(damping) / 10)


def minimise(
    start: T,
    step: Callable[[T, float], T | None],
    gain: Callable[[T, T], float],
    iterations: int,
    schedule: Damping,
    *,
    until: Callable[[T, T, int], bool] | None = None,
    fast_gain: float = math.inf,
) -> T:
    """The last point that was accepted, or else `start`.

    `step(point, damping)` gives the point to try next: None if that is undefined, and `point`
    itself if nothing is left to gain. The trial is accepted if `gain(point, trial)` is positive,
    and if that exceeds `fast_gain` the iteration is not counted. The fit ends early if
    `until(point, trial, iterations left)` holds for an accepted trial.
    """
    point, damping = start, schedule.first
    while iterations > 0 and damping <= schedule.most:
        iterations -= 1
        trial = step(point, damping)
        if trial is point:
            break
        if trial is None or not (gained := gain(point, trial)) > 0:
            damping = schedule.raised(damping)
            continue
        iterations += int(gained > fast_gain)
        if until and until(point, trial, iterations):
            return trial
        point, damping = trial, max(damping / 30, LEAST_DAMPING)
    return point
