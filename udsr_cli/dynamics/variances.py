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
# Noise is rough. More than this many times the data's roughness would hide a poor fit.
_MOST_NOISE = 4.0


class Variances(NamedTuple):
    """For each state. That of a measurement is absolute + relative·state²."""

    absolute: Floats
    relative: Floats
    process_noise: Floats  # in a unit of time. All 0 where the equations hold exactly

    @property
    def has_process_noise(self) -> bool:
        return bool(self.process_noise.any())

    def noise(self, grid: Grid) -> Floats:
        return self.absolute + self.relative * grid.squares

    def uncertainty(self, grid: Grid) -> Floats:
        """Nodes × states: the variance that a node adds. A velocity's follows from its state's."""
        total = self.noise(grid) + self.process_noise * grid.step
        if grid.order == 2:
            states, velocities = np.split(total, 2, axis=1)
            states = states + velocities * grid.step**2
            total = np.hstack([states, states / grid.step**2])
        return total

    def filter(self, grid: Grid, transitions: Floats) -> tuple[Filter, float]:
        """With the nats by which its starts have to be narrower than the states' spread."""
        opening = np.minimum(grid.scales**2, _RANGE / 100 * self.uncertainty(grid))
        process = self.process_noise + (grid.floors / 10) ** 2 / grid.step
        if grid.absent is not None:
            transitions = transitions * ~grid.absent[:, None, :]
        noise = self.noise(grid)
        made = Filter(transitions, grid.first, grid.seen, grid.spans, noise, process, opening)
        return made, float(np.log(grid.scales**2 / opening[grid.first]).sum()) / 2

    def updated(self, grid: Grid, smoothed: Smoothed, fitted: int) -> Variances:
        """A step up the likelihood: each grows by its pulls' squares over what they should be."""
        spare = max(grid.count - fitted, 1) / grid.count

        def ratio(pulls: Floats, weights: Floats, shape: Floats | float) -> Floats:
            return (shape * pulls**2).sum(0) / np.maximum(spare * (shape * weights).sum(0), 1e-300)

        noise = smoothed.noise_pulls, smoothed.noise_weights
        absolute = self.absolute * ratio(*noise, 1.0)
        relative = self.relative * ratio(*noise, grid.squares)
        growth = ratio(smoothed.process_pulls, smoothed.process_weights, grid.spans[:, None])
        process = self.process_noise * growth
        return Variances(absolute, relative, process).bounded(grid, self.has_process_noise)

    def bounded(self, grid: Grid, process_noise: bool) -> Variances:
        """The nearest variances that the filter can work with, with process noise or none."""
        absolute, relative, process = self
        if grid.caps_noise:
            absolute = np.minimum(absolute, _MOST_NOISE * grid.roughness.mean)
            relative = np.minimum(relative, _MOST_NOISE * grid.roughness.relative)
        size, unit, count = grid.mean_squares, grid.scales**2, grid.equations
        total = absolute + relative * size
        least = unit * float(((total + process * grid.step) / unit).max()) / _RANGE
        # What the highest derivative's process noise adds to a measurement, for a variance of 1.
        reach = grid.step ** (2 * grid.order - 1)
        process = np.zeros_like(process)
        if process_noise:
            faint = _SEED * total[:count] / len(grid) ** (2 * grid.order)
            lowest = (faint + least[:count]) / reach
            process[-count:] = np.maximum(self.process_noise[-count:], lowest)
            least[:count] += _SEED * process[-count:] * reach
        absolute = np.maximum(absolute, np.maximum(least, grid.floors**2) + _SEED**2 * total)
        relative = np.maximum(relative, _SEED * total / size)
        if grid.loss == "absolute":
            relative = np.zeros_like(relative)
        elif grid.loss == "relative":
            absolute = np.maximum(least, grid.floors**2) + _SEED**2 * relative * size
        absolute[count:] = relative[count:] = 0
        return Variances(absolute, relative, process)


def first_guess(grid: Grid) -> Variances:
    """Noise of both kinds, and all other change as process noise."""
    _, absolute, relative = grid.roughness
    changes = np.diff(grid.rough, axis=0)[~grid.first[1:]]
    process = np.mean(changes**2, axis=0) / grid.step
    return Variances(absolute / 2, relative / 2, process).bounded(grid, True)
