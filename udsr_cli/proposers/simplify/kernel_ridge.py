"""The fast surrogate: kernel ridge regression that learns its metric from its own gradients.

The model is y = P(x)·sinh(t(x)), where P is a power product and t a sum of kernels. Each round
moves what a power product can explain of t's gradient into P, and stretches the metric by the rest.
So the kernel ends up flat along every symmetry, and spends its centres on the few directions left.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.regression import power_law
from udsr_cli.likelihoods.rows import Rows, keeps_sign


class _Effort(NamedTuple):
    centres: int
    rows: int
    rounds: int
    varies_width: bool = True


_TRIAL = _Effort(180, 1000, 3)
_USUAL = _Effort(300, 1500, 8)
_LARGE = _Effort(550, 4000, 3, varies_width=False)
_LONG = _Effort(180, 6000, 2, varies_width=False)
# A round helps if it cuts the error to this share.
_GAIN = 0.8
# The relative error at which the tests have nothing more to gain.
_ENOUGH = 5e-6
_ENOUGH_FOR_LARGE = 3e-4
_POOR = 0.05  # a relative error above which it is given more rounds
# Where sinh turns from linear to exponential, as a multiple of the target's typical size.
_LOGARITHM, _BETWEEN, _IDENTITY = 1e-6, 1.0, 100.0
# No direction is stretched less than this, so that a weak dependence can still come back.
_LEAST_STRETCH = 1e-3


@dataclass(frozen=True)
class Coordinates:
    """Standardised inputs, with the logarithm first taken of some that never change sign."""

    logged: np.ndarray
    mean: Floats
    deviation: Floats

    @staticmethod
    def of(X: Floats, logged: np.ndarray) -> Coordinates:
        plain = Coordinates(logged, np.zeros(X.shape[1]), np.ones(X.shape[1]))(X)
        deviation = np.where(np.ptp(plain, axis=0) > 0, plain.std(axis=0), np.inf)
        return Coordinates(logged, plain.mean(axis=0), deviation)

    def __call__(self, X: Floats) -> Floats:
        logarithms = np.log(np.maximum(np.abs(X), 1e-300))
        return (np.where(self.logged, logarithms, X) - self.mean) / self.deviation

    def slopes(self, X: Floats) -> Floats:
        return 1 / (np.where(self.logged, X, 1.0) * self.deviation)


@dataclass(frozen=True)
class KernelSurrogate:
    logs: Coordinates  # for P
    space: Coordinates  # for the kernels
    powers: Floats  # of P, in `logs`
    log_factor: float
    metric: Floats
    centres: Floats  # already multiplied by the metric
    coefficients: Floats  # one for each centre, then a constant

    def predict(self, X: Floats) -> Floats:
        kernels = _kernels(self.space(X) @ self.metric, self.centres)
        return self.prefactor(X) * np.sinh(kernels @ self.coefficients)

    def gradient(self, X: Floats) -> Floats:
        t, slopes = self.linked(X)
        of_prefactor = np.sinh(t)[:, None] * self.powers * self.logs.slopes(X)
        of_kernels = np.cosh(t)[:, None] * slopes * self.space.slopes(X)
        return self.prefactor(X)[:, None] * (of_prefactor + of_kernels)

    def prefactor(self, X: Floats) -> Floats:
        return np.exp(self.logs(X) @ self.powers + self.log_factor)

    def linked(self, X: Floats) -> tuple[Floats, Floats]:
        """t, and its gradient in `space`."""
        points = self.space(X) @ self.metric
        kernels = _kernels(points, self.centres)
        t = kernels @ self.coefficients
        kernels *= kernels
        moments = self.coefficients[:-1, None] * np.c_[np.ones(len(self.centres)), self.centres]
        sums = kernels[:, :-1] @ moments
        return t, 2 * (sums[:, 1:] - sums[:, :1] * points) @ self.metric.T


def fit_kernel(rows: Rows, held: Rows, budget: Budget) -> KernelSurrogate:
    """Race a few choices of coordinates and link, and go on with the best on the `held` rows."""
    X = np.r_[rows.X, held.X]
    definite = keeps_sign(X)
    logs, plain = Coordinates.of(X, definite), Coordinates.of(X, np.zeros_like(definite))
    one_sign = bool(keeps_sign(rows.y))
    choices = [(logs, _LOGARITHM)] if one_sign else []
    choices += [(logs, _BETWEEN), (plain, _LOGARITHM if one_sign else _IDENTITY)]
    learners = []
    for space, knee in choices:
        learners.append(_MetricLearner(rows, held, logs, space, knee))
        if learners[-1].learn(_TRIAL, budget) < _ENOUGH or budget.exhausted:
            break
    learner = min(learners, key=lambda learner: learner.error)
    first_error = learner.error
    if learner.error > _ENOUGH and not budget.exhausted:
        learner.learn(_USUAL, budget)
    if learner.error > _ENOUGH_FOR_LARGE and len(rows) > _USUAL.rows and not budget.exhausted:
        # Where more centres gained nothing the error is noise, which only more rows average out.
        learner.learn(_LARGE if learner.error < _GAIN * first_error else _LONG, budget)
    return learner.best


def typical(values: Floats) -> float:
    """The geometric mean of the sizes. No few rows rule it, whatever decades the values span."""
    sizes = np.nan_to_num(np.abs(values), nan=1e300, posinf=1e300)
    positive = sizes[sizes > 0]
    floor = 1e-3 * np.quantile(positive, 0.1) if len(positive) else 1e-300
    return float(np.exp(np.mean(np.log(np.maximum(sizes, floor)))))


class _MetricLearner:
    def __init__(
        self, rows: Rows, held: Rows, logs: Coordinates, space: Coordinates, knee: float
    ) -> None:
        self.rows, self.held, self.knee = rows.take(slice(_LONG.rows)), held, knee
        count = rows.X.shape[1]
        self.shape = np.eye(count) / np.sqrt(count)
        self.width = 0.25
        self.step = 2.5  # the factor on the width that is tried next
        self.ridge = 1e-9
        self.weights = np.ones(len(self.rows))
        empty = np.empty((0, count))
        self.model = KernelSurrogate(
            logs, space, np.zeros(count), 0, self.shape, empty, np.zeros(1)
        )
        self.best, self.error = self.model, np.inf
        powers, varies = np.zeros(count), logs.logged & (logs.deviation < np.inf)
        powers[varies] = power_law(self.rows.X.T[varies], self.rows.y)[0] * logs.deviation[varies]
        self._set_powers(powers)

    def learn(self, size: _Effort, budget: Budget) -> float:
        """Run rounds of this size while they help, and return the least held-out error so far."""
        rows, idle = self.rows.take(slice(size.rows)), 0
        for _ in range(size.rounds):
            before = self.error
            self._round(rows, min(size.centres, len(rows)), size.varies_width)
            idle = idle + 1 if self.error > _GAIN * before else 0
            # A poor fit often lingers for some rounds before it finds the direction that it lacks.
            patience = 2 if size.varies_width else 1
            if self.error > _POOR:
                patience = 4
            if idle >= patience or self.error < _ENOUGH or budget.exhausted:
                break
        return self.error

    def _round(self, rows: Rows, centres: int, vary_width: bool) -> None:
        loss, model, ridge = self._regress(rows, centres, self.width)
        # In one dimension there is no metric to learn, but oscillation may need far finer kernels.
        steps = (self.step, 10.0, 40.0) if rows.X.shape[1] == 1 else (self.step,)
        widths = [self.width * step for step in steps] if vary_width else []
        improved = False
        for width in widths:
            other = self._regress(rows, centres, width)
            if other[0] < loss:
                loss, model, ridge = other
                self.width, improved = width, True
        self.step = self.step if improved else 1 / self.step
        self.model, self.ridge = model, ridge
        error = typical(self.held.y - model.predict(self.held.X)) / typical(self.held.y)
        if error < self.error:
            self.best, self.error = model, error
        self._adapt(rows)

    def _regress(
        self, rows: Rows, count: int, width: float
    ) -> tuple[float, KernelSurrogate, float]:
        """The held-out loss, the model and its ridge, for the best of a few ridges."""
        model, metric = self.model, self.shape * width
        points = model.space(rows.X) @ metric
        centres = points[:count]
        design = _kernels(points, centres)
        penalty = np.zeros((count + 1, count + 1))
        penalty[:count, :count] = design[:count, :count]
        weights = self.weights[: len(rows)]
        design *= weights[:, None]
        gram = design.T @ design
        moments = design.T @ (weights * np.arcsinh(rows.y / model.prefactor(rows.X)))
        unit = np.trace(gram) / count
        gram[np.diag_indices_from(gram)] += 1e-14 * unit
        held_design = _kernels(model.space(self.held.X) @ metric, centres)
        held_t = np.arcsinh(self.held.y / model.prefactor(self.held.X))
        trials = []
        for ridge in (max(self.ridge / 50, 1e-15), min(self.ridge * 5, 1.0)):
            coefficients = np.linalg.solve(gram + ridge * unit * penalty, moments)
            loss = float(np.mean(np.sqrt(np.abs(held_t - held_design @ coefficients))))
            trials.append((loss, ridge, coefficients))
        loss, ridge, coefficients = min(trials, key=lambda trial: trial[0])
        model = replace(model, metric=metric, centres=centres, coefficients=coefficients)
        return loss, model, ridge

    def _adapt(self, rows: Rows) -> None:
        """Learn the rows' weights, P's powers and the metric from the latest model."""
        model = self.model
        t, slopes = model.linked(rows.X)
        prefactor = model.prefactor(rows.X)
        residuals = np.arcsinh(rows.y / prefactor) - t
        # Noise may be constant in y, in t, or anything between: the residuals' trend tells which.
        gain = np.log(prefactor * np.maximum(rows.weights, 1e-300)) + np.logaddexp(t, -t)
        gain = np.clip(gain - np.median(gain), -8, 3)
        trend = np.cov(gain, np.log(np.abs(residuals) + 1e-17))
        precision = np.exp(gain * np.clip(-trend[0, 1] / (trend[0, 0] + 1e-12), 0, 1))
        deviations = np.abs(residuals * precision)
        trust = 1 / np.hypot(1, deviations / (3 * np.median(deviations) + 1e-15))
        self.weights[: len(rows)] = precision * np.sqrt(np.maximum(trust, 0.05))
        self.weights[len(rows) :] = np.median(self.weights[: len(rows)])

        lengths = np.linalg.norm(slopes, axis=1)
        steepness = lengths / (np.quantile(lengths, 0.8) + 1e-15)
        trust *= np.minimum(precision, 1) / np.maximum(1, steepness)
        slopes *= trust[:, None]
        # The slope in t that one more unit of each of P's powers would take over.
        ratio = model.logs.slopes(rows.X) / model.space.slopes(rows.X)
        effect = (np.tanh(t) * trust)[:, None] * np.nan_to_num(ratio) * model.logs.logged
        change = (slopes * effect).sum(axis=0) / ((effect**2).sum(axis=0) + 1e-300)
        slopes -= effect * change
        if np.isfinite(slopes).all() and slopes.any():
            _, strengths, directions = np.linalg.svd(slopes, full_matrices=False)
            shape = directions.T * np.maximum(strengths / strengths[0], _LEAST_STRETCH)
            self.shape = shape / np.linalg.norm(shape)
            self._set_powers(model.powers + np.clip(change, -2, 2))

    def _set_powers(self, powers: Floats) -> None:
        nonzero = self.rows.take(self.rows.y != 0)
        rest = np.log(np.abs(nonzero.y)) - self.model.logs(nonzero.X) @ powers
        log_factor = float(np.median(rest) + np.log(self.knee))
        self.model = replace(self.model, powers=powers, log_factor=log_factor)


def _kernels(points: Floats, centres: Floats) -> Floats:
    """1/(1 + r²) for each point and centre, then a column of ones."""
    left = np.c_[points, (points**2).sum(axis=1), np.ones(len(points))]
    right = np.c_[-2 * centres, np.ones(len(centres)), 1 + (centres**2).sum(axis=1)]
    values = left @ np.r_[right, np.eye(right.shape[1])[-1:]].T
    return np.reciprocal(values, out=values)
