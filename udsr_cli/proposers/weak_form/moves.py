"""The moves that make a system simpler, each with the nats that it is expected to gain."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from udsr_cli.dynamics.prior import SystemPrior, saturation_of
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.dynamics.tuning import COINCIDENCE_NATS
from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.numbers import simple_numbers_near
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.models.curve import exponents
from udsr_cli.selection.bound import NODE_NATS
from udsr_cli.selection.judge import worth_of
from udsr_cli.selection.prior import simple_nats

Move = tuple[float, Floats]  # with the new values
_DEVIATIONS = 4.0
_NEGLIGIBLE = 1e-4  # the share of the rate's range below which a part changes nothing
_NEGLIGIBLE_IF_DEGENERATE = 0.05
# A rate carries a unit of time, so it is a multiple of π only if it is known this well.
_PROVES_PI = 1e-4


def simplifications(fit: SystemFit, prior: SystemPrior, snap: bool) -> Iterator[Move]:
    """A parameter becomes 0 or a simple number, or two become one. Named ones stay as they are."""
    joint, values = fit.model.joint, fit.point.values
    covariance = fit.covariance.matrix / fit.share
    if fit.at_floor:  # where nothing is lost until the error reaches the floor
        covariance = covariance * len(fit.point.path)
    deviations = np.sqrt(np.diag(covariance)) + 1e-300
    worth = worth_of(values, deviations)
    is_exponent = np.take(exponents(joint.formula), joint.firsts)
    free = [k for k in range(joint.count) if not joint.names[k]]

    def moved(direction: Floats, distance: float) -> Floats:
        """The likeliest values for which `direction` times the values has fallen by that."""
        pull = covariance @ direction
        return np.asarray(values - pull * distance / (direction @ pull + 1e-300))

    axes = np.eye(joint.count)
    for k in free:
        targets = {0.0: -2 * NODE_NATS}
        if snap:
            reach = _DEVIATIONS * deviations[k]
            near = simple_numbers_near(values[k], reach) if reach < 0.01 * abs(values[k]) else []
            near = [n for n in near if not n.pi_power or reach < _PROVES_PI * abs(values[k])]
            plain = [n.value for n in sorted(near, key=lambda n: n.nats)[:2] if not n.is_decimal]
            if is_exponent[k]:
                plain += [round(2 * values[k]) / 2, round(values[k])]
            targets |= {t: simple_nats(t) for t in plain if t} | {math.copysign(1, values[k]): 0}
        for target, price in targets.items():
            gain = worth[k] - price - ((values[k] - target) / deviations[k]) ** 2 / 2
            if gain > -_DEVIATIONS:
                new = moved(axes[k], values[k] - target)
                if is_exponent[k] and target:  # beside x**n, K**n changes by a factor
                    new = values * np.exp(np.clip(new / values - 1, -30, 30))
                new[k] = target
                yield float(gain), new
    idle = [k for k in free if abs(values[k]) < deviations[k]]
    if len(idle) > 2 and fit.at_floor:  # all at once, which spares many fits at full precision
        yield float(worth.sum()), np.where(np.isin(range(joint.count), idle), 0.0, values)
    ones = [k for k in free if abs(abs(values[k]) - 1) < min(_DEVIATIONS * deviations[k], 0.25)]
    # All at once, since the first alone pays for the choice of units.
    if snap and len(ones) > 1 and np.isfinite(covariance[ones]).all():
        gaps = values[ones] - np.sign(values[ones])
        pulls = np.linalg.lstsq(covariance[np.ix_(ones, ones)], gaps)[0]
        new = values - covariance[:, ones] @ pulls
        new[ones] = np.sign(values[ones])
        yield float(worth[ones].sum() - gaps @ pulls / 2), new
    multiplied = prior.multiplied(fit.model)
    terms = [multiplied.get(abs(value), set()) for value in values.tolist()]
    for j, k in combinations(free if snap else (), 2):
        sign = math.copysign(1, values[j] * values[k])
        direction, apart = axes[j] - sign * axes[k], values[j] - sign * values[k]
        loss = apart**2 / (direction @ covariance @ direction + 1e-300) / 2
        gain = min(worth[j], worth[k]) - NODE_NATS - loss
        if terms[j] and terms[k] and terms[j].isdisjoint(terms[k]):
            gain -= COINCIDENCE_NATS
        if gain > -1 and is_exponent[j] == is_exponent[k]:
            new = moved(direction, apart)
            new[j] = sign * new[k]
            yield float(gain), new


def complements(terms: nf.Sum) -> Iterator[Formula]:
    """With one term less: a - a·x/(K + x) is a·K/(K + x), and the other way round."""
    coefficients = dict(terms)
    for product, c in terms:
        for factor in (each for each in product if each[0][0] == op.ADD):
            if not (saturation := saturation_of(*factor)):
                continue
            (_, half), (_, slope) = factor[0][1][0]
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
    """
    share = _NEGLIGIBLE_IF_DEGENERATE if is_degenerate else _NEGLIGIBLE
    tree, values = Subtrees(formula), formula.evaluate(X)
    for node in range(1, len(formula.tokens)):
        is_part = formula.tokens[tree.parents[node]] in (op.ADD, op.SUB)
        if is_part and (is_degenerate or node not in tree.varying):
            shorter = tree.replaced(node, constant(0))
            if np.abs(shorter.evaluate(X) - values).max() < share * np.ptp(values):
                yield shorter
