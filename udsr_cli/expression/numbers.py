"""Constants that have a closed form: small fractions, and their multiples of powers of π."""

import math
from functools import lru_cache
from typing import NamedTuple

PI_POWERS = (0, 1, -1, 2, -2)
MAX_DENOMINATOR = 16
MAX_NUMERATOR = 1000


class SimpleNumber(NamedTuple):
    """numerator / denominator · π^pi_power."""

    numerator: int
    denominator: int
    pi_power: int

    @property
    def value(self) -> float:
        return self.numerator * math.pi**self.pi_power / self.denominator

    @property
    def nats(self) -> float:
        """The description length, after AI Feynman's, with a surcharge for π and for division."""
        fraction = math.log((1 + abs(self.numerator)) * self.denominator)
        return fraction + 0.7 * (self.denominator > 1) + 1.5 * abs(self.pi_power)


def simple_numbers_near(value: float, distance: float) -> list[SimpleNumber]:
    """For each denominator and power of π, the closest simple number if within `distance`."""
    found = []
    for pi_power in PI_POWERS:
        unit = math.pi**pi_power
        for denominator in range(1, MAX_DENOMINATOR + 1):
            scaled = value * denominator / unit
            if not 0.5 < abs(scaled) <= MAX_NUMERATOR:
                continue
            numerator = round(scaled)
            close = abs(scaled - numerator) * unit <= distance * denominator
            if close and math.gcd(numerator, denominator) == 1:
                found.append(SimpleNumber(numerator, denominator, pi_power))
    return found


@lru_cache(maxsize=4096)
def as_simple_number(value: float) -> SimpleNumber | None:
    """The simple number that `value` is, to within rounding, if there is one."""
    found = simple_numbers_near(value, 4e-16 * abs(value))
    return found[0] if found else None
