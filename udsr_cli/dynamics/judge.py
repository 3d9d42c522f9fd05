"""The score of a system, as of any form: its negative log-likelihood, Occam factor and prior."""

from __future__ import annotations

import math

import numpy as np

from udsr_cli.dynamics import tuning
from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.prior import SystemPrior
from udsr_cli.dynamics.shooting import STEPS, Linearised, Point, Shooting
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit, is_short
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.dynamics.variances import first_guess
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, constant
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.fit import MEAN
from udsr_cli.fitting.regression import Span
from udsr_cli.likelihoods.neighbours import robust_z_score
from udsr_cli.selection.judge import occam_factor
from udsr_cli.tuning import CONSTANT_RANGE, DISCREPANCY_FLOOR, EXACT_ERROR

_ITERATIONS = 14
_NATS = 0.1  # that a fit may leave to gain
# Noise within this factor of the least that there can be is only rounding.
_NEAR_FLOOR = 3.0
_FEATURES = 16  # of a smooth pattern


class SystemJudge:
    """Fits and scores systems on one grid. `steps` bounds what an interval may cost."""

    def __init__(self, grid: Grid, steps: int = STEPS) -> None:
        self.grid, self.steps = grid, steps
        self.budget = Budget()  # once it is spent, a fit ends as soon as it can
        self._integrations = 0
        self.prior = SystemPrior(grid.positive, grid.n_inputs - 1, grid.n_inputs - 1)

    def spent(self) -> int:
        """How many times a system was integrated since this was last asked."""
        spent, self._integrations = self._integrations, 0
        return spent

    def shooting(self, system: System) -> Shooting:
        return Shooting(system, Flow(system, self.grid), self.steps, self.budget)

    def at_rest(self) -> SystemFit:
        """No equation at all: every change is process noise, and the path is the smoothed data."""
        system = System.of([constant(0)] * self.grid.equations)
        shooting = self.shooting(system)
        start = Point(np.empty(0), self.grid.rough, first_guess(self.grid))
        at = shooting.fit(start, _ITERATIONS, _NATS, noise=False) or shooting.linearise(start)
        if at is None:
            raise FloatingPointError("the series is beyond the range of float64")
        return self._assess(system, at, MEAN)

    def at(self, system: System, point: Point, found_by: str) -> SystemFit | None:
        """Score a system as it is."""
        at = self.shooting(system).linearise(point)
        return at and self._assess(system, at, found_by)

    def fit(
        self,
        system: System,
        near: SystemFit,
        found_by: str,
        bar: float = math.inf,
        effort: int = 1,
        process_noise: bool | None = None,
    ) -> SystemFit | None:
        """The system's fit, from the path and noise of `near`. None if it cannot be integrated.

        It gives up once a score below `bar` is out of reach. With `process_noise`, which by default
        is as in `near`, it is fitted with that and then without, if that may pay.
        """
        shooting, variances = self.shooting(system), near.point.variances
        if process_noise is not None and process_noise != variances.has_process_noise:
            guess = variances.uncertainty(self.grid).mean(axis=0) / self.grid.step / 10
            variances = variances._replace(process_noise=guess).bounded(self.grid, process_noise)
        start = Point(system.joint.values, near.point.path, variances)
        bar -= self.prior.nats(system, self.grid) + system.joint.count
        iterations, nats = effort * _ITERATIONS, _NATS / effort**3
        at = shooting.fit(start, iterations, nats, bar)
        if at and variances.has_process_noise:
            bar = min(bar, at.nll + tuning.PROCESS_NOISE_NATS)
            point = self._without_process_noise(shooting, at, bar)
            strict = shooting.fit(point, iterations, nats, bar) if point else None
            at = strict if strict and strict.nll < at.nll + tuning.PROCESS_NOISE_NATS else at
        self._integrations += shooting.integrations
        return at and self._assess(system.with_values(at.point.values.tolist()), at, found_by)

    def free_path(self, fit: SystemFit) -> Floats | None:
        """Integrated from each trajectory's fitted start alone. None if it blows up."""
        return self.shooting(fit.model).free_path(fit.point)

    def _without_process_noise(
        self, shooting: Shooting, at: Linearised, bar: float
    ) -> Point | None:
        """Where to start, unless the fit would be hopeless even with the noise refitted."""
        variances = at.point.variances.bounded(self.grid, process_noise=False)
        for _ in range(3):
            strict = shooting.linearise(at.point._replace(variances=variances), at.ends)
            if strict is None:
                return None
            point, expected = shooting.step(strict, 0.0)
            if expected < bar + tuning.PROCESS_NOISE_NATS:
                return strict.point
            variances = point.variances
        return None

    def _assess(self, system: System, at: Linearised, found_by: str) -> SystemFit:
        grid, variances = self.grid, at.point.variances
        count = grid.equations
        span, seen = Span(at.jacobian), grid.seen.ravel()
        spread = np.sqrt(variances.uncertainty(grid).mean(axis=0))[:count]
        # The noise is bounded, so the residuals may be larger than it says.
        spread *= max(float(np.linalg.norm(at.residuals)) / math.sqrt(grid.count), 1.0)
        floors = _NEAR_FLOOR * grid.floors[:count]
        errors = spread / grid.scales[:count]
        # As in a table, a parameter might have been large enough to explain the states' spread.
        reach = float(np.linalg.norm((grid.scales / at.filter.deviations).ravel()[seen]))
        shares = independent_shares(at.residuals, grid)
        floored = (spread <= floors) & (errors < EXACT_ERROR)
        if grid.hidden is not None:
            floored |= grid.hidden[:count]
        is_inexact = ((shares < 1) | variances.has_process_noise) & ~floored
        # A pattern or process noise below the floor is worth a few features, on any grid.
        surplus = np.maximum(grid.seen.sum(axis=0)[:count] - _FEATURES, 0)
        faint = surplus * np.log(np.maximum(DISCREPANCY_FLOOR / errors, 1))
        absolute, relative, process_noise = np.sqrt(variances)
        likelihood = Trajectory(
            scale=math.sqrt(variances.noise(grid)[:, grid.measured[0]].mean()),
            degrees=max(grid.count - len(at.point.values) - grid.fitted_starts, 0),
            loss=grid.loss,
            states=grid.states,
            absolute=absolute[:count],
            relative=relative[:count],
            drift=process_noise[-count:],
        )
        return SystemFit(
            model=system,
            likelihood=likelihood,
            covariance=Covariance.of(span.deviations, span.covariance_root),
            found_by=found_by,
            size=sum(map(algebra.size, system.formulas)),
            error=math.sqrt(np.mean(errors**2)),
            exact=bool((floored & is_short(system, errors)).all()),
            nll=at.nll + (tuning.PROCESS_NOISE_NATS if variances.has_process_noise else 0.0),
            occam=occam_factor(
                span.root,
                CONSTANT_RANGE * np.abs(at.point.values),
                reach * tuning.LARGE_EFFECT,
            ),
            prior=self.prior.nats(system, grid),
            penalty=float(faint[is_inexact].sum()),
            point=at.point,
            errors=errors,
            floored=floored,
            share=float(shares.min()),
        )


def independent_shares(residuals: Floats, grid: Grid) -> Floats:
    """For each state, the effective sample size as a share of the true one.

    It follows from the serial correlation of the residuals' signs, which no few nodes decide. A run
    far below the noise, as where a state has decayed to nothing, is no pattern. So the residuals
    must also be correlated with their sizes, up to one standard deviation.
    """
    share = np.ones(grid.equations)
    for i in range(grid.equations):
        own = residuals[grid.seen[:, i], i]
        signs = np.sign(own)
        if _is_correlated(signs) and _is_correlated(own.clip(-1, 1)):
            likeness = math.sin(math.pi / 2 * np.mean(signs[1:] * signs[:-1]))
            share[i] = min(1, max((1 - likeness) / (1 + likeness), _FEATURES / len(signs)))
    return share


def _is_correlated(values: Floats) -> bool:
    """Whether the values are correlated with their neighbours, by three standard errors."""
    return robust_z_score(values[1:] * values[:-1]) > 3
