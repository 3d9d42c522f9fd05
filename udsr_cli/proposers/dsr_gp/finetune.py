"""uDSR's search (appendix Algorithm 2, lines 15-33): the controller seeds GP, and GP trains it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.dsr_gp.dsr import Dsr
from udsr_cli.proposers.dsr_gp.formulations import Formulation, formulations
from udsr_cli.proposers.dsr_gp.narrowing import narrowed, within
from udsr_cli.proposers.dsr_gp.population import Population, empty_population, join
from udsr_cli.proposers.dsr_gp.rounds import Round
from udsr_cli.proposers.dsr_gp.scoring import scales_terms
from udsr_cli.proposers.dsr_gp.screening import Screen
from udsr_cli.proposers.dsr_gp.seeding import as_population, checked_population, stored_population
from udsr_cli.proposers.protocol import News, Proposer, State, under
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.selection.curve_front import CurveFront

_OTHER_NOISE = 0.2  # the odds of a formulation whose weighting does not suit the answer's noise
_FEW_DONORS = 30  # with fewer of the transformer's candidates, the controller's trees guide too
_NOISY = 1e-3  # a table with a larger error is searched without its units,
_FEW_ROWS = 100  # if it has no more rows than these


def search_grammar(settings: SearchSettings, limits: Limits, n_inputs: int) -> Grammar:
    """With those of CONST, ONE and LINEAR that the settings allow."""
    in_use = {
        op.CONST: settings.constants.enabled,
        op.ONE: settings.constants.one,
        op.LINEAR: settings.lm.enabled and limits.allows(op.ADD, op.MUL),
    }
    terminals = tuple(token for token, used in in_use.items() if used)
    return make_grammar(settings.grammar, limits, n_inputs, terminals)


class Finetune(Proposer):
    """One island: it runs one round after another."""

    def __init__(
        self, front: CurveFront, settings: SearchSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(front)
        self._settings, self._rng = settings, rng
        self.grammar = search_grammar(settings, front.limits, front.problem.n_inputs)
        self._scaled = scales_terms(settings, self.grammar)
        self._seeds = empty_population(0, self.grammar.max_length)  # for the next round
        self._unread: list[Formula] = []  # the transformer's candidates,
        self._donors = self._seeds  # and those that a round has begun with
        self._has_news = self._has_begun = False
        self._seeded = 0  # how many of the round's first trees are other proposers' formulas
        self._round: Round | None = None
        self._make_screens(settings.dsr.rows)

    def hear(self, news: News) -> None:
        self._has_news |= not set(news.fits).isdisjoint(self.front.members)
        self._unread += news.seeds

    def seed(self, formulas: Iterable[Formula]) -> None:
        """Add these to the next round, and offer them to the priority queue."""
        self._seeds = join(self._seeds, self._as_trees(formulas))

    def run(self, budget: Budget) -> None:
        if self._outlook() != self._seen:
            self._seeds = join(self._seeds, *(screen.best_trees() for screen in self._screens))
            self._make_screens(self._settings.dsr.rows)
        while not budget.exhausted and not self.front.exact:
            self._round = self._round or self._new_round()
            budget.spend(self._round.advance(budget.evaluations_left))
            self._take_results(self._round, budget)
        if self._round and not self.front.exact:
            self._screen.promote(budget)

    def state(self) -> dict[str, np.ndarray]:
        """What the search has learnt. A restored search begins a new round."""
        hall = join(*(screen.best_trees() for screen in self._screens))
        parts = {"hall": stored_population(hall, self.grammar)}
        if "_dsr" in vars(self):
            parts["queue"] = stored_population(self._dsr.queue, self.grammar)
            parts["controller"] = self._dsr.optimiser.state()
        return {
            "rows": np.array(max(screen.rows for screen in self._screens)),
            **{f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()},
        }

    def restore(self, state: State) -> None:
        self._make_screens(int(state["rows"]))
        self._seeds = join(self._seeds, checked_population(under("hall/", state), self.grammar))
        if under("controller/", state):
            self._dsr.optimiser.restore(under("controller/", state))
            self._dsr.queue = checked_population(under("queue/", state), self.grammar)

    @cached_property
    def _dsr(self) -> Dsr:
        settings, problem = self._settings, self._screens[0].formulation.problem
        return Dsr(self.grammar, settings.dsr, settings.lspt, problem, self._rng)

    def _as_trees(self, formulas: Iterable[Formula]) -> Population:
        seen = map(self._screens[0].formulation.seen, formulas)
        return as_population(seen, self.grammar, self._scaled)

    def _outlook(self) -> tuple[Problem, bool]:
        """The rows to search, and whether they are too few and noisy to vouch for their units."""
        front = self.front
        is_noisy = front.best is not None and front.best.error > _NOISY
        return front.denoised or front.problem, is_noisy and len(front.problem.train) <= _FEW_ROWS

    def _make_screens(self, rows: int) -> None:
        problem, unitless = self._seen = self._outlook()
        found = formulations(problem, self.front.limits, self._scaled, unitless)
        self._screens = [self._new_screen(formulation, rows) for formulation in found]
        self._screen = self._screens[0]  # which the round feeds
        self._round = None

    def _new_screen(self, formulation: Formulation, rows: int) -> Screen:
        return Screen(self.front, formulation, rows, self.grammar, self._settings)

    def _new_round(self) -> Round:
        """It begins with a batch from the controller."""
        settings, rng, is_relative = self._settings, self._rng, self.front.is_relative
        choices = [screen.formulation for screen in self._screens]
        odds = np.array([each.odds for each in choices])
        odds[[each.relative != is_relative for each in choices]] *= _OTHER_NOISE
        screen = self._screens[rng.choice(len(odds), p=odds / odds.sum())]
        if screen is not self._screen:
            self._screen.release()
        self._screen = screen
        # A round that starts from good trees stays near them, so most must start from none.
        carries_over = rng.random() < settings.gp.carry_over
        if self._has_news and (carries_over or not self._has_begun or not settings.gp.carry_over):
            self.seed(member.formula for member in self.front.members)
            self._has_news = False
        extra, self._seeds = self._seeds, self._seeds.take(slice(0))
        self._seeded, self._has_begun = len(extra.lengths), True
        if carries_over:
            extra = join(extra, screen.best_trees())
        guidance = settings.gp.guidance
        is_guided = guidance and (self._unread or rng.random() < guidance)
        if is_guided and self._unread:
            fresh, self._unread = self._as_trees(self._unread), []
            extra, self._donors = join(extra, fresh), join(self._donors, fresh)
        narrowing = 0 if len(extra.lengths) else settings.grammar.narrowing
        grammar = narrowed(self.grammar, narrowing, rng)
        sampled, size, donors = self._dsr.sample(grammar), settings.dsr.batch_size, None
        if is_guided:
            donors = within(self._donors, grammar)
            extra = join(extra, donors.take(rng.permutation(len(donors.lengths))[: size // 2]))
            if len(donors.lengths) < _FEW_DONORS and self._dsr.pretrained:
                donors = join(donors, within(sampled, grammar))
        first, seed = join(sampled, extra), int(rng.integers(2**62))
        self.notes = self._dsr.notes
        return Round(first, size, grammar, screen.scorer, settings.gp, seed, donors)

    def _take_results(self, done: Round, budget: Budget) -> None:
        screen = self._screen
        screen.admit(done.best_sampled, "dsr")
        screen.admit(done.best_bred, "gp")
        if done.is_over or screen.has_breakthrough():
            screen.promote(budget)
        if not done.is_over or self.front.exact:
            return
        if screen.rows == len(screen.formulation.problem.train) or self.front.denoised:
            screen.promote_rivals(join(done.elites, done.best_bred, done.best_sampled), budget)
        self._round, sampled = None, self._settings.dsr.batch_size
        if not screen.formulation.factors:  # whose trees are not the formulas
            self._dsr.rescore(screen.scorer)
            self._dsr.enqueue(done.first.take(slice(sampled, sampled + self._seeded)))
            self._dsr.learn(join(done.first.take(slice(sampled)), done.elites))
        if screen.needs_more_rows():
            self._seeds = join(self._seeds, screen.best_trees())
            larger = self._new_screen(screen.formulation, 2 * screen.rows)
            self._screens[self._screens.index(screen)] = larger
