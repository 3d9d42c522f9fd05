"""Transforms of the target: search for t = T(y), and then write y in terms of t."""

from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.formula import Floats, Formula, apply, operate, variable
from udsr_cli.expression.inverses import inverse

_T = variable(0)


class Transform(NamedTuple):
    inverse: Formula  # y, with t as its one variable

    def forward(self, y: Floats) -> Floats:
        t: Any = inverse(self.inverse).fold(lambda _: y, np.float64, operate)
        return np.asarray(t)

    def undo(self, t: Floats) -> Floats:
        return self.inverse.evaluate(t.reshape(-1, 1)).reshape(t.shape)

    def holds(self, y: Floats) -> np.ndarray:
        """The rows where the inverse gives y back."""
        return np.abs(self.undo(self.forward(y)) - y) <= 1e-9 * np.abs(y)

    def slope(self, y: Floats) -> Floats:
        """|dt/dy|, by which an error in y becomes an error in t."""
        return np.abs(derivative(inverse(self.inverse), 0).evaluate(y[:, None]))


TRANSFORMS = {
    "identity": Transform(_T),
    "square": Transform(apply(op.SQRT, _T)),
    "log": Transform(apply(op.EXP, _T)),
    "reciprocal": Transform(apply(op.RECIPROCAL, _T)),
    "exp": Transform(apply(op.LOG, _T)),
    "sqrt": Transform(apply(op.SQUARE, _T)),
    "log1p": Transform(apply(op.EXP, _T) - 1),
    "log1m": Transform(1 - apply(op.EXP, _T)),
    "log1p_reciprocal": Transform(1 / (apply(op.EXP, _T) - 1)),
    "logit": Transform(1 / (apply(op.EXP, _T) + 1)),
    "asin": Transform(apply(op.SIN, _T)),
    "acos": Transform(apply(op.COS, _T)),
    "atan": Transform(apply(op.TAN, _T)),
    "atanh": Transform(apply(op.TANH, _T)),
    "sin": Transform(apply(op.ASIN, _T)),
    "cos": Transform(apply(op.ACOS, _T)),
    "tan": Transform(apply(op.ATAN, _T)),
}
IDENTITY = TRANSFORMS["identity"]
