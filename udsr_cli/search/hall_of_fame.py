"""The best tree of each size on the screening rows, and its promotion to the front."""

import math

import numpy as np

from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.front import Front
from udsr_cli.fitting.refine import refine
from udsr_cli.search.population import Population, empty_population
from udsr_cli.search.scoring import Scorer

# A tree must gain this much on the smaller ones, and on the last promoted at its size.
_GAIN = 0.98
# Refining may shorten a tree or improve its fit, so it need not beat the front beforehand.
_SLACK = 1.3
_OVERFITTED = 1.5


class HallOfFame:
    def __init__(self, front: Front, max_length: int) -> None:
        self._front = front
        places = min(2 * front.limits.max_size + 8, 200)
        self.trees = empty_population(places, max_length)
        self.found_by = np.full(places, "dsr")
        self._promoted = np.full(places, np.inf)

    def undominated(self) -> np.ndarray:
        errors = self.trees.errors
        smaller = np.minimum.accumulate(np.append(np.inf, errors[:-1]))
        return np.flatnonzero(errors < _GAIN * smaller)

    def members(self) -> Population:
        return self.trees.take(self.undominated())

    def has_breakthrough(self) -> bool:
        """Whether a tree is so much better than any promoted that it may well be the law."""
        return bool(self.trees.errors.min() < 0.01 * min(self._promoted.min(), 0.1))

    def promote(self, scorer: Scorer, budget: Budget) -> None:
        """Refine the new members on all rows, the fittest first."""
        errors, front = self.trees.errors, self._front
        sizes = self.undominated()
        sizes = sizes[errors[sizes] < _GAIN * self._promoted[sizes]]
        for size in sizes[np.argsort(self.trees.fitness[sizes], kind="stable")]:
            self._promoted[size] = errors[size]
            if errors[size] < _SLACK * front.error_at(size // 2 + 3) or not front.members:
                refine(front, scorer.formula(self.trees, size), str(self.found_by[size]))
            if front.exact or budget.seconds_left < 0.01:
                return
        self._promoted[errors.argmin()] = errors.min()

    def is_overfitted(self, scorer: Scorer) -> bool:
        """Whether the fittest tree does much worse on rows that it was not screened on."""
        best = int(self.trees.fitness.argmin())
        if not math.isfinite(self.trees.errors[best]):
            return False
        train, seen = self._front.problem.train, scorer.sample.rows
        misses = np.abs(
            (evaluate(scorer.formula(self.trees, best), train.columns) - train.y) * train.weights
        )
        misses = np.nan_to_num(misses, nan=np.inf)
        # Quantiles, because a few extreme rows would sway a mean without any overfitting.
        inside, outside = (
            np.quantile(part, 0.75, method="lower") for part in np.split(misses, [seen])
        )
        return bool(outside > _OVERFITTED * inside)
