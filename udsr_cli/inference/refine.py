"""From a promising formula to a member of the front: fit, prune, snap and shorten."""

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.inference.constants import fit_constants
from udsr_cli.inference.description import count_free_constants
from udsr_cli.inference.front import MAX_EVIDENCE_ROWS, Front
from udsr_cli.inference.problem import Problem
from udsr_cli.inference.pruning import prune
from udsr_cli.inference.snapping import snap

_NEAR_ENOUGH = 1.15
_SNAPPING_ROUNDS = 3
# Above this error, the quick rows would cut out weak terms that the front has the evidence for.
_NOISY = 0.05


def refine(front: Front, formula: Formula, found_by: str) -> bool:
    """Offer the front the best version of the formula, and say whether any joined it."""
    positive = front.problem.positive
    tidied = algebra.tidy(formula, positive)
    if not front.limits.admits(tidied, 0):
        return front.offer(formula, found_by)
    problem, fitted = _fit_under_likelier_noise(front.problem, tidied)
    formula, rows = fitted, problem.quick
    if problem.error(evaluate(fitted, rows.columns), rows) > _NOISY:
        rows = problem.train.take(slice(MAX_EVIDENCE_ROWS))
    for _ in range(_SNAPPING_ROUNDS if front.settings.snap else 0):
        # A constant that has become 0 or 1 lets more of the formula collapse.
        length = len(formula.tokens)
        formula = algebra.tidy(prune(formula, rows, problem.tolerance), positive)
        formula = algebra.tidy(snap(formula, rows, problem.tolerance), positive)
        if len(formula.tokens) >= length:
            break
    if count_free_constants(formula) > max(1, 2 * len(problem.train) // 3):
        return False  # it would only interpolate
    # Shortening and snapping can break a limit, as when they drop an input that must appear.
    versions = algebra.shortest(formula, positive), formula, fitted
    candidate = next(filter(None, (front.assess(version, found_by) for version in versions)), None)
    if candidate is None:
        return False
    close = candidate.error <= _NEAR_ENOUGH * front.error_at(candidate.size)
    joined = front.insert(candidate)
    if (joined or close) and len(problem.quick) < len(problem.train) and not candidate.exact:
        if front.settings.snap:
            formula = snap(candidate.formula, problem.train, problem.tolerance)
        else:
            formula = fit_constants(candidate.formula, problem.train)
        joined |= front.offer(formula, found_by)
    return joined


def _fit_under_likelier_noise(problem: Problem, formula: Formula) -> tuple[Problem, Formula]:
    def nats_per_row(fit: tuple[Problem, Formula]) -> float:
        view, fitted = fit
        error = view.error(evaluate(fitted, view.quick.columns), view.quick)
        return problem.nats_per_row(error, view)

    views = [problem] if problem.relative is None else [problem, problem.relative]
    return min(((view, fit_constants(formula, view.quick)) for view in views), key=nats_per_row)
