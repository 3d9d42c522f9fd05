"""A smooth surrogate fitted to a problem, with what every test reads: its gradients and error."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows, keeps_sign
from udsr_cli.proposers.simplify.kernel_ridge import fit_kernel, typical
from udsr_cli.proposers.simplify.settings import SimplifySettings

_MAX_HELD_ROWS = 400
_GRADIENT_ROWS = 1000


class Surrogate(Protocol):
    def predict(self, X: Floats) -> Floats: ...
    def gradient(self, X: Floats) -> Floats: ...


@dataclass(frozen=True)
class FittedSurrogate:
    problem: Problem
    surrogate: Surrogate
    held: Rows  # training rows that the surrogate was not fitted to

    @cached_property
    def error(self) -> float:
        """The typical held-out error relative to the target, which no prefactor changes."""
        return self.error_of(self.surrogate.predict(self.held.X))

    @cached_property
    def unexplained(self) -> float:
        """The error as a share of a constant's: near 1 if the surrogate has learnt nothing."""
        return self.error / self.error_of(np.full(len(self.held), np.median(self.held.y)))

    def error_of(self, prediction: Floats, among: slice | np.ndarray = slice(None)) -> float:
        """The measure of `error`, for another prediction of the held-out rows `among`."""
        y = self.held.y[among]
        return typical(y - prediction) / typical(y)

    @cached_property
    def X(self) -> Floats:
        """The rows at which `slopes` are taken: real ones, so correlated inputs do no harm."""
        return self.problem.train.X[:_GRADIENT_ROWS]

    def covers(self, X: Floats) -> np.ndarray:
        """Which rows lie within the table's ranges, where the surrogate can be trusted."""
        whole = self.problem.train.X
        return ((whole.min(axis=0) <= X) & (whole.max(axis=0) >= X)).all(axis=1)

    def reach(self, X: Floats) -> Floats:
        """For each row and input, a fair step: its deviation, or less where it spans decades."""
        relative = self.log_spreads * np.abs(X)
        return np.where(relative > 0, np.minimum(relative, self.X.std(axis=0)), self.X.std(axis=0))

    @cached_property
    def log_spreads(self) -> Floats:
        """The deviation of each input's logarithm; 0 if the input changes sign."""
        return np.log(np.abs(np.where(keeps_sign(self.X), self.X, 1))).std(axis=0)

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The value and the gradient on each row, both times its weight."""
        values, gradients, weights = self._local_fit
        return values * weights, gradients * weights[:, None]

    def effect(self, index: int) -> float:
        """The target's relative change with an input: by its slope, or by shuffling it if less.

        The slope means nothing for an input of two values, nor shuffling for correlated inputs.
        """
        values, gradients, weights = self._local_fit
        shuffled = self.X.copy()
        shuffled[:, index] = np.roll(shuffled[:, index], 1)
        by_slope = gradients[:, index] * self.reach(self.X)[:, index]
        by_shuffling = self.surrogate.predict(shuffled) - values
        return float(np.fmin(*np.linalg.norm([by_slope * weights, by_shuffling * weights], axis=1)))

    @cached_property
    def _local_fit(self) -> tuple[Floats, Floats, Floats]:
        """Values, gradients, and weights that even out their sizes and mute the rows fitted ill."""
        values, gradients = self.surrogate.predict(self.X), self.surrogate.gradient(self.X)
        sizes = np.hypot(values, np.linalg.norm(gradients * self.reach(self.X), axis=1))
        misses = np.abs(self.problem.train.y[: len(values)] - values) / sizes
        weights = 1 / (sizes * np.hypot(1, misses / (2 * np.nanmedian(misses) + 1e-15)))
        values, gradients, weights = (
            np.nan_to_num(array, posinf=0, neginf=0) for array in (values, gradients, weights)
        )
        return values, gradients, weights / np.sqrt(len(values))


def fit_surrogate(
    problem: Problem, settings: SimplifySettings, rng: np.random.Generator, budget: Budget
) -> FittedSurrogate:
    count = min(len(problem.train) // 4, _MAX_HELD_ROWS)
    held, rows = problem.train.take(slice(count)), problem.train.take(slice(count, None))
    surrogate: Surrogate
    if settings.surrogate == "network":
        from udsr_cli.networks.surrogate_network import fit_network

        surrogate = fit_network(rows, settings.network_layers, settings.network_epochs, rng, budget)
    else:
        surrogate = fit_kernel(rows, held, budget)
    budget.spend(1)
    return FittedSurrogate(problem, surrogate, held)
