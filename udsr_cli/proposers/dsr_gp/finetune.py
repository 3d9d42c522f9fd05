"""uDSR's search (appendix Algorithm 2, lines 15-33): the controller seeds GP, and GP trains it."""

from __future__ import annotations

import json
import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.limits import Limits
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.inference.problem import Problem
from udsr_cli.proposers.dsr_gp.jobs import OrderedJobs
from udsr_cli.proposers.dsr_gp.lenses import Lens, lenses
from udsr_cli.proposers.dsr_gp.narrowing import narrowed
from udsr_cli.proposers.dsr_gp.population import empty_population, join
from udsr_cli.proposers.dsr_gp.rounds import Round
from udsr_cli.proposers.dsr_gp.scoring import Scorer, scales_terms
from udsr_cli.proposers.dsr_gp.screening import Screen
from udsr_cli.proposers.dsr_gp.seeding import as_population, checked_population
from udsr_cli.proposers.dsr_gp.settings import SearchSettings

if TYPE_CHECKING:
    from udsr_cli.proposers.dsr_gp.dsr import Dsr

_OTHER_NOISE = 0.2
_NOISY, _FEW_ROWS = 1e-3, 100


def search_grammar(settings: SearchSettings, limits: Limits, n_inputs: int) -> Grammar:
    in_use = {
        op.CONST: settings.constants.enabled,
        op.ONE: settings.constants.one,
        op.LINEAR: settings.lm.enabled and limits.allows(op.ADD, op.MUL),
    }
    terminals = tuple(token for token, used in in_use.items() if used)
    return make_grammar(settings.grammar, limits, n_inputs, terminals)


@dataclass(eq=False)
class _Island:
    """Runs one round after another, with scorers of its own."""

    view: int = 0  # which of the screens it feeds
    scorers: dict[int, Scorer] = field(default_factory=dict)  # for each screen
    round: Round | None = None
    seeded: int = 0  # how many of the round's first trees are other stages' formulas


