"""Giving formulas the user's shapes: refitting one that breaks them, and some that never do."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.expression.shapes import ShapeConstraints
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_STEPS, _HALVINGS = 12, 6
_REACH = 4.0  # nats behind the answer, within which a refitted form is worth having
# A fit that only touches its bound at the sample points would cross it between them. So it keeps
# this many standard errors away, which costs next to nothing. The wider ones are for second tries.
_MARGINS = (0.02, 0.2, 1.0)


class Gate:
    """Lets a front have a fit as it is, or refitted, or not at all.

    Only a fit that would be the answer, or the best of its size, is proved here. The others pass
    on a few points, and are proved when the run concludes.
    """

    def __init__(self, judge: Judge, shapes: ShapeConstraints) -> None:
        self._judge, self._shapes = judge, shapes
        self._refitted: set[tuple[int, float]] = set()

    def __call__(self, fit: CurveFit, kept: Sequence[CurveFit]) -> CurveFit | None:
        judge, best = self._judge, min(kept, key=lambda each: each.rank, default=None)
        if best is None:
            return fit if judge.keeps_shapes(fit.model) else reshaped(judge, fit)
        leads = fit.rank < best.rank or all(fit.error < k.error for k in kept if k.size <= fit.size)
        if judge.keeps_shapes(fit.model) if leads else self._shapes.seem_kept(fit.model.curves):
            return fit
        # The searches offer one curve again and again, in many spellings.
        curve, nats = (fit.model.count, round(fit.nll, 2)), best.score + _REACH - fit.score
        if nats <= 0 or curve in self._refitted or judge.is_hurried:
            return None
        self._refitted.add(curve)
        return reshaped(judge, fit, nats)


@np.errstate(all="ignore")
def reshaped(judge: Judge, fit: CurveFit, nats: float = math.inf) -> CurveFit | None:
    """The best fit of the same form that has the shapes, unless that loses more than `nats`."""
    shapes, model = judge.limits.shapes, fit.model
    if shapes is None or not model.count:
        return None
    working = judge.likeliest(judge.predict(model), model.fitted)[1]
    rows = Rows(judge.rows.X, working.target, working.weights)
    if not model.varying:
        found = _shaped(rows, shapes, model, nats)
        return judge.assess(found, fit.found_by) if found else None
    # Either some groups' own values break a shape, or the shared ones do.
    models = [_by_group(judge, rows, shapes, model, model.varying, nats)]
    if not (models[0] and judge.keeps_shapes(models[0])):
        pooled = _shaped(rows, shapes, replace(model, varying=(), by_group=None), math.inf)
        apart = pooled and _by_group(judge, rows, shapes, pooled, model.varying, math.inf)
        models = [pooled, apart]
    fits = (judge.assess(m, fit.found_by) for m in models if m and judge.keeps_shapes(m))
    return min(filter(None, fits), key=lambda each: each.rank, default=None)


def _by_group(
    judge: Judge,
    rows: Rows,
    shapes: ShapeConstraints,
    model: Curve,
    varying: Sequence[int],
    nats: float,
) -> Curve | None:
    """With the shared parameters held. None if some group has no such fit.

    In a hurry, the groups that are left get the typical values.
    """
    blocks = judge.full.blocks
    table, shared = model.table(len(blocks)), set(range(model.count)) - set(varying)
    is_kept = shapes.each_keeps(model.curves[1:]) if model.varying else [False] * len(table)
    for g in np.flatnonzero(np.logical_not(list(is_kept))).tolist():
        if judge.is_hurried:
            table[g] = model.values
            continue
        own = model.with_values(table[g]).holding(shared)
        if (found := _shaped(rows.take(blocks.rows_of(g)), shapes, own, nats)) is None:
            return None
        table[g, varying] = found.values
    return model.with_table(table, varying)


def _shaped(rows: Rows, shapes: ShapeConstraints, model: Curve, nats: float) -> Curve | None:
    for margin in _MARGINS:
        found = _constrained(rows, shapes, model, margin, nats)
        if found is None or shapes.verdicts(found.formula) is not None:
            return found
    return None


def fit_with_shapes(
    judge: Judge, fit: CurveFit | None, symbols: Sequence[str]
) -> tuple[CurveFit | None, list[str]]:
    """For `udsr fit`, which has no other form to turn to: the fit, and notes for the user."""
    if fit is None or (shapes := judge.limits.shapes) is None:
        return fit, []
    shapes.check_data(judge.rows.X, judge.rows.y)
    notes = [shapes.in_words(symbols)]
    if judge.keeps_shapes(fit.model):
        return fit, notes
    curves = fit.model.curves
    alone = (ShapeConstraints([shape], shapes.domain) for shape in shapes.shapes)
    broken = ", ".join(s.shapes[0].text for s in alone if s.weakest(curves) is None)
    if (fit := reshaped(judge, fit)) is None:
        raise UsageError(
            f"No values were found for which the formula is defined and keeps {broken} all over "
            "the domain. Change the formula or the domain, or give values: start={name: 1.5}."
        )
    notes.append(f"The best fit breaks {broken}. This one keeps it, but its errors ignore that.")
    return judge.assess(fit.model, fit.found_by, final=True), notes


def _constrained(
    rows: Rows, shapes: ShapeConstraints, model: Curve, margin: float, nats: float
) -> Curve | None:
    """Sequential quadratic programming, with a penalty to judge the length of a step.

    `marquardt` does not suit it: a step that repairs a shape must be taken although it fits worse.
    """
    sample = shapes.few
    columns = np.hstack([rows.columns, sample.points.T])

    def measure(trials: Floats) -> tuple[Floats, Floats]:
        """For each row of values: the residuals in units of σ, and the room left by each bound."""
        f = evaluate_batch(*to_arrays([model.with_values(v).formula for v in trials]), columns)
        residuals = (rows.y - f[:, : len(rows)]) * rows.weights
        return residuals, sample.rooms(f[:, len(rows) :])

    values, least = model.values, None
    for _ in range(_STEPS):
        shifts = 1e-6 * np.diag(np.where(values == 0, 1.0, np.abs(values)))
        residuals, rooms = measure(values + np.vstack([0 * values, shifts, -shifts]))
        if not np.isfinite(residuals).all() or np.isnan(rooms[0]).all():
            return None
        least = residuals[0] @ residuals[0] if least is None else least
        # In these coordinates the likelihood is a unit Gaussian.
        jacobian, lengths = unit_rows(np.subtract(*np.split(residuals[1:], 2)[::-1]) / 2)
        triangle = np.linalg.qr(np.vstack([jacobian.T, 1e-7 * np.eye(len(values))]), mode="r")
        basis = np.linalg.inv(triangle).T
        free, basis = basis @ jacobian @ residuals[0], basis / lengths
        normals, errors = unit_rows((basis @ np.subtract(*np.split(rooms[1:], 2)) / 2).T)
        usable = normals.any(axis=1) & np.isfinite(rooms[0])
        lacks = margin - rooms[0, usable] / errors[usable]
        step = _shortest(normals[usable], lacks - normals[usable] @ free)
        if (
            step is None
            or residuals[0] @ residuals[0] - free @ free + step @ step > least + 4 * nats
        ):
            return None
        if lacks.max(initial=0) < margin / 2 and np.linalg.norm(free + step) < 0.03:
            break
        trials = values + np.outer(0.5 ** np.arange(_HALVINGS), (free + step) @ basis @ shifts)
        residuals, rooms = measure(trials)
        lacking = (margin - rooms[:, usable] / errors[usable]).max(axis=1, initial=0)
        # The penalty must outweigh the misfit that the whole step is expected to add.
        price = max(np.linalg.norm(step), (step @ step - free @ free) / lacks.max(initial=margin))
        merits = np.square(residuals).sum(axis=1) / 2 + (1 + 3 * price) * lacking
        values = trials[np.where(np.isfinite(merits), merits, np.inf).argmin()]
    model = model.with_values(values)
    return model if sample.passes(model.formula) else None


def _shortest(normals: Floats, needs: Floats) -> Floats | None:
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


def last_resorts(
    shapes: ShapeConstraints, required: frozenset[int], rows: Rows
) -> Iterator[Formula]:
    """A constant within the bounds, with a faint term for each required input, in a few ways."""
    (low, high), domain = shapes.bounds, shapes.domain
    gap = 1e-3 * min(high - low, rows.spread)
    level = constant(min(max(rows.centre, low + gap), high - gap))
    signs = {(s.column, s.order): 1.0 if s.low == 0 else -1.0 for s in shapes.shapes}
    reach = np.abs(domain.at(np.array([[0.0], [1.0]]))).max(axis=0)

    def term(i: int, is_curved: bool) -> Formula:
        slope, bend = signs.get((i, 1), 1.0), signs.get((i, 2))
        if not is_curved:
            return slope / (reach[i] or 1.0) * variable(i)
        # These level off, so they suit an infinite domain.
        u = (variable(i) - domain.lows[i].clip(domain.landmarks[0, i] - reach[i])) / reach[i]
        if bend is None:
            return slope * u / apply(op.SQRT, 1 + apply(op.SQUARE, u))
        return bend * apply(op.EXP, slope * bend * u - 2)

    for is_curved in (False, True)[: 1 + bool(required)]:
        terms = (gap / 2 / len(required) * term(i, is_curved) for i in sorted(required))
        yield sum(terms, level)
