"""CONST: Levenberg-Marquardt on a tree's constants, with exact Jacobians, inside a kernel.

Given its top-level terms, a tree stands for c₀ + Σ cₖ·termₖ. The cₖ enter linearly,
so they are projected out (Kaufman's variable projection) and only the inner constants are iterated.
A negative `n_terms` counts constants of the tree itself that enter linearly, and go the same way.
Every column is brought to unit length, so the steps do not depend on the scale of the data.

The rows may be in either precision. Constants, the normal equations and their solution are double.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import boolean, int64
from numpy.typing import DTypeLike

from udsr_cli.expression.compilation import entry_point, inlined, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import (
    Flags,
    Ints,
    Tokens,
    aligned,
    arity,
    back_propagate,
    evaluate_defined,
    evaluate_node,
    find_ends,
    node_values,
    second_argument,
)
from udsr_cli.expression.operators import ADD, CONST, DEFINED, NEG, SUB
from udsr_cli.expression.programs import count_registers, make_programs
from udsr_cli.expression.row_kernels import assign
from udsr_cli.expression.row_loops import VECTOR_ROWS, row_loop
from udsr_cli.fitting import linear_algebra as la
from udsr_cli.likelihoods.rows import ROBUST_CAP, ROBUST_QUANTILE, Rows

_FIRST_DAMPING = 1e-4
_ROBUST_ROUNDS = 4
SOLVED = -1

_weigh_misses = row_loop(lambda out, weights, y, prediction: weights * (y - prediction))
_weigh_sizes = row_loop(lambda out, centre, weights: abs(out - centre) * weights)
_keep_below = row_loop(lambda out, weights, sizes, cap: (sizes > cap).where(0.0, weights))
_clip = row_loop(lambda out, cap: (out > cap).where(cap, out))


class Sample(NamedTuple):
    """Rows as the kernels read them: padded to whole vectors with repeats that have no weight."""

    columns: Floats
    y: Floats
    weights: Floats  # scaled so that the residuals' length is the normalised error
    size: float  # the length of the weighted target
    rows: int
    robust: bool
    cap: float  # the robust loss caps residuals at this multiple of the one of this rank
    cap_rank: int


def make_sample(rows: Rows, dtype: DTypeLike = np.float64) -> Sample:
    padded = -(-len(rows) // VECTOR_ROWS) * VECTOR_ROWS
    index = np.arange(padded) % len(rows)
    columns = aligned(rows.X.shape[1], padded, dtype=dtype)
    y, weights = aligned(2, padded, dtype=dtype)
    columns[:], y[:] = rows.X[index].T, rows.y[index]
    weights[: len(rows)] = rows.weights / (rows.spread * math.sqrt(len(rows)))
    size, rank = float(np.linalg.norm(weights * y)), int(ROBUST_QUANTILE * len(rows))
    return Sample(columns, y, weights, size, len(rows), rows.robust, ROBUST_CAP, rank)


class Workspace(NamedTuple):
    """One thread's scratch memory. Nothing in it carries over from one tree to the next."""

    ends: Ints
    moving: Flags  # the free constants, and the nodes above them
    free: Ints  # the nodes of the free constants
    terms: Ints  # the roots of the top-level terms, or the nodes of the linear constants
    leaders: Ints  # for a constant: the node that it is tied to, SOLVED if it is linear, or else 0
    signs: Floats  # of a tied constant, relative to its leader
    tape: Floats
    adjoints: Floats
    basis: Floats  # the intercept and the terms, orthonormalised
    triangle: Floats
    coefficients: Floats  # of the intercept and the terms
    gram: Floats
    factor: Floats
    small: Floats  # short vectors, one entry for each free constant
    weights: Floats  # the sample's, less the rows that the robust loss rejects
    residuals: Floats
    spare: Floats
    programs: Floats  # of the user's own operators
    registers: Floats


def make_workspace(max_length: int, sample: Sample, operators: Iterable[int] = ()) -> Workspace:
    """Of the user's own operators, it serves those among `operators`."""
    programs = make_programs(operators)
    rows, dtype, leaves = len(sample.y), sample.y.dtype, max_length // 2 + 2
    return Workspace(
        ends=np.zeros(max_length, dtype=np.int64),
        moving=np.zeros(max_length, dtype=np.bool_),
        free=np.zeros(leaves, dtype=np.int64),
        terms=np.zeros(leaves, dtype=np.int64),
        leaders=np.zeros(max_length, dtype=np.int64),
        signs=np.zeros(max_length),
        tape=aligned(max_length, rows, dtype=dtype),
        adjoints=aligned(max_length, rows, dtype=dtype),
        basis=aligned(leaves, rows, dtype=dtype),
        triangle=np.zeros((leaves, leaves)),
        coefficients=np.zeros(leaves),
        gram=np.zeros((leaves, leaves)),
        factor=np.zeros((leaves, leaves)),
        small=np.zeros((5, leaves)),
        weights=aligned(rows, dtype=dtype),
        residuals=aligned(rows, dtype=dtype),
        spare=aligned(rows, dtype=dtype),
        programs=programs,
        registers=aligned(count_registers(programs), rows, dtype=dtype),
    )


