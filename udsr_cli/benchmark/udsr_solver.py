"""udsr as a benchmark's solver: the run graph of `udsr solve`, with no folder."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from udsr_cli.benchmark.solvers import Answer
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.runs.settings import BudgetSettings, Settings


@dataclass(frozen=True)
class Udsr:
    settings: Settings

    def warm_up(self) -> None:
        """Solve pure noise, on which every stage runs, and then a law with units."""
        rng = np.random.default_rng(0)
        X, noise = rng.uniform(1, 2, (200, 2)), rng.uniform(1, 2, 200)
        brief = Udsr(replace(self.settings, budget=BudgetSettings(None, 2000)))
        with suppress(UsageError):  # the user's limits may admit no formula here
            brief.solve(X, noise, ("a", "b"), None)
            brief.solve(X, X[:, 0] + X[:, 1], ("a", "b"), dict.fromkeys(("a", "b", "target"), "m"))

    def solve(
        self, X: Floats, y: Floats, names: tuple[str, ...], units: dict[str, str] | None
    ) -> Answer:
        from udsr_cli.runs.solve import solve

        table = table_from_arrays(X, y, names, target="target")
        result = solve(table, replace(self.settings, units=units or {}), strict=True)
        rivals = tuple((each.formula, each.probability or 0) for each in result.rivals)
        best = result.best
        return Answer(best.formula, best.found_by, result.status, result.stages, rivals)
