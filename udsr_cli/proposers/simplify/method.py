"""The proposer that runs recursive simplification once, and hands over its tree."""

import numpy as np

from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.proposers.simplify.recursion import simplify
from udsr_cli.selection.curve_front import CurveFront


class Simplifier(Proposer):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._task, self._rng = task, rng

    def run(self, budget: Budget) -> None:
        task = self._task
        tree = simplify(task.problem, task.limits, task.settings.aif, self._rng, budget, task.units)
        if not budget.stop.is_set():  # half a tree would stay the run's tree for good
            self.tree = tree

    @property
    def finished(self) -> bool:
        return True


METHOD = Method(
    "simplify",
    stage="simplify",
    start=Simplifier,
    weight=lambda task: (task.settings.aif.enabled or bool(task.units)) and not task.is_examined,
    seconds=0.06,  # which only places it after the first turn of the closed forms
    one_step=0.3,
    is_vital=lambda task: bool(task.units),  # without their split, no answer keeps the units
)
