"""Profile-likelihood intervals, of a parameter or of any function of the parameters.

An end is the extreme of the quantity among all values whose deviance is within a limit. As in
Venzon and Moolgavkar (1988), a step aims straight at the end that the Gauss-Newton model predicts.
The other numbers are then refitted, and the step is shortened if the model promised too much.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.marquardt import LEAST_DAMPING, Damping, minimise

_STEPS = 50
_REFITS = 12  # iterations after each step
_DAMPING = Damping(first=1e-6, most=1e4)
_CLOSE = 0.05  # standard errors. The end is off by about the square of its last step
_LONGEST = 10.0  # step, in units of the scales
_SHORTEST = 1e-6  # share of a step that is tried
_SURPRISE = 0.2  # the share of the limit by which a step's deviance may exceed its promise
_FAR = 100.0  # times a quantity's size. An end that is so far away and was never reached is open
_FLAT_STEPS = 6  # whole ones that raise no deviance, after which the search ends

# From the fitted numbers to a value and its gradient. The value is NaN where there is none.
Function = Callable[[Floats], tuple[float, Floats]]


class Local(NamedTuple):
    """A likelihood near some values, as least squares in units of the noise."""

    deviance: float  # above that of the fit. At an interval's end it is the square of Student's t
    residuals: Floats
    jacobian: Floats  # of the predictions: fitted numbers × rows
    state: Any = None  # whatever helps to find the next


class Surface(ABC):
    """A fit's likelihood as a function of its fitted numbers, of which each group may have some."""

    values: Floats  # at the fit
    scales: Floats  # how far each may move in a first step: see `first_steps`
    box: Floats  # 2 × numbers: the bounds
    places: np.ndarray  # groups × parameters: where each stands among the numbers
    start: Local  # at the fit
    nonlinear: Sequence[int] = ()  # the numbers along which a plateau is sought: see `plateaus`
    # The calls of `at` that profiles have made, and how many the search for one end may make.
    evaluations: int = 0
    most_evaluations: float = math.inf

    @abstractmethod
    def at(self, values: Floats, near: Local) -> Local | None:
        """The likelihood at `values`, given that at a point `near`. None where it is undefined."""

    def unshared(self, slopes: Callable[[Floats], Floats]) -> "tuple[Fit[Any], Surface] | None":
        """The refit in which each group has its own values of what a quantity depends on.

        `slopes` takes the fitted numbers to the quantity's gradient, as groups × parameters.
        Returns that fit and its surface, or None if there is no such fit.
        """
        return None


def first_steps(values: Floats, errors: Floats, is_linear: np.ndarray | bool = False) -> Floats:
    """The standard errors, but no more than a nonlinear parameter's own size, as on a plateau."""
    sizes = np.where(values == 0, 1.0, np.abs(values))
    is_usable = (errors > 0) & np.isfinite(errors) & (is_linear | (errors < sizes))
    return np.where(is_usable, errors, sizes)


class Evaluated(NamedTuple):
    values: Floats
    local: Local


class Ascent(NamedTuple):
    """Where a search for a function's maximum stopped, and why."""

    point: Evaluated
    value: float
    is_reached: bool  # whether that is a maximum. The rest says what happened if it is not
    progress: float = 0.0  # the last step's share of the whole rise
    is_undefined: bool = False  # whether the function was so at the last trial
    has_ended: bool = False  # whether a trial met a pole, an extreme or a wall
    is_cut_short: bool = False  # by the surface's `most_evaluations`


class _Step(NamedTuple):
    change: Floats
    length: float  # in standard errors
    is_pinned: bool  # whether the bounds let the quantity rise no further


@np.errstate(all="ignore")
def least(surface: Surface) -> Floats:
    """The values with the least deviance near the surface's own."""
    start = Evaluated(surface.values, surface.start)
    nothing = np.zeros(len(surface.values))
    return (_refitted(surface, start, nothing, nothing, _REFITS, _CLOSE**2) or start).values


def ascend(surface: Surface, function: Function, limit: float) -> Ascent:
    """Up the function from the surface's values, among those with a deviance within the `limit`."""
    point = Evaluated(surface.values, surface.start)
    first, _ = value, gradient = function(point.values)
    share = 1.0  # of the Gauss-Newton step that is tried
    last_change = np.zeros(len(gradient))
    flat_steps, progress, refits = 0, 0.0, _REFITS
    is_undefined = has_ended = is_cut_short = False
    last_evaluation = surface.evaluations + surface.most_evaluations
    for _ in range(_STEPS):
        change, length, is_pinned = _step(surface, point, gradient, _DAMPING.first, limit)
        rise = float(gradient @ change)
        is_close = max(length, abs(point.local.deviance / limit - 1)) < _CLOSE
        if is_pinned or (is_close and abs(rise) < _CLOSE * (value - first)):
            return Ascent(point, max(value + rise, first), True)
        if is_cut_short := surface.evaluations >= last_evaluation:
            break
        # A quantity that is curved in the parameters makes whole steps swing to and fro.
        if (change @ point.local.jacobian) @ (last_change @ point.local.jacobian) < 0:
            share, last_change = share / 2, 0 * change
        trial = _refitted(surface, point, share * change, gradient, refits)
        new, new_gradient = function(trial.values) if trial else (math.nan, gradient)
        is_undefined = not math.isfinite(new + new_gradient.sum())
        deviance = math.inf if trial is None or is_undefined else trial.local.deviance / limit
        allowed = _promised(point.local, share * change) / limit + _SURPRISE
        # Past a pole or its own extreme, the quantity is lower than before.
        is_past = new < value - abs(value - first) / 2 and point.local.deviance < limit
        is_wall = 1 < deviance < math.inf and abs(new - value) < _CLOSE**2 * abs(value - first)
        has_ended |= is_past or is_wall
        if is_past and share < _CLOSE and refits:  # it is the refit that slides onto a plateau
            share, refits = 1.0, 0
        if trial is None or is_past or deviance > (allowed if share > _CLOSE else max(allowed, 1)):
            if (share := share / 4) < _SHORTEST:
                break
            continue
        is_flat = deviance < min(point.local.deviance / limit + _CLOSE**2, 1 - _CLOSE)
        flat_steps = flat_steps + (share == 1) if is_flat else 0
        progress = abs(new - value) / abs(new - first + 1e-300)
        point, value, gradient, last_change = trial, new, new_gradient, change
        share = min(2 * share, 1)
        if flat_steps >= _FLAT_STEPS or (progress < _CLOSE**2 and abs(deviance - 1) < _CLOSE / 2):
            break
    return Ascent(point, value, False, progress, is_undefined, has_ended, is_cut_short)


