"""Counts whose likelihood has no maximum inside the range, such as a group with no events.

The fit then runs to a probability of 0 or 1, where errors from its curvature mean nothing. As in
Firth's and Haldane's corrections, half a count of the missing outcome gives finite values, whose
intervals end near the rule of three. The deviance rises by about 1 for each half count.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.regression import Span
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import Model, NewRows
from udsr_cli.posterior.typical import typical
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ADDED = 0.5  # counts
_PRESSED = 100.0  # a row's leverage over its count's variance
_SHRINKINGS = 60
_FALL = 4  # the factor by which the added counts fall from stage to stage
# A count's 95% band about a prediction of 0 ends at this multiple of the standard error: 1.96².
_REACH = 3.84
_ROUNDING = 1e-12  # of a probability


def stopping_rows(fit: CurveFit, judge: Judge) -> np.ndarray:
    """The rows at which the fit presses on an end of the range, as a + b*x may on a rate of 0.

    Their expected information is vast, although they only bound the fit from one side. They are the
    rows that have next to no expected count, and yet the leverage of a whole parameter.
    """
    rows, likelihood = judge.rows, fit.likelihood
    if not likelihood.is_discrete or fit.model.varying:
        return np.zeros(len(rows), bool)
    f = judge.predict(fit.model)
    at = Fitter(rows).trace(fit.model)
    variances = likelihood.variance(rows, f)
    weights = np.sqrt(likelihood.sizes(rows) / variances)
    leverages = np.square(Span(at.jacobian / at.weights * weights).axes).sum(axis=0)
    is_stop = (leverages > _PRESSED * likelihood.sizes(rows) * variances) & (rows.y == np.round(f))
    return is_stop if leverages[is_stop].sum() > 0.5 else np.zeros(len(rows), bool)


def corrected(fit: CurveFit, judge: Judge) -> tuple[Curve, np.ndarray] | None:
    """The model with half a count added, and groups × which parameters had no best value.

    The other parameters keep their values. None if all have one, or if the correction fails.
    """
    model, likelihood = fit.model, fit.likelihood
    rows, blocks = judge.rows, judge.full.blocks
    f = judge.predict(model)
    sizes = likelihood.sizes(rows)
    is_certain = likelihood.at_end(rows, f) & ~likelihood.impossible(rows, f)
    is_certain |= likelihood.groups_at_end(rows, f)[blocks.index]
    if not is_certain.any():
        return None
    is_open = np.isinf(judge.covariance(model, without=is_certain).group_errors)
    is_changed = np.asarray(is_open.any(axis=1))
    is_certain &= is_changed[blocks.index]
    if not is_certain.any():
        return None

    # Where every row is certain, the two outcomes share the half count, which centres the curve.
    has_both = (np.bincount(blocks.index, ~is_certain) == 0) & ~likelihood.groups_at_end(rows)
    probe = np.where(is_open, np.copysign(1e-9, model.table(len(blocks))), model.table(len(blocks)))
    is_control = judge.predict(model.with_table(probe, model.varying)) == rows.y
    is_certain &= ~(is_control & has_both[blocks.index])  # no count can move such a row
    has_both &= np.bincount(blocks.index, ~is_certain) == 0
    parts = 2 * blocks.index + (has_both[blocks.index] & (rows.y > 0))
    share = np.where(has_both[blocks.index], 0.5, 1.0)
    start = _flatter(fit, is_open, is_certain, parts, judge)
    doubt = np.maximum(np.abs(judge.predict(start) - rows.y), 1e-12)  # of one trial
    missing = is_certain * np.where(rows.y == 0, doubt, -doubt)
    totals = np.bincount(parts, np.abs(missing * sizes))
    box = np.where(is_open.any(axis=0), model.box, model.values)
    box[:, model.varying] = model.box[:, model.varying]
    found = start.with_box(box)
    # One leap from the start would overshoot, so the added counts fall in stages.
    stages = max(math.ceil(math.log(totals.max() / _ADDED + 1, _FALL)), 1)
    for stage in reversed(range(stages)):
        added = np.maximum(np.minimum(_ADDED * _FALL**stage, totals), _ADDED)
        y = rows.y + np.nan_to_num(share * missing * (added / totals)[parts])
        padded = Judge(replace(judge.problem, train=replace(rows, y=y)), judge.limits)
        found = padded.settle(found, 1, 1e-2) if stage else padded.settle(found, 10, 1e-6)
    table = np.where(is_changed[:, None], found.table(len(blocks)), model.table(len(blocks)))
    found = model.with_table(table, model.varying)

    # Those that are still open have another cause, as in a*b*x.
    is_open &= np.isfinite(judge.covariance(found).group_errors)
    is_close = judge.nll(found) < fit.nll + 4 * _ADDED * np.count_nonzero(totals)
    return (found, is_open) if is_open.any() and is_close and judge.keeps_shapes(found) else None


def outcome_gaps(fit: CurveFit, judge: Judge) -> Floats | None:
    """Groups × 2: the greatest prediction for any failure, and the least for any success.

    That is for a `corrected` fit's groups in which the two outcomes do not overlap. The others have
    1 and 0, and if all do the result is None. With no varying parameter the rows are one group.
    """
    rows, model = judge.rows, fit.model
    if fit.separated is None or fit.likelihood.support != (0, 1):
        return None
    f = model.predict(NewRows(rows.X, rows.groups))
    gaps = np.tile([1.0, 0.0], (len(model.table()), 1))
    for group in np.flatnonzero(fit.separated[: len(gaps)].any(axis=1)):
        is_own = rows.group_index == group if model.varying else True
        last_failure = f[is_own & (rows.y < 1)].max(initial=0)
        first_success = f[is_own & (rows.y > 0)].min(initial=1)
        # Beside a control that is 0 by the formula, it takes two open parameters to make a step.
        is_edge = last_failure > 0 or (
            (is_own & (rows.y < 1)).any() and fit.separated[group].sum() > 1
        )
        if is_edge and last_failure <= first_success < 1:
            gaps[group] = last_failure, first_success
    return gaps if (gaps[:, 0] < 1).any() else None


def across_gaps(fit: Fit[Model], rows: NewRows, f: Floats, ends: Floats) -> Floats:
    """A band's `ends` about the predictions `f`, widened to hold a step anywhere in a gap.

    Such a step fits perfectly, so the curve may be 0 until the first success, and 1 from the last
    failure on.
    """
    groups = rows.groups if fit.gaps is None or len(fit.gaps) > 1 else np.zeros(len(f), np.intp)
    if fit.gaps is None or groups is None:
        return ends
    last_failure, first_success = np.where(groups < 0, np.nan, fit.gaps[groups].T)
    lower = np.where(f < first_success - _ROUNDING, 0, ends[0])
    upper = np.where(f > last_failure + _ROUNDING, 1, ends[1])
    return np.array([lower, upper])


def least_doubt(fit: Fit[Model], rows: NewRows, f: Floats) -> Floats:
    """For each prediction `f`, a floor on its standard error, if counts leave an interval open.

    The tails of a separated curve have next to no slope in the parameters, so that the first order
    calls them certain. With this floor their band holds the curves at the intervals' closed ends.
    """
    model, distances = fit.model, np.zeros_like(f)
    if not (fit.likelihood.is_discrete and isinstance(model, Curve)) or model.has_population:
        return distances
    groups = rows.groups if model.varying else np.zeros(len(f), np.intp)
    if groups is None:
        return distances
    for group in np.unique(groups[groups >= 0]).tolist():
        own, is_own = model.in_group(group), groups == group
        for values in _at_closed_ends(fit, group):
            other = own.with_values(values).formula.evaluate(rows.X[is_own])
            distance = np.nan_to_num(np.abs(other - f[is_own]), posinf=0)
            distances[is_own] = np.maximum(distances[is_own], distance)
    return distances / _REACH


def _at_closed_ends(fit: Fit[Model], group: int) -> Iterator[Floats]:
    """If a group has an open interval, its values with each parameter at each closed end.

    The other parameters follow by their covariance with that one, within their own intervals.
    """
    parameters = [each.in_group(group) for each in fit.parameters]
    ends = np.array([each.interval for each in parameters if each.interval])
    if np.isfinite(ends).all():
        return
    values, root = np.array([each.value for each in parameters]), fit.covariance.group_roots[group]
    for k, side in np.argwhere(np.isfinite(ends)):
        covariances = root @ root[k]
        moved = values + np.nan_to_num(covariances / covariances[k]) * (ends[k, side] - values[k])
        moved[k] = ends[k, side]
        yield moved.clip(*ends.T)


def _flatter(
    fit: CurveFit, is_open: np.ndarray, is_certain: np.ndarray, parts: np.ndarray, judge: Judge
) -> Curve:
    """A start with some doubt in each part's certain rows: a typical group, or a flatter curve."""
    model, blocks = fit.model, judge.full.blocks
    table = model.table(len(blocks))
    is_sound = np.asarray(~is_open[:, model.varying].any(axis=1))
    to_shrink = is_open.copy()
    if is_sound.any() and not is_sound.all():
        table[~is_sound] = typical(model, is_sound, judge).values
        to_shrink[~is_sound] = False

    def flattened(movable: np.ndarray) -> tuple[bool, float, Curve]:
        moved = table
        for _ in range(_SHRINKINGS):
            f = judge.predict(found := model.with_table(moved, model.varying))
            doubt = np.abs(f - judge.rows.y) * fit.likelihood.sizes(judge.rows) * is_certain
            is_sure = np.bincount(parts, doubt)[parts] < _ADDED / 10
            shrinks = movable & (np.bincount(blocks.index, is_sure) > 0)[:, None]
            shrinks[:, model.shared] = shrinks[:, model.shared].any(axis=0)
            if not shrinks.any():
                break
            moved = np.where(shrinks, 0.75 * moved, moved)
        return bool(shrinks.any()), judge.nll(found), found

    # In a + b*x both must shrink, but in k*(x - m) only k.
    singles = np.eye(model.count, dtype=bool)[to_shrink.any(axis=0)]
    tried = map(flattened, [to_shrink, *(to_shrink & one for one in singles)])
    return min(tried, key=lambda each: each[:2])[2]
