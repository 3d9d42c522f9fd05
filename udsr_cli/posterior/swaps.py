"""Parameters that can trade places, as the two rates in a sum of exponentials can."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.starts import COMPARED_ROWS
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit

_SAME_CURVE = 1e-7


def swappable(fit: CurveFit, rows: Rows) -> list[tuple[int, int]]:
    """The pairs whose exchange gives the same curve, once the other parameters are refitted."""
    model, pairs = fit.model, []
    fitter = Fitter(Rows(rows.X, fit.formula.evaluate(rows.X), rows.weights))
    is_known = fit.covariance.errors < np.inf
    for j, k in sorted([*combinations(model.shared, 2), *combinations(model.varying, 2)]):
        values = _swapped(model, j, k)
        if not is_known[[j, k]].all() or np.isclose(values[j], values[k], 1e-3, 0):
            continue
        swapped, error = fitter.fit(model.with_values(values).holding([j, k]), 20)
        values = replace(model, formula=swapped.formula).values
        if error < _SAME_CURVE and (values.clip(*model.box) == values).all():
            pairs.append((j, k))
    return pairs


def mirror_images(fit: CurveFit, rows: Rows, varying: Collection[int]) -> list[Curve]:
    """The typical curve with each such pair exchanged of which only one is among the `varying`."""
    typical = fit.model.in_group(-1)
    pairs = swappable(replace(fit, model=typical), rows.take(slice(COMPARED_ROWS)))
    return [
        typical.with_values(_swapped(typical, j, k))
        for j, k in pairs
        if (j in varying) != (k in varying)
    ]


def _swapped(model: Curve, j: int, k: int) -> Floats:
    values = model.values
    values[[j, k]] = values[[k, j]]
    return values
