"""Snapping: constants become 0, whole numbers, fractions or multiples of π where the fit allows.

The Jacobian gives each constant's standard error, and with it what holding the constant at a simple
value would cost in fit. The move that most shortens the description is tried first, and kept only
if a refit of the other constants bears it out.
"""

import math
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import MAX_WHOLE_NUMBER, simple_numbers_near
from udsr_cli.inference.constants import ConstantFitter, free_constants
from udsr_cli.inference.problem import Rows

# In nats: what a constant costs beside its digits, and what dropping a term or a factor saves.
_FITTED_NATS = 2.0
_NATS_OF_ZERO = -5.0
_NATS_OF_ONE = -1.0
# Simple numbers lie so densely that, at face value, one would be found near any noisy constant.
_CAUTION = 1.5
# Unless a constant is known this precisely, only the plainest numbers are believed.
_PRECISE = 1e-7
_PLAIN_NATS = 4.5
_MAX_DEVIATIONS = 5.0
_MAX_REJECTIONS = 4


def snap(formula: Formula, rows: Rows, tolerance: float) -> Formula:
    """Fit the formula and snap its constants. An error under `tolerance` counts as none."""
    fitter, free = ConstantFitter(formula, rows), free_constants(formula)
    constants, error = fitter.fit(np.array(formula.constants), free)
    rejected: set[tuple[int, float]] = set()
    while free.any() and math.isfinite(error) and len(rejected) < _MAX_REJECTIONS:
        spare_rows = max(len(rows) - int(free.sum()), 1)
        # The noise in one row, in the units in which the residuals' length is the error.
        noise = max(error / math.sqrt(spare_rows), tolerance / (4 * _MAX_DEVIATIONS))
        deviations = noise * _unit_deviations(fitter.jacobian(free))
        moves = (
            (gain, allowance, index, value)
            for index, deviation in zip(np.flatnonzero(free).tolist(), deviations, strict=True)
            for gain, allowance, value in _moves(float(constants[index]), float(deviation))
            if (index, value) not in rejected
        )
        move = max(moves, default=None)
        if move is None:
            break
        _, allowance, index, value = move
        start, others = constants.copy(), free.copy()
        start[index], others[index] = value, False
        trial, trial_error = fitter.fit(start, others)
        if trial_error**2 <= error**2 + 2 * allowance * noise**2:
            constants, error, free = trial, trial_error, others
        else:
            rejected.add((index, value))
            fitter.fit(constants, free, iterations=0)
    constants = _fewest_digits(fitter, constants, free, error) if error < tolerance else constants
    return formula.with_constants(constants)


def _unit_deviations(jacobian: Floats) -> Floats:
    """The square roots of the diagonal of (JᵀJ)⁻¹; huge for a constant that the data leave open."""
    with np.errstate(all="ignore"):
        columns = np.nan_to_num(jacobian, nan=0.0, posinf=0.0, neginf=0.0)
        scales = np.maximum(np.abs(columns).max(axis=0), 1e-290)
        _, singular, vectors = np.linalg.svd(np.linalg.qr(columns / scales, mode="r"))
        singular = np.pad(singular, (0, len(vectors) - len(singular)))
        return np.linalg.norm(vectors / np.maximum(singular, 1e-14)[:, None], axis=0) / scales


def _moves(value: float, deviation: float) -> Iterator[tuple[float, float, float]]:
    """The net gain, the nats that the fit may lose, and the new value, for each worthwhile move."""
    if not deviation > 0:
        return
    fitted = _FITTED_NATS + math.log1p(abs(value) / deviation)
    reach = min(_MAX_DEVIATIONS * deviation, 0.3 * abs(value))
    near = [(round(q * value) / q, math.log(q * q * (1 + abs(value)))) for q in (1, 2)]
    near = near if 0.5 < abs(value) < MAX_WHOLE_NUMBER else [(math.copysign(0.5, value), 2.0)]
    if reach < 0.02:  # else hundreds of fractions are in reach, and the plainest will do
        precise = deviation < _PRECISE * abs(value)
        numbers = simple_numbers_near(value, reach)
        near += [(n.value, _CAUTION * n.nats) for n in numbers if precise or n.nats < _PLAIN_NATS]
    for target, nats in [(0.0, _NATS_OF_ZERO), (math.copysign(1, value), _NATS_OF_ONE), *near]:
        allowance = min(fitted - nats, _MAX_DEVIATIONS**2 / 2)
        distance = min(abs(value - target) / deviation, 1e9)
        if distance**2 / 2 < allowance:
            yield fitted - nats - distance**2 / 2, allowance, target


def _fewest_digits(
    fitter: ConstantFitter, constants: Floats, free: np.ndarray, error: float
) -> Floats:
    """In an exact fit, 6.674e-11 rather than 6.673999999999998e-11."""
    for index in np.flatnonzero(free):
        for digits in (3, 5, 8):
            start, others = constants.copy(), free.copy()
            start[index], others[index] = float(f"{constants[index]:.{digits}g}"), False
            if abs(start[index] - constants[index]) > 1e4 * max(error, 1e-14) * abs(start[index]):
                continue
            trial, trial_error = fitter.fit(start, others, iterations=3)
            if trial_error <= max(1.2 * error, 2e-15):
                constants, free = trial, others
                break
    return constants
