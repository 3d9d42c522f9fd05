"""Screening: the best tree of each size on a few rows, and its promotion to the front."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.dsr_gp.formulations import Formulation
from udsr_cli.proposers.dsr_gp.population import SIZES, Population, empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine
from udsr_cli.tuning import RIVAL_NATS

# A tree must gain this much on the smaller ones, and on the last promoted at its size.
_GAIN = 0.97
_MAX_ROWS = 1024
_OVERFITTED = 1.5  # the ratio of the errors on unseen and on seen rows
_RIVALS = 5  # the most of a round


class Screen:
    """A hall of fame on the first `rows` rows of one formulation."""

    def __init__(
        self,
        front: CurveFront,
        formulation: Formulation,
        rows: int,
        grammar: Grammar,
        settings: SearchSettings,
    ) -> None:
        self._grammar, self._settings = grammar, settings
        self._front, self.formulation = front, formulation
        self.rows = min(rows, len(formulation.problem.train))
        self._hall_of_fame = empty_population(SIZES, grammar.max_length)
        self._found_by = np.full(SIZES, "dsr")
        self._promoted = np.full(SIZES, np.inf)
        self._curves: set[float] = set()
        self._rivals = _RIVALS  # of the next round

    @cached_property
    def scorer(self) -> Scorer:
        problem, factors = self.formulation.problem, self.formulation.factors
        operators = self._front.limits.operators
        return Scorer(problem, self.rows, self._grammar, self._settings, factors, operators)

    def release(self) -> None:
        """Free the scorer's memory while another screen has its round."""
        vars(self).pop("scorer", None)

    def admit(self, trees: Population, found_by: str) -> None:
        """Take the better tree at each size from another hall of fame."""
        better = trees.errors < self._hall_of_fame.errors
        self._found_by[better] = found_by
        for name, array in self._hall_of_fame._asdict().items():
            array[better] = getattr(trees, name)[better]

    def best_trees(self) -> Population:
        return self._hall_of_fame.take(self._undominated())

    def has_breakthrough(self) -> bool:
        """Whether a tree is so much better than any promoted that it may well be the law."""
        return bool(self._hall_of_fame.errors.min() < 0.01 * min(self._promoted.min(), 0.1))

    def promote(self, budget: Budget) -> None:
        """Refine the new best trees on all rows, the fittest first."""
        hall, sizes = self._hall_of_fame, self._undominated()
        sizes = sizes[hall.errors[sizes] < _GAIN * self._promoted[sizes]]
        # One far behind the fittest cannot win. Without factors, short ones fill the front.
        behind = (
            hall.fitness[sizes] - hall.fitness.min() > 3 * RIVAL_NATS * self.scorer.rules.per_nat
        )
        if not self.formulation.factors and not self._front.denoised:
            behind &= sizes >= hall.fitness.argmin()
        sizes = sizes[~behind]
        for size in sizes[np.argsort(hall.fitness[sizes], kind="stable")]:
            self._promoted[size] = hall.errors[size]
            self._refine(self.scorer.formula(hall, size), str(self._found_by[size]))
            if self._front.exact or budget.seconds_left <= 0:
                return
        self._promoted[hall.errors.argmin()] = hall.errors.min()

    def promote_rivals(self, trees: Population, budget: Budget) -> None:
        """Where the screen has all the evidence, trees close to the fittest may be the law."""
        bar = self._hall_of_fame.fitness.min() + RIVAL_NATS * self.scorer.rules.per_nat
        trees, left, before = trees.ranked(), self._rivals, self._contenders()
        trees = trees.take(np.flatnonzero(trees.fitness < bar))
        for k, error in enumerate(self.scorer.errors_in_double(trees).tolist()):
            # Spellings of one curve have one error, to more digits than screening keeps.
            curve = round(math.log(error + 1e-300), 5)
            if curve not in self._curves and left and budget.seconds_left > 0:
                self._curves.add(curve)
                self._refine(self.scorer.formula(trees, k), "gp")
                left -= 1
        # Most are the known rivals with an idle term, so fewer are tried while none is new.
        is_news = not self._contenders() <= before
        self._rivals = _RIVALS if is_news else max(self._rivals - 1, 1)

    def _contenders(self) -> set[Hashable]:
        """The forms on the front that may be the law."""
        rivals = self._front.rivals
        return {fit.model.key for fit in rivals if fit.score < rivals[0].score + RIVAL_NATS}

    def needs_more_rows(self) -> bool:
        """Whether the fittest tree does much worse on rows that it was not screened on."""
        hall, train = self._hall_of_fame, self.formulation.problem.train
        best = int(hall.fitness.argmin())
        if self.rows >= min(_MAX_ROWS, len(train)) or not math.isfinite(hall.errors[best]):
            return False
        with np.errstate(all="ignore"):
            prediction = evaluate(self.scorer.formula(hall, best), train.columns)
            misses = np.nan_to_num(np.abs((prediction - train.y) * train.weights), nan=np.inf)
        # Quantiles, because a few extreme rows would sway a mean without any overfitting.
        seen, unseen = (np.quantile(m, 0.75, method="lower") for m in np.split(misses, [self.rows]))
        return bool(unseen > _OVERFITTED * seen)

    def _refine(self, formula: Formula, found_by: str) -> None:
        refine(self._front, self.formulation.formula(formula), found_by)

    def _undominated(self) -> np.ndarray:
        errors = self._hall_of_fame.errors
        of_smaller = np.minimum.accumulate(np.append(np.inf, errors[:-1]))
        return np.flatnonzero(errors < _GAIN * of_smaller)
