"""Errors in the inputs: orthogonal distance regression, as a series of ordinary fits.

Each row is moved to the point of the curve that is nearest in units of its errors, and takes the
curve's tangent there. Least squares on those rows is a step of Britt and Luecke's (1973) method.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import NewRows

_ITERATIONS = 30
_STEP = 1e-4  # of a difference, in units of the input's error
_SETTLED = 1e-4  # likewise, of a move


@np.errstate(all="ignore")
def at_nearest_inputs(model: Curve, rows: Rows, sigma: Floats) -> Rows:
    """Rows with exact inputs that say the same of curves near this one.

    `sigma` is the target's own noise on each row. The weights fall by what the inputs add to it.
    """
    assert rows.input_errors is not None
    errors = rows.input_errors
    moves = np.zeros_like(errors)  # in units of the errors

    def predict(moves: Floats) -> Floats:
        return model.predict(NewRows(rows.X + moves * errors, rows.groups))

    def distances(moves: Floats, f: Floats) -> Floats:
        return np.square(rows.misses(f) / sigma) + np.square(moves).sum(axis=1)

    def slopes_at(moves: Floats) -> Floats:
        found = np.zeros_like(moves)
        for i in np.flatnonzero(errors.any(axis=0)):
            found[:, i] = central_difference(predict, moves, _STEP, np.eye(moves.shape[1])[i])
        return np.nan_to_num(found, posinf=0, neginf=0)

    f, slopes = predict(moves), slopes_at(moves)
    shares = np.ones((len(rows), 1))  # of each row's step
    for _ in range(_ITERATIONS):
        misses = rows.misses(f - (slopes * moves).sum(axis=1))
        variances = sigma**2 + np.square(slopes).sum(axis=1)
        steps = shares * (slopes * (misses / variances)[:, None] - moves)
        if not np.abs(np.nan_to_num(steps)).max() > _SETTLED:
            break
        moved = predict(moves + steps)
        is_nearer = (distances(moves + steps, moved) <= distances(moves, f))[:, None]
        moves = np.where(is_nearer, moves + steps, moves)
        f = np.where(is_nearer[:, 0], moved, f)
        shares = np.where(is_nearer, np.minimum(1.5 * shares, 1), shares / 3)
        slopes = slopes_at(moves)
    return replace(
        rows,
        X=rows.X + moves * errors,
        y=rows.y + (slopes * moves).sum(axis=1),
        weights=rows.weights * sigma / np.sqrt(sigma**2 + np.square(slopes).sum(axis=1)),
        input_errors=None,
    )


def noise_of_target(likelihood: RowLikelihood, rows: Rows, f: Floats) -> Floats:
    """The target's own σ on each row, under a `calibrated` likelihood.

    Stated errors count as stated, since those of the inputs would grow with them.
    """
    if "chi2" in likelihood.statistics:
        return 1 / rows.weights
    return likelihood.scale / likelihood.weights(rows, f)


def seen_by(model: Curve, likelihood: RowLikelihood, rows: Rows) -> tuple[Rows, Floats]:
    """A table's rows with exact inputs, and the predictions there, for a reported fit."""
    f = model.predict(NewRows(rows.X, rows.groups))
    if rows.input_errors is None:
        return rows, f
    rows = at_nearest_inputs(model, rows, noise_of_target(likelihood, rows, f))
    return rows, model.predict(NewRows(rows.X, rows.groups))
