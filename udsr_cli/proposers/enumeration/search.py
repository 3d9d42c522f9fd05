"""The proposer that tries ever longer curves in the place of each one-input part of the answer.

This is exhaustive symbolic regression (Bartlett et al., 2023). Where many forms fit within the
noise, GP has no gradient toward the shortest, and an enumeration needs none.
"""

import math
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.enumeration.curves import LARGEST, curves
from udsr_cli.proposers.enumeration.parts import best_curves, binned_target
from udsr_cli.proposers.protocol import News, State, Stepper
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

FOUND_BY = "enumeration"
_LONGEST = 120  # nodes of an answer
_LEAST_SIZE = 5  # that is tried for any part. A longer curve is tried only for a longer part
_POOR = 0.3  # an error with which the rest of an answer says little of one part
_FAR_BETTER = 0.5  # the share of its error
_REFINING = 1000  # fits of curves that take about as long


class Enumeration(Stepper):
    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self._sizes = np.zeros(front.problem.n_inputs, np.intp)  # the largest tried in each input
        self._error = math.inf  # of the answer with which those began
        self._largest_error = math.inf if front.problem.n_inputs == 1 else _POOR

    def hear(self, news: News) -> None:
        self.is_over = False

    def state(self) -> dict[str, np.ndarray]:
        return {"sizes": self._sizes.copy(), "error": np.array(self._error)}

    def restore(self, state: State) -> None:
        self._sizes[:] = state["sizes"].clip(0, LARGEST)
        self._error = float(state["error"])

    def _work(self) -> Iterator[int]:
        while True:
            leader, due = self.front.best, None
            if leader and leader.size <= _LONGEST and leader.error < self._largest_error:
                self._begin_again_if_far_better(leader)
                # With common factors taken out, an input's terms stand together.
                formula = algebra.shortest(leader.formula, self.front.problem.positive)
                if due := self._due(formula):
                    yield from self._replace(formula, *due)
            self.is_over = not due
            yield 0

    def _begin_again_if_far_better(self, leader: CurveFit) -> None:
        """What a part should be depends on the rest of the answer, unless it is the whole."""
        if self.front.problem.n_inputs > 1 and leader.error < _FAR_BETTER * self._error:
            self._sizes[:] = 0
            self._error = leader.error

    def _due(self, formula: Formula) -> tuple[int, int] | None:
        """The node and the input of the part that the next curves would shorten most."""
        tree, due = Subtrees(formula), []
        for node in tree.varying:
            is_whole = node == 0 or len(tree[tree.parents[node]].variables) > 1
            if is_whole and len(tree[node].variables) == 1:
                (index,), length = tree[node].variables, len(tree[node].tokens)
                if self._sizes[index] < min(max(length - 2, _LEAST_SIZE), LARGEST):
                    due.append(((1 + self._sizes[index]) / length, node, index))
        return min(due)[1:] if due else None

    def _replace(self, formula: Formula, node: int, index: int) -> Iterator[int]:
        front, tree, x = self.front, Subtrees(formula), variable(index)
        rows = binned_target(front.judge, Curve.of(formula), node, index)
        targets = [(rows, x)]
        # Simplification may as well have made the sub-problem in a group's reciprocal.
        if front.problem.n_inputs == 1 and rows.X.min() > 0:
            targets.append((Rows(1 / rows.X, rows.y, rows.weights), 1 / x))
        trees = curves(int(self._sizes[index]) + 1, front.limits.operators)
        for target, argument in targets if np.isfinite(rows.y @ rows.weights) else ():
            for curve in (yield from best_curves(target, trees)):
                refine(front, tree.replaced(node, curve.substitute([argument])), FOUND_BY)
                yield _REFINING
        self._sizes[index] += 1
