"""udsr as a benchmark's solver: the run graph of `udsr solve`, with no folder."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from udsr_cli.benchmark.solvers import Answer, Question
from udsr_cli.catalogue.context import NO_CONTEXT
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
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

        X, y, names, units, target = question
        table = table_from_arrays(X, y, names, target or "target")
        about = self.settings.about if target else NO_CONTEXT
        result = solve(table, replace(self.settings, units=units or {}, about=about), strict=True)

        def interval(X: Floats, level: float) -> Floats:
            return result.posterior().interval(NewRows(X), level)

        rivals = tuple((each.formula, each.probability or 0) for each in result.rivals)
        best = result.best
        return Answer(best.formula, best.found_by, result.status, result.stages, rivals, interval)
