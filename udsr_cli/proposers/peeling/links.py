"""The functions that can be peeled off.

They are not the operators whose tokens name them. Each is continued beyond its domain, so that a
fit can cross, and is inverted on the branch that the fit is on.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats

IDENTITY = op.ADD  # a bracket
# A factor inside one of these can as well stand outside.
HOMOGENEOUS = frozenset({IDENTITY, op.SQRT, op.SQUARE, op.RECIPROCAL})


class Link(NamedTuple):
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats, Floats], Floats]  # from the argument and the value
    inverse: Callable[[Floats, Floats], Floats]  # of a value, on the branch nearest an argument


def _acos(v: Floats, near: Floats) -> Floats:
    turns = 2 * np.pi * np.round(near / (2 * np.pi))
    return turns + np.copysign(np.arccos(v), near - turns)


LINKS = {
    IDENTITY: Link(lambda h: h, lambda h, v: np.ones_like(h), lambda v, _: v),
    op.SQRT: Link(
        lambda h: np.copysign(np.sqrt(np.abs(h)), h),
        lambda h, v: 0.5 / np.abs(v),
        lambda v, _: v * np.abs(v),
    ),
    op.SQUARE: Link(np.square, lambda h, v: 2 * h, lambda v, h: np.copysign(np.sqrt(v), h)),
    op.RECIPROCAL: Link(np.reciprocal, lambda h, v: -v * v, lambda v, _: 1 / v),
    op.EXP: Link(lambda h: np.exp(np.minimum(h, 250)), lambda h, v: v, lambda v, _: np.log(v)),
    op.LOG: Link(lambda h: np.log(np.abs(h)), lambda h, v: 1 / h, lambda v, _: np.exp(v)),
    op.COS: Link(np.cos, lambda h, v: -np.sin(h), _acos),
    op.SIN: Link(np.sin, lambda h, v: np.cos(h), lambda v, h: _acos(v, h - np.pi / 2) + np.pi / 2),
}
