"""The closed forms with each input in turn as the target, and their finds solved back.

A formula that is solved back is only a start: it is refitted and scored on the real rows.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.proposals import hopeful
from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.closed_forms.survey import strongest
from udsr_cli.proposers.dsr_gp.settings import LinearSettings
from udsr_cli.proposers.swapping.isolation import solve_for
from udsr_cli.proposers.protocol import Proposer, State
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

FOUND_BY = "swapping"
_ROWS = 400
# Noise in the target becomes noise in an input, which misleads a search. So some formula must have
# come this close: on a long table, and on a short one.
_LARGEST_ERROR, _LARGEST_ERROR_IF_SHORT = 0.2, 2e-3
_SHORT_TABLE = 100  # rows
# An input is given up when its evaluations times its least error reach this.
_MOST_WASTE = 300.0
_FINE = 3e-3  # an error below which series differ only by their length
_MOST_CONSTANTS = 7  # of an inexact formula. With more it is a series
_HOPE = 10.0  # the factor that a refit may gain, since the constants were fitted to another target


class Swap:
    """The search for one input, from the other inputs and the target, which takes its column."""

    def __init__(
        self, index: int, problem: Problem, front: CurveFront, settings: LinearSettings, seed: int
    ) -> None:
        """`problem` has the rows to use, and `front` the real target's formulas so far."""
        self.index, self.spent = index, 0
        rows = problem.train.take(slice(_ROWS))
        self._table = np.column_stack([rows.X, rows.y])
        X = rows.X.copy()
        X[:, index] = rows.y
        weights = rows.weights * _slopes(front.members[-1].formula, rows.X, index)
        swapped = Rows(X, rows.X[:, index].copy(), weights / weights.max(), rows.robust)
        # The user's limits bind the formula that is solved back, whose operators are others.
        limits = Limits(Limits().operators | front.limits.operators)
        own = CurveFront(Problem(swapped, problem.tolerance_for(swapped)), limits)
        self.search = ClosedForms(own, settings, np.random.default_rng([seed, index]))
        self._seen: set[CurveFit] = set()

    @property
    def waste(self) -> float:
        """The input with the least goes next."""
        return self.spent * max(self.search.front.members[-1].error, _FINE)

    def step(self, budget: Budget) -> Iterator[Formula]:
        """Search a little further, and yield what the new formulas say of the real target."""
        part = budget.part(evaluations=1)
        self.search.run(part)
        self.spent += part.spent
        front, unknown = self.search.front, self._table.shape[1] - 1
        inputs = [variable(unknown if i == self.index else i) for i in range(unknown)]
        for fit in [front.best] if front.best and front.exact else front.members:
            if fit not in self._seen and (fit.exact or fit.model.count <= _MOST_CONSTANTS):
                self._seen.add(fit)
                zero = fit.formula.substitute(inputs) - variable(self.index)
                if formula := solve_for(unknown, zero, self._table):
                    yield formula


def _slopes(formula: Formula, X: Floats, index: int) -> Floats:
    """How far the target moves with the input on each row, as a multiple of the usual."""
    moved = X.copy()
    moved[:, index] += 1e-6 * np.ptp(X[:, index])
    slopes = np.abs(formula.evaluate(moved) - formula.evaluate(X))
    return np.nan_to_num(slopes / np.nanmedian(slopes), nan=1.0).clip(0.1, 10)


class Swapping(Proposer):
    """Shares its steps among the inputs, by how well each can be fitted."""

    def __init__(
        self, front: CurveFront, settings: LinearSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(front)
        self._settings, self._seed = settings, int(rng.integers(2**63))
        self._swaps: list[Swap] = []  # under way
        self._done: list[int] = []  # inputs
        self._is_denoised = False  # whether their rows were
        self._tested: CurveFit | None = None  # the last answer that left more than noise

    @property
    def finished(self) -> bool:
        return self.front.exact or not self._swaps

    def state(self) -> dict[str, np.ndarray]:
        """The searches that are under way start again when the state is restored."""
        return {"done": np.array(self._done, np.intp), "denoised": np.array(self._is_denoised)}

    def restore(self, state: State) -> None:
        self._done, self._is_denoised = state["done"].tolist(), bool(state["denoised"])

    # Trial formulas overflow and divide by zero as a matter of course, and lose for it.
    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        front = self.front
        self._pose()
        while not self.finished and not budget.exhausted:
            swap = min(self._swaps, key=lambda swap: swap.waste)
            for formula in swap.step(budget):
                budget.spend(1)
                if hopeful(front, formula, _HOPE):
                    refine(front, algebra.shortest(formula, front.problem.positive), FOUND_BY)
            if swap.search.finished or swap.waste > _MOST_WASTE:
                self._swaps.remove(swap)
                self._done.append(swap.index)

    def _pose(self) -> None:
        """Begin once the answer is close enough, and once more when the rows can be denoised."""
        front = self.front
        is_short = len(front.problem.train) < _SHORT_TABLE
        largest = _LARGEST_ERROR_IF_SHORT if is_short else _LARGEST_ERROR
        if not front.best or front.best.error > largest:
            return
        # What a series leaves of an exact law may pass for noise, but not the stricter test.
        if not self._is_denoised and front.best is not self._tested:
            self._tested = front.best
            if front.denoised and front.leaves_only_noise(front.best):
                self._swaps, self._done, self._is_denoised = [], [], True
        if not self._swaps:
            inputs = [i for i in strongest(front.problem.quick).tolist() if i not in self._done]
            problem = (front.denoised if self._is_denoised else None) or front.problem
            problem = problem.weighting(front.is_relative)
            self._swaps = [Swap(i, problem, front, self._settings, self._seed) for i in inputs]
