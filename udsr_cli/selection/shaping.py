"""Holding fits to the user's shape constraints, for a front and for `udsr fit`.

A fit that breaks one is refitted under them, group by group if need be, or else turned away.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.shapes import ShapeConstraints
from udsr_cli.fitting.constrained import constrained_fit
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.judge import Judge

_REACH = 4.0  # nats behind the answer, within which a refitted form is worth having


class ShapeGate:
    """Lets a front have a fit as it is, or refitted, or not at all.

    Only a fit that would be the answer, or the best of its size, is proved here. The others pass
    on a few points, and are proved when the run concludes.
    """

    def __init__(self, judge: Judge, shapes: ShapeConstraints) -> None:
        self._judge, self._shapes = judge, shapes
        self._refitted: set[tuple[int, float]] = set()

    def __call__(self, fit: CurveFit, kept: Sequence[CurveFit]) -> CurveFit | None:
        judge = self._judge
        if (best := best_of(kept)) is None:
            return fit if judge.keeps_shapes(fit.model) else reshaped(judge, fit)
        leads = fit.rank < best.rank or all(fit.error < k.error for k in kept if k.size <= fit.size)
        if leads:
            is_kept = judge.keeps_shapes(fit.model)
        else:
            is_kept = self._shapes.pass_coarse_sample(fit.model.curves)
        if is_kept:
            return fit
        # The searches offer one curve again and again, in many spellings.
        curve = fit.model.count, round(fit.nll, 2)
        nats = best.score + _REACH - fit.score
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
        found = constrained_fit(rows, shapes, model, nats)
        return judge.assess(found, fit.found_by) if found else None
    # Either some groups' own values break a shape, or the shared ones do.
    models = [_by_group(judge, rows, shapes, model, model.varying, nats)]
    if not (models[0] and judge.keeps_shapes(models[0])):
        pooled = constrained_fit(rows, shapes, replace(model, varying=(), by_group=None), math.inf)
        apart = pooled and _by_group(judge, rows, shapes, pooled, model.varying, math.inf)
        models = [pooled, apart]
    fits = (judge.assess(m, fit.found_by) for m in models if m and judge.keeps_shapes(m))
    return best_of(fits)


def _by_group(
    judge: Judge,
    rows: Rows,
    shapes: ShapeConstraints,
    model: Curve,
    varying: Sequence[int],
    nats: float,
) -> Curve | None:
    """Each group's constrained fit, with the shared parameters held. None if one has no such fit.

    Once the budget is spent, the groups that are left get the typical values.
    """
    blocks = judge.full.blocks
    table = model.table(len(blocks))
    shared = set(range(model.count)) - set(varying)
    is_kept = shapes.each_keeps(model.curves[1:]) if model.varying else [False] * len(table)
    for g in np.flatnonzero(np.logical_not(list(is_kept))).tolist():
        if judge.is_hurried:
            table[g] = model.values
            continue
        own = model.with_values(table[g]).holding(shared)
        if (found := constrained_fit(rows.take(blocks.rows_of(g)), shapes, own, nats)) is None:
            return None
        table[g, varying] = found.values
    return model.with_table(table, varying)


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
    broken = ", ".join(
        shape.text
        for shape in shapes.shapes
        if ShapeConstraints([shape], shapes.domain).joint_verdicts(fit.model.curves) is None
    )
    if (fit := reshaped(judge, fit)) is None:
        raise UsageError(
            f"No values were found for which the formula is defined and keeps {broken} all over "
            "the domain. Change the formula or the domain, or give values: start={name: 1.5}."
        )
    notes.append(f"The best fit breaks {broken}. This one keeps it, but its errors ignore that.")
    return judge.assess(fit.model, fit.found_by, final=True), notes


def fallbacks(shapes: ShapeConstraints, required: frozenset[int], rows: Rows) -> Iterator[Formula]:
    """A constant within the bounds, with a faint term for each required input, in a few ways."""
    low, high = shapes.bounds
    domain = shapes.domain
    gap = 1e-3 * min(high - low, rows.spread)
    level = constant(min(max(rows.centre, low + gap), high - gap))
    signs = {(s.column, s.order): 1.0 if s.low == 0 else -1.0 for s in shapes.shapes}
    reach = np.abs(domain.at(np.array([[0.0], [1.0]]))).max(axis=0)

    def term(i: int, is_curved: bool) -> Formula:
        slope, bend = signs.get((i, 1), 1.0), signs.get((i, 2))
        if not is_curved:
            return slope / (reach[i] or 1.0) * variable(i)
        # These level off, so they suit an infinite domain.
        u = (variable(i) - domain.lows[i].clip(domain.quantiles[0, i] - reach[i])) / reach[i]
        if bend is None:
            return slope * u / apply(op.SQRT, 1 + apply(op.SQUARE, u))
        return bend * apply(op.EXP, slope * bend * u - 2)

    if not required:
        yield level
        return
    for is_curved in (False, True):
        terms = (gap / 2 / len(required) * term(i, is_curved) for i in sorted(required))
        yield sum(terms, level)
