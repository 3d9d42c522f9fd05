"""The `Analysis` of a table: a search for its formula."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from threading import Event
from typing import Any, cast

from udsr_cli.data.table import Table
from udsr_cli.engine.board import Board
from udsr_cli.engine.host import generator
from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.likelihoods.registry import AUTO
from udsr_cli.posterior.differences import differences
from udsr_cli.posterior.estimates import reported
from udsr_cli.posterior.pooling import pooled
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.simplify.units import parse_units
from udsr_cli.runs.analysis import Analysis, Reporter
from udsr_cli.runs.guesses import parse_guess
from udsr_cli.runs.reported_fit import COMPARISON, ReportedFit
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.tables.describing import describe, display_digits
from udsr_cli.runs.tables.guesses import offer_guesses
from udsr_cli.runs.tables.posing import RowSplit, check_constants, draw_split, pose, read_template
from udsr_cli.runs.tables.remarks import loss_hint, remarks
from udsr_cli.runs.tables.standard import StandardModels
from udsr_cli.runs.tables.variables import TableVariables
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.finishing import CurveFinisher
from udsr_cli.selection.grouping import GroupFitter
from udsr_cli.selection.orthogonal_judge import final_judge
from udsr_cli.selection.required import idle_inputs
from udsr_cli.selection.unlisted import Evidence

_SHARE_OF_GUESSES = 0.6  # of a time budget, after which the guesses are fitted in a hurry
# What ranking, scoring and writing take: once, to load SymPy, and for each row of the table.
_CLOSING_SECONDS, _SYMPY_SECONDS, _ROW_SECONDS = 0.4, 0.4, 1.5e-6


class TableAnalysis(Analysis[CurveFit]):
    data: Table
    split: RowSplit

    def __init__(self, table: Table, settings: Settings) -> None:
        self.data, self._settings = table, settings
        self.variables = TableVariables.of(table, settings.per)
        units = parse_units(settings.units, table.headers, table.symbols, table.target)
        for name in settings.require:
            if units and name in table.names and not units.allows(table.names[name]):
                raise UsageError(
                    f"require names {name!r}, but with these units no formula holds it."
                )
        names = [
            n for text in settings.guesses for n in parse_guess(text, table.symbols, settings).names
        ]
        limits = Limits.from_settings(settings, table.names, table.X)
        if limits.shapes:
            limits.shapes.check_data(table.X, table.y)
        self._template = template = read_template(settings, table)
        self.split = draw_split(table, generator(settings.seed, "split"))
        problem = pose(table, settings, self.split, template)
        if units and not problem.is_plain:
            raise UsageError("units cannot be combined with group, template or this loss.")
        self._standard = standard = StandardModels(table, settings, problem)
        names += [name for recipe in standard.recipes for name in recipe.model.names]
        check_constants(table, settings, [*(template.names if template else ()), *names])
        if settings.group_constants and not (template or settings.model):
            raise UsageError(
                "In solve, group_constants names the constants of a template or model."
            )
        self.context = standard.assumed()
        self.held_out = len(problem.train) == len(self.split[0]) and len(self.split[1]) > 0
        self.board = Board(Task(problem, limits, settings, context=standard.context, units=units))
        self._front = cast(CurveFront, self.board.root)
        self._judge = final_judge(self._front.judge)
        self._rejudged = cache(self._judge.rejudged)
        self._reported: dict[CurveFit, CurveFit] = {}  # by the fit that the search made

    def introduce(self, reporter: Reporter) -> None:
        table, shapes = self.data, self._front.limits.shapes
        inputs = ", ".join(table.headers[:12]) + (", ..." if len(table.headers) > 12 else "")
        reporter.say(f"Target: {table.target}. Inputs: {inputs}. {len(table.y):,} rows.")
        for note in table.notes:
            reporter.say(note)
        if self._template:
            reporter.say(self._template.in_words())
        if units := self.board.whole.units:
            reporter.say(units.reading)
            for doubt in units.doubts:
                reporter.warn(doubt)
        self._standard.introduce(reporter)
        if self._settings.loss == AUTO and (hint := loss_hint(table)):
            reporter.warn(hint)
        if shapes:
            reporter.warn(shapes.in_words(table.symbols))

    def begin(self, reporter: Reporter, stop: Event) -> None:
        seconds = self._settings.budget.seconds
        budget = Budget(seconds and _SHARE_OF_GUESSES * seconds, stop=stop)
        guesses = offer_guesses(self._front, self.data.symbols, self._settings, budget, reporter)
        self._standard.offer_recipes(self._front, reporter)
        self.board.whole = replace(self.board.whole, guesses=tuple(guesses))

    def digits(self, fit: CurveFit) -> int:
        return display_digits(fit.formula, self._front.problem)

    def closing_seconds(self) -> float:
        loading = 0 if "sympy" in sys.modules else _SYMPY_SECONDS
        return _CLOSING_SECONDS + loading + _ROW_SECONDS * len(self.data.y)

    def load_libraries(self) -> None:
        import_module("sympy")

    def finisher(self, budget: Budget) -> CurveFinisher:
        self._front.judge.budget = self._judge.budget = budget
        # With units, a refit could part the exponents within a group.
        return CurveFinisher(self._judge, refit=not self._settings.units)

    def usable(self) -> list[CurveFit]:
        """Those that keep the shapes. Under `units`, a bare constant is a last resort."""
        fits = self._admitted(super().usable())
        if self._settings.model:
            return [fit for fit in fits if fit.is_guess]
        inputs = set(range(len(self.data.symbols)))
        splits = self.board.tree.splits
        has_unit = any(each.test == "units" and each.template.variables & inputs for each in splits)
        if has_unit and not self._front.exact:
            return [fit for fit in fits if fit.formula.variables] or fits
        return fits

    def regrouped(self, fits: Sequence[CurveFit]) -> list[CurveFit]:
        best = best_of(fits)
        if not best or not best.model.varying or self._settings.is_pooled:
            return []
        judge, rng = self._front.judge, generator(self._settings.seed, "groups")
        start = best if judge is self._judge else judge.assess(best.model, best.found_by)
        return self._admitted(GroupFitter(judge, rng).close_rivals(start)) if start else []

    def _admitted(self, fits: Sequence[CurveFit]) -> list[CurveFit]:
        """Those that keep the shapes, as the final judge scores them."""
        rejudged = filter(None, map(self._rejudged, fits))
        return [fit for fit in rejudged if self._judge.keeps_shapes(fit.model)]

    def identified(self, answer: CurveFit) -> CurveFit:
        return self._standard.identified(answer, self._judge.near(answer.model))

    def evidence(self, answer: CurveFit, share: float) -> Evidence:
        return Evidence.of(answer, share, self._front)

    def describe(self, fit: CurveFit) -> ReportedFit | None:
        final = self._rejudged(fit) if fit in self._front.members else fit
        if final is None:
            return None
        self._reported[fit] = final = self._correct(final)
        found = describe(final, self._judge.near(final.model), self.data, self.split)
        if found is None or found.size > self._front.judge.limits_of(fit.model).max_size:
            return None
        if fit.is_guess and any(fit.model.id == each.model.id for each in self._standard.recipes):
            found = replace(found, found_by=COMPARISON)
        is_exact = fit.exact and self._holds_beyond_sample(found)
        is_empirical = self._standard.is_empirical(fit.model) and not is_exact
        return replace(found, exact=is_exact, is_empirical=is_empirical)

    def remarks(self, fit: CurveFit, answer: ReportedFit) -> Iterator[str]:
        front, table = self._front, self.data
        if front.exact and not answer.exact:
            yield "A formula fitted the rows searched exactly, but not the whole table."
        for index in idle_inputs(answer.formula, front.limits.required, front.problem):
            yield f"{table.headers[index]} is required, but adds nothing to the fit."
        yield from remarks(self._reported[fit], answer, self._judge.near(fit.model), table)
        if self._settings.is_pooled and fit.model.varying and not answer.model.has_population:
            yield "The groups are not pooled: the mixed-effects fit failed, or broke a shape."
        if answer.r2 < 0 and answer.model.inputs:
            name = fit.likelihood.name
            yield f"The answer is best under {name} noise, but by plain R² the mean is."
        if (unseen := answer.validation_r2) is not None and 1 - unseen > 10 * (1 - answer.r2) + 0.1:
            yield (
                f"Fitted without {len(self.split[1]):,} of the rows, the answer predicts them at "
                f"an R² of only {unseen:.3g}. It rests on a few rows."
            )

    def differences(self, fit: CurveFit, answer: ReportedFit) -> dict[str, Any] | None:
        judge = self._judge.near(fit.model)
        tested = self._reported[fit] if answer.model.has_population else fit
        return differences(tested, answer, judge, judge.pattern(fit).inflation)

    def failure(self) -> str:
        if self._settings.model:
            return "None of those models could be fitted to this table."
        if self._template:
            return (
                "No way was found to fill the template that is defined on every row and keeps the "
                "limits (require, max_size, shape, bounds). Check those, and its roots, "
                "logarithms and divisions, or raise the budget."
            )
        return (
            "No formula that keeps the limits (require, operators, max_size, shape) was found. "
            "Loosen them, or raise the budget."
        )

    def _correct(self, fit: CurveFit) -> CurveFit:
        """As it is reported, with errors that allow for any pattern in the residuals."""
        judge = self._judge.near(fit.model)
        pattern = judge.pattern(fit)
        if self._settings.is_pooled and fit.model.varying:
            fit = pooled(fit, self._judge, fit.model.varying) or fit
        fit = reported(fit, judge)
        statistics = {"pattern": pattern.size} if pattern.size else {}
        likelihood = replace(fit.likelihood, statistics=statistics)
        covariance = fit.covariance.widened(pattern.inflation)
        return replace(fit, likelihood=likelihood, covariance=covariance)

    def _holds_beyond_sample(self, fit: ReportedFit) -> bool:
        """Whether a fit that is exact on the searched sample is so on the whole table."""
        problem = self._front.problem
        if problem.train.robust:  # which forgives outliers, in the sample or not
            return True
        return 1 - fit.r2 <= max(100 * (1 - fit.train_r2), (100 * problem.tolerance) ** 2, 1e-15)
