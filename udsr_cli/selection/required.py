"""The key `require`: adding inputs to a formula, and telling when they change nothing in it."""

import operator
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.problem import Problem

# Shuffling an input whose term is t standard errors from 0 raises the error by about t²/rows.
_SIGNIFICANT = 2.0


def with_inputs(formula: Formula, inputs: frozenset[int], problem: Problem) -> Formula:
    """The formula plus a faint linear term for each input that it lacks, ready to be fitted."""
    rows = problem.quick
    for index in sorted(inputs - formula.variables):
        size = float(np.abs(rows.columns[index]).max()) or 1.0
        formula += 1e-6 * rows.spread / size * variable(index)
    return formula


def stand_ins(inputs: frozenset[int], problem: Problem) -> Iterator[Formula]:
    """`require` bars the mean. These are the plainest formulas that it may admit."""
    if inputs:
        yield with_inputs(constant(problem.train.centre), inputs, problem)
        for join in (operator.add, operator.mul):
            yield reduce(join, map(variable, sorted(inputs)))


def idle_inputs(formula: Formula, inputs: Iterable[int], problem: Problem) -> list[int]:
    """Those of the inputs that can be shuffled at no cost in error."""
    rows = problem.train
    prediction = evaluate(formula, rows.columns)

    def error(shuffled: list[int]) -> float:
        columns = rows.columns.copy()
        columns[shuffled] = np.roll(columns[shuffled], 1, axis=1)
        values = evaluate(formula, columns)
        # A term can leave its domain though its coefficient is 0, so such a row shows nothing.
        return problem.error(np.where(np.isfinite(values), values, prediction), rows)

    allowed = max(error([]) * (1 + _SIGNIFICANT**2 / len(rows)), problem.tolerance)
    return [index for index in sorted(inputs) if error([index]) <= allowed]
