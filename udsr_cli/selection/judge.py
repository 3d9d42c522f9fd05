"""`Judge`, which fits a curve by maximum likelihood and gives it the one score.

That is minus the log of the form's posterior probability, by Laplace's approximation: the sum of
the negative log-likelihood (`nll`), an Occam factor and the prior's nats.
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
from udsr_cli.fitting.hierarchy import hierarchy, whitened
from udsr_cli.fitting.problem import Problem
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.choice import Choice, LikelihoodChooser, Pattern
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.degeneracy import is_degenerate, parts_outcomes
from udsr_cli.selection.poles import Probes
from udsr_cli.selection.prior import either, form_nats
from udsr_cli.selection.required import idle_inputs

_HALVINGS = 8
_SETBACK_NATS = 10.0  # more than reweighting loses by ignoring how the weights change


class Judge:
    """Fits and scores curves on one problem, within the limits. One thread at a time may use it."""

    def __init__(self, problem: Problem, limits: Limits) -> None:
        self.problem, self.limits, self.rows = problem, limits, problem.measured
        self.budget = Budget()  # see `is_hurried`
        # Fitters for a sample of the rows, and for all.
        self.quick = BlockFitter(problem.quick)
        self.full = self.quick if len(problem.quick) == len(self.rows) else BlockFitter(self.rows)
        self._tracer = Fitter(problem.quick)
        self._probes = Probes(self.rows)
        self.chooser = LikelihoodChooser(self.rows, problem.likelihoods, problem.precision)
        self._quick_chooser = LikelihoodChooser(
            problem.quick_measured, problem.likelihoods, problem.precision
        )

    def likeliest(self, f: Floats, fitted: int) -> Choice:
        """The best likelihood for predictions `f` on all rows, made with `fitted` parameters."""
        among: list[RowLikelihood] = []
        if (quick := len(self._quick_chooser.rows)) < len(f):  # which rules out most of them
            among = [fit.likelihood for fit in self._quick_chooser.white(f[:quick], fitted)[:2]]
        return self.chooser.best(f, fitted, among)

    def sketch(self, model: Curve, iterations: int = 30) -> tuple[Curve, float]:
        """A first fit from the model's values, on the quick rows, and its `quick_nll`."""
        found = []
        for rows in dict.fromkeys([self.rows, *(each.train for each in self.problem.weightings)]):
            self.quick.aim(rows.y, rows.weights)
            fitted = self.quick.fit(model, iterations)[0]
            found.append((self.quick_nll(fitted.formula, model.count), fitted))
        nll, best = min(found, key=lambda pair: pair[0])
        return best, nll

    def quick_nll(self, formula: Formula, fitted: int = 0) -> float:
        """The mean negative log-likelihood of the quick rows, under white noise."""
        f = evaluate(formula, self.quick.rows.columns)
        return self._quick_chooser.white(f, fitted)[0].working.nll / len(f)

    def predict(self, model: Curve, rows: Rows | None = None) -> Floats:
        """The model's value on each of the `rows`, which by default are all of the problem's."""
        return model.on_rows(rows or self.rows)

    def nll(self, model: Curve) -> float:
        """The negative log-likelihood of all rows, as the score counts it."""
        return self.likeliest(self.predict(model), model.fitted).working.nll

    @np.errstate(all="ignore")
    def pattern(self, fit: CurveFit) -> Pattern:
        """The size of any pattern in the fit's residuals, and its factor on standard errors."""
        if self.is_within_tolerance(fit):
            return Pattern()
        return self.chooser.pattern(fit.likelihood, self.predict(fit.model), fit.model.fitted)

    def is_within_tolerance(self, fit: CurveFit) -> bool:
        """Whether its error is no more than rounding leaves. An `exact` fit must also be short."""
        return fit.error <= self.problem.tolerance

    def near(self, model: Curve) -> Judge:
        """A plain judge that scores the model and its neighbours as this one does."""
        return self

    def rejudged(self, fit: CurveFit) -> CurveFit | None:
        """A search's fit, as this judge sees it."""
        return fit

    def limits_of(self, model: Curve) -> Limits:
        """The limits that hold for this model. Fewer do for a standard one."""
        return self.limits.of_standard_models if model.title else self.limits

    def keeps_shapes(self, model: Curve) -> bool:
        """Whether every group's curve has the shapes that the user asked for."""
        return self.limits.shapes is None or self.limits.keeps_shapes(*model.curves)

    @property
    def is_hurried(self) -> bool:
        """Whether the budget is spent. Work that goes group by group must then make do."""
        return self.budget.exhausted

    def as_plain(self, fit: CurveFit) -> tuple[Formula, Problem]:
        """The fit's formula on an ungrouped problem with Gaussian noise, for `at_noise_floor`."""
        rows = self.problem.train if self.rows.censoring is None else self.rows
        if self.problem.is_plain and rows.censoring is None:
            return fit.formula, self.problem
        formula, X = fit.model.widened(rows.X, rows.groups)
        y = fit.likelihood.gaussian_target(rows, self.predict(fit.model))
        return formula, Problem(Rows(X, y, rows.weights, rows.robust), self.problem.tolerance)

    def aim(self, model: Curve) -> Working:
        """Weight both fitters by the best likelihood for this model, and return its terms."""
        working = self.likeliest(self.predict(model), model.fitted).working
        for fitter in {self.quick, self.full}:
            fitter.aim(working.target, working.weights)
        return working

    def settle(self, model: Curve, rounds: int = 4, nats: float = 1e-2) -> Curve:
        """The model at its greatest likelihood, by iteratively reweighted least squares.

        It must be near that already. Each round has two steps, and they end once one moves
        the likelihood by less than `nats`.
        """
        has_scale = self.problem.plainest.has_scale
        groups = len(self.full.blocks)
        working = self.aim(model)
        if not model.count or not (has_scale or math.isfinite(working.nll)):
            return model
        for _ in range(2 * rounds):
            before = working.nll
            moved = self._step(model, working, nats)
            # A step may overshoot, leave a family's range, or lose the noise that it aimed for.
            for _ in range(_HALVINGS):
                working = self.aim(moved)
                if working.nll <= before + (_SETBACK_NATS if has_scale else nats):
                    break
                halfway = (moved.table(groups) + model.table(groups)) / 2
                moved = moved.with_table(halfway, moved.varying)
            else:
                break
            model = moved
            if not abs(before - working.nll) > nats or self.is_hurried:
                break
        return model

    def _step(self, model: Curve, working: Working, nats: float) -> Curve:
        """One weighted fit. Under a link the weights hold only close by, so it is made inside."""
        specification = self.problem.specification
        if not (model.linked and specification):
            return self.full.fit(model, 12, nats)[0]
        inner = specification.inner(model)
        f = self.predict(model)
        variance = self.problem.plainest.variance(self.rows, f)  # also the inverse link's slope
        target = self.predict(inner) + (self.rows.y - f) / variance
        self.full.aim(np.nan_to_num(target), working.weights * variance)
        inner = self.full.fit(inner, 6, nats / 10)[0]
        return model.with_table(inner.table(len(self.full.blocks)), model.varying)

    def assess(self, model: Curve, found_by: str, final: bool = False) -> CurveFit | None:
        """The model's fit and score, at the values that it has. `found_by` names its proposer.

        None if it is undefined on a row, or breaks a bound or a limit other than size. The
        covariance is estimated from the quick rows, unless it is `final`.
        """
        problem, formula = self.problem, model.formula
        is_finite = all(map(math.isfinite, formula.constants))
        if not (is_finite and self.limits_of(model).admits(formula) and model.is_within_bounds):
            return None
        f = self.predict(model)
        error = problem.error(f, problem.train)
        choice = self.likeliest(f, model.fitted)
        likelihood, working, inflation = choice
        if not math.isfinite(error + working.nll):
            return None
        weights = likelihood.information(self.rows, f, working)
        tracer = Fitter(self.rows) if final else self._tracer
        span, dimensions, rounding = _linearise(tracer, model, weights)
        # A search finds 1e18*exp(x/1e18) - 1e18, which fits by the steps of its rounding.
        if rounding > 0.1 and error > 1e-7 and not final:
            return None
        try:
            found = hierarchy(self.full, self.rows, model, choice, weights, span)
        except np.linalg.LinAlgError:
            return None
        occam, root, covariance, heterogeneity = found
        spread = likelihood.signal_to_noise(self.rows, weights)
        occam += occam_factor(root / inflation, self._prior_widths(model), spread / inflation)
        if not math.isfinite(occam):
            return None

        def distance(other: Curve) -> float:
            return float(np.linalg.norm((self.predict(other) - f) * weights))

        has_run_away = is_degenerate(model, root, covariance.group_errors, distance)
        if has_run_away and parts_outcomes(likelihood, self.rows, f):
            has_run_away = False  # its limit is a step, which no simpler form stands for
        size = algebra.size(formula)
        exact = is_exact(model, size, error, problem.train.y, f, problem.tolerance)
        if exact and self.limits.required:  # a term such as 1e-17*x must not end the search
            exact = not idle_inputs(formula, self.limits.required, problem)
        few = problem.quick_measured
        quick = likelihood.evaluate(few, f[: len(few)], model.fitted, problem.precision)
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
            prior=self._prior(model, f, error, needs_units=dimensions is None),
            penalty=tuning.DEGENERATE_NATS if has_run_away else 0.0,
            quick_nll=quick.nll / len(few),
            inflation=inflation,
            dimensions=dimensions,
            heterogeneity=heterogeneity,
        )

    def _prior_widths(self, model: Curve) -> Floats:
        """The width of each parameter's prior."""
        sizes = np.abs(model.values)
        widths = tuning.CONSTANT_RANGE * sizes
        if not model.id:
            return widths
        linear = model.linear  # a standard model's other parameters have narrower ranges
        for k, role in enumerate(model.roles):
            if role == "place":
                sizes[k] = np.ptp(self.problem.quick.X[:, sorted(model.inputs)], axis=0).max()
            is_power_law = role == "exponent" and model.count == 2 and len(linear) == 1
            if k not in linear and role not in ("frequency", "phase") and not is_power_law:
                widths[k] = tuning.STANDARD_RANGE * sizes[k]
        return widths

    def _prior(self, model: Curve, f: Floats, error: float, needs_units: bool) -> float:
        """In nats: the price of the form, of what its predictions `f` miss, and of any pole."""
        problem, formula = self.problem, model.formula
        nats = model.nats or 0.0  # which under a specification is the form's whole price
        if problem.is_plain:
            nats = form_nats(formula, problem.positive, problem.n_inputs)
            if needs_units or formula.constants == (0,):
                nats += tuning.UNITS_NATS
            nats = either(nats, model.nats)
        nats += tuning.UNEXPLAINED_NATS * min(error, 1) ** 2
        nats += tuning.MISSED_SIGNAL_NATS * self.chooser.missed_signal(f)
        if self._probes.blows_up(formula):
            nats += tuning.POLE_NATS * (1 + len(self.rows) / 100)
        return nats

    def covariance(
        self, model: Curve, held: np.ndarray | None = None, without: np.ndarray | None = None
    ) -> Covariance:
        """The covariance of the model's parameters, from all rows but those marked in `without`.

        `held` marks, as groups × parameters, the values that count as known.
        """
        f = self.predict(model)
        blocks = self.full.blocks
        likelihood, working, _ = self.likeliest(f, model.fitted)
        weights = likelihood.information(self.rows, f, working)
        jacobian = whitened(self.full, model, working.target, weights)[0][:-1]
        if held is not None:
            jacobian[held[blocks.index].T] = 0
        if without is not None:
            jacobian[:, without] = 0
        return Elimination(model, jacobian, blocks).covariance()


