"""Turning a fitted curve into a `ReportedFit`, with names and its scores on the whole table."""

from dataclasses import replace

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.printing import to_numpy_text
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.orthogonal import seen_by
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import NewRows
from udsr_cli.models.readable import named
from udsr_cli.posterior.posterior import blocks_of
from udsr_cli.runs.goodness import aicc, r2, rms
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.tables.posing import RowSplit
from udsr_cli.runs.variables import FEWEST_DIGITS
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ALL_DIGITS = 17
# Rounding for display may raise the error by this factor, plus an amount that no plot would show.
_ROUNDING_FACTOR, _ROUNDING_AMOUNT = 1.02, 1e-6


@np.errstate(all="ignore")
def describe(fit: CurveFit, judge: Judge, table: Table, split: RowSplit) -> ReportedFit | None:
    """For a fit from `reported`. None if it is undefined on a row, or breaks a shape.

    NumPy scores it on every row, as a user's own code would.
    """
    from udsr_cli.expression.symbolic import sympy_size

    problem, shapes = judge.problem, judge.limits.shapes
    form = model = named(fit.model, table.symbols)
    if not model.linked:
        model = model.clipped(*fit.likelihood.support, problem.n_inputs)
    every = NewRows(table.X, table.group_index)
    f = np.concatenate([model.predict(every.take(block)) for block in blocks_of(len(table.y))])
    verdicts = shapes.joint_verdicts(model.curves) if shapes else {}
    if verdicts is None or not np.isfinite(f).all():
        return None
    rows = Rows.of(table)
    measured = problem.train.measured
    likelihood = fit.likelihood
    if not model.has_population:  # whose degrees of freedom are no whole number
        likelihood = replace(likelihood, degrees=max(measured - model.fitted, 0))
    count = round(measured - likelihood.degrees)
    calibrated = likelihood.calibrated(rows, f, count)
    if rows.input_errors is not None:
        statistics = likelihood.calibrated(*seen_by(model, calibrated, rows), count).statistics
        calibrated = replace(calibrated, statistics=statistics)
    y = rows.nearest(f)
    holes = {}
    if (known := problem.specification) and model.holes and not known.is_blank:
        holes = known.template.fillings(form, table.symbols)
    train = split[0]
    searched = NewRows(problem.train.X, problem.train.groups)
    fitted = model.predict(searched)
    deviance = likelihood.deviance(problem.measured, fitted)
    whole_r2 = r2(y, f)
    return ReportedFit.of(
        fit,
        model=model,
        likelihood=calibrated,
        size=sympy_size(model.formula),
        error=problem.error(fitted, problem.train),
        aicc=aicc(deviance, count + likelihood.noise_parameters, len(fitted)),
        expression=to_numpy_text(model.formula, table.symbols),
        form=form.form(table.symbols),
        name=model.title,
        id=model.id if model.title else None,
        holes=holes,
        shapes=verdicts,
        digits=display_digits(model.formula, problem),
        train_r2=r2(y[train], f[train]),
        validation_r2=_validation_r2(model.formula, fit.likelihood, f, table, split, problem),
        r2=whole_r2,
        rmse=rms(y - f),
        r2_by_output=(whole_r2,),
    )


def _validation_r2(
    formula: Formula,
    likelihood: RowLikelihood,
    f: Floats,
    table: Table,
    split: RowSplit,
    problem: Problem,
) -> float | None:
    """If the formula was fitted to the validation rows too, it is fitted again without them."""
    train, held = split
    if not len(held):
        return None
    unseen = f[held]
    if len(problem.train) > len(train):
        model = Curve.of(formula)
        rows = problem.measured.take(slice(len(train)))
        working = likelihood.evaluate(
            rows, formula.evaluate(rows.X), model.count, problem.precision
        )
        fitter = Fitter(rows)
        fitter.aim(working.target, working.weights)
        before = fitter.fit(model, 0)[1]
        refitted, after = fitter.fit(model, 5)
        again = refitted.formula.evaluate(table.X[held])
        if after <= before and np.isfinite(again).all():
            unseen = again
    rows = Rows.of(table).take(held)
    return r2(rows.nearest(unseen), unseen)


def display_digits(formula: Formula, problem: Problem) -> int:
    """The fewest digits of the constants that leave the formula's error about unchanged."""

    def error_with(digits: int) -> float:
        shown = formula.with_constants(
            value if as_simple_number(value) else float(f"{value:.{digits}g}")
            for value in formula.constants
        )
        return problem.error(shown.evaluate(rows.X), rows)

    rows = problem.train.take(slice(2000))
    allowed = _ROUNDING_FACTOR * error_with(_ALL_DIGITS) + _ROUNDING_AMOUNT
    fewer = range(FEWEST_DIGITS, _ALL_DIGITS)
    return next((digits for digits in fewer if error_with(digits) <= allowed), _ALL_DIGITS)
