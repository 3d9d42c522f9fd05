"""The closed forms with each input in turn as the target, and their finds solved back.

A formula that is solved back is only a start: it is refitted and scored on the real rows.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.plan import Arguments, Attempt, Technique
from udsr_cli.proposers.closed_forms.proposals import MOST_CONSTANTS, hopeful
from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.inputs import relevant_inputs
from udsr_cli.proposers.protocol import Proposer, State
from udsr_cli.proposers.settings import LinearSettings
from udsr_cli.proposers.swapping.isolation import solve_for
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

FOUND_BY = "swapping"
_ROWS = 500
# Noise in the target becomes noise in an input, which misleads a search of a short table. So that
# needs an answer with no more than this error.
_SHORT_TABLE, _LARGEST_ERROR = 100, 2e-3
# An input is given up when its evaluations times the square of its least error reach this.
_MOST_WASTE = 200.0
_FINE = 3e-3  # an error below which series differ only by their length
_HOPE = 10.0  # the factor that a refit may gain, since the constants were fitted to another target


class Swap(ClosedForms):
    """The search for one input, from the other inputs and the target, which takes its column."""

    def __init__(
        self, index: int, problem: Problem, limits: Limits, settings: LinearSettings, seed: int
    ) -> None:
        rows = problem.train.take(slice(_ROWS))
        X = rows.X.copy()
        X[:, index] = rows.y
        swapped = Rows(X, rows.X[:, index].copy(), rows.weights, rows.robust)
        # The user's limits bind the formula that is solved back, whose operators are others.
        limits = Limits(Limits().operators | limits.operators | {op.TANH})
        front = CurveFront(Problem(swapped, problem.tolerance_for(swapped)), limits)
        super().__init__(front, settings, np.random.default_rng([seed, index]))
        self.index, self.spent = index, 0
        self._table = np.column_stack([rows.X, rows.y])
        self._seen: set[CurveFit] = set()

    def _plan(self) -> list[Attempt]:
        return sorted(super()._plan(), key=_place)

    @property
    def error(self) -> float:
        return max(min((fit.error for fit in self.front.members), default=1.0), _FINE)

    def solutions(self, budget: Budget) -> Iterator[Formula]:
        """Search a little further, and yield what the new formulas say of the real target."""
        part = budget.part(evaluations=1)
        self.run(part)
        self.spent += part.spent
        front, unknown = self.front, self._table.shape[1] - 1
        inputs = [variable(unknown if i == self.index else i) for i in range(unknown)]
        for fit in front.rivals[:1] if front.exact else front.members:
            if fit not in self._seen and (fit.exact or fit.model.count <= MOST_CONSTANTS):
                self._seen.add(fit)
                zero = fit.formula.substitute(inputs) - variable(self.index)
                if formula := solve_for(unknown, zero, self._table):
                    yield formula


def _place(attempt: Attempt) -> int:
    """A swap gets little time, so the cheapest attempts go first, and then the likeliest."""
    if attempt.technique in (Technique.EXACT_POWER_PRODUCT, Technique.NULL_VECTOR):
        return 0
    if attempt.technique is not Technique.LATTICE:
        return 1
    # A logarithm of the real target's law is an exponential here.
    is_exponential = attempt.arguments is Arguments.RATES and "exp" in attempt.functions
    return 2 if is_exponential and len(attempt.view.inputs) == 1 else 3


def _without_tanh(token: int, *arguments: Formula) -> Formula:
    """As `apply`, but with tanh written by exp."""
    if token == op.TANH:
        return 1 - 2 / (apply(op.EXP, 2 * arguments[0]) + 1)
    return apply(token, *arguments)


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
            swap = min(self._swaps, key=lambda swap: swap.spent * swap.error)
            for formula in swap.solutions(budget):
                budget.spend(1)
                if not front.limits.allows(op.TANH):
                    formula = formula.fold(variable, constant, _without_tanh)
                if hopeful(front, formula, _HOPE):
                    refine(front, algebra.shortest(formula, front.problem.positive), FOUND_BY)
            if swap.finished or swap.spent * swap.error**2 > _MOST_WASTE:
                self._swaps.remove(swap)
                self._done.append(swap.index)
                swap.release()

    def release(self) -> None:
        self._drop_swaps()
        super().release()

    def _drop_swaps(self) -> None:
        while self._swaps:
            self._swaps.pop().release()

    def _pose(self) -> None:
        """Begin with the inputs that are not done, and with all once the rows can be denoised."""
        front = self.front
        is_short = len(front.problem.train) < _SHORT_TABLE
        if not front.best or (is_short and front.best.error > _LARGEST_ERROR):
            return
        # What a series leaves of an exact law may pass for noise, but not the stricter test.
        if not self._is_denoised and front.best is not self._tested:
            self._tested = front.best
            if front.denoised and front.leaves_only_noise(front.best):
                self._drop_swaps()
                self._done, self._is_denoised = [], True
        if not self._swaps:
            inputs = [
                i for i in relevant_inputs(front.problem.quick).tolist() if i not in self._done
            ]
            problem = (front.denoised if self._is_denoised else None) or front.problem
            self._swaps = [
                Swap(i, problem, front.limits, self._settings, self._seed) for i in inputs
            ]
