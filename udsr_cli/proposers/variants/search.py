"""Forms that are one step from the answer: those with a parameter more.

A search proposes what fits better. A form that fits about as well is as much a rival, and on a
short table there are many. Those with fewer parameters are `refine`'s.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.proposers.protocol import Stepper
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.refine import refine

_LONGEST = 40  # nodes
_WIDENED = 4  # the further parameters that promise most, which are fitted
_SMALL = 1e-3  # a new parameter's first effect, as a share of its part
_EVALUATIONS = 200  # that take about as long as refining a form


class Variants(Stepper):
    def _work(self) -> Iterator[int]:
        front, done = self.front, None
        while (leader := front.best) and leader.size <= _LONGEST:
            if done and leader.score > done.score - 1:
                break
            done = leader
            for formula in self._variants(leader):
                refine(front, formula, leader.found_by)
                yield _EVALUATIONS

    def _variants(self, leader: CurveFit) -> list[Formula]:
        judge, tree = self.front.judge, Subtrees(leader.formula)
        working, X = judge.aim(leader.model), judge.quick.rows.X
        at = judge.quick.trace(leader.model)
        residuals = (working.target[: len(X)] - at.values[0]) * at.weights
        inputs = sorted(leader.formula.variables)
        options = [
            (node, effect, parts)
            for node in sorted(tree.varying)
            for effect, parts in _widenings(tree[node], at.values[node], X, inputs)
        ]
        found = []
        if options:  # by a score test, in which all that the answer's own parameters can do is free
            effects = np.array([at.slopes[node] * effect for node, effect, _ in options])
            novel, lengths = unit_rows(Span(at.jacobian).remainder(unit_rows(effects)[0]))
            gains = np.where(lengths > 1e-6, np.abs(novel @ residuals), 0.0)
            distinct = np.unique(-gains.round(9), return_index=True)[1]
            for node, _, parts in (options[k] for k in distinct[:_WIDENED] if gains[k] > 0):
                found += [tree.replaced(node, part) for part in parts]
        return found


def _widenings(
    part: Formula, values: Floats, X: Floats, inputs: list[int]
) -> Iterator[tuple[Floats, list[Formula]]]:
    """Each first-order change of a part with these `values`, and the parts that begin with it."""
    size = float(np.abs(values).mean()) or 1.0
    yield np.ones(len(values)), [part + _SMALL * size]
    yield values**2, [part / (1 + _SMALL / size * part)]
    if values.min() > 0:
        yield values * np.log(values), [part ** (1 + _SMALL)]
    for index in inputs:
        x, column = variable(index), X[:, index]
        small = _SMALL / (float(np.abs(column).mean()) or 1.0) * x
        yield column, [part + size * small]
        yield values * column, [part * (1 + small), part / (1 + small), part * apply(op.EXP, small)]
        if column.min() > 0:
            yield values * np.log(column), [part * x**_SMALL]