def greatest(surface: Surface, function: Function, limit: float) -> float:
    """The function's maximum within the `limit`, by a search from the fit.

    It is infinite if the data leave it open, and a bound if that comes first. If the search uses
    up the surface's `most_evaluations`, it is the end of first order, or any beyond that was met.
    """
    ascent = ascend(surface, function, limit)
    point, value, is_reached, progress, is_undefined, has_ended, is_cut_short = ascent
    if is_reached:
        return value
    # No step has reached the end, so the first order has a say.
    start = Evaluated(surface.values, surface.start)
    first, first_gradient = function(start.values)
    change = _step(surface, start, first_gradient, LEAST_DAMPING, limit).change
    reach = float(first_gradient @ change)
    size = float(np.abs(first_gradient) @ surface.scales)
    has_run_away = value - first > _FAR * max(abs(first), size)
    began_flat = reach > 0.99 * _LONGEST * size
    if has_run_away or (began_flat and (is_cut_short or value - first < abs(first))):
        return math.inf
    if is_cut_short:
        return max(value, first + reach)
    if has_ended or point.local.deviance > (1 - _CLOSE) * limit:  # or at a kink
        return max(value, first)
    has_vanished = _FAR**2 * abs(value) < abs(first)
    if is_undefined or has_vanished or (progress > _CLOSE and value > first + reach):
        return math.inf
    return first + reach if progress > _CLOSE or 4 * (value - first) < reach else value


def _refitted(
    surface: Surface,
    point: Evaluated,
    change: Floats,
    gradient: Floats,
    refits: int,
    close: float = _CLOSE,
) -> Evaluated | None:
    """The best fit after the `change`, among those that are as far along the `gradient`."""

    def at(values: Floats, near: Evaluated) -> Evaluated | None:
        surface.evaluations += 1
        values = values.clip(*surface.box)
        local = surface.at(values, near.local)
        return local and Evaluated(values, local)

    def step(last: Evaluated, damping: float) -> Evaluated | None:
        change, length, _ = _step(surface, last, gradient, damping)
        return last if length < close else at(last.values + change, last)

    def gain(last: Evaluated, trial: Evaluated) -> float:
        return last.local.deviance - trial.local.deviance

    trial = at(point.values + change, point)
    if trial is None or trial.local.deviance > 2 * _promised(point.local, change) + 1:
        # A factor, or a constant that must keep its sign, moves along an exponential.
        shares = np.nan_to_num(change / point.values, posinf=0, neginf=0).clip(-50, 50)
        is_large = np.abs(shares) > np.abs(shares).max() / 2
        bent = at(np.where(is_large, point.values * np.exp(shares), point.values + change), point)
        trial = min(filter(None, [trial, bent]), key=lambda each: each.local.deviance, default=None)
    return trial and minimise(trial, step, gain, refits, _DAMPING)


def _promised(local: Local, change: Floats) -> float:
    """The deviance after the `change`, by the Gauss-Newton model."""
    left = local.residuals - change @ local.jacobian
    return local.deviance + float(left @ left - local.residuals @ local.residuals)


def _step(
    surface: Surface, point: Evaluated, gradient: Floats, damping: float, limit: float | None = None
) -> _Step:
    """As far up the `gradient` as the `limit` allows, or with none to the best fit across it."""
    low, high = surface.box
    values, local = point
    # A number that is running away may go faster and faster.
    scales = np.maximum(surface.scales, np.abs(values - surface.values))
    while True:
        scaled = np.nan_to_num(local.jacobian.T * scales)
        axes, lengths, directions = np.linalg.svd(scaled, full_matrices=False)
        pull, curvature = lengths * (local.residuals @ axes), lengths**2 + damping
        rise = directions @ (gradient * scales)
        rise /= np.abs(rise).max()
        reach = -(rise @ (pull / curvature)) / (rise @ (rise / curvature))
        if limit is not None:
            room = max(limit - local.deviance + pull @ (pull / curvature), 0)
            reach = np.sqrt(room / (rise @ (rise / curvature)))
        step = (pull + np.nan_to_num(reach * rise)) / curvature
        change = step @ directions
        change *= scales / max(np.abs(change).max() / _LONGEST, 1)
        is_stuck = ((values <= low) & (change < 0)) | ((values >= high) & (change > 0))
        if not is_stuck.any():
            is_pinned = not (gradient * scales).any() and local.deviance <= (limit or 0)
            room = (np.where(change < 0, low, high) - values) / change
            change *= min(1, 1.000001 * room.min(where=change != 0, initial=1))  # onto a bound
            return _Step(change, float(np.linalg.norm(lengths * step)), is_pinned)
        scales = np.where(is_stuck, 0, scales)
