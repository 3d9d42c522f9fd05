"""Takes the sure terms of an inexact answer off the target, and makes the rest a sub-problem.

The rest is exact whatever the terms are. If they are right it may lack an input, or have a symmetry
or a closed form that they hid, so every other method gets to look at it afresh.
"""

from functools import reduce

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.inference.model import Model
from udsr_cli.inference.noise_floor import at_noise_floor
from udsr_cli.proposers.protocol import Method, Proposer, State, Task
from udsr_cli.proposers.simplify.proposal import derive
from udsr_cli.proposers.simplify.tree import Node, Split, Tree

# Each takes a share of the time from the rest.
_MOST = 2
# On fewer rows, a coefficient is a simple number by chance too often.
_FEWEST_ROWS = 200


class Residuals(Proposer):
    def __init__(self, front: Front) -> None:
        super().__init__(front)
        self._freed: list[int] = []  # for each sub-problem, a bit for each input that it may lack

    def run(self, budget: Budget) -> None:
        best, problem = self.front.best, self.front.problem
        if best is None or len(self._freed) >= _MOST:
            return
        terms = [term for term in _terms(best.formula) if term.variables]
        sure = [term for term in terms if not Model.of(term).count]
        kept = {i for term in terms if term not in sure for i in term.variables}
        freed = sum(1 << i for i in {i for term in sure for i in term.variables} - kept if i < 62)
        if not freed or any(freed | known == known for known in self._freed):
            return
        if not kept and at_noise_floor(best.formula, problem):
            return
        part, inputs = reduce(Formula.__add__, sure), tuple(map(variable, range(problem.n_inputs)))
        rest = derive(
            problem, inputs, lambda rows: (rows.y - part.evaluate(rows.X), np.ones(len(rows)))
        )
        if rest is not None:
            self._freed.append(freed)
            split = Split(0, (1,), part + variable(len(inputs)), "residual")
            self.tree = Tree([Node(problem), Node(rest, 0, inputs)], [split])

    @property
    def finished(self) -> bool:
        return True

    def state(self) -> dict[str, np.ndarray]:
        return {"freed": np.array(self._freed, np.int64)}

    def restore(self, state: State) -> None:
        self._freed = state["freed"].tolist()


def _terms(formula: Formula) -> list[Formula]:
    def visit(token: int, *parts: tuple[Formula, list[Formula]]) -> tuple[Formula, list[Formula]]:
        whole, (*first, last) = apply(token, *(part for part, _ in parts)), (t for _, t in parts)
        if token not in (op.ADD, op.SUB, op.NEG):
            return whole, [whole]
        last = last if token == op.ADD else [apply(op.NEG, term) for term in last]
        return whole, [term for terms in (*first, last) for term in terms]

    def leaf(part: Formula) -> tuple[Formula, list[Formula]]:
        return part, [part]

    return formula.fold(lambda i: leaf(variable(i)), lambda c: leaf(constant(c)), visit)[1]


def _weight(task: Task) -> float:
    aif, problem = task.settings.aif, task.problem
    is_possible = problem.n_inputs > 1 and len(problem.train) >= _FEWEST_ROWS
    return task.is_whole and aif.enabled and aif.residuals and is_possible


METHOD = Method(
    "residuals",
    stage="finetune",
    start=lambda task, front, rng: Residuals(front),
    weight=_weight,
    delay=1.0,
    returns=True,
)
