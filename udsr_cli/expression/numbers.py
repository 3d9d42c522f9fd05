"""Simple numbers: small fractions, and their multiples of powers of π.

A constant that equals one counts as part of the form, and not as a fitted parameter.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

PI_POWERS = (0, 1, -1, 2, -2)
MAX_DENOMINATOR = 16
MAX_NUMERATOR = 128
MAX_WHOLE_NUMBER = 1000


class SimpleNumber(NamedTuple):
    """numerator / denominator · π^pi_power."""

    numerator: int
    denominator: int
    pi_power: int

    @property
    def value(self) -> float:
        return self.numerator * math.pi**self.pi_power / self.denominator

    @property
    def is_decimal(self) -> bool:
        """0.7 and 5.4 read better than 7/10 and 27/5."""
        return self.pi_power == 0 and self.denominator in (5, 10)

    @property
    def nats(self) -> float:
        """The description length, after AI Feynman's, with a surcharge for π and for division."""
        fraction = math.log((1 + abs(self.numerator)) * self.denominator)
        return fraction + 0.7 * (self.denominator > 1) + 1.5 * abs(self.pi_power)


def _tabulate() -> tuple[list[float], np.ndarray]:
    """The positive simple numbers in rising order: their values, and their fields."""
    grid = np.meshgrid(
        np.arange(1, MAX_WHOLE_NUMBER + 1), np.arange(1, MAX_DENOMINATOR + 1), PI_POWERS
    )
    p, q, k = (axis.ravel() for axis in grid)
    small = (p <= MAX_NUMERATOR) | ((q == 1) & (k == 0))
    p, q, k = p[small], q[small], k[small]
    values = p * np.pi**k / q
    order = np.argsort(values)
    order = order[np.gcd(p, q)[order] == 1]
    return values[order].tolist(), np.column_stack([p, q, k])[order]


_VALUES, _NUMBERS = _tabulate()


def simple_numbers_near(value: float, distance: float) -> list[SimpleNumber]:
    """The simple numbers of the same sign within `distance` of `value`."""
    low = bisect_left(_VALUES, abs(value) - distance)
    if low == len(_VALUES) or not _VALUES[low] < abs(value) + distance:
        return []
    high = bisect_left(_VALUES, abs(value) + distance, low)
    sign = -1 if value < 0 else 1
    return [SimpleNumber(sign * p, q, k) for p, q, k in _NUMBERS[low:high].tolist()]


def as_simple_number(value: float, slack: float = 4e-16) -> SimpleNumber | None:
    """The simple number that `value` is, to within rounding, if there is one."""
    found = simple_numbers_near(value, slack * abs(value))
    return found[0] if found else None
