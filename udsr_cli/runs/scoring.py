"""From a front, which knows a sample of the rows, to the members that a result reports."""

import math
import sys
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats, Formula, evaluate_by_group
from udsr_cli.expression.limits import NO_LIMITS, Limits
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.printing import to_numpy_text
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import Problem, Rows
from udsr_cli.likelihoods.continuous import Noise
from udsr_cli.likelihoods.counts import Count
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.estimates import reported, widened
from udsr_cli.proposers.catalogue.entries import Entry
from udsr_cli.proposers.catalogue.search import identify
from udsr_cli.runs.describing import describe
from udsr_cli.runs.posing import Split
from udsr_cli.runs.remarks import remarks
from udsr_cli.runs.result import Member, NoFormula, Rival
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.front import CurveFront
from udsr_cli.selection.judge import CurveFit, Judge
from udsr_cli.selection.ranking import rank

FEWEST_DIGITS = 5
_ALL_DIGITS = 17
# Rounding for display may raise the error by this factor, plus an amount that no plot would show.
_ROUNDING_FACTOR = 1.02
_ROUNDING_AMOUNT = 1e-6
# NumPy is several times faster on blocks that stay in the cache.
_BLOCK_ROWS = 8192


class Conclusion(NamedTuple):
    members: tuple[Member, ...]
    chosen: int
    rivals: tuple[Rival, ...]
    exact: bool  # on every row
    notes: list[str]


def conclude(
    front: CurveFront,
    table: Table,
    split: Split,
    settings: Settings,
    catalogue: list[Entry],
    has_unit: bool = False,
) -> Conclusion:
    """If the target `has_unit` that the inputs must supply, a constant is only a last resort."""
    pattern = cache(front.judge.pattern)

    @cache
    def shown(fit: CurveFit) -> CurveFit:
        return widened(reported(fit, front.judge), pattern(fit).inflation)

    @cache
    def scored(fit: CurveFit) -> Member | None:
        member = score_fit(shown(fit), table, split, front.judge)
        return member if member and member.size <= front.limits.max_size else None

    usable = list(dict.fromkeys(front.rivals + front.members))
    usable = [fit for fit in usable if front.judge.keeps_shapes(fit.model)]
    if has_unit and not front.exact:
        usable = [fit for fit in usable if fit.formula.variables] or usable
    while usable:
        # With units, a refit could part the exponents within a group.
        rivals = rank(front, usable, refit=not settings.units)
        if scored(rivals[0][0]):
            break
        usable.remove(min(usable, key=lambda fit: fit.rank))
    else:
        if settings.template is not None:
            raise NoFormula(
                "No way was found to fill the template that is defined on every row and keeps the "
                "limits (require, max_size, shape, bounds). Check those, and its roots, "
                "logarithms and divisions, or raise the budget."
            )
        raise NoFormula(
            "No formula that keeps the limits (require, operators, max_size, shape) was found. "
            "Loosen them, or raise the budget."
        )
    best = rivals[0][0]
    if front.problem.frame is None:
        best = identify(best, catalogue, front.judge, np.random.default_rng(settings.seed))
    rivals[0] = best if scored(best) else rivals[0][0], rivals[0][1]
    listed = tuple(
        describe(shown(fit), member, probability, table, front.problem, settings, pattern(fit).size)
        for fit, probability in rivals
        if (member := scored(fit))
    )
    chosen = listed[0].member
    # SymPy's sizes can differ from the search's, so the Pareto order is drawn again.
    others = sorted(filter(None, map(scored, front.members)), key=lambda m: (m.size, m.error))
    members = _falling([m for m in others if m.size < chosen.size and m.error > chosen.error])
    index = len(members)
    members += _falling([chosen, *(m for m in others if m.size > chosen.size)])
    notes = list(remarks(shown(rivals[0][0]), listed[0], front.judge, table))
    if chosen.r2 < 0 and chosen.formula.variables:
        notes.append(
            f"The answer is best under {best.noise.name} noise, but by plain R² the mean is."
        )
    if (unseen := chosen.validation_r2) is not None and 1 - unseen > 10 * (1 - chosen.r2) + 0.1:
        notes.append(
            f"Fitted without {len(split[1]):,} of the rows, the answer predicts them at an R² of "
            f"only {unseen:.3g}. It rests on a few rows."
        )
    exact = best.exact and _holds_beyond_sample(chosen, front.problem)
    return Conclusion(tuple(members), index, listed, exact, notes)


