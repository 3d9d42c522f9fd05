"""Fitting a system by multiple shooting, with the state at every node among the unknowns.

Each Gauss-Newton step integrates all intervals from the last path, and a Kalman filter ties them
together. With process noise the ends need not meet, which keeps chaos and rough forms in reach.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.kalman import Filter, Smoothed
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.variances import Variances
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.marquardt import LEAST_DAMPING, Damping, minimise

# The integrator's error: at most this share of the noise, and that of a state's spread.
_OF_NOISE, _OF_SPREAD = 0.05, 1e-4
# An interval may take this many steps at the coarsest tolerance. More means stiff or exploding.
STEPS = 24
# A step costs an integration, so a retry begins well damped, and few are made.
_DAMPING = Damping(first=0.0, rise=30.0, retry=1e-4, most=5.0)
_REACH = 3.0
_MEASUREMENTS_TO_A_NAT = 3000


class Point(NamedTuple):
    """All that a fit has to find."""

    values: Floats
    path: Floats  # nodes × states
    variances: Variances


class Linearised(NamedTuple):
    point: Point
    ends: Floats  # see `Flow.across`
    filter: Filter
    pushes: Floats  # nodes × states × (the gap at the next node, and each parameter's effect)
    whitened: Floats  # likewise: the residuals, and their slopes
    nll: float  # minus the log likelihood, with the path integrated out

    @property
    def transitions(self) -> Floats:
        """Nodes × states × states: the slopes of each interval's end in its start."""
        return self.ends[:, :, 1 : 1 + self.ends.shape[1]]

    @property
    def residuals(self) -> Floats:
        return self.whitened[:, :, 0]

    @property
    def jacobian(self) -> Floats:
        """Parameters × measurements."""
        return self.whitened.reshape(-1, self.whitened.shape[2]).T[1:]


class _Iterate(NamedTuple):
    at: Linearised
    expected: float = math.inf  # the `nll` that the step to it promised
    is_settled: bool = False  # an `nll` counts once a step has led to one that is no higher
    is_damped: bool = False


