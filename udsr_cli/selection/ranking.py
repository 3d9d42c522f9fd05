"""From what a front has kept to the answer and its rivals: distinct curves, with probabilities."""

import math
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import centred
from udsr_cli.selection.front import CurveFront, is_guess
from udsr_cli.selection.judge import CurveFit, Judge

_CONSIDERED, _LISTED = 24, 10
_HOPELESS = 25.0  # nats behind the leader
_SAME_CURVE = 3e-3  # in units of the noise


@np.errstate(all="ignore")
def rank(
    front: CurveFront, usable: list[CurveFit], refit: bool = True
) -> list[tuple[CurveFit, float]]:
    """The distinct curves among the `usable` fits, each with its probability, the likeliest first.

    The front stays as it is, so a run that goes on is not affected.
    """
    judge = front.judge
    usable = sorted(usable, key=lambda fit: fit.rank)
    leader = usable[0]
    if leader.exact:
        fits = [leader, *filter(is_guess, usable[1:])]
    else:
        close = [fit for fit in usable[:_CONSIDERED] if fit.score < leader.score + _HOPELESS]
        fits = list(dict.fromkeys([*close, *filter(is_guess, usable)]))
        fits = sorted((_finished(judge, fit, refit) for fit in fits), key=lambda fit: fit.score)

    def score(fit: CurveFit) -> float:
        """Nothing rivals an exact fit."""
        return math.inf if leader.exact and fit is not leader else fit.score

    quick = judge.quick.rows
    distinct: list[tuple[CurveFit, float, Floats]] = []
    weights = judge.aim(fits[0].model).weights[: len(quick)]
    for fit in fits:
        curve = judge.predict(fit.model, quick) * weights
        same = [k for k, (*_, c) in enumerate(distinct) if quick.size(curve - c) < _SAME_CURVE]
        if not same or (is_guess(fit) and is_guess(distinct[same[0]][0])):
            distinct.append((fit, score(fit), curve))
        else:
            first, nats, curve = distinct[same[0]]
            distinct[same[0]] = _merged(first, fit), nats, curve
    odds = np.exp(distinct[0][1] - np.array([nats for _, nats, _ in distinct]))
    rivals = [(each[0], float(p)) for each, p in zip(distinct, odds / odds.sum(), strict=True)]
    return [r for k, r in enumerate(rivals) if k < _LISTED or is_guess(r[0])]


def _finished(judge: Judge, fit: CurveFit, refit: bool) -> CurveFit:
    """Fitted to the last digit, and spelled for reading."""
    model = judge.settle(fit.model, 20, 1e-10) if refit else fit.model
    if model.nats is None:
        model = Curve.of(centred(model.formula, judge.rows.X))
    done = judge.assess(model, fit.found_by, final=True)
    sound = done and done.size <= judge.limits.max_size and done.nll < fit.nll + 2
    if done and not judge.keeps_shapes(done.model):  # the refit knows nothing of them
        return _finished(judge, fit, False) if refit else fit
    if done and sound:  # a spelling changes nothing of a form's standing
        fit = replace(done, occam=fit.occam, group_nats=fit.group_nats, prior=fit.prior)
    if fit.is_degenerate:
        return replace(fit, model=replace(fit.model, title=None, meanings=()))
    return fit


def _merged(first: CurveFit, second: CurveFit) -> CurveFit:
    """Of two spellings of one curve: the user's, or else a standard model, or the shorter."""
    fits = sorted(
        (first, second), key=lambda fit: (not is_guess(fit), not any(fit.model.names), fit.size)
    )
    shown = fits[0] if is_guess(fits[0]) or fits[0].model.count == first.model.count else first
    if second.is_degenerate and not is_guess(second):
        return first
    title = None if shown.is_degenerate else first.model.title or second.model.title
    return replace(shown, model=replace(shown.model, title=shown.model.title or title))
