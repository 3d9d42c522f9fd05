"""The one score: minus the log of a form's posterior, by Laplace's approximation.

It is the misfit under the likeliest noise, plus an Occam factor for the parameters, plus the prior.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.inference import tuning
from udsr_cli.inference.exactness import is_exact
from udsr_cli.inference.fitter import Fitter
from udsr_cli.inference.model import Model
from udsr_cli.inference.noise import Noise, Proportional, Scatter
from udsr_cli.inference.prior import form_nats
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.inference.regression import Span, unit_rows
from udsr_cli.inference.required import idle_inputs
from udsr_cli.inference.smoothness import Probes


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    found_by: str
    size: int  # `algebra.size`
    error: float  # see `Problem.error`
    exact: bool
    noise: Noise
    scale: float  # of that noise
    misfit: float
    quick_misfit: float  # for each of the quick rows
    occam: float
    prior: float
    covariance: Floats
    deviations: Floats  # the standard errors; infinite where the data cannot tell
    # For each parameter, its powers of the inputs' reciprocal units and of the target's unit. None
    # if the form holds only in these units, as x + sin(x) does.
    dimensions: Floats | None

    @property
    def formula(self) -> Formula:
        return self.model.formula

    @property
    def is_relative(self) -> bool:
        """Whether its noise grows with the prediction. A constant cannot tell."""
        return isinstance(self.noise, Proportional) and self.size > 1

    @cached_property
    def score(self) -> float:
        return self.misfit + self.occam + self.prior

    @cached_property
    def rank(self) -> tuple[bool, float]:
        """The lower the better. Exact fits are all one curve, so the shortest spelling leads."""
        return (
            (False, self.size + 2 * self.model.count + self.prior / 1e3)
            if self.exact
            else (True, self.score)
        )


class Judge:
    """Fits and scores models on one problem. One thread at a time may use it."""

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits, self.rows = problem, limits, problem.measured
        self.quick = Fitter(problem.quick)
        self.full = self.quick if len(problem.quick) == len(self.rows) else Fitter(self.rows)
        self._quick_rows = self.rows.take(slice(len(problem.quick)))
        self._tracer, self._probes = Fitter(problem.quick), Probes(self.rows)

    def likeliest(self, f: Floats, fitted: int) -> tuple[Noise, Scatter]:
        """The best model of the noise, given predictions for the first rows or for all."""

        def ranked(rows: Rows, noises: Iterable[Noise]) -> list[tuple[Noise, Scatter]]:
            precision = self.problem.precision
            found = ((n, n.scatter(rows, f[: len(rows)], fitted, precision)) for n in noises)
            return sorted(found, key=lambda pair: pair[1].misfit)

        found = ranked(self._quick_rows, self.problem.noises)
        return (found if len(f) == len(self._quick_rows) else ranked(self.rows, dict(found[:2])))[0]

    def sketch(self, model: Model, iterations: int = 30) -> tuple[Model, float]:
        """A first fit, on the quick rows, and its misfit for each row."""
        found = []
        for rows in dict.fromkeys([self.rows, *(view.train for view in self.problem.views)]):
            self.quick.aim(rows.y, rows.weights)
            fitted = self.quick.fit(model, iterations)[0]
            found.append((self.quick_misfit(fitted.formula, model.count), fitted))
        misfit, best = min(found, key=lambda pair: pair[0])
        return best, misfit

    def quick_misfit(self, formula: Formula, fitted: int = 0) -> float:
        rows = self.quick.rows
        return self.likeliest(evaluate(formula, rows.columns), fitted)[1].misfit / len(rows)

    def aim(self, model: Model) -> Scatter:
        """Weight both fitters by the noise that is likeliest about this model."""
        scatter = self.likeliest(evaluate(model.formula, self.rows.columns), model.count)[1]
        for fitter in {self.quick, self.full}:
            fitter.aim(scatter.target, scatter.weights)
        return scatter

    def settle(self, model: Model, rounds: int = 4, nats: float = 1e-2) -> Model:
        """Reweight and refit, from a fit that is near the best, until less than `nats` are left."""
        before = None
        for _ in range(rounds if model.count else 0):
            weights = (weights := self.aim(model).weights) / weights.max()
            if before is not None and not np.square(weights / before - 1).sum() > 100 * nats:
                break
            before, (fitted, error) = weights, self.full.fit(model, 3 * rounds, nats)
            model = fitted if math.isfinite(error) else model
        return model

    def assess(self, model: Model, found_by: str, final: bool = False) -> Fit | None:
        """Score a model as it is. None if undefined on a row, or beyond a limit other than size.

        The covariance is estimated from the quick rows, unless it is `final`.
        """
        problem, formula, rows = self.problem, model.formula, len(self.rows)
        size = algebra.size(formula)
        if not all(map(math.isfinite, formula.constants)) or not self.limits.admits(formula, 0):
            return None
        f = evaluate(formula, self.rows.columns)
        error = problem.error(f, problem.train)
        noise, scatter = self.likeliest(f, model.count)
        if not math.isfinite(error + scatter.misfit):
            return None
        tracer = Fitter(self.rows) if final else self._tracer
        span, dimensions, rounding = _linearise(tracer, model, scatter.weights)
        # A search finds 1e18*exp(x/1e18) - 1e18, which fits by the steps of its rounding.
        if rounding > 0.1 and error > 1e-7 and not final:
            return None
        prior = form_nats(formula, problem.positive, problem.n_inputs)
        prior += tuning.UNITS_NATS * (dimensions is None or formula.constants == (0,))
        prior = prior if model.nats is None else -float(np.logaddexp(-prior, -model.nats))
        prior += tuning.UNEXPLAINED_NATS * min(error, 1) ** 2
        if self._probes.runs_wild(formula):
            prior += tuning.POLE_NATS * (1 + rows / 100)
        # A term such as 1e-17*x must not end the search for a law that does hold x.
        required = self.limits.required
        exact = is_exact(model, size, error, f, problem)
        exact = exact and not (required and idle_inputs(formula, required, problem))
        few, quick = self._quick_rows, scatter
        if len(few) < rows:
            quick = noise.scatter(few, f[: len(few)], model.count, problem.precision)
        return Fit(
            *(model, found_by, size, error, exact, noise, scatter.scale),
            misfit=scatter.misfit,
            quick_misfit=quick.misfit / len(few),
            occam=_occam(span, model.values, self.rows.y, scatter.weights),
            prior=prior,
            covariance=span.covariance,
            deviations=span.deviations,
            dimensions=dimensions,
        )


def _linearise(tracer: Fitter, model: Model, weights: Floats) -> tuple[Span, Floats | None, float]:
    """The span of the Jacobian, `Fit.dimensions`, and float64's rounding in units of σ."""
    at, tokens = tracer.trace(model), np.array(model.formula.tokens)
    count = len(at.weights)
    reweighting = weights[:count] * math.sqrt(len(weights) / count) / at.weights
    reweighting[at.weights == 0] = 0
    span = Span(at.jacobian * reweighting)
    effects = at.values * at.slopes
    nodes = [tokens == VARIABLE + i for i in sorted(model.formula.variables)]
    changes = np.array([*(effects[n].sum(axis=0) for n in nodes), at.values[0] * at.weights])
    changes, lengths = unit_rows(changes * reweighting)
    holds = np.abs(span.remainder(changes)).max() < 1e-7
    dimensions = (span.solve(changes) * lengths[:, None] / model.values).T if holds else None
    return span, dimensions, 1e-16 * float(np.median(np.abs(effects * reweighting).max(axis=0)))


def _occam(span: Span, values: Floats, y: Floats, weights: Floats) -> float:
    """The log of how far the data narrow the parameters. No unit changes it.

    The identity keeps a parameter that they leave open from counting as a gain.
    """
    if not len(values):
        return 0.0
    squares = (weights / weights.max()) ** 2
    spread = np.linalg.norm(weights * (y - y @ squares / squares.sum()))
    least = tuning.LEAST_RANGE * spread / (np.linalg.norm(span.root, axis=0) + 1e-150)
    widths = np.maximum(tuning.CONSTANT_RANGE * np.abs(values), least) / math.sqrt(math.tau)
    root = np.vstack([np.clip(span.root * widths, -1e100, 1e100), math.e * np.eye(len(values))])
    return float(np.log(np.abs(np.diag(np.linalg.qr(root, mode="r")))).sum())
