"""The typical curve of a model whose parameters vary by group.

The medians of the parameters will not always do: those of A and E in A*exp(-E/T) may give a curve
far from every group's. So the choice is made among curves, which no parametrisation changes.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.expression.family import CurveFamily
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.elimination import error_of_typical
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.hierarchy import is_log_normal
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_PROBE_ROWS = 64


def with_typical_group(fit: CurveFit, judge: Judge) -> CurveFit:
    """The fit with the typical group's values and errors in the place of the medians.

    A group whose counts are all at one end has no say in them.
    """
    if not fit.model.varying:
        return fit
    included = ~fit.likelihood.groups_at_end(judge.rows)
    if not included.any():
        included[:] = True
    model, covariance = typical(fit.model, included, judge), fit.covariance
    errors, root = covariance.errors.copy(), covariance.root.copy()
    for place, k in enumerate(model.varying):
        values, own = model.table()[included, k], covariance.group_errors[included, k]
        if np.isfinite(own).all() and is_log_normal(values, 1 / own):
            sizes = np.abs(values)
            errors[k] = abs(model.values[k]) * error_of_typical(np.log(sizes), own / sizes)
        else:
            errors[k] = error_of_typical(values, own)
        root[k, place] = np.nan_to_num(errors[k], posinf=0)
    return replace(fit, model=model, covariance=covariance._replace(errors=errors, root=root))


def typical(model: Curve, included: np.ndarray, judge: Judge) -> Curve:
    """The model, with the values whose curve is most central among the `included` groups' curves.

    The candidates are the medians of the values, the fit to the median of the curves, and each
    group's own values, in that order of preference.
    """
    table = model.table(len(included))[included]
    X = judge.rows.X[:_PROBE_ROWS]
    form = model.symbolic(X.shape[1])
    curves = CurveFamily(form, table).evaluate(X)
    nearest = model.with_values(table[_off_centre(curves, curves).argmin()])
    candidates = [np.median(table, axis=0)]
    middle = np.median(curves, axis=0)
    if (curves > 0).all():  # powers and exponentials can follow the geometric mean of two exactly
        middle = np.exp(np.median(np.log(curves), axis=0))
    if np.isfinite(middle).all():
        own = nearest.holding(model.shared)
        fitted = nearest.values
        fitted[list(model.varying)] = Fitter(Rows(X, middle, np.ones(len(X)))).fit(own)[0].values
        # Peaks in different places have a flat median, which is no typical peak.
        if ((table.min(axis=0) <= fitted) & (fitted <= table.max(axis=0))).all():
            candidates.append(fitted)
    candidates.append(nearest.values)
    distances = _off_centre(CurveFamily(form, np.array(candidates)).evaluate(X), curves)
    ranked = (model.with_values(candidates[k]) for k in np.argsort(distances, kind="stable"))
    return next((each for each in ranked if judge.limits.keeps_shapes(each.formula)), nearest)


def _off_centre(candidates: Floats, curves: Floats) -> Floats:
    """For each candidate, how many more curves lie on one side of it, summed over the rows."""
    total = np.zeros(len(candidates))
    for values, others in zip(candidates.T, np.sort(curves.T, axis=1), strict=True):
        below = np.searchsorted(others, values, "left")
        above = len(others) - np.searchsorted(others, values, "right")
        total += np.where(np.isfinite(values), np.abs(below - above), len(others))
    return total