@kernel
def find_terms(tokens: Tokens, ends: Ints, terms: Ints) -> int:
    """The roots of the summands at the top of the tree."""
    count = i = 0
    while i < len(tokens):
        if tokens[i] == ADD or tokens[i] == SUB or tokens[i] == NEG:
            i += 1
        else:
            terms[count] = i
            count += 1
            i = ends[i]
    return count


@inlined
def fill_node(tokens: Tokens, values: Floats, i: int, sample: Sample, work: Workspace) -> None:
    ends, columns = work.ends, sample.columns
    if DEFINED <= tokens[i] < CONST:
        evaluate_defined(tokens, ends, i, columns, work.tape, work.programs, work.registers)
    else:
        evaluate_node(tokens, values, ends, i, columns, 0, len(sample.y), work.tape)


@kernel
def forward(
    tokens: Tokens, values: Floats, everything: bool, sample: Sample, work: Workspace
) -> None:
    for i in range(len(tokens) - 1, -1, -1):
        if everything or work.moving[i]:
            if work.leaders[i] > 0:
                values[i] = work.signs[i] * values[work.leaders[i]]
            fill_node(tokens, values, i, sample, work)


@kernel
def squared_error(
    tokens: Tokens, values: Floats, n_terms: int, sample: Sample, work: Workspace
) -> float:
    """From the tape, once whatever enters linearly has been solved for."""
    rows, residuals, weights = len(sample.y), work.residuals, work.weights
    count = _solved(n_terms)
    if n_terms < 0:
        for k in range(count):
            values[work.terms[k]] = 0.0
        forward(tokens, values, boolean(False), sample, work)
        differentiate(tokens, n_terms, sample, work)
    for k in range(count):
        if n_terms < 0:
            assign(work.basis[k], work.adjoints[work.terms[k]])
        elif k == 0:
            assign(work.basis[0], weights)
        else:
            term = node_values(tokens, work.terms[k - 1], sample.columns, 0, rows, work.tape)
            la.multiply(work.basis[k], weights, term)
        if not la.orthonormalise(work.basis, k, rows, work.triangle):
            return math.inf
    if n_terms > 0:
        la.multiply(residuals, weights, sample.y)
    else:
        prediction = node_values(tokens, 0, sample.columns, 0, rows, work.tape)
        _weigh_misses(residuals, weights, sample.y, prediction)
    la.project_out(work.basis, count, residuals, work.coefficients)
    la.back_substitute(work.triangle, count, work.coefficients)
    if n_terms < 0:
        for k in range(count):
            values[work.terms[k]] = work.coefficients[k]
        forward(tokens, values, boolean(False), sample, work)
    total = la.squared_length(residuals)
    return total if total < math.inf else math.inf


@inlined
def _solved(n_terms: int) -> int:
    return n_terms + 1 if n_terms > 0 else -n_terms


@kernel
def differentiate(tokens: Tokens, n_terms: int, sample: Sample, work: Workspace) -> None:
    """Leave in each free constant's adjoint the derivative of the weighted prediction."""
    for k in range(max(n_terms, 1)):
        root = work.terms[k] if n_terms > 0 else 0
        if work.moving[root]:
            factor = work.coefficients[k + 1] if n_terms > 0 else 1.0
            la.multiply(work.adjoints[root], work.weights, factor)
            back_propagate(
                tokens,
                work.ends,
                work.moving,
                root,
                sample.columns,
                work.tape,
                work.adjoints,
                work.programs,
                work.registers,
            )
    for i in range(len(tokens) if n_terms <= 0 else 0):
        if work.leaders[i] > 0:
            la.add_multiple(work.adjoints[work.leaders[i]], work.signs[i], work.adjoints[i])


@kernel
def _normal_equations(n_free: int, n_terms: int, work: Workspace) -> None:
    gradient, scales, scratch = work.small[0], work.small[1], work.small[4]
    for j in range(n_free):
        column = work.adjoints[work.free[j]]
        la.zero_undefined(column)  # a root at zero has a value there, but no slope
        factor, before = la.bring_into_range(column)
        la.project_out(work.basis, _solved(n_terms), column, scratch)
        length = la.independent_length(column, before)
        scales[j] = 1 / length if length else 0.0
        la.rescale(column, scales[j])
        scales[j] *= factor
        gradient[j] = la.dot(column, work.residuals)
        for k in range(j + 1):
            work.gram[j, k] = la.dot_in_double(column, work.adjoints[work.free[k]])


