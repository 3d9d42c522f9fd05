"""Which of an attempt's formulas reach the front, and in what state."""

import math
from collections.abc import Iterable

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.inference.constants import fit_constants
from udsr_cli.inference.description import NATS_PER_NODE
from udsr_cli.inference.front import Front
from udsr_cli.inference.problem import Rows
from udsr_cli.inference.refine import refine
from udsr_cli.inference.required import with_inputs

FOUND_BY = "linear"
_ROWS = 400
# A relation's coefficients are biased by noise, so fitting them may yet gain this factor.
_HOPE = 2.0
# How many nats refining may save.
_WITHIN_REACH = 40.0
# An inexact formula with more constants than this is an approximation, not worth refining.
_MAX_CONSTANTS = 7


def hopeful(front: Front, formula: Formula) -> bool:
    """Whether the formula, once fitted and tidied, may join the front."""
    error = _error(front, formula, front.problem.train.take(slice(_ROWS)))
    return error < _HOPE * front.error_at(algebra.size(formula) * 3 // 4)


def polish(front: Front, formulas: Iterable[Formula], iterations: int = 8) -> list[Formula]:
    """Tidy, add any required input and fit. The shortest description comes first."""
    problem = front.problem
    rows = problem.train.take(slice(_ROWS))
    lengths = {}
    for formula in formulas:
        tidied = algebra.tidy(formula, problem.positive)
        complete = with_inputs(tidied, front.limits.required, problem)
        formula = fit_constants(complete, rows, None, iterations)
        error = max(_error(front, formula, rows), problem.tolerance)
        if math.isfinite(error):
            nodes = algebra.size(formula) + len(formula.constants)
            lengths[formula] = len(rows) * math.log(error) + NATS_PER_NODE * nodes
    return sorted(lengths, key=lengths.__getitem__)


def propose(front: Front, formulas: Iterable[Formula]) -> None:
    """Offer the polished formulas, and refine those that may be the answer."""
    rows = front.problem.train.take(slice(_ROWS))
    rival = front.best
    bar = math.inf if rival is None else rival.description_length + _WITHIN_REACH
    contenders = []
    for formula in formulas:
        if _error(front, formula, rows) > 1.2 * front.error_at(algebra.size(formula) * 3 // 4):
            continue
        if candidate := front.assess(formula, FOUND_BY):
            front.insert(candidate)
            lawlike = candidate.description_length < bar and len(_fitted(formula)) <= _MAX_CONSTANTS
            if lawlike or candidate.error <= front.problem.tolerance:
                contenders.append(candidate)
    for candidate in sorted(contenders, key=lambda c: c.description_length)[: 2 + front.exact]:
        refine(front, candidate.formula, FOUND_BY)


def _fitted(formula: Formula) -> list[float]:
    return [value for value in formula.constants if value % 0.5]


def _error(front: Front, formula: Formula, rows: Rows) -> float:
    return front.problem.error(evaluate(formula, rows.columns), rows)
