"""From a front, which knows a sample of the rows, to the members that a result reports."""

import math
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.fitter import Fitter
from udsr_cli.inference.front import Front
from udsr_cli.inference.judge import Fit
from udsr_cli.inference.model import Model
from udsr_cli.inference.problem import Problem
from udsr_cli.inference.ranking import rank
from udsr_cli.inference.readable import named
from udsr_cli.proposers.catalogue.entries import Entry
from udsr_cli.proposers.catalogue.search import identify
from udsr_cli.stages.result import Member, NoFormula, Rival
from udsr_cli.stages.settings import Settings

Split = tuple[np.ndarray, np.ndarray]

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
    front: Front,
    table: Table,
    split: Split,
    settings: Settings,
    catalogue: list[Entry],
    has_unit: bool = False,
) -> Conclusion:
    """If the target `has_unit` that the inputs must supply, a constant is only a last resort."""

    @cache
    def scored(fit: Fit) -> Member | None:
        member = score(fit.formula, fit.found_by, table, split, front.problem)
        return member if member and member.size <= front.limits.max_size else None

    usable = list(dict.fromkeys(front.rivals + front.members))
    if has_unit and not front.exact:
        usable = [fit for fit in usable if fit.formula.variables] or usable
    while usable:
        # With units, a refit could part the exponents within a group.
        rivals, share = rank(front, usable, refit=not settings.units)
        if scored(rivals[0][0]):
            break
        usable.remove(min(usable, key=lambda fit: fit.rank))
    else:
        raise NoFormula(
            "No formula that keeps the limits (require, operators, max_size) was found. "
            "Loosen them, or raise the budget."
        )
    best = identify(rivals[0][0], catalogue, front.judge, np.random.default_rng(settings.seed))
    rivals[0] = best if scored(best) else rivals[0][0], rivals[0][1]
    listed = tuple(
        describe(fit, member, probability, table, settings.errors is not None, share)
        for fit, probability in rivals
        if (member := scored(fit))
    )
    chosen = listed[0].member
    # SymPy's sizes can differ from the search's, so the Pareto order is drawn again.
    others = sorted(filter(None, map(scored, front.members)), key=lambda m: (m.size, m.error))
    members = _falling([m for m in others if m.size < chosen.size and m.error > chosen.error])
    index = len(members)
    members += _falling([chosen, *(m for m in others if m.size > chosen.size)])
    notes = [
        f"The residuals are smooth, so they count as {share * len(front.problem.train):.0f} "
        "independent rows in the choice and the errors. The answer misses a pattern."
    ] * (share < 1)
    if chosen.r2 < 0 and chosen.formula.variables:
        notes.append(
            f"The answer is best under {best.noise.name} noise, but by plain R² the mean is."
        )
    exact = best.exact and _holds_beyond_sample(chosen, front.problem)
    return Conclusion(tuple(members), index, listed, exact, notes)


@np.errstate(all="ignore")
def describe(
    fit: Fit, member: Member, probability: float, table: Table, errors: bool, share: float = 1.0
) -> Rival:
    """With `errors`, the table's weights are 1/σ. `share` of its rows count as independent."""
    model = named(fit.model, table.symbols)
    parameters: dict[str, dict[str, Any]] = {
        name: {"value": value, "standard_error": error if math.isfinite(error) else None}
        for name, value, error in zip(
            model.names, model.values.tolist(), (fit.deviations / share**0.5).tolist(), strict=True
        )
    }
    unit = 1.0 if table.weights is None else float(table.weights.max())
    noise: dict[str, Any] = {"model": fit.noise.name, "scale": fit.scale * unit}
    if knee := getattr(fit.noise, "knee", 0):
        noise["floor"] = knee * noise["scale"]
    if errors and table.weights is not None and len(table.y) > model.count:
        misses = rms((table.y - fit.formula.evaluate(table.X)) * table.weights)
        noise |= {"chi2": min(misses, 1e150) ** 2 * len(table.y), "dof": len(table.y) - model.count}
    meanings = {name: text for name, text in zip(model.names, model.meanings, strict=False) if text}
    return Rival(
        member, model.form(table.symbols), parameters, probability, model.title, noise, meanings
    )


def score(
    formula: Formula, found_by: str, table: Table, split: Split, problem: Problem
) -> Member | None:
    """None if the formula is undefined on any row. Plain NumPy scores it, as a user's would."""
    from udsr_cli.expression.symbolic import sympy_size

    starts = range(0, len(table.y), _BLOCK_ROWS)
    prediction = np.concatenate([formula.evaluate(table.X[i : i + _BLOCK_ROWS]) for i in starts])
    if not np.isfinite(prediction).all():
        return None
    train, held = split
    unseen = prediction[held]
    if len(problem.train) > len(train):  # it was fitted to those rows too, so fit it again without
        refit = Fitter(problem.train.take(slice(len(train)))).fit(Model.of(formula), 5)[0]
        again = refit.formula.evaluate(table.X[held])
        unseen = again if np.isfinite(again).all() else unseen
    return Member(
        formula=formula,
        expression=to_text(formula, table.symbols),
        size=sympy_size(formula),
        error=problem.error(formula.evaluate(problem.train.X), problem.train),
        train_r2=r2(table.y[train], prediction[train]),
        validation_r2=r2(table.y[held], unseen) if len(held) else None,
        r2=r2(table.y, prediction),
        rmse=rms(table.y - prediction),
        digits=display_digits(formula, problem),
        found_by=found_by,
    )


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
