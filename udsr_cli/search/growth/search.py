"""Chain after chain of local search, each from nothing or from a member of the front."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import constant
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.search.growth.chain import Chains
from udsr_cli.search.growth.costs import Costs
from udsr_cli.search.growth.edits import Editor
from udsr_cli.search.growth.shapes import Shapes

_ROWS = 640
_FRESH_STARTS = 0.5


class Growth:
    """Offers its finds to `front`. `run` can be called again and again, and goes on each time."""

    def __init__(self, front: Front, rng: np.random.Generator) -> None:
        self._front, self._rng = front, rng
        self._steps = self._work()
        self._owed = 0  # evaluations. A step is paid for before it runs, so none overruns a budget.

    def run(self, budget: Budget) -> None:
        with np.errstate(all="ignore"):
            while not budget.exhausted and not self._front.exact:
                paid = int(min(self._owed, budget.evaluations_left))
                budget.spend(paid)
                self._owed -= paid
                if not self._owed:
                    self._owed = next(self._steps)

    def _work(self) -> Iterator[int]:
        front, rng = self._front, self._rng
        # A formula on its way may lack an input that the answer must have.
        limits = replace(front.limits, required=frozenset())
        shapes, views = Shapes(limits, rng), []
        for view in filter(None, (front.problem, front.problem.relative)):
            costs = Costs(view, _ROWS, limits)
            views.append(Chains(front, costs, Editor(costs.rows.columns, shapes, rng), rng))
        while True:
            start = constant(front.problem.train.centre)
            if front.best and rng.random() > _FRESH_STARTS:
                member = front.members[rng.integers(len(front.members))]
                start = (front.best if rng.random() < 0.5 else member).formula
            yield from views[rng.integers(len(views))].run(start)
