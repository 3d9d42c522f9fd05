"""A fit as it is reported: the corrections to its values and errors that no score needs."""

from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.thresholds import error_of_jump, jumps
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.separation import corrected, outcome_gaps, stopping_rows
from udsr_cli.posterior.typical import with_typical_group
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_NEGLIGIBLE = 1e-3  # in standard errors, and in nats
_SIZES = 1.0, 1e-4, 1e4, 1e-12, 1e12  # at which a parameter's sign is tested for any effect


@np.errstate(all="ignore")
def reported(fit: CurveFit, judge: Judge) -> CurveFit:
    """The fit with its typical curve, and with errors that hold where the plain ones do not.

    That is at a bound, at a jump, and with counts that are separated or overdispersed. A pooled
    fit has all that it needs from its population.
    """
    if fit.model.has_population:
        return fit
    fit = replace(fit, model=_stopped_at_zero(fit, judge))
    likelihood, f = fit.likelihood, judge.predict(fit.model)
    widening = likelihood.widening(judge.rows, f, fit.model.fitted)
    stops = np.zeros(len(judge.rows), bool)
    if found := corrected(fit, judge):
        model, separated = found
        fit = replace(fit, model=model, separated=separated)
        fit = replace(fit, gaps=outcome_gaps(fit, judge))
    elif (stops := stopping_rows(fit, judge)).any():
        stops |= likelihood.at_end(judge.rows, f)
    model, covariance = fit.model, fit.covariance
    is_held = np.broadcast_to(model.at_bounds, (len(judge.full.blocks), model.count))
    if found or is_held.any() or stops.any():
        covariance = judge.covariance(model, is_held, stops)
    errors = covariance.errors.copy()
    for k in jumps(model):
        if np.isinf(errors[k]):
            errors[k] = error_of_jump(model, k, judge.rows.X, judge.nll)
    covariance = covariance._replace(errors=errors).widened(widening)
    if widening != 1:
        likelihood = replace(likelihood, scale=widening)
    return with_typical_group(replace(fit, likelihood=likelihood, covariance=covariance), judge)


def _stopped_at_zero(fit: CurveFit, judge: Judge) -> Curve:
    """The model with a bound on each parameter that is at 0, and that the formula stops there.

    sqrt(b) ends at 0, and b**2 and abs(b) turn back. Their slopes there say nothing of what a move
    would do, so the profiles must treat them as they do any bound.
    """
    model, groups = fit.model, len(judge.full.blocks)
    is_zero = np.abs(model.table(groups)) < _NEGLIGIBLE * fit.covariance.group_errors
    for k in np.flatnonzero(is_zero.any(axis=0)).tolist():
        if not (side := _side_of_zero(model, k, judge)):
            continue
        table, box = model.table(groups), model.box
        table[:, k] = np.where(is_zero[:, k], 0, side * np.abs(table[:, k]))
        box[0 if side > 0 else 1, k] = 0.0
        stopped = model.with_table(table, model.varying).with_box(box)
        if stopped.is_within_bounds and judge.nll(stopped) < judge.nll(model) + _NEGLIGIBLE:
            refitted = judge.settle(stopped, 20, 1e-10)  # since a fit stalls as a slope vanishes
            model = refitted if judge.keeps_shapes(refitted) else stopped
    return model


def _side_of_zero(model: Curve, k: int, judge: Judge) -> int:
    """The sign with which parameter k gives all the curves that it can, or 0 if it needs both."""
    table, (low, high) = model.table(len(judge.full.blocks)), model.box[:, k]

    def predicted(values: Floats | float) -> Floats:
        moved = table.copy()
        moved[:, k] = values
        return judge.predict(model.with_table(moved, model.varying))

    def is_same(first: float, second: float) -> bool:
        return np.allclose(predicted(first), predicted(second), 1e-12, 0, equal_nan=True)

    if not low <= 0 <= high:
        return 0
    if k in model.shared and np.isnan(predicted(-table[:, k])).any():
        return int(np.sign(table[0, k]))
    if all(is_same(size, -size) for size in _SIZES) and not all(is_same(s, 0) for s in _SIZES):
        return 1 if high >= -low else -1
    return 0