class Shooting:
    """Multiple shooting for one system on one grid, at any values of its parameters.

    With typical `sizes` of its parameters, a step that the data hardly ask for stays within a few
    times a parameter's value or its size. So one that has no finite optimum does not run away.
    """

    def __init__(
        self,
        system: System,
        flow: Flow,
        steps: int,
        budget: Budget,
        sizes: Floats | None = None,
    ) -> None:
        self._budget = budget
        self._sizes = sizes
        self.grid, self.flow, self._steps = flow.grid, flow, steps
        self._box = system.joint.box if system.joint.bounds else None
        self.integrations = 0
        # The `nll` jitters with the path and the integrator's steps, in step with the measurements.
        self.slack = max(self.grid.count / _MEASUREMENTS_TO_A_NAT, 1.0)

    def accuracy(self, variances: Variances) -> tuple[Floats, int]:
        """The integrator's tolerances, and the steps that it may take for them."""
        coarsest = _OF_SPREAD * self.grid.scales
        tolerances = np.minimum(_OF_NOISE * np.sqrt(variances.uncertainty(self.grid)), coarsest)
        return tolerances, int(self._steps * float((coarsest / tolerances).max()) ** 0.2)

    def free_path(self, point: Point) -> Floats | None:
        """Integrated from each trajectory's start alone. None if it blows up."""
        if not np.isfinite(point.variances).all():
            return None
        tolerances, steps = self.accuracy(point.variances)
        return self.flow.freely(point.values, point.path, tolerances / 100, 10 * steps)

    def linearise(self, point: Point, ends: Floats | None = None) -> Linearised | None:
        """The likelihood and its slopes at a point, or None if that cannot be integrated.

        `ends` are those of the same values and path, if they are at hand.
        """
        grid, n = self.grid, self.grid.width
        if not math.isfinite(sum(map(np.sum, point.variances))):
            return None
        if ends is None:
            self.integrations += 1
            ends = self.flow.across(point.values, point.path, *self.accuracy(point.variances))
            if ends is None:
                return None
        pushes = ends[:, :, n:].copy()
        pushes[:, :, 0] = ends[:, :, 0]
        pushes[:-1, :, 0] -= point.path[1:]
        made, nats = point.variances.filter(grid, ends[:, :, 1 : 1 + n])
        whitened = made.whiten(pushes, grid.observed - point.path)
        nats += float(np.log(made.deviations).sum() + np.square(whitened[:, :, 0]).sum() / 2)
        if not math.isfinite(nats + whitened.sum()):
            return None
        return Linearised(point, ends, made, pushes, whitened, nats)

    def closed(self, point: Point) -> Linearised | None:
        """As `linearise`, after two of Newton's steps on the path alone if states are hidden.

        Gaps in a hidden state's path pass for information on its scale. So where the data leave
        that open, each step would move it by a large factor.
        """
        at = self.linearise(point)
        if self.grid.hidden is None:
            return at
        for _ in range(2):
            if at is None:
                break
            held = point.variances.filter(self.grid, at.transitions, hold_hidden=True)[0]
            change = held.smooth(at.pushes[:, :, 0], self.grid.observed - point.path).change
            point = point._replace(path=point.path + change)
            at = self.linearise(point)
        return at

    def smoothed(self, at: Linearised, change: Floats) -> Smoothed:
        """The smoother's estimates, among them the path's change, if the parameters `change`."""
        pushes = at.pushes @ np.append(1.0, change)
        return at.filter.smooth(pushes, self.grid.observed - at.point.path)

    def step(self, at: Linearised, damping: float, noise: bool = True) -> tuple[Point, float]:
        """The next point and its expected `nll`. Without `noise`, only process noise adapts."""
        jacobian, residuals, point = at.jacobian, at.residuals.ravel(), at.point
        gram = jacobian @ jacobian.T
        lengths = np.sqrt(np.diag(gram)) + 1e-150
        gram = gram / lengths / lengths[:, None] + (damping + 1e-14) * np.eye(len(gram))
        if self._sizes is not None:
            reach = _REACH * np.maximum(np.abs(point.values), self._sizes) * lengths
            gram += np.diag(np.maximum(reach, 1e-50) ** -2)
        downhill = -jacobian @ residuals / lengths
        change = np.linalg.solve(gram, downhill) / lengths
        if self._box is not None:
            change = _within(gram, downhill, (self._box - point.values) * lengths) / lengths
        left = at.whitened @ np.append(1.0, change)
        smoothed = self.smoothed(at, change)
        variances = point.variances.updated(self.grid, smoothed, len(change))
        if not noise:
            variances = point.variances._replace(process_noise=variances.process_noise)
        gain = float(residuals @ residuals - np.square(left).sum()) / 2
        values = point.values + change
        if self._box is not None:  # a step to a bound ends on it, whatever the rounding
            for ends in self._box:
                values = np.where(np.abs(values - ends) <= 1e-12 * np.abs(change), ends, values)
        return Point(values, point.path + smoothed.change, variances), at.nll - gain

    def fit(
        self, start: Point, iterations: int, nats: float, bar: float = math.inf, noise: bool = True
    ) -> Linearised | None:
        """Until a step gains under `nats`, or `bar` is out of reach. None if it never settles."""
        if (first := self.closed(start)) is None:
            return None
        nats *= self.slack

        def step(last: _Iterate, damping: float) -> _Iterate | None:
            if last.is_settled and self._budget.exhausted:
                return last
            point, expected = self.step(last.at, damping, noise)
            if (at := self.closed(point)) is None:
                return None
            is_settled = at.nll < last.at.nll + self.slack
            return _Iterate(at, expected, is_settled, damping > LEAST_DAMPING)

        def gain(last: _Iterate, new: _Iterate) -> float:
            # The first `nll` is of another form's path, and so may be far too low.
            if new.is_damped and not last.is_settled:
                return math.inf
            return last.at.nll - new.at.nll + self.slack

        def is_over(last: _Iterate, new: _Iterate, left: int) -> bool:
            change, promised = abs(last.at.nll - new.at.nll), last.at.nll - new.expected
            is_hopeless = left + 1 < iterations and new.at.nll - (left + 1) * change / 2 > bar
            return is_hopeless or (new.is_settled and change < nats and promised < nats)

        best = minimise(_Iterate(first), step, gain, iterations, _DAMPING, until=is_over)
        return best.at if best.is_settled else None


def _within(gram: Floats, downhill: Floats, box: Floats) -> Floats:
    """The step of least squares, inside a box."""
    from scipy.optimize import lsq_linear

    root = np.linalg.cholesky(gram + 1e-12 * np.eye(len(gram)))
    bounds = box[0], np.maximum(box[1], np.nextafter(box[0], np.inf))
    return np.asarray(lsq_linear(root.T, np.linalg.solve(root, downhill), bounds, "bvls").x)
