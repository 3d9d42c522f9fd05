"""Symmetries: changes of the inputs that leave the target alone, or only rescale it.

Each removes an input and keeps the real target, so its sub-problem is as exact as the table.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.proposers.simplify.null_space import dependences
from udsr_cli.proposers.simplify.power_products import simplest_forms
from udsr_cli.proposers.simplify.proposal import ONE, Proposal, first_of, reduction
from udsr_cli.proposers.simplify.rounding import linear_combination, round_factors, small_fractions
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate

# Every choice of pivots is tried, which takes too long beyond this.
_MAX_NULL_SPACE_INPUTS = 12
_IDLE_SLACK = 30.0  # an irrelevant input's effect is below so many times the surrogate's error,
_IDLE_GAP = 4.0  # and so many times weaker than any relevant one
_PAIR_SCALE = 1.2  # by which a ratio or a product is tested


def irrelevant_inputs(fitted: FittedSurrogate) -> Iterator[Proposal | None]:
    """Drop the inputs whose effect is far below the others', and near the surrogate's error."""
    effects = np.array([fitted.effect(index) for index in range(fitted.problem.n_inputs)])
    order = np.argsort(-effects, kind="stable")
    for kept in range(1, len(order)):
        weakest, strongest_idle = effects[order[kept - 1]], effects[order[kept]]
        if strongest_idle < min(max(_IDLE_SLACK * fitted.error, 1e-7), weakest / _IDLE_GAP):
            inputs = [variable(index) for index in sorted(order[:kept])]
            error = math.hypot(fitted.error, strongest_idle)
            yield reduction(fitted.problem, "irrelevant_inputs", inputs, error=error)


def scaling(fitted: FittedSurrogate) -> Iterator[Proposal | None]:
    """y = power product × g(power products): dimensional analysis with no units given.

    Each symmetry is a vector a with Σ aᵢ·xᵢ·∂f/∂xᵢ = k·f on every row.
    """
    values, gradients = fitted.slopes
    X = fitted.X
    if X.shape[1] > _MAX_NULL_SPACE_INPUTS:
        return
    signed_spreads = X.std(axis=0) / np.sqrt(np.mean(X**2, axis=0) + 1e-300)
    spreads = np.where(fitted.log_spreads > 0, fitted.log_spreads, signed_spreads) + 1e-12
    columns = np.c_[values, gradients * X]
    for found in dependences(columns, np.r_[1, spreads], fitted.error, small_fractions, forced=1):
        exponents = found.entries[:, 1:]
        forms = simplest_forms(exponents[0], exponents[1:], fitted.problem.train)
        inexact, error = not found.simple, math.hypot(fitted.error, found.residual)
        yield first_of(
            reduction(fitted.problem, "scaling", form.groups, form.prefactor, inexact, error)
            for form in forms
        )


def translation(fitted: FittedSurrogate) -> Iterator[Proposal | None]:
    """y = g(sums of inputs). Each symmetry is a vector a with Σ aᵢ·∂f/∂xᵢ = 0 on every row."""
    spreads = np.median(fitted.reach(fitted.X), axis=0)
    if len(spreads) > _MAX_NULL_SPACE_INPUTS:
        return
    spreads = np.where(spreads > 0, spreads, 1e-12)
    for found in dependences(fitted.slopes[1], spreads, fitted.error, round_factors):
        if (np.count_nonzero(found.entries, axis=1) > 1).any():
            inputs = [_linear_sum(row, fitted.X) for row in found.entries]
            error = math.hypot(fitted.error, found.residual)
            yield reduction(fitted.problem, "translation", inputs, ONE, not found.simple, error)


def pair_symmetry(fitted: FittedSurrogate) -> Iterator[Proposal | None]:
    """AI Feynman's four: the pair likeliest to enter as a difference, sum, ratio or product."""
    X = fitted.held.X
    trials = []
    for i, j in itertools.combinations(range(X.shape[1]), 2):
        a, b, shift = X[:, i], X[:, j], min(X[:, i].std(), X[:, j].std()) / 2
        for merged, pair in (
            (variable(i) - variable(j), (a + shift, b + shift)),
            (variable(i) + variable(j), (a + shift, b - shift)),
            (variable(i) / variable(j), (a * _PAIR_SCALE, b * _PAIR_SCALE)),
            (variable(i) * variable(j), (a * _PAIR_SCALE, b / _PAIR_SCALE)),
        ):
            moved = X.copy()
            moved[:, i], moved[:, j] = pair
            inside = fitted.covers(moved)
            if shift > 0 and inside.mean() > 0.1:
                error = fitted.error_of(fitted.surrogate.predict(moved[inside]), inside)
                trials.append((error, merged))
    if trials:
        error, merged = min(trials, key=lambda trial: trial[0])
        others = [variable(k) for k in range(X.shape[1]) if k not in merged.variables]
        yield reduction(fitted.problem, "pair_symmetry", [merged, *others], error=error)


def _linear_sum(coefficients: Floats, X: Floats) -> Formula:
    """With the sign that makes it mostly positive, so that later steps can take its logarithm."""
    if np.count_nonzero(coefficients) > 1 and np.mean(X @ coefficients < 0) > 0.75:
        coefficients = -coefficients
    positive_first = np.argsort(coefficients < 0, kind="stable")
    return linear_combination((coefficients[i], variable(i)) for i in positive_first)
