"""Rounding estimated exponents and coefficients to simple numbers, where their errors allow it.

They come in whole arrays from a surrogate's gradients, before there is a formula to snap and score.
So the choice here is final, and is among a few numbers only.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import SimpleNumber
from udsr_cli.expression.terms import total
from udsr_cli.selection.snapping import lost_nats

# For some values, the simple numbers that each may be (in a new last axis) and their costs in nats.
Rounding = Callable[[Floats], tuple[Floats, Floats]]

_REAL_COST = 8.0  # in nats, of a value that is no simple number
_FRACTIONS = sorted({Fraction(p, q) for q in (1, 2, 3, 4) for p in range(-8, 9)})
_FRACTION_VALUES = np.array(_FRACTIONS, dtype=float)
_FRACTION_COSTS = np.array([SimpleNumber(f.numerator, f.denominator, 0).nats for f in _FRACTIONS])


def small_fractions(values: Floats) -> tuple[Floats, Floats]:
    """The `Rounding` of exponents."""
    return np.broadcast_to(_FRACTION_VALUES, (*values.shape, len(_FRACTIONS))), _FRACTION_COSTS


def round_factors(values: Floats) -> tuple[Floats, Floats]:
    """That of coefficients: to small fractions, or to a power of ten from a unit's prefix."""
    fractions, costs = small_fractions(values)
    decade = np.sign(values) * 10.0 ** np.round(np.log10(np.abs(values) + 1e-300))
    return np.concatenate([fractions, decade[..., None]], axis=-1), np.r_[costs, 2.0]


def simplest(values: Floats, deviations: Floats, rounding: Rounding) -> tuple[Floats, Floats]:
    """Each value as the simple number that explains it best, if any does, and its cost."""
    candidates, costs = rounding(values)
    scores = costs + lost_nats(candidates - values[..., None], deviations[..., None])
    choice = scores.argmin(axis=-1)
    rounded = np.take_along_axis(candidates, choice[..., None], axis=-1)[..., 0]
    real = scores.min(axis=-1) > _REAL_COST
    return np.where(real, values, rounded), np.where(real, _REAL_COST, costs[choice])


def is_simple(costs: Floats) -> bool:
    """Whether `simplest` has rounded every value."""
    return bool((costs < _REAL_COST).all())


def linear_combination(pairs: Iterable[tuple[float, Formula]]) -> Formula:
    """The sum of each coefficient times its term, with no factor of 0 or 1 written out."""
    return total(term if c == 1 else float(c) * term for c, term in pairs if c)
