"""What a benchmark asks of a solver of series, and udsr as one."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.expression.formula import Formula
from udsr_cli.runs.settings import BudgetSettings, Settings


class SystemAnswer(NamedTuple):
    formulas: list[Formula]  # in the states, and then time
    found_by: str
    status: str
    stages: dict[str, dict[str, float]]


class SeriesSolver(Protocol):
    def warm_up(self) -> None:
        """Do the importing and compiling that a process does only once."""

    def solve(self, series: Series) -> SystemAnswer: ...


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
        return SystemAnswer(
            result.best.model.formulas, result.best.found_by, result.status, result.stages
        )
