"""Small dense solvers for use inside kernels."""

import math

from udsr_cli.expression.compilation import inlined, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.lanes import DOUBLE
from udsr_cli.expression.row_loops import row_loop, row_sum

# A column that keeps less than this share of its length, once those before it are taken out, is
# taken to depend on them.
COLLINEAR = 1e-10
_COLLINEAR_IN_SINGLE = 1e-5
# Brings squares that overflow or underflow well inside float64's range, and rounds nothing.
_RESCALING = 2.0**600

dot = row_sum(lambda a, b: a * b)
dot_in_double = row_sum(lambda a, b: a.to(DOUBLE) * b.to(DOUBLE))
add_multiple = row_loop(lambda out, factor, a: out + factor * a)
multiply = row_loop(lambda out, a, b: a * b)
zero_undefined = row_loop(lambda out: (~(abs(out) < math.inf)).where(0.0, out))
rescale = row_loop(lambda out, factor: out * factor)


@inlined
def is_single(rows: Floats) -> bool:
    return rows.itemsize == 4


@kernel
def squared_length(vector: Floats) -> float:
    total = dot(vector, vector)
    if is_single(vector) and (total < 1e-30 or total > 1e30):  # the squares may be out of range
        return dot_in_double(vector, vector)
    return total


@inlined
def bring_into_range(vector: Floats) -> tuple[float, float]:
    """Rescale a vector in place if its squares leave float64's range.

    Returns the factor, and the squared length after it.
    """
    total = squared_length(vector)
    if is_single(vector) or not (total < 1e-250 or total > 1e250):
        return 1.0, total
    factor = _RESCALING if total < 1 else 1 / _RESCALING
    rescale(vector, factor)
    total = squared_length(vector)
    if total < 1e-220:  # so short that its coefficient could overflow
        rescale(vector, 0.0)
        return 1.0, 0.0
    if total > 1e220:  # so long that a runaway must stop, while its slopes can still be held
        return factor, math.inf
    return factor, total


@inlined
def independent_length(vector: Floats, before: float) -> float:
    """What projection has left of a vector whose squared length was `before`; 0 if too little."""
    after, least = squared_length(vector), _COLLINEAR_IN_SINGLE if is_single(vector) else COLLINEAR
    return math.sqrt(after) if after > least * least * before else 0.0


@kernel
def project_out(basis: Floats, count: int, vector: Floats, components: Floats) -> None:
    """Take the first `count` orthonormal rows of `basis` out of `vector`, noting their shares."""
    for k in range(count):
        components[k] = dot(basis[k, : len(vector)], vector)
        add_multiple(vector, -components[k], basis[k])


@kernel
def orthonormalise(basis: Floats, k: int, length: int, triangle: Floats) -> bool:
    """One step of modified Gram-Schmidt, on row k. False if that row is not finite.

    triangle[k] becomes column k of R. A dependent row becomes zero, and so does its pivot.
    """
    vector = basis[k, :length]
    factor, before = bring_into_range(vector)
    if not before < math.inf:
        return False
    project_out(basis, k, vector, triangle[k])
    triangle[k, k] = independent_length(vector, before)
    rescale(vector, 1 / triangle[k, k] if triangle[k, k] else 0.0)
    if factor != 1:
        for j in range(k + 1):
            triangle[k, j] /= factor
    return True


@kernel
def back_substitute(triangle: Floats, count: int, x: Floats) -> None:
    """Solve R·x = x in place. Dependent columns get zero."""
    for k in range(count - 1, -1, -1):
        x[k] = x[k] / triangle[k, k] if triangle[k, k] else 0.0
        for j in range(k):
            x[j] -= triangle[k, j] * x[k]


@kernel
def solve_damped(
    gram: Floats, gradient: Floats, count: int, damping: float, factor: Floats, x: Floats
) -> None:
    """Solve (gram + damping·I)·x = gradient by Cholesky's method, from the lower triangle."""
    for i in range(count):
        for j in range(i + 1):
            total = gram[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(max(total, 0.0) + damping) if i == j else total / factor[j, j]
        total = gradient[i]
        for k in range(i):
            total -= factor[i, k] * x[k]
        x[i] = total / factor[i, i]
    back_substitute(factor, count, x)
