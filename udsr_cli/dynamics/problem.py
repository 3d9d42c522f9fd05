"""The `Problem` that a search for differential equations works on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from udsr_cli.dynamics.grid import PRECISION, Grid
from udsr_cli.dynamics.outline import Outline
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesProblem(Problem):
    """A series to search. Its rows are the grid's nodes, with the first state as the target."""

    grid: Grid
    outline: Outline

    @staticmethod
    def of(grid: Grid, outline: Outline) -> SeriesProblem:
        rows = Rows(grid.inputs(grid.rough), grid.rough[:, 0], np.ones(len(grid)))
        return SeriesProblem(rows, PRECISION, grid=grid, outline=outline)

    @property
    def is_plain(self) -> bool:
        return False
