"""What the judge has kept of one problem: the best distinct forms, and the best of each size."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.limits import NO_LIMITS, Limits
from udsr_cli.fitting.problem import Problem
from udsr_cli.models.aliases import lowest_frequencies
from udsr_cli.models.curve import Curve
from udsr_cli.selection.denoising import denoised
from udsr_cli.selection.judge import CurveFit, Judge
from udsr_cli.selection.settings import AnswerSettings
from udsr_cli.selection.shaping import Gate, last_resorts

GUESS = "guess"
_RIVALS = 40
_STALE = 0.01  # nats for each row


def form_key(model: Curve) -> tuple[Hashable, ...]:
    """What stays of a model when its parameters change."""
    held = (abs(slot) or (c,) for c, slot in zip(model.formula.constants, model.slots, strict=True))
    return model.formula.tokens, tuple(held), model.names, model.title


class CurveFront:
    """Every stage offers its formulas here. The answer, `best`, never gets worse."""

    def __init__(
        self, problem: Problem, limits: Limits, settings: AnswerSettings | None = None
    ) -> None:
        if problem.frame is not None:  # operators and nesting are limited only in the holes
            limits = replace(
                limits,
                operators=NO_LIMITS.operators,
                max_nesting=NO_LIMITS.max_nesting,
                not_inside=frozenset(),
            )
        self.problem, self.limits, self.judge = problem, limits, Judge(problem, limits)
        self.settings = settings or AnswerSettings()
        self.members: list[CurveFit] = []  # by rising size and falling error
        self.rivals: list[CurveFit] = []  # distinct forms, the best first, and every guess
        # The least misfit for each row from which each form has been refined.
        self.refined: dict[Hashable, float] = {}
        self._denoised: tuple[float, Problem | None] = math.inf, None
        self._gate = Gate(self.judge, limits.shapes) if limits.shapes else None
        if problem.frame is not None:  # which admits only what has been fitted in it
            return
        self.offer(constant(problem.train.centre), "mean")
        if limits.shapes and not self.rivals:
            for formula in last_resorts(limits.shapes, limits.required, problem.train):
                self.offer(formula, "mean")

    @property
    def best(self) -> CurveFit | None:
        """None only while `require` admits nothing."""
        return self.rivals[0] if self.rivals else None

    @property
    def fits(self) -> list[CurveFit]:
        return list(dict.fromkeys(self.members + self.rivals))

    @property
    def exact(self) -> bool:
        return bool(self.rivals) and self.rivals[0].exact

    @property
    def is_relative(self) -> bool:
        """Whether the answer's noise is."""
        return bool(self.best and self.best.is_relative)

    @property
    def denoised(self) -> Problem | None:
        """By the answer, and anew only when that has improved by much."""
        if (best := self.best) and best.score < self._denoised[0] - _STALE * len(
            self.problem.train
        ):
            self._denoised = best.score, denoised(best.formula, self.problem)
        return self._denoised[1]

    def nll_at(self, size: int) -> float:
        """The misfit for each quick row that a formula of this size has to beat."""
        misfits = (fit.quick_nll for fit in self.members + self.rivals if fit.size <= size)
        return min(misfits, default=math.inf)

    @np.errstate(all="ignore")
    def offer(self, formula: Formula, found_by: str) -> bool:
        """Tidy and score the formula as it is, and say whether it joined. See also `refine`."""
        # Tidying may bring in an operator that the user left out: x + x becomes 2*x.
        versions = algebra.tidy(formula, self.problem.positive), formula
        fits = (self.judge.assess(Curve.of(version), found_by) for version in versions)
        return self.insert(next(filter(None, fits), None))

    def insert(self, fit: CurveFit | None) -> bool:
        """Keep the fit wherever it belongs, and say whether it is now a member."""
        fit = fit and self._without_aliases(fit)
        if fit is None or fit.size > self.limits.max_size:
            return False
        if self._gate and not (fit := self._gate(fit, self.fits)):
            return False
        key = form_key(fit.model)
        same = [r for r in self.rivals if r.size == fit.size and form_key(r.model) == key]
        if same and same[0].rank <= (fit.rank[0], fit.rank[1] + 1e-6):
            return False
        rivals = sorted([r for r in self.rivals if r not in same] + [fit], key=lambda r: r.rank)
        self.rivals = [r for place, r in enumerate(rivals) if place < _RIVALS or is_guess(r)]
        if not any(m.rank <= fit.rank for m in self.members if m.size == fit.size):
            others = [member for member in self.members if member.size != fit.size]
            self.members = pareto([*others, fit], rivals[0])
        return fit in self.members

    @np.errstate(all="ignore")
    def _without_aliases(self, fit: CurveFit) -> CurveFit | None:
        """Of frequencies that the rows cannot tell apart, the lowest. The user's own form stays."""
        if is_guess(fit) or self.problem.frame is not None:
            return fit
        lowest = lowest_frequencies(fit.formula, self.problem.train.X)
        if lowest == fit.formula:
            return fit
        model = Curve.of(algebra.tidy(lowest, self.problem.positive))
        return self.judge.assess(self.judge.settle(model), fit.found_by)

    def to_json(self) -> list[dict[str, Any]]:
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


def is_guess(fit: CurveFit) -> bool:
    """As the user wrote it, and not a form that was refined from it."""
    return fit.found_by == GUESS and fit.model.nats is not None and not fit.model.holes


def pareto(fits: list[CurveFit], answer: CurveFit) -> list[CurveFit]:
    """By rising size and falling error, with the answer among them whatever its error."""
    kept: list[CurveFit] = []
    for fit in sorted(
        dict.fromkeys([answer, *fits]), key=lambda f: (f.size, f is not answer, f.error)
    ):
        if fit is answer:
            kept = [other for other in kept if other.error > fit.error]
        elif kept and (kept[-1].exact or kept[-1].error <= fit.error or kept[-1].size == fit.size):
            continue
        kept.append(fit)
    return kept
