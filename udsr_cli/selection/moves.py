"""The moves that make a curve simpler: pruning a part, tying two constants, and snapping one.

Each is only a proposal, and the score decides. It comes with the nats that it is expected to gain,
so that the hopeless are never scored.
"""

import math
from collections.abc import Iterator

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.fitter import Fitter, Trace
from udsr_cli.models.curve import Curve
from udsr_cli.selection.bound import NODE_NATS
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.snapping import Snapping

Moves = Iterator[tuple[float, Curve]]

_SUMS = (op.ADD, op.SUB)
_WEAKEST = 5  # the parts that are tried for a cut
_STEEP = 4.0  # a higher power may be on its way to an exponential


def cuts(judge: Judge, fit: CurveFit) -> Moves:
    """Pruning: a part that matters little becomes zero or constant, or a curve becomes straight."""
    error = judge.quick.fit(fit.model, 0)[1]
    floor = 1e-300
    if judge.is_within_tolerance(fit):
        floor = max(error * judge.problem.tolerance / max(fit.error, floor), floor)
    at = judge.quick.trace(fit.model)
    limits = [algebra.tidy(limit, judge.problem.positive) for limit in _limiting_forms(at, fit)]
    for variant in [*_pruned(at, fit.formula), *limits]:
        model, after = judge.quick.fit(Curve.of(variant), 12 if fit.is_degenerate else 4)
        loss = len(judge.quick.rows) * np.log(max(after, floor) / max(error, floor))
        saved = len(fit.formula.tokens) - len(variant.tokens) + 2
        freed = (fit.model.count - model.count + 1) / max(fit.model.count, 1)
        gain = NODE_NATS * saved + freed * fit.occam + fit.penalty
        yield gain - loss / fit.inflation**2, model


def _pruned(at: Trace, formula: Formula) -> Iterator[Formula]:
    """With one of the weakest parts as its mean or as 0, or with a function as a straight line."""
    tokens, tree = formula.tokens, Subtrees(formula)
    # A constant for the one varying argument of an operator is a constant for the operator.
    forks = [tree.parents[node] for node in tree.varying]
    nodes = [node for node in tree.varying if node and forks.count(tree.parents[node]) == 2]
    nodes += [n for n in tree.varying if n and n not in nodes and tokens[tree.parents[n]] in _SUMS]
    effects = np.abs(at.slopes * (at.values - at.values.mean(axis=1)[:, None])).sum(axis=1)
    for node in sorted(nodes, key=effects.__getitem__)[:_WEAKEST]:
        yield tree.replaced(node, constant(_mean(at, node)))
        if tokens[tree.parents[node]] in _SUMS and tokens[node] not in _SUMS:
            yield tree.replaced(node, constant(0))
    for node in tree.varying:
        if op.EXP <= tokens[node] < op.CONST:
            yield _regressed(at, tree, node, tree[node + 1], at.values[node + 1])


def _limiting_forms(at: Trace, fit: CurveFit) -> Iterator[Formula]:
    """With a part replaced by what it tends to as its constants run away."""
    tokens, tree = fit.formula.tokens, Subtrees(fit.formula)
    for node in tree.varying:
        if not (arguments := tree.arguments(node)):
            continue
        part, values = tree[arguments[0]], at.values[arguments[0]]
        if tokens[node] == op.POW:
            power = at.values[arguments[1], 0]
            middle = _mean(at, arguments[0])
            if abs(power) > _STEEP and middle > 0 and op.CONST in part.tokens:
                level = power * math.log(middle)
                yield tree.replaced(node, apply(op.EXP, power / middle * part + (level - power)))
            elif fit.is_degenerate:
                yield _regressed(at, tree, node, apply(op.LOG, part), np.log(values))
        if fit.is_degenerate and tokens[node] in (op.SIN, op.COS):
            yield _regressed(at, tree, node, part**2, values**2)
        if fit.is_degenerate and tokens[node] in _SUMS:  # one term swamps the other
            for term in arguments:
                yield tree.replaced(term, constant(0))


def snaps(judge: Judge, fit: CurveFit) -> Moves:
    """Each parameter's two likeliest snaps. One that carries a unit pays for that."""
    snapping = _snapping(judge, fit)
    for k, error in enumerate(snapping.errors):
        has_unit = fit.dimensions is not None and np.abs(fit.dimensions[k]).max() > 1e-3
        price = tuning.UNITS_NATS if has_unit and error < math.inf else 0.0
        for gain, target in snapping.snaps(k, price)[:2]:
            if gain > -1:
                yield gain, _setting(fit.model, k, target)


def ties(judge: Judge, fit: CurveFit) -> Moves:
    """The ties of parameters that have the same units."""
    snapping = _snapping(judge, fit)
    for gain, j, k, sign in snapping.ties():
        units = fit.dimensions
        if gain > -1 and (units is None or np.abs(units[j] - units[k]).max() < 0.1):
            yield gain, _setting(fit.model, j, sign * snapping.values[k])


def _snapping(judge: Judge, fit: CurveFit) -> Snapping:
    widening = fit.inflation
    # Within tolerance nothing is lost until the error reaches it, which takes many standard errors.
    if judge.is_within_tolerance(fit):
        widening *= max(math.sqrt(len(judge.rows)) / 20, 1)
    return Snapping(fit.model, fit.covariance.widened(widening))


def rounded(fitter: Fitter, model: Curve) -> Curve:
    """In an exact fit, 6.674e-11 rather than 6.673999999999998e-11."""
    error = fitter.fit(model, 0)[1]
    for k in reversed(range(model.count)):
        old = model.values[k]
        for new in (float(f"{old:.{digits}g}") for digits in (3, 5, 8)):
            if abs(new - old) <= 1e4 * max(error, 1e-14) * abs(old):
                trial, after = fitter.fit(model.with_value(k, new).holding([k]), 3)
                if after <= max(1.2 * error, 2e-15):
                    model = trial
                    break
    return Curve.of(model.formula)


def _regressed(at: Trace, tree: Subtrees, node: int, part: Formula, values: np.ndarray) -> Formula:
    """The formula with the a·part + b that comes closest to the node, in its place."""
    weights = at.slopes[node] ** 2 / (at.slopes[node] @ at.slopes[node])
    centred = values - values @ weights
    slope = centred * weights @ at.values[node] / (centred**2 @ weights)
    return tree.replaced(node, slope * part + (at.values[node] - slope * values) @ weights)


def _setting(model: Curve, k: int, value: float) -> Curve:
    return Curve.of(model.with_value(k, value).formula)


def _mean(at: Trace, node: int) -> float:
    """The node's mean value, weighted by how much each row's prediction depends on it."""
    weights = at.slopes[node] ** 2 + 1e-300
    return float(at.values[node] @ (weights / weights.sum()))
