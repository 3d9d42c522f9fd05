"""Genetic programming in compiled kernels: tournament selection, crossover and four mutations.

An operator whose result would break the grammar is undone. Mutations can be guided by the networks'
trees, whose parts are often right where no whole is: these lend subtrees, and set the tokens' odds.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from udsr_cli.expression import operators as op
from udsr_cli.expression.compilation import entry_point, inlined, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar, new_states, obeys
from udsr_cli.expression.interpreter import Ints, Tokens, arity
from udsr_cli.expression.operators import CONST, POW
from udsr_cli.proposers.dsr_gp.population import Population, copy_member
from udsr_cli.proposers.dsr_gp.settings import GpSettings
from udsr_cli.proposers.dsr_gp.streams import Stream, below, new_stream, open_stream, uniform

_POOL = 256  # about so many entries hold the guided odds of the tokens
_UNIFORM = 0.2  # the share of those odds that is even, since a network may be wrong
_BORROWING = 0.6  # the chance that a new subtree is a donor's


class _Operators(NamedTuple):
    """Tokens to draw from, as runs of one array: binary, unary, terminal. Likely ones repeat."""

    pool: Tokens
    unary: int  # where each run starts
    terminal: int
    tournament_size: int
    crossover: float
    mutation: float
    max_depth: int
    donors: Population


class _Grafting(NamedTuple):
    tokens: Tokens  # row 0 is a graft, and row 1 the tree that receives it
    values: Floats
    depths: Ints
    states: Ints
    stream: Stream


class Breeder(NamedTuple):
    grammar: Grammar
    operators: _Operators
    scratch: _Grafting


@inlined
def _subtree_end(tokens: Tokens, root: int) -> int:
    end, dangling = root, 1
    while dangling:
        dangling += arity(tokens[end]) - 1
        end += 1
    return end


@inlined
def _draw(operators: _Operators, first: int, last: int, stream: Stream) -> int:
    return operators.pool[first + below(stream, last - first)]


@inlined
def _tournament(parents: Population, size: int, stream: Stream) -> int:
    winner = below(stream, len(parents.fitness))
    for _ in range(size - 1):
        rival = below(stream, len(parents.fitness))
        winner = rival if parents.fitness[rival] < parents.fitness[winner] else winner
    return winner


@inlined
def _append(
    scratch: _Grafting, row: int, at: int, tokens: Tokens, values: Floats, start: int, stop: int
) -> int:
    for i in range(start, stop):
        scratch.tokens[row, at], scratch.values[row, at] = tokens[i], values[i]
        at += 1
    return at


@kernel
def _graft(
    offspring: Population,
    k: int,
    start: int,
    stop: int,
    grafted: int,
    grammar: Grammar,
    scratch: _Grafting,
) -> None:
    """Put the scratch's graft in the place of tokens `start` to `stop`, if the grammar allows."""
    tokens, values, length = offspring.tokens[k], offspring.values[k], offspring.lengths[k]
    if length - (stop - start) + grafted > grammar.max_length:
        return
    at = _append(scratch, 1, 0, tokens, values, 0, start)
    at = _append(scratch, 1, at, scratch.tokens[0], scratch.values[0], 0, grafted)
    at = _append(scratch, 1, at, tokens, values, stop, length)
    if obeys(grammar, scratch.tokens[1, :at], scratch.states[0], scratch.states[1]):
        for i in range(at):
            tokens[i], values[i] = scratch.tokens[1, i], scratch.values[1, i]
        offspring.lengths[k] = at


@kernel
def _grow(at: int, depth: int, grammar: Grammar, operators: _Operators, scratch: _Grafting) -> int:
    """Append a full random tree of that depth to the graft, and return the graft's length."""
    depths, dangling = scratch.depths, 1
    depths[0] = depth if operators.terminal else 0
    while dangling:
        dangling -= 1
        left = depths[dangling]
        if left > 0:
            token = _draw(operators, 0, operators.terminal, scratch.stream)
        elif left == 0:
            token = _draw(operators, operators.terminal, len(operators.pool), scratch.stream)
        else:
            token = CONST
        scratch.tokens[0, at], scratch.values[0, at] = token, math.nan
        at += 1
        for side in range(arity(token) - 1, -1, -1):
            is_exponent = token == POW and side == 1 and grammar.constant_exponents
            depths[dangling] = -1 if is_exponent else left - 1
            dangling += 1
    return at


@kernel
def _branch(
    at: int, depth: int, grammar: Grammar, operators: _Operators, scratch: _Grafting
) -> int:
    """As `_grow`, or else a donor's subtree of any depth, with its constants."""
    if not (len(operators.donors.lengths) and uniform(scratch.stream) < _BORROWING):
        return _grow(at, depth, grammar, operators, scratch)
    donor = below(scratch.stream, len(operators.donors.lengths))
    tokens, values = operators.donors.tokens[donor], operators.donors.values[donor]
    root = below(scratch.stream, operators.donors.lengths[donor])
    while root and not arity(tokens[root]):  # growing gives terminals enough
        root -= 1
    return _append(scratch, 0, at, tokens, values, root, _subtree_end(tokens, root))


