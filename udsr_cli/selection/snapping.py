"""The snaps and ties of a curve's or a system's parameters, and what each is expected to gain.

A snap sets a parameter to 0 or a simple number, and a tie makes two parameters one. Either saves
a share of the Occam factor, and loses likelihood by the square of the move in standard errors.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.numbers import MAX_WHOLE_NUMBER, simple_numbers_near
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.models.curve import Curve, exponents
from udsr_cli.selection.bound import NODE_NATS
from udsr_cli.selection.prior import simple_nats
from udsr_cli.tuning import CONSTANT_RANGE

_DEVIATIONS = 5.0  # within which simple numbers are looked for


class Snapping:
    """Gains are in nats. They are only estimates, so that the hopeless moves are never scored."""

    def __init__(self, model: Curve, covariance: Covariance) -> None:
        self.values, self.errors = model.values, covariance.errors
        self.covariance = covariance.matrix
        self.is_exponent = np.take(exponents(model.formula), model.firsts)
        # About what each parameter adds to the Occam factor.
        self.worth = np.log(math.e + CONSTANT_RANGE * np.abs(self.values) / self.errors)
        self._roles = model.roles

    def snaps(self, k: int, price: float = 0.0) -> list[tuple[float, float]]:
        """Gains and targets for parameter k, the best first. Any target but 0 pays the `price`."""
        value = float(self.values[k])
        prices = {0.0: -2 * NODE_NATS, math.copysign(1, value): price}
        for number in _near(value, self.errors[k], self.is_exponent[k]):
            prices.setdefault(number, price + simple_nats(number))
        if self._roles[k] == "phase":  # quarter turns only swap sine, cosine and their signs
            prices.setdefault(round(value / (math.pi / 2)) * math.pi / 2, -2 * NODE_NATS)
        targets, nats = np.array(list(prices.items())).T
        gains = self.worth[k] - nats - lost_nats(value - targets, self.errors[k])
        return sorted(zip(gains.tolist(), targets.tolist(), strict=True), reverse=True)

    def ties(self) -> Iterator[tuple[float, int, int, float]]:
        """Each gain, j, k and sign for which the less certain parameter j may be sign × k."""
        values, covariance = self.values, self.covariance
        for j, k in combinations(np.argsort(self.worth).tolist(), 2):
            if self.is_exponent[j] == self.is_exponent[k]:
                sign = math.copysign(1, values[j] * values[k])
                error = np.sqrt(covariance[j, j] + covariance[k, k] - 2 * sign * covariance[j, k])
                loss = lost_nats(values[j] - sign * values[k], error)
                yield float(self.worth[j] - NODE_NATS - loss), j, k, sign


def lost_nats(distances: Floats, errors: Floats) -> Floats:
    """The likelihood that estimates with these standard errors lose by moving that far."""
    return np.asarray(np.fmin(np.abs(distances) / (errors + 1e-300), 1e9) ** 2 / 2)


def _near(value: float, error: float, exponent: bool) -> list[float]:
    """Simple numbers in reach. Where hundreds are, the plainest will do."""
    if not abs(value) < MAX_WHOLE_NUMBER:
        return []
    reach = _DEVIATIONS * error
    if reach > 0.01 * abs(value):
        return [round(q * value) / q for q in (1, 2, 3)]
    numbers = sorted(simple_numbers_near(value, reach), key=lambda number: number.nats)
    return [n.value for n in numbers[:4] if not (n.is_decimal or (exponent and n.pi_power))]
