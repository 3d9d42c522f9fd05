"""Gradient matching: constants whose rates agree with the data's changes, with no integration.

Each interval's change is compared with the rate at its middle. The difference is divided by the
standard deviation that the measurements' noise gives it (Sampson's distance), so a fast reaction
near its equilibrium does not outweigh the rest.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.magnitudes import draw_magnitudes
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.variances import first_guess
from udsr_cli.expression.formula import Floats

# A constant is fitted as the asinh of its ratio to this share of its start: as a logarithm would
# be, over any number of decades, but free to change its sign.
_LINEAR_BELOW = 0.01
# The standard deviation of a weak prior on that, which keeps an undetermined constant finite.
_PRIOR_SPREAD = 5.0
_EVALUATIONS = 40
_DRAWS = 48
_OPTIMA = 8
_SAME = 0.1  # optima whose constants all differ by less than this share are one
_UNDEFINED = 1e8  # the residual where the equations have no value


def matched_starts(
    system: System, grid: Grid, rng: np.random.Generator, given: Mapping[str, float]
) -> Iterator[System]:
    """The distinct optima from many random starts, the best first. `given` constants stay.

    Most constants are positive, and one that changes its sign can put a pole among the data. So
    every second start keeps its signs.
    """
    matching = GradientMatching(system, grid, given)
    found = [matching.fit(matching.draw(rng), keep_signs=k % 2 == 0) for k in range(_DRAWS)]
    kept: list[Floats] = []
    # The best with its signs kept comes early, however many others match better.
    signed = min(found[::2], key=lambda each: each[1])
    best, *rest = sorted(found, key=lambda each: each[1])
    for values, _ in (best, signed, *rest):
        if len(kept) < _OPTIMA and not any(np.allclose(values, k, _SAME, 0) for k in kept):
            kept.append(values)
            yield system.with_values(values.tolist())


class GradientMatching:
    """One form on one grid. Constants in `given` keep those values."""

    def __init__(self, system: System, grid: Grid, given: Mapping[str, float]) -> None:
        self._system, self._grid, self._flow = system, grid, Flow(system, grid)
        self._given = np.array([given.get(name, np.nan) for name in system.joint.names])
        following = np.roll(grid.rough, -1, axis=0)
        self._middles = (grid.rough + following) / 2
        self._seeded = self._flow.seeded(self._middles)
        self._intervals = grid.spans > 0
        self._slopes = (following - grid.rough)[self._intervals] / grid.spans[self._intervals, None]
        noise = first_guess(grid)._replace(process_noise=np.zeros(grid.width)).uncertainty(grid)
        self._noise = (noise + np.roll(noise, -1, axis=0))[self._intervals]
        self._slope_noise = self._noise / grid.spans[self._intervals, None] ** 2

    def draw(self, rng: np.random.Generator) -> Floats:
        """Constants within their bounds that balance the equations, at one time or on average."""
        grid = self._grid
        interval = int(rng.integers(len(self._slopes))) if rng.random() < 0.5 else None
        inputs = _sizes(grid.inputs(self._middles)[self._intervals], interval)
        rates = _sizes(self._slopes[:, -grid.equations :], interval)
        sizes = draw_magnitudes(self._system, inputs, rates, rng)
        low, high = self._system.joint.box
        values = np.where(high > 0, sizes, -sizes).clip(low, high)
        return np.where(np.isnan(self._given), values, self._given)

    def typical_sizes(self, rng: np.random.Generator) -> Floats:
        return np.asarray(np.median([np.abs(self.draw(rng)) for _ in range(_DRAWS)], axis=0))

    def fit(self, start: Floats, keep_signs: bool) -> tuple[Floats, float]:
        """The nearest optimum, and half its sum of squares."""
        from scipy.optimize import least_squares

        low, high = self._system.joint.box
        if keep_signs:
            low = np.where(start > 0, np.maximum(low, 0), low)
            high = np.where(start < 0, np.minimum(high, 0), high)
        free = np.isnan(self._given) & (low < high)
        units = _LINEAR_BELOW * np.maximum(np.abs(start[free]), 1e-200)
        first, lowest, highest = np.arcsinh(np.array([start, low, high])[:, free] / units)

        def values_of(coordinates: Floats) -> Floats:
            values = start.copy()
            values[free] = units * np.sinh(coordinates)
            return values.clip(low, high)

        def residuals(coordinates: Floats) -> Floats:
            prior = (coordinates - first) / _PRIOR_SPREAD
            return np.concatenate([self._residuals(values_of(coordinates)), prior])

        if not free.any():
            return start, float(np.square(self._residuals(start)).sum() / 2)
        bounds = lowest, highest
        found = least_squares(residuals, first, bounds=bounds, ftol=1e-4, max_nfev=_EVALUATIONS)
        values = values_of(found.x)
        return values, float(np.square(self._residuals(values)).sum() / 2)

    def _residuals(self, values: Floats) -> Floats:
        found = self._flow.rates(values, self._seeded, 0.5, self._grid)[self._intervals]
        variances = self._slope_noise + np.einsum("kji,kj->ki", found[:, 1:] ** 2, self._noise) / 4
        residuals = ((self._slopes - found[:, 0]) / np.sqrt(variances))[:, -self._grid.equations :]
        return np.where(np.abs(residuals) < _UNDEFINED, residuals, _UNDEFINED).ravel()


def _sizes(table: Floats, row: int | None) -> Floats:
    """The row's absolute values. For a 0, or with no row, the column's mean stands in."""
    sizes = np.abs(table)
    typical = np.where(sizes.any(axis=0), sizes.mean(axis=0), 1.0)
    return typical if row is None else np.where(sizes[row] > 0, sizes[row], typical)
