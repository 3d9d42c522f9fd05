"""Starts for the lattice search: relations to which adding one term at a time does not lead."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import power_law
from udsr_cli.proposers.closed_forms.relaxation import fit_terms
from udsr_cli.proposers.closed_forms.terms import Basis

_MAX_LINEAR_ATOMS = 10


def nearest_monomials(basis: Basis) -> Floats:
    """The power product nearest to t, in whole and in half powers. It lies among t's terms."""
    powers = np.zeros(basis.width)
    inputs = np.flatnonzero(basis.inputs & ~basis.vanishes)
    powers[inputs] = power_law(basis.values[inputs], basis.values[0])[0].clip(-8, 8)
    return np.array([np.round(powers), np.where(basis.signed, 0, np.round(2 * powers) / 2)])


def with_denominator(basis: Basis, terms: Floats, steps: Floats) -> Floats:
    """(S + z·S) / (1 + z) for the sum S of the terms, and the best z among the steps."""
    z, t = steps[:, None], np.eye(basis.width)[0]
    powers = np.concatenate([terms + 0 * z, terms + z, t + z], axis=1)
    return powers[fit_terms(basis, powers)[2].argmin()]


def with_linear_part(basis: Basis, terms: Floats) -> Floats:
    """The terms, a constant and each atom on its own. A logarithm is no use without a constant."""
    single = np.eye(basis.width)[1 : 1 + _MAX_LINEAR_ATOMS]
    return np.unique(np.vstack([terms, np.zeros(basis.width), single]), axis=0)


def with_exponentials(basis: Basis, term: Floats, rational: bool) -> dict[int, Floats]:
    """Short sums and quotients in m and E, as starts for fitting the rates, by their length.

    E is the basis's exponential, and m is the term's monomial or a neighbour. On the grid of rates
    these lose to a series, which mimics a gentle exponential all too well.
    """
    single, rate = np.eye(basis.width), 1.0 * basis.exponential
    t, inputs = single[0], single[basis.inputs & ~basis.vanishes]
    monomials = np.round(term * basis.inputs) + np.vstack([0 * t, inputs, -inputs])[:7]
    starts = [
        terms
        for m in monomials
        for E in (-2 * rate, -rate / 2, rate)
        for terms in ([m + E, t + E], [m, m + E], [m, m + E, t + E], [m, m + E, m + 2 * E])
        if rational or not terms[-1][0]
    ]
    return {size: np.array([terms for terms in starts if len(terms) == size]) for size in (2, 3)}
