"""A best-first search over sums of parts: add one, take one out, or change their kind.

Every sum is refitted whole, and the judge's score says which to go on from. Each family is first
tried alone, since a few sinusoids would patch up any other's errors, and hide what it lacks.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from udsr_cli import tuning
from udsr_cli.catalogue.cases import is_a_sum_of, is_determined, shows_signature
from udsr_cli.catalogue.composite import Part, starts_of, tied
from udsr_cli.catalogue.entries import CatalogueEntry, read_catalogue
from udsr_cli.catalogue.part_kinds import PartKinds
from udsr_cli.catalogue.parts import PartFitter, in_order
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.composites.quotients import quotients
from udsr_cli.proposers.inputs import curve_inputs
from udsr_cli.proposers.protocol import State, Stepper, Task, packed, unpacked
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
_LEADERS = (
    12  # the best sums of a branch, which a checkpoint holds, and which are offered at the end
)


class _Sum(NamedTuple):
    parts: list[Part]
    fit: CurveFit  # with every parameter shared by any groups
    is_sound: bool  # whether each part is determined, and shows its signature
    # In nats. Unlike the score it forgives no pattern, so each true part lowers it.
    cost: float


def _cost(found: _Sum) -> float:
    return found.cost


@dataclass
class _Branch:
    """A best-first search, which may add parts of some kinds."""

    sums: list[_Sum]
    kinds: Sequence[CatalogueEntry]
    sign: int  # of a new part's amplitude, or 0 for either
    patience: int  # it closes after going on from so many sums in a row with no gain
    idle: int = 0  # how many it has
    done: set[CurveFit] = field(default_factory=set)  # the fits of the sums that it went on from

    @property
    def is_open(self) -> bool:
        return self.idle < self.patience and len(self.done) < len(self.sums)

    @property
    def next(self) -> _Sum:
        return min((each for each in self.sums if each.fit not in self.done), key=_cost)

    def to_json(self) -> dict[str, Any]:
        sums = [
            {
                "parts": [(part.entry.id, part.model.values.tolist()) for part in found.parts],
                "done": found.fit in self.done,
            }
            for found in sorted(self.sums, key=_cost)[:_LEADERS]
        ]
        return {
            "sums": sums,
            "kinds": [entry.id for entry in self.kinds],
            "sign": self.sign,
            "patience": self.patience,
            "idle": self.idle,
        }


class CompositeSearch(Stepper):
    """A branch for each family, then one that mixes them, and last the quotients."""

    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        assert task.context is not None
        problem, self._judge = front.problem, front.judge
        inputs = curve_inputs(problem)
        self.is_over = not inputs
        self._along = inputs[0] if inputs else 0
        self._fitter = PartFitter(problem.train, self._along, rng)
        self._specified = None if problem.is_plain else SpecifiedFitter(front.judge, rng)
        catalogue = read_catalogue(task.settings.catalogue)
        self._kinds = PartKinds(catalogue, task.context, self._along, problem.n_inputs)
        self._seen: set[Hashable] = set()
        self._best: _Sum | None = None
        self._offered: set[CurveFit] = set()
        self._branches: list[_Branch] = []
        self._is_mixed = False
        self._checkpoint: dict[str, np.ndarray] = {}  # from the end of the last `_advance`

    def state(self) -> dict[str, np.ndarray]:
        return {"is_over": np.array(self.is_over), **self._checkpoint}

    @np.errstate(all="ignore")
    def restore(self, state: State) -> None:
        self.is_over = bool(state["is_over"])
        if "branches" in state and not self.is_over:
            self._is_mixed = bool(state["is_mixed"])
            self._branches = list(map(self._restored, unpacked(state["branches"])))
            self._save()

    def _save(self) -> None:
        branches = packed([branch.to_json() for branch in self._branches])
        self._checkpoint = {"branches": branches, "is_mixed": np.array(self._is_mixed)}

    def _restored(self, stored: dict[str, Any]) -> _Branch:
        """The inverse of `_Branch.to_json`, with the sums scored afresh."""
        entries = {entry.id: entry for entry in [*self._kinds.prices, *self._kinds.backgrounds]}
        kinds = [entries[name] for name in stored["kinds"]]
        branch = _Branch(
            [], kinds, int(stored["sign"]), int(stored["patience"]), int(stored["idle"])
        )
        for each in stored["sums"]:
            if any(len(values) != entries[name].model.count for name, values in each["parts"]):
                raise ValueError("a part's values do not match its entry")
            parts = [self._fitter.blank(entries[name]).at(values) for name, values in each["parts"]]
            for found in self._scored(parts, error=0.0):
                branch.sums.append(found)
                if each["done"]:
                    branch.done.add(found.fit)
        return branch

    def _work(self) -> Iterator[int]:
        if not self._branches:
            yield from self._begin()
        yield from self._explore()
        if not self._is_mixed:
            sums = [found for branch in self._branches for found in branch.sums]
            self._branches = [_Branch(sums, self._kinds.firsts, 0, _PATIENCE)]
            self._is_mixed = True
            yield from self._explore()
        for found in sorted(self._branches[0].sums, key=lambda each: each.fit.score)[:_LEADERS]:
            self._offer(found)
            yield _EVALUATIONS
        for model in quotients(self.front.problem.quick, self._along):
            first = self._judge.assess(self._judge.sketch(model)[0], FOUND_BY)
            fit = None if first is None or self._is_far(first) else self._settled(first.model)
            if fit and is_determined(fit, [], self._judge.rows.X):
                self._insert(fit)
            yield _EVALUATIONS

    def _begin(self) -> Iterator[int]:
        """Open each family's branch with one part, alone and on a constant background."""
        level = self._fitter.fit([self._fitter.blank(self._kinds.backgrounds[0])])[0]
        for entry in self._kinds.firsts:
            # The gap between two peaks is a dip, so peaks and dips are first kept apart too.
            for sign in (1, -1) if entry.shows == "peak" else (0,):
                tries = (self._fitter.with_another(parts, entry, sign) for parts in ([], level))
                starts = [found for each in tries for found in self._scored(*each)]
                self._branches.append(_Branch(starts, [entry], sign, patience=1))
                yield 2 * _EVALUATIONS

    def _explore(self) -> Iterator[int]:
        """The shortest sum goes first, so that a family that needs many parts is soon given up."""
        while going := [branch for branch in self._branches if branch.is_open]:
            yield from self._advance(min(going, key=lambda branch: branch.next.fit.model.count))
            self._save()

    def _advance(self, branch: _Branch) -> Iterator[int]:
        """Offer its next sum, and add those that are one step from that."""
        current, best = branch.next, min(map(_cost, branch.sums))
        branch.done.add(current.fit)
        self._offer(current)
        f = self._judge.predict(current.fit.model)
        self._fitter.weigh(current.fit.likelihood.weights(self._judge.rows, f))
        kinds = branch.kinds if self._may_grow(current) else ()
        for parts, error in self._moves(current, kinds, branch.sign):
            branch.sums += self._scored(parts, error)
            yield _EVALUATIONS * len(parts)
        has_gained = min(map(_cost, branch.sums)) < best - tuning.PROGRESS_NATS
        branch.idle = 0 if has_gained else branch.idle + 1

    def _may_grow(self, found: _Sum) -> bool:
        """Not if a sum that is no longer does far better, or if no better fit can pay for more."""
        answer, fit, best = self.front.best, found.fit, self._best or found
        is_beaten = found.cost > best.cost + tuning.HOPELESS_NATS
        is_longer = fit.model.count > best.fit.model.count
        if len(found.parts) >= _MOST_PARTS or (is_beaten and is_longer):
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
        kept = [p for p in shapes if self._show_signatures([p]) and p.entry not in decays]
        decays = decays if kept and new_kinds else []
        kept = kept or shapes
        for entry in self._kinds.backgrounds + decays:
            if len(kept) < len(shapes) or entry not in [part.entry for part in parts]:
                yield fitter.with_another(kept, entry)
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
        cost = nll + fit.occam + (model.nats or 0) + (0 if is_sound else tuning.RIVAL_NATS)
        found = _Sum(parts, fit, is_sound, cost)
        self._best = min(self._best or found, found, key=_cost)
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
                fit = other
                self._insert(fit)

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
