"""Terms, and the linear relations between them that are solved for.

An atom is an input or a function of inputs, and a term is a product of powers of atoms. The target
t is atom 0. So t = P/Q is a linear relation, t = P - t·(Q - 1), between t and other terms: those of
P, which lack t, and those of Q, which have it once.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.polynomial import AtomValues, Polynomial, monomials
from udsr_cli.likelihoods.rows import Rows


def without_target(powers: Floats) -> Floats:
    """The same terms (… × atoms) without their factor t."""
    return powers * (np.arange(powers.shape[-1]) > 0)


class Basis(AtomValues):
    """The atoms' values on a sample of rows, each scaled to be about 1 so that no unit matters."""

    def __init__(self, atoms: Sequence[Formula], rows: Rows, tempering: Floats) -> None:
        """Atoms that are constant, or undefined on a row, are left out."""
        values = np.array([rows.y, *(atom.evaluate(rows.X) for atom in atoms)])
        usable = np.isfinite(values).all(axis=1) & (values.max(axis=1) > values.min(axis=1))
        usable[0] = True
        self.atoms = [atom for atom, use in zip(atoms, usable[1:], strict=True) if use]
        self.scales = np.abs(values[usable]).mean(axis=1) + 1e-300
        self.values = values[usable] / self.scales[:, None]
        self.weights = rows.weights / rows.weights.max()
        self._tempering = tempering
        self.sizes = np.array([0, *map(algebra.size, self.atoms)], dtype=np.float64)
        heads = np.array([op.CONST, *(atom.tokens[0] for atom in self.atoms)])
        self.exponential = heads == op.EXP
        self.inputs = (heads < op.EXP) | (heads > op.CONST)  # as opposed to t and to functions
        self.sizes[self.inputs] = 1
        self.signed = (self.values < 0).any(axis=1)
        self.vanishes = (self.values == 0).any(axis=1)
        self.crosses = self.signed & (self.values > 0).any(axis=1)
        super().__init__(self.values, least=1e-60)

    def head(self, n_rows: int) -> Basis:
        """The first rows, reweighted so that no large target drowns the others.

        That is wrong for noise, but a law shows in the small targets as much as in the large.
        """
        head = copy.copy(self)
        head.values, head.logs = self.values[:, :n_rows], self.logs[:, :n_rows]
        head._negative = None if self._negative is None else self._negative[:, :n_rows]
        head.weights = (self.weights * self._tempering)[:n_rows]
        return head

    @property
    def width(self) -> int:
        return len(self.values)

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    def monomials(self, degree: int) -> Floats:
        """The powers of all monomials up to this degree that lack t."""
        return np.insert(monomials(self.width - 1, degree), 0, 0, axis=1)

    def defines(self, powers: Floats) -> NDArray[np.bool_]:
        """Which terms neither divide by zero nor take the root of a negative number."""
        roots = powers[:, self.signed]
        return (roots == np.round(roots)).all(axis=1) & (powers[:, self.vanishes] >= 0).all(axis=1)

    def cost(self, powers: Floats) -> Floats:
        """Roughly each term's nodes, with a surcharge for high powers, roots and poles."""
        present = powers != 0
        surcharge = 0.7 * np.abs(powers) + 2.0 * (powers != np.round(powers))
        surcharge[:, self.exponential] = 0
        poles = (powers[:, self.crosses] < 0).sum(axis=1)
        return 2 + present @ self.sizes + surcharge.sum(axis=1) + 2 * poles


@dataclass(frozen=True, eq=False)
class Relation:
    """t = Σ coefficient · term, in the scaled atoms of `basis`."""

    basis: Basis
    powers: Floats  # terms × atoms
    coefficients: Floats
    error: float = 0.0  # of P/Q on the basis's rows, as a share of t

    def quotient(self) -> tuple[Polynomial, Polynomial]:
        """P and Q, in the scaled atoms without t. P may have no terms."""
        terms = list(zip(self.powers, self.coefficients, strict=True))
        above = [(powers[1:], c) for powers, c in terms if not powers[0]]
        below = [(powers[1:], -c) for powers, c in terms if powers[0]]
        return Polynomial.of(above), Polynomial.of([(np.zeros(self.basis.width - 1), 1.0), *below])