@kernel
def _levenberg_marquardt(
    tokens: Tokens,
    values: Floats,
    n_free: int,
    n_terms: int,
    iterations: int,
    least_gain: float,
    sample: Sample,
    work: Workspace,
) -> float:
    gradient, scales, step, start = work.small[0], work.small[1], work.small[2], work.small[3]
    error = squared_error(tokens, values, n_terms, sample, work)
    damping, accepted = _FIRST_DAMPING, True
    left = iterations if n_free and error < math.inf else 0
    floor = 1e-13 if la.is_single(sample.y) else 1e-31
    while left > 0 and error > floor:
        left -= 1
        if accepted:
            differentiate(tokens, n_terms, sample, work)
            _normal_equations(n_free, n_terms, work)
            for j in range(n_free):
                start[j] = values[work.free[j]]
        la.solve_damped(work.gram, gradient, n_free, damping, work.factor, step)
        if not la.dot(step[:n_free], gradient) > least_gain * error:
            break
        for j in range(n_free):
            values[work.free[j]] = start[j] + scales[j] * step[j]
        forward(tokens, values, boolean(False), sample, work)
        trial = squared_error(tokens, values, n_terms, sample, work)
        accepted = trial < error
        if accepted:
            left += trial < 0.25 * error  # a fit that is converging fast may go on
            error, damping = trial, max(0.03 * damping, 1e-15)
        else:
            damping = 30 * damping if damping > 1e-3 else max(math.sqrt(damping), 1e-4) * 3
    if not accepted:
        for j in range(n_free):
            values[work.free[j]] = start[j]
        forward(tokens, values, boolean(False), sample, work)
        squared_error(tokens, values, n_terms, sample, work)
    return error


@inlined
def _select(values: Floats, rank: int) -> float:
    """The value of that rank, by Hoare's method. Reorders `values`."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = i if j < rank else low, j if rank < i else high
    return values[rank]


@kernel
def reject_outliers(tokens: Tokens, n_terms: int, sample: Sample, work: Workspace) -> float:
    """The squared robust loss of `Rows.loss`. Rows beyond its cap lose their weight."""
    rows, sizes = len(sample.y), work.residuals
    assign(sizes, sample.y)
    for k in range(max(n_terms, 1)):
        term = node_values(
            tokens, work.terms[k] if n_terms else 0, sample.columns, 0, rows, work.tape
        )
        la.add_multiple(sizes, -work.coefficients[k + 1] if n_terms else -1.0, term)
    _weigh_sizes(sizes, work.coefficients[0] if n_terms else 0.0, sample.weights)
    if not la.squared_length(sizes) < math.inf:
        return math.inf
    assign(work.spare, sizes)
    cap = sample.cap * _select(work.spare[: sample.rows], sample.cap_rank)
    _keep_below(work.weights, sample.weights, sizes, cap)
    _clip(sizes, cap)
    return la.squared_length(sizes)


@kernel
def list_free_constants(tokens: Tokens, work: Workspace) -> int:
    """Given `moving` at the leaves, mark the nodes above them, and list them in `free`."""
    count = 0
    for i in range(len(tokens) - 1, -1, -1):
        if arity(tokens[i]):
            second = second_argument(tokens, work.ends, i)
            work.moving[i] = work.moving[i + 1] or work.moving[second]
        elif tokens[i] == CONST and work.moving[i] and work.leaders[i] == 0:
            work.free[count] = i
            count += 1
    return count


@kernel
def fit(
    tokens: Tokens,
    values: Floats,
    n_terms: int,
    iterations: int,
    least_gain: float,
    sample: Sample,
    work: Workspace,
) -> float:
    """Fit in place, and return the normalised error: infinite for an undefined tree.

    Needs the tape filled, `ends`, `terms`, and `moving` set for the leaves. It stops once a step
    promises less than `least_gain` of the squared error.
    """
    n_free = list_free_constants(tokens, work)
    assign(work.weights, sample.weights)
    if sample.robust and n_terms <= 0:  # the start may be good already, and outliers would spoil it
        reject_outliers(tokens, max(n_terms, 0), sample, work)
    error = math.inf
    for _ in range(_ROBUST_ROUNDS if sample.robust else 1):
        error = _levenberg_marquardt(
            tokens, values, n_free, n_terms, iterations, least_gain, sample, work
        )
        if sample.robust and error < math.inf:
            error = reject_outliers(tokens, max(n_terms, 0), sample, work)
    return math.sqrt(error)


@entry_point
def fit_each(
    tokens: Tokens,
    starts: Floats,
    n_linear: int,
    iterations: int,
    least_gain: float,
    sample: Sample,
    work: Workspace,
    errors: Floats,
) -> None:
    """Fit in place from each row of `starts`. With no iterations, leave the adjoints too."""
    find_ends(tokens, work.ends)
    for k in range(len(starts)):
        forward(tokens, starts[k], boolean(True), sample, work)
        errors[k] = fit(tokens, starts[k], -n_linear, iterations, least_gain, sample, work)
    if not iterations:
        differentiate(tokens, int64(0), sample, work)  # a literal would be compiled for once more
