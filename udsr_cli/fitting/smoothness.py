"""Whether a formula runs wild between the rows, as it does at a pole that no row happens to hit."""

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.problem import Rows

_PROBES = 1024
_STEP = (5**0.5 - 1) / 2  # its multiples fill the unit interval evenly


class Probes:
    """Points on lines between rows. Unlike a box around them, these respect correlated inputs."""

    def __init__(self, rows: Rows) -> None:
        k = np.arange(_PROBES)
        first = k % len(rows)
        second = (first + 1 + k // len(rows)) % len(rows)
        along = (k * _STEP % 1)[:, None]
        self._columns = np.array(
            (rows.X[first] * (1 - along) + rows.X[second] * along).T, order="C"
        )
        margin = np.ptp(rows.y) + 1e-9 * np.abs(rows.y).max()
        self._lowest, self._highest = rows.y.min() - margin, rows.y.max() + margin

    def runs_wild(self, formula: Formula) -> bool:
        """Whether it is undefined at a probe, or beyond the target's range by that range again."""
        values = evaluate(formula, self._columns)
        return not self._lowest <= values.min() <= values.max() <= self._highest
