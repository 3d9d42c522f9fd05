"""udsr as a benchmark's solver, of tables or of series: `udsr solve` with no folder."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from udsr_cli.benchmark.solvers import Answer, Question, SystemAnswer
from udsr_cli.catalogue.context import NO_CONTEXT
from udsr_cli.data.series import Series
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.fitting.fit import GUESS
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import NewRows
from udsr_cli.runs.settings import BudgetSettings, Settings

_WARM_UP = 2000  # evaluations, at most


@dataclass(frozen=True)
class Udsr:
    settings: Settings

    def warm_up(self) -> None:
        """Solve pure noise, on which every stage runs, and then a law with units."""
        rng = np.random.default_rng(0)
        X, noise = rng.uniform(1, 2, (200, 2)), rng.uniform(1, 2, 200)
        evaluations = min(self.settings.budget.evaluations or _WARM_UP, _WARM_UP)
        brief = Udsr(replace(self.settings, budget=BudgetSettings(None, evaluations)))
        with suppress(UsageError):  # the user's limits may admit no formula here
            brief.solve(Question(X, noise, ("a", "b")))
            units = dict.fromkeys(("a", "b", "target"), "m")
            brief.solve(Question(X, X[:, 0] + X[:, 1], ("a", "b"), units))

    def solve(self, question: Question) -> Answer:
        from udsr_cli.runs.solve import solve
        from udsr_cli.runs.tables.analysis import TableAnalysis
        from udsr_cli.selection.curve_front import CurveFront
        from udsr_cli.selection.refine import refine

        X, y, names, units, target = question
        table = table_from_arrays(X, y, names, target or "target")
        about = self.settings.about if target else NO_CONTEXT
        settings = replace(self.settings, units=units or {}, about=about)
        result = solve(table, settings, strict=True)

        def interval(X: Floats, level: float) -> Floats:
            return result.posterior().interval(NewRows(X), level)

        @np.errstate(all="ignore")
        def given(formula: Formula) -> Formula:
            analysis = TableAnalysis(table, settings)
            front = cast(CurveFront, analysis.board.root)
            front.insert(front.judge.assess(cast(Curve, result.best.model), result.best.found_by))
            front.offer(formula, GUESS)
            refine(front, formula, GUESS)
            return front.best.formula if front.best else result.best.formula

        rivals = tuple((each.formula, each.probability or 0) for each in result.rivals)
        best = result.best
        return Answer(
            best.formula, best.found_by, result.status, result.stages, rivals, interval, given
        )


@dataclass(frozen=True)
class UdsrOnSeries:
    settings: Settings

    def warm_up(self) -> None:
        """Solve a random walk, on which every proposer runs."""
        walk = np.random.default_rng(0).normal(size=(30, 1)).cumsum(axis=0)
        series = Series(np.arange(30.0), walk, walk[:, :0], np.zeros(30, dtype=np.int64), ("x",))
        UdsrOnSeries(replace(self.settings, budget=BudgetSettings(None, 30_000))).solve(series)

    def solve(self, series: Series) -> SystemAnswer:
        from udsr_cli.runs.solve import solve

        result = solve(series, replace(self.settings, time=series.time), strict=True)
        best = result.best
        return SystemAnswer(best.model.formulas, best.found_by, result.status, result.stages)
