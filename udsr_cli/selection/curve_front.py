"""`CurveFront`: the best curves found for a table, or for one of its sub-problems."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.limits import NO_LIMITS, Limits
from udsr_cli.fitting.fit import MEAN
from udsr_cli.fitting.problem import Problem
from udsr_cli.models.aliases import lowest_frequencies
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.denoising import denoised
from udsr_cli.selection.front import Front, pareto
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.noise_floor import at_noise_floor
from udsr_cli.selection.settings import AnswerSettings
from udsr_cli.selection.shaping import ShapeGate, fallbacks

_MOST_RIVALS = 40
_STALE = 0.01  # nats for each row, that the answer gains before the rows are denoised anew


class CurveFront(Front[CurveFit]):
    """The best curves for a problem within the limits, with the `judge` that scores them.

    Every proposer offers its formulas to one. A plain problem's begins with the mean.
    """

    def __init__(
        self, problem: Problem, limits: Limits, settings: AnswerSettings | None = None
    ) -> None:
        if not problem.is_plain:  # operators and nesting are limited only in the holes
            waived = ("operators", "max_nesting", "not_inside")
            limits = replace(limits, **{key: getattr(NO_LIMITS, key) for key in waived})
        super().__init__(problem, limits, settings)
        self.judge = Judge(problem, limits)
        self._refined: dict[Hashable, float] = {}  # see `is_new_start`
        self._denoised: Problem | None = None
        self._denoised_at = math.inf  # the score of the answer that made it
        self._gate = ShapeGate(self.judge, limits.shapes) if limits.shapes else None
        if not problem.is_plain:  # then only what is fitted under the specification may enter
            return
        self.offer(constant(problem.train.centre), MEAN)
        if limits.shapes and not self.rivals:
            for formula in fallbacks(limits.shapes, limits.required, problem.train):
                self.offer(formula, MEAN)

    @property
    def is_relative(self) -> bool:
        """Whether the answer's noise grows with its prediction."""
        return bool(self.best and self.best.is_relative)

    @property
    def denoised(self) -> Problem | None:
        """A short problem whose target the answer has smoothed, or None: see `denoising`."""
        best = self.best
        if best and best.score < self._denoised_at - _STALE * len(self.problem.train):
            self._denoised_at = best.score
            self._denoised = denoised(best.formula, self.problem)
        return self._denoised

    def nll_at(self, size: int) -> float:
        """The `quick_nll` that a formula of this size has to beat."""
        return min((fit.quick_nll for fit in self.fits if fit.size <= size), default=math.inf)

    def is_new_start(self, key: Hashable, nll: float) -> bool:
        """Whether the form `key` has not been refined from so low a mean `nll`. Now it has."""
        if is_new := nll < self._refined.get(key, math.inf) - 1e-3:
            self._refined[key] = nll
        return is_new

    @np.errstate(all="ignore")
    def offer(self, formula: Formula, found_by: str) -> bool:
        """Tidy and score the formula, with no fitting, and say whether it is now a member."""
        # Tidying may bring in an operator that the user left out: x + x becomes 2*x.
        versions = algebra.tidy(formula, self.problem.positive), formula
        fits = (self.judge.assess(Curve.of(version), found_by) for version in versions)
        return self.insert(next(filter(None, fits), None))

    def insert(self, fit: CurveFit | None) -> bool:
        """Keep the fit wherever it belongs, and say whether it is now a member.

        It is first refitted if it has an alias of lower frequency, or breaks the user's shapes.
        """
        fit = fit and self._without_aliases(fit)
        if fit is None or fit.size > self.judge.limits_of(fit.model).max_size:
            return False
        if self._gate and not (fit := self._gate(fit, self.fits)):
            return False
        key = fit.model.key
        same = [r for r in self.rivals if r.size == fit.size and r.model.key == key]
        is_inexact, cost = fit.rank
        if same and same[0].rank <= (is_inexact, cost + 1e-6):
            return False
        rivals = sorted([r for r in self.rivals if r not in same] + [fit], key=lambda r: r.rank)
        self.rivals = [r for place, r in enumerate(rivals) if place < _MOST_RIVALS or r.is_guess]
        if not any(m.rank <= fit.rank for m in self.members if m.size == fit.size):
            others = [member for member in self.members if member.size != fit.size]
            self.members = pareto([*others, fit], rivals[0])
        return fit in self.members

    @np.errstate(all="ignore")
    def _without_aliases(self, fit: CurveFit) -> CurveFit | None:
        """Of frequencies that the rows cannot tell apart, the lowest. The user's own form stays."""
        if fit.is_guess or not self.problem.is_plain:
            return fit
        lowest = lowest_frequencies(fit.formula, self.problem.train.X)
        if lowest == fit.formula:
            return fit
        model = Curve.of(algebra.tidy(lowest, self.problem.positive))
        return self.judge.assess(self.judge.settle(model), fit.found_by)

    def leaves_only_noise(self, fit: CurveFit) -> bool:
        """Whether neither the judge nor `at_noise_floor` finds a pattern in its residuals."""
        return not self.judge.pattern(fit).size and at_noise_floor(*self.judge.as_plain(fit))

    def to_json(self) -> list[dict[str, Any]]:
        """Its fits for a checkpoint: each model, its proposer, and whether it is a member."""
        return [
            {**fit.model.to_json(), "found_by": fit.found_by, "member": fit in self.members}
            for fit in self.fits
        ]

    @np.errstate(all="ignore")
    def restore(self, stored: list[dict[str, Any]]) -> None:
        """Take back what `to_json` gave, scored afresh."""
        for each in stored:
            members = self.members
            self.insert(self.judge.assess(Curve.from_json(each), str(each["found_by"])))
            if not each.get("member", True) and self.best in members:
                self.members = members
