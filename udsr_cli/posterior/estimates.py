"""A fit as it is reported: the corrections to its values and errors that no score needs."""

from dataclasses import replace

import numpy as np

from udsr_cli.fitting.elimination import error_of_typical, errors_of
from udsr_cli.fitting.hierarchy import is_log_normal
from udsr_cli.fitting.thresholds import error_of_jump, jumps
from udsr_cli.likelihoods.counts import Count, Outcome
from udsr_cli.posterior.separation import corrected, stopping_rows
from udsr_cli.posterior.typical import typical
from udsr_cli.selection.judge import CurveFit, Judge


@np.errstate(all="ignore")
def reported(fit: CurveFit, judge: Judge) -> CurveFit:
    """The fit with its typical curve, and with errors that hold where the plain ones do not.

    That is at a bound, at a jump, and with counts that are separated or overdispersed.
    """
    noise, blocks = fit.noise, judge.full.blocks
    widening = 1.0
    if isinstance(noise, Outcome):
        f = judge.predict(fit.model)
        widening = noise.widening(judge.rows, f, fit.model.fitted)
    stops = np.zeros(len(judge.rows), bool)
    if isinstance(noise, Count):
        if found := corrected(fit, noise, judge):
            fit = replace(fit, model=found[0], separated=found[1])
        elif not fit.model.varying:
            stops = stopping_rows(fit, noise, judge)
            if stops.any():
                stops |= noise.is_at_end(judge.rows, judge.predict(fit.model))
    is_held = np.broadcast_to(fit.model.at_bounds, (len(blocks), fit.model.count))
    if fit.separated is not None or is_held.any() or stops.any():
        fit = replace(fit, **errors_of(fit.model, judge, is_held, stops)._asdict())
    fit = _with_errors_of_jumps(fit, judge)
    if widening != 1:
        fit = widened(replace(fit, scale=widening), widening)
    return _with_typical_group(fit, judge) if fit.model.varying else fit


def _with_errors_of_jumps(fit: CurveFit, judge: Judge) -> CurveFit:
    deviations = fit.deviations.copy()
    for k in jumps(fit.model):
        if np.isinf(deviations[k]):
            deviations[k] = error_of_jump(fit.model, k, judge.rows.X, judge.nll)
    return replace(fit, deviations=deviations)


def widened(fit: CurveFit, factor: float) -> CurveFit:
    """The fit with every standard error multiplied by `factor`."""
    fit = replace(fit, deviations=factor * fit.deviations, covariance=factor**2 * fit.covariance)
    if fit.group_deviations is None or fit.group_covariances is None:
        return fit
    return replace(
        fit,
        group_deviations=factor * fit.group_deviations,
        group_covariances=factor**2 * fit.group_covariances,
    )


def _with_typical_group(fit: CurveFit, judge: Judge) -> CurveFit:
    """A group whose counts are all at one end has no say in it."""
    assert fit.model.by_group is not None and fit.group_deviations is not None
    included = np.ones(len(judge.full.blocks), bool)
    if isinstance(fit.noise, Count) and not (is_flat := fit.noise.all_at_end(judge.rows)).all():
        included = ~is_flat
    model = typical(fit.model, included, judge)
    deviations, covariance = fit.deviations.copy(), fit.covariance.copy()
    for place, k in enumerate(model.varying):
        values, errors = fit.model.by_group[included, place], fit.group_deviations[included, place]
        if np.isfinite(errors).all() and is_log_normal(values, 1 / errors):
            logs = np.log(np.abs(values))
            deviations[k] = abs(model.values[k]) * error_of_typical(logs, errors / np.abs(values))
        else:
            deviations[k] = error_of_typical(values, errors)
        covariance[k, k] = np.nan_to_num(deviations[k], posinf=0) ** 2
    return replace(fit, model=model, deviations=deviations, covariance=covariance)
