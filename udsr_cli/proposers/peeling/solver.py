"""Peeling on one problem: rounds of search, each on its own rows, and what they offer the front."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from udsr_cli.proposers.closed_forms.proposals import hopeful
from udsr_cli.proposers.closed_forms.survey import strongest
from udsr_cli.proposers.peeling import stepwise
from udsr_cli.proposers.peeling.agenda import Agenda, Kind, Task
from udsr_cli.proposers.peeling.fitting import Fitted
from udsr_cli.proposers.peeling.nest import Nest, nest_of
from udsr_cli.proposers.peeling.openings import remainders
from udsr_cli.proposers.peeling.quotients import quotient
from udsr_cli.proposers.peeling.sample import Sample
from udsr_cli.proposers.peeling.screening import screened
from udsr_cli.proposers.peeling.surfaces import singular
from udsr_cli.proposers.peeling.waves import MOST_REACH, bounded_remainder, wave
from udsr_cli.proposers.peeling.wrapping import relinked, wrapped
from udsr_cli.proposers.protocol import State, Stepper, packed, unpacked
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.noise_floor import at_noise_floor
from udsr_cli.selection.refine import refine

FOUND_BY = "peeling"
_FEWEST_ROWS, _ROWS = 80, 320  # each round draws its own
_MOST_CALLS = 4  # functions of sums in a formula
_NEWS = 0.2  # nats for each row
_ROUNDS = 8  # after the last news
_REFINED_TERMS = 10, 15  # inexact and exact. With more it is a series, and slow to refine


@dataclass
class Progress:
    seed: int
    round: int = 0
    rounds_left: int = _ROUNDS
    idle_cycles: int = 0  # in a row, that found nothing better than this round's best
    merit: float = math.inf  # this round's best, as of the last cycle
    taken: float = math.inf  # the score of the others' best formula, when it was last taken up


class Peeling(Stepper):
    def __init__(self, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        train = front.problem.train
        self._usable = np.flatnonzero(np.abs(train.y) < 1e100)  # squares must not overflow
        self._applies = len(self._usable) >= _FEWEST_ROWS and bool(np.ptp(train.y) > 0)
        self._at, self._agenda = Progress(int(rng.integers(2**63))), Agenda([])
        self._task: Task | None = None

    @property
    def finished(self) -> bool:
        is_over = not self._at.rounds_left and self._news() is None
        return self.front.exact or not self._applies or is_over

    def state(self) -> dict[str, np.ndarray]:
        """A task that is under way starts again when the state is restored."""
        current = Agenda([], [self._task] if self._task else [])
        return {"search": packed([asdict(self._at), self._agenda.to_json(), current.to_json()])}

    def restore(self, state: State) -> None:
        at, agenda, current = unpacked(state["search"])
        self._at, self._agenda = Progress(**at), Agenda.from_json(agenda)
        self._task = next(iter(Agenda.from_json(current).tasks), None)
        self._steps = self._work()

    def _news(self) -> float | None:
        """The score of the others' best formula, if it is much better than when last taken up."""
        scores = (fit.score for fit in self.front.members if fit.found_by != FOUND_BY)
        score = min(scores, default=math.inf)
        return score if score < self._at.taken - _NEWS * len(self.front.problem.train) else None

    def _work(self) -> Iterator[int]:
        at, problem = self._at, self.front.problem
        while True:
            order = np.random.default_rng([at.seed, at.round]).permutation(self._usable)
            rows = problem.train.take(order[:_ROWS])
            if not (inputs := strongest(rows).tolist()) or not np.ptp(rows.y):
                at.rounds_left, at.taken = 0, -math.inf
                yield 0
                continue
            precision = problem.precision if problem.tolerance > 1e-11 else 1e-13
            sample = Sample(rows, inputs, self.front.limits, precision)
            if not self._agenda.best:
                self._begin(sample)
            yield from self._round(sample)
            at.round, at.rounds_left = at.round + 1, max(at.rounds_left - 1, 0)
            self._agenda = Agenda([])
            yield 0

    def _begin(self, sample: Sample) -> None:
        at = self._at
        at.idle_cycles, at.merit = 0, math.inf
        self._agenda = Agenda([math.inf] * (1 + _MOST_CALLS))
        for powers in np.unique([np.zeros(sample.width), sample.nearest_term(sample.y)], axis=0):
            c = float(np.nan_to_num(np.median(sample.y / sample.evaluate(powers))))
            self._agenda.add(
                Task(-math.inf, Kind.GROW, Nest.empty(sample.width).plus(0, powers, c))
            )
        if at.taken < math.inf:
            self._take_up(sample)

    def _round(self, sample: Sample) -> Iterator[int]:
        """Until some cycles bring nothing: the more of them, the later the round."""
        at, agenda = self._at, self._agenda
        while at.idle_cycles <= min(at.round, _ROUNDS):
            if (score := self._news()) is not None:
                at.taken, at.rounds_left = score, _ROUNDS
                self._take_up(sample)
            self._task = task = self._task or agenda.next()
            if task is None:
                if (best := self.front.best) and at_noise_floor(best.formula, self.front.problem):
                    at.rounds_left = 0
                    return
                at.idle_cycles = 0 if min(agenda.best) < at.merit - _NEWS else at.idle_cycles + 1
                at.merit = min(agenda.best)
                continue
            work = (self._grow, self._listen, self._open, self._divide)[task.kind]
            with suppress(np.linalg.LinAlgError):  # degenerate terms cost only their task
                yield from work(task, Fitted(task.nest, sample))
            self._task = None

    def _take_up(self, sample: Sample) -> None:
        fits = []
        for member in (fit for fit in self.front.members if fit.found_by != FOUND_BY):
            with suppress(ValueError, ArithmeticError):
                nest = nest_of(member.formula, sample.atoms, self.front.problem.positive)
                fits += [Fitted(nest, sample)] if member.formula.variables else []
        for fit in sorted(fits, key=lambda fit: fit.merit)[:2]:
            self._agenda.add(Task(fit.merit, Kind.GROW, fit.nest))

    def _grow(self, task: Task, fit: Fitted) -> Iterator[int]:
        fit = yield from stepwise.grown(fit, self._agenda.best[len(fit.nest.links) - 1] + 1)
        agenda, calls = self._agenda, len(fit.nest.links) - 1
        if not agenda.is_due(fit.nest.key, fit.score, _NEWS):
            return
        agenda.tried[fit.nest.key] = fit.score
        if fit.exact or fit.merit < min(agenda.best) + _NEWS:
            formula = fit.nest.formula(fit.sample.atoms)
            if len(fit.terms) <= _REFINED_TERMS[fit.exact] and hopeful(self.front, formula):
                refine(self.front, formula, FOUND_BY)
            else:
                self.front.offer(formula, FOUND_BY)
        agenda.best[calls] = min(agenda.best[calls], fit.merit)
        for home in range(calls + 1) if calls < _MOST_CALLS else ():
            for kind in (Kind.LISTEN, Kind.OPEN, Kind.DIVIDE):
                agenda.add(Task(fit.merit + 0.1 * (calls - home), kind, fit.nest, home))

    def _open(self, task: Task, fit: Fitted) -> Iterator[int]:
        agenda, rests = self._agenda, list(remainders(fit, task.home))
        rests = [rest for rest in rests if agenda.is_due(rest.key, fit.score, 1)]
        starts = yield from screened(rests, fit)
        starts += yield from singular(rests, fit)
        starts += yield from wrapped(rests, fit)
        starts += yield from relinked(fit, task.home)
        agenda.tried |= {rest.key: fit.score for rest in rests}
        for merit, nest in starts:
            agenda.add(Task(merit, Kind.GROW, nest))

    def _listen(self, task: Task, fit: Fitted) -> Iterator[int]:
        """Ever deeper, until a wave explains much."""
        found = False
        for depth in range(len(MOST_REACH)):
            if not (rest := bounded_remainder(fit, task.home, depth)):
                return
            # Nests that leave residuals of one size are likely to leave the same wave.
            size = float(np.nan_to_num(np.round(rest.misfit / _NEWS)))
            key = hash((size, depth, Kind.LISTEN, *rest.factor.tolist()))
            if key not in self._agenda.tried:
                start = yield from wave(rest, fit.sample, depth)
                self._agenda.tried[key] = fit.score
                if start:
                    self._agenda.add(Task(start.merit - 1, Kind.GROW, start.nest))
                    found |= start.misfit < fit.misfit - _NEWS
            if found and depth:  # one or two terms can mimic a longer phase on some rows
                return

    def _divide(self, task: Task, fit: Fitted) -> Iterator[int]:
        rests = [rest for rest in remainders(fit, task.home) if not rest.factor.any()]
        # The closed forms have had the whole target, but no inner sum.
        for rest in sorted(rests, key=lambda rest: bool(task.home) * len(rest.kept.homes)):
            key = hash((rest.key, Kind.DIVIDE))
            if len(rest.kept.homes) > 1 and self._agenda.is_due(key, fit.score, 2):
                if start := (yield from quotient(rest, fit.sample)):
                    self._agenda.add(Task(start.merit, Kind.GROW, start.nest))
                self._agenda.tried[key] = fit.score
                self._agenda.add(task._replace(merit=task.merit + 0.5))
                return
