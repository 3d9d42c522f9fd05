"""The one score: minus the log of a form's posterior, by Laplace's approximation.

It is the misfit under the likeliest noise, plus an Occam factor for the parameters, plus the prior.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.inference import tuning
from udsr_cli.inference.blocks import BlockFitter
from udsr_cli.inference.exactness import is_exact
from udsr_cli.inference.fitter import Fitter
from udsr_cli.inference.hierarchy import hierarchy
from udsr_cli.inference.model import Model
from udsr_cli.inference.noise import Noise, Proportional, Scatter
from udsr_cli.inference.outcomes import Count, Outcome
from udsr_cli.inference.prior import either, form_nats
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.inference.regression import Span, unit_rows
from udsr_cli.inference.required import idle_inputs
from udsr_cli.inference.smoothness import Probes

_HALVINGS = 8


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
    # With groups: see `Hierarchy`.
    group_nats: float = 0.0  # which `occam` includes
    group_deviations: Floats | None = None
    group_covariances: Floats | None = None
    heterogeneity: Floats | None = None
    # See `Errors`.
    correlation_root: Floats | None = None
    group_correlation_roots: Floats | None = None
    separated: np.ndarray | None = None  # groups × parameters: see `separation.corrected`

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
        model = self.model
        return (
            (False, self.size + 2 * (model.count + len(model.varying)) + self.prior / 1e3)
            if self.exact
            else (True, self.score)
        )


class Judge:
    """Fits and scores models on one problem. One thread at a time may use it."""

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits, self.rows = problem, limits, problem.measured
        self.quick = BlockFitter(problem.quick)
        self.full = self.quick if len(problem.quick) == len(self.rows) else BlockFitter(self.rows)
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

    def predict(self, model: Model, rows: Rows | None = None) -> Floats:
        rows = rows or self.rows
        if not model.varying:
            return evaluate(model.formula, rows.columns)
        formula, X = model.widened(rows.X, rows.groups)
        return evaluate(formula, X.T)

    def misfit(self, model: Model) -> float:
        return self.likeliest(self.predict(model), model.fitted)[1].misfit

    def keeps_shapes(self, model: Model) -> bool:
        return self.limits.shapes is None or all(map(self.limits.keeps_shapes, model.curves))

    def as_plain(self, fit: Fit) -> tuple[Formula, Problem]:
        """For the tests of a pattern, which know neither groups nor counts."""
        rows = self.problem.train
        if self.problem.frame is None:
            return fit.formula, self.problem
        formula, X = fit.model.widened(rows.X, rows.groups)
        y = fit.noise.gaussian_target(rows, self.predict(fit.model))
        return formula, Problem(Rows(X, y, rows.weights, rows.robust), self.problem.tolerance)

    def aim(self, model: Model) -> Scatter:
        """Weight both fitters by the noise that is likeliest about this model."""
        scatter = self.likeliest(self.predict(model), model.fitted)[1]
        for fitter in {self.quick, self.full}:
            fitter.aim(scatter.target, scatter.weights)
        return scatter

    def settle(self, model: Model, rounds: int = 4, nats: float = 1e-2) -> Model:
        """Reweight and refit, from a fit that is near the best, until less than `nats` are left."""
        if self.problem.frame is not None:
            return self._descend(model, 2 * rounds, nats)
        before = None
        for _ in range(rounds if model.count else 0):
            weights = (weights := self.aim(model).weights) / weights.max()
            if before is not None and not np.square(weights / before - 1).sum() > 100 * nats:
                break
            before, (fitted, error) = weights, self.full.fit(model, 3 * rounds, nats)
            model = fitted if math.isfinite(error) else model
        return model

    def _descend(self, model: Model, rounds: int, nats: float) -> Model:
        """An outcome's weights change so fast that a step may overshoot, or leave its range."""
        groups, scatter = len(self.full.blocks), self.aim(model)
        if not math.isfinite(scatter.misfit) and isinstance(self.problem.noises[0], Outcome):
            return model
        for _ in range(rounds if model.count else 0):
            moved, least = self._step(model, scatter, nats), scatter.misfit
            for _ in range(_HALVINGS):
                if (scatter := self.aim(moved)).misfit <= least + nats:
                    break
                halfway = (moved.table(groups) + model.table(groups)) / 2
                moved = moved.with_table(halfway, moved.varying)
            else:
                break
            model = moved
            if not least - scatter.misfit > nats:
                break
        return model

    def _step(self, model: Model, scatter: Scatter, nats: float) -> Model:
        """Under a link the weights hold only close by, so the step is taken inside it."""
        noise, frame = self.problem.noises[0], self.problem.frame
        if not (model.linked and frame and isinstance(noise, Outcome)):
            return self.full.fit(model, 12, nats)[0]
        inner, f = frame.inner(model), self.predict(model)
        variance = noise.terms(self.rows, f)[2]  # which is also the slope of its link
        target = self.predict(inner) + (self.rows.y - f) / variance
        self.full.aim(np.nan_to_num(target), scatter.weights * variance)
        inner = self.full.fit(inner, 6, nats / 10)[0]
        return model.with_table(inner.table(len(self.full.blocks)), model.varying)

    def assess(self, model: Model, found_by: str, final: bool = False) -> Fit | None:
        """Score a model as it is. None if undefined on a row, or beyond a limit other than size.

        The covariance is estimated from the quick rows, unless it is `final`.
        """
        problem, formula, rows = self.problem, model.formula, len(self.rows)
        size = algebra.size(formula)
        if not all(map(math.isfinite, formula.constants)) or not self.limits.admits(formula, 0):
            return None
        if not model.is_within_bounds:
            return None
        f = self.predict(model)
        error = problem.error(f, problem.train)
        noise, scatter = self.likeliest(f, model.fitted)
        if not math.isfinite(error + scatter.misfit):
            return None
        tracer = Fitter(self.rows) if final else self._tracer
        weights = noise.information(self.rows, f, scatter)
        span, dimensions, rounding = _linearise(tracer, model, weights)
        # A search finds 1e18*exp(x/1e18) - 1e18, which fits by the steps of its rounding.
        if rounding > 0.1 and error > 1e-7 and not final:
            return None
        prior = model.nats or 0.0  # which in a frame is the whole price
        if problem.frame is None:
            prior = form_nats(formula, problem.positive, problem.n_inputs)
            prior += tuning.UNITS_NATS * (dimensions is None or formula.constants == (0,))
            prior = either(prior, model.nats)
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
        fit = Fit(
            *(model, found_by, size, error, exact, noise, scatter.scale),
            misfit=scatter.misfit,
            quick_misfit=quick.misfit / len(few),
            occam=_occam(span.root, model.values, self.rows.y, weights),
            prior=prior,
            covariance=span.covariance,
            deviations=span.deviations,
            dimensions=dimensions,
            correlation_root=unit_rows(span.covariance_root)[0],
        )
        return fit if self.rows.groups is None else self._with_groups(fit, scatter, weights)

    def _with_groups(self, fit: Fit, scatter: Scatter, weights: Floats) -> Fit | None:
        model, fitter = fit.model, self.full
        if not model.count:
            return replace(fit, heterogeneity=np.empty(0))
        fitter.aim(scatter.target, weights)
        _, columns, used = fitter.linearise(model, model.table(len(fitter.blocks)))
        kept = np.where(used, weights, 0)  # the robust loss leaves rows out

        def nats(by_group: Floats) -> Floats:
            f = self.predict(replace(model, by_group=by_group))
            if isinstance(fit.noise, Outcome):  # whose weights hold only close by
                return fit.noise.misfits(self.rows, f)
            return np.square((scatter.target - f) * kept) / 2

        is_drawn = np.ones(len(fitter.blocks), bool)
        if isinstance(fit.noise, Count) and model.varying:
            is_drawn = ~fit.noise.fitted_at_end(self.rows, self.predict(model))
            is_drawn |= not is_drawn.any()
        columns = columns * np.where(used, kept / used, 0)
        try:
            found = hierarchy(model, columns, fitter.blocks, nats, is_drawn)
        except np.linalg.LinAlgError:
            return None
        occam = found.nats + tuning.VARYING_NATS * len(model.varying)
        occam += _occam(found.root, model.values, self.rows.y, weights)
        if not math.isfinite(occam):
            return None
        fit = replace(fit, occam=occam, group_nats=found.nats, heterogeneity=found.heterogeneity)
        return replace(fit, **found.errors._asdict())