class Finetune:
    """Offers its finds to `front`. `run` can be called again and again, and goes on each time.

    The islands' jobs run side by side, but their results are taken in a fixed order on the calling
    thread. So the search does the same at any thread count.
    """

    def __init__(
        self, front: Front, settings: SearchSettings, rng: np.random.Generator, threads: int = 1
    ) -> None:
        self.front, self._settings, self._rng, self._threads = front, settings, rng, threads
        self.grammar = search_grammar(settings, front.limits, front.problem.n_inputs)
        self._seeds = empty_population(0, self.grammar.max_length)
        self._screens: list[Screen]
        self._seen: tuple[Problem, bool]
        self._look()

    def seed(self, formulas: Iterable[Formula]) -> None:
        """Add these to the next round, and offer them to the priority queue."""
        scaled = scales_terms(self._settings, self.grammar)
        seen = map(self._screens[0].lens.seen, formulas)
        self._seeds = join(self._seeds, as_population(seen, self.grammar, scaled))

    def run(self, budget: Budget) -> None:
        if self._outlook() != self._seen:
            self._seeds = join(self._seeds, *(screen.best_trees() for screen in self._screens))
            self._look()
        wanted = self._settings.gp.islands
        if wanted > 1 and math.isfinite(budget.deadline):
            wanted = max(wanted, 2 * self._threads)
        self._islands += (_Island() for _ in range(len(self._islands), wanted))
        counts: deque[int] = deque()  # of the jobs under way, which belong to the first islands
        with OrderedJobs(self._threads) as jobs:
            while not budget.exhausted and not self.front.exact:
                while (
                    len(counts) < len(self._islands)
                    and (left := budget.evaluations_left - sum(counts)) > 0
                ):
                    job, count = self._round_of(self._islands[len(counts)]).next_job(left)
                    jobs.add(job)
                    counts.append(count)
                jobs.finish_first()
                budget.spend(counts.popleft())
                self._islands.rotate(-1)
                self._take_results(self._islands[-1], budget)
        if self.front.exact:
            return
        for island, count, ran in zip(self._islands, counts, jobs.ran(), strict=False):
            if ran:
                budget.spend(count)
                self._take_results(island, budget)
        for island in self._islands:
            scorer, screen = island.scorers.get(island.view), self._screens[island.view]
            if scorer and scorer.sample.rows == screen.rows:
                screen.promote(scorer, budget)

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

        self._screens = [self._screen(screen.lens, int(state["rows"])) for screen in self._screens]
        self._seeds = join(self._seeds, checked_population(part("hall/"), self.grammar))
        if part("controller/"):
            self._dsr.tuner.restore(part("controller/"))
            self._dsr.queue = checked_population(part("queue/"), self.grammar)
        self._rng.bit_generator.state = json.loads(str(state["rng"]))

    @cached_property
    def _dsr(self) -> Dsr:
        from udsr_cli.proposers.dsr_gp.dsr import Dsr  # loads torch

        settings = self._settings
        return Dsr(self.grammar, settings.dsr, settings.lspt, self._screens[0].lens.view, self._rng)

    def _outlook(self) -> tuple[Problem, bool]:
        """The rows to search, and whether they are too few and noisy to vouch for their units."""
        front = self.front
        is_noisy = front.best is not None and front.best.error > _NOISY
        return front.denoised or front.problem, is_noisy and len(front.problem.train) <= _FEW_ROWS

    def _look(self) -> None:
        problem, unitless = self._seen = self._outlook()
        found = lenses(
            problem, self.front.limits, scales_terms(self._settings, self.grammar), unitless
        )
        self._screens = [self._screen(lens, self._settings.dsr.rows) for lens in found]
        self._islands: deque[_Island] = deque()

    def _screen(self, lens: Lens, rows: int) -> Screen:
        return Screen(self.front, lens, rows, self.grammar.max_length)

    def _round_of(self, island: _Island) -> Round:
        """The island's round, which begins with a batch from the controller."""
        if island.round is not None:
            return island.round
        settings, rng, best = self._settings, self._rng, self.front.best
        # Mostly with the weighting that the answer's noise calls for.
        is_relative = bool(best and best.is_relative)
        odds = np.array(
            [s.lens.odds * _OTHER_NOISE ** (s.lens.relative != is_relative) for s in self._screens]
        )
        island.view = int(rng.choice(len(odds), p=odds / odds.sum()))
        screen, scorer = self._screens[island.view], island.scorers.get(island.view)
        if scorer is None or scorer.sample.rows != screen.rows:
            scorer = Scorer(
                screen.lens.view, screen.rows, self.grammar, settings, screen.lens.factors
            )
            island.scorers[island.view] = scorer
        extra, self._seeds = self._seeds, self._seeds.take(slice(0))
        island.seeded = len(extra.lengths)
        if rng.random() < settings.gp.carry_over:
            extra = join(extra, screen.best_trees())
        grammar = narrowed(
            self.grammar, 0 if len(extra.lengths) else settings.grammar.narrowing, rng
        )
        first, seed = join(self._dsr.sample(grammar), extra), int(rng.integers(2**62))
        island.round = Round(first, settings.dsr.batch_size, grammar, scorer, settings.gp, seed)
        return island.round

    def _take_results(self, island: _Island, budget: Budget) -> None:
        screen, done, scorer = self._screens[island.view], island.round, island.scorers[island.view]
        assert done is not None
        if scorer.sample.rows != screen.rows:  # its errors are on rows that proved too few
            island.round = None
            return
        screen.admit(done.best_sampled, "dsr")
        screen.admit(done.best_bred, "gp")
        if done.is_over or screen.has_breakthrough():
            screen.promote(scorer, budget)
        if not done.is_over or self.front.exact:
            return
        if screen.rows == len(screen.lens.view.train) or self.front.denoised:
            screen.promote_rivals(
                join(done.elites, done.best_bred, done.best_sampled), scorer, budget
            )
        island.round, sampled = None, self._settings.dsr.batch_size
        if not screen.lens.factors:  # whose trees are not the formulas
            self._dsr.enqueue(done.first.take(slice(sampled, sampled + island.seeded)))
            self._dsr.learn(join(done.first.take(slice(sampled)), done.elites))
        if screen.needs_more_rows(scorer):
            self._seeds = join(self._seeds, screen.best_trees())
            self._screens[island.view] = self._screen(screen.lens, 2 * screen.rows)
