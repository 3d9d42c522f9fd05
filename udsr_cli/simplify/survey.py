"""A problem's surrogate, with the evidence that every test reads: its gradients and its error."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem, Rows
from udsr_cli.simplify.kernel import fit_kernel, typical
from udsr_cli.simplify.settings import SimplifySettings

_MAX_HELD_ROWS = 400
_GRADIENT_ROWS = 1000


class Surrogate(Protocol):
    def predict(self, X: Floats) -> Floats: ...
    def gradient(self, X: Floats) -> Floats: ...


@dataclass(frozen=True)
class Survey:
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

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The value and the gradient on each row, both times a weight that evens out their errors."""
        values, gradients = self.surrogate.predict(self.X), self.surrogate.gradient(self.X)
        sizes = np.hypot(values, np.linalg.norm(gradients * self.X.std(axis=0), axis=1))
        misfit = np.abs(self.problem.train.y[: len(values)] - values) / sizes
        weights = 1 / (sizes * np.hypot(1, misfit / (2 * np.nanmedian(misfit) + 1e-15)))
        weighted = np.c_[values, gradients] * weights[:, None] / np.sqrt(len(values))
        weighted[~np.isfinite(weighted).all(axis=1)] = 0
        return weighted[:, 0], weighted[:, 1:]


def survey_problem(
    problem: Problem, settings: SimplifySettings, rng: np.random.Generator, budget: Budget
) -> Survey:
    count = min(len(problem.train) // 4, _MAX_HELD_ROWS)
    held, rows = problem.train.take(slice(count)), problem.train.take(slice(count, None))
    surrogate: Surrogate
    if settings.surrogate == "network":
        from udsr_cli.models.surrogate_network import fit_network

        surrogate = fit_network(rows, settings.network_layers, settings.network_epochs, rng, budget)
    else:
        surrogate = fit_kernel(rows, held, budget)
    budget.spend(1)
    return Survey(problem, surrogate, held)
