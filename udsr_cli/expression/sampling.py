"""Drawing trees from the grammar, token by token, under an optional model's logits."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numba import int64

from udsr_cli.expression import grammar as rules
from udsr_cli.expression.compilation import entry_point
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import EMPTY, Grammar
from udsr_cli.expression.interpreter import Ints, Tokens
from udsr_cli.expression.operators import VARIABLE

_ENDED = -2  # in the place of the next parent


class Policy(Protocol):
    def __call__(self, trees: Ints, parents: Ints, siblings: Ints) -> Floats:
        """Logits (trees × tokens) for the next slot of the unfinished trees of these numbers."""


class Traversals(NamedTuple):
    """Trees as the sampler saw them, step by step. Steps beyond a tree's length are padding."""

    tokens: Tokens
    lengths: Ints
    parents: Ints
    siblings: Ints
    priors: Floats  # trees × steps × tokens


@entry_point
def _draw(
    grammar: Grammar,
    states: Ints,
    trees: Ints,
    logits: Floats,
    uniforms: Floats,
    weights: Floats,
    tokens: Tokens,
    lengths: Ints,
    parents: Ints,
    siblings: Ints,
) -> None:
    for row, tree in enumerate(trees):
        state = states[tree]
        rules.next_token_prior(grammar, state, weights)
        highest = -math.inf
        for entry in grammar.library:
            weights[entry] += logits[row, entry]
            highest = max(highest, weights[entry])
        total = 0.0
        for entry in grammar.library:
            weights[entry] = math.exp(weights[entry] - highest)
            total += weights[entry]
        token, remaining = EMPTY, uniforms[row] * total
        for entry in grammar.library:
            if weights[entry] > 0 and remaining >= 0:
                token, remaining = entry, remaining - weights[entry]
        if token == EMPTY:
            lengths[tree], parents[tree] = 0, _ENDED
            continue
        tokens[tree, lengths[tree]] = token
        lengths[tree] += 1
        rules.advance(grammar, state, token)
        if rules.is_complete(state):
            parents[tree] = _ENDED
        else:
            parents[tree], siblings[tree] = rules.observe(state)


def sample_trees(
    grammar: Grammar, count: int, rng: np.random.Generator, policy: Policy | None = None
) -> tuple[Tokens, Ints]:
    """Tokens and lengths. A length is 0 where the constraints together left no token to draw."""
    states = rules.new_states(grammar, count)
    tokens = np.zeros((count, grammar.max_length), dtype=np.int16)
    lengths = np.zeros(count, dtype=np.int64)
    parents, siblings = np.full((2, count), EMPTY)
    weights = np.zeros(len(grammar.logits))
    while len(trees := np.flatnonzero(parents != _ENDED)):
        if policy is None:
            logits = np.zeros((len(trees), len(weights)))
        else:
            logits = policy(trees, parents[trees], siblings[trees])
        uniforms = rng.random(len(trees))
        _draw(grammar, states, trees, logits, uniforms, weights, tokens, lengths, parents, siblings)
    return tokens, lengths


@entry_point
def _replay(grammar: Grammar, states: Ints, trace: Traversals) -> None:
    for tree, state in enumerate(states):
        for step in range(trace.lengths[tree]):
            trace.parents[tree, step], trace.siblings[tree, step] = rules.observe(state)
            rules.next_token_prior(grammar, state, trace.priors[tree, step])
            rules.advance(grammar, state, int64(trace.tokens[tree, step]))


def trace_trees(grammar: Grammar, tokens: Tokens, lengths: Ints) -> Traversals:
    """For trees that obey the grammar."""
    shape = len(lengths), int(lengths.max())
    trace = Traversals(
        np.ascontiguousarray(tokens[:, : shape[1]]),
        lengths,
        np.full(shape, EMPTY),
        np.full(shape, EMPTY),
        np.zeros((*shape, len(grammar.logits))),
    )
    _replay(grammar, rules.new_states(grammar, len(lengths)), trace)
    return trace


def trace_prefixes(grammar: Grammar, prefixes: Sequence[tuple[int, ...]]) -> Traversals:
    """For unfinished trees. The last step of each is that of its next token."""
    lengths = np.array([len(prefix) + 1 for prefix in prefixes])
    width = int(lengths.max())
    tokens = np.array([p + (VARIABLE,) * (width - len(p)) for p in prefixes], dtype=np.int16)
    return trace_trees(grammar, tokens, lengths)


@entry_point
def _obeys(grammar: Grammar, tokens: Tokens, states: Ints) -> bool:
    return rules.obeys(grammar, tokens, states[0], states[1])


class GrammarCheck:
    """Whether the sampler could have drawn a tree."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._library = frozenset(grammar.library.tolist())
        self._states = rules.new_states(grammar, 2)

    def __call__(self, tokens: list[int] | tuple[int, ...]) -> bool:
        known = self._library.issuperset(tokens)
        return known and _obeys(self._grammar, np.array(tokens, dtype=np.int16), self._states)
