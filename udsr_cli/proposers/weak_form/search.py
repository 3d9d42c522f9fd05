"""The search among systems of differential equations: one site is written anew at a time.

A site is a state's whole rate or a hole in the user's template: see `dynamics.outline`.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain

import numpy as np

from udsr_cli.dynamics.front import SystemFront
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.outline import EquationSite, Outline
from udsr_cli.dynamics.problem import SeriesProblem
from udsr_cli.dynamics.symmetry import ring_sites
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS
from udsr_cli.proposers.added_constants import by_score_test, with_inner_constant
from udsr_cli.proposers.weak_form.linearisation import WeakForm
from udsr_cli.proposers.weak_form.moves import (
    complements,
    simplifications,
    without_negligible_parts,
)
from udsr_cli.proposers.weak_form.sums import PER_CAPITA, PLAIN, TermLibrary
from udsr_cli.selection.settings import AnswerSettings
from udsr_cli.tuning import HOPELESS_NATS, PROGRESS_NATS, RIVAL_NATS

FOUND_BY = "weak form"
Work = Iterator[int]  # a search that can pause: it yields the evaluations of each step
_TRIALS = 4  # of moves from one fit
_TURNS_TO_A_DIGIT = 0.7  # how long a site waits, if its states are fitted better than the others
_MOST_STARTS = 2  # for a form whose fit may end in several valleys
_ADDED = 5  # the variants with a constant more that are fitted
_LEAST_CHI2 = 4.0  # of such a constant's score test


class SystemSearch:
    """Improves a front that has a system to begin from. Its generators yield their evaluations."""

    def __init__(self, front: SystemFront) -> None:
        self.front, self.judge = front, front.judge
        self.outline, self.limits = front.problem.outline, front.limits
        self.idle = 0  # expansions since the best system last improved
        self._terms: dict[EquationSite | None, TermLibrary] = {}
        self._tried: dict[Hashable, int] = {}
        self._expanded: set[tuple[Hashable, EquationSite]] = set()
        self._simplified: set[Hashable] = set()
        self._latest: list[SystemFit] = []  # the best of the last offer
        self._turns = Counter[EquationSite]()

    @property
    def best(self) -> SystemFit:
        return self.front.rivals[0]

    def lead(self, fit: SystemFit) -> float:
        """The nats by which the best is ahead of this one."""
        closest = self.front.closest
        return fit.behind(closest) - self.best.behind(closest)

    def parents(self, site: EquationSite) -> list[SystemFit]:
        fits = dict.fromkeys([self.best, self.front.closest, *self.front.rivals])
        return [fit for fit in fits if self.outline.is_open(fit.model, site)]

    def weak_form(self, fit: SystemFit) -> WeakForm | None:
        return WeakForm.about(self.judge, self.outline, fit)

    def open(self) -> Work:
        """Polynomials at all sites at once, again and again about the best system so far."""
        grid, stages = self.judge.grid, [PLAIN[:1], PLAIN]
        if grid.equations > 1 and grid.positive >= set(range(grid.equations)):
            stages.append(PER_CAPITA)
        for families in stages:
            parent = None
            while not self.best.at_floor and (not parent or self.lead(parent) > HOPELESS_NATS):
                parent, options = self.best, {}
                if (weak := self.weak_form(parent)) is None:
                    return
                for site in self.outline.sites:
                    if self.outline.is_open(parent.model, site):
                        sums = self._terms_at(site, weak).sums(weak, site, families)
                        options[site] = sums.plain()
                        yield sums.fitted
                systems = []
                for shorter in range(max(map(len, options.values()), default=0)):
                    system = parent.model
                    for site, found in options.items():
                        if found:
                            formula = found[min(shorter, len(found) - 1)]
                            system = self.outline.written(system, site, formula) or system
                    systems.append(system)
                yield from self.offer(systems, parent, FOUND_BY)

    def expand(self, effort: int) -> Work:
        """Try new formulas at the next site, in the best system that has not had them."""
        digits = -np.log10(self.best.errors)
        site = min(
            self.outline.sites,
            key=lambda each: self._turns[each] + _TURNS_TO_A_DIGIT * digits[each.states].min(),
        )
        self._turns[site] += 1
        self.idle += 1
        yield from self._rewrite(site, effort)

    def expand_rings(self, effort: int) -> Work:
        """Try one formula for several states at once, as for a ring of identical units."""
        if any(self.outline.templates):
            return
        for site in ring_sites(self.judge.grid):
            if not self.best.is_done(site.states):
                yield from self._rewrite(site, effort)

    def complete_guesses(self) -> Work:
        """Each with the best equations that were found for the states that it leaves out."""
        found = next((fit for fit in self.front.rivals if not fit.model.guess), None)
        if found is None:
            return
        for guess in self.front.guesses:
            pairs = zip(guess.model.equations, found.model.equations, strict=True)
            self.consider(System(tuple(own if own.nats else e for own, e in pairs)), found, GUESS)
            yield self.judge.spent()

    def substitute(
        self, parent: SystemFit, site: EquationSite, formulas: Iterable[Formula], found_by: str
    ) -> Work:
        systems = (self.outline.written(parent.model, site, formula) for formula in formulas)
        return self.offer(filter(None, systems), parent, found_by)

    def simplify(self, fit: SystemFit) -> Work:
        """Take the likeliest move that pays, until none does, with a pause after each refit.

        Refits are too dear to exhaust one kind of move after another, as `refine.descend` does.
        """
        while (key := self.judge.prior.key(fit.model)) not in self._simplified:
            self._simplified.add(key)
            for system in self._simpler(fit):
                moved = system and self.consider(system, fit, fit.found_by, again=True)
                yield self.judge.spent()
                if moved and moved.behind(fit) < 0:
                    fit = moved
                    break

    def consider(
        self, system: System, near: SystemFit, found_by: str, again: bool = False
    ) -> SystemFit | None:
        """Fit and keep it, unless it has been tried. With `again`, an earlier fit is returned."""
        key = self.judge.prior.key(system)
        is_linear = len(system.joint.linear) == system.joint.count
        trial = key, near.at_floor  # from a rough path, a fit may stop short of the floor
        if self._tried.get(trial, 0) >= (_MOST_STARTS if again or not is_linear else 1):
            return self.front.forms.get(key) if again else None
        self._tried[trial] = self._tried.get(trial, 0) + 1
        if not self._admits(system):
            return None
        if key in self.front.forms and found_by != GUESS:  # the credit stays with the first
            found_by = self.front.forms[key].found_by
        fit = self.judge.fit(system, near, found_by, near.score + HOPELESS_NATS / near.share)
        if fit and self.lead(fit) < 0:  # to be sure that it has settled
            fit = self.judge.fit(fit.model, fit, found_by, effort=2)
        if fit is None:
            return None
        before = self.best
        self.front.insert(fit)
        if self.lead(before) >= PROGRESS_NATS:
            self.idle = 0
        return self.front.forms.get(self.judge.prior.key(fit.model))

    def offer(self, systems: Iterable[System], parent: SystemFit, found_by: str) -> Work:
        """Fit each from the parent's path, and simplify the best that come of them."""
        children = []
        for system in systems:
            # What holds a guess is still that guess, whatever the other states' equations are.
            is_guess = any(equation.nats for equation in system.equations)
            children.append(self.consider(system, parent, GUESS if is_guess else found_by))
            yield self.judge.spent()
        self._latest = sorted(filter(None, children), key=self.lead)[:3]
        for child in self._latest:
            if child is self.front.closest or self.lead(child) < RIVAL_NATS:
                yield from self.simplify(child)
                for site in self.outline.sites:
                    terms = self._terms.get(None if site.is_whole else site)
                    if terms and self.outline.is_open(child.model, site):
                        terms.learn(self.outline.formula(child.model, site))

    def _rewrite(self, site: EquationSite, effort: int) -> Work:
        key = self.judge.prior.key
        fresh = (fit for fit in self.parents(site) if (key(fit.model), site) not in self._expanded)
        if (parent := next(fresh, None)) is None:
            return
        self._expanded.add((key(parent.model), site))
        if (weak := self.weak_form(parent)) is None:
            return
        terms = self._terms_at(site, weak)
        sums = terms.sums(weak, site)
        if site.ring and not sums.is_promising():
            yield sums.fitted
            return
        formulas = sums.thorough(effort)
        variants, screened = _with_added_constant(weak, site)
        yield sums.fitted + screened
        yield from self.substitute(parent, site, [*formulas, *variants], FOUND_BY)
        if not self.best.is_done(site.states):
            formulas, fitted = terms.with_a_curve(weak, site, sums)
            yield fitted
            yield from self._try_curves(parent, site, formulas)

    def _try_curves(self, parent: SystemFit, site: EquationSite, formulas: list[Formula]) -> Work:
        """Try each, and add a constant to the best: a curve that lacks an input looks poor."""
        for _ in range(2):
            yield from self.substitute(parent, site, formulas, FOUND_BY)
            if not self._latest or (weak := self.weak_form(self._latest[0])) is None:
                return
            parent = self._latest[0]
            formulas, screened = _with_added_constant(weak, site)
            yield screened

    def _simpler(self, fit: SystemFit) -> Iterator[System | None]:
        outline, X = self.outline, self.judge.grid.inputs(fit.point.path)
        for site in (site for site in outline.sites if outline.is_open(fit.model, site)):
            arguments = next(outline.uses(fit.model, site, X)).arguments
            own = outline.formula(fit.model, site)
            shorter = without_negligible_parts(own, arguments, fit.is_degenerate)
            for formula in chain(complements(self.judge.prior.terms(own)), shorter):
                yield outline.written(fit.model, site, formula)
        # The constants of a series that misses a pattern are simple only by chance.
        snap = self.front.settings.snap and (
            fit.share == 1 or not fit.has_process_noise or fit.leaves_noise
        )
        moves = simplifications(fit, self.judge.prior, snap)
        for _, values in sorted(moves, key=lambda move: -move[0])[:_TRIALS]:
            yield outline.tidied(fit.model.with_values(values.tolist()))

    def _terms_at(self, site: EquationSite, weak: WeakForm) -> TermLibrary:
        """Whole equations share one library."""
        if (key := None if site.is_whole else site) not in self._terms:
            self._terms[key] = TermLibrary(weak, site, self.limits)
        return self._terms[key]

    def _admits(self, system: System) -> bool:
        grid, outline = self.judge.grid, self.outline
        written = (outline.formula(system, s) for s in outline.sites if outline.is_open(system, s))
        unnamed = sum(not name for name in system.joint.names)
        is_determined = unnamed <= (grid.count - grid.width * grid.first.sum()) / 2
        return is_determined and all(self.limits.admits(f, algebra.size(f)) for f in written)


def _with_added_constant(weak: WeakForm, site: EquationSite) -> tuple[list[Formula], int]:
    """The site's most promising variants, and how many were tested."""
    formula, X = weak.outline.formula(weak.fit.model, site), weak.uses(site)[0].arguments
    inputs = [i for i in range(site.arity) if i != site.time]
    if not (variants := list(with_inner_constant(formula, X, inputs))):
        return [], 0
    effects = weak.effects(site, variants, formula)
    ranked = by_score_test(variants, effects, weak.slopes, weak.residuals, _LEAST_CHI2)
    return ranked[:_ADDED], len(variants)


def take(steps: Work, budget: Budget) -> None:
    """Take the steps until the budget is spent."""
    while not budget.exhausted and (spent := next(steps, None)) is not None:
        budget.spend(spent)


def polynomial_system(grid: Grid, budget: Budget) -> SystemFit:
    """A quick fit with no template, whose path and rates are better than the data's own."""
    free = Outline((None,) * grid.equations, grid.n_inputs, grid.positive)
    front = SystemFront(SeriesProblem.of(grid, free), Limits(), AnswerSettings(snap=False))
    front.insert(front.judge.at_rest())
    take(SystemSearch(front).open(), budget)
    return front.closest
