"""The one score: minus the log of a form's posterior, by Laplace's approximation.

It is the misfit under the likeliest noise, plus an Occam factor for the parameters, plus the prior.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.fitting.blocks import BlockFitter
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.exactness import is_exact
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.hierarchy import hierarchy
from udsr_cli.fitting.problem import Problem, Rows, weighted_spread
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.likelihoods.choice import NoiseChooser, NoiseFit, Pattern
from udsr_cli.likelihoods.continuous import Noise, Proportional, Scatter
from udsr_cli.likelihoods.counts import Count, Outcome
from udsr_cli.models.curve import Curve
from udsr_cli.selection.degeneracy import is_degenerate
from udsr_cli.selection.prior import either, form_nats
from udsr_cli.selection.required import idle_inputs
from udsr_cli.selection.smoothness import Probes

_HALVINGS = 8
_SETBACK_NATS = 10.0  # more than reweighting loses by ignoring how the weights change


@dataclass(frozen=True, eq=False)
class CurveFit:
    model: Curve
    found_by: str
    size: int  # `algebra.size`
    error: float  # see `Problem.error`
    exact: bool
    noise: Noise
    scale: float  # of that noise
    nll: float
    quick_nll: float  # for each of the quick rows
    occam: float
    prior: float
    inflation: float  # see `NoiseFit`. `occam` allows for it, and the errors below do not
    covariance: Floats
    deviations: Floats  # the standard errors; infinite where the data cannot tell
    # For each parameter, its powers of the inputs' reciprocal units and of the target's unit. None
    # if the form holds only in these units, as x + sin(x) does.
    dimensions: Floats | None
    is_degenerate: bool = False  # see `degeneracy`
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
        return self.nll + self.occam + self.prior + tuning.DEGENERATE_NATS * self.is_degenerate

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

    budget: Budget | None = None  # see `is_hurried`

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits, self.rows = problem, limits, problem.measured
        self.quick = BlockFitter(problem.quick)
        self.full = self.quick if len(problem.quick) == len(self.rows) else BlockFitter(self.rows)
        self._tracer, self._probes = Fitter(problem.quick), Probes(self.rows)
        self.chooser = NoiseChooser(self.rows, problem.likelihoods, problem.precision)
        self._quick_chooser = NoiseChooser(
            problem.quick_measured, problem.likelihoods, problem.precision
        )

    def likeliest(self, f: Floats, fitted: int) -> NoiseFit:
        """The best model of the noise about the predictions `f`, from `fitted` parameters."""
        among: list[Noise] = []
        if (quick := len(self._quick_chooser.rows)) < len(f):  # which rules out most of them
            among = [fit.noise for fit in self._quick_chooser.white(f[:quick], fitted)[:2]]
        return self.chooser.best(f, fitted, among)

    def sketch(self, model: Curve, iterations: int = 30) -> tuple[Curve, float]:
        """A first fit, on the quick rows, and its misfit for each row."""
        found = []
        for rows in dict.fromkeys([self.rows, *(view.train for view in self.problem.views)]):
            self.quick.aim(rows.y, rows.weights)
            fitted = self.quick.fit(model, iterations)[0]
            found.append((self.quick_nll(fitted.formula, model.count), fitted))
        nll, best = min(found, key=lambda pair: pair[0])
        return best, nll

    def quick_nll(self, formula: Formula, fitted: int = 0) -> float:
        """For each quick row, under white noise: what the searches steer by."""
        f = evaluate(formula, self.quick.rows.columns)
        return self._quick_chooser.white(f, fitted)[0].scatter.nll / len(f)

    def predict(self, model: Curve, rows: Rows | None = None) -> Floats:
        rows = rows or self.rows
        if not model.varying:
            return evaluate(model.formula, rows.columns)
        formula, X = model.widened(rows.X, rows.groups)
        return evaluate(formula, X.T)

    def nll(self, model: Curve) -> float:
        return self.likeliest(self.predict(model), model.fitted).scatter.nll

    @np.errstate(all="ignore")
    def pattern(self, fit: CurveFit) -> Pattern:
        """What the fit's residuals hold beside noise."""
        if fit.error <= self.problem.tolerance:
            return Pattern()
        return self.chooser.pattern(fit.noise, self.predict(fit.model), fit.model.fitted)

    def keeps_shapes(self, model: Curve) -> bool:
        return self.limits.shapes is None or self.limits.shapes.weakest(model.curves) is not None

    @property
    def is_hurried(self) -> bool:
        """Whether the budget is spent. Work that goes group by group must then make do."""
        return self.budget is not None and self.budget.exhausted

    def as_plain(self, fit: CurveFit) -> tuple[Formula, Problem]:
        """For the tests of a pattern, which know neither groups nor counts."""
        rows = self.problem.train
        if self.problem.frame is None:
            return fit.formula, self.problem
        formula, X = fit.model.widened(rows.X, rows.groups)
        y = fit.noise.gaussian_target(rows, self.predict(fit.model))
        return formula, Problem(Rows(X, y, rows.weights, rows.robust), self.problem.tolerance)

    def aim(self, model: Curve) -> Scatter:
        """Weight both fitters by the noise that is likeliest about this model."""
        scatter = self.likeliest(self.predict(model), model.fitted).scatter
        for fitter in {self.quick, self.full}:
            fitter.aim(scatter.target, scatter.weights)
        return scatter

    def settle(self, model: Curve, rounds: int = 4, nats: float = 1e-2) -> Curve:
        """Reweight and refit, from a fit that is near the best, until less than `nats` are left."""
        if self.problem.frame is not None:
            return self._descend(model, 2 * rounds, nats)
        before, best, least = None, model, math.inf
        for left in reversed(range(rounds + 1 if model.count else 0)):
            scatter = self.aim(model)
            # A refit under one noise may leave a pattern for which it loses that noise.
            if scatter.nll < least + _SETBACK_NATS:
                best, least = model, min(least, scatter.nll)
            weights = scatter.weights / scatter.weights.max()
            change = math.inf if before is None else np.square(weights / before - 1).sum()
            if not left or not change > 100 * nats:
                break
            before = weights
            fitted, error = self.full.fit(model, 3 * rounds, nats)
            if math.isfinite(error):
                model = fitted
        return best

    def _descend(self, model: Curve, rounds: int, nats: float) -> Curve:
        """An outcome's weights change so fast that a step may overshoot, or leave its range."""
        groups, scatter = len(self.full.blocks), self.aim(model)
        if not math.isfinite(scatter.nll) and isinstance(self.problem.likelihoods[0], Outcome):
            return model
        for _ in range(rounds if model.count else 0):
            moved, least = self._step(model, scatter, nats), scatter.nll
            for _ in range(_HALVINGS):
                if (scatter := self.aim(moved)).nll <= least + nats:
                    break
                halfway = (moved.table(groups) + model.table(groups)) / 2
                moved = moved.with_table(halfway, moved.varying)
            else:
                break
            model = moved
            if not least - scatter.nll > nats or self.is_hurried:
                break
        return model

    def _step(self, model: Curve, scatter: Scatter, nats: float) -> Curve:
        """Under a link the weights hold only close by, so the step is taken inside it."""
        noise, frame = self.problem.likelihoods[0], self.problem.frame
        if not (model.linked and frame and isinstance(noise, Outcome)):
            return self.full.fit(model, 12, nats)[0]
        inner, f = frame.inner(model), self.predict(model)
        variance = noise.terms(self.rows, f)[2]  # which is also the slope of its link
        target = self.predict(inner) + (self.rows.y - f) / variance
        self.full.aim(np.nan_to_num(target), scatter.weights * variance)
        inner = self.full.fit(inner, 6, nats / 10)[0]
        return model.with_table(inner.table(len(self.full.blocks)), model.varying)

    def assess(self, model: Curve, found_by: str, final: bool = False) -> CurveFit | None:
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
        noise, scatter, inflation = self.likeliest(f, model.fitted)
        if not math.isfinite(error + scatter.nll):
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
        prior += tuning.MISSED_SIGNAL_NATS * self.chooser.missed_signal(f)
        if self._probes.runs_wild(formula):
            prior += tuning.POLE_NATS * (1 + rows / 100)
        # A term such as 1e-17*x must not end the search for a law that does hold x.
        required = self.limits.required
        exact = is_exact(model, size, error, f, problem)
        exact = exact and not (required and idle_inputs(formula, required, problem))
        few = problem.quick_measured
        quick = noise.scatter(few, f[: len(few)], model.fitted, problem.precision)
        fit = CurveFit(
            *(model, found_by, size, error, exact, noise, scatter.scale),
            nll=scatter.nll,
            quick_nll=quick.nll / len(few),
            occam=_occam(span.root, model.values, self.rows.y, weights, inflation),
            inflation=inflation,
            prior=prior,
            covariance=span.covariance,
            deviations=span.deviations,
            dimensions=dimensions,
            correlation_root=unit_rows(span.covariance_root)[0],
        )
        if self.rows.groups is not None:
            return self._with_groups(fit, scatter, weights)
        return self._checked(fit, span.root, fit.deviations[None], weights)

    def _checked(
        self, fit: CurveFit, root: Floats, deviations: Floats, weights: Floats
    ) -> CurveFit:
        """The fit, marked if `is_degenerate` finds it so."""

        def distance(other: Curve) -> float:
            return float(np.linalg.norm((self.predict(other) - self.predict(fit.model)) * weights))

        if is_degenerate(fit.model, root, deviations, distance):
            return replace(fit, is_degenerate=True)
        return fit

    def _with_groups(self, fit: CurveFit, scatter: Scatter, weights: Floats) -> CurveFit | None:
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
        occam += _occam(found.root, model.values, self.rows.y, weights, fit.inflation)
        if not math.isfinite(occam):
            return None
        fit = replace(fit, occam=occam, group_nats=found.nats, heterogeneity=found.heterogeneity)
        fit = replace(fit, **found.errors._asdict())
        deviations = found.errors.table(model, len(fitter.blocks))
        return self._checked(fit, found.root, deviations, weights)


def dimensions_of(model: Curve, rows: Rows) -> Floats | None:
    """See `CurveFit.dimensions`. Only the rows' inputs matter."""
    return _linearise(Fitter(rows), model, rows.weights)[1]


def _linearise(tracer: Fitter, model: Curve, weights: Floats) -> tuple[Span, Floats | None, float]:
    """The span of the Jacobian, `CurveFit.dimensions`, and float64's rounding in units of σ."""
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


def _occam(root: Floats, values: Floats, y: Floats, weights: Floats, inflation: float) -> float:
    return occam_factor(root / inflation, values, weighted_spread(y, weights) / inflation)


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


def worth_of(values: Floats, deviations: Floats) -> Floats:
    """About what each parameter adds to the Occam factor."""
    return np.log(math.e + tuning.CONSTANT_RANGE * np.abs(values) / deviations)
