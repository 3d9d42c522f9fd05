"""The domain: the box of inputs over which shape constraints hold, and points that cover it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

# Towards an infinite end, points reach this many times the width of the data.
_FARTHEST = 1e6
_QUANTILES = 33  # of each input


@dataclass(frozen=True, eq=False)
class Domain:
    lows: Floats
    highs: Floats
    quantiles: Floats  # of the data: levels × inputs

    @staticmethod
    def around(X: Floats, given: Mapping[int, Sequence[float]]) -> Domain:
        """The data's ranges, but for the inputs whose ends are given."""
        quantiles = np.quantile(X, np.linspace(0, 1, _QUANTILES), axis=0)
        ends = np.array([given.get(i, quantiles[[0, -1], i]) for i in range(X.shape[1])], float)
        return Domain(ends[:, 0], ends[:, 1], quantiles.clip(ends[:, 0], ends[:, 1]))

    @property
    def widths(self) -> Floats:
        """For each input, the length over which a formula may be expected to change."""
        widths = self.quantiles[-1] - self.quantiles[0]
        whole = np.minimum(self.highs - self.lows, np.maximum(np.abs(self.quantiles[0]), 1))
        return np.where(widths > 0, widths, np.where(whole > 0, whole, 1.0))

    def holds(self, X: Floats) -> np.ndarray:
        """For each row, whether it lies in the box."""
        return np.asarray(((self.lows <= X) & (self.highs >= X)).all(axis=1))

    def at(self, shares: Floats, to_infinity: bool = False) -> Floats:
        """From the unit cube: evenly near the data, and in growing steps far from them."""
        centre, widths = (self.quantiles[0] + self.quantiles[-1]) / 2, self.widths
        ends = np.array([self.lows, self.highs])
        near = np.where(np.isinf(ends), centre + np.sign(ends) * _FARTHEST * widths, ends)
        first, last = np.arcsinh((near - centre) / widths)
        points = (centre + widths * np.sinh(first + shares * (last - first))).clip(*near)
        low, high = ends if to_infinity else near
        return np.where(shares == 0, low, np.where(shares == 1, high, points))

    def lines(self, index: int, count: int, steps: int) -> Floats:
        """Lines × points × inputs. They run along that input, and half of them lie on faces."""
        shares = np.random.default_rng(index).random((count, len(self.lows)))
        shares[::2] = (3 * shares[::2] - 1).clip(0, 1)
        # A shape is most often lost at an end, so the slope there gets a short step of its own.
        even = self.at(np.r_[np.linspace(0, 1, steps), 1e-5, 1 - 1e-5][:, None])[:, index]
        along = np.union1d(even, self.quantiles[:: max(2 * _QUANTILES // steps, 1), index])
        points = np.repeat(self.at(shares)[:, None], len(along), axis=1)
        points[:, :, index] = along
        return points


def check_ends(domain: Mapping[str, Sequence[float]]) -> None:
    """Raises UsageError unless the key `domain` gives each input two ends, in rising order."""
    for name, ends in domain.items():
        if len(ends) != 2 or np.isnan(ends).any():
            raise UsageError(f"domain needs two ends for {name!r}, as in {{x: [0, 100]}}.")
        if not ends[0] < ends[1]:
            raise UsageError(
                f"The domain of {name!r} runs from {ends[0]:g} to {ends[1]:g}. "
                "Its first end must be the lower."
            )
