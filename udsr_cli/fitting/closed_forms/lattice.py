"""Sparse relations, found by local moves on the lattice of exponents.

All terms of high degree in many atoms are too many to list. So each round lists only the neighbours
of the terms in the best relations so far, and a beam search picks from them. Monomials are so
correlated that the first picks are usually wrong: the beam also drops terms again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.closed_forms.selection import Dictionary
from udsr_cli.fitting.closed_forms.terms import Basis, Indices, Relation

_BEAM = 10
_CHILDREN = 4  # of each subset in the beam, that are fitted in full
_DICTIONARY = 1500
_MOVES = 200
_MAX_RADIUS = 5


@dataclass(frozen=True)
class Effort:
    rounds: int
    max_terms: int
    rational: bool
    floor: float  # the error at which a relation is exact


class Lattice:
    def __init__(self, basis: Basis, n_inputs: int, effort: Effort) -> None:
        """The first `n_inputs` atoms after t are the inputs; the others are functions."""
        self.basis = basis
        self.effort = effort
        self._moves = _moves(basis, n_inputs)
        self._move_values = basis.evaluate(self._moves)
        # Equal terms have equal keys, and others all but never do.
        self._hash = np.random.default_rng(0).integers(2**40, size=basis.width).astype(np.float64)
        self._per_node = 2.0 / min(basis.n_rows, 400) ** 0.9
        self._beams: dict[int, Indices] = {}  # for each number of terms, the best subsets first
        self._scores: dict[int, float] = {}
        self._dictionary: Dictionary | None = None
        self._expanded: set[float] = set()
        self._exact = False
        self._fits = 0

    def run(self) -> Iterator[int]:
        """Search, and yield the number of fits after each round."""
        most = max(1, min(self.effort.max_terms, self.basis.n_rows // 3))
        for turn in range(self.effort.rounds):
            seeds = self._seeds()
            if not len(seeds):
                return
            dictionary = self._widen(seeds)
            self._fits = 0
            deepest = most if turn == self.effort.rounds - 1 else min(most, 3 + turn)
            for size in range(deepest):
                self._grow(dictionary, size)
                # Under noise, further terms soon stop paying for themselves.
                if self._exact or size >= min(self._scores, key=self._scores.__getitem__) + 1:
                    break
            for size in range(max(self._beams), 1, -1):
                parents = self._beams[size][:3]
                fewer = [np.delete(parents, place, axis=1) for place in range(size)]
                self._admit(dictionary, np.concatenate(fewer))
            yield self._fits
            if self._exact:
                return

    def relations(self, each: int) -> list[Relation]:
        """The best few relations with each number of terms, the shortest first."""
        found = []
        for _, subsets in sorted(self._beams.items()):
            assert self._dictionary is not None
            subsets = subsets[:each]
            for subset, weights, error in zip(subsets, *self._dictionary.fit(subsets), strict=True):
                found.append(Relation(self.basis, self._dictionary.powers[subset], weights, error))
        return found

    def _grow(self, dictionary: Dictionary, size: int) -> None:
        parents = self._beams[size] if size else np.empty((1, 0), dtype=np.intp)
        scores = dictionary.errors_with_one_more(parents)
        scores *= np.exp(2 * self._per_node * dictionary.costs)
        if not size:
            scores[:, dictionary.n_above :] = np.inf
        count = min(_CHILDREN * _BEAM // len(parents), scores.shape[1])
        added = np.argpartition(scores, count - 1, axis=1)[:, :count]
        self._admit(dictionary, np.column_stack([np.repeat(parents, count, 0), added.ravel()]))

    def _admit(self, dictionary: Dictionary, subsets: Indices) -> None:
        """Let the subsets compete with the beam of their size."""
        size = subsets.shape[1]
        subsets = np.sort(np.concatenate([self._beams.get(size, subsets[:0]), subsets]), axis=1)
        subsets = np.array(list(dict.fromkeys(map(tuple, subsets.tolist()))))
        self._fits += len(subsets)
        _, errors = dictionary.fit(subsets)
        errors[(subsets[:, 0] >= dictionary.n_above) | (np.diff(subsets) == 0).any(axis=1)] = np.inf
        scores = np.log(np.maximum(errors, self.effort.floor))
        scores += self._per_node * dictionary.costs[subsets].sum(axis=1)
        order = np.argsort(scores, kind="stable")[:_BEAM]
        self._beams[size], self._scores[size] = subsets[order], scores[order[0]]
        self._exact |= bool(errors[order[0]] <= self.effort.floor)

    def _seeds(self) -> Floats:
        """The terms whose neighbours come next: those of the best relations, if not tried yet."""
        if self._dictionary is None:
            seeds = np.array([np.zeros(self.basis.width), self._nearest_monomial()])
            if self.effort.rational:
                seeds = np.vstack([seeds, np.eye(self.basis.width)[0]])
        else:
            sizes = sorted(self._beams)
            ranked = [self._beams[size][rank : rank + 1] for rank in range(3) for size in sizes]
            seeds = self._dictionary.powers[np.concatenate([terms.ravel() for terms in ranked])]
        fresh = {key: i for i, key in enumerate(seeds @ self._hash) if key not in self._expanded}
        keys = list(fresh)[: max(3, _DICTIONARY // len(self._moves))]
        self._expanded.update(keys)
        return seeds[[fresh[key] for key in keys]]

    def _nearest_monomial(self) -> Floats:
        """The rounded power product nearest to t, which lies among the terms of a positive sum."""
        basis, powers = self.basis, np.zeros(self.basis.width)
        inputs = np.flatnonzero((basis.sizes == 1) & ~basis.vanishes)
        rows = basis.values[0] != 0
        logs = np.log(np.abs(basis.values[[0, *inputs]][:, rows]))
        design = np.vstack([logs[1:], np.ones(rows.sum())]).T
        powers[inputs] = np.round(np.linalg.lstsq(design, logs[0])[0][:-1]).clip(-8, 8)
        return powers

    def _widen(self, seeds: Floats) -> Dictionary:
        """A new dictionary, of the terms in the beams and the neighbours of the seeds."""
        basis, moves = self.basis, self._moves
        used = np.unique(np.concatenate([[], *map(np.ravel, self._beams.values())])).astype(np.intp)
        kept = seeds[:0] if self._dictionary is None else self._dictionary.powers[used]
        known = np.concatenate([kept, seeds])
        origin = np.r_[: len(kept), np.repeat(np.arange(len(kept), len(known)), len(moves))]
        move = np.r_[np.zeros(len(kept), np.intp), np.tile(np.arange(len(moves)), len(seeds))]
        keys = (known @ self._hash)[origin] + (moves @ self._hash)[move]
        first = np.unique(keys, return_index=True)[1]
        first = first[np.argsort(known[origin[first], 0], kind="stable")]  # P before Q
        powers = known[origin[first]] + moves[move[first]]
        without_t = known * (np.arange(basis.width) > 0)
        values = basis.evaluate(without_t)[origin[first]] * self._move_values[move[first]]
        usable = basis.defines(powers) & (keys[first] != self._hash[0])
        usable &= np.abs(values).max(axis=1) < 1e100
        usable |= first < len(kept)
        place = np.zeros(len(keys), np.intp)
        place[first[usable]] = np.arange(usable.sum())
        self._beams = {k: place[np.searchsorted(used, beam)] for k, beam in self._beams.items()}
        self._dictionary = Dictionary(basis, powers[usable], values[usable])
        return self._dictionary


def _moves(basis: Basis, n_inputs: int) -> Floats:
    """What a term may be multiplied by to give a neighbour. The first move is to stay."""
    single = np.eye(basis.width)[1:]
    few = len(single) if len(single) <= 10 else n_inputs
    ball = _ball(few) @ single[:few]
    roots = 0.5 * single[:n_inputs][~basis.signed[1 : n_inputs + 1]]
    first, second = np.triu_indices(len(roots) if len(roots) <= 4 else 0, 1)
    roots = np.concatenate([roots, roots[first] + roots[second], roots[first] - roots[second]])
    others = np.concatenate([roots, 3 * roots[:n_inputs], single[few:], 2 * single[few:]])
    return np.concatenate([ball, others, -others])


@lru_cache(maxsize=32)
def _ball(n_atoms: int) -> Floats:
    """All whole powers whose sizes add up to at most a radius: the largest that keeps them few."""

    def volume(radius: int) -> int:
        return sum(2**k * comb(n_atoms, k) * comb(radius, k) for k in range(radius + 1))

    points = {(0,) * n_atoms}
    for radius in range(1, _MAX_RADIUS + 1):
        if radius > 2 and volume(radius) > _MOVES:
            break
        points |= {
            (*point[:i], point[i] + step, *point[i + 1 :])
            for point in points
            for i in range(n_atoms)
            for step in (-1, 1)
        }
    ordered = sorted(points, key=lambda point: (sum(map(abs, point)), point))
    return np.array(ordered, dtype=np.float64)
