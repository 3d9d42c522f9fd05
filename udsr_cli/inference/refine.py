"""From a promising formula to its best version under the score: fit, prune, tie and snap."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.inference import moves
from udsr_cli.inference.front import Front, form_key
from udsr_cli.inference.judge import Fit, Judge
from udsr_cli.inference.model import Model

Kind = Callable[[Judge, Fit], moves.Moves]
MOVES = (moves.cuts, moves.ties, moves.snaps)
# How far behind the answer, in nats, a form may end and still be worth having as its rival;
REACH = 6.0
# how much of a formula's price refining may take off;
_SAVING = 0.5
# and how much better it may fit all rows than the quick ones, in nats for each row.
_LUCK = 0.02
_FAILURES = 3


@np.errstate(all="ignore")
def refine(front: Front, formula: Formula, found_by: str, kinds: Sequence[Kind] = MOVES) -> bool:
    """Offer the front the best versions of the formula, and say whether any became a member."""
    judge, positive, before = front.judge, front.problem.positive, front.members
    tidied = algebra.tidy(formula, positive)
    if not front.limits.admits(tidied, 0):
        return front.offer(formula, found_by)
    loose = opened(tidied, positive, front.problem.n_inputs)
    models = {form_key(m): m for m in (loose, Model.of(tidied))}
    fits: list[Fit] = []
    for key, start in reversed(models.items()):
        if start.count > judge.rows.most_parameters or (fits and fits[0].exact):
            continue
        model, misfit = judge.sketch(start)
        if misfit < min(front.refined.get(key, math.inf) - 1e-3, hurdle(front, tidied)):
            front.refined[key] = misfit
            model = Model.of(algebra.tidy(judge.settle(model).formula, positive))
            fits += filter(None, [judge.assess(model, found_by)])
    if not fits:
        return False
    fit, best = min(fits, key=lambda each: each.rank), front.best
    hope = fit.misfit + (1 - _SAVING) * (fit.occam + fit.prior)
    may_lead = best is None or hope < best.score + REACH or fit.error <= front.problem.tolerance
    joins = [front.insert(each) for each in fits]
    if may_lead or (any(joins) and best and fit.size < best.size):
        _descend(front, fit, kinds if front.settings.snap else ())
    return front.members != before


def opened(formula: Formula, positive: frozenset[int], n_inputs: int) -> Model:
    """With a constant on each input, since that is the same form in other units."""
    inputs = [variable(i) * (1 + 1e-9 * math.sqrt(2 + i)) for i in range(n_inputs)]
    return Model.loose(algebra.tidy((1 + 1e-9) * formula.substitute(inputs), positive), ones=False)


def hurdle(front: Front, formula: Formula) -> float:
    """The misfit for each row above which a formula, even if pruned, is of no use."""
    slack = max(REACH / len(front.problem.train), _LUCK)
    return front.misfit_at(algebra.size(formula) * 3 // 4) + slack


def _descend(front: Front, fit: Fit, kinds: Sequence[Kind]) -> None:
    judge, positive, failed = front.judge, front.problem.positive, 0
    judge.aim(fit.model)
    for kind in cycle(kinds):
        failed += 1
        while better := _step(front, fit, kind):
            fit, failed = better, 1
            # Many formulas lead to the same form, and the way on from it is known.
            key, misfit = ("reached", form_key(fit.model)), fit.misfit / len(judge.rows)
            if not misfit < front.refined.get(key, math.inf) - 1e-3:
                return
            front.refined[key] = misfit
        if failed == len(kinds):
            break
    is_at_floor = fit.error <= front.problem.tolerance
    if is_at_floor or not front.best or fit.score < front.best.score + 3 * REACH:
        model = judge.settle(fit.model)
        if is_at_floor and kinds:
            model = moves.rounded(judge.quick, model)
        for spelling in algebra.spellings(model.formula, positive):
            front.insert(judge.assess(Model.of(spelling), fit.found_by))
    front.insert(fit)


def _step(front: Front, fit: Fit, kind: Kind) -> Fit | None:
    """The likeliest move that pays. Those that do not are rivals, and the front is told of them."""
    judge = front.judge
    hopeful = sorted((move for move in kind(judge, fit) if move[0] > -1), key=lambda m: -m[0])
    for _, model in hopeful[:_FAILURES]:
        tidied = Model.of(algebra.tidy(model.formula, front.problem.positive))
        moved = judge.assess(judge.full.fit(tidied, 12, 1e-2)[0], fit.found_by)
        if moved and moved.score < fit.score - 1e-3 and moved.exact >= fit.exact:
            if fit.score < moved.score + REACH:
                front.insert(fit)
            return moved
        if moved and moved.score < fit.score + REACH:
            front.insert(moved)
    return None
