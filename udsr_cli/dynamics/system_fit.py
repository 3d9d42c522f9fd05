"""A system's fit, with what the search needs beyond any `Fit`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from udsr_cli.dynamics.shooting import Point
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit

# A series gains digits with every term. A law explains this many for each of its constants.
_DIGITS_PER_CONSTANT = 1.4
# Integrators leave up to this share of the states' spread in simulated data.
_SIMULATED = 1e-6
# Holding a constant within its error costs half a nat. This allows for two.
_LIMIT_NATS = 1.0


def is_short(system: System, errors: Floats) -> np.ndarray:
    """For each state, whether its equation has few constants for its error."""
    counts = np.array([equation.count for equation in system.equations])
    return errors < 10 ** (-_DIGITS_PER_CONSTANT * counts)


@dataclass(frozen=True, eq=False, kw_only=True)
class SystemFit(Fit[System]):
    """A scored system. Its `penalty` takes back what the likelihood gains from a faint pattern."""

    likelihood: Trajectory
    point: Point
    errors: Floats  # for each state: what one node adds unexplained, as a share of its spread
    floored: np.ndarray  # for each state, whether nothing but rounding is left
    share: float  # the effective sample size over the true one, for the standard errors

    @property
    def plain_score(self) -> float:
        """The score without the `penalty`, so that a search can go on from a long, close fit."""
        return self.score - self.penalty

    @property
    def at_floor(self) -> bool:
        return bool(self.floored.all())

    def is_done(self, states: list[int]) -> bool:
        """Whether the equations of these states are exact."""
        return bool((self.floored & is_short(self.model, self.errors))[states].all())

    @property
    def leaves_noise(self) -> bool:
        """Whether no pattern is left that a law could explain."""
        is_simulated = self.errors.max() < _SIMULATED and is_short(self.model, self.errors).all()
        return bool(
            self.at_floor or is_simulated or (self.share == 1 and not self.has_process_noise)
        )

    @property
    def has_process_noise(self) -> bool:
        return self.point.variances.has_process_noise

    @property
    def is_degenerate(self) -> bool:
        """Whether some constant is smaller than its error: it could as well be 0, or infinite."""
        return bool((self.covariance.errors > np.abs(self.point.values)).any())

    def gives_way_to(self, other: Self) -> bool:
        """Whether it is degenerate, and the other may be its limit: shorter, and as close."""
        is_shorter = other.model.joint.count < self.model.joint.count
        is_as_close = other.at_floor or self.share * (other.nll - self.nll) < _LIMIT_NATS
        return self.is_degenerate and is_shorter and is_as_close

    def behind(self, leader: Self) -> float:
        if leader.at_floor and self.at_floor:  # all one path, so the shortest leads
            return self.occam + self.prior - leader.occam - leader.prior
        return super().behind(leader)
