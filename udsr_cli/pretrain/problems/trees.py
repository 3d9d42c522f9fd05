"""Batches of trees from the controller's grammar, and the tables that they give."""

from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Flags, Ints, Tokens, evaluate_batch
from udsr_cli.expression.limits import Limits
from udsr_cli.networks.settings import MAX_INPUTS

N_TOKENS = op.VARIABLE + MAX_INPUTS
ARITIES = np.array([op.arity(token) for token in range(N_TOKENS)])
# LINEAR's basis: each monomial is a product of three of 1, x0, x1, ...
MONOMIALS = np.array(list(combinations_with_replacement(range(MAX_INPUTS + 1), 3)))


class RandomTrees(NamedTuple):
    tokens: Tokens
    values: Floats  # the constant at each node
    lengths: Ints
    n_inputs: Ints
    polynomials: Floats  # LINEAR's coefficient for each of MONOMIALS
    low: Floats
    high: Floats
    log_spaced: Flags

    def take(self, index: np.ndarray) -> "RandomTrees":
        return RandomTrees(*(array[index] for array in self))


def full_grammar(settings: GrammarSettings) -> Grammar:
    """The search's grammar over the common tokens. Each problem masks those that it lacks."""
    limits = Limits(frozenset(op.COMMON))
    terminals = op.CONST, op.ONE, op.LINEAR
    return make_grammar(replace(settings, uniform_arity=False), limits, MAX_INPUTS, terminals)


def token_mask(operators: Flags, linear: Flags, n_inputs: Ints) -> Floats:
    """For each problem, 0 for the tokens that it has and -inf for the rest."""
    numbers = np.ones((len(linear), 2), dtype=bool)
    inputs = np.arange(MAX_INPUTS) < n_inputs[:, None]
    return np.where(np.hstack([operators, numbers, linear[:, None], inputs]), 0.0, -np.inf)


def uniform_arity(mask: Floats) -> Floats:
    same_arity = ARITIES[:, None] == ARITIES
    return mask - np.log(np.isfinite(mask).astype(float) @ same_arity)


def tabulate(
    trees: RandomTrees, rows: int, attempts: int, largest: float, rng: np.random.Generator
) -> tuple[Floats, Flags]:
    """Each tree's table, and whether `attempts` points held `rows` with |y| up to `largest`."""
    tables = _draw(trees, rows, rng)
    valid = np.abs(tables[:, -1]) <= largest
    whole = valid.sum(axis=1) == rows
    # A tree with no valid point yet is all but sure to fall short.
    again = np.flatnonzero(~whole & valid.any(axis=1))
    if attempts > rows and len(again):
        more = np.dstack([tables[again], _draw(trees.take(again), attempts - rows, rng)])
        valid = np.abs(more[:, -1]) <= largest
        first = np.argsort(~valid, axis=1, kind="stable")[:, None, :rows]
        tables[again], whole[again] = np.take_along_axis(more, first, 2), valid.sum(axis=1) >= rows
    return tables, whole


def _draw(trees: RandomTrees, rows: int, rng: np.random.Generator) -> Floats:
    """Problems × (inputs, then the target) × rows."""
    count = len(trees.lengths)
    tables = np.zeros((count, MAX_INPUTS + 1, rows))
    used = np.nonzero(np.arange(MAX_INPUTS) < trees.n_inputs[:, None])
    low, high = trees.low[used][:, None], trees.high[used][:, None]
    shares, spaced = rng.random((len(low), rows)), trees.log_spaced[used]
    points = low + (high - low) * shares
    points[spaced] = low[spaced] * np.exp(np.log(high[spaced] / low[spaced]) * shares[spaced])
    tables[used] = points

    # LINEAR becomes one more input, which borrows the target's place.
    linear = np.flatnonzero((trees.tokens == op.LINEAR).any(axis=1))
    for k in linear:
        terms = np.flatnonzero(trees.polynomials[k])
        factors = np.vstack([np.ones(rows), tables[k, :-1]])[MONOMIALS[terms]]
        tables[k, -1] = trees.polynomials[k, terms] @ factors.prod(axis=1)
    # The tables are stacked into one, so that a single call evaluates each tree on its own inputs.
    tokens = np.where(trees.tokens == op.LINEAR, N_TOKENS, trees.tokens)
    offsets = (MAX_INPUTS + 1) * np.arange(count)[:, None]
    tokens = (tokens + offsets * (tokens >= op.VARIABLE)).astype(np.int16)
    tables[:, -1] = evaluate_batch(tokens, trees.values, trees.lengths, tables.reshape(-1, rows))
    return tables