def dimensions_of(model: Curve, rows: Rows) -> Floats | None:
    """The units of the model's parameters, as `CurveFit.dimensions`. Only the inputs matter."""
    return _linearise(Fitter(rows), model, rows.weights)[1]


def _linearise(tracer: Fitter, model: Curve, weights: Floats) -> tuple[Span, Floats | None, float]:
    """The span of the Jacobian, `CurveFit.dimensions`, and float64's rounding in units of σ."""
    model = model.of_middle_group()
    at = tracer.trace(model)
    count = len(at.weights)
    reweighting = weights[:count] * math.sqrt(len(weights) / count) / at.weights
    reweighting[at.weights == 0] = 0
    span = Span(at.jacobian * reweighting)
    effects = at.values * at.slopes  # on the prediction, of a relative change in each node
    rounding = 1e-16 * float(np.median(np.abs(effects * reweighting).max(axis=0)))
    # The form holds in any units if its parameters can absorb a rescaling of each column.
    tokens = np.array(model.formula.tokens)
    nodes = [tokens == VARIABLE + i for i in sorted(model.formula.variables)]
    changes = np.array([*(effects[n].sum(axis=0) for n in nodes), at.values[0] * at.weights])
    changes, lengths = unit_rows(changes * reweighting)
    if not np.abs(span.remainder(changes)).max() < 1e-7:
        return span, None, rounding
    return span, (span.solve(changes) * lengths[:, None] / model.values).T, rounding


def occam_factor(root: Floats, widths: Floats, spread: float) -> float:
    """The log of how far the data narrow the parameters. No unit changes it.

    `root` is a square root of their information matrix, `widths` are those of their priors, and
    `spread` is the target's, in units of σ.
    The identity keeps a parameter that the data leave open from counting as a gain.
    """
    if not len(widths):
        return 0.0
    least = tuning.LEAST_RANGE * spread / (np.linalg.norm(root, axis=0) + 1e-150)
    widths = np.maximum(widths, least) / math.sqrt(math.tau)
    root = np.vstack([np.clip(root * widths, -1e100, 1e100), math.e * np.eye(len(widths))])
    return float(np.log(np.abs(np.diag(np.linalg.qr(root, mode="r")))).sum())
