"""Chain after chain of local search, each from nothing or from a member of the front.

A graft turns a node u into u + c·g or u·(1 + c·g). Grafts are screened hundreds at a time by the
score test, each as one evaluation, and the best few are fitted.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from udsr_cli.expression.formula import constant
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.growth.chain import Chains
from udsr_cli.proposers.growth.costs import Costs
from udsr_cli.proposers.growth.edits import Editor
from udsr_cli.proposers.growth.shapes import Shapes
from udsr_cli.proposers.protocol import Proposer
from udsr_cli.selection.curve_front import CurveFront

_ROWS = 640
_FRESH_STARTS = 0.5
_USUAL_NOISE = 0.75  # the share of chains that are weighted as the answer's noise calls for


class Growth(Proposer):
    """It saves nothing: its finds are on the front, and a chain is short."""

    def __init__(self, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._rng = rng
        self._steps = self._work()
        self._owed = 0  # evaluations. A step is paid for before it runs, so none overruns a budget.

    def run(self, budget: Budget) -> None:
        with np.errstate(all="ignore"):
            while not budget.exhausted and not self.front.exact:
                paid = int(min(self._owed, budget.evaluations_left))
                budget.spend(paid)
                self._owed -= paid
                if not self._owed:
                    self._owed = next(self._steps)

    def _work(self) -> Iterator[int]:
        front, rng = self.front, self._rng
        # A formula on its way may lack an input that the answer must have.
        limits = replace(front.limits, required=frozenset())
        shapes, examined = Shapes(limits, rng), None

        @lru_cache(maxsize=4)
        def chains(view: Problem, rows: int = _ROWS) -> Chains:
            costs = Costs(view, rows, limits)
            return Chains(front, costs, Editor(costs.rows.columns, shapes, rng), rng)

        while True:
            start, best, denoised = constant(front.problem.train.centre), front.best, front.denoised
            if best and denoised and best is not examined:
                # What the answer still lacks is too faint to show on fewer than all rows.
                examined, view = best, front.problem.weighting(best.is_relative)
                yield from chains(view, len(view.train)).descend(best.formula)
            if best and rng.random() > _FRESH_STARTS:
                member = front.members[rng.integers(len(front.members))]
                start = (best if rng.random() < 0.5 else member).formula
            views = (denoised if denoised and rng.random() < 0.5 else front.problem).weightings
            is_usual = best is None or rng.random() < _USUAL_NOISE
            yield from chains(views[-(bool(best and best.is_relative) == is_usual)]).run(start)
