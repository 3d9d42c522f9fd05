"""The likelihood of a system on its series, as a function of the parameters."""

from __future__ import annotations

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import independent_shares
from udsr_cli.dynamics.multistart import FitJudge
from udsr_cli.dynamics.shooting import Linearised, Point
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.dynamics.variances import Variances
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.profile import Local, Surface, first_steps

_ITERATIONS = 10
_SETTLED = 0.02  # of the sum of squares, from one path to the next
# Nodes times states times the square of the parameters. Beyond it, their profiles would take longer
# than the fit did.
_MOST_WORK = 3e4


class SystemSurface(Surface):
    """The noise stays as it was fitted. The path, with its starts, is fitted anew at each point."""

    def __init__(self, fit: Fit[System], grid: Grid) -> None:
        """Raises FloatingPointError if the fit's path cannot be found again."""
        system, noise = fit.model, fit.likelihood
        assert isinstance(noise, Trajectory)
        self.values = system.joint.values
        self.scales = first_steps(self.values, fit.covariance.errors)
        self.box = system.joint.box
        self.places = np.arange(system.joint.count)[None]
        self._shooting = FitJudge(grid, system, np.random.default_rng(0)).shooting(system)
        self.grid = self._shooting.grid
        parts = np.zeros((3, grid.width))
        parts[:2, : grid.equations] = noise.absolute**2, noise.relative**2
        parts[2, -grid.equations :] = noise.process_noise
        point = Point(self.values, grid.rough.copy(), Variances(*parts))
        if len(system.starts) == grid.first.sum():
            point.path[grid.first] = system.starts
        # Under chaos a free path leaves the data, and of a stiff system the data are no start.
        paths = (path for path in (self._shooting.free_path(point), point.path) if path is not None)
        found = [at for path in paths if (at := self._settled(point._replace(path=path)))]
        if not found:
            raise FloatingPointError("the path does not settle")
        self.best = min(found, key=_squares)
        self._share = float(independent_shares(self.best.residuals, self.grid).min())
        self.start = self._local(self.best)

    @property
    def is_quick(self) -> bool:
        """Whether it is small enough to be profiled."""
        return 0 < self.grid.rough.size * len(self.values) ** 2 <= _MOST_WORK

    def at(self, values: Floats, near: Local) -> Local | None:
        last: Linearised = near.state
        path = self._moved_path(last, values - last.point.values)
        found = self._settled(Point(values, path, last.point.variances))
        return found and self._local(found)

    def _local(self, at: Linearised) -> Local:
        root = self._share**0.5
        deviance = self._share * (_squares(at) - _squares(self.best))
        return Local(deviance, root * at.residuals.ravel(), -root * at.jacobian, at)

    def _settled(self, point: Point) -> Linearised | None:
        """The linearisation at the best path for the point's values. None if it does not settle."""
        last = None
        for _ in range(_ITERATIONS):
            if (at := self._shooting.linearise(point)) is None:
                return None
            if last and abs(_squares(at) - _squares(last)) < _SETTLED * self._shooting.slack:
                return at
            last, point = at, point._replace(path=self._moved_path(at, 0 * point.values))
        return None

    def _moved_path(self, at: Linearised, change: Floats) -> Floats:
        return at.point.path + self._shooting.smoothed(at, change).change


def _squares(at: Linearised) -> float:
    return float(np.square(at.residuals).sum())
