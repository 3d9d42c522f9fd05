"""A fit as it is reported: the corrections to its values and errors that no score needs."""

from dataclasses import replace

import numpy as np

from udsr_cli.fitting.thresholds import error_of_jump, jumps
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.separation import corrected, stopping_rows
from udsr_cli.posterior.typical import with_typical_group
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_NEGLIGIBLE = 1e-3  # in standard errors, and in nats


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
    """The model with a bound of 0 on each parameter that only its domain stops there: sqrt(b)."""
    model = fit.model
    for k in model.shared:
        value = model.values[k]
        if not 0 < abs(value) < _NEGLIGIBLE * fit.covariance.errors[k]:
            continue
        beyond, stopped = model.with_value(k, -value), model.with_value(k, 0.0)
        box = model.box
        is_edge = box[0, k] <= 0 <= box[1, k] and np.isnan(judge.predict(beyond)).any()
        if is_edge and judge.nll(stopped) < judge.nll(model) + _NEGLIGIBLE:
            box[0 if value > 0 else 1, k] = 0.0
            model = stopped.with_box(box)
    return model
