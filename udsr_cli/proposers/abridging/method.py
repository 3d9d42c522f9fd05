"""The first exact answer ends a run, but it may be a long way round to a short law.

The searches stop at an exact fit, so they get a front on which the answer is too long.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import GUESS, Front
from udsr_cli.proposers.closed_forms import method as closed_forms
from udsr_cli.proposers.dsr_gp import method as dsr_gp
from udsr_cli.proposers.protocol import Method, News, Proposer, Task

_LONG = 20  # nodes
_TURNS = 4  # of each search


class Abridger(Proposer):
    def __init__(self, task: Task, front: Front, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._task, self._rng = task, rng

    def run(self, budget: Budget) -> None:
        assert self.front.best is not None
        limits = replace(self._task.limits, max_size=self.front.best.size - 1)
        task = replace(self._task, limits=limits)
        shorter = task.front()
        methods = [m for m in (closed_forms.METHOD, dsr_gp.METHOD) if m.weight(task)]
        searches = [(method.start(task, shorter, self._rng), method) for method in methods]
        for search, method in searches * _TURNS:
            search.step(News(self.front.members), budget.part(evaluations=method.evaluations))
        if shorter.exact:
            self.front.insert(shorter.best)


def _is_wanted(task: Task) -> bool:
    settings, answer = task.settings, task.answer
    # With units, a search of the undivided problem would find formulas in which they do not agree.
    if not settings.answer.abridge or settings.tpsr.alone or task.units or not task.is_whole:
        return False
    return bool(answer and answer.exact and answer.size >= _LONG and answer.found_by != GUESS)


METHOD = Method("abridging", stage="combine", start=Abridger, weight=_is_wanted, kernels="search")
