"""Sums of terms on the weak form, in turn with tables of rates for every other proposer."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from udsr_cli.dynamics.front import SystemFront
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.protocol import News, Proposer, State
from udsr_cli.proposers.simplify.tree import SEED, Division, Node, Split, Tree
from udsr_cli.proposers.weak_form import slopes
from udsr_cli.proposers.weak_form.search import SystemSearch, Work

_RATES = "rates"  # the test of its splits
# The turns for which the first tables are searched, and by what factor each round's are more.
_FIRST_TURNS, _GROWTH = 8, 1.5
_RIVALS = 8  # of a table's front, that are integrated beside its best of each size


class Rounds(Proposer):
    """In each round it rewrites every site by sums of terms, and then poses each as a table.

    It waits while the others search those tables, and integrates what they find.
    """

    front: SystemFront  # type: ignore[assignment]

    def __init__(self, front: Any, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._search, self._rng = SystemSearch(front), rng
        self._sites = self._search.outline.sites
        self._divisions: Sequence[Division] = ()  # the latest table of each site
        self._tried: set[int] = set()
        self._round = 0
        self._steps, self._is_waiting = self._work(), False

    def hear(self, news: News) -> None:
        latest = {each.split.line: each for each in reversed(news.divisions)}
        self._divisions, self._is_waiting = list(latest.values()), False

    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        self.front.judge.budget = Budget(stop=budget.stop)
        # An exact system ends the run, so the search for a shorter one must not pause.
        while not budget.stop.is_set() and (self.front.exact or not budget.exhausted):
            if (spent := next(self._steps)) is None:
                self._is_waiting = True
                return
            budget.spend(spent)

    @property
    def finished(self) -> bool:
        return self._is_waiting

    def state(self) -> dict[str, np.ndarray]:
        return {"round": np.array(self._round), "tried": np.fromiter(self._tried, np.int64)}

    def restore(self, state: State) -> None:
        self._round, self._tried = (
            min(max(int(state["round"]), 0), 100),
            set(state["tried"].tolist()),
        )

    def _work(self) -> Iterator[int | None]:
        """Yields the evaluations of each step, or None to wait for the others."""
        if self._divisions:
            yield from self._integrate_finds(every=True)
        else:
            yield from self._search.open()
        while True:
            turns = _FIRST_TURNS * _GROWTH ** (self._round - 1)
            parts = (each.parts[0] for each in self._divisions)
            is_over = all(part.turns >= turns or (part.best and part.best.exact) for part in parts)
            yield from self._integrate_finds(every=is_over)
            if is_over or self.front.exact:
                yield from self._expand()
                self._pose()
            yield None

    def _expand(self) -> Work:
        search = self._search
        search.idle = 0
        for turn in range(4 * len(self._sites)):
            if turn == len(self._sites):  # no sooner, since a rough ring is hard to leave
                yield from search.expand_rings(1 + self._round % 2)
            if search.idle < len(self._sites) * (1 if self.front.exact else 2):
                yield from search.expand(1 + self._round % 2)
        yield from search.complete_guesses()

    def _pose(self) -> None:
        """A new table for each site whose equations are not exact yet."""
        search, tree = self._search, Tree([Node(self.front.problem)])
        for number, site in enumerate(self._sites):
            parent = next(iter(search.parents(site)), None)
            if (
                parent is None
                or parent.is_done(site.states)
                or not (weak := search.weak_form(parent))
            ):
                continue
            own = search.outline.formula(parent.model, site)
            # On one trajectory anything is a function of time, so it is an input only now and then.
            has_time = not site.is_whole or site.time in own.variables or self._round % 4 == 2
            inputs = [i for i in range(site.arity) if has_time or i != site.time]
            if problem := slopes.pose(weak, site, self._rng, inputs):
                # The present formula is a start to improve on, but also a rut.
                seeds = (own,) if self._round % 2 else ()
                tree.splits.append(Split(0, (len(tree.nodes),), variable(0), _RATES, hole=number))
                tree.nodes.append(Node(problem, 0, tuple(map(variable, inputs)), seeds=seeds))
        if tree.splits and not self.front.exact:
            self.tree, self._round = tree, self._round + 1

    def _integrate_finds(self, every: bool) -> Work:
        """Each table's answer in its site, or `every` good formula of it, unless it was tried."""
        for split, (part,) in self._divisions:
            site = self._sites[split.hole or 0]
            fits = [*part.rivals[:_RIVALS], *part.members] if every else part.rivals[:1]
            found: dict[str, dict[int, Formula]] = {}
            for fit in fits:
                key = zlib.crc32(repr((split.children, fit.model.key)).encode())
                if key not in self._tried and fit.found_by != SEED:
                    found.setdefault(fit.found_by, {})[key] = fit.formula.substitute(part.inputs)
            for found_by, formulas in found.items():
                for parent in self._search.parents(site)[:1]:
                    yield from self._search.substitute(parent, site, formulas.values(), found_by)
                self._tried.update(formulas)
