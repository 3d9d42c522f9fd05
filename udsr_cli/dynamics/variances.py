"""The noise of a series: of each state's measurements, and of its rate between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.kalman import Filter, Smoothed
from udsr_cli.expression.formula import Floats

# Variances further apart than this leave the filter no digits.
_RANGE = 1e10
# A part of the noise keeps this share of the rest, so that it can grow again.
_SEED = 1e-3
# Noise is rough. More than this many times the data's roughness would hide a misfit.
_MOST_NOISE = 4.0


class Variances(NamedTuple):
    """For each state. A measurement's is absolute + relative·state². Drift's is for each time."""

    absolute: Floats
    relative: Floats
    drift: Floats  # all 0 where the equations are taken to hold exactly

    @property
    def drifts(self) -> bool:
        return bool(self.drift.any())

    def noise(self, grid: Grid) -> Floats:
        return self.absolute + self.relative * grid.squares

    def uncertainty(self, grid: Grid) -> Floats:
        """Nodes × states: the variance that a node adds. A velocity's follows from its state's."""
        total = self.noise(grid) + self.drift * grid.step
        if grid.order == 2:
            states, velocities = np.split(total, 2, axis=1)
            states = states + velocities * grid.step**2
            total = np.hstack([states, states / grid.step**2])
        return total

    def filter(self, grid: Grid, transitions: Floats) -> tuple[Filter, float]:
        """With the nats by which its starts have to be narrower than the states' spread."""
        opening = np.minimum(grid.scales**2, _RANGE / 100 * self.uncertainty(grid))
        drift = self.drift + (grid.floors / 10) ** 2 / grid.step
        if grid.absent is not None:
            transitions = transitions * ~grid.absent[:, None, :]
        made = Filter(
            transitions, grid.first, grid.seen, grid.spans, self.noise(grid), drift, opening
        )
        return made, float(np.log(grid.scales**2 / opening[grid.first]).sum()) / 2

    def updated(self, grid: Grid, smoothed: Smoothed, fitted: int) -> Variances:
        """A step up the likelihood: each grows by its pulls' squares over what they should be."""
        spare = max(grid.count - fitted, 1) / grid.count

        def ratio(pulls: Floats, weights: Floats, shape: Floats | float) -> Floats:
            return (shape * pulls**2).sum(0) / np.maximum(spare * (shape * weights).sum(0), 1e-300)

        noise = smoothed.noise_pulls, smoothed.noise_weights
        absolute = self.absolute * ratio(*noise, 1.0)
        relative = self.relative * ratio(*noise, grid.squares)
        drift = self.drift * ratio(
            smoothed.drift_pulls, smoothed.drift_weights, grid.spans[:, None]
        )
        return Variances(absolute, relative, drift).bounded(grid, self.drifts)

    def bounded(self, grid: Grid, drifts: bool) -> Variances:
        absolute, relative, drift = self
        if grid.caps_noise:
            absolute = np.minimum(absolute, _MOST_NOISE * grid.roughness[0])
            relative = np.minimum(relative, _MOST_NOISE * grid.roughness[2])
        size, unit, count = grid.mean_squares, grid.scales**2, grid.equations
        total = absolute + relative * size
        least = unit * float(((total + drift * grid.step) / unit).max()) / _RANGE
        # What the highest derivative's drift adds to a measurement, for a variance of 1.
        reach = grid.step ** (2 * grid.order - 1)
        drift = np.zeros_like(drift)
        if drifts:
            faint = _SEED * total[:count] / len(grid) ** (2 * grid.order)
            drift[-count:] = np.maximum(self.drift[-count:], (faint + least[:count]) / reach)
            least[:count] += _SEED * drift[-count:] * reach
        absolute = np.maximum(absolute, np.maximum(least, grid.floors**2) + _SEED**2 * total)
        relative = np.maximum(relative, _SEED * total / size)
        if grid.loss == "absolute":
            relative = np.zeros_like(relative)
        elif grid.loss == "relative":
            absolute = np.maximum(least, grid.floors**2) + _SEED**2 * relative * size
        absolute[count:] = relative[count:] = 0
        return Variances(absolute, relative, drift)


def first_guess(grid: Grid) -> Variances:
    """Noise of both kinds, and all other change as drift."""
    _, absolute, relative = grid.roughness
    changes = np.diff(grid.rough, axis=0)[~grid.first[1:]]
    drift = np.mean(changes**2, axis=0) / grid.step
    return Variances(absolute / 2, relative / 2, drift).bounded(grid, True)
