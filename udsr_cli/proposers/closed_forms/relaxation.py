"""Fitting the exponents of relations as real numbers, by variable projection.

This finds laws such as a + b·x^0.7 and, since exp(c·x) is a power of exp(x), rates too. It also
points the lattice search to terms that are many moves away.

It has a loop of its own, in which each relation of a stack has its own damping. `marquardt` would
take one relation at a time, and the same steps then take seven times as long (1.26 s for 0.17 s,
over a table's attempts).
"""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import solve_each
from udsr_cli.proposers.closed_forms.terms import Basis, without_target

_ITERATIONS = 7
_MAX_STEP = 2.0


def relax(basis: Basis, powers: Floats, free: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """Levenberg-Marquardt on the `free` powers, with the coefficients solved for at each step.

    `powers` and `free` are relations × terms × atoms. Returns the powers, coefficients and errors.
    """
    count, size, _ = powers.shape
    atoms = np.flatnonzero(free.any(axis=(0, 1)))
    logs, free = basis.logs[atoms], free[:, :, atoms, None]
    state = fit_terms(basis, powers)
    damping = np.full(count, 1e-4)
    for _ in range(_ITERATIONS):
        powers, coefficients, _, residuals, slopes = state
        bends = (coefficients[:, :, None] * slopes)[:, :, None] * logs * free
        jacobian = np.concatenate([slopes, bends.reshape(count, -1, basis.n_rows)], axis=1)
        ridge = np.outer(damping, np.arange(jacobian.shape[1]) >= size)
        step = solve_each(jacobian, residuals, ridge)[:, size:].reshape(count, size, -1)
        step /= np.maximum(np.abs(step).max(axis=(1, 2), keepdims=True) / _MAX_STEP, 1)
        moved = powers.copy()
        moved[:, :, atoms] += step
        trial = fit_terms(basis, moved)
        better = trial[2] < state[2]
        for old, new in zip(state, trial, strict=True):
            old[better] = new[better]
        damping *= np.where(better, 0.03, 50)
    return state[0], state[1], state[2]


def fit_terms(basis: Basis, powers: Floats) -> tuple[Floats, ...]:
    """The powers, coefficients, errors and residuals, and the slopes in the coefficients."""
    t, below = basis.values[0], powers[:, :, :1] > 0
    weights = basis.weights / np.linalg.norm(t * basis.weights)
    values = basis.evaluate(without_target(powers))
    coefficients = solve_each(values * np.where(below, t, 1) * weights, t * weights)
    terms = coefficients[:, :, None] * values
    q = 1 - (terms * below).sum(axis=1)
    fitted = (terms * ~below).sum(axis=1) / q
    residuals = (t - fitted) * weights
    errors = np.nan_to_num(np.linalg.norm(residuals, axis=1), nan=np.inf)
    slopes = values * np.where(below, fitted[:, None], 1) * (weights / q)[:, None]
    return powers.copy(), coefficients, errors, residuals, slopes
