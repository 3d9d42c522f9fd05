"""Monomials and polynomials, as matrices of exponents.

An atom is an input or any formula of inputs, and a monomial is a product of powers of atoms. A
matrix of `powers` is monomials × atoms, and its entries may be negative or fractional.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, combinations_with_replacement, islice
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.terms import product, total

Powers = tuple[float, ...]


def monomials(n_atoms: int, degree: int, most: int | None = None) -> Floats:
    """The powers of the first `most` monomials up to this degree: 1, a, b, a², a·b, b² and so on.

    Multiplying two by a third keeps their order.
    """
    atoms = range(n_atoms)
    graded = chain.from_iterable(combinations_with_replacement(atoms, d) for d in range(degree + 1))
    return np.array([list(map(each.count, atoms)) for each in islice(graded, most)], dtype=float)


def monomial(atoms: Iterable[Formula], powers: Iterable[float]) -> Formula:
    return product(zip(atoms, powers, strict=True))


class AtomValues:
    """The atoms' values on some rows, as logarithms, so that one product gives many monomials."""

    def __init__(self, values: Floats, least: float) -> None:
        """`values` are atoms × rows. Smaller sizes than `least` count as that."""
        self.logs = np.log(np.maximum(np.abs(values), least))
        self._negative = 1.0 * (values < 0) if (values < 0).any() else None

    def evaluate(self, powers: Floats) -> Floats:
        """From … × atoms to … × rows. A fractional power needs an atom that is not negative."""
        sizes = np.exp(powers @ self.logs)
        if self._negative is None:
            return sizes
        return sizes * (1 - 2 * ((powers @ self._negative).astype(np.int64) & 1))


class Polynomial(NamedTuple):
    """Σ coefficient · monomial."""

    powers: Floats
    coefficients: Floats

    @staticmethod
    def of(terms: Iterable[tuple[Iterable[float], float]]) -> Polynomial:
        """From pairs of powers and a coefficient. Like terms are collected."""
        sums: dict[Powers, float] = defaultdict(float)
        for powers, coefficient in terms:
            sums[tuple(powers)] += coefficient
        return Polynomial(np.array(list(sums)), np.array(list(sums.values())))

    @property
    def terms(self) -> dict[Powers, float]:
        """Each monomial's coefficient."""
        return dict(zip(map(tuple, self.powers.tolist()), self.coefficients, strict=True))

    def unscaled(self, scales: Floats, factor: float = 1.0) -> Polynomial:
        """Times `factor`, and in the atoms themselves if it was in atoms / `scales`."""
        sizes = np.prod(scales**self.powers, axis=1)
        return Polynomial(self.powers, factor * self.coefficients / sizes)

    def formula(self, atoms: Sequence[Formula]) -> Formula:
        return total(c * monomial(atoms, powers) for powers, c in zip(*self, strict=True))
