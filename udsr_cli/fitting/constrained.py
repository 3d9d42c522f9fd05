"""Least squares under shape constraints, by sequential quadratic programming.

`marquardt.py` does not suit it: a step that repairs a shape must be taken although it fits worse.
"""

import numpy as np

from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.expression.shape_samples import ShapeSample
from udsr_cli.expression.shapes import ShapeConstraints
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

_ITERATIONS = 12
_HALVINGS = 6
_STEP = 1e-6  # of a central difference, as a share of the parameter
# A fit that only touches its bound at the sample points would cross it between them. So it keeps
# this many standard errors away, which costs next to nothing. The wider ones are for second tries.
_MARGINS = (0.02, 0.2, 1.0)


def constrained_fit(
    rows: Rows, shapes: ShapeConstraints, model: Curve, nats: float
) -> Curve | None:
    """The best values near the model's that keep the shapes. The rows' weights are 1/σ.

    None if there are none, or if they would lose more than about `nats` of likelihood.
    """
    for margin in _MARGINS:
        found = _at_sample_points(rows, shapes.coarse, model, margin, nats)
        if found is None or shapes.verdicts(found.formula) is not None:
            return found
    return None


def _at_sample_points(
    rows: Rows, sample: ShapeSample, model: Curve, margin: float, nats: float
) -> Curve | None:
    """The fit that keeps each of the sample's inequalities by `margin` standard errors."""
    columns = np.hstack([rows.columns, sample.points.T])

    def measure(trials: Floats) -> Floats:
        """For each row of values: the weighted residuals, and then each inequality's slack."""
        f = evaluate_batch(*to_arrays([model.with_values(v).formula for v in trials]), columns)
        residuals = (rows.y - f[:, : len(rows)]) * rows.weights
        return np.hstack([residuals, sample.slacks(f[:, len(rows) :])])

    def apart(measured: Floats) -> list[Floats]:
        return np.split(measured, [len(rows)], axis=-1)

    values = model.values
    residuals, slacks = apart(measure(values[None])[0])
    most_squares = residuals @ residuals + 4 * nats
    for _ in range(_ITERATIONS):
        scales = np.diag(np.where(values == 0, 1.0, np.abs(values)))
        residual_slopes, slack_slopes = apart(central_difference(measure, values, _STEP, scales))
        if not np.isfinite(residuals + residual_slopes).all() or np.isnan(slacks).all():
            return None
        # In the coordinates of `basis` the likelihood is a unit Gaussian, centred on `free`.
        jacobian, lengths = unit_rows(-residual_slopes)
        triangle = np.linalg.qr(np.vstack([jacobian.T, 1e-7 * np.eye(len(values))]), mode="r")
        basis = np.linalg.inv(triangle).T
        free = basis @ jacobian @ residuals
        basis = basis / lengths
        normals, errors = unit_rows((basis @ slack_slopes).T)
        usable = normals.any(axis=1) & np.isfinite(slacks)
        violations = margin - slacks[usable] / errors[usable]
        repair = _least_distance(normals[usable], violations - normals[usable] @ free)
        if repair is None:
            return None
        added_squares = repair @ repair - free @ free
        if residuals @ residuals + added_squares > most_squares:
            return None
        if violations.max(initial=0) < margin / 2 and np.linalg.norm(free + repair) < 0.03:
            break
        # A line search on a merit function, whose penalty must outweigh those added squares.
        trials = values + np.outer(0.5 ** np.arange(_HALVINGS), (free + repair) @ basis @ scales)
        trial_residuals, trial_slacks = apart(measure(trials))
        worst = (margin - trial_slacks[:, usable] / errors[usable]).max(axis=1, initial=0)
        penalty = max(np.linalg.norm(repair), added_squares / violations.max(initial=margin))
        merits = np.square(trial_residuals).sum(axis=1) / 2 + (1 + 3 * penalty) * worst
        best = np.where(np.isfinite(merits), merits, np.inf).argmin()
        values, residuals, slacks = trials[best], trial_residuals[best], trial_slacks[best]
    model = model.with_values(values)
    return model if sample.passes(model.formula) else None


def _least_distance(normals: Floats, needs: Floats) -> Floats | None:
    """The shortest z with normals @ z ≥ needs, by Lawson and Hanson's least-distance method."""
    from scipy.optimize import nnls

    if not (needs > 0).any():
        return np.zeros(normals.shape[1])
    scale = needs.max()
    matrix = unit_rows(np.column_stack([normals, needs / scale]))[0].T
    aim = np.eye(len(matrix))[-1]
    try:
        misses = matrix @ nnls(matrix, aim)[0] - aim
    except (RuntimeError, ValueError, np.linalg.LinAlgError):
        return None
    return -scale * misses[:-1] / misses[-1] if misses[-1] < -1e-12 else None
