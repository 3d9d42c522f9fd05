"""Orders of magnitude for a system's constants, from those of the data.

A constant matters where the terms of a sum are of like size, a function's argument is near 1, and
an equation gives a rate such as the data show. In logarithms these are linear equations. So the
values follow the units of the states and of time, whatever those are.
"""

import math
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.system import System
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.normal_form import FIXED_POWERS

_EXPONENT_SPREAD = 0.6  # the standard deviation of the logarithm of an exponent
_IMBALANCE = 1.5  # and of that of the ratio of two balanced sizes
_POWERS = FIXED_POWERS | {op.NEG: 1.0, op.ABS: 1.0}


class _Magnitude(NamedTuple):
    """The order of magnitude of a subtree."""

    log: Floats  # its logarithm: a coefficient for that of each constant, and then an offset
    value: float  # with every constant near 1, which is what it counts as in an exponent


def draw_magnitudes(
    system: System, inputs: Floats, rates: Floats, rng: np.random.Generator
) -> Floats:
    """Random positive constants that balance the equations.

    `inputs` has a positive size for all that an equation may use, and `rates` for each equation.
    """
    joint = system.joint
    near_one = np.exp(rng.normal(0, _EXPONENT_SPREAD, joint.count))
    axes = np.eye(joint.count + 1)
    zeros: list[Floats] = []  # the logarithms that should vanish

    def number(value: float) -> _Magnitude:
        return _Magnitude(axes[-1] * math.log(abs(value) or 1.0), value)

    def leaf(index: int) -> _Magnitude:
        if index < len(inputs):
            return number(inputs[index])
        return _Magnitude(axes[index - len(inputs)], near_one[index - len(inputs)])

    def balance(a: _Magnitude, b: _Magnitude) -> None:
        zeros.append(a.log - b.log + axes[-1] * rng.normal(0, _IMBALANCE))

    def operation(token: int, a: _Magnitude, b: _Magnitude | None = None) -> _Magnitude:
        value = op.OPERATORS[token].value(np.float64(a.value), b.value if b else None)
        if b is None:
            if token not in (*_POWERS, op.LOG, op.STEP, op.SIGN):
                balance(a, number(1.0))
            return _Magnitude(a.log * _POWERS.get(token, 0.0), value)
        if token == op.MUL:
            return _Magnitude(a.log + b.log, value)
        if token == op.DIV:
            return _Magnitude(a.log - b.log, value)
        if token == op.POW:
            zeros.append(b.log - number(b.value).log)
            return _Magnitude(a.log * b.value, value)
        balance(a, b)
        return _Magnitude((a.log + b.log) / 2, value)

    for formula, rate in zip(system.forms(len(inputs)), rates, strict=True):
        balance(formula.written_out().fold(leaf, number, operation), number(rate))
    equations = np.array(zeros)
    equations = equations[np.isfinite(equations).all(axis=1)]
    logs = np.linalg.lstsq(equations[:, :-1], -equations[:, -1], rcond=None)[0]
    return np.exp(np.clip(logs, -300, 300))
