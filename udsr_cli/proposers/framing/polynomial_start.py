"""A first fit of a template, with a polynomial in each hole. It is no answer, but is near one."""

import math
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.polynomial import monomials
from udsr_cli.expression.terms import product, total
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.proposers.framing.working import arguments_of
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.specified import SpecifiedFitter

_DEGREES = (0, 1, 2, 3, 5, 8, 12)
_MOST_TERMS = 40
_ROWS_FOR_A_TERM = 4
_FEW_TERMS = 12
_EFFORT = 16
_RESTART_ROWS = 192
_RESTART_WORK = 4000  # starts times parameters squared
_WIDE_RANGE = 8.0


def half_aic(fit: CurveFit) -> float:
    """Half of Akaike's criterion, since the base of a working problem has only to predict well."""
    return fit.nll + fit.model.fitted


def polynomial_fits(fitter: SpecifiedFitter, linked: bool) -> Iterator[CurveFit]:
    """Fits of rising degree, each from the one before it."""
    template, rows = fitter.specification.outer(linked), fitter.judge.rows
    holes = [Curve.loose(constant(0.5 + 0.1 * k)) for k in range(len(template.holes))]
    values = [1.0] * len(template.names)
    axes: list[list[Formula]] = [[] for _ in holes]
    best: CurveFit | None = None
    for degree in _DEGREES:
        if degree == 1:
            axes = list(map(_axes, arguments_of(template, holes, values, rows.X)))
        holes = [_polynomial(each, degree, hole) for each, hole in zip(axes, holes, strict=True)]
        terms = [hole.count for hole in holes]
        if degree > 1 and (max(terms) > _MOST_TERMS or _ROWS_FOR_A_TERM * sum(terms) > len(rows)):
            return
        if (model := fitter.specification.fill(holes, values, linked)) is None:
            continue
        starts, tries = template.starts(holes), [model]
        if best is None or (degree <= 3 and template.names):
            given = dict(list(enumerate(model.values))[starts[0] :]) if degree else {}
            tries += fitter.starts(model, _EFFORT, given)
        if template.is_many_valued and 0 < degree <= 3:
            tries.append(_restarted(fitter, model, starts[0]))
        # Of a polynomial, only the level varies by group.
        fixed = [k for k in range(starts[0], starts[-1]) if k not in starts]
        fits = []
        for start in tries:
            if found := fitter.fit(start, "template", fixed=fixed):
                fits.append(found)
            if fits and fitter.judge.is_hurried:
                break
        if fit := min(fits, key=half_aic, default=None):
            holes, values = template.take_apart(fit.model)
            yield fit
            is_spent = best is not None and degree > 3 and half_aic(fit) > half_aic(best)
            if is_spent or fitter.judge.is_within_tolerance(fit):
                return
            best = min(filter(None, [best, fit]), key=half_aic)


def thinned(template: Template, fit: CurveFit) -> list[Curve]:
    """The fit's holes. A long polynomial loses at once all the terms that may be noise.

    Of n such terms, hardly any exceeds √(2 ln n) standard errors. Refining would drop them too, but
    with a fit for each.
    """
    holes = template.take_apart(fit.model)[0]
    for k, (hole, first) in enumerate(zip(holes, template.starts(holes), strict=False)):
        if hole.count > _FEW_TERMS:
            errors = fit.covariance.errors[first : first + hole.count]
            is_noise = np.abs(hole.values) < math.sqrt(2 * math.log(hole.count)) * errors
            is_noise[0] = False  # the level
            holes[k] = hole.with_values(np.where(is_noise, 0.0, hole.values))
    return holes


def _restarted(fitter: SpecifiedFitter, model: Curve, first: int) -> Curve:
    """The best of many fits from random coefficients, each of which follows other solutions."""
    rows, rng = fitter.judge.problem.train.take(slice(_RESTART_ROWS)), fitter.rng
    count = _RESTART_WORK // model.count**2 + 8
    starts = np.tile(model.values, (count, 1))
    sizes = np.abs(model.values[first:]).max() ** rng.integers(2, size=(count, 1))
    sizes *= 10 ** rng.uniform(-0.5, 1.5, (count, 1))
    starts[:, first:] = sizes * rng.normal(size=(count, model.count - first))
    values, errors = (kernel := Fitter(rows)).fit_each(model, starts, 15)
    # Under an even function, the mirror image of the best fit is nearly as good.
    mirror = np.where(np.arange(model.count) < first, 1, -1)
    best = values[errors.argmin()]
    values, errors = kernel.fit_each(model, np.array([best, mirror * best]), 30)
    return model.with_values(values[errors.argmin()])


def _axes(arguments: Floats) -> list[Formula]:
    """Each argument that varies, or its logarithm, brought to about -1 to 1."""
    axes = []
    for k, column in enumerate(arguments.T):
        axis, column = variable(k), column[np.isfinite(column)]
        is_wide = len(column) and 0 < _WIDE_RANGE * column.min() < column.max()
        if is_wide and column.max() > 3 * np.median(column):  # and skewed
            axis, column = apply(op.LOG, axis), np.log(column)
        low, high = (column.min(), column.max()) if len(column) else (0.0, 0.0)
        axes.append((axis - (low + high) / 2) * (2 / ((high - low) or 2)))
    return axes


def _polynomial(axes: list[Formula], degree: int, before: Curve) -> Curve:
    """With the values of the one before it, whose terms it begins with."""
    # One term more than `polynomial_fits` allows tells it to stop. All of degree 1 are kept.
    powers = monomials(len(axes), degree, max(_MOST_TERMS, len(axes)) + 1)
    terms = [
        product([(variable(len(axes) + k), 1), *zip(axes, each, strict=True)])
        for k, each in enumerate(powers)
    ]
    old = before.values.tolist()
    # Not zero, or what stands in an argument would have no effect.
    values = [*old, *[1e-3 * (abs(old[0]) or 1)] * (len(terms) - len(old))]
    return Curve.bind(total(terms), len(axes), values)
