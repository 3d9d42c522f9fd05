"""The sparse selector for the weak form's regressions."""

import math

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import rooted_least_squares
from udsr_cli.fitting.sparse import Selector

# What a quick fit may lack: a factor in the squares and, under a pattern, a share of the digits.
_CLOSE, _LOST_DIGITS = 1.3, 0.25


class Subsets(Selector):
    """Judges a subset by its negative log-likelihood, and about its Occam factor."""

    def __init__(
        self, columns: Floats, target: Floats, prices: Floats, floor: float, share: float
    ) -> None:
        """No sum of squares counts as less than `floor`. The rows are worth `share` of as many."""
        super().__init__(columns, target, prices, len(target) // 2)
        self._floor, self._total = floor, float(target @ target) + floor
        self._worth = share * len(target)

    def nats(self, squares: Floats | float, count: int) -> Floats:
        left = np.maximum(squares, 0) + self._floor
        # Each coefficient has to be stated as precisely as the fit.
        stating = count * np.log(math.e**2 + self._worth * self._total / left) / 2
        return np.asarray(self._worth / 2 * np.log(left) + stating)

    def comes_close(self, subset: tuple[int, ...]) -> bool:
        """Whether it explains most of the digits of a fit that leaves residuals of size 1."""
        left = rooted_least_squares(self._columns[list(subset)], self._target)[2] + self._floor
        rows = len(self._target)
        lost = _LOST_DIGITS if self._worth < rows else 0.0
        return bool(left / rows < _CLOSE * (self._total / rows) ** lost)
