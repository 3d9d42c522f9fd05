"""A best-first search over sums of parts: add one, take one out, or change their kind.

Every sum is refitted whole, and the judge's score says which to go on from. Each family is first
tried alone, since a few sinusoids would patch up any other's misfit, and hide what it lacks.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from udsr_cli import tuning
from udsr_cli.catalogue.cases import is_a_sum_of, is_determined, shows_signature
from udsr_cli.catalogue.composite import Part, starts_of, tied
from udsr_cli.catalogue.entries import CatalogueEntry, read_catalogue
from udsr_cli.catalogue.part_kinds import PartKinds
from udsr_cli.catalogue.parts import PartFitter, in_order
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.catalogue.search import by_dependence
from udsr_cli.proposers.composites.quotients import quotients
from udsr_cli.proposers.protocol import State, Stepper, Task
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine
from udsr_cli.selection.specified import SpecifiedFitter

FOUND_BY = "composites"
_MOST_PARTS = 13  # a dozen on a background
_PATIENCE = 4  # sums in a row that may lead to no better one, once the families are mixed
_LUCK = 10.0  # nats, by which a sum may fit better than an answer that leaves only noise
_EVALUATIONS = 20  # that take about as long as the refit of one part
_NEAR_HARMONIC = 0.05  # of the fundamental


class _Sum(NamedTuple):
    parts: list[Part]
    fit: CurveFit  # with every parameter shared by any groups
    is_sound: bool  # whether each part is determined, and shows its signature
    # The lower the better. Unlike the score it forgives no pattern, so each true part lowers it.
    merit: float


def _merit(found: _Sum) -> float:
    return found.merit


@dataclass
class _Line:
    """One search, which may add parts of some kinds."""

    sums: list[_Sum]
    kinds: Sequence[CatalogueEntry]
    sign: int  # of a new part's amplitude, or 0 for either
    patience: int
    idle: int = 0
    done: set[CurveFit] = field(default_factory=set)  # the fits of the sums that it went on from

    @property
    def is_open(self) -> bool:
        return self.idle < self.patience and len(self.done) < len(self.sums)

    @property
    def next(self) -> _Sum:
        return min((each for each in self.sums if each.fit not in self.done), key=_merit)


class CompositeSearch(Stepper):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        assert task.context is not None
        problem, self._judge = front.problem, front.judge
        inputs = by_dependence(problem.quick)[:1]
        self.is_over = not inputs
        self._along = inputs[0] if inputs else 0
        self._fitter = PartFitter(problem.train, self._along, rng)
        self._specified = None if problem.is_plain else SpecifiedFitter(front.judge, rng)
        catalogue = read_catalogue(task.settings.catalogue)
        self._kinds = PartKinds(catalogue, task.context, self._along, problem.n_inputs)
        self._seen: set[Hashable] = set()
        self._best: _Sum | None = None
        self._offered: set[CurveFit] = set()

    def state(self) -> dict[str, np.ndarray]:
        return {"is_over": np.array(self.is_over)}

    def restore(self, state: State) -> None:
        self.is_over = bool(state["is_over"])

    def _work(self) -> Iterator[int]:
        level = self._fitter.fit([self._fitter.blank(self._kinds.backgrounds[0])])[0]
        lines = []
        for entry in self._kinds.firsts:
            # Likewise the gap between two peaks is a dip, and peaks and dips are first kept apart.
            for sign in (1, -1) if entry.shows == "peak" else (0,):
                tries = (self._fitter.with_another(parts, entry, sign) for parts in ([], level))
                starts = [found for each in tries for found in self._scored(*each)]
                lines.append(_Line(starts, [entry], sign, patience=1))
                yield 2 * _EVALUATIONS
        # The shortest goes on first, so that a family that needs many parts is soon given up.
        while going := [line for line in lines if line.is_open]:
            yield from self._advance(min(going, key=lambda line: line.next.fit.model.count))
        sums = [found for line in lines for found in line.sums]
        mixed = _Line(sums, self._kinds.firsts, 0, _PATIENCE)
        while mixed.is_open:
            yield from self._advance(mixed)
        for found in sorted(mixed.sums, key=lambda each: each.fit.score)[: 3 * _PATIENCE]:
            self._offer(found)
            yield _EVALUATIONS
        for model in quotients(self.front.problem.quick, self._along):
            first = self._judge.assess(self._judge.sketch(model)[0], FOUND_BY)
            fit = None if first is None or self._is_far(first) else self._settled(first.model)
            if fit and is_determined(fit, [], self._judge.rows.X):
                self._insert(fit)
            yield _EVALUATIONS

    def _advance(self, line: _Line) -> Iterator[int]:
        """Offer its next sum, and add those that are one step from that."""
        current, best = line.next, min(map(_merit, line.sums))
        line.done.add(current.fit)
        self._offer(current)
        f = self._judge.predict(current.fit.model)
        self._fitter.weigh(current.fit.likelihood.weights(self._judge.rows, f))
        kinds = line.kinds if self._may_grow(current) else ()
        for parts, error in self._moves(current, kinds, line.sign):
            line.sums += self._scored(parts, error)
            yield _EVALUATIONS * len(parts)
        has_gained = min(map(_merit, line.sums)) < best - tuning.PROGRESS_NATS
        line.idle = 0 if has_gained else line.idle + 1

    def _may_grow(self, found: _Sum) -> bool:
        """Not if a sum that is no longer does far better, or if no better fit can pay for more."""
        answer, fit, best = self.front.best, found.fit, self._best or found
        is_beaten = found.merit > best.merit + tuning.HOPELESS_NATS
        if len(found.parts) >= _MOST_PARTS or (
            is_beaten and fit.model.count > best.fit.model.count
        ):
            return False
        if answer is None or (fit.model.nats or 0) + fit.occam < answer.score - answer.nll + _LUCK:
            return True
        return bool(self._judge.pattern(answer).size)

    def _moves(
        self, found: _Sum, new_kinds: Sequence[CatalogueEntry], sign: int
    ) -> Iterator[tuple[list[Part], float]]:
        """The sums that are one step from this one, each refitted, with its error."""
        fitter, parts = self._fitter, found.parts
        shapes = [part for part in parts if not part.is_background]
        kinds = list(dict.fromkeys(part.entry for part in shapes))
        for new in new_kinds:
            for entry in [each for each in kinds if each.part == new.part] or [new]:
                yield fitter.with_another(parts, entry, sign)
        # A part that lacks its signature stands in for a background, and a decay may be one too.
        decays = self._kinds.decays
        true = [p for p in shapes if self._show_signatures([p]) and p.entry not in decays]
        decays = decays if true and new_kinds else []
        true = true or shapes
        for entry in self._kinds.backgrounds + decays:
            if len(true) < len(shapes) or entry not in [part.entry for part in parts]:
                yield fitter.with_another(true, entry)
        for kind in kinds:
            for other in (e for e in self._kinds.prices if e.part == kind.part and e is not kind):
                yield fitter.fit([fitter.recast(p, other) if p.entry is kind else p for p in parts])
        firsts = starts_of(parts)[:-1]
        strengths = np.abs(found.fit.model.values / found.fit.covariance.errors)[firsts]
        for k in np.argsort(strengths)[:3] if len(parts) > 1 else ():
            if len(shapes) > 1 or parts[k].is_background:
                yield fitter.fit([*parts[:k], *parts[k + 1 :]])

    def _scored(self, parts: Sequence[Part], error: float) -> list[_Sum]:
        """The sum, unless it has failed or is known already."""
        if not error < math.inf:
            return []
        parts, judge = in_order(parts), self._judge
        model = self._kinds.priced(parts)
        nll = len(judge.rows) * judge.quick_nll(model.formula, model.count)
        if not math.isfinite(nll) or (key := (model.id, round(2 * nll))) in self._seen:
            return []
        self._seen.add(key)
        if (fit := judge.assess(model, FOUND_BY)) is None:
            return []
        is_sound = is_a_sum_of(parts, fit, judge.rows.X, self._along)
        # A sum with a false part may still lead to a sound one.
        merit = nll + fit.occam + (model.nats or 0) + (0 if is_sound else tuning.RIVAL_NATS)
        found = _Sum(parts, fit, is_sound, merit)
        self._best = min(self._best or found, found, key=_merit)
        return [found]

    def _offer(self, found: _Sum) -> None:
        """With its parts free, and then with each tie between them that pays."""
        if len(found.parts) < 2 or self._is_far(found.fit) or found.fit in self._offered:
            return
        if not self._show_signatures(found.parts):
            return
        self._offered.add(found.fit)
        if (fit := self._settled(found.fit.model)) is None:
            return
        if found.is_sound and not fit.is_degenerate:
            self._insert(fit)
        for entry, k in _tieable(found.parts):
            model = self._with_tie(fit.model, found, entry, k)
            other = model and self._settled(self._judge.sketch(model)[0])
            if other and other.score < fit.score and is_determined(other, [], self._judge.rows.X):
                self._insert(fit := other)

    def _is_far(self, fit: CurveFit) -> bool:
        """Whether a first fit, with every parameter shared, is too far behind for a second."""
        if self._judge.rows.groups is not None:  # a fit by group may gain any amount, but is slow
            return bool(self._best and fit.score > self._best.fit.score + tuning.RIVAL_NATS)
        return bool(self.front.best and fit.score > self.front.best.score + tuning.HOPELESS_NATS)

    def _show_signatures(self, parts: Sequence[Part]) -> bool:
        X = self._judge.rows.X
        return all(shows_signature(part.entry, part.model, X, self._along) for part in parts)

    def _with_tie(self, model: Curve, found: _Sum, entry: CatalogueEntry, k: int) -> Curve | None:
        """With parameter k the same in all parts of that kind, or its frequencies harmonics."""
        pairs = zip(found.parts, starts_of(found.parts), strict=False)
        names = [found.fit.model.names[start + k] for p, start in pairs if p.entry is entry]
        leader, *others = map(model.names.index, names)
        multiples, remark = dict.fromkeys(others, 1), "shared"
        if entry.model.roles[k] == "frequency":
            ratios = {j: model.values[j] / model.values[leader] for j in others}
            multiples = {
                j: round(r) for j, r in ratios.items() if abs(r - max(round(r), 2)) < _NEAR_HARMONIC
            }
            remark = "the fundamental"
        meanings = list(model.meanings)
        meanings[leader] += f" ({remark})"
        nats = (model.nats or 0) + tuning.REPEAT_NATS
        plain = Curve(model.formula, model.slots, model.names, nats, model.title, tuple(meanings))
        n_inputs = self.front.problem.n_inputs
        return replace(tied(plain, leader, multiples, n_inputs), id=model.id) if multiples else None

    def _settled(self, model: Curve) -> CurveFit | None:
        if self._specified:
            return self._specified.standard(model, FOUND_BY)
        return self._judge.assess(self._judge.settle(model), FOUND_BY)

    def _insert(self, fit: CurveFit) -> None:
        """An exact sum reads as its parts, unless most of its constants are simple numbers."""
        front = self.front
        if fit.exact and not self._specified:
            plain = CurveFront(front.problem, front.limits, front.settings)
            refine(plain, fit.formula, FOUND_BY)
            if plain.best and plain.exact and 2 * plain.best.model.count <= fit.model.count:
                fit = plain.best
        front.insert(fit)


def _tieable(parts: Sequence[Part]) -> Iterator[tuple[CatalogueEntry, int]]:
    """The widths, shapes and frequencies of each kind of part that is repeated."""
    for entry, count in Counter(part.entry for part in parts).items():
        for k, role in reversed(list(enumerate(entry.model.roles))):
            is_only = entry.model.count == 2  # which alone tells two such parts apart
            if count > 1 and k and role not in ("place", "phase") and not is_only:
                yield entry, k
