"""The curves that growth can graft, as functions of an argument that is of about unit size."""

import math

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.expression.limits import Limits

_DRAWS = 64


class Shapes:
    """A stock of curves with random rates and phases, from the operators that the user allows."""

    def __init__(self, limits: Limits, rng: np.random.Generator) -> None:
        unlimited = Limits(limits.operators, max_nesting=limits.max_nesting)
        drawn = [curve for _ in range(_DRAWS) for curve in _one_of_each(rng)]
        drawn += [_curve_of(token, rng) for token in limits.added_operators for _ in range(_DRAWS)]
        self.curves = [variable(0), *(curve for curve in drawn if unlimited.admits(curve, 0))]
        self._tokens, self._values, self._lengths = to_arrays(self.curves)
        self.nodes = np.array([algebra.size(curve) - 1 for curve in self.curves])

    def evaluate(self, curves: np.ndarray, arguments: np.ndarray, columns: Floats) -> Floats:
        """Row k is the curve `curves[k]` of `columns[arguments[k]]`."""
        tokens = self._tokens[curves]
        tokens += (tokens == op.VARIABLE) * arguments[:, None].astype(np.int16)
        return evaluate_batch(tokens, self._values[curves], self._lengths[curves], columns)


def _curve_of(token: int, rng: np.random.Generator) -> Formula:
    """For an operator that the user added, of which nothing is known."""
    line = rng.choice((-1, 1)) * rng.uniform(0.5, 3) * variable(0)
    if op.arity(token) == 1:
        return apply(token, line + rng.choice((0, rng.uniform(0, 5))))
    return apply(token, *(line, rng.uniform(0, 2))[:: rng.choice((-1, 1))])


def _one_of_each(rng: np.random.Generator) -> list[Formula]:
    def scaled(lowest: float, highest: float) -> Formula:
        rate = math.exp(rng.uniform(math.log(lowest), math.log(highest)))
        return rng.choice((-rate, rate)) * variable(0)

    def wave(token: int, highest: float) -> Formula:
        return apply(token, scaled(0.5, highest) + rng.uniform(0, math.pi))

    return [
        variable(0),
        apply(op.SQUARE, variable(0)),
        wave(op.SIN, 2),
        wave(op.SIN, 4),
        wave(op.COS, 8),
        apply(op.EXP, scaled(0.2, 2)),
        apply(op.EXP, -apply(op.SQUARE, scaled(0.4, 3))),
        1 / (1 + apply(op.SQUARE, scaled(0.4, 4))),
        1 / (1 + apply(op.EXP, scaled(1, 6))),
        1 / (1 + scaled(0.1, 2)),
        apply(op.LOG, 1 + scaled(0.1, 2)),
        apply(op.SQRT, 1 + scaled(0.1, 2)),
        apply(op.TANH, scaled(0.5, 4)),
        apply(op.ATAN, scaled(0.5, 4)),
        apply(op.ABS, variable(0)),
    ]
