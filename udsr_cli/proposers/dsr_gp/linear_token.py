"""LINEAR: a sparse polynomial anywhere in a tree, solved for rather than searched for.

The target is inverted down the tree to the token (appendix C.2), and fitted by the heuristic of
C.1. The basis is factored once, as Φ = QR. That gives the same answer as equation 7, without
squaring Φ's condition number. It is unweighted and tests no term against the noise, unlike the
fit of the whole target in `closed_forms/regression.py`.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.compilation import kernel
from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.expression.interpreter import Ints, Tokens, aligned, node_values, second_argument
from udsr_cli.expression.operators import LINEAR
from udsr_cli.expression.polynomial import monomials
from udsr_cli.expression.row_kernels import assign, invert
from udsr_cli.expression.terms import total
from udsr_cli.fitting import linear_algebra as la
from udsr_cli.fitting.least_squares import Sample, Workspace
from udsr_cli.proposers.settings import LinearSettings

_MAX_MONOMIALS = 300
_PAPERS_ZERO = 1e-6
_RELATIVE_ZERO = 1e-10


class LinearBasis(NamedTuple):
    """Independent monomials, the constant first, each scaled to unit length on the sample."""

    powers: Ints  # monomials × inputs
    lengths: Floats  # what each was divided by
    nodes: Ints  # what each adds to a formula's size
    monomials: Floats  # Φ, a monomial in each row
    q: Floats
    r: Floats  # a column of R in each row
    deviations: Floats  # the square roots of the diagonal of (ΦᵀΦ)⁻¹
    max_terms: int
    scale_free: bool


class LinearWorkspace(NamedTuple):
    beta: Floats  # the result, for the scaled monomials
    projection: Floats
    significance: Floats
    kept: Ints
    basis: Floats
    triangle: Floats
    row: Floats  # the target and then the polynomial, in double whatever the tape is in


def make_basis(sample: Sample, settings: LinearSettings) -> LinearBasis:
    """On short or wide data it keeps the lowest degrees, in the most correlated inputs."""
    columns, y = sample.columns[:, : sample.rows], sample.y[: sample.rows]
    with np.errstate(all="ignore"):
        centred = columns - columns.mean(axis=1, keepdims=True)
        correlation = np.abs(centred @ (y - y.mean())) / np.linalg.norm(centred, axis=1)
    inputs = np.argsort(-np.nan_to_num(correlation), kind="stable").tolist()
    room = max(1, min(_MAX_MONOMIALS, sample.rows * 3 // 4))
    powers: list[Ints] = []
    lengths = []
    phi, q = aligned(room, len(sample.y)), aligned(room, len(sample.y))
    for row in monomials(len(inputs), settings.degree, room).astype(int):
        factors = np.repeat(inputs, row).astype(int)
        with np.errstate(all="ignore"):
            values = sample.columns[factors].prod(axis=0)
            length = np.linalg.norm(values[: sample.rows])
            rest = values / length * (np.arange(len(values)) < sample.rows)
        for _ in range(2):  # once more restores the orthogonality that rounding loses
            rest -= (q @ rest) @ q
        if np.linalg.norm(rest) > la.COLLINEAR:
            phi[len(powers)], q[len(powers)] = values / length, rest / np.linalg.norm(rest)
            powers.append(np.bincount(factors, minlength=len(columns)))
            lengths.append(length)
    phi, q, exponents = phi[: len(powers)], q[: len(powers)], np.array(powers)
    r = np.tril(phi @ q.T)
    return LinearBasis(
        exponents,
        np.array(lengths),
        2 + np.minimum(exponents, 2).sum(axis=1),
        phi,
        q,
        r,
        np.linalg.norm(np.linalg.inv(r), axis=0),
        settings.max_terms,
        settings.scale_free,
    )


def make_linear_workspace(basis: LinearBasis) -> LinearWorkspace:
    k, most = len(basis.lengths), basis.max_terms
    return LinearWorkspace(
        np.zeros(k),
        np.zeros(k),
        np.zeros(max(k, most)),
        np.zeros(most, dtype=np.int64),
        np.zeros((most, k)),
        np.zeros((most, most)),
        aligned(basis.q.shape[1]),
    )


def polynomial(basis: LinearBasis, beta: Floats) -> Formula:
    terms = [
        reduce(
            Formula.__mul__,
            (variable(i) for i, power in enumerate(basis.powers[k]) for _ in range(power)),
            constant(beta[k] / basis.lengths[k]),
        )
        for k in np.flatnonzero(beta)
    ]
    return total(terms)


@kernel
def _is_zero(basis: LinearBasis, k: int, beta: float, target_length: float) -> bool:
    if basis.scale_free:
        return abs(beta) <= _RELATIVE_ZERO * target_length * basis.deviations[k]
    return abs(beta) <= _PAPERS_ZERO * basis.lengths[k]


@kernel
def _sparse_fit(basis: LinearBasis, target: Floats, work: LinearWorkspace) -> None:
    k, beta, significance = len(basis.lengths), work.beta, work.significance
    length = math.sqrt(la.dot(target, target))
    if not length < math.inf:  # appendix M.1: LINEAR is then 1
        assign(beta, 0.0)
        beta[0] = basis.lengths[0]
        return
    for j in range(k):
        beta[j] = work.projection[j] = la.dot(basis.q[j], target)
    la.back_substitute(basis.r, k, beta)
    # This is |t| but for the residuals' deviation, which all terms share.
    for j in range(k):
        is_zero = _is_zero(basis, j, beta[j], length)
        significance[j] = 0.0 if is_zero else abs(beta[j]) / basis.deviations[j]
    count = 0
    while count < basis.max_terms:
        best = 0
        for j in range(k):
            best = j if significance[j] > significance[best] else best
        if not significance[best] > 0:
            break
        significance[best], work.kept[count] = 0.0, best
        assign(work.basis[count], basis.r[best])
        la.orthonormalise(work.basis, count, k, work.triangle)
        count += 1
    refitted = significance
    la.project_out(work.basis, count, work.projection, refitted)
    la.back_substitute(work.triangle, count, refitted)
    assign(beta, 0.0)
    for j in range(count):
        zero = not basis.scale_free and _is_zero(basis, work.kept[j], refitted[j], length)
        beta[work.kept[j]] = 0.0 if zero else refitted[j]


@kernel
def solve_linear(
    tokens: Tokens, sample: Sample, basis: LinearBasis, work: Workspace, linear: LinearWorkspace
) -> int:
    """Fill LINEAR's row of the tape, and return the nodes of its polynomial.

    Needs `moving` to mark the path to the token, and the tape filled beside that path.
    """
    rows, i = len(sample.y), 0
    assign(work.adjoints[0], sample.y)
    while tokens[i] != LINEAR:
        first, second = i + 1, second_argument(tokens, work.ends, i)
        side, child, other = (0, first, second) if work.moving[first] else (1, second, first)
        beside = node_values(tokens, other, sample.columns, 0, rows, work.tape)
        invert(tokens[i], side, work.adjoints[i], beside, work.adjoints[child])
        i = child
    assign(linear.row, work.adjoints[i])
    _sparse_fit(basis, linear.row, linear)
    assign(linear.row, 0.0)
    nodes = 0
    for k, beta in enumerate(linear.beta):
        if beta:
            la.add_multiple(linear.row, beta, basis.monomials[k])
            nodes += basis.nodes[k]
    assign(work.tape[i], linear.row)
    return nodes
