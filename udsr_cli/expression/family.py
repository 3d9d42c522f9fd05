"""Curves that differ only in their constants, as those of groups do, to be examined at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, apply, constant, operate, variable


class CurveFamily(NamedTuple):
    formula: Formula  # the constants that differ are its variables after the inputs
    constants: Floats  # curves × those variables

    @staticmethod
    def of(curves: Sequence[Formula], n_inputs: int) -> CurveFamily:
        """The `curves` have the same tokens. Constants that are always equal are one variable."""
        table = np.array([curve.constants for curve in curves]).reshape(len(curves), -1)
        places: dict[tuple[float, ...], int] = {}
        leaves = []
        for column in map(tuple, table.T.tolist()):
            if len(set(column)) == 1:
                leaves.append(constant(column[0]))
            else:
                leaves.append(variable(n_inputs + places.setdefault(column, len(places))))
        if not places:
            return CurveFamily(curves[0], np.empty((1, 0)))
        # A fold meets the constants from the last to the first.
        formula = curves[0].fold(variable, lambda _: leaves.pop(), apply)
        return CurveFamily(formula, np.array(list(places)).T)

    @np.errstate(all="ignore")
    def evaluate(self, points: Floats, curves: slice = slice(None)) -> Floats:
        """The values, as curves × points."""
        constants = self.constants[curves]
        columns = [*points.T, *constants.T[:, :, None]]
        values = self.formula.fold(columns.__getitem__, np.float64, operate)
        return np.broadcast_to(values, (len(constants), len(points)))
