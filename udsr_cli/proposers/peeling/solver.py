"""Peeling on one problem: rounds of search, each on its own rows, and what they offer the front."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import cycle

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.proposers.closed_forms.survey import View, survey
from udsr_cli.proposers.inputs import relevant_inputs
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.search import FOUND_BY, NEWS, NestSearch
from udsr_cli.proposers.protocol import State, Stepper, packed, unpacked
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.noise_floor import at_noise_floor

_FEWEST_ROWS = 80
_ROWS = 320  # each round draws its own
_ROUNDS = 8  # after the last news


class Peeling(Stepper):
    def __init__(self, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        train = front.problem.train
        self._usable = np.flatnonzero(np.abs(train.y) < 1e100)  # squares must not overflow
        self._applies = len(self._usable) >= _FEWEST_ROWS and bool(np.ptp(train.y) > 0)
        self._seed = int(rng.integers(2**63))
        self._round, self._rounds_left = 0, _ROUNDS
        self._has_cycled = False
        self._tested: tuple[CurveFit | None, bool] = None, False  # whether it leaves only noise
        self._taken = math.inf  # the score of the others' best formula, when it was last taken up

    @property
    def finished(self) -> bool:
        is_over = not self._rounds_left and self._news() is None
        return self.front.exact or not self._applies or is_over

    def state(self) -> dict[str, np.ndarray]:
        """A round that is under way starts again when the state is restored."""
        place = {"seed": self._seed, "round": self._round, "rounds_left": self._rounds_left}
        return {"search": packed([place | {"taken": self._taken}])}

    def restore(self, state: State) -> None:
        place = unpacked(state["search"])[0]
        self._seed, self._taken = int(place["seed"]), float(place["taken"])
        self._round, self._rounds_left = int(place["round"]), int(place["rounds_left"])

    @cached_property
    def _views(self) -> list[View]:
        return survey(self.front.problem.train, divide=True)

    def _news(self) -> float | None:
        """The score of the others' best formula, if it is much better than when last taken up."""
        scores = (fit.score for fit in self.front.members if fit.found_by != FOUND_BY)
        score = min(scores, default=math.inf)
        return score if score < self._taken - NEWS * len(self.front.problem.train) else None

    def _work(self) -> Iterator[int]:
        problem = self.front.problem
        while True:
            rng = np.random.default_rng([self._seed, self._round])
            rows = problem.train.take(rng.permutation(self._usable)[:_ROWS])
            if not (inputs := relevant_inputs(rows).tolist()) or not np.ptp(rows.y):
                self._rounds_left, self._taken = 0, -math.inf
                yield 0
                continue
            precision = problem.precision if problem.tolerance > 1e-11 else 1e-13
            yield from self._search(Library(rows, inputs, self.front.limits, precision), rng)
            self._round += 1
            self._rounds_left = max(self._rounds_left - 1, 0)
            yield 0

    def _search(self, library: Library, rng: np.random.Generator) -> Iterator[int]:
        """Until some cycles bring nothing: the more of them, the later the round."""
        search = NestSearch(self.front, library)
        views = cycle(self._views)
        search.begin()
        if self._taken < math.inf:
            search.take_up(self._others())
        idle_cycles, merit = 0, math.inf
        while idle_cycles <= min(self._round, _ROUNDS):
            if (score := self._news()) is not None:
                self._taken, self._rounds_left = score, _ROUNDS
                search.take_up(self._others())
            if not (yield from search.advance()):
                idle_cycles = 0 if search.merit < merit - NEWS else idle_cycles + 1
                merit = search.merit
                yield from _with_factors(search, next(views).inputs, rng)
                self._has_cycled = True
            if self._has_cycled and self._only_noise_is_left(is_gaining=not idle_cycles):
                self._rounds_left = 0
                return

    def _only_noise_is_left(self, is_gaining: bool) -> bool:
        """What a new find of its own leaves may look like noise, and be the next sinusoid."""
        best = self.front.best
        if best is None or (is_gaining and best.found_by == FOUND_BY):
            return False
        if best is not self._tested[0]:
            self._tested = best, at_noise_floor(best.formula, self.front.problem)
        return self._tested[1]

    def _others(self) -> list[Formula]:
        return [fit.formula for fit in self.front.members if fit.found_by != FOUND_BY]


def _with_factors(
    search: NestSearch, inputs: Sequence[Formula], rng: np.random.Generator
) -> Iterator[int]:
    """Follow up the factors of the search's remainders, cycle by cycle, while that gains."""
    merit = search.merit
    branch = yield from search.factored(inputs, rng)
    while branch:
        while (yield from branch.advance()):
            pass
        if not branch.merit < merit - NEWS:
            return
        merit = branch.merit
        branch = (yield from branch.factored(inputs, rng)) or branch
