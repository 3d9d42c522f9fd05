"""Output transforms: solve for t = T(y), then write y in terms of t."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.proposers.closed_forms.factoring import Factors, product


@dataclass(frozen=True)
class Transform:
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Formula], Formula]

    def undo(self, factors: Factors) -> Formula:
        return self.inverse(product(factors))

    def holds(self, y: Floats) -> np.ndarray:
        """The rows where the inverse gives y back."""
        back = self.inverse(variable(0)).evaluate(self.forward(y)[:, None])
        return np.abs(back - y) <= 1e-9 * np.abs(y)

    def slope(self, y: Floats) -> Floats:
        """|dt/dy|, by which an error in y becomes an error in t."""
        step = 1e-6 * np.abs(y) + 1e-9 * (np.median(np.abs(y)) or np.abs(y).max())
        return np.abs(self.forward(y + step) - self.forward(y - step)) / (2 * step)


class Square(Transform):
    """Square factors leave the root with their sign, so y may cross zero."""

    def undo(self, factors: Factors) -> Formula:
        outside = [(base, power / 2) for base, power in factors if power % 2 == 0]
        inside = [(base, power) for base, power in factors if power % 2]
        return product(outside) * self.inverse(product(inside))

    def holds(self, y: Floats) -> np.ndarray:
        return np.isfinite(y * y)


def _call(token: int) -> Callable[[Formula], Formula]:
    return lambda t: apply(token, t)


TRANSFORMS = {
    "identity": Transform(lambda y: y, lambda t: t),
    "square": Square(np.square, _call(op.SQRT)),
    "log": Transform(np.log, _call(op.EXP)),
    "reciprocal": Transform(np.reciprocal, lambda t: 1 / t),
    "exp": Transform(np.exp, _call(op.LOG)),
    "sqrt": Transform(np.sqrt, _call(op.SQUARE)),
    "log1p": Transform(np.log1p, lambda t: apply(op.EXP, t) - 1),
    "log1m": Transform(lambda y: np.log1p(-y), lambda t: 1 - apply(op.EXP, t)),
    "log1p_reciprocal": Transform(lambda y: np.log1p(1 / y), lambda t: 1 / (apply(op.EXP, t) - 1)),
    "logit": Transform(lambda y: np.log(1 / y - 1), lambda t: 1 / (apply(op.EXP, t) + 1)),
    "asin": Transform(np.arcsin, _call(op.SIN)),
    "acos": Transform(np.arccos, _call(op.COS)),
    "atanh": Transform(np.arctanh, _call(op.TANH)),
    "sin": Transform(np.sin, _call(op.ASIN)),
    "cos": Transform(np.cos, _call(op.ACOS)),
    "tan": Transform(np.tan, _call(op.ATAN)),
}