@kernel
def _mutate(
    offspring: Population, k: int, grammar: Grammar, operators: _Operators, scratch: _Grafting
) -> None:
    tokens, values, stream = offspring.tokens[k], offspring.values[k], scratch.stream
    kind, node = below(stream, 4), below(stream, offspring.lengths[k])
    if kind == 3:  # shrinking needs an operator
        while offspring.lengths[k] > 1 and not arity(tokens[node]):
            node = below(stream, offspring.lengths[k])
    stop, zero = _subtree_end(tokens, node), int64(0)
    if kind == 0:  # a new subtree
        grafted = _branch(zero, below(stream, operators.max_depth + 1), grammar, operators, scratch)
    elif kind == 1:  # another token of the same arity
        bounds = len(operators.pool), operators.terminal, operators.unary, zero
        arguments = arity(tokens[node])
        token = _draw(operators, bounds[arguments + 1], bounds[arguments], stream)
        scratch.tokens[0, 0], scratch.values[0, 0] = token, math.nan
        stop, grafted = node + 1, 1
    elif kind == 2 and operators.terminal:  # an operator above the subtree
        token = scratch.tokens[0, 0] = _draw(operators, 0, operators.terminal, stream)
        is_power = token == POW and grammar.constant_exponents
        terminal_first = arity(token) == 2 and not is_power and uniform(stream) < 0.5
        grafted = _branch(zero + 1, zero, grammar, operators, scratch) if terminal_first else 1
        grafted = _append(scratch, 0, grafted, tokens, values, node, stop)
        if is_power:
            grafted = _grow(grafted, zero - 1, grammar, operators, scratch)
        elif arity(token) == 2 and not terminal_first:
            grafted = _branch(grafted, zero, grammar, operators, scratch)
    elif arity(tokens[node]):  # one of its arguments in an operator's place
        child = _subtree_end(tokens, node + 1) if below(stream, arity(tokens[node])) else node + 1
        grafted = _append(scratch, 0, 0, tokens, values, child, _subtree_end(tokens, child))
    else:
        return
    _graft(offspring, k, node, stop, grafted, grammar, scratch)


@entry_point
def breed(
    parents: Population, offspring: Population, start: int, stop: int, seed: int, breeder: Breeder
) -> None:
    grammar, operators, scratch = breeder
    stream = scratch.stream
    for k in range(start, stop):
        # Neighbours draw the same parents and cuts from one stream, and each takes its half.
        open_stream(stream, seed, k - k % 2)
        a = _tournament(parents, operators.tournament_size, stream)
        b = _tournament(parents, operators.tournament_size, stream)
        crossing = uniform(stream) < operators.crossover
        cut_a = 1 + below(stream, parents.lengths[a] - 1)
        cut_b = 1 + below(stream, parents.lengths[b] - 1)
        if k % 2:
            a, b, cut_a, cut_b = b, a, cut_b, cut_a
        copy_member(parents, a, offspring, k)
        if crossing and parents.lengths[a] > 1 and parents.lengths[b] > 1:
            end = _subtree_end(parents.tokens[b], cut_b)
            grafted = _append(scratch, 0, 0, parents.tokens[b], parents.values[b], cut_b, end)
            end = _subtree_end(parents.tokens[a], cut_a)
            _graft(offspring, k, cut_a, end, grafted, grammar, scratch)
        open_stream(stream, seed + 1, k)
        if uniform(stream) < operators.mutation and offspring.lengths[k]:
            _mutate(offspring, k, grammar, operators, scratch)


def make_breeder(grammar: Grammar, settings: GpSettings, donors: Population) -> Breeder:
    """For parents no longer than the grammar allows. Any `donors` must be `within` it."""
    pool = grammar.library
    if len(donors.lengths):
        counts = np.bincount(donors.tokens[donors.filled], minlength=len(grammar.logits))[pool]
        odds = (1 - _UNIFORM) * counts / counts.sum() + _UNIFORM / len(pool)
        pool = pool.repeat(np.ceil(_POOL * odds).astype(int))
    binary, unary, terminals = (
        [token for token in pool.tolist() if op.arity(token) == count] for count in (2, 1, 0)
    )
    operators = _Operators(
        np.array(binary + unary + terminals, dtype=np.int16),
        len(binary),
        len(binary) + len(unary),
        settings.tournament_size,
        float(settings.crossover),
        float(settings.mutation),
        settings.mutation_depth,
        donors,
    )
    width = 2 * grammar.max_length + 2 ** (settings.mutation_depth + 1)
    scratch = _Grafting(
        np.zeros((2, width), dtype=np.int16),
        np.zeros((2, width)),
        np.zeros(width, dtype=np.int64),
        new_states(grammar, 2),
        new_stream(),
    )
    return Breeder(grammar, operators, scratch)
