"""Which of an attempt's formulas reach the front, and in what state."""

import math
from collections.abc import Iterable

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.constants import fit_constants
from udsr_cli.fitting.front import NATS_PER_NODE, Front
from udsr_cli.fitting.problem import Rows
from udsr_cli.fitting.refine import refine

FOUND_BY = "linear"
_ROWS = 400
# A relation's coefficients are biased by noise, so fitting them may yet gain this factor.
_HOPE = 3.0
# How many nats refining may save.
_WITHIN_REACH = 40.0


def polish(front: Front, formulas: Iterable[Formula], always: bool = False) -> list[Formula]:
    """Fit the formulas that may join the front, or all of them. The shortest description first."""
    problem = front.problem
    rows = problem.train.take(slice(_ROWS))
    scored = []
    for formula in formulas:
        formula = algebra.tidy(formula, problem.positive)
        size, error = algebra.size(formula), _error(front, formula, rows)
        if not math.isfinite(error) or (error > _HOPE * front.error_at(size) and not always):
            continue
        if error > problem.tolerance:
            formula = fit_constants(formula, rows, iterations=20 if always else 6)
            error = _error(front, formula, rows)
        length = len(rows) * math.log(max(error, problem.tolerance)) + NATS_PER_NODE * size
        scored.append((length + 3 * len(formula.constants), formula))
    return [formula for _, formula in sorted(scored, key=lambda pair: pair[0])]


def propose(front: Front, formulas: Iterable[Formula]) -> None:
    """Offer the polished formulas, and refine the two likeliest to be the answer."""
    rows = front.problem.train.take(slice(_ROWS))
    rival = front.best
    bar = math.inf if rival is None else rival.description_length + _WITHIN_REACH
    contenders = []
    for formula in formulas:
        # What a shorter spelling saves is unknown as yet: suppose a quarter.
        if _error(front, formula, rows) > 1.15 * front.error_at(algebra.size(formula) * 3 // 4):
            continue
        short = algebra.shortest(formula, front.problem.positive)
        candidate = front.assess(short, FOUND_BY) or front.assess(formula, FOUND_BY)
        if candidate is not None:
            front.insert(candidate)
            if candidate.description_length < bar or candidate.exact:
                contenders.append(candidate)
    for candidate in sorted(contenders, key=lambda c: c.description_length)[:2]:
        refine(front, candidate.formula, FOUND_BY)


def _error(front: Front, formula: Formula, rows: Rows) -> float:
    return front.problem.error(evaluate(formula, rows.columns), rows)
