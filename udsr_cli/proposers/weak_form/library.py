"""The terms from which rates are first sought: products of powers, and of the usual curves.

Their inner constants are only starts, from the states' own scales. A fit sets them free.
"""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.polynomial import monomial, monomials
from udsr_cli.fitting.periodogram import periodogram

_ONE = constant(1)
_NUDGE = 1 + 1e-7  # so that no start is a simple number, which would be held
_STEEP, _STEEPER = 3 * _NUDGE, 8 * _NUDGE  # Hill exponents, to be fitted
_WHOLE_POWERS = 3, 4, 5, 6, 8, 10
_PLACES = 0.1, 0.3, 0.6  # of a Hill term's middle, in the range of its state
_EXTREME = 1e28  # beyond this size, or below its inverse, those powers leave float64
_PEAKS = 3


def families(columns: dict[Formula, Floats]) -> dict[str, list[Formula]]:
    """By name, the plainest first. `columns` has the values of each input."""
    inputs = list(columns)
    powers = monomials(len(inputs), max(3, 6 - len(inputs)))
    return {
        "quadratic": [monomial(inputs, each) for each in powers if each.sum() <= 2],
        "polynomial": [monomial(inputs, each) for each in powers if each.sum() > 2],
        "sinusoids": list(_sinusoids(inputs)),
        "saturation": list(_saturations(columns)),
        "curves": list(_curves(columns)),
    }


def of_time(times: Floats, index: int, signals: Floats, inputs: list[Formula]) -> list[Formula]:
    """Trends, decays, and sinusoids at the strongest frequencies of each signal."""
    t, span, order = variable(index), float(np.ptp(times)), np.argsort(times)
    terms = [t, *(t * x for x in inputs)]
    terms += (apply(op.EXP, -k * _NUDGE / span * t) for k in (2, 8))
    even = np.linspace(times.min(), times.max(), len(times))
    for signal in signals:
        signal = np.interp(even, times[order], signal[order])
        signal = (signal - signal.mean()) * np.hanning(len(even))
        frequencies, power = periodogram(even - even[0], signal, even[1] - even[0], 16 * len(even))
        peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        for peak in peaks[np.argsort(-power[peaks])][:_PEAKS]:
            phase = float(frequencies[peak]) * _NUDGE * t
            sinusoids = apply(op.SIN, phase), apply(op.COS, phase)
            terms += [*sinusoids, *(each * x for each in sinusoids for x in inputs)]
    return terms


def _sinusoids(inputs: list[Formula]) -> Iterator[Formula]:
    """A state under a sine is taken for an angle in radians."""
    sinusoids = [apply(token, x) for x in inputs for token in (op.SIN, op.COS)]
    yield from sinusoids
    yield from (apply(t, x - y) for x, y in combinations(inputs, 2) for t in (op.SIN, op.COS))
    yield from (each * x for each, x in product(sinusoids, inputs))
    yield from (a * b for a, b in combinations_with_replacement(sinusoids, 2))


def _saturations(columns: dict[Formula, Floats]) -> Iterator[Formula]:
    """Michaelis and Menten's and Hill's, times a state."""
    inputs = list(columns)
    for x, values in columns.items():
        size = float(np.abs(values).max()) * _NUDGE
        for half, power in product((0.05 * size, 0.2 * size, 0.7 * size), (1, 2)):
            if power == 2 or values.min() > -half / 2:
                below = half**power + (x if power == 1 else apply(op.SQUARE, x))
                aboves = [_ONE, x, x * x][: power + 1]
                yield from (above / below for above in aboves)
                yield from (above * y / below for above in aboves for y in inputs if y != x)
        if 1 / _EXTREME < size < _EXTREME:
            yield from _hills(x, float(values.min()), size, inputs)


def _hills(x: Formula, low: float, size: float, inputs: list[Formula]) -> Iterator[Formula]:
    for place in _PLACES if low >= 0 else ():
        half = low + place * (size - low)
        repression, activation = _hill(x, half, _STEEP)
        yield from (y * repression for y in (_ONE, *inputs))
        yield from (y * activation for y in (_ONE, *inputs) if y != x)
        yield from _hill(x, half, _STEEPER)
    # A path that touches 0 may be fitted just below it, where only whole powers are defined.
    if -0.1 * size < low < 1e-6 * size:
        for place, power in product(_PLACES, _WHOLE_POWERS):
            yield from _hill(x, place * size, power)


def _hill(x: Formula, half: float, power: float) -> list[Formula]:
    """Repression and activation, in `half` itself: its power changes too fast with the exponent."""
    middle = constant(half) ** power
    return [above / (middle + x**power) for above in (middle, x**power)]


def _curves(columns: dict[Formula, Floats]) -> Iterator[Formula]:
    inputs = list(columns)
    for x, values in columns.items():
        low, high = float(values.min()), float(values.max())
        rate = _NUDGE / (high - low)
        curves = [apply(op.EXP, k * rate * x) for k in (-5, -1.5, 1.5, 5)]
        curves.append(x * apply(op.SQRT, apply(op.SQUARE, x)) if low < 0 < high else _ONE / x)
        if low > 0:
            curves += [apply(op.LOG, x), apply(op.SQRT, x), x ** (1.5 * _NUDGE)]
        yield from curves
        yield from (curve * y for curve in curves for y in inputs)
        for place, steepness in product((0.2, 0.5, 0.8), (-4, 4, -12, 12)):
            middle = low + place * (high - low) * _NUDGE
            yield _ONE / (1 + apply(op.EXP, steepness * rate * x - steepness * rate * middle))
