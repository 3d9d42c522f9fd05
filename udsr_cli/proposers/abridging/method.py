"""A second search after an exact answer, which may be a long way round to a short law.

GP stops at an exact fit, so it gets a front of its own, on which the answer is too long.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS
from udsr_cli.proposers.calls import method as calls
from udsr_cli.proposers.dsr_gp import method as dsr_gp
from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

_LONG = 20  # nodes, from which an answer is searched again
_SHORT = 5  # too few to have spelled out an operator
_EVALUATIONS = 100_000


class Abridger(Proposer):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._task, self._rng = task, rng

    def run(self, budget: Budget) -> None:
        assert self.front.best is not None
        limits = replace(self._task.limits, max_size=self.front.best.size - 1)
        whole = self._task.problem  # of which a few rows tell an exact formula
        few = replace(whole, train=whole.quick, own_weights=None) if whole.is_plain else whole
        task = replace(self._task, problem=few, limits=limits, guesses=(self.front.best.formula,))
        shorter = task.front()
        if calls.METHOD.weight(task):
            search = calls.METHOD.start(task, shorter, self._rng)
            search.run(budget.part(evaluations=_EVALUATIONS // 50))
        search = dsr_gp.METHOD.start(task, shorter, self._rng)
        search.run(budget.part(evaluations=_EVALUATIONS))
        if shorter.exact:
            refine(self.front, shorter.best.formula, shorter.best.found_by)


def _is_wanted(task: Task) -> bool:
    settings, answer = task.settings, task.answer
    # With units, a search of the undivided problem would find formulas in which they do not agree.
    if not settings.answer.abridge or settings.tpsr.alone or task.units or not task.is_whole:
        return False
    if not answer or not answer.exact or answer.found_by == GUESS:
        return False
    # The closed forms know none of the added operators, and may have spelled one out.
    added = task.limits.added_operators
    is_spelled_out = (
        added and answer.size >= _SHORT and set(added).isdisjoint(answer.formula.tokens)
    )
    return bool(answer.size >= _LONG or is_spelled_out)


METHOD = Method("abridging", stage="combine", start=Abridger, weight=_is_wanted, kernels="search")
