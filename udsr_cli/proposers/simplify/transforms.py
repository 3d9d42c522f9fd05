"""Transforms of the target, and their inverses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.proposers.simplify.proposal import Part, Proposal, derive

_INVERSES = {
    op.SQUARE: op.SQRT,
    op.SQRT: op.SQUARE,
    op.RECIPROCAL: op.RECIPROCAL,
    op.EXP: op.LOG,
    op.LOG: op.EXP,
    op.SIN: op.ASIN,
    op.COS: op.ACOS,
    op.TAN: op.ATAN,
    op.ASIN: op.SIN,
    op.ACOS: op.COS,
    op.ATAN: op.TAN,
}


class Transform(NamedTuple):
    """Both are formulas of one variable."""

    forward: Formula
    inverse: Formula

    def apply(self, y: Floats) -> Floats:
        return self.forward.evaluate(y.reshape(-1, 1)).reshape(y.shape)

    def undo(self, t: Floats) -> Floats:
        return self.inverse.evaluate(t.reshape(-1, 1)).reshape(t.shape)


IDENTITY = Transform(variable(0), variable(0))


def usable_transforms(y: Floats, limits: Limits) -> list[Transform]:
    """Those that lose nothing of this target, and whose inverse the user's operators can write."""
    usable = []
    for forward, inverse in _INVERSES.items():
        transform = Transform(apply(forward, variable(0)), apply(inverse, variable(0)))
        t = transform.apply(y)
        lossless = np.abs(t).max() < 1e100 and np.allclose(transform.undo(t), y, rtol=1e-9, atol=0)
        if lossless and limits.admits(transform.inverse, 2):
            usable.append(transform)
    return usable


def output_transforms(problem: Problem, limits: Limits) -> Iterator[Proposal]:
    """A sub-problem for each usable transform, with the same inputs."""
    inputs = tuple(map(variable, range(problem.n_inputs)))
    for transform in usable_transforms(problem.train.y, limits):

        def target(rows: Rows, transform: Transform = transform) -> tuple[Floats, Floats]:
            return transform.apply(rows.y), np.ones(len(rows))

        if child := derive(problem, inputs, target):
            template = transform.inverse.substitute([variable(problem.n_inputs)])
            yield Proposal("output_transform", template, (Part(child, inputs),))
