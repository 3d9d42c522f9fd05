"""Interval arithmetic: bounds on a formula's values over boxes, whose ends may be infinite.

Ends are rounded as the formula's own values are, so the bounds hold for what `evaluate` gives, and
1/(1 + exp(x)) stays within [0, 1].
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula

_GAMMA_TURN, _LEAST_GAMMA = 1.4616321449683623, 0.885603194410888


class Interval(NamedTuple):
    """Each field is one value, or an array with one for each box."""

    low: Any
    high: Any
    # Whether the box may hold a pole, or points beyond the reach of a root or a logarithm.
    broken: Any = False


@np.errstate(all="ignore")
def enclose_each(formula: Formula, lows: Floats, highs: Floats) -> Interval:
    """Bounds on the formula's value over each box. `lows` and `highs` are boxes × inputs."""
    # A derivative repeats its parts many times, so each distinct part is numbered and done once.
    places: dict[tuple, int] = {}
    found: list[Interval] = []

    def place(key: tuple, work: Callable[[], Interval]) -> int:
        if key not in places:
            places[key] = len(found)
            found.append(work())
        return places[key]

    root = formula.written_out().fold(
        lambda i: place(("input", i), lambda: Interval(lows[:, i], highs[:, i])),
        lambda c: place(("number", c), lambda: Interval(np.float64(c), np.float64(c))),
        lambda token, *at: place((token, *at), lambda: _apply(token, *(found[k] for k in at))),
    )
    low, high, broken = (np.broadcast_to(field, len(lows)) for field in found[root])
    return Interval(np.where(broken, -np.inf, low), np.where(broken, np.inf, high), broken)


def _apply(token: int, *arguments: Interval) -> Interval:
    rule = _RULES.get(token) or partial(_corners, op.OPERATORS[token].value)
    low, high, broken = rule(*arguments)
    for argument in arguments:
        broken = broken | argument.broken
    # An end such as inf - inf says nothing.
    return Interval(np.fmax(low, -np.inf), np.fmin(high, np.inf), broken)


def _corners(function: Callable[..., Any], a: Interval, b: Interval | None = None) -> Interval:
    """For a function that is monotonic in each argument while the other is held."""
    if b is None:
        ends = function(a.low, None), function(a.high, None)
        return Interval(np.minimum(*ends), np.maximum(*ends), np.isnan(ends[0]) | np.isnan(ends[1]))
    # Where a corner is 0*inf or 0/0, its neighbours bound all that lies near it.
    values = [function(u, v) for u in (a.low, a.high) for v in (b.low, b.high)]
    return Interval(reduce(np.fmin, values), reduce(np.fmax, values))


def _divide(a: Interval, b: Interval) -> Interval:
    """A divisor may end at zero, as exp(x) does. That zero gets the sign of the rest."""
    b = Interval(b.low + 0.0, np.where(b.high == 0, -0.0, b.high))
    low, high, _ = _corners(np.divide, a, b)
    return Interval(low, high, (b.low < 0) & (b.high > 0) | (b.low == 0) & (b.high == 0))


def _absolute(a: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(a.low, -a.high), 0.0), np.maximum(-a.low, a.high))


def _even(token: int, a: Interval) -> Interval:
    return _corners(op.OPERATORS[token].value, _absolute(a))


def _power(a: Interval, b: Interval) -> Interval:
    if np.ndim(b.low) or b.low != b.high or b.low % 1:
        low, high, _ = _corners(np.power, Interval(a.low + 0.0, a.high + 0.0), b)
        return Interval(low, high, a.low < 0)
    has_pole = (b.low < 0) & (a.low < 0) & (a.high > 0)
    if b.low % 2 == 0:
        a = _absolute(a)
    else:
        a = Interval(a.low + 0.0, np.where((a.high == 0) & (a.low < 0), -0.0, a.high))
    return _corners(np.power, a, b)._replace(broken=has_pole)


def _meets(a: Interval, point: float, period: float) -> Any:
    """Whether it may hold the point plus a whole number of periods."""
    low, high = (a.low - point) / period, (a.high - point) / period
    return ~(np.ceil(low - 1e-15 * np.abs(low)) > high + 1e-15 * np.abs(high))


def _sinusoid(token: int, peak: float, a: Interval) -> Interval:
    low, high, _ = _corners(op.OPERATORS[token].value, a)
    return Interval(
        np.where(_meets(a, peak + math.pi, math.tau), -1.0, low),
        np.where(_meets(a, peak, math.tau), 1.0, high),
    )


def _gamma(a: Interval) -> Interval:
    """Between two poles its size is convex, so the largest is at an end."""
    low, high, _ = _corners(op.OPERATORS[op.GAMMA].value, Interval(a.low + 0.0, a.high))
    dips = (a.low < _GAMMA_TURN) & (a.high > _GAMMA_TURN)
    low = np.where(a.low < 0, np.minimum(low, 0), np.where(dips, _LEAST_GAMMA, low))
    return Interval(low, np.maximum(high, 0), (a.low < 0) & (np.ceil(a.low) <= a.high))


# Any other operator is monotonic.
_RULES: dict[int, Callable[..., Interval]] = {
    op.ADD: lambda a, b: Interval(a.low + b.low, a.high + b.high),
    op.SUB: lambda a, b: Interval(a.low - b.high, a.high - b.low),
    op.DIV: _divide,
    op.POW: _power,
    op.RECIPROCAL: partial(_divide, Interval(1.0, 1.0)),
    op.SQUARE: partial(_even, op.SQUARE),
    op.COSH: partial(_even, op.COSH),
    op.ABS: _absolute,
    op.GAMMA: _gamma,
    op.SIN: partial(_sinusoid, op.SIN, math.pi / 2),
    op.COS: partial(_sinusoid, op.COS, 0.0),
    op.TAN: lambda a: Interval(np.tan(a.low), np.tan(a.high), _meets(a, math.pi / 2, math.pi)),
}
