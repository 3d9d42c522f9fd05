"""Takes the sure terms of an inexact answer off the target, and makes the rest a sub-problem.

A partly right sum often holds some inputs exactly, and a series for what it has missed. Without
those inputs, the rest is a smaller problem, which every other method gets to look at afresh.
"""

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.terms import signed_terms, total
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.protocol import Method, Proposer, State, Task, packed, unpacked
from udsr_cli.proposers.simplify.proposal import derive
from udsr_cli.proposers.simplify.tree import RESIDUAL, Node, Split, Tree
from udsr_cli.selection.curve_front import CurveFront

# Another sub-problem replaces the last, and all work on that is lost.
_MOST, _MORE_ACCURATE = 4, 30.0
_FEWEST_ROWS = 200
# A term is sure if the others leave this share of it unexplained. Those of a series leave little.
_OWN_SHARE = 0.3
_LARGE = 15.0  # times the answer's residuals
# The inputs are dropped only if the answer explains most of the rest without them.
_MOST_UNEXPLAINED = 0.3


class Residuals(Proposer):
    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self._errors: list[float] = []  # of the answer, for each sub-problem so far
        self._kept: list[int] = []  # the last one's inputs
        self._part: Formula | None = None  # and what it took off

    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        best, problem = self.front.best, self.front.problem
        if best is None or len(self._errors) >= _MOST:
            return
        rows = problem.train
        missed = float(np.median(np.abs(rows.y - best.formula.evaluate(rows.X))))
        terms = [t if sign > 0 else -t for sign, t in signed_terms(best.formula) if t.variables]
        sure = _sure(terms, problem.quick.X, missed) if len(terms) > 1 else []
        unsure = {i for term in terms if term not in sure for i in term.variables}
        freed = {i for term in sure for i in term.variables} - unsure
        kept = sorted(set(range(problem.n_inputs)) - freed)
        if not freed or not unsure:
            return
        part = total(term for term in sure if term.variables & freed)
        inputs, rest = tuple(map(variable, kept)), rows.y - part.evaluate(rows.X)
        if self._errors and len(kept) >= len(self._kept):
            is_better = best.error * _MORE_ACCURATE < self._errors[-1]
            if not is_better or part == self._part:
                return
        if not missed < _MOST_UNEXPLAINED * np.median(np.abs(rest - np.median(rest))):
            return
        if child := derive(problem, inputs, rest):
            self._errors, self._kept, self._part = [*self._errors, best.error], kept, part
            split = Split(0, (1,), part + variable(problem.n_inputs), RESIDUAL)
            self.tree = Tree([Node(problem), Node(child, 0, inputs, approximate=True)], [split])

    @property
    def finished(self) -> bool:
        return True

    def state(self) -> dict[str, np.ndarray]:
        part = packed(self._part and self._part.to_json())
        return {"errors": np.array(self._errors), "kept": np.array(self._kept), "part": part}

    def restore(self, state: State) -> None:
        self._errors, self._kept = state["errors"].tolist(), state["kept"].tolist()
        if "part" in state and (part := unpacked(state["part"])):
            self._part = Formula.from_json(part)


def _sure(terms: list[Formula], X: Floats, missed: float) -> list[Formula]:
    """Large terms with no constant to fit but a coefficient, for which no others can stand in."""
    values = np.array([np.ones(len(X)), *(term.evaluate(X) for term in terms)])
    sizes = np.median(np.abs(values), axis=1) + 1e-300
    columns = unit_rows(unit_rows(values.T / sizes)[0].T)[0]  # so that no pole or steep term rules
    own, models = 1 / Span(columns).deviations[1:], map(Curve.of, terms)
    return [
        model.formula
        for model, share, size in zip(models, own, sizes[1:], strict=True)
        if share > _OWN_SHARE and size > _LARGE * missed and model.count == len(model.linear) <= 1
    ]


def _weight(task: Task) -> float:
    aif, problem = task.settings.aif, task.problem
    is_possible = problem.n_inputs > 1 and len(problem.train) >= _FEWEST_ROWS
    return task.is_whole and aif.enabled and aif.residuals and is_possible


METHOD = Method(
    "residuals",
    stage="finetune",
    start=lambda task, front, rng: Residuals(front),
    weight=_weight,
    delay=4,
    returns=True,
)
