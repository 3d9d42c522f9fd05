"""Transforms of the target: search for t = T(y), and then write y in terms of t."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats, Formula, apply, variable

_T = variable(0)


class Transform(NamedTuple):
    forward: Callable[[Floats], Floats]
    inverse: Formula  # of t, as its one variable

    def undo(self, t: Floats) -> Floats:
        return self.inverse.evaluate(t.reshape(-1, 1)).reshape(t.shape)

    def holds(self, y: Floats) -> np.ndarray:
        """The rows where the inverse gives y back."""
        return np.abs(self.undo(self.forward(y)) - y) <= 1e-9 * np.abs(y)

    def slope(self, y: Floats) -> Floats:
        """|dt/dy|, by which an error in y becomes an error in t."""
        step = 1e-6 * np.abs(y) + 1e-9 * (np.median(np.abs(y)) or np.abs(y).max())
        return np.abs(central_difference(self.forward, y, step))


TRANSFORMS = {
    "identity": Transform(lambda y: y, _T),
    "square": Transform(np.square, apply(op.SQRT, _T)),
    "log": Transform(np.log, apply(op.EXP, _T)),
    "reciprocal": Transform(np.reciprocal, apply(op.RECIPROCAL, _T)),
    "exp": Transform(np.exp, apply(op.LOG, _T)),
    "sqrt": Transform(np.sqrt, apply(op.SQUARE, _T)),
    "log1p": Transform(np.log1p, apply(op.EXP, _T) - 1),
    "log1m": Transform(lambda y: np.log1p(-y), 1 - apply(op.EXP, _T)),
    "log1p_reciprocal": Transform(lambda y: np.log1p(1 / y), 1 / (apply(op.EXP, _T) - 1)),
    "logit": Transform(lambda y: np.log(1 / y - 1), 1 / (apply(op.EXP, _T) + 1)),
    "asin": Transform(np.arcsin, apply(op.SIN, _T)),
    "acos": Transform(np.arccos, apply(op.COS, _T)),
    "atan": Transform(np.arctan, apply(op.TAN, _T)),
    "atanh": Transform(np.arctanh, apply(op.TANH, _T)),
    "sin": Transform(np.sin, apply(op.ASIN, _T)),
    "cos": Transform(np.cos, apply(op.ACOS, _T)),
    "tan": Transform(np.tan, apply(op.ATAN, _T)),
}
IDENTITY = TRANSFORMS["identity"]
