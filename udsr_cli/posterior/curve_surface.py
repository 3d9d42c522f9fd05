"""The likelihood of a curve on its table, as a function of the fitted numbers."""

from __future__ import annotations

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.orthogonal import at_nearest_inputs, noise_of_target, seen_by
from udsr_cli.fitting.profile import Local, Surface, first_steps, least
from udsr_cli.fitting.regression import Span
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.continuous import Given
from udsr_cli.likelihoods.discrepancy import inflation
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import EXACT_ERROR

# Rows times the square of the fitted numbers. Beyond it, their profiles would take longer than the
# fit did.
_MOST_WORK = 1e6


class CurveSurface(Surface):
    @staticmethod
    @np.errstate(all="ignore")
    def of(fit: Fit[Any], rows: Rows) -> CurveSurface | None:
        """For a curve's reported fit and all its table's rows. None if it cannot be profiled."""
        fitted = fit.model.fitted
        count = int(min(fit.likelihood.degrees + fitted, rows.measured))
        if not 0 < count * fitted**2 <= _MOST_WORK or count <= fitted or fit.model.has_population:
            return None
        surface = CurveSurface(fit, rows, count)
        start = surface.at(surface.values, None)
        if start is None:
            return None
        surface.start = start
        return surface

    def __init__(self, fit: Fit[Curve], rows: Rows, count: int) -> None:
        """`count` of the rows were fitted."""
        model, groups, likelihood = fit.model, len(fit.model.table()), fit.likelihood
        assert isinstance(likelihood, RowLikelihood)
        self.fit, self._rows = fit, rows
        self.places = np.tile(np.arange(model.count), (groups, 1))
        further = np.arange(model.count, model.fitted)
        self.places[1:, model.varying] = further.reshape(groups - 1, len(model.varying))
        self.values, errors = np.empty((2, model.fitted))
        self.box = np.empty((2, model.fitted))
        self.values[self.places] = model.table()
        errors[self.places] = fit.covariance.group_errors[:groups]
        self.box[:, self.places] = model.box[:, None]
        is_linear = np.isin(np.arange(model.fitted), self.places[:, model.linear])
        # A centre near zero is no small number.
        centres = self.places[:, np.isin(model.roles, ("place", "phase"))]
        is_linear[centres] |= errors[centres] < np.ptp(rows.X, axis=0).max()
        self.scales = first_steps(self.values, errors, is_linear)

        if is_sample := count < rows.measured:
            rows = rows.take(np.random.default_rng(0).choice(len(rows), count, replace=False))
        self._model, self._columns = model, self.places[rows.group_index if groups > 1 else [0]]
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
            sigma = likelihood.deviation(f, np.zeros_like(f), rows.weights)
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
        (likelihood, rows), count = self._found, len(values)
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

    def with_varying(self, parameters: set[int]) -> CurveSurface | None:
        """That of the best fit in which these vary by group too. None if it cannot be profiled."""
        fit, groups = self.fit, int(self._rows.group_index.max()) + 1
        model = fit.model.with_table(fit.model.table(groups), parameters | set(fit.model.varying))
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
        surface.fit = replace(fit, covariance=fit.covariance._replace(group_roots=roots))
        return surface

    def _evaluate(self, values: Floats) -> tuple[Working, Floats, Floats]:
        """The likelihood's terms, the predictions and their slopes."""
        assert self._found is not None
        (likelihood, rows), model, shift = self._found, self._model, 0.0
        if rows.input_errors is not None:
            moved = model.with_table(values[self.places], model.varying)
            nearest = at_nearest_inputs(moved, rows, self._sigma)
            # The fit minimises the distances alone, and not how the weights change with it.
            is_measured = True if rows.censoring is None else rows.censoring == 0
            shift, rows = float(np.log(nearest.weights).sum(where=is_measured)), nearest
        f, slopes = model.jacobian(rows.X, values[self._columns])
        working = likelihood.evaluate(rows, f, len(values), 0.0)
        return working._replace(nll=working.nll + shift), f, slopes


def extra_deviance(likelihood: RowLikelihood, rows: Rows, nats: float, fitted: int) -> float:
    """For a model that is `nats` less likely than one with `fitted` numbers.

    Where a scale is fitted, it is the extra sum of squares over the better model's variance.
    """
    if not likelihood.noise_parameters:
        return 2 * nats
    return (rows.measured - fitted) * math.expm1(min(2 * nats / rows.measured, 700))
