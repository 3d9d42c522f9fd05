"""Inverse prediction, as from a calibration curve: `predict invert=` on a table's rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.rows import places_by_group
from udsr_cli.posterior.inversion import invert
from udsr_cli.posterior.posterior import Posterior
from udsr_cli.posterior.sections import Line, Section
from udsr_cli.runs.variables import Variables, in_rows


def inverse_predictions(
    variables: Variables,
    posterior: Posterior,
    columns: list[Column],
    name: str,
    weights: Floats | None,
    level: float | None,
    band: str,
    domain: Mapping[str, Sequence[Any]],
) -> tuple[Floats, list[str]]:
    """For each row, the value of the input `name` at which the curve has the measured target.

    Returns 3 × rows, with the value and the ends of its interval (infinite if open), and warnings.
    The `columns` also give the other inputs and the groups.
    """
    ranges = variables.domain_by_place(domain)
    fit = posterior.fits[0]
    axis = variables.place(name, "invert")
    if variables.axis(name, set()) not in fit.model.inputs and fit.model.is_pointwise:
        raise UsageError(f"The formula does not use {name!r}, so that cannot be found from it.")
    needed, wanted = fit.model.inputs - {axis}, set(posterior.inputs) - {axis}
    rows, y, output, warnings = variables.rows_to_invert(columns, needed, wanted)
    rows = rows._replace(weights=weights)
    count = len(y)
    held = sorted(variables.settable(wanted))
    groups = np.full(count, -1) if rows.groups is None else rows.groups
    weights = np.ones(count) if rows.weights is None else rows.weights
    # Rows that differ only in their target share one curve.
    settings = np.nan_to_num(np.column_stack([rows.X[:, held], groups, weights]), nan=-1e308)
    kinds = np.unique(settings, axis=0, return_inverse=True)[1].ravel()
    found = np.full((3, count), np.nan)
    is_twice = np.zeros(count, bool)

    def ends(line: Line, row: int, x: Floats) -> Floats:
        assert level is not None
        weight = None if rows.weights is None else np.full(len(x), weights[row])
        every = posterior.interval(line.rows(x)._replace(weights=weight), level, band)
        return every.reshape(2, len(x), -1)[:, :, output]

    for own in places_by_group(kinds):
        point = np.full(rows.X.shape[1], np.nan)
        point[held] = rows.X[own[0], held]
        line = variables.line_within(ranges, axis, point, int(groups[own[0]]), output)
        curve = Section(fit.model, fit.covariance.group_roots, fit.likelihood, line)
        band_at = None if level is None else partial(ends, line, own[0])
        inverse = invert(curve, band_at, y[own])
        found[:, own] = inverse[:3]
        is_twice[own] = inverse.is_twice
    is_open = np.isinf(found[1:]).any(axis=0)
    warnings += variables.range_warnings(axis, found[0], f"the {name!r} found")
    warnings += (f"the predictions count days: {each}." for each in variables.date_legend({axis}))
    if fit.model.is_pointwise:
        warnings += variables.prediction_warnings(rows, fit.model, y)
    return found, [
        *warnings,
        *in_rows(~np.isfinite(y), "there is no measured target, so the prediction is empty"),
        *in_rows(
            np.isfinite(y) & np.isnan(found[0]) & ~is_twice,
            f"the curve never takes the value{line.where}, so the prediction is empty",
        ),
        *in_rows(
            is_twice,
            "the curve takes the value more than once, so the prediction is empty. Choose a "
            "branch with domain=",
        ),
        *in_rows(is_open, "the curve is too flat to close the interval, so an end is open"),
    ]