def score_fit(fit: CurveFit, table: Table, split: Split, judge: Judge) -> Member | None:
    curves = fit.model.curves
    if isinstance(fit.noise, Count) and not fit.model.linked:
        curves = fit.noise.held_in_range(curves, judge.problem.n_inputs)
    return score(
        curves[0], fit.found_by, table, split, judge.problem, judge.limits, curves[1:], fit.noise
    )


def score(
    formula: Formula,
    found_by: str,
    table: Table,
    split: Split,
    problem: Problem,
    limits: Limits = NO_LIMITS,
    by_group: Sequence[Formula] = (),
    noise: Noise | None = None,
) -> Member | None:
    """None if it is undefined on a row or breaks a shape. NumPy scores it, as a user's would."""
    from udsr_cli.expression.symbolic import sympy_size

    predict = partial(evaluate_by_group, formula, by_group)
    index = table.group_index
    blocks = (slice(i, i + _BLOCK_ROWS) for i in range(0, len(table.y), _BLOCK_ROWS))
    prediction = np.concatenate(
        [predict(table.X[b], None if index is None else index[b]) for b in blocks]
    )
    shapes = limits.shapes.weakest([formula, *by_group]) if limits.shapes else {}
    if shapes is None or not np.isfinite(prediction).all():
        return None
    train, held = split
    unseen = prediction[held]
    if len(problem.train) > len(train):  # it was fitted to those rows too, so fit it again without
        rows = problem.measured.take(slice(len(train)))
        again = _refitted(formula, noise or problem.likelihoods[0], rows, problem.precision)
        unseen_again = again.evaluate(table.X[held])
        unseen = unseen_again if np.isfinite(unseen_again).all() else unseen
    return Member(
        formula=formula,
        expression=to_numpy_text(formula, table.symbols),
        size=sympy_size(formula),
        error=problem.error(predict(problem.train.X, problem.train.groups), problem.train),
        train_r2=r2(table.y[train], prediction[train]),
        validation_r2=r2(table.y[held], unseen) if len(held) else None,
        r2=r2(table.y, prediction),
        rmse=rms(table.y - prediction),
        digits=display_digits(formula, problem),
        found_by=found_by,
        shapes=shapes,
        by_group=tuple(by_group),
    )


@np.errstate(all="ignore")
def _refitted(formula: Formula, noise: Noise, rows: Rows, precision: float) -> Formula:
    """To these rows, weighted as the noise has them about the formula."""
    model, fitter = Curve.of(formula), Fitter(rows)
    scatter = noise.scatter(rows, formula.evaluate(rows.X), model.count, precision)
    fitter.aim(scatter.target, scatter.weights)
    before = fitter.fit_each(model, model.values[None], 0)[1][0]
    refitted, after = fitter.fit(model, 5)
    return refitted.formula if after <= before else formula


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


def _falling(members: list[Member]) -> list[Member]:
    kept: list[Member] = []
    for member in members:
        if not kept or member.error < kept[-1].error:
            kept.append(member)
    return kept


def _holds_beyond_sample(member: Member, problem: Problem) -> bool:
    """Of a long table the search sees a sample, and the other rows may break its law."""
    if problem.train.robust:  # which forgives outliers, in the sample or not
        return True
    return 1 - member.r2 <= max(100 * (1 - member.train_r2), (100 * problem.tolerance) ** 2, 1e-15)


def rms(values: Floats) -> float:
    largest = float(np.abs(values).max())
    if not 0 < largest < math.inf:
        return min(largest, sys.float_info.max)
    scaled = values / largest
    return largest * math.sqrt(scaled @ scaled / len(scaled))


def r2(y: Floats, prediction: Floats) -> float:
    """As scikit-learn's: a constant target scores 1 if it is met, else 0."""
    if y.min() == y.max():
        return float(np.allclose(prediction, y, rtol=1e-12, atol=0))
    # JSON has no infinity.
    return 1 - min(rms(y - prediction) / rms(y - y.mean()), 1e150) ** 2
