"""The moves that make a system simpler, and the values from which each is refitted.

A refit integrates the system many times. So unlike a curve's, no move is tried out first.
"""

import math
from collections.abc import Iterator

import numpy as np

from udsr_cli.dynamics.prior import SystemPrior, saturation_of
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.dynamics.tuning import COINCIDENCE_NATS
from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.selection.snapping import Snapping

Move = tuple[float, Floats]  # the nats that it is expected to gain, and the new values
_DEVIATIONS = 4.0
_NEGLIGIBLE = 1e-4  # the share of the rate's range below which a part changes nothing
_NEGLIGIBLE_IF_DEGENERATE = 0.05
# A rate carries a unit of time. So it is a fraction, or a multiple of π, only if known this well.
_PROVES_FRACTION, _PROVES_PI = 1e-2, 1e-4


def simplifications(fit: SystemFit, prior: SystemPrior, snap: bool) -> Iterator[Move]:
    """The snaps and ties of the parameters that have no name. Without `snap`, only those to 0."""
    # At the floor nothing is lost until the error reaches it.
    widening = math.sqrt((len(fit.point.path) if fit.at_floor else 1) / fit.share)
    snapping = Snapping(fit.model.joint, fit.covariance.widened(widening))
    values, errors, worth = snapping.values, snapping.errors, snapping.worth
    free = [k for k, name in enumerate(fit.model.joint.names) if not name]
    axes = np.eye(len(values))
    for k in free:
        for gain, target in snapping.snaps(k):
            if gain > -_DEVIATIONS and (not target or (snap and _is_proved(snapping, k, target))):
                new = _constrained(snapping, axes[k], target)
                if snapping.is_exponent[k] and target:  # beside x**n, K**n changes by a factor
                    new = values * np.exp(np.clip(new / values - 1, -30, 30))
                new[k] = target
                yield gain, new
    idle = [k for k in free if abs(values[k]) < errors[k]]
    if len(idle) > 2 and fit.at_floor:  # all at once, which spares many fits at full precision
        yield float(worth.sum()), np.where(axes[idle].any(axis=0), 0.0, values)
    if not snap:
        return
    ones = [k for k in free if abs(abs(values[k]) - 1) < min(_DEVIATIONS * errors[k], 0.25)]
    # All at once, since the first alone pays for the choice of units.
    if len(ones) > 1 and np.isfinite(snapping.covariance[ones]).all():
        gaps = values[ones] - np.sign(values[ones])
        pulls = np.linalg.lstsq(snapping.covariance[np.ix_(ones, ones)], gaps)[0]
        new = values - snapping.covariance[:, ones] @ pulls
        new[ones] = np.sign(values[ones])
        yield float(worth[ones].sum() - gaps @ pulls / 2), new
    multiplied = prior.multiplied(fit.model)
    terms = [multiplied.get(abs(value), set()) for value in values.tolist()]
    for gain, j, k, sign in snapping.ties():
        if terms[j] and terms[k] and terms[j].isdisjoint(terms[k]):
            gain -= COINCIDENCE_NATS
        if gain > -1 and j in free and k in free:
            new = _constrained(snapping, axes[j] - sign * axes[k], 0.0)
            new[j] = sign * new[k]
            yield gain, new


def _is_proved(snapping: Snapping, k: int, target: float) -> bool:
    """Whether parameter k is known well enough to be snapped to the target."""
    if snapping.is_exponent[k] or abs(target) == 1:
        return True
    number = as_simple_number(target)
    share = _PROVES_PI if number and number.pi_power else _PROVES_FRACTION
    return bool(_DEVIATIONS * snapping.errors[k] < share * abs(target))


def _constrained(snapping: Snapping, direction: Floats, target: float) -> Floats:
    """The likeliest values whose product with `direction` is the target."""
    values, pull = snapping.values, snapping.covariance @ direction
    return np.asarray(values - pull * (direction @ values - target) / (direction @ pull + 1e-300))


def complements(terms: nf.Sum) -> Iterator[Formula]:
    """With one term less: a - a·x/(K + x) is a·K/(K + x), and the other way round."""
    coefficients = dict(terms)
    for product, c in terms:
        for factor in (each for each in product if each[0][0] == op.ADD):
            if not (saturation := saturation_of(*factor)):
                continue
            (_, half), (_, slope) = nf.argument(factor[0])
            rest = tuple(each for each in product if each not in (factor, saturation.inside))
            rises, a = saturation.inside in product, coefficients.get(rest, 0.0)
            if 0.5 < -a * (slope if rises else half) / c < 2:
                factors = (*rest, factor) if rises else (*rest, factor, saturation.inside)
                others = tuple(each for each in terms if each[0] not in (product, rest))
                complement = nf.term(factors, a * (half if rises else slope))
                yield algebra.spell(nf.add(others, complement))


def without_negligible_parts(formula: Formula, X: Floats, is_degenerate: bool) -> Iterator[Formula]:
    """Less one part of a sum that changes nothing: a fit reaches 1/x as c/(1 + c·x), c huge.

    A degenerate fit may be on its way to such a limit, so a part that changes little goes too.
    The rate on `X` must stay as it is, where a curve's `cuts` change it and refit.
    """
    share = _NEGLIGIBLE_IF_DEGENERATE if is_degenerate else _NEGLIGIBLE
    tree, values = Subtrees(formula), formula.evaluate(X)
    for node in range(1, len(formula.tokens)):
        is_part = formula.tokens[tree.parents[node]] in (op.ADD, op.SUB)
        if is_part and (is_degenerate or node not in tree.varying):
            shorter = tree.replaced(node, constant(0))
            if np.abs(shorter.evaluate(X) - values).max() < share * np.ptp(values):
                yield shorter
