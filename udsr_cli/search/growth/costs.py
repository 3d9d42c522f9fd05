"""What growth minimises: a fitted formula's log squared error, plus a price for each token."""

import math
from dataclasses import dataclass

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.limits import Limits
from udsr_cli.inference.constants import ConstantFitter, free_constants
from udsr_cli.inference.problem import Problem
from udsr_cli.inference.smoothness import Probes
from udsr_cli.search.growth.tangent import Tangent

_TRIAL_ITERATIONS, _SETTLING_ITERATIONS = 5, 12
_ROWS_PER_CONSTANT = 3


@dataclass(frozen=True)
class Fit:
    formula: Formula
    error: float

    @property
    def size(self) -> int:
        return len(self.formula.tokens)


class Costs:
    """Fits formulas on the first rows of one problem, and prices them."""

    def __init__(self, problem: Problem, rows: int, limits: Limits) -> None:
        self.problem, self._limits = problem, limits
        self.rows = problem.train.take(slice(rows))
        self._fitter = ConstantFitter(constant(0.0), self.rows)
        self._probes = Probes(problem.train)
        # What a constant costs beside its token, in tokens: as in the front's description length.
        self._constant = 1 + 0.25 * math.log(len(self.rows))
        self.price = 0.0

    def __call__(self, fit: Fit) -> float:
        tokens = fit.size + self._constant * len(fit.formula.constants)
        return 2 * math.log(max(fit.error, self.problem.tolerance)) + self.price * tokens

    @property
    def mean_price(self) -> float:
        """Of a token not yet seen. About one in three is a constant."""
        return self.price * (1 + self._constant / 3)

    def tangent(self, fit: Fit) -> Tangent:
        return Tangent(fit.formula, self._fitter)

    def trial(self, formula: Formula, iterations: int = _TRIAL_ITERATIONS) -> Fit:
        """A few steps, which show whether an edit is worth settling."""
        self._fitter.load(formula)
        start, free = np.array(formula.constants), free_constants(formula)
        constants, error = self._fitter.fit(start, free, iterations)
        return Fit(formula.with_constants(constants), error)

    def settled(self, fit: Fit) -> Fit | None:
        """Tidied and fitted further. None if it could never be an answer."""
        if not math.isfinite(fit.error):
            return None
        fit = self.trial(algebra.tidy(fit.formula, self.problem.positive), _SETTLING_ITERATIONS)
        sound = (
            math.isfinite(fit.error)
            and len(fit.formula.constants) <= max(len(self.rows) // _ROWS_PER_CONSTANT, 3)
            and not self._probes.runs_wild(fit.formula)
            and self._limits.admits(fit.formula, fit.size)
        )
        return fit if sound else None
