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
    """The variances of each state. That of a measurement is absolute + relative·state².

    A hidden state has none: it follows its equation exactly.
    """

    absolute: Floats
    relative: Floats
    process_noise: Floats  # in a unit of time. All 0 where the equations hold exactly

    @property
    def has_process_noise(self) -> bool:
        return bool(self.process_noise.any())

    def noise(self, grid: Grid) -> Floats:
        return self.absolute + self.relative * grid.squares

    def uncertainty(self, grid: Grid) -> Floats:
        """Nodes × states: the variance that a node adds. A velocity's follows from its state's.

        A hidden state counts as precise, for its spread, as the best of the measured ones.
        """
        total = self.noise(grid) + self.process_noise * grid.step
        if grid.hidden is not None:
            shares = (total / grid.scales**2)[:, grid.measured].min(axis=1, keepdims=True)
            hidden = np.flatnonzero(grid.hidden[: grid.equations])
            total[:, hidden] = shares * grid.scales[hidden] ** 2
        if grid.order == 2:
            states, velocities = np.split(total, 2, axis=1)
            states = states + velocities * grid.step**2
            total = np.hstack([states, states / grid.step**2])
        return total

    def filter(
        self, grid: Grid, transitions: Floats, hold_hidden: bool = False
    ) -> tuple[Filter, float]:
        """The Kalman filter, and the nats by which its starts are narrower than the states' spread.

        A hidden state has no spread to compare with. With one, the nats take out the starts' Occam
        factor, so that fits which differ only in hidden states are as likely. With `hold_hidden`,
        those states' starts stay as they are.
        """
        widest = _RANGE / 100 * self.uncertainty(grid)
        opening = np.minimum(grid.scales**2, widest)
        narrowing = np.log(grid.scales**2 / opening[grid.first])
        if grid.hidden is not None:
            own = 0 if hold_hidden else np.minimum(grid.mean_squares, widest)
            opening = np.where(grid.hidden, own, opening)
        if grid.known is not None:
            opening[grid.known] = 0
            narrowing[grid.known[grid.first]] = 0
        process = self.process_noise + (grid.floors / 10) ** 2 / grid.step
        if grid.absent is not None:
            transitions = transitions * ~grid.absent[:, None, :]
        chain = transitions, grid.first, grid.seen, grid.spans, self.noise(grid), process
        made, nats = Filter(*chain, opening), float(narrowing.sum()) / 2
        if grid.hidden is not None and not hold_hidden:
            nats = float(np.log(Filter(*chain, 0 * opening).deviations / made.deviations).sum())
        return made, nats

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
        if grid.hidden is not None:
            absolute[grid.hidden] = relative[grid.hidden] = process[grid.hidden] = 0
        return Variances(absolute, relative, process)


def first_guess(grid: Grid) -> Variances:
    """Noise of both kinds, and all other change as process noise."""
    _, absolute, relative = grid.roughness
    changes = np.diff(grid.rough, axis=0)[~grid.first[1:]]
    process = np.mean(changes**2, axis=0) / grid.step
    return Variances(absolute / 2, relative / 2, process).bounded(grid, True)
