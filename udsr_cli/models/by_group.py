"""A formula's predictions on new rows, where each group has its own values of the constants.

In these functions `constants` is groups × the formula's constants, and has a single row if they
are the same for all. The formula itself holds those of the typical group.
"""

from typing import Any

import numpy as np

from udsr_cli.expression.derivatives import gradient
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.models.model import NewRows

_MOST_GROUPS = 200  # whose curves give the spread


def predict_by_group(formula: Formula, constants: Floats, rows: NewRows) -> Floats:
    """Each row's value on its group's curve, or on the typical one if the group is not known."""
    if rows.groups is None or len(constants) == 1:
        return formula.evaluate(rows.X)
    table = np.vstack([constants, formula.constants])
    return with_rows(formula, table[np.maximum(rows.groups, -1)]).evaluate(rows.X)


def linearised_by_group(
    formula: Formula, constants: Floats, moves: Floats, rows: NewRows
) -> tuple[Floats, Floats]:
    """The predictions, and their changes as the constants make each of the `moves`.

    `moves` is groups × constants × directions. A row of no known group has the errors of the group
    that is nearest to the typical curve there, and the groups' spread as one more direction.
    """
    f = predict_by_group(formula, constants, rows)
    is_new = _is_new(constants, rows)
    groups = np.zeros(1, np.intp)
    spread = []
    if len(constants) > 1:
        groups = np.zeros(len(f), np.intp) if rows.groups is None else rows.groups.copy()
    if is_new.any():
        sampled, curves = _sampled_curves(formula, constants, rows.X[is_new])
        misses = curves - f[is_new]
        is_known = np.isfinite(misses)
        groups[is_new] = sampled[np.where(is_known, np.abs(misses), np.inf).argmin(axis=0)]
        count = np.maximum(is_known.sum(axis=0), 2)
        variance = np.square(misses).sum(axis=0, where=is_known) / (count - 1)
        spread.append(np.zeros(len(f)))
        spread[0][is_new] = np.sqrt(variance * (1 + 1 / count))
    slopes = gradient(with_rows(formula, constants[groups]), rows.X)[1]
    changes = [(move[groups].T * slopes).sum(axis=0) for move in moves.transpose(2, 0, 1)]
    return f, np.nan_to_num(np.reshape(changes + spread, (-1, len(f))))


def confined_by_group(
    formula: Formula, constants: Floats, ends: Floats, reach: Floats, rows: NewRows
) -> Floats:
    """See `Model.confined`. A new group's curve keeps a sign that all the groups' curves have."""
    if not (is_new := _is_new(constants, rows)).any():
        return ends
    curves = _sampled_curves(formula, constants, rows.X[is_new])[1]
    low, high = np.fmin.reduce(curves), np.fmax.reduce(curves)
    floor = np.where(low > 0, np.minimum(low - reach[0, is_new], 0), -np.inf)
    ceiling = np.where(high < 0, np.maximum(high + reach[1, is_new], 0), np.inf)
    ends = ends.copy()
    ends[:, is_new] = ends[:, is_new].clip(floor, ceiling)
    return ends


def _is_new(constants: Floats, rows: NewRows) -> np.ndarray:
    """For each row, whether it gets the typical curve in the place of a group's."""
    if rows.groups is None or len(constants) == 1:
        return np.full(len(rows.X), len(constants) > 1)
    return rows.groups < 0


def _sampled_curves(formula: Formula, constants: Floats, X: Floats) -> tuple[np.ndarray, Floats]:
    """Some of the groups, and each one's predictions."""
    sampled = np.arange(0, len(constants), 1 + len(constants) // _MOST_GROUPS)
    return sampled, np.array([formula.with_constants(constants[g]).evaluate(X) for g in sampled])


def with_rows(formula: Formula, constants: Floats) -> Formula:
    """The formula with a row of `constants` for each row of the inputs, or with one for all."""
    columns: Any = tuple(constants[0] if len(constants) == 1 else constants.T)
    return Formula(formula.tokens, columns)
