"""Recognising known forms for display: 2.7725… as 4*log(2), and a definition as a line shape.

Nothing here changes a value or a score, unlike the simple numbers of `numbers.py`.
"""

import math
import sys
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Definition, Floats, Formula, apply, constant, variable
from udsr_cli.expression.numbers import as_simple_number

_TYPED_DIGITS = 12  # a number with more was worked out
_FACTOR_DIGITS = 6
_PI, _LN2 = constant(math.pi), apply(op.LOG, 2)
_IRRATIONALS = (
    _PI,
    2 * _PI,
    *(apply(op.SQRT, n) for n in (2, 3, 5, 6, 10, math.pi, 2 * math.pi, 2 / math.pi)),
    *(apply(op.SQRT, each) for each in (_LN2, 2 * _LN2, _LN2 / _PI, _PI * _LN2)),
    *(apply(op.LOG, n) for n in (2, 10, 3, 5, 9, 19, 20, 99)),
    _LN2 / apply(op.LOG, 10),
    apply(op.EXP, 1),
)
_VALUES = [float(each.evaluate(np.empty((1, 0)))[0]) for each in _IRRATIONALS]
_PROBES = np.array([[0.0, 0.1], [0.7, 0.4], [-2.0, 1.5]])  # where a definition is recognised


def is_long(value: float) -> bool:
    """Whether it has more digits than anyone types."""
    return float(f"{value:.{_TYPED_DIGITS}g}") != value


def unfolded(formula: Formula) -> Formula:
    """With 4*log(2), sqrt(2*pi) or pi/180 where the parser has left their values."""
    return formula.fold(variable, _closed_form, apply)


def _closed_form(value: float) -> Formula:
    size = abs(value)
    if not (1e-12 < size < 1e12 and is_long(size)) or as_simple_number(size):
        return constant(value)
    if not (candidates := list(_candidates(size))):
        return constant(value)
    _, shortest = min(candidates, key=lambda each: len(str(each[0])))
    return shortest if value > 0 else -shortest


def _candidates(value: float) -> Iterator[tuple[float, Formula]]:
    """Each short decimal k, with the value as 1/k or as k and one of the irrationals."""
    if (k := _short(1 / value)) and k.is_integer():
        yield k, 1 / constant(k)
    for irrational, size in zip(_IRRATIONALS, _VALUES, strict=True):
        if k := _short(value / size):
            yield k, irrational if k == 1 else k * irrational
        if k := _short(value * size):
            yield k, k / irrational
        if k := _short(size / value):
            yield k, irrational / k


def _short(value: float) -> float | None:
    """The short decimal that it is to within rounding, if there is one."""
    short = float(f"{value:.{_FACTOR_DIGITS}g}")
    return short if math.isclose(short, value, rel_tol=4 * sys.float_info.epsilon) else None


def is_voigt(definition: Definition) -> bool:
    """Whether its value at (u, a) is the real part of the Faddeeva function at u + ia."""
    from scipy.special import wofz

    return _matches_at_probes(definition, wofz(_PROBES @ [1, 1j]).real)


def shown_body(definition: Definition) -> Formula:
    """Its body, or the textbook's formula if it computes the exponentially modified Gaussian.

    That formula is no way to compute it: for a short tail, 1 + erf has no digits left.
    """
    u, r = variable(0), variable(1)
    textbook = apply(op.EXP, r * (r / 2 - u)) * (1 + apply(op.ERF, (u - r) / math.sqrt(2)))
    is_textbook = _matches_at_probes(definition, textbook.evaluate(_PROBES))
    return textbook if is_textbook else definition.body


def _matches_at_probes(definition: Definition, values: Floats) -> bool:
    """Whether it has these values at the probes."""
    return len(definition.arguments) == 2 and np.allclose(
        definition.body.evaluate(_PROBES), values, atol=1e-6
    )
