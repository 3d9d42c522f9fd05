"""The search among systems: one site of a good system is written anew at a time."""

import math
from collections.abc import Hashable, Iterable, Iterator

from udsr_cli.dynamics.judge import SystemFit, SystemJudge
from udsr_cli.dynamics.outline import Outline, Site
from udsr_cli.dynamics.system import System
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.proposers.weak_form import proposals
from udsr_cli.proposers.weak_form.linearisation import WeakForm
from udsr_cli.proposers.weak_form.moves import simplifications, without_traces
from udsr_cli.selection.front import GUESS

WEAK_FORM = "weak form"
Steps = Iterator[int]  # the evaluations of each
_KEPT, _FAILURES = 60, 4
# Behind its parent by this many nats a candidate is given up, and within that it is simplified.
_GIVE_UP, _REACH = 20.0, 8.0
_PROGRESS_NATS = 1.0
_MOST_STARTS = 2  # for a form whose fit may end in several valleys


class SystemSearch:
    def __init__(
        self, judge: SystemJudge, outline: Outline, limits: Limits, first: SystemFit, snap: bool
    ) -> None:
        self.judge, self.outline, self.limits, self._snap = judge, outline, limits, snap
        self.best = first
        self.closest = first  # by the plain score, which a long series of terms may win
        self.fits: dict[Hashable, SystemFit] = {judge.prior.key(first.system): first}
        self.idle = 0  # expansions since the best system last improved
        self._terms: dict[Site | None, proposals.Terms] = {}
        self._tried: dict[Hashable, int] = {}
        self._expanded: set[tuple[Hashable, Site]] = set()
        self._simplified: set[Hashable] = set()
        self._latest: list[SystemFit] = []  # the best of the last offer
        self._turn = 0

    @property
    def ranked(self) -> list[SystemFit]:
        return sorted(self.fits.values(), key=lambda fit: fit.behind(self.closest))

    @property
    def guesses(self) -> list[SystemFit]:
        """The likeliest system that holds each."""
        found = {fit.system.guess: fit for fit in reversed(self.ranked) if fit.found_by == GUESS}
        return list(found.values())

    def lead(self, fit: SystemFit) -> float:
        """The nats by which the best is ahead of this one."""
        return fit.behind(self.closest) - self.best.behind(self.closest)

    def parents(self, site: Site) -> list[SystemFit]:
        fits = dict.fromkeys([self.best, self.closest, *self.ranked])
        return [fit for fit in fits if self.outline.is_open(fit.system, site)]

    def weak_form(self, fit: SystemFit) -> WeakForm | None:
        return WeakForm.about(self.judge, self.outline, fit)

    def open(self) -> Steps:
        """Polynomials at all sites at once, again and again about the best system so far."""
        for families in (proposals.PLAIN[:1], proposals.PLAIN):
            parent = None
            while not self.best.at_floor and (not parent or self.lead(parent) > _GIVE_UP):
                parent, options = self.best, {}
                if (weak := self.weak_form(parent)) is None:
                    return
                for site in self.outline.sites:
                    if self.outline.is_open(parent.system, site):
                        sums = self._terms_at(site, weak).sums(weak, site, families)
                        options[site] = sums.plain()
                        yield sums.fitted
                systems = []
                for shorter in range(max(map(len, options.values()), default=0)):
                    system = parent.system
                    for site, found in options.items():
                        for formula in found[: shorter + 1][-1:]:
                            system = self.outline.written(system, site, formula) or system
                    systems.append(system)
                yield from self.offer(systems, parent, WEAK_FORM)

    def expand(self, effort: int = 1) -> Steps:
        """Try new formulas at the next site, in the best system that has not had them."""
        sites, key = self.outline.sites, self.judge.prior.key
        site, self._turn, self.idle = sites[self._turn % len(sites)], self._turn + 1, self.idle + 1
        fresh = (fit for fit in self.parents(site) if (key(fit.system), site) not in self._expanded)
        if (parent := next(fresh, None)) is None:
            return
        self._expanded.add((key(parent.system), site))
        if (weak := self.weak_form(parent)) is None:
            return
        sums = self._terms_at(site, weak).sums(weak, site)
        formulas, (grafts, screened) = sums.thorough(effort), proposals.grafts(weak, site)
        yield sums.fitted + screened
        yield from self.substitute(parent, site, [*formulas, *grafts], WEAK_FORM)
        if parent.share < 1 and not self.best.is_done(site.states):
            formulas, fitted = sums.bent(weak, site)
            yield fitted
            yield from self._bend(parent, site, formulas)

    def complete_guesses(self) -> Steps:
        """Each with the best equations that were found for the states that it leaves out."""
        found = next((fit for fit in self.ranked if not fit.system.guess), None)
        for guess in self.guesses if found else ():
            assert found is not None
            pairs = zip(guess.system.equations, found.system.equations, strict=True)
            self.consider(System(tuple(own if own.nats else e for own, e in pairs)), found, GUESS)
            yield self.judge.spent()

    def substitute(
        self, parent: SystemFit, site: Site, formulas: Iterable[Formula], found_by: str
    ) -> Steps:
        systems = (self.outline.written(parent.system, site, formula) for formula in formulas)
        return self.offer(filter(None, systems), parent, found_by)

    def simplify(self, fit: SystemFit) -> Steps:
        """Take the likeliest move that pays, until none does."""
        while (key := self.judge.prior.key(fit.system)) not in self._simplified:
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
            return self.fits.get(key) if again else None
        self._tried[trial] = self._tried.get(trial, 0) + 1
        if not self._admits(system):
            return None
        fit = self.judge.fit(system, near, found_by, near.score + _GIVE_UP / near.share)
        if fit and self.lead(fit) < 0:  # to be sure that it has settled
            fit = self.judge.fit(fit.system, fit, found_by, effort=2)
        return self.insert(fit)

    def insert(self, fit: SystemFit | None) -> SystemFit | None:
        """Returns the best fit of that form."""
        if fit is None or not math.isfinite(fit.score):
            return None
        key = self.judge.prior.key(fit.system)
        if key in self.fits and self.fits[key].plain_score <= fit.plain_score:
            return self.fits[key]
        self.fits[key] = fit
        if fit.plain_score < self.closest.plain_score or self.lead(fit) < 0:
            before = self.best
            self.closest = min(self.closest, fit, key=lambda each: each.plain_score)
            self.best = self.ranked[0]
            self.idle *= self.lead(before) < _PROGRESS_NATS
        if len(self.fits) > 2 * _KEPT:
            by_score = sorted(self.fits.values(), key=lambda each: each.plain_score)
            by_size = {each.size: each for each in reversed(by_score)}
            kept = {*by_score[: _KEPT // 4], *self.ranked[:_KEPT], *by_size.values()}
            kept |= set(self.guesses)
            self.fits = {key: each for key, each in self.fits.items() if each in kept}
        return fit

    def offer(self, systems: Iterable[System], parent: SystemFit, found_by: str) -> Steps:
        """Fit each from the parent's path, and simplify the best that come of them."""
        children = []
        for system in systems:
            # What holds a guess is still that guess, whatever the other states' equations are.
            is_guess = any(equation.nats for equation in system.equations)
            children.append(self.consider(system, parent, GUESS if is_guess else found_by))
            yield self.judge.spent()
        self._latest = sorted(filter(None, children), key=self.lead)[:3]
        for child in self._latest:
            if child is self.closest or self.lead(child) < _REACH:
                yield from self.simplify(child)
                for site in self.outline.sites:
                    terms = self._terms.get(None if site.is_whole else site)
                    if terms and self.outline.is_open(child.system, site):
                        terms.learn(self.outline.formula(child.system, site))

    def _bend(self, parent: SystemFit, site: Site, formulas: list[Formula]) -> Steps:
        """Try each, and graft on the best: a curve may lack an input, and look poor for that."""
        for _ in range(2):
            yield from self.substitute(parent, site, formulas, WEAK_FORM)
            if not self._latest or (weak := self.weak_form(self._latest[0])) is None:
                return
            parent, (formulas, screened) = self._latest[0], proposals.grafts(weak, site)
            yield screened

    def _simpler(self, fit: SystemFit) -> Iterator[System | None]:
        outline, X = self.outline, self.judge.grid.inputs(fit.point.path)
        for site in (site for site in outline.sites if outline.is_open(fit.system, site)):
            arguments = next(outline.uses(fit.system, site, X)).arguments
            own = outline.formula(fit.system, site)
            for formula in without_traces(own, arguments, fit.is_degenerate):
                yield outline.written(fit.system, site, formula)
        # The constants of a series that misses a pattern are simple only by chance.
        snap = self._snap and (fit.share == 1 or not fit.drifts or fit.leaves_noise)
        moves = simplifications(fit, self.judge.prior, snap)
        for _, values in sorted(moves, key=lambda move: -move[0])[:_FAILURES]:
            yield outline.tidied(fit.system.with_values(values.tolist()))

    def _terms_at(self, site: Site, weak: WeakForm) -> proposals.Terms:
        """Whole equations share one library."""
        if (key := None if site.is_whole else site) not in self._terms:
            self._terms[key] = proposals.Terms(weak, site, self.limits)
        return self._terms[key]

    def _admits(self, system: System) -> bool:
        grid, outline = self.judge.grid, self.outline
        written = (outline.formula(system, s) for s in outline.sites if outline.is_open(system, s))
        unnamed = sum(not name for name in system.joint.names)
        is_determined = unnamed <= (grid.count - grid.width * grid.first.sum()) / 2
        return is_determined and all(self.limits.admits(f, algebra.size(f)) for f in written)
