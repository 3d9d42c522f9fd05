"""The transforms of the target that simplification tries, and their sub-problems."""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression.formula import Floats, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.simplify.proposal import Part, Proposal, derive
from udsr_cli.proposers.transforms import TRANSFORMS, Transform

_TRIED = ("square", "sqrt", "reciprocal", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")


def usable_transforms(y: Floats, limits: Limits) -> list[Transform]:
    """Those that lose nothing of this target, and whose inverse the user's operators can write."""
    return [
        each
        for each in map(TRANSFORMS.__getitem__, _TRIED)
        if np.abs(each.forward(y)).max() < 1e100
        and each.holds(y).all()
        and limits.admits(each.inverse, 2)
    ]


def output_transforms(problem: Problem, limits: Limits) -> Iterator[Proposal]:
    """A sub-problem for each usable transform, with the same inputs."""
    inputs = tuple(map(variable, range(problem.n_inputs)))
    for transform in usable_transforms(problem.train.y, limits):

        def target(rows: Rows, transform: Transform = transform) -> tuple[Floats, Floats]:
            return transform.forward(rows.y), np.ones(len(rows))

        if child := derive(problem, inputs, target):
            template = transform.inverse.substitute([variable(problem.n_inputs)])
            yield Proposal("output_transform", template, (Part(child, inputs),))
