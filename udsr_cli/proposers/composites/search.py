"""A best-first search over sums of parts: add one, take one out, or change their kind.

Every sum is refitted whole, and the judge's score says which to go on from.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli import tuning
from udsr_cli.catalogue.cases import is_determined, shows_signature
from udsr_cli.catalogue.composite import Part, starts_of, summed, tied
from udsr_cli.catalogue.entries import BACKGROUND, CatalogueEntry, read_catalogue
from udsr_cli.catalogue.odds import candidates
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
# How many sums in a row may lead to no better one: if only noise is left, and otherwise.
_PATIENCE, _PATIENCE_WITH_PATTERN = 2, 10
_EVALUATIONS = 20  # that take about as long as the refit of one part
_NEAR_HARMONIC = 0.05  # of the fundamental


class _Sum(NamedTuple):
    parts: list[Part]
    fit: CurveFit  # with every parameter shared by any groups
    is_sound: bool  # whether each part is determined, and shows its signature

    @property
    def merit(self) -> float:
        """The lower the better. A sum with a false part may still lead to a sound one."""
        return self.fit.score + (0 if self.is_sound else tuning.RIVAL_NATS)


class CompositeSearch(Stepper):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        assert task.context is not None
        problem, self._judge = front.problem, front.judge
        inputs = by_dependence(problem.quick)[:1]
        self._is_over = not inputs
        self._along = inputs[0] if inputs else 0
        self._fitter = PartFitter(problem.train, self._along, rng)
        self._specified = None if problem.is_plain else SpecifiedFitter(front.judge, rng)
        catalogue = read_catalogue(task.settings.catalogue)
        self._backgrounds = [e for e in catalogue.entries.values() if e.part == BACKGROUND]
        odds = {
            each.entry: math.exp(-(each.model.nats or 0))
            for each in candidates(catalogue, task.context, inputs, 1)
            if each.entry.part not in (None, BACKGROUND)
        }
        self._prices = {entry: math.log(sum(odds.values()) / own) for entry, own in odds.items()}
        # Of each family only the simplest kind is tried anew. The others are reached by a change.
        by_size = sorted(odds, key=lambda entry: (entry.model.count, not entry.is_staple))
        self._firsts = list({entry.part: entry for entry in reversed(by_size)}.values())
        self._firsts += [entry for entry in odds if entry.is_own and entry not in self._firsts]
        self._seen: set[Hashable] = set()

    @property
    def finished(self) -> bool:
        return self._is_over or self.front.exact

    def state(self) -> dict[str, np.ndarray]:
        return {"is_over": np.array(self._is_over)}

    def restore(self, state: State) -> None:
        self._is_over = bool(state["is_over"])

    def _work(self) -> Iterator[int]:
        level = [self._fitter.blank(entry) for entry in self._backgrounds[:1]]
        waiting: list[_Sum] = []
        for parts in ([], self._fitter.fit(level)[0]):
            for entry in self._firsts:
                waiting += self._scored(*self._fitter.with_another(parts, entry))
                yield _EVALUATIONS
        best, idle = math.inf, 0
        while waiting and (idle < _PATIENCE or self._may_go_on(idle)):
            waiting.sort(key=lambda each: -each.merit)
            current = waiting.pop()
            idle = 0 if current.merit < best - tuning.PROGRESS_NATS else idle + 1
            best = min(best, current.merit)
            self._offer(current)
            f = self._judge.predict(current.fit.model)
            self._fitter.weigh(current.fit.likelihood.weights(self._judge.rows, f))
            for parts, error in self._moves(current.parts):
                waiting += self._scored(parts, error)
                yield _EVALUATIONS * len(parts)
            if min((each.merit for each in waiting), default=best) < best - tuning.PROGRESS_NATS:
                idle = 0
        for each in sorted(waiting, key=lambda each: each.merit)[:_PATIENCE_WITH_PATTERN]:
            self._offer(each)
            yield _EVALUATIONS
        for model in quotients(self.front.problem.quick, self._along):
            fit = self._settled(self._judge.sketch(model)[0])
            if fit and is_determined(fit, [], self._judge.rows.X):
                self._insert(fit)
            yield _EVALUATIONS
        self._is_over = True
        yield 0

    def _may_go_on(self, idle: int) -> bool:
        answer = self.front.best
        is_plain = answer and answer.found_by != FOUND_BY and not self._judge.pattern(answer).size
        return idle < (
            _PATIENCE if is_plain else _PATIENCE_WITH_PATTERN / self.front.problem.n_inputs
        )

    def _moves(self, parts: list[Part]) -> Iterator[tuple[list[Part], float]]:
        """The sums that are one step from this one, each refitted, with its error."""
        fitter, shapes = self._fitter, [part for part in parts if not part.is_background]
        kinds = list(dict.fromkeys(part.entry for part in shapes))
        families = {entry.part for entry in kinds}
        if len(parts) < _MOST_PARTS:
            for entry in kinds + [entry for entry in self._firsts if entry.part not in families]:
                yield fitter.with_another(parts, entry)
        for entry in self._backgrounds:
            if entry not in [part.entry for part in parts]:
                yield fitter.with_another(shapes, entry)
        for kind in kinds:
            for other in self._prices:
                if other.part == kind.part and other is not kind:
                    yield fitter.fit(
                        [fitter.recast(p, other) if p.entry is kind else p for p in parts]
                    )
        sizes = [np.ptp(part.model.on_rows(self._judge.quick.rows)) for part in parts]
        for k in np.argsort(sizes)[:3] if len(shapes) > 1 else ():
            yield fitter.fit([*parts[:k], *parts[k + 1 :]])

    def _scored(self, parts: Sequence[Part], error: float) -> list[_Sum]:
        """The sum, unless it has failed or is known already."""
        if not error < math.inf:
            return []
        parts, judge = in_order(parts), self._judge
        model = replace(summed(parts), nats=self._price(parts))
        nll = len(judge.rows) * judge.quick_nll(model.formula)
        if not math.isfinite(nll) or (key := (model.id, round(2 * nll))) in self._seen:
            return []
        self._seen.add(key)
        if (fit := judge.assess(model, FOUND_BY)) is None:
            return []
        pairs = zip(parts, starts_of(parts), strict=False)
        positive = [start + k for part, start in pairs for k in part.entry.positive if k]
        is_sound = is_determined(fit, positive, judge.rows.X) and self._show_signatures(parts)
        return [_Sum(parts, fit, is_sound)]

    def _price(self, parts: Sequence[Part]) -> float:
        """A dip beside a peak is another kind. Parts of one kind may stand in any order."""
        kinds = Counter((p.entry, p.model.values[0] > 0) for p in parts if not p.is_background)
        nats = tuning.COMPOSITE_NATS + math.log(self.front.problem.n_inputs)
        for (entry, _), count in kinds.items():
            nats += self._prices[entry] + (count - 1) * tuning.REPEAT_NATS - math.lgamma(count + 1)
        return nats

    def _offer(self, found: _Sum) -> None:
        """With its parts free, and then with each tie between them that pays."""
        best = self.front.best
        # Letting constants vary by group may gain any amount.
        is_far = (
            best and found.fit.score > best.score + tuning.HOPELESS_NATS and not self._specified
        )
        if len(found.parts) < 2 or is_far or (fit := self._settled(found.fit.model)) is None:
            return
        if found.is_sound and not fit.is_degenerate:
            self._insert(fit)
        elif not self._show_signatures(found.parts):
            return
        for entry, k in _tieable(found.parts):
            model = self._with_tie(fit.model, found, entry, k)
            other = model and self._settled(self._judge.sketch(model)[0])
            if other and other.score < fit.score and is_determined(other, [], self._judge.rows.X):
                self._insert(fit := other)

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
        self.front.insert(fit)
        if fit.exact and not self._specified:  # whose constants may be simple numbers
            refine(self.front, fit.formula, FOUND_BY)


def _tieable(parts: Sequence[Part]) -> Iterator[tuple[CatalogueEntry, int]]:
    """The widths, shapes and frequencies of each kind of part that is repeated."""
    for entry, count in Counter(part.entry for part in parts).items():
        for k, role in reversed(list(enumerate(entry.model.roles))):
            is_only = entry.model.count == 2  # which alone tells two such parts apart
            if count > 1 and k and role not in ("place", "phase") and not is_only:
                yield entry, k
