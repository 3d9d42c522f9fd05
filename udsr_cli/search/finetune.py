"""uDSR's search (appendix Algorithm 2, lines 15-33): the controller seeds GP, and GP trains it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import cycle, islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.front import Front
from udsr_cli.fitting.problem import Problem
from udsr_cli.search.narrowing import narrowed
from udsr_cli.search.native_gp import BreedRange, NativeBreeder
from udsr_cli.search.population import Population, empty_population, join
from udsr_cli.search.screening import Screen
from udsr_cli.search.seeding import as_population, checked_population
from udsr_cli.search.settings import SearchSettings

if TYPE_CHECKING:
    from udsr_cli.search.deap_gp import DeapBreeder
    from udsr_cli.search.dsr import Dsr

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
        # Where the noise may be relative, rounds take turns between the two weightings.
        views = filter(None, (front.problem.relative, front.problem))
        self._screens = [self._screen(view, settings.dsr.rows) for view in views]
        self._steps = self._rounds()

    def seed(self, formulas: Iterable[Formula]) -> None:
        """Add these to the next round, and offer them to the priority queue."""
        scaled = self._screens[0].scorer.rules.scale_terms
        self._seeds = join(self._seeds, as_population(formulas, self.grammar, scaled))

    def run(self, budget: Budget) -> None:
        self._budget = budget
        with ThreadPoolExecutor(max(1, self._threads - 1)) as self._pool:
            while not budget.exhausted and not self.front.exact:
                next(self._steps)
        for screen in self._screens:
            if not self.front.exact:
                screen.promote(budget)

    @property
    def notes(self) -> list[str]:
        """What the user should be told about how the search was set up."""
        return self._dsr.notes if "_dsr" in vars(self) else []

    def state(self) -> dict[str, np.ndarray]:
        """What the search has learnt. A restored search begins a new round."""
        parts = {"hall": join(*(screen.best_trees() for screen in self._screens))._asdict()}
        if "_dsr" in vars(self):
            parts |= {"queue": self._dsr.queue._asdict(), "controller": self._dsr.tuner.state()}
        return {
            "rng": np.array(json.dumps(self._rng.bit_generator.state)),
            "rows": np.array(max(screen.rows for screen in self._screens)),
            **{f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()},
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        def part(prefix: str) -> dict[str, np.ndarray]:
            return {n.removeprefix(prefix): a for n, a in state.items() if n.startswith(prefix)}

        self._screens = [self._screen(screen.view, int(state["rows"])) for screen in self._screens]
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

    def _breeder(self, grammar: Grammar, screen: Screen) -> NativeBreeder | DeapBreeder:
        if self._settings.gp.engine == "native":
            return NativeBreeder(grammar, self._settings.gp, self._threads)
        from udsr_cli.search.deap_gp import DeapBreeder

        return DeapBreeder(grammar, self._settings.gp, screen.scorer.case_errors)

    def _empty(self, count: int) -> Population:
        return empty_population(count, self.grammar.max_length)

    def _screen(self, view: Problem, rows: int) -> Screen:
        return Screen(self.front, view, rows, self.grammar, self._settings, self._threads)

    def _draw_seed(self) -> int:
        return int(self._rng.integers(2**62))

    def _rounds(self) -> Iterator[None]:
        """Pauses after each batch of candidates."""
        for turn in cycle(range(len(self._screens))):
            screen = self._screens[turn]
            yield from self._round(screen)
            screen.promote(self._budget)
            if screen.needs_more_rows():
                self._seeds = join(self._seeds, screen.best_trees())
                self._screens[turn] = self._screen(screen.view, 2 * screen.rows)
            yield

    def _round(self, screen: Screen) -> Iterator[None]:
        gp, rng = self._settings.gp, self._rng
        seeds, self._seeds = self._seeds, self._empty(0)
        carried = screen.best_trees() if rng.random() < gp.carry_over else self._empty(0)
        afresh = len(seeds.lengths) + len(carried.lengths) == 0
        grammar = (
            narrowed(self.grammar, self._settings.grammar.narrowing, rng)
            if afresh
            else self.grammar
        )
        batch = self._dsr.sample(grammar)
        parents = join(batch, seeds, carried)
        yield from self._score(screen, parents, None, self._empty(1), "dsr")
        sampled = len(batch.lengths)
        examples = parents.take(slice(sampled))
        self._dsr.enqueue(parents.take(slice(sampled, sampled + len(seeds.lengths))))
        if gp.enabled and parents.lengths.any():
            breeder, elites = self._breeder(grammar, screen), self._empty(gp.elites)
            for offspring in islice(cycle((self._empty(sampled), batch)), gp.generations):
                breed = breeder.generation(parents, offspring, self._draw_seed())
                yield from self._score(screen, offspring, breed, elites, "gp")
                parents = offspring
            examples = join(examples, elites)
        self._dsr.learn(examples)

    def _score(
        self,
        screen: Screen,
        trees: Population,
        breed: BreedRange | None,
        elites: Population,
        found_by: str,
    ) -> Iterator[None]:
        seed = self._draw_seed()

        def work(first: int, last: int, thread: int) -> None:
            if breed is not None:
                breed(first, last, thread)
            screen.scorer.score(trees, first, last, seed, thread)

        start, count = 0, len(trees.lengths)
        while start < count:
            stop = min(
                count, start + int(min(_STEP_WORK // screen.rows, self._budget.evaluations_left))
            )
            cuts = [start + (stop - start) * t // self._threads for t in range(self._threads + 1)]
            own, *others = ((*part, thread) for thread, part in enumerate(pairwise(cuts)))
            futures = [self._pool.submit(work, *part) for part in others]
            work(*own)
            for future in futures:
                future.result()
            screen.record(trees, start, stop, elites, found_by)
            self._budget.spend(stop - start)
            if screen.has_breakthrough():
                screen.promote(self._budget)
            start = stop
            yield
