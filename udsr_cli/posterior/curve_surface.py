"""The likelihood of a curve on its table, as a function of the fitted numbers."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.orthogonal import at_nearest_inputs, noise_of_target, seen_by
from udsr_cli.fitting.profile import Local, Surface, first_steps, least
from udsr_cli.fitting.regression import Span
from udsr_cli.fitting.thresholds import jumps
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.continuous import Given
from udsr_cli.likelihoods.discrepancy import inflation
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import EXACT_ERROR

# Rows times fitted numbers, times those again for the algebra, or times the formula's parameters
# for its slopes. Beyond either, the profiles of a poorly determined fit would take seconds.
_MOST_ALGEBRA, _MOST_SLOPES = 1e6, 1e5
# The latter product times the evaluations, for one end of an interval. Each evaluation has an
# overhead of some rows. A well-conditioned fit needs ten at most, and the largest gets about 30.
_MOST_WORK, _OVERHEAD_ROWS = 3e6, 100
_NEGLIGIBLE = 1e-6  # a parameter's effect on a quantity, as a share of the greatest
_DISTANCES = 2.0 ** np.arange(-500, 500)  # from a bound


class CurveSurface(Surface):
    """The fitted numbers are the first group's parameters, then the others' that vary."""

    @staticmethod
    @np.errstate(all="ignore")
    def of(fit: Fit[Any], rows: Rows) -> CurveSurface | None:
        """The surface of a reported fit on all its table's rows. None if it cannot be profiled."""
        fitted = fit.model.fitted
        count = int(min(fit.likelihood.degrees + fitted, rows.measured))
        if not 0 < fitted < count or fit.model.has_population:
            return None
        if count * fitted > min(_MOST_ALGEBRA / fitted, _MOST_SLOPES / fit.model.count):
            return None
        surface = CurveSurface(fit, rows, count)
        start = surface.at(surface.values, None)
        if start is None:
            return None
        surface.start = start
        surface._probe_bounds()
        return surface

    def __init__(self, fit: Fit[Curve], rows: Rows, count: int) -> None:
        """`count` of the rows were fitted."""
        model, likelihood = fit.model, fit.likelihood
        assert isinstance(likelihood, RowLikelihood)
        self.fit, self._rows = fit, rows
        self.most_evaluations = _MOST_WORK / ((count + _OVERHEAD_ROWS) * model.fitted * model.count)
        groups = len(model.table())
        self.places = np.tile(np.arange(model.count), (groups, 1))
        further = np.arange(model.count, model.fitted)
        self.places[1:, model.varying] = further.reshape(groups - 1, len(model.varying))
        self.values, errors = np.empty((2, model.fitted))
        self.box = np.empty((2, model.fitted))
        self.values[self.places] = model.table()
        errors[self.places] = fit.covariance.group_errors[:groups]
        self.box[:, self.places] = model.box[:, None]
        is_linear = np.isin(np.arange(model.fitted), self.places[:, model.linear])
        self.nonlinear = np.flatnonzero(~is_linear).tolist()
        # A centre near zero is no small number.
        centres = self.places[:, np.isin(model.roles, ("place", "phase"))]
        is_linear[centres] |= errors[centres] < np.ptp(rows.X, axis=0).max()
        self.scales = first_steps(self.values, errors, is_linear)

        if is_sample := count < rows.measured:
            rows = rows.take(np.random.default_rng(0).choice(len(rows), count, replace=False))
        self._columns = self.places[rows.group_index if groups > 1 else [0]]  # of each row
        f, slopes = model.jacobian(rows.X, self.values[self._columns])
        self._unit = likelihood.scale if likelihood.is_discrete else 1.0
        if "pattern" in likelihood.statistics:
            residuals = likelihood.standardised(*seen_by(model, likelihood, rows))
            residuals *= math.sqrt(len(f) - model.fitted) / np.linalg.norm(residuals)
            self._unit *= inflation(rows.smooth_basis, residuals, model.fitted)
        found = likelihood.for_profile(rows, f)
        if is_sample or fit.error < EXACT_ERROR:
            # The fit is not the best for just these rows, or they hold only rounding. So they are
            # taken as predicted, with the noise that was fitted.
            sigma = likelihood.noise(f, rows.weights)
            found = Given(least_scale=1.0), replace(rows, y=f, weights=1 / sigma, censoring=None)
            self._unit /= likelihood.scale if likelihood.is_discrete else 1.0
        self._found = found
        self._sigma = noise_of_target(likelihood, rows, f)
        self._best = found and self._evaluate(self.values)[0]
        # A jump has no slope. Its standard error, which was found otherwise, is as one more row.
        is_jump = np.zeros(model.fitted, bool)
        is_jump[self.places] = ~slopes.any(axis=1)
        errors[self.places] = fit.covariance.errors
        self._jumps = np.diag(1 / errors)[:, is_jump & np.isfinite(errors)]

    def at(self, values: Floats, near: Local | None) -> Local | None:
        if self._found is None or not (best := self._best):
            return None
        likelihood, rows = self._found
        count = len(values)
        working, f, slopes = self._evaluate(values)
        weights = working.weights * working.scale / best.scale / self._unit
        residuals = (working.target - f) * weights
        deviance = extra_deviance(likelihood, rows, working.nll - best.nll, count) / self._unit**2
        jacobian = np.zeros((count, len(f)))
        jacobian[self._columns.T, np.arange(len(f))] = slopes * weights
        if not math.isfinite(deviance + residuals.sum() + jacobian.sum()):
            return None
        moved = (self.values - values) @ self._jumps
        return Local(
            deviance + float(moved @ moved),
            np.append(residuals, moved),
            np.hstack([jacobian, self._jumps]),
        )

    def unshared(self, slopes: Callable[[Floats], Floats]) -> tuple[Fit[Any], Surface] | None:
        fit = self.fit
        effects = np.abs(slopes(self.values)).max(axis=0) * self.scales[self.places[0]]
        wanted = set(np.flatnonzero(effects > _NEGLIGIBLE * effects.max()).tolist())
        if wanted <= set(fit.model.varying):
            return None
        groups = int(self._rows.group_index.max()) + 1
        model = fit.model.with_table(fit.model.table(groups), wanted | set(fit.model.varying))
        degrees = fit.likelihood.degrees + fit.model.fitted - model.fitted
        errors = np.broadcast_to(fit.covariance.group_errors, (groups, model.count))
        fit = replace(
            Fit(**{each.name: getattr(fit, each.name) for each in fields(Fit)}),
            model=model,
            likelihood=replace(fit.likelihood, degrees=degrees),
            covariance=fit.covariance._replace(group_errors=errors),
        )
        if (surface := CurveSurface.of(fit, self._rows)) is None:
            return None
        fit = replace(fit, model=model.with_table(least(surface)[surface.places], model.varying))
        if (surface := CurveSurface.of(fit, self._rows)) is None:
            return None
        # All directions of this root are shared, and those that a group has alone are empty.
        root = Span(surface.start.jacobian).covariance_root[surface.places]
        roots = np.concatenate([np.zeros((groups, model.count, len(model.varying))), root], axis=2)
        return replace(fit, covariance=fit.covariance._replace(group_roots=roots)), surface

    def _probe_bounds(self) -> None:
        """Gives each number that sits at a bound a scale, since it has no standard error there."""
        is_probed = (self.values == self.box).any(axis=0)
        is_probed[self.places[:, list(jumps(self.fit.model))]] = False
        for k in np.flatnonzero(is_probed).tolist():
            self.scales[k] = abs(self._inward_step(k)) or self.scales[k]

    def _inward_step(self, k: int) -> float:
        """About the move of number k that raises the deviance to 1, or 0 if no move does."""
        steps = _DISTANCES if self.values[k] == self.box[0, k] else -_DISTANCES

        def is_too_far(step: float) -> bool:
            values = self.values.copy()
            values[k] += step
            local = self.at(values.clip(*self.box), None)
            return local is None or local.deviance > 1

        place = bisect_left(steps, True, key=is_too_far)
        return float(steps[place - 1]) if 0 < place < len(steps) else 0.0

    def _evaluate(self, values: Floats) -> tuple[Working, Floats, Floats]:
        """The likelihood's terms, the predictions and their slopes."""
        assert self._found is not None
        likelihood, rows = self._found
        model, shift = self.fit.model, 0.0
        if rows.input_errors is not None:
            moved = model.with_table(values[self.places], model.varying)
            nearest = at_nearest_inputs(moved, rows, self._sigma)
            # The fit minimises the distances alone, and not how the weights change with it.
            shift = float(np.log(nearest.weights).sum(where=rows.is_measured))
            rows = nearest
        f, slopes = model.jacobian(rows.X, values[self._columns])
        working = likelihood.evaluate(rows, f, len(values), 0.0)
        return working._replace(nll=working.nll + shift), f, slopes


def extra_deviance(likelihood: RowLikelihood, rows: Rows, nats: float, fitted: int) -> float:
    """The test statistic for a model that is `nats` less likely than one with `fitted` numbers.

    Where a scale is fitted, it is the extra sum of squares over the better model's variance.
    """
    if not likelihood.noise_parameters:
        return 2 * nats
    return (rows.measured - fitted) * math.expm1(min(2 * nats / rows.measured, 700))
