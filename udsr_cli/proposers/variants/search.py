"""Forms that are one step from the answer: those with a parameter more.

A search proposes what fits better. A form that fits about as well is as much a rival, and on a
short table there are many. Those with fewer parameters are `refine`'s.
"""

from collections.abc import Hashable, Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.added_constants import (
    by_score_test,
    with_factor,
    with_inner_constant,
    with_offset,
)
from udsr_cli.proposers.protocol import Stepper
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.refine import refine

_LONGEST = 40  # nodes
_FITTED = 8  # the variants that promise most
_EVALUATIONS = 200  # that take about as long as refining a form


class Variants(Stepper):
    def _work(self) -> Iterator[int]:
        front, done = self.front, None
        while (leader := front.best) and leader.size <= _LONGEST:
            if done and leader.score > done.score - 1:
                break
            done = leader
            for formula in self.promising(leader):
                refine(front, formula, leader.found_by)
                yield _EVALUATIONS

    def promising(self, leader: CurveFit) -> list[Formula]:
        """The variants that the score test likes best, each form once."""
        judge, formula = self.front.judge, leader.formula
        working, X = judge.aim(leader.model), judge.quick.rows.X
        at, inputs = judge.quick.trace(leader.model), sorted(formula.variables)
        kinds = with_offset, with_inner_constant, with_factor
        variants = [variant for kind in kinds for variant in kind(formula, X, inputs)]
        effects = (np.array([each.evaluate(X) for each in variants]) - at.values[0]) * at.weights
        residuals = (working.target[: len(X)] - at.values[0]) * at.weights
        forms: dict[Hashable, Formula] = {}
        for variant in by_score_test(variants, effects, at.jacobian, residuals, 0.0):
            tidied = algebra.tidy(variant, self.front.problem.positive)
            forms.setdefault(Curve.of(tidied).key, variant)
            if len(forms) == _FITTED:
                break
        return list(forms.values())
