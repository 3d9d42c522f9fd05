"""The ends of profile intervals, which may lie across a plateau of the likelihood.

Where a parameter runs off to infinity, as the steepness of a step does, or sits at the zero of
b**2, the likelihood has no slope and the search of `profile` stalls. So the plateau is crossed by
bisection, and the search is repeated from its edges. That can only widen an interval.
"""

import math
from functools import cached_property, partial
from itertools import product

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.profile import (
    Evaluated,
    Function,
    Local,
    Surface,
    ascend,
    first_steps,
    greatest,
)
from udsr_cli.fitting.regression import Span

_TINY, _VAST = 1e-150, 1e150  # the sizes between which a number is walked
_FAR = 1e4  # times a number's size: steep enough for a step, but with slopes left to follow
_OPEN = 1e100  # a size that only a walk which met no edge reaches
_BISECTIONS = 50
_MOST_EXITS = 3
_TOO_FEW_EVALUATIONS = 100  # to reach a limit and one of its edges
_FLAT = 0.1  # standard errors: the most that a flat number's own size moves the predictions
_NEAR = 0.95  # a share of the limit, from which a deviance has reached it
_MOVING = 0.05  # of a value: the last step of a search that would have gone on


class Region:
    """A confidence region: the values whose deviance is at most `t` squared."""

    def __init__(self, surface: Surface, t: float) -> None:
        self._surface, self._limit = surface, t * t
        self._fit = Evaluated(surface.values, surface.start)
        # For the `_limits` and their `_edges`.
        self._evaluations_left = 2 * surface.most_evaluations - _TOO_FEW_EVALUATIONS

    @np.errstate(all="ignore")
    def end(self, function: Function, side: int) -> float:
        """The function's least for a `side` of -1, and its greatest for 1. Infinite if open."""

        def signed(values: Floats) -> tuple[float, Floats]:
            value, gradient = function(values)
            return side * value, side * gradient

        end = greatest(self._surface, signed, self._limit)
        if end < math.inf:
            for start in self._exits:
                end = self._widened(end, start, signed)
            if heights := [signed(each.values)[0] for each in self._edges]:
                highest = self._edges[np.nan_to_num(heights, nan=-np.inf).argmax()]
                end = self._widened(end, highest, signed)
        return side * end + 0.0  # which is never -0

    def _widened(self, end: float, start: Evaluated, function: Function) -> float:
        """The `end`, or what a search from `start` finds beyond it. Infinite if that rises on."""
        first, gradient = function(start.values)
        if end == math.inf or not math.isfinite(first + gradient.sum()):
            return end
        found = ascend(_Recentred(self._surface, start), function, self._limit)
        is_inside = found.point.local.deviance < _NEAR * self._limit
        last_rise = found.progress * (found.value - first)
        rises_on = is_inside and last_rise > _MOVING * abs(found.value)
        if (rises_on and found.value > end) or found.value > _OPEN:
            return math.inf
        return max(end, first, found.value)

    @cached_property
    def _flat(self) -> list[int]:
        """The numbers that have next to no slope at the fit."""
        surface = self._surface
        effects = np.linalg.norm(surface.start.jacobian, axis=1) * surface.scales
        return [k for k in surface.nonlinear if effects[k] < _FLAT]

    @cached_property
    def _exits(self) -> list[Evaluated]:
        """If the fit is on a plateau, good fits in which the flat numbers have slopes again.

        One is beside the fit, and the others lie back from the middle of each of the `_limits`.
        """
        if not self._flat:
            return []
        point, level = self._fit, self._limit / 4
        for k in self._flat:
            point = self._exit(point, k, point.local.deviance + level / len(self._flat))
        exits = [point]
        for k, point in self._limits[:_MOST_EXITS]:
            for other in set(self._flat) - {k}:
                low, high = (each.values[other] for each in self._both_ways(point, other, level))
                if high - low < _OPEN:
                    point = self._walk(point, other, (low + high) / 2, level)
            exits.append(self._exit(point, k, level))
        return exits

    @cached_property
    def _edges(self) -> list[Evaluated]:
        """From each of the `_limits`, as far as each number can go alone."""
        edges = []
        for (_, point), k in product(self._limits, range(len(self._fit.values))):
            if self._evaluations_left > 0:
                edges += self._both_ways(point, k, self._limit)
        return edges

    @cached_property
    def _limits(self) -> list[tuple[int, Evaluated]]:
        """Each number that can run off, with a good fit in which it has."""
        surface, level, found = self._surface, _NEAR**2 * self._limit, []
        for k, side in product(surface.nonlinear, (-1, 1)):
            if self._evaluations_left <= 0:
                break
            far, point = _FAR * max(abs(surface.values[k]), 1), self._fit
            if k not in self._flat:  # the others may have to follow, as in a + b*x
                fenced, axis = _Recentred(surface, point), side * np.eye(len(point.values))[k]
                fenced.box[:, k] = fenced.box[:, k].clip(-far, far)
                point = ascend(fenced, partial(_along, axis), self._limit).point
                self._evaluations_left -= fenced.evaluations
            if point.local.deviance < level and point.values[k] not in surface.box[:, k]:
                further = self._walk(point, k, side * far, self._limit)
                if further.local.deviance < level:
                    found.append((k, further))
                elif k not in self._flat:
                    found.append((k, point))
        return found

    def _exit(self, start: Evaluated, k: int, level: float) -> Evaluated:
        """The end of number k's walk in the direction in which the deviance rises."""
        return max(self._both_ways(start, k, level), key=lambda each: each.local.deviance)

    def _both_ways(self, start: Evaluated, k: int, level: float) -> list[Evaluated]:
        return [self._walk(start, k, goal, level) for goal in (-_VAST, _VAST)]

    def _walk(self, start: Evaluated, k: int, goal: float, level: float) -> Evaluated:
        """As far as number k can go towards the `goal`, alone, with a deviance below the `level`.

        The bisection is in its order of magnitude, through zero.
        """
        surface, point = self._surface, start
        ends = np.clip([start.values[k], np.clip(goal, *surface.box[:, k])], -_VAST, _VAST)
        inside, outside = np.arcsinh(ends / _TINY)
        middle = outside
        for _ in range(_BISECTIONS):
            rise = point.local.deviance - start.local.deviance
            if rise > _NEAR * (level - start.local.deviance):
                break
            self._evaluations_left -= 1
            values = start.values.copy()
            values[k] = np.clip(_TINY * np.sinh(middle), *surface.box[:, k])
            if (local := surface.at(values, point.local)) and local.deviance <= level:
                inside, point = middle, Evaluated(values, local)
            else:
                outside = middle
            if (middle := (inside + outside) / 2) == inside:
                break
        return point


class _Recentred(Surface):
    """A surface whose searches begin at another point, with the scales that hold there."""

    def __init__(self, surface: Surface, start: Evaluated) -> None:
        self._surface = surface
        self.values, self.start = start
        self.box, self.most_evaluations = surface.box.copy(), surface.most_evaluations / 2
        scales = first_steps(start.values, Span(start.local.jacobian).deviations)
        is_moved = np.abs(start.values - surface.values) > np.abs(start.values) / 2
        self.scales = np.where(is_moved, scales, surface.scales)

    def at(self, values: Floats, near: Local) -> Local | None:
        return self._surface.at(values, near)


def _along(axis: Floats, values: Floats) -> tuple[float, Floats]:
    return float(axis @ values), axis
