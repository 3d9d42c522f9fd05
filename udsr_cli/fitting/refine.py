"""From a promising formula to a member of the front: fit, snap, prune and shorten."""

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.constants import fit_constants
from udsr_cli.fitting.front import Front
from udsr_cli.fitting.snapping import snap

# Enough rows to see whether a formula is worth fitting on all of them.
_QUICK_ROWS = 512
_NEAR_ENOUGH = 1.15
_SNAPPING_ROUNDS = 3


def refine(front: Front, formula: Formula, found_by: str) -> bool:
    """Offer the front the best version of the formula, and say whether any joined it."""
    problem, positive = front.problem, front.problem.positive
    quick = problem.train.take(slice(_QUICK_ROWS))
    tidied = algebra.tidy(formula, positive)
    if not front.limits.admits(tidied, 0):
        return front.offer(formula, found_by)
    formula = fitted = fit_constants(tidied, quick)
    if front.settings.snap:
        for _ in range(_SNAPPING_ROUNDS):
            # A constant that has become 0 or 1 lets more of the formula collapse.
            length = len(formula.tokens)
            formula = algebra.tidy(snap(formula, quick, problem.tolerance), positive)
            if len(formula.tokens) >= length:
                break
    # Shortening and snapping can break a limit, as when they drop an input that must appear.
    versions = algebra.shortest(formula, positive), formula, fitted
    candidate = next(filter(None, (front.assess(version, found_by) for version in versions)), None)
    if candidate is None:
        return False
    rival = front.error_at(candidate.size)
    if candidate.error > max(_NEAR_ENOUGH * rival, problem.tolerance):
        return False
    joined = front.insert(candidate)
    if len(quick) < len(problem.train) and not candidate.exact:
        formula = candidate.formula
        if front.settings.snap:
            formula = snap(formula, problem.train, problem.tolerance)
        else:
            formula = fit_constants(formula, problem.train)
        joined |= front.offer(formula, found_by)
    return joined
