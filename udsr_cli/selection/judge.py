"""The one score: minus the log of a form's posterior, by Laplace's approximation.

It is the misfit under the likeliest noise, plus an Occam factor for the parameters, plus the prior.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.fitting.blocks import BlockFitter
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.elimination import Elimination
from udsr_cli.fitting.exactness import is_exact
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.hierarchy import Hierarchy, hierarchy
from udsr_cli.fitting.problem import Problem
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.choice import Choice, LikelihoodChooser, Pattern
from udsr_cli.likelihoods.rows import Rows, weighted_spread
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.degeneracy import is_degenerate
from udsr_cli.selection.prior import either, form_nats
from udsr_cli.selection.required import idle_inputs
from udsr_cli.selection.smoothness import Probes

_HALVINGS = 8
_SETBACK_NATS = 10.0  # more than reweighting loses by ignoring how the weights change


class Judge:
    """Fits and scores models on one problem. One thread at a time may use it."""

    budget: Budget | None = None  # see `is_hurried`

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits, self.rows = problem, limits, problem.measured
        self.quick = BlockFitter(problem.quick)
        self.full = self.quick if len(problem.quick) == len(self.rows) else BlockFitter(self.rows)
        self._tracer, self._probes = Fitter(problem.quick), Probes(self.rows)
        self.chooser = LikelihoodChooser(self.rows, problem.likelihoods, problem.precision)
        self._quick_chooser = LikelihoodChooser(
            problem.quick_measured, problem.likelihoods, problem.precision
        )

    def likeliest(self, f: Floats, fitted: int) -> Choice:
        """The best model of the noise about the predictions `f`, from `fitted` parameters."""
        among: list[RowLikelihood] = []
        if (quick := len(self._quick_chooser.rows)) < len(f):  # which rules out most of them
            among = [fit.likelihood for fit in self._quick_chooser.white(f[:quick], fitted)[:2]]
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
        return self._quick_chooser.white(f, fitted)[0].working.nll / len(f)

    def predict(self, model: Curve, rows: Rows | None = None) -> Floats:
        rows = rows or self.rows
        if not model.varying:
            return evaluate(model.formula, rows.columns)
        formula, X = model.widened(rows.X, rows.groups)
        return evaluate(formula, X.T)

    def nll(self, model: Curve) -> float:
        return self.likeliest(self.predict(model), model.fitted).working.nll

    @np.errstate(all="ignore")
    def pattern(self, fit: CurveFit) -> Pattern:
        """What the fit's residuals hold beside noise."""
        if fit.error <= self.problem.tolerance:
            return Pattern()
        return self.chooser.pattern(fit.likelihood, self.predict(fit.model), fit.model.fitted)

    def keeps_shapes(self, model: Curve) -> bool:
        return self.limits.shapes is None or self.limits.shapes.weakest(model.curves) is not None

    @property
    def is_hurried(self) -> bool:
        """Whether the budget is spent. Work that goes group by group must then make do."""
        return self.budget is not None and self.budget.exhausted

    def as_plain(self, fit: CurveFit) -> tuple[Formula, Problem]:
        """For the tests of a pattern, which know neither groups nor counts."""
        rows = self.problem.train
        if self.problem.is_plain:
            return fit.formula, self.problem
        formula, X = fit.model.widened(rows.X, rows.groups)
        y = fit.likelihood.gaussian_target(rows, self.predict(fit.model))
        return formula, Problem(Rows(X, y, rows.weights, rows.robust), self.problem.tolerance)

    def aim(self, model: Curve) -> Working:
        """Weight both fitters by the noise that is likeliest about this model."""
        working = self.likeliest(self.predict(model), model.fitted).working
        for fitter in {self.quick, self.full}:
            fitter.aim(working.target, working.weights)
        return working

    def settle(self, model: Curve, rounds: int = 4, nats: float = 1e-2) -> Curve:
        """Reweight and refit, from a fit that is near the best, until less than `nats` are left."""
        if not self.problem.is_plain:
            return self._descend(model, 2 * rounds, nats)
        before, best, least = None, model, math.inf
        for left in reversed(range(rounds + 1 if model.count else 0)):
            working = self.aim(model)
            # A refit under one noise may leave a pattern for which it loses that noise.
            if working.nll < least + _SETBACK_NATS:
                best, least = model, min(least, working.nll)
            weights = working.weights / working.weights.max()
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
        groups, working = len(self.full.blocks), self.aim(model)
        if not math.isfinite(working.nll) and not self.problem.plainest.has_scale:
            return model
        for _ in range(rounds if model.count else 0):
            moved, least = self._step(model, working, nats), working.nll
            for _ in range(_HALVINGS):
                if (working := self.aim(moved)).nll <= least + nats:
                    break
                halfway = (moved.table(groups) + model.table(groups)) / 2
                moved = moved.with_table(halfway, moved.varying)
            else:
                break
            model = moved
            if not least - working.nll > nats or self.is_hurried:
                break
        return model

    def _step(self, model: Curve, working: Working, nats: float) -> Curve:
        """Under a link the weights hold only close by, so the step is taken inside it."""
        likelihood, frame = self.problem.plainest, self.problem.specification
        if not (model.linked and frame):
            return self.full.fit(model, 12, nats)[0]
        inner, f = frame.inner(model), self.predict(model)
        variance = likelihood.variance(self.rows, f)  # which is also the slope of its link
        target = self.predict(inner) + (self.rows.y - f) / variance
        self.full.aim(np.nan_to_num(target), working.weights * variance)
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
        likelihood, working, inflation = self.likeliest(f, model.fitted)
        if not math.isfinite(error + working.nll):
            return None
        tracer = Fitter(self.rows) if final else self._tracer
        weights = likelihood.information(self.rows, f, working)
        span, dimensions, rounding = _linearise(tracer, model, weights)
        # A search finds 1e18*exp(x/1e18) - 1e18, which fits by the steps of its rounding.
        if rounding > 0.1 and error > 1e-7 and not final:
            return None
        prior = model.nats or 0.0  # which in a frame is the whole price
        if problem.is_plain:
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
        quick = likelihood.evaluate(few, f[: len(few)], model.fitted, problem.precision)
        covariance = Covariance.of(span.deviations, span.covariance_root)
        root, occam, heterogeneity = span.root, 0.0, np.empty(0)
        if len(self.full.blocks) > 1 and model.count:
            if (found := self._hierarchy(model, likelihood, working, weights)) is None:
                return None
            root, covariance, heterogeneity = found.root, found.covariance, found.heterogeneity
            occam = found.nats + tuning.VARYING_NATS * len(model.varying)
        spread = weighted_spread(self.rows.y, weights)
        occam += occam_factor(root / inflation, model.values, spread / inflation)
        if not math.isfinite(occam):
            return None

        def distance(other: Curve) -> float:
            return float(np.linalg.norm((self.predict(other) - f) * weights))

        has_run_away = is_degenerate(model, root, covariance.group_errors, distance)
        return CurveFit(
            model=model,
            likelihood=replace(likelihood, scale=working.scale),
            covariance=covariance,
            found_by=found_by,
            size=size,
            error=error,
            exact=exact,
            nll=working.nll,
            occam=occam,
            prior=prior,
            penalty=tuning.DEGENERATE_NATS if has_run_away else 0.0,
            quick_nll=quick.nll / len(few),
            inflation=inflation,
            dimensions=dimensions,
            heterogeneity=heterogeneity,
        )

    def covariance(
        self, model: Curve, held: np.ndarray | None = None, without: np.ndarray | None = None
    ) -> Covariance:
        """With the parameters that `held` marks in each group fixed, and `without` marked rows."""
        f, blocks = self.predict(model), self.full.blocks
        likelihood, working, _ = self.likeliest(f, model.fitted)
        jacobian = self._whitened(model, working, likelihood.information(self.rows, f, working))[0][
            :-1
        ]
        if held is not None:
            jacobian[held[blocks.index].T] = 0
        if without is not None:
            jacobian[:, without] = 0
        return Elimination(model, jacobian, blocks).covariance()

    def _whitened(self, model: Curve, working: Working, weights: Floats) -> tuple[Floats, Floats]:
        """The Jacobian with the residuals below it, in units of σ, and the weights that they hold.

        The robust loss leaves some rows out.
        """
        self.full.aim(working.target, weights)
        _, columns, used = self.full.linearise(model, model.table(len(self.full.blocks)))
        kept = np.where(used, weights, 0)
        return columns * np.where(used, kept / used, 0), kept

    def _hierarchy(
        self, model: Curve, likelihood: RowLikelihood, working: Working, weights: Floats
    ) -> Hierarchy | None:
        columns, kept = self._whitened(model, working, weights)

        def row_nll(by_group: Floats) -> Floats:
            f = self.predict(replace(model, by_group=by_group))
            if likelihood.has_scale:
                return np.square((working.target - f) * kept) / 2
            return likelihood.row_nll(self.rows, f)  # since its weights hold only close by

        is_drawn = ~likelihood.groups_at_end(self.rows, self.predict(model))
        is_drawn |= not (model.varying and is_drawn.any())
        try:
            return hierarchy(model, columns, self.full.blocks, row_nll, is_drawn)
        except np.linalg.LinAlgError:
            return None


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
