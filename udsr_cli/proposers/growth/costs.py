"""What growth minimises: the bound on the score, at a price for each node that it can change."""

import math
from typing import NamedTuple

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import Problem
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.growth.tangent import Tangent
from udsr_cli.selection.bound import NODE_NATS, bound
from udsr_cli.selection.prior import token_nats
from udsr_cli.selection.smoothness import Probes

_TRIAL_ITERATIONS, _SETTLING_ITERATIONS = 3, 8
_ROWS_PER_CONSTANT = 3


class Draft(NamedTuple):
    formula: Formula
    error: float
    nats: float
    fitted: int


class Costs:
    """Fits formulas on the first rows of one problem, and prices them."""

    def __init__(self, problem: Problem, rows: int, limits: Limits) -> None:
        self.problem, self._limits = problem, limits
        self.rows = problem.train.take(slice(rows))
        self._fitter, self._probes = Fitter(self.rows), Probes(problem.train)
        # Of a node, in units of the squared error's logarithm. The score's own is `true_price`.
        self.price = self.true_price = 2 * NODE_NATS / len(self.rows)

    def __call__(self, draft: Draft, price: float | None = None) -> float:
        error, per_nat = (
            max(draft.error, self.problem.tolerance),
            (price or self.price) / (2 * NODE_NATS),
        )
        return 2 * bound(error, draft.nats, draft.fitted, per_nat)

    def tangent(self, draft: Draft) -> Tangent:
        return Tangent(draft.formula, self._fitter)

    def trial(self, formula: Formula, iterations: int = _TRIAL_ITERATIONS) -> Draft:
        """A few steps, which show whether an edit is worth settling."""
        model, error = self._fitter.fit(Curve.loose(formula), iterations)
        return Draft(model.formula, error, token_nats(formula), model.count)

    def settled(self, draft: Draft) -> Draft | None:
        """Tidied and fitted further. None if it could never be an answer."""
        if not math.isfinite(draft.error):
            return None
        draft = self.trial(algebra.tidy(draft.formula, self.problem.positive), _SETTLING_ITERATIONS)
        sound = (
            math.isfinite(draft.error)
            and draft.fitted <= max(len(self.rows) // _ROWS_PER_CONSTANT + 1, 3)
            and not self._probes.runs_wild(draft.formula)
            and self._limits.admits(draft.formula, len(draft.formula.tokens))
        )
        return draft if sound else None
