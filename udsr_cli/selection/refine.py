"""From a promising formula to its best version under the score: fit, prune, tie and snap."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.models.curve import Curve
from udsr_cli.selection import moves
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.judge import Judge
from udsr_cli.tuning import RIVAL_NATS

MoveKind = Callable[[Judge, CurveFit], moves.Moves]
# From a fit to the refits after its moves, the likeliest first.
MovedFits = Callable[[CurveFit], Iterator[CurveFit | None]]
MOVES = (moves.cuts, moves.ties, moves.snaps)
_SAVING = 0.5  # the share of a formula's price that refining may take off
_LUCK = 0.02  # nats for each row, by which it may fit all rows better than the quick ones
_MOST_TRIALS = 3  # of one kind, from one fit


@np.errstate(all="ignore")
def refine(
    front: CurveFront, formula: Formula, found_by: str, kinds: Sequence[MoveKind] = MOVES
) -> bool:
    """Offer the front the best versions of the formula, and say whether any became a member."""
    judge, positive = front.judge, front.problem.positive
    before = front.members
    tidied = algebra.tidy(formula, positive)
    if not front.limits.admits(tidied):
        return front.offer(formula, found_by)
    loose = opened(tidied, positive, front.problem.n_inputs)
    models = {m.key: m for m in (loose, Curve.of(tidied))}
    fits: list[CurveFit] = []
    for key, start in reversed(models.items()):
        if start.count > judge.rows.most_parameters or (fits and fits[0].exact):
            continue
        model, nll = judge.sketch(start)
        if nll < hurdle(front, tidied) and front.is_new_start(key, nll):
            model = Curve.of(algebra.tidy(judge.settle(model).formula, positive))
            if fit := judge.assess(model, found_by):
                fits.append(fit)
    if (fit := best_of(fits)) is None:
        return False
    best = front.best
    is_hopeful = may_lead(front, fit)
    joins = [front.insert(each) for each in fits]
    if is_hopeful or (any(joins) and best and fit.size < best.size):
        _polish(front, fit, kinds if front.settings.snap else ())
    return front.members != before


def opened(formula: Formula, positive: frozenset[int], n_inputs: int) -> Curve:
    """The curve with a fitted factor on each input and on the whole: the form in any units."""
    inputs = [variable(i) * (1 + 1e-9 * math.sqrt(2 + i)) for i in range(n_inputs)]
    return Curve.loose(algebra.tidy((1 + 1e-9) * formula.substitute(inputs), positive), ones=False)


def hurdle(front: CurveFront, formula: Formula) -> float:
    """The `quick_nll` above which a formula, even if pruned, is of no use."""
    slack = max(RIVAL_NATS / len(front.problem.train), _LUCK)
    return front.nll_at(algebra.size(formula) * 3 // 4) + slack


def may_lead(front: CurveFront, fit: CurveFit) -> bool:
    """Whether the fit could rival the answer once it is pruned, tied and snapped."""
    if front.best is None or front.judge.is_within_tolerance(fit):
        return True
    # No move spares the groups' own values.
    price = fit.prior + fit.occam * fit.model.count / max(fit.model.fitted, 1)
    return fit.score - fit.penalty - _SAVING * price < front.best.score + RIVAL_NATS


def descend(front: CurveFront, fit: CurveFit, kinds: Sequence[MovedFits]) -> tuple[CurveFit, bool]:
    """Take moves of each kind in turn until none pays. The front is told of the rivals on the way.

    Returns the last fit, and whether the way on from that is known already: many formulas lead to
    the same form.
    """
    failed = 0  # how many kinds in a row have no move left
    for trials in cycle(kinds):
        failed += 1
        while better := _step(front, fit, trials):
            fit = better
            failed = 1
            if not front.is_new_start(("reached", fit.model.key), fit.nll / len(front.judge.rows)):
                return fit, True
        if failed == len(kinds):
            break
    return fit, False


def _polish(front: CurveFront, fit: CurveFit, kinds: Sequence[MoveKind]) -> None:
    """Simplify the fit, and offer the front each spelling of the result."""
    judge, positive = front.judge, front.problem.positive

    def trials(kind: MoveKind, fit: CurveFit) -> Iterator[CurveFit | None]:
        hopeful = [(gain, model) for gain, model in kind(judge, fit) if gain > -1]
        for _, model in sorted(hopeful, key=lambda move: -move[0]):
            tidied = Curve.of(algebra.tidy(model.formula, positive))
            yield judge.assess(judge.full.fit(tidied, 12, 1e-2)[0], fit.found_by)

    judge.aim(fit.model)
    fit, is_known = descend(front, fit, [partial(trials, kind) for kind in kinds])
    if is_known:
        return
    is_rounding = judge.is_within_tolerance(fit)
    if is_rounding or not front.best or fit.score < front.best.score + 3 * RIVAL_NATS:
        model = judge.settle(fit.model)
        if is_rounding and kinds:
            model = moves.rounded(judge.quick, model)
        for spelling in algebra.spellings(model.formula, positive):
            front.insert(judge.assess(Curve.of(spelling), fit.found_by))
    front.insert(fit)


def _step(front: CurveFront, fit: CurveFit, trials: MovedFits) -> CurveFit | None:
    """The likeliest move that pays. Those that do not are rivals, and the front is told of them."""
    for moved in islice(trials(fit), _MOST_TRIALS):
        if moved and moved.score < fit.score - 1e-3 and moved.exact >= fit.exact:
            if fit.score < moved.score + RIVAL_NATS:
                front.insert(fit)
            return moved
        if moved and moved.score < fit.score + RIVAL_NATS:
            front.insert(moved)
    return None
