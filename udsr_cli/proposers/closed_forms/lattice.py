"""Sparse relations, found by local moves on the lattice of exponents.

All terms of high degree in many atoms are too many to list. So each round lists only the neighbours
of the terms in the best relations so far, and a beam search picks from them. Monomials are so
correlated that the first picks are usually wrong: the beam also drops terms again.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.proposers.closed_forms.dictionary import Dictionary
from udsr_cli.proposers.closed_forms.moves import moves
from udsr_cli.proposers.closed_forms.relaxation import relax
from udsr_cli.proposers.closed_forms.starts import (
    nearest_monomials,
    with_denominator,
    with_exponentials,
    with_linear_part,
)
from udsr_cli.proposers.closed_forms.terms import Basis, Relation, without_target

_ROWS = 96
_BEAM = 10
_CHILDREN = 4  # of each subset in the beam, that are fitted in full
_DICTIONARY = 1500
_DENOMINATORS = 120
_MAX_RELAXED_TERMS = 3


class Lattice:
    """One search on one basis. After `run`, its results are in `relations`."""

    def __init__(self, basis: Basis, rational: bool, max_terms: int, floor: float) -> None:
        """A relation whose error is at most `floor` is exact."""
        self._all_rows, self.basis = basis, basis.head(_ROWS)
        self._rational, self._floor = rational, floor
        self._most = min(max_terms, self.basis.n_rows // 3)
        self._moves = moves(basis)
        # Equal terms have equal keys, and others all but never do.
        self._hash = np.random.default_rng(0).integers(2**40, size=basis.width).astype(np.float64)
        self._terms = np.empty((0, basis.width))  # the powers of the terms that the beams index
        self._beams: dict[int, Ints] = {}  # for each number of terms, the best subsets first
        self._scores: dict[int, float] = {}
        self._expanded: set[float] = set()
        self._fits = 0
        self.exact = False
        self.relations: list[Relation] = []  # the result: the best of each length
        self._relaxed: dict[tuple[int, str], Relation] = {}

    def run(self, rounds: int, periodic: bool) -> Iterator[int]:
        """Search, and yield the fits of each round. With `periodic` atoms, exponents stay whole."""
        most = min(rounds + 3, self._most)
        guesses: list[Floats] = []
        for turn in range(rounds):
            dictionary = self._widen(self.basis, self._seeds(guesses), self._moves, guesses)
            self._sweep(dictionary, most if turn == rounds - 1 else min(most, 3 + turn))
            guesses = []
            if not self.exact and not periodic and (turn % 2 or self.basis.exponential.any()):
                guesses += self._relax(dictionary)
            if not self.exact and self._rational and turn in (0, rounds - 1):
                guesses += self._with_denominators()
            yield self._fits
            self._fits = 0
            if self.exact:
                break
        if not self.exact:
            # A few rows find the terms. Under noise it takes many to choose between them.
            best = [self._terms[self._beams[k][0]] for k in (2, 3) if k in self._beams]
            guesses += [with_linear_part(self.basis, terms) for terms in best]
            single = without_target(np.eye(self.basis.width))
            if len(single) > 30:
                single = single[:1]
            dictionary = self._widen(self._all_rows, single[:1], single, guesses)
            self._sweep(dictionary, most)
            yield self._fits
        for _, beam in sorted(self._beams.items()):
            kept = beam[: 2 if periodic else 1]
            for subset, weights, error in zip(kept, *dictionary.fit(kept), strict=True):
                self.relations.append(Relation(self.basis, self._terms[subset], weights, error))
        self.relations += self._relaxed.values()
        self.relations = [r for r in self.relations if len(r.powers) <= self._most]

    def _sweep(self, dictionary: Dictionary, most: int) -> None:
        """Add terms one by one, then drop them one by one."""
        for size in range(most):
            self._grow(dictionary, size)
            best = min((k for k in self._scores if k <= size + 1), key=self._scores.__getitem__)
            if self.exact or size > best:  # under noise, further terms soon stop paying
                break
        for size in range(max(self._beams), 1, -1):
            self._shrink(dictionary, size)

    def _shrink(self, dictionary: Dictionary, size: int) -> None:
        fewer = [np.delete(self._beams[size][:3], place, axis=1) for place in range(size)]
        self._admit(dictionary, np.concatenate(fewer))

    def _grow(self, dictionary: Dictionary, size: int) -> None:
        parents = self._beams[size] if size else np.empty((1, 0), dtype=np.intp)
        scores = dictionary.errors_with_one_more(parents)
        scores *= np.exp(2 * dictionary.penalties)
        if not size:
            scores[:, dictionary.n_above :] = np.inf
        count = min(_CHILDREN * _BEAM // len(parents), scores.shape[1])
        added = np.argpartition(scores, count - 1, axis=1)[:, :count]
        self._admit(dictionary, np.column_stack([np.repeat(parents, count, 0), added.ravel()]))

    def _admit(self, dictionary: Dictionary, subsets: Ints) -> None:
        """Let the subsets compete with the beam of their size."""
        size = subsets.shape[1]
        subsets = np.sort(np.concatenate([self._beams.get(size, subsets[:0]), subsets]), axis=1)
        subsets = np.array(list(dict.fromkeys(map(tuple, subsets.tolist()))))
        self._fits += len(subsets)
        _, errors = dictionary.fit(subsets)
        errors[(subsets[:, 0] >= dictionary.n_above) | (np.diff(subsets) == 0).any(axis=1)] = np.inf
        scores = np.log(np.maximum(errors, self._floor)) + dictionary.penalties[subsets].sum(axis=1)
        order = np.argsort(scores, kind="stable")[:_BEAM]
        self._beams[size], self._scores[size] = subsets[order], scores[order[0]]
        self.exact |= bool(errors[order[0]] <= self._floor)

    def _relax(self, dictionary: Dictionary) -> list[Floats]:
        """Refit the short relations' exponents as reals. Return the nearest ones on the lattice."""
        basis = self.basis
        inputs = basis.inputs & ~basis.signed & ~basis.vanishes
        # Which exponents move: rates, all that the terms have, or those that they lack as well.
        kinds = ["rates", "present"] if basis.exponential.any() else ["present", "all"]
        more = {}
        if "rates" in kinds and not self._relaxed:
            kinds = kinds[:1]
            more = with_exponentials(basis, self._terms[self._beams[1][0, 0]], self._rational)
        guesses = []
        for size, beam in self._beams.items():
            if size > _MAX_RELAXED_TERMS:
                continue
            starts = self._terms[beam[: 4 if "rates" in kinds else 2]]
            starts = np.concatenate([starts, more.get(size, starts[:0])])
            rates, present = (starts != 0) & basis.exponential, (starts != 0) & inputs
            free = {"rates": rates, "present": rates | present, "all": rates | inputs}
            masks = np.concatenate([free[kind] for kind in kinds])
            if not masks.any() or masks.sum(axis=(1, 2)).max() + size + 2 > basis.n_rows:
                continue
            powers, coefficients, errors = relax(basis, np.tile(starts, (len(kinds), 1, 1)), masks)
            self._fits += len(powers)
            whole = dictionary.fit(beam[:1])[1][0]
            for place, kind in enumerate(kinds):
                i = place * len(starts) + errors.reshape(len(kinds), -1)[place].argmin()
                if np.abs(powers[i]).max() < 30:
                    halves = np.round(2 * powers[i]) / 2
                    guesses += [np.where(inputs, np.round(powers[i]), halves), halves]
                    rival = self._relaxed.get((size, kind))
                    if kind != "all" and errors[i] < (rival.error if rival else 0.9 * whole):
                        relation = Relation(basis, powers[i], coefficients[i], errors[i])
                        self._relaxed[size, kind] = relation
        return guesses

    def _with_denominators(self) -> list[Floats]:
        steps = self._moves[1:][self.basis.defines(self._moves[1:])][:_DENOMINATORS]
        found = []
        for size, count in ((1, 1), (2, 2), (3, 1)):
            if size in self._beams and len(steps):
                sums = self._terms[self._beams[size]]
                sums = sums[~sums[:, :, 0].any(axis=1)][:count]
                found += [with_denominator(self.basis, terms, steps) for terms in sums]
        self._fits += len(found)
        return found

    def _seeds(self, guesses: list[Floats]) -> Floats:
        """The terms whose neighbours come next: those of the best relations, if not tried yet."""
        if not self._beams:
            seeds = np.vstack([np.zeros(self.basis.width), nearest_monomials(self._all_rows)])
            if self._rational:
                seeds = np.vstack([seeds, np.eye(self.basis.width)[0]])
        else:
            beams = [beam for _, beam in sorted(self._beams.items())]
            best, second, third = (
                [self._terms[beam[rank : rank + 1].ravel()] for beam in beams] for rank in range(3)
            )
            seeds = np.concatenate([*best[:3], *guesses, *best[3:], *second, *third])
        fresh = {key: i for i, key in enumerate(seeds @ self._hash) if key not in self._expanded}
        keys = list(fresh)[: max(4, _DICTIONARY // len(self._moves))]
        self._expanded.update(keys)
        return seeds[[fresh[key] for key in keys]]

    def _widen(
        self, basis: Basis, seeds: Floats, moves: Floats, guesses: Sequence[Floats]
    ) -> Dictionary:
        """A new dictionary: the terms of the beams and the guesses, and the seeds' neighbours."""
        guesses = [
            g for g in guesses if (g @ self._hash != self._hash[0]).all() and len(g) < basis.n_rows
        ]
        used = np.unique(np.concatenate([[], *map(np.ravel, self._beams.values())])).astype(np.intp)
        kept = np.concatenate([self._terms[used], *guesses])
        known = np.concatenate([kept, seeds])
        origin = np.r_[: len(kept), np.repeat(np.arange(len(kept), len(known)), len(moves))]
        move = np.r_[np.zeros(len(kept), np.intp), np.tile(np.arange(len(moves)), len(seeds))]
        keys = (known @ self._hash)[origin] + (moves @ self._hash)[move]
        first = np.unique(keys, return_index=True)[1]
        first = first[np.argsort(known[origin[first], 0], kind="stable")]  # P before Q
        powers = known[origin[first]] + moves[move[first]]
        values = basis.evaluate(without_target(known))[origin[first]]
        values *= basis.evaluate(moves)[move[first]]
        usable = (basis.defines(powers) & (keys[first] != self._hash[0])) | (first < len(kept))
        self._terms = powers[usable]
        dictionary = Dictionary(basis, self._terms, values[usable])

        place = dict(zip(keys[first[usable]].tolist(), range(usable.sum()), strict=True))
        places = np.array([place[key] for key in keys[: len(kept)].tolist()], dtype=np.intp)
        self._beams = {k: places[np.searchsorted(used, beam)] for k, beam in self._beams.items()}
        guessed = np.split(places, np.cumsum([len(used), *map(len, guesses)]))[1:-1]
        # This also scores the beams afresh, on these rows.
        entrants = [*(beam[0] for beam in self._beams.values()), *guessed]
        for size in range(max(map(len, entrants), default=0), 0, -1):
            if subsets := [subset for subset in entrants if len(subset) == size]:
                self._admit(dictionary, np.array(subsets))
            if size > 1 and len(guessed) and size in self._beams:
                self._shrink(dictionary, size)
        return dictionary
