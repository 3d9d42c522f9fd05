"""Frequencies that evenly spaced rows cannot tell from a lower one."""

import math

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.inference.model import Model


def lower_aliases(model: Model, k: int, X: Floats) -> list[float]:
    """Values of the frequency or period k that may give the same curve on the rows, slowest first.

    They do if the rows are evenly spaced and the phases are refitted, which the caller must check.
    """
    tree, tokens = Subtrees(model.formula), model.formula.tokens
    wave = model.nodes[model.firsts[k]]
    while tokens[wave] not in (op.SIN, op.COS, op.TAN):
        wave = tree.parents[wave]

    def least_step(value: float) -> float:
        """Of the wave's angle, between neighbouring rows."""
        values = model.values
        values[k] = value
        angles = np.sort(Subtrees(model.with_values(values).formula)[wave + 1].evaluate(X))
        steps = np.diff(angles)
        return float(steps[steps > 1e-9 * np.ptp(angles)].min(initial=math.inf))

    value = float(model.values[k])
    if not math.pi / 2 < (step := least_step(value)) < math.inf:
        return []
    power = 1 if least_step(2 * value) > step else -1
    # A squared wave and a tangent repeat after half a turn.
    slower = sorted({abs(math.remainder(step, turn)) for turn in (math.pi, math.tau)} - {0, step})
    return [sign * abs(value) * (each / step) ** power for each in slower for sign in (1, -1)]