def dimensions_of(model: Model, rows: Rows) -> Floats | None:
    """See `Fit.dimensions`. Only the rows' inputs matter."""
    return _linearise(Fitter(rows), model, rows.weights)[1]


def _linearise(tracer: Fitter, model: Model, weights: Floats) -> tuple[Span, Floats | None, float]:
    """The span of the Jacobian, `Fit.dimensions`, and float64's rounding in units of σ."""
    if model.by_group is not None:  # the medians' curve may lie far from all the rows
        middle = np.argsort(model.by_group[:, 0])[len(model.by_group) // 2]
        model = model.with_values(model.table(len(model.by_group))[middle])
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


def _occam(root: Floats, values: Floats, y: Floats, weights: Floats) -> float:
    squares = (weights / weights.max()) ** 2
    spread = np.linalg.norm(weights * (y - y @ squares / squares.sum()))
    return occam_factor(root, values, float(spread))


def occam_factor(root: Floats, values: Floats, spread: float) -> float:
    """The log of how far the data narrow the parameters. No unit changes it.

    The identity keeps a parameter that they leave open from counting as a gain.
    """
    if not len(values):
        return 0.0
    least = tuning.LEAST_RANGE * spread / (np.linalg.norm(root, axis=0) + 1e-150)
    widths = np.maximum(tuning.CONSTANT_RANGE * np.abs(values), least) / math.sqrt(math.tau)
    root = np.vstack([np.clip(root * widths, -1e100, 1e100), math.e * np.eye(len(values))])
    return float(np.log(np.abs(np.diag(np.linalg.qr(root, mode="r")))).sum())


def thinned_occam(occam: float, count: int, share: float) -> float:
    """That of `count` parameters, had there been only this share of the rows."""
    return max(occam + count * math.log(share) / 2, count)


def worth_of(values: Floats, deviations: Floats) -> Floats:
    """About what each parameter adds to the Occam factor."""
    return np.log(math.e + tuning.CONSTANT_RANGE * np.abs(values) / deviations)
