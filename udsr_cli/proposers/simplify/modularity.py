"""Modularity: several inputs act only through one inner function, y = g(h(u), v).

AI Feynman 2.0 calls that compositionality if u is all the inputs, generalised symmetry if it is
some, and generalised additivity if h is a sum of a function of each of two.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.roots import solve_rows
from udsr_cli.proposers.simplify.inner_function import find_inner, product_terms, single_terms
from udsr_cli.proposers.simplify.proposal import Proposal, reduction
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate

_MAX_INNER_INPUTS = 4
_MAX_SUBSETS = 170
_SUBSETS_SEARCHED = 4  # for an inner function
_ANCHORS = 12  # values of the inner inputs
_DRAWS = 5  # of the other inputs, for each
_SEARCH_ROWS = 120
# The most that a gradient's direction may vary (as a squared sine) and still be searched for.
_MAX_WANDER = 1e-2
_MAX_ADDITIVITY_SCORE = 0.1


def compositionality(fitted: FittedSurrogate, limits: Limits) -> Iterator[Proposal | None]:
    inputs = tuple(range(fitted.problem.n_inputs))
    if len(inputs) <= _MAX_INNER_INPUTS:
        yield _merge(fitted, "compositionality", inputs, product_terms(fitted.X, inputs, limits), 2)


def generalized_symmetry(
    fitted: FittedSurrogate, limits: Limits, rng: np.random.Generator
) -> Iterator[Proposal | None]:
    """Search the subsets u whose gradient, as a direction, depends least on the other inputs."""
    count = fitted.problem.n_inputs
    sizes = range(2, min(count - 1, _MAX_INNER_INPUTS) + 1)
    subsets = itertools.chain(*(itertools.combinations(range(count), size) for size in sizes))
    wander = {u: _wander(fitted, u, rng) for u in itertools.islice(subsets, _MAX_SUBSETS)}
    steady = [u for u in wander if wander[u] < _MAX_WANDER]
    for inputs in sorted(steady, key=lambda u: wander[u] * 2 ** len(u))[:_SUBSETS_SEARCHED]:
        terms = product_terms(fitted.X, inputs, limits)
        yield _merge(fitted, "generalized_symmetry", inputs, terms, 2)


def generalized_additivity(fitted: FittedSurrogate, limits: Limits) -> Iterator[Proposal | None]:
    """y = F(g(x₁) + h(x₂)), where log|∂₁f/∂₂f| = log|g′| − log|h′| separates into a sum."""
    if fitted.problem.n_inputs != 2:
        return
    here, there = np.array_split(fitted.X[: len(fitted.X) // 2 * 2], 2)
    corners = here, there, np.c_[here[:, 0], there[:, 1]], np.c_[there[:, 0], here[:, 1]]
    a, b, c, d = (np.log(np.abs(np.divide(*fitted.surrogate.gradient(X).T))) for X in corners)
    mixed, plain = (a + b - c - d) ** 2, (a - c) ** 2 + (a - d) ** 2
    if np.median(np.nan_to_num(mixed / (mixed + plain), nan=1)) < _MAX_ADDITIVITY_SCORE**2:
        yield _merge(fitted, "generalized_additivity", (0, 1), single_terms((0, 1), limits), 4)


def _wander(fitted: FittedSurrogate, inputs: tuple[int, ...], rng: np.random.Generator) -> float:
    """How far the gradient by `inputs` turns when only the other inputs change."""
    X = fitted.X
    points = X[rng.integers(len(X), size=(_ANCHORS, _DRAWS))]
    points[:, :, inputs] = points[:, :1, inputs]
    rows = points.reshape(-1, X.shape[1])
    gradients = fitted.surrogate.gradient(rows) * fitted.reach(rows)
    directions = gradients[:, inputs].reshape(_ANCHORS, _DRAWS, -1)
    directions = np.nan_to_num(directions / np.linalg.norm(directions, axis=2, keepdims=True))
    largest = np.linalg.eigvalsh(directions.transpose(0, 2, 1) @ directions / _DRAWS)[:, -1]
    return max(float(np.median(1 - largest)), 1e-10)


def _merge(
    fitted: FittedSurrogate, test: str, inputs: tuple[int, ...], terms: list[Formula], most: int
) -> Proposal | None:
    values, gradients = fitted.slopes
    # The rows that the surrogate fits best have kept the most weight.
    reach = fitted.reach(fitted.X)
    directions = gradients * reach
    weights = np.hypot(values, np.linalg.norm(directions, axis=1))
    rows = np.flatnonzero(weights >= np.median(weights))[:_SEARCH_ROWS]
    block = np.ix_(rows, np.array(inputs))
    inner = find_inner(terms, most, fitted.X[rows], inputs, reach[block], directions[block])
    if inner is None:
        return None
    others = [variable(i) for i in range(fitted.problem.n_inputs) if i not in inputs]
    error = _level_set_error(fitted, inner.formula, inputs)
    merged = [inner.formula, *others]
    return reduction(fitted.problem, test, merged, approximate=not inner.simple, error=error)


def _level_set_error(fitted: FittedSurrogate, h: Formula, inputs: tuple[int, ...]) -> float:
    """The error of predicting each held-out row from another point with the same h."""
    X = fitted.held.X
    moved: Floats = X.copy()
    moved[:, inputs] = np.roll(X[:, inputs], 1, axis=0)
    reach = fitted.reach(moved)[:, inputs]
    known = np.hstack([moved, reach])
    shifted = list(map(variable, range(X.shape[1])))
    for k, i in enumerate(inputs):  # by a multiple of its reach
        shifted[i] += variable(X.shape[1] + k) * variable(known.shape[1] + k)
    shifts, is_level = solve_rows(h.substitute(shifted), known, len(inputs), h.evaluate(X))
    moved[:, inputs] += shifts * reach
    inside = is_level & fitted.covers(moved)
    if inside.mean() < 0.1:
        return np.inf
    return fitted.error_of(fitted.surrogate.predict(moved[inside]), inside)
