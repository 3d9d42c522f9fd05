"""The best values of a model's parameters, and how well the data determine them."""

from collections.abc import Mapping

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.inference.parametric.model import Model
from udsr_cli.inference.parametric.starts import solve_linear, starts
from udsr_cli.inference.problem import ROBUST_CAP, ROBUST_QUANTILE, Rows

# Starts are compared on this many rows. Only the best goes on to all of them.
_COMPARED_ROWS = 1000
_UNDEFINED = 1e100


def fit_parameters(
    model: Model, rows: Rows, rng: np.random.Generator, start: Mapping[int, float] | None = None
) -> Floats | None:
    """None if no values were found for which the formula is defined on every row.

    Parameters in `start` begin there, so the fit ends in the valley that the user means.
    """
    sample = rows.take(slice(_COMPARED_ROWS))
    trials = _trials(model, sample, rng, start or {})
    fits = [_polish(model, sample, trial) for trial in trials]
    losses = np.array([_loss(model, sample, values) for values in fits])
    tied = losses <= losses.min(initial=np.inf) * (1 + 1e-7) + 1e-13 * sample.spread
    # Of equal fits, such as sin(w*t) and -sin(-w*t), people expect the small, positive values.
    order = sorted(
        range(len(fits)),
        key=lambda i: (0, *_oddness(model, fits[i])) if tied[i] else (1, losses[i]),
    )
    for i in order:
        values = fits[i] if len(rows) == len(sample) else _polish(model, rows, fits[i])
        if np.isfinite(_loss(model, rows, values)):
            return values
    return None


def standard_errors(model: Model, rows: Rows, values: Floats) -> list[float | None]:
    """From the Jacobian and the scatter of the residuals. None where the data cannot tell."""
    rows = _inliers(model, rows, values) if rows.robust else rows
    prediction, jacobian = model.linearise(rows.X, values, range(len(values)))
    jacobian *= rows.weights[:, None]
    if not 0 < len(values) < len(rows) or not np.isfinite(jacobian).all():
        return [None] * len(values)
    scales = np.abs(jacobian).max(axis=0)
    scales[scales == 0] = 1
    _, singular, directions = np.linalg.svd(jacobian / scales, full_matrices=False)
    known = singular > 1e-13 * singular[0]
    scatter = rows.loss(rows.y - prediction) * np.sqrt(len(rows) / (len(rows) - known.sum()))
    errors = scatter * np.linalg.norm(directions[known] / singular[known, None], axis=0) / scales
    free = np.linalg.norm(directions[~known], axis=0) > 1e-6
    return [None if loose else float(error) for error, loose in zip(errors, free, strict=True)]


def _trials(
    model: Model, rows: Rows, rng: np.random.Generator, start: Mapping[int, float]
) -> Floats:
    if set(model.nonlinear) <= set(start):
        return np.array([[start.get(i, 0.0) for i in range(model.n_parameters)]])
    trials = starts(model.holding(start), rows, rng)
    trials[:, list(start)] = list(start.values())
    return trials


def _oddness(model: Model, values: Floats) -> tuple[int, float]:
    return int((values < 0).sum()), float(np.abs(values[model.nonlinear]).sum())


def _residuals(model: Model, rows: Rows, values: Floats) -> Floats:
    return rows.y - model.linearise(rows.X, values, ())[0]


def _loss(model: Model, rows: Rows, values: Floats) -> float:
    return rows.loss(_residuals(model, rows, values))


def _inliers(model: Model, rows: Rows, values: Floats) -> Rows:
    """The rows whose residuals the robust loss does not cap."""
    sizes = np.abs(_residuals(model, rows, values) * rows.weights)
    kept = ~(sizes > ROBUST_CAP * np.quantile(sizes, ROBUST_QUANTILE))
    return Rows(rows.X[kept], rows.y[kept], rows.weights[kept])


def _polish(model: Model, rows: Rows, values: Floats) -> Floats:
    values = _descend(model, rows, values)
    if not rows.robust or not np.isfinite(_loss(model, rows, values)):
        return values
    # Cauchy weights pull the fit away from the outliers, so that they can be told from the rest.
    for _ in range(6):
        sizes = np.abs(_residuals(model, rows, values) * rows.weights)
        weights = rows.weights / np.hypot(1, sizes / (np.median(sizes) or sizes.max() or 1))
        values = _descend(model, Rows(rows.X, rows.y, weights), values)
    return _descend(model, _inliers(model, rows, values), values)


def _descend(model: Model, rows: Rows, values: Floats) -> Floats:
    """Levenberg-Marquardt on the nonlinear parameters, with the linear ones projected out."""
    from scipy.optimize import least_squares

    weights = rows.weights / rows.spread

    def complete(nonlinear: Floats) -> Floats:
        trial = values.copy()
        trial[model.nonlinear] = nonlinear
        return solve_linear(model, rows, trial[None])[0][0]

    def residuals(nonlinear: Floats) -> Floats:
        misses = -weights * _residuals(model, rows, complete(nonlinear))
        return np.where(np.abs(misses) < _UNDEFINED, misses, _UNDEFINED)

    def jacobian(nonlinear: Floats) -> Floats:
        full = model.linearise(rows.X, complete(nonlinear), range(model.n_parameters))[1]
        full = np.nan_to_num(full * weights[:, None], posinf=0, neginf=0)
        basis, slopes = full[:, model.linear], full[:, model.nonlinear]
        basis /= np.maximum(np.abs(basis).max(axis=0), 1e-300)
        return slopes - basis @ (np.linalg.pinv(basis, rtol=1e-15) @ slopes)

    nonlinear = values[model.nonlinear]
    with np.errstate(all="ignore"):
        if 0 < len(nonlinear) <= len(rows):
            limits = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14, "max_nfev": 200}
            nonlinear = least_squares(
                residuals, nonlinear, jacobian, method="lm", x_scale="jac", **limits
            ).x
        return complete(nonlinear)
