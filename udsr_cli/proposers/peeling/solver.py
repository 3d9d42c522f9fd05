"""Peeling on one problem: rounds of search, each on its own rows, and what they offer the front."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from udsr_cli.proposers.closed_forms.proposals import hopeful
from udsr_cli.proposers.closed_forms.survey import strongest
from udsr_cli.proposers.peeling import stepwise
from udsr_cli.proposers.peeling.agenda import Agenda, AgendaItem, Extension
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.nest import Nest, nest_of
from udsr_cli.proposers.peeling.openings import remainders
from udsr_cli.proposers.peeling.screening import screened
from udsr_cli.proposers.peeling.sinusoids import MOST_REACH, bounded_remainder, sinusoid
from udsr_cli.proposers.peeling.wrapping import wrapped
from udsr_cli.proposers.protocol import State, Stepper, packed, unpacked
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.noise_floor import at_noise_floor
from udsr_cli.selection.refine import refine

FOUND_BY = "peeling"
_FEWEST_ROWS = 80
_ROWS = 320  # each round draws its own
_MOST_CALLS = 4  # functions of sums in a formula
_NEWS = 0.2  # nats for each row
_ROUNDS = 8  # after the last news
_REFINED_TERMS = 10, 15  # inexact and exact. With more it is a series, and slow to refine


class Peeling(Stepper):
    def __init__(self, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        train = front.problem.train
        self._usable = np.flatnonzero(np.abs(train.y) < 1e100)  # squares must not overflow
        self._applies = len(self._usable) >= _FEWEST_ROWS and bool(np.ptp(train.y) > 0)
        self._seed, self._agenda = int(rng.integers(2**63)), Agenda([])
        self._round, self._rounds_left = 0, _ROUNDS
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

    def _news(self) -> float | None:
        """The score of the others' best formula, if it is much better than when last taken up."""
        scores = (fit.score for fit in self.front.members if fit.found_by != FOUND_BY)
        score = min(scores, default=math.inf)
        return score if score < self._taken - _NEWS * len(self.front.problem.train) else None

    def _work(self) -> Iterator[int]:
        problem = self.front.problem
        while True:
            order = np.random.default_rng([self._seed, self._round]).permutation(self._usable)
            rows = problem.train.take(order[:_ROWS])
            if not (inputs := strongest(rows).tolist()) or not np.ptp(rows.y):
                self._rounds_left, self._taken = 0, -math.inf
                yield 0
                continue
            precision = problem.precision if problem.tolerance > 1e-11 else 1e-13
            library = Library(rows, inputs, self.front.limits, precision)
            self._begin(library)
            yield from self._search(library)
            self._round += 1
            self._rounds_left = max(self._rounds_left - 1, 0)
            yield 0

    def _begin(self, library: Library) -> None:
        self._agenda = Agenda([math.inf] * (1 + _MOST_CALLS))
        for powers in np.unique([np.zeros(library.width), library.nearest_term(library.y)], axis=0):
            c = float(np.nan_to_num(np.median(library.y / library.evaluate(powers))))
            nest = Nest.empty(library.width).plus(0, powers, c)
            self._agenda.add(AgendaItem(-math.inf, Extension.GROW, nest))
        if self._taken < math.inf:
            self._take_up(library)

    def _search(self, library: Library) -> Iterator[int]:
        """Until some cycles bring nothing: the more of them, the later the round."""
        agenda, idle_cycles, merit = self._agenda, 0, math.inf
        while idle_cycles <= min(self._round, _ROUNDS):
            if (score := self._news()) is not None:
                self._taken, self._rounds_left = score, _ROUNDS
                self._take_up(library)
            if (item := agenda.next()) is None:
                if (best := self.front.best) and at_noise_floor(best.formula, self.front.problem):
                    self._rounds_left = 0
                    return
                idle_cycles = 0 if min(agenda.best) < merit - _NEWS else idle_cycles + 1
                merit = min(agenda.best)
                continue
            work = (self._grow, self._find_sinusoid, self._open)[item.kind]
            with suppress(np.linalg.LinAlgError):  # degenerate terms cost only their item
                yield from work(item, NestFit(item.nest, library))

    def _take_up(self, library: Library) -> None:
        fits = []
        for member in (fit for fit in self.front.members if fit.found_by != FOUND_BY):
            with suppress(ValueError, ArithmeticError):
                nest = nest_of(member.formula, library.atoms, self.front.problem.positive)
                if member.formula.variables:
                    fits.append(NestFit(nest, library))
        for fit in sorted(fits, key=lambda fit: fit.merit)[:2]:
            self._agenda.add(AgendaItem(fit.merit, Extension.GROW, fit.nest))

    def _grow(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        fit = yield from stepwise.grown(fit, self._agenda.best[len(fit.nest.links) - 1] + 1)
        agenda, calls = self._agenda, len(fit.nest.links) - 1
        if not agenda.is_due(fit.nest.key, fit.score, _NEWS):
            return
        agenda.tried[fit.nest.key] = fit.score
        if fit.exact or fit.merit < min(agenda.best) + _NEWS:
            formula = fit.nest.formula(fit.library.atoms)
            if len(fit.terms) <= _REFINED_TERMS[fit.exact] and hopeful(self.front, formula):
                refine(self.front, formula, FOUND_BY)
            else:
                self.front.offer(formula, FOUND_BY)
        agenda.best[calls] = min(agenda.best[calls], fit.merit)
        for home in range(calls + 1) if calls < _MOST_CALLS else ():
            for kind in (Extension.SINUSOID, Extension.OPEN):
                agenda.add(AgendaItem(fit.merit + 0.1 * (calls - home), kind, fit.nest, home))

    def _open(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        agenda, rests = self._agenda, list(remainders(fit, item.home))
        rests = [rest for rest in rests if agenda.is_due(rest.key, fit.score, 1)]
        starts = yield from screened(rests, fit)
        starts += yield from wrapped(rests, fit)
        agenda.tried |= {rest.key: fit.score for rest in rests}
        for merit, nest in starts:
            agenda.add(AgendaItem(merit, Extension.GROW, nest))

    def _find_sinusoid(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        """Ever deeper, until a sinusoid explains much."""
        found = False
        for depth in range(len(MOST_REACH)):
            if not (rest := bounded_remainder(fit, item.home, depth)):
                return
            # Nests that leave residuals of one size are likely to leave the same sinusoid.
            size = float(np.nan_to_num(np.round(rest.nll / _NEWS)))
            key = size, depth, *rest.factor.tolist()
            if key not in self._agenda.tried:
                start = yield from sinusoid(rest, fit.library, depth)
                self._agenda.tried[key] = fit.score
                if start:
                    self._agenda.add(AgendaItem(start.merit - 1, Extension.GROW, start.nest))
                    found |= start.nll < fit.nll - _NEWS
            if found and depth:  # one or two terms can mimic a longer phase on some rows
                return
