"""Forms that are one step from the answer: with a parameter more, or with another bend in one part.

A search proposes what fits better. A form that fits about as well is as much a rival, and on a
short table there are many. Those with fewer parameters are `refine`'s.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.fitter import Trace
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.protocol import Stepper
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.moves import refitted
from udsr_cli.selection.refine import refine

_LONGEST = 40  # nodes
_WIDENED = 4  # the further parameters that promise most, which are fitted
_BENT = 3  # likewise, for each part in one input
_SMALL = 1e-3  # a new parameter's first effect, as a share of its part
_EVALUATIONS = 200  # that take about as long as refining a form


class Variants(Stepper):
    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self._is_over = False

    @property
    def finished(self) -> bool:
        return self._is_over or self.front.exact

    def _work(self) -> Iterator[int]:
        front, done = self.front, None
        while (leader := front.best) and leader.size <= _LONGEST:
            if done and leader.score > done.score - 1:
                break
            done = leader
            for formula in self._variants(leader):
                refine(front, formula, leader.found_by)
                yield _EVALUATIONS
        self._is_over = True
        yield 0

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
            effects = unit_rows(
                np.array([at.slopes[node] * effect for node, effect, _ in options])
            )[0]
            novel, lengths = unit_rows(Span(at.jacobian).remainder(effects))
            gains = np.where(lengths > 1e-6, np.abs(novel @ residuals), 0.0)
            distinct = np.unique(-gains.round(9), return_index=True)[1]
            for node, _, parts in (options[k] for k in distinct[:_WIDENED] if gains[k] > 0):
                found += [tree.replaced(node, part) for part in parts]
        for node in sorted(tree.varying):
            is_whole = node == 0 or len(tree[tree.parents[node]].variables) > 1
            if is_whole and len(tree[node].variables) == 1:
                found += self._bent(at, tree, node, X)
        return found

    def _bent(self, at: Trace, tree: Subtrees, node: int, X: Floats) -> list[Formula]:
        """The part, which is in one input, replaced by the simple curves that come closest."""
        (index,) = tree[node].variables
        size, fits = float(np.abs(X[:, index]).mean()), []
        for bend in _BENDS:
            trials = []
            for scale in (0.3, 1.1, 3.3):
                part = bend(scale / size * variable(index))
                formula = refitted(at, tree, node, part, part.evaluate(X))
                if np.isfinite(formula.constants).all():
                    trials.append(self.front.judge.quick.fit(Curve.of(formula), 6))
            fits += sorted(trials, key=lambda each: each[1])[:1]
        return [model.formula for model, _ in sorted(fits, key=lambda each: each[1])[:_BENT]]


_BENDS = (
    lambda u: apply(op.EXP, -u),
    lambda u: 1 / (1 + u),
    lambda u: apply(op.LOG, 1 + u),
    lambda u: apply(op.SQRT, 1 + u),
    lambda u: apply(op.EXP, -(u**2)),
    lambda u: 1 / (1 + u**2),
    lambda u: apply(op.SQRT, 1 + u**2),
    lambda u: apply(op.EXP, -1 / u),
    lambda u: apply(op.COS, u),
    lambda u: apply(op.SIN, u),
)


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
