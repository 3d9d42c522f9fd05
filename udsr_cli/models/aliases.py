"""Aliasing: the lowest of the frequencies that give the same values on evenly spaced rows."""

import math

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.models.curve import Curve

_JITTER = 0.02  # of a step, as where months are written as decimal years
_MOST_STEPS = 1e6


def lowest_frequencies(formula: Formula, X: Floats) -> Formula:
    """The formula with each frequency above the Nyquist frequency of the rows `X` folded below it.

    Its values on those rows stay, as nearly as the rows are evenly spaced.
    """

    def visit(token: int, *parts: Formula) -> Formula:
        return apply(token, _folded(parts[0], X)) if token in op.PERIODIC else apply(token, *parts)

    if op.PERIODIC.isdisjoint(formula.tokens):
        return formula
    try:
        return formula.fold(variable, constant, visit)
    except (ArithmeticError, ValueError):
        return formula


def lower_aliases(model: Curve, k: int, X: Floats) -> list[float]:
    """Slower values of the frequency or period k, the slowest first, with the form unchanged.

    They give the same curve if the rows are evenly spaced and the phases are refitted.
    """
    tree, tokens = Subtrees(model.formula), model.formula.tokens
    sinusoid = model.nodes[model.firsts[k]]
    while tokens[sinusoid] not in op.PERIODIC:
        sinusoid = tree.parents[sinusoid]

    def least_step(value: float) -> float:
        """The least change of the angle between rows, with parameter k at that value."""
        angles = np.sort(Subtrees(model.with_value(k, value).formula)[sinusoid + 1].evaluate(X))
        steps = np.diff(angles)
        return float(steps[steps > 1e-9 * np.ptp(angles)].min(initial=math.inf))

    value = float(model.values[k])
    if not math.pi / 2 < (step := least_step(value)) < math.inf:
        return []
    power = 1 if least_step(2 * value) > step else -1
    # A squared sine and a tangent repeat after half a turn.
    slower = sorted({abs(math.remainder(step, turn)) for turn in (math.pi, math.tau)} - {0, step})
    return [sign * abs(value) * (each / step) ** power for each in slower for sign in (1, -1)]


def _folded(phase: Formula, X: Floats) -> Formula:
    """The phase, less the whole turns that each of its terms adds from one row to the next."""
    turns: list[nf.Sum] = []
    terms = nf.Normaliser(frozenset())(phase)
    for product, frequency in terms:
        values = algebra.spell(((product, 1.0),)).evaluate(X) if product else np.zeros(1)
        if (step := _spacing(values)) and (whole := round(frequency * step / math.tau)):
            alias = whole * math.tau / step
            turns += [
                ((product, -alias),),
                nf.number(math.remainder(alias * values.min(), math.tau)),
            ]
    return algebra.spell(nf.add(terms, *turns)) if turns else phase


def _spacing(values: Floats) -> float:
    """The step of the grid on which the values lie, with or without gaps, or else 0."""
    offsets = np.unique(values) - values.min()
    gaps = np.diff(offsets)
    gaps = gaps[gaps > offsets[-1] / _MOST_STEPS]
    if len(gaps) < 2:
        return 0.0
    usual_gap = np.median(gaps[gaps < 1.5 * gaps.min()])
    counts = np.round(np.diff(offsets, prepend=0) / usual_gap).cumsum()
    step = float(offsets[-1] / counts[-1])
    return step if np.abs(offsets / step - counts).max() < _JITTER else 0.0
