"""Fitting the formulas that were solved for, and offering the front those that may join it."""

import math
from collections.abc import Iterable

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.prior import token_nats
from udsr_cli.selection.refine import hurdle, refine
from udsr_cli.selection.required import with_inputs

FOUND_BY = "linear"
# A relation's coefficients are biased by noise, so fitting them may yet gain this factor.
_HOPE = 2.0
_REFINED = 2
# An inexact formula with more constants than this is an approximation, not worth refining.
MOST_CONSTANTS = 7


def hopeful(front: CurveFront, formula: Formula, hope: float = _HOPE) -> bool:
    """Whether the formula, once fitted and tidied, may join the front."""
    return front.judge.quick_nll(formula) < hurdle(front, formula) + math.log(hope)


def polish(front: CurveFront, formulas: Iterable[Formula], iterations: int = 8) -> list[Formula]:
    """Tidy, add any required input and fit. The likeliest comes first."""
    problem, scores = front.problem, {}
    for formula in formulas:
        tidied = algebra.tidy(formula, problem.positive)
        complete = with_inputs(tidied, front.limits.required, problem)
        model, nll = front.judge.sketch(Curve.loose(complete), iterations)
        if math.isfinite(nll):
            scores[model.formula] = len(problem.quick) * nll + token_nats(model.formula)
    return sorted(scores, key=scores.__getitem__)


def propose(front: CurveFront, formulas: Iterable[Formula]) -> None:
    """Offer the polished formulas, and refine those that may be the answer."""
    problem, rows = front.problem, front.problem.quick
    left = _REFINED
    for formula in (formula for formula in formulas if hopeful(front, formula, 1.2)):
        is_short = Curve.of(formula).count <= MOST_CONSTANTS
        is_exact = problem.error(formula.evaluate(rows.X), rows) <= problem.tolerance
        if left and (is_short or is_exact):
            refine(front, formula, FOUND_BY)
            left -= 1
        else:
            front.offer(formula, FOUND_BY)
