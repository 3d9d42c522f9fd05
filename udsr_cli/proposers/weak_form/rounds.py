"""The proposer for differential equations: it fits sums of terms, and poses tables of rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from udsr_cli.dynamics.front import SystemFront
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.protocol import Joiner, State, fingerprint
from udsr_cli.proposers.subproblems import SEED, Node, Tree
from udsr_cli.proposers.weak_form import rate_tables
from udsr_cli.proposers.weak_form.search import SystemSearch, Work

_RATES = "rates"  # the test of its splits
_FIRST_TURNS = 8  # for which the first tables are searched
_GROWTH = 1.5  # the factor on those in each round
_RIVALS = 8  # of a table's front, that are integrated beside its best of each size


class WeakFormProposer(Joiner):
    """In each round it rewrites every site by sums of terms, and then poses each as a table.

    It waits while the others search those tables, and integrates what they find.
    """

    front: SystemFront  # type: ignore[assignment]

    def __init__(self, front: Any, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._search, self._rng = SystemSearch(front), rng
        self._sites = self._search.outline.sites
        self._round = 0
        self._steps = self._work()

    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        self.front.judge.budget = Budget(stop=budget.stop)
        # An exact system ends the run, so the search for a shorter one must not pause.
        while not budget.stop.is_set() and (self.front.exact or not budget.exhausted):
            if (spent := next(self._steps)) is None:
                self.is_waiting = True
                return
            budget.spend(spent)

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"round": np.array(self._round)}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._round = min(max(int(state["round"]), 0), 100)

    def _work(self) -> Iterator[int | None]:
        """Yields the evaluations of each step, or None to wait for the others."""
        if self.divisions:
            yield from self._integrate_finds(every=True)
        else:
            yield from self._search.open()
        while True:
            turns = _FIRST_TURNS * _GROWTH ** (self._round - 1)
            parts = (each.parts[0] for each in self.divisions)
            is_over = all(part.turns >= turns or (part.best and part.best.exact) for part in parts)
            yield from self._integrate_finds(every=is_over)
            if is_over or self.front.exact:
                yield from self._expand()
                self._pose()
            yield None

    def _expand(self) -> Work:
        search = self._search
        search.idle = 0
        effort = 1 + self._round % 2
        for turn in range(4 * len(self._sites)):
            if turn == len(self._sites):  # no sooner, since a rough ring is hard to leave
                yield from search.expand_rings(effort)
            if search.idle < len(self._sites) * (1 if self.front.exact else 2):
                yield from search.expand(effort)
        yield from search.complete_guesses()

    def _pose(self) -> None:
        """A new table for each site whose equations are not exact yet."""
        search, tree = self._search, Tree([Node(self.front.problem)])
        for number, site in enumerate(self._sites):
            parent = next(iter(search.parents(site)), None)
            if parent is None or parent.is_done(site.states):
                continue
            if (weak := search.weak_form(parent)) is None:
                continue
            own = search.outline.formula(parent.model, site)
            # On one trajectory anything is a function of time, so it is an input only now and then.
            has_time = not site.is_whole or site.time in own.variables or self._round % 4 == 2
            inputs = [i for i in range(site.arity) if has_time or i != site.time]
            if problem := rate_tables.pose(weak, site, self._rng, inputs):
                # The present formula is a start to improve on, but also a rut.
                seeds = (own,) if self._round % 2 else ()
                node = Node(problem, 0, tuple(map(variable, inputs)), seeds=seeds)
                tree.divide(0, [node], variable(0), _RATES, hole=number)
        if tree.splits and not self.front.exact:
            self.tree, self._round = tree, self._round + 1

    def _integrate_finds(self, every: bool) -> Work:
        """Each table's answer in its site, or `every` good formula of it, unless it was tried."""
        for split, (part,) in self.divisions:
            site = self._sites[split.hole or 0]
            fits = [*part.rivals[:_RIVALS], *part.members] if every else part.rivals[:1]
            found: dict[str, dict[int, Formula]] = {}
            for fit in fits:
                key = fingerprint(split.children, fit.model.key)
                if key not in self.tried and fit.found_by != SEED:
                    found.setdefault(fit.found_by, {})[key] = fit.formula.substitute(part.inputs)
            for found_by, formulas in found.items():
                for parent in self._search.parents(site)[:1]:
                    yield from self._search.substitute(parent, site, formulas.values(), found_by)
                self.tried.update(formulas)
