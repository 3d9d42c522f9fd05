"""The functions of the inputs that a basis is given, family by family."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.periodogram import periodogram
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.survey import View

_MAX_ATOMS = 120
# An input this many deviations from zero has powers too alike to tell apart.
_FAR = 15
# Rates, in units of the reciprocal of their argument's spread.
_RATE = 0.5
_FREQUENCIES = (0.3, 0.55, 0.8, 1.1, 1.4, 1.8, 2.2)


def centred(inputs: Sequence[Formula], X: Floats) -> list[Formula]:
    """Each input, less a round number near its middle if it sits far from zero."""
    atoms = []
    for atom in inputs:
        values = atom.evaluate(X)
        far = abs(values.mean()) > _FAR * values.std() > 0
        digits = -int(np.floor(np.log10(values.std()))) if far else 0
        atoms.append(atom - round(float(values.mean()), digits) if far else atom)
    return atoms


def compounds(view: View, X: Floats) -> list[Formula]:
    """The inputs, and their simplest combinations."""
    inputs = view.inputs
    pairs = list(combinations(inputs, 2))
    arguments = [*inputs, *view.groups, *(a - b for a, b in pairs), *(a * b for a, b in pairs)]
    arguments += [form for a in inputs for form in (a / 2, 2 * a, a**2)]
    arguments += [form for a, b in pairs for form in (a + b, a / b, b / a)]
    if len(inputs) <= 2:
        arguments += [a**power for a in inputs for power in (-1, -2, 3)]
        # Every binomial of up to the second degree in one input, with the sign that has a log.
        binomials = [pair for a in inputs for pair in combinations((a**2, a, constant(1)), 2)]
        arguments += [u + v for u, v in binomials]
        arguments += [u - v if np.median((u - v).evaluate(X)) > 0 else v - u for u, v in binomials]
    return arguments


def functions_of(arguments: Iterable[Formula], tokens: Sequence[int], X: Floats) -> list[Formula]:
    """Each function of each argument, unless it is all but linear there, or hopelessly fast."""
    atoms = []
    for argument in arguments:
        values = argument.evaluate(X)
        for token in tokens:
            if token == op.LOG:
                sensible = values.min() > 0
            elif token == op.EXP:
                sensible = values.std() > 0.03 and np.abs(values).max() < 60
            else:
                sensible = 0.03 < _spread(values) < 100
            if sensible:
                atoms.append(apply(token, argument))
    return atoms[:_MAX_ATOMS]


def rate_arguments(view: View, X: Floats) -> list[Formula]:
    """The simplest z for which to try functions of c·z, the likeliest first."""
    arguments = [*view.groups, *view.inputs]
    if len(view.inputs) <= 2:
        arguments += [a**power for power in (-1, 2, -2) for a in view.inputs]
    if len(view.inputs) == 2 and not view.groups:
        a, b = view.inputs
        arguments += [a * b, a / b, b / a]
    return [z for z in arguments if np.isfinite(v := z.evaluate(X)).all() and _spread(v)]


def exponential(argument: Formula, X: Floats) -> Formula:
    """exp(c·z), with a c whose whole multiples make a grid of rates."""
    values = argument.evaluate(X)
    return apply(op.EXP, min(_RATE / _spread(values), 20 / np.abs(values).max()) * argument)


def sinusoids(arguments: Iterable[Formula], tokens: Sequence[int], rows: Rows) -> list[Formula]:
    """Sines and cosines of c·z, for a grid of c. The fit then finds c itself."""
    atoms = []
    for argument in arguments:
        values = argument.evaluate(rows.X)
        for frequency in (*_FREQUENCIES, *_peaks(values, rows.y)):
            atoms += [apply(token, frequency / _spread(values) * argument) for token in tokens]
    return atoms[:_MAX_ATOMS]


def arguments_in(formula: Formula, tokens: Sequence[int]) -> list[Formula]:
    """The argument of each call of these functions in the formula, from right to left."""
    tree = Subtrees(formula)
    return [tree[node + 1] for node, token in enumerate(formula.tokens) if token in tokens][::-1]


def _spread(values: Floats) -> float:
    """A deviation that a long tail does not inflate."""
    ordered = np.sort(values)
    return float(ordered[3 * len(values) // 4] - ordered[len(values) // 4]) / 1.5


def _peaks(values: Floats, y: Floats) -> list[float]:
    """The frequency above the fixed grid at which y's periodogram peaks, and half of it."""
    z = (values[:400] - np.median(values)) / _spread(values)
    y = np.tanh((y[:400] - np.median(y)) / (2 * _spread(y) + 1e-300))
    trend = np.vander(np.tanh(z / 2), 3)
    y = y - trend @ np.linalg.lstsq(trend, y)[0]
    bins, width = 8192, 0.008
    inside = np.abs(z) < bins * width / 2
    frequencies, power = periodogram(z[inside], y[inside], width, bins)
    power *= (frequencies > _FREQUENCIES[-1]) & (frequencies < 90)
    peak = float(frequencies[power.argmax()])
    return [peak, peak / 2]
