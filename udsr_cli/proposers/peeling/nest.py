"""A formula as sparse sums inside functions inside sparse sums."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.polynomial import Polynomial
from udsr_cli.proposers.peeling.links import HOMOGENEOUS, IDENTITY, LINKS

_POWERS = {1.0: IDENTITY, 0.5: op.SQRT, 2.0: op.SQUARE, -1.0: op.RECIPROCAL}


@dataclass(frozen=True, eq=False)
class Nest:
    """Sum 0 is the whole. Any other stands inside its link, in terms of one earlier sum.

    A term is coefficient · atoms**powers, times link(sum) for the sum that it calls, if any.
    """

    links: tuple[int, ...]  # for each sum
    homes: Ints  # for each term, the sum that it is in
    calls: Ints  # the sum that it calls, or 0
    powers: Floats  # terms × atoms
    coefficients: Floats

    @staticmethod
    def empty(width: int) -> Nest:
        none = np.empty(0, np.intp)
        return Nest((IDENTITY,), none, none, np.empty((0, width)), np.empty(0))

    def plus(self, home: int, powers: Floats, coefficient: float, call: int = 0) -> Nest:
        return Nest(
            self.links,
            np.append(self.homes, home),
            np.append(self.calls, call),
            np.vstack([self.powers, powers]),
            np.append(self.coefficients, coefficient),
        )

    def calling(self, link: int, home: int, powers: Floats, coefficient: float) -> Nest:
        """With one more sum, as yet empty, and a term that calls it."""
        longer = replace(self, links=(*self.links, link))
        return longer.plus(home, powers, coefficient, len(self.links))

    def with_coefficients(self, coefficients: Floats) -> Nest:
        twin = copy.copy(self)  # which keeps what is cached of the form
        object.__setattr__(twin, "coefficients", coefficients)
        return twin

    def only(self, kept: np.ndarray) -> Nest:
        """With these terms, less any sum that is then empty or not called."""
        kept = kept.copy()
        for j in reversed(range(1, len(self.links))):
            kept[self.calls == j] &= kept[self.homes == j].any()
        live = [0]
        for j in range(1, len(self.links)):
            if kept[self.calls == j].any():
                live.append(j)
            kept[self.homes == j] &= j in live
        homes, calls = np.searchsorted(live, [self.homes[kept], self.calls[kept]])
        links = tuple(self.links[j] for j in live)
        return Nest(links, homes, calls, self.powers[kept], self.coefficients[kept])

    @cached_property
    def members(self) -> list[Ints]:
        return [np.flatnonzero(self.homes == j) for j in range(len(self.links))]

    @cached_property
    def callers(self) -> list[Ints]:
        return [np.flatnonzero(self.calls == j) for j in range(len(self.links))]

    def parent(self, j: int) -> int:
        return int(self.homes[self.callers[j][0]])

    def find(self, home: int, powers: Floats) -> Ints:
        """The term of that sum with these powers and no call, if there is one."""
        same = (self.powers == powers).all(axis=1)
        return np.flatnonzero(same & (self.homes == home) & (self.calls == 0))

    @cached_property
    def key(self) -> Hashable:
        """The same for nests of one form."""
        terms = np.column_stack([self.homes, self.calls, self.powers]).tolist()
        return self.links, *sorted(map(tuple, terms))

    def formula(self, atoms: Sequence[Formula]) -> Formula:
        """Each sum gives its scale away where it can, so that a law's ones come out as ones."""
        c = self.coefficients.copy()
        for j in reversed(range(1, len(self.links))):
            link, inside, outside = self.links[j], self.members[j], self.callers[j]
            if link in HOMOGENEOUS:
                sizes = np.abs(c[inside])
                scale = sizes[np.isclose(sizes, sizes[:, None], 1e-6, 0).sum(axis=1).argmax()]
                c[inside] /= scale
                c[outside] *= LINKS[link].value(scale)
            elif link == op.EXP:
                for shift in self.find(j, 0 * self.powers[0]):
                    c[outside] *= np.exp(c[shift])
                    c[shift] = 0
            elif link == op.LOG:
                for shift in self.find(self.parent(j), self.powers[outside[0]]):
                    ratio = c[shift] / c[outside[0]]
                    c[inside] *= np.exp(ratio)
                    for term in outside:
                        c[self.find(self.parent(j), self.powers[term])] -= ratio * c[term]

        def spell(terms: Ints) -> Formula:
            return Polynomial(self.powers[terms], c[terms]).formula(atoms)

        def whole(j: int) -> Formula:
            inside = self.members[j]
            inner = spell(inside[self.calls[inside] == 0])
            for k in sorted(set(self.calls[inside].tolist()) - {0}):
                inner += spell(self.callers[k]) * whole(k)
            return inner if self.links[j] == IDENTITY else apply(self.links[j], inner)

        return whole(0)


def nest_of(formula: Formula, atoms: Sequence[Formula], positive: frozenset[int]) -> Nest:
    """Raises ValueError or ArithmeticError for a formula that no nest can hold."""
    normal = nf.Normaliser(positive)
    places = {}
    for place, atom in enumerate(atoms):
        product, _ = normal(atom)[0]
        x, _ = product[0]
        places[x] = place

    def add(nest: Nest, home: int, terms: nf.Sum) -> Nest:
        for factors, c in terms:
            powers, others = np.zeros(len(atoms)), []
            for atom, power in factors:
                if atom in places and not 2 * power % 1:
                    powers[places[atom]] = power
                else:
                    others.append((atom, power))
            if others:
                link, inside = _outermost(others)
                nest = add(nest.calling(link, home, powers, c), len(nest.links), inside)
            else:
                nest = nest.plus(home, powers, c)
        return nest

    return add(Nest.empty(len(atoms)), 0, normal(formula))


def _outermost(factors: list[tuple[nf.Atom, float]]) -> tuple[int, nf.Sum]:
    """A link, and the sum that it makes this product of."""
    (token, arguments), power = factors[0]
    if len(factors) > 1 or power not in _POWERS or token not in LINKS:
        raise ValueError
    if token == op.ADD:
        return _POWERS[power], arguments[0]
    return (token, arguments[0]) if power == 1 else (_POWERS[power], nf.atom(token, *arguments))
