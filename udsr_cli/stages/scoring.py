"""From a front, which knows a sample of the rows, to the members that a result reports."""

import math
import sys

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.front import Front
from udsr_cli.inference.problem import Problem
from udsr_cli.stages.result import Member, NoFormula

Split = tuple[np.ndarray, np.ndarray]

FEWEST_DIGITS = 5
_ALL_DIGITS = 17
# Rounding for display may raise the error by this factor, plus an amount that no plot would show.
_ROUNDING_FACTOR = 1.02
_ROUNDING_AMOUNT = 1e-6
# NumPy is several times faster on blocks that stay in the cache.
_BLOCK_ROWS = 8192


def score_front(front: Front, table: Table, split: Split) -> tuple[tuple[Member, ...], int, bool]:
    """The members to report, the index of the answer, and whether it is exact on every row."""
    scored = []
    for candidate in front.members:
        member = score(candidate.formula, candidate.found_by, table, split, front.problem)
        if member is not None and member.size <= front.limits.max_size:
            scored.append((candidate, member))
    if not scored:
        raise NoFormula(
            "No formula that keeps the limits (require, operators, max_size) was found. "
            "Loosen them, or raise the budget."
        )
    best, chosen = min(scored, key=lambda pair: (not pair[0].exact, pair[0].description_length))
    # SymPy's sizes can differ from the search's, so the Pareto order is drawn again.
    rivals = sorted((member for _, member in scored), key=lambda m: (m.size, m.error))
    members = _falling([m for m in rivals if m.size < chosen.size and m.error > chosen.error])
    index = len(members)
    members += _falling([chosen, *(m for m in rivals if m.size > chosen.size)])
    return tuple(members), index, best.exact and _holds_beyond_sample(chosen, front.problem)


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
    return Member(
        formula=formula,
        expression=to_text(formula, table.symbols),
        size=sympy_size(formula),
        error=problem.error(prediction[train], problem.train),
        train_r2=r2(table.y[train], prediction[train]),
        validation_r2=r2(table.y[held], prediction[held]) if len(held) else None,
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
