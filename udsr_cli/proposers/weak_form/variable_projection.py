"""A few plain terms and one curve, with the curve's inner constants fitted on the weak form.

On precise data a curve with the library's constants loses to any long polynomial. So the curves are
compared with their slopes in those constants, and the best are fitted by variable projection.
All of those take each step together, since integrating the terms costs more than solving for them.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from udsr_cli.dynamics.outline import EquationSite
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.terms import total
from udsr_cli.fitting.regression import rooted_least_squares
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.weak_form.linearisation import WeakForm
from udsr_cli.proposers.weak_form.subsets import Subsets

_MOST_INNER = 4  # constants of a curve
_MOST_PLAIN = 4  # terms beside it
_ITERATIONS = 10
# The beam's width, the trials with one plain term and the sums that are returned. Fewer will do
# where only noise is left.
_IF_PATTERNED = 96, 20, 6
_IF_NOISY = 16, 6, 3
_STEP = 1e-6  # of the finite differences, as a share of each constant
_TERM_NATS = 3.0


@dataclass
class _Trial:
    curve: Curve
    plain: list[int]
    price: float
    trust: float = 0.5  # the largest step, as a share of each constant
    squares: float = np.inf
    formula: Formula | None = None
    step: tuple[Floats, Floats] | None = None  # the best values so far, and the step from them


def sums_with_a_curve(
    weak: WeakForm, site: EquationSite, plain: list[Formula], curves: Mapping[Formula, float]
) -> tuple[list[Formula], int]:
    """The likeliest first, and how many were fitted to find them. `curves` has their prices."""
    width, fitted, kept = _IF_PATTERNED if weak.fit.share < 1 else _IF_NOISY
    terms = list(plain)
    groups = defaultdict[int, list[range]](list)  # each curve's columns, by its number of constants
    models: dict[int, Curve] = {}
    prices = [_TERM_NATS] * len(plain)
    for curve, price in curves.items():
        if not 0 < (model := Curve.of(curve)).count <= _MOST_INNER:
            continue
        prices += [price, *[0.0] * model.count]
        models[len(terms)] = model
        groups[model.count].append(range(len(terms), len(terms) + 1 + model.count))
        terms += _with_slopes(model)
    columns, target = weak.regression(site, terms)
    floor = weak.floor(site) * len(target)
    search = Subsets(columns, target, np.array(prices), floor, weak.fit.share)
    for starts in groups.values():
        list(search.grow(np.arange(len(plain)), _MOST_PLAIN, width, starts))
    # The best of each number of terms for each kind of curve.
    trials: dict[Hashable, _Trial] = {}
    for _, subset in search.best():
        own = [k for k in subset if k < len(plain)]
        model, price = models[subset[len(own)]], sum(prices[k] for k in subset)
        if sum(len(each.plain) == len(own) for each in trials.values()) < fitted / len(own):
            trials.setdefault((*own, model.key), _Trial(model, own, price))
    for _ in range(_ITERATIONS if trials else 0):
        parts = [_with_slopes(trial.curve) for trial in trials.values()]
        columns, target = weak.regression(site, [*plain, *(t for part in parts for t in part)])
        at = len(plain)
        for trial, part in zip(trials.values(), parts, strict=True):
            _advance(trial, plain, columns[trial.plain], columns[at : at + len(part)], target)
            at += len(part)

    def nats(trial: _Trial) -> float:
        count = len(trial.plain) + 1 + trial.curve.count
        return float(search.nats(trial.squares, count)) + trial.price

    found = [trial.formula for trial in sorted(trials.values(), key=nats) if trial.formula]
    return found[:kept], len(search.found) + _ITERATIONS * len(trials)


def _with_slopes(curve: Curve) -> list[Formula]:
    """Its formula, and the change in that for a small step in each constant."""
    moved = (curve.with_values(curve.values * (1 + _STEP * e)) for e in np.eye(curve.count))
    return [curve.formula, *(each.formula - curve.formula for each in moved)]


def _advance(
    trial: _Trial, plain: list[Formula], fixed: Floats, moving: Floats, target: Floats
) -> None:
    """One step of Gauss and Newton, with the coefficients solved for."""
    values, _, squares = rooted_least_squares(np.vstack([fixed, moving[:1]]), target)
    if squares < trial.squares and moving[0].any():
        terms = [*(plain[k] for k in trial.plain), trial.curve.formula]
        trial.formula = total([c * term for c, term in zip(values.tolist(), terms, strict=True)])
        slopes = rooted_least_squares(np.vstack([fixed, moving]), target)[0][len(values) :]
        trial.squares = squares
        trial.step = trial.curve.values, _STEP * slopes / values[-1]
        trial.trust = min(1.5 * trial.trust, 1.5)
    else:
        trial.trust = min(trial.trust, np.abs(trial.step[1]).max() if trial.step else 1) / 4
    if trial.step is not None and np.isfinite(trial.step[1]).all():
        start, step = trial.step
        shrunk = step * min(1.0, trial.trust / (np.abs(step).max() + 1e-300))
        trial.curve = trial.curve.with_values((start * (1 + shrunk)).tolist())
