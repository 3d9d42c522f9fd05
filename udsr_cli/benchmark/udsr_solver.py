"""udsr as a benchmark's solver: the run graph of `udsr solve`, with no folder."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from udsr_cli.benchmark.solvers import Answer
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.formula import Floats
from udsr_cli.stages.result import NoFormula
from udsr_cli.stages.settings import BudgetSettings, Settings


@dataclass(frozen=True)
class Udsr:
    settings: Settings

    def warm_up(self) -> None:
        """Solve pure noise, on which every stage runs and so loads what it needs."""
        from udsr_cli.stages.solve import solve

        rng = np.random.default_rng(0)
        table = table_from_arrays(rng.uniform(1, 2, (200, 2)), rng.uniform(1, 2, 200))
        with suppress(NoFormula):
            solve(table, replace(self.settings, budget=BudgetSettings(None, 2000)))

    def solve(
        self, X: Floats, y: Floats, names: tuple[str, ...], units: dict[str, str] | None
    ) -> Answer:
        from udsr_cli.stages.solve import solve

        table = table_from_arrays(X, y, names, target="target")
        result = solve(table, replace(self.settings, units=units or {}))
        return Answer(result.best.formula, result.best.found_by, result.status, result.stages)
