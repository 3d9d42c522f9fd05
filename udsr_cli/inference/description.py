"""What a formula costs to state, in nats."""

import math

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.numbers import as_simple_number

NATS_PER_NODE = 2.0
# On this few rows a node costs double: some odd formula will always pass through them.
_FEW_ROWS = 6
# Beside its digits, a fitted constant costs this for the freedom that it gives the search.
_FITTED_NATS = 2.0
# The least that a linear model's coefficient costs. On a few noisy rows, 1 is no likelier than 0.8.
_COEFFICIENT_NATS = 2.0


def formula_nats(formula: Formula, size: int, rows: int, inputs: int) -> float:
    digits = 0.5 * math.log(rows)  # as in BIC
    if _is_linear(formula):
        # Nodes are dear because trees are so many. Linear models are few, so one of them has only
        # to name its inputs and coefficients.
        ones = [1.0] * (len(formula.variables) - formula.tokens.count(op.MUL))
        coefficients = (_nats(value, digits) for value in (*formula.constants, *ones))
        names = len(formula.variables) * math.log(inputs)
        return names + sum(max(nats, _COEFFICIENT_NATS) for nats in coefficients)
    constants = sum(_nats(value, _FITTED_NATS + digits) for value in formula.constants)
    return constants + NATS_PER_NODE * (1 + _FEW_ROWS / rows) * size


def count_free_constants(formula: Formula) -> int:
    return sum(value != 0 and as_simple_number(value) is None for value in formula.constants)


def _is_linear(formula: Formula) -> bool:
    tokens = formula.tokens
    return all(
        token >= op.VARIABLE
        or token in (op.ADD, op.SUB, op.NEG, op.CONST)
        or (token == op.MUL and tokens[i + 1] == op.CONST)
        for i, token in enumerate(tokens)
    )


def _nats(value: float, fitted: float) -> float:
    simple = as_simple_number(value)
    return fitted if simple is None else min(simple.nats, fitted)
