"""uDSR's search (appendix Algorithm 2, lines 15-33): the controller seeds GP, and GP trains it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.front import Front
from udsr_cli.search.hall_of_fame import HallOfFame
from udsr_cli.search.native_gp import BreedRange, NativeBreeder
from udsr_cli.search.population import Population, empty_population, join
from udsr_cli.search.scoring import Scorer
from udsr_cli.search.scoring_kernels import record
from udsr_cli.search.seeding import as_population, checked_population
from udsr_cli.search.settings import SearchSettings

if TYPE_CHECKING:
    from udsr_cli.search.deap_gp import DeapBreeder
    from udsr_cli.search.dsr import Dsr

_MAX_SCREENING_ROWS = 1024
# Trees × rows between looks at the budget.
_STEP_WORK = 1 << 18


def search_grammar(settings: SearchSettings, limits: Limits, n_inputs: int) -> Grammar:
    in_use = {
        op.CONST: settings.constants.enabled,
        op.ONE: settings.constants.one,
        op.LINEAR: settings.lm.enabled and limits.allows(op.ADD, op.MUL),
    }
    terminals = tuple(token for token, used in in_use.items() if used)
    return make_grammar(settings.grammar, limits, n_inputs, terminals)


class Finetune:
    """Offers its finds to `front`. `run` can be called again and again, and goes on each time."""

    def __init__(
        self, front: Front, settings: SearchSettings, rng: np.random.Generator, threads: int = 1
    ) -> None:
        self.front, self._settings, self._rng, self._threads = front, settings, rng, threads
        self.grammar = search_grammar(settings, front.limits, front.problem.n_inputs)
        self._seeds = self._empty(0)
        self._screen_on(settings.dsr.rows)
        self._steps = self._rounds()

    def seed(self, formulas: Iterable[Formula]) -> None:
        """Add these to the next round, and offer them to the priority queue."""
        scaled = self._scorer.rules.scale_terms
        self._seeds = join(self._seeds, as_population(formulas, self.grammar, scaled))

    def run(self, budget: Budget) -> None:
        self._budget = budget
        with ThreadPoolExecutor(max(1, self._threads - 1)) as self._pool:
            while not budget.exhausted and not self.front.exact:
                next(self._steps)
        if not self.front.exact:
            self._hall.promote(self._scorer, budget)

    @property
    def notes(self) -> list[str]:
        """What the user should be told about how the search was set up."""
        return self._dsr.notes if "_dsr" in vars(self) else []

    def state(self) -> dict[str, np.ndarray]:
        """What the search has learnt. A restored search begins a new round."""
        parts = {"hall": self._hall.members()._asdict()}
        if "_dsr" in vars(self):
            parts |= {"queue": self._dsr.queue._asdict(), "controller": self._dsr.tuner.state()}
        return {
            "rng": np.array(json.dumps(self._rng.bit_generator.state)),
            "rows": np.array(self._scorer.sample.rows),
            **{f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()},
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        def part(prefix: str) -> dict[str, np.ndarray]:
            return {n.removeprefix(prefix): a for n, a in state.items() if n.startswith(prefix)}

        self._screen_on(int(state["rows"]))
        self._seeds = join(self._seeds, checked_population(part("hall/"), self.grammar))
        if part("controller/"):
            self._dsr.tuner.restore(part("controller/"))
            self._dsr.queue = checked_population(part("queue/"), self.grammar)
        self._rng.bit_generator.state = json.loads(str(state["rng"]))

    @cached_property
    def _dsr(self) -> Dsr:
        from udsr_cli.search.dsr import Dsr  # loads torch

        settings = self._settings
        return Dsr(self.grammar, settings.dsr, settings.lspt, self.front.problem, self._rng)

    @cached_property
    def _breeder(self) -> NativeBreeder | DeapBreeder:
        if self._settings.gp.engine == "native":
            return NativeBreeder(self.grammar, self._settings.gp, self._threads)
        from udsr_cli.search.deap_gp import DeapBreeder

        return DeapBreeder(
            self.grammar, self._settings.gp, lambda *tree: self._scorer.case_errors(*tree)
        )

    def _empty(self, count: int) -> Population:
        return empty_population(count, self.grammar.max_length)

    def _screen_on(self, rows: int) -> None:
        self._scorer = Scorer(self.front.problem, rows, self.grammar, self._settings, self._threads)
        self._hall = HallOfFame(self.front, self.grammar.max_length)

    def _rounds(self) -> Iterator[None]:
        """Pauses after each batch of candidates."""
        gp = self._settings.gp
        while True:
            seeds, self._seeds = self._seeds, self._empty(0)
            carried = self._hall.members() if self._rng.random() < gp.carry_over else self._empty(0)
            batch = self._dsr.sample()
            parents = join(batch, seeds, carried)
            yield from self._score(parents, None, self._empty(1), "dsr")
            sampled, seeded = len(batch.lengths), len(seeds.lengths)
            learnt = parents.take(slice(sampled))
            self._dsr.enqueue(parents.take(slice(sampled, sampled + seeded)))
            if gp.enabled and parents.lengths.any():
                elites, spare = self._empty(gp.elites), (self._empty(sampled), self._empty(sampled))
                for generation in range(gp.generations):
                    offspring = spare[generation % 2]
                    breed = self._breeder.generation(parents, offspring, self._draw_seed())
                    yield from self._score(offspring, breed, elites, "gp")
                    parents = offspring
                learnt = join(learnt, elites)
            self._dsr.learn(learnt)
            self._hall.promote(self._scorer, self._budget)
            rows = self._scorer.sample.rows
            enough = rows >= min(_MAX_SCREENING_ROWS, len(self.front.problem.train))
            if not enough and self._hall.is_overfitted(self._scorer):
                self._seeds = join(self._seeds, self._hall.members())
                self._screen_on(2 * rows)
            yield

    def _draw_seed(self) -> int:
        return int(self._rng.integers(2**62))

    def _score(
        self, trees: Population, breed: BreedRange | None, elites: Population, found_by: str
    ) -> Iterator[None]:
        seed, scorer, hall = self._draw_seed(), self._scorer, self._hall

        def work(first: int, last: int, thread: int) -> None:
            if breed is not None:
                breed(first, last, thread)
            scorer.score(trees, first, last, seed, thread)

        start, count = 0, len(trees.lengths)
        while start < count:
            step = min(_STEP_WORK // scorer.sample.rows, self._budget.evaluations_left)
            stop = min(count, start + int(step))
            cuts = [start + (stop - start) * t // self._threads for t in range(self._threads + 1)]
            own, *others = ((*part, thread) for thread, part in enumerate(pairwise(cuts)))
            futures = [self._pool.submit(work, *part) for part in others]
            work(*own)
            for future in futures:
                future.result()
            before = hall.trees.errors.copy()
            record(trees, start, stop, scorer.memory, hall.trees, elites)
            hall.found_by[hall.trees.errors < before] = found_by
            self._budget.spend(stop - start)
            if hall.has_breakthrough():
                hall.promote(scorer, self._budget)
            start = stop
            yield
