"""Finding an inner function h: a short sum of terms whose gradient parallels the target's.

Across the target's gradient, the terms' gradients must cancel. That is a linear problem.

Each term is a power product that may carry a sine, cosine, exponential, logarithm or root of one
input.
"""

import itertools
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.proposers.simplify.power_products import power_product
from udsr_cli.proposers.simplify.rounding import (
    is_simple,
    linear_combination,
    round_factors,
    simplest,
)

_FUNCTIONS = (op.SIN, op.COS, op.EXP, op.LOG, op.SQRT)
# A term's gradient must count for this many times less error to be worth one more term.
_GAIN_PER_TERM = 8.0
_GAIN_PER_TOKEN = 1.05
_STEP = 1e-6  # of central differences, as a share of an input's reach


class Inner(NamedTuple):
    formula: Formula
    simple: bool  # whether every coefficient was rounded


def product_terms(X: Floats, inputs: tuple[int, ...], limits: Limits) -> list[Formula]:
    """Power products of the `inputs`, alone or times a function of one more."""
    terms = []
    functions = _functions(inputs, limits)
    for powers in itertools.product((0, 1, 2, -1, -2), repeat=len(inputs)):
        exponents = np.zeros(X.shape[1])
        exponents[list(inputs)] = powers
        degree = np.abs(exponents).sum()
        if 0 < degree <= 4:
            product = power_product(exponents, np.ones(X.shape[1]))
            terms.append(product)
            if degree <= 2:
                terms += [product * f for f in functions if not f.variables & product.variables]
    return terms + functions


def single_terms(inputs: tuple[int, ...], limits: Limits) -> list[Formula]:
    """Powers and functions of one input each."""
    powers = [x if p == 1 else x**p for x in map(variable, inputs) for p in (1, 2, 3, -1, -2)]
    return powers + _functions(inputs, limits)


def find_inner(
    terms: list[Formula],
    most: int,
    X: Floats,
    inputs: tuple[int, ...],
    reach: Floats,
    directions: Floats,
) -> Inner | None:
    """The best sum of at most `most` terms.

    `directions` is the target's gradient by `inputs` on `X`, times each input's `reach` there.
    """
    lengths = np.linalg.norm(directions, axis=1)
    directions = directions / (lengths[:, None] + 1e-300)
    # Where the target is flat, the direction of its gradient is noise.
    trust = np.minimum(lengths / (np.median(lengths) + 1e-300), 1)[:, None]
    slopes = np.array([_scaled_gradient(term, X, inputs, reach) * trust for term in terms])
    sizes = np.sqrt((slopes**2).sum(axis=(1, 2)))
    usable = np.flatnonzero(np.isfinite(sizes) & (sizes > 0))
    if not len(usable):
        return None
    slopes = slopes[usable] / sizes[usable, None, None]
    across = slopes - (slopes * directions).sum(axis=2, keepdims=True) * directions
    whole, crossing = (m.reshape(len(m), -1) @ m.reshape(len(m), -1).T for m in (slopes, across))
    tokens = np.array([len(terms[index].tokens) for index in usable])

    found = []
    for count in range(1, min(most, len(usable)) + 1):
        choices = _choices(crossing, count)
        grid = choices[:, :, None], choices[:, None, :]
        # The least share of the sum's gradient that lies across: a generalised eigenproblem.
        whiten = np.linalg.inv(np.linalg.cholesky(whole[grid] + 1e-10 * np.eye(count)))
        ridged = crossing[grid] + (1e-10 * np.eye(count) if count > 1 else 0)
        shares, vectors = np.linalg.eigh(whiten @ ridged @ whiten.transpose(0, 2, 1))
        errors = np.sqrt(np.abs(shares[:, 0]))
        scores = (errors + 1e-5) * _GAIN_PER_TOKEN ** tokens[choices].sum(axis=1)
        best = scores.argmin()
        weights = whiten[best].T @ vectors[best, :, 0]
        found.append((scores[best] * _GAIN_PER_TERM**count, errors[best], choices[best], weights))
    _, error, chosen, weights = min(found, key=lambda trial: trial[0])

    lead = np.abs(weights).argmax()
    coefficients = weights / sizes[usable[chosen]]
    coefficients /= coefficients[lead]
    deviations = np.abs(coefficients / weights) * 2 * max(error, 1e-6)
    coefficients, costs = simplest(coefficients, deviations, round_factors)
    summands = [terms[index] for index in usable[chosen]]
    formula = linear_combination(zip(coefficients, summands, strict=True))
    if formula.variables != set(inputs):
        return None
    return Inner(formula, is_simple(costs))


def _scaled_gradient(formula: Formula, X: Floats, inputs: tuple[int, ...], reach: Floats) -> Floats:
    """The gradient by `inputs` times their `reach`, on each row, by central differences."""
    directions = np.eye(X.shape[1])[list(inputs), None, :] * reach.T[:, :, None]
    points = np.tile(X, (len(inputs), 1))
    slopes = central_difference(formula.evaluate, points, _STEP, directions.reshape(points.shape))
    return slopes.reshape(len(inputs), -1).T


def _functions(inputs: tuple[int, ...], limits: Limits) -> list[Formula]:
    return [apply(f, variable(i)) for i in inputs for f in _FUNCTIONS if limits.allows(f)]


def _choices(crossing: Floats, count: int) -> np.ndarray:
    """Sets of `count` terms: of the many pairs, only those that come nearest to cancelling."""
    if count != 2:
        return np.array(list(itertools.combinations(range(len(crossing)), count)))
    first, second = np.triu_indices(len(crossing), 1)
    sizes = np.diag(crossing) + 1e-300
    alignment = crossing[first, second] ** 2 / (sizes[first] * sizes[second])
    nearest = np.argsort(-alignment, kind="stable")[:500]
    return np.c_[first[nearest], second[nearest]]
