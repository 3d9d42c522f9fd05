"""From what a front has kept to the answer and its rivals: distinct curves, with probabilities."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.inference.front import Front, is_guess
from udsr_cli.inference.judge import Fit, Judge, thinned_occam
from udsr_cli.inference.model import Model
from udsr_cli.inference.noise_floor import independent_share
from udsr_cli.inference.outcomes import Outcome
from udsr_cli.inference.readable import centred
from udsr_cli.inference.tuning import NOISE_NATS, SMOOTH_ROWS, VARYING_NATS

_CONSIDERED, _LISTED = 24, 10
_HOPELESS = 25.0  # nats behind the leader
_SAME_CURVE = 3e-3  # in units of the noise


class Ranking(NamedTuple):
    rivals: list[tuple[Fit, float]]  # by falling probability
    share: float  # of the rows, that the residuals are worth as independent ones


@np.errstate(all="ignore")
def rank(front: Front, usable: list[Fit], refit: bool = True) -> Ranking:
    """Of the `usable` fits. The front stays as it is, so a run that goes on is not affected."""
    judge, leader = front.judge, min(usable, key=lambda fit: fit.rank)
    share = 1.0 if leader.exact else independent_share(*judge.as_plain(leader))
    rows, features = len(judge.rows), SMOOTH_ROWS * 4 ** min(len(leader.formula.variables) - 1, 10)
    has_scale = not isinstance(leader.noise, Outcome)

    def score(fit: Fit) -> float:
        """As if the table had only that share of its rows."""
        if leader.exact:
            return 0.0 if fit is leader else 1e3 + max(fit.score - leader.score, 0)
        # How the groups differ is a part of the scatter, as the rows' own noise is.
        varying = VARYING_NATS * len(fit.model.varying)
        count, own = fit.model.count, fit.occam - fit.group_nats - varying
        occam = thinned_occam(own, count, share) + varying
        behind = fit.misfit + fit.group_nats - leader.misfit - leader.group_nats
        if share == 1 and behind > 0 and features < rows and has_scale:
            # What the leader fits and this form does not may be a smooth pattern, but no law.
            pattern = rows / features * math.expm1(min(2 * behind / rows, 500))
            behind = min(behind, 2 * NOISE_NATS + features / 2 * math.log1p(pattern))
        return share * behind + occam + fit.prior

    usable = sorted(usable, key=score)
    close = [fit for fit in usable[:_CONSIDERED] if score(fit) < score(usable[0]) + _HOPELESS]
    fits = list(dict.fromkeys([*close, *filter(is_guess, usable)]))
    if not leader.exact:
        fits = sorted((_finished(judge, fit, refit) for fit in fits), key=score)

    quick = judge.quick.rows
    distinct: list[tuple[Fit, float, Floats]] = []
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
    if fits[0].formula != leader.formula:
        share = independent_share(*judge.as_plain(fits[0]))
    return Ranking([r for k, r in enumerate(rivals) if k < _LISTED or is_guess(r[0])], share)


def _finished(judge: Judge, fit: Fit, refit: bool) -> Fit:
    """Fitted to the last digit, and spelled for reading."""
    model = judge.settle(fit.model, 20, 1e-10) if refit else fit.model
    if model.nats is None:
        model = Model.of(centred(model.formula, judge.rows.X))
    done = judge.assess(model, fit.found_by, final=True)
    sound = done and done.size <= judge.limits.max_size and done.misfit < fit.misfit + 2
    if done and not judge.keeps_shapes(done.model):  # the refit knows nothing of them
        return _finished(judge, fit, False) if refit else fit
    # A spelling changes nothing of a form's standing.
    return (
        replace(done, occam=fit.occam, group_nats=fit.group_nats, prior=fit.prior)
        if done and sound
        else fit
    )


def _merged(first: Fit, second: Fit) -> Fit:
    """Of two spellings of one curve: the user's, or else a standard model, or the shorter."""
    fits = sorted(
        (first, second), key=lambda fit: (not is_guess(fit), not any(fit.model.names), fit.size)
    )
    shown = fits[0] if is_guess(fits[0]) or fits[0].model.count == first.model.count else first
    title = first.model.title or second.model.title
    return replace(shown, model=replace(shown.model, title=shown.model.title or title))
