"""Monte Carlo tree search over tokens (section 3.2 of the paper), on several bags in step.

The paper's search takes the best of three greedy rollouts at each token, so it stays near the
likeliest sequence, which for a small model is seldom the right one. With `opening` it starts from
the best of a sample, and tries each place of that in turn. The paper's baselines, beam search and
sampling, get no feedback from the fit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from udsr_cli.proposers.decoding.sequences import (
    DecodingContext,
    Prefix,
    Sequences,
    Strategy,
    is_whole,
)
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.decoding.splicing import splice


@dataclass(eq=False)
class _SearchNode:
    prefix: Prefix
    value: float = -math.inf  # Q: the highest reward of any sequence through it
    visits: int = 0
    children: list[_SearchNode] = field(default_factory=list)
    untried: list[int] | None = None  # the rest of its top k tokens, once they are known
    best: Prefix = ()  # the sequence that has its value

    def note(self, value: float, sequence: Prefix) -> None:
        if value > self.value:
            self.value, self.best = value, sequence

    def select(self, beta: float) -> list[_SearchNode]:
        """The path by UCT to a node that is not fully expanded, or that ends a sequence."""
        path = [node := self]
        while node.children and not node.untried:
            log_visits = math.log(node.visits)
            scores = [c.value + beta * math.sqrt(log_visits / c.visits) for c in node.children]
            path.append(node := node.children[scores.index(max(scores))])
        return path


def mcts(
    sequences: Sequences, contexts: Sequence[DecodingContext], settings: TpsrSettings
) -> Strategy:
    roots = {context: _SearchNode(()) for context in contexts}
    opening = settings.opening if settings.k > 1 else 0
    rng = np.random.default_rng([context.seed for context in contexts])
    for context, whole in (yield from sequences.sample(contexts, opening, rng)):
        roots[context].note((yield context, whole), whole)
    left = dict.fromkeys(contexts, settings.rollouts)
    while roots:
        paths = {context: root.select(settings.beta) for context, root in roots.items()}
        fresh = [
            (context, path[-1])
            for context, path in paths.items()
            if path[-1].untried is None and not is_whole(path[-1].prefix)
        ]
        ranked = sequences.choices([(context, node.prefix) for context, node in fresh])
        for (_, node), choices in zip(fresh, ranked, strict=True):
            likely = np.exp(choices.log_p[1:]) >= settings.min_probability
            tokens = list(compress(choices.tokens, [True, *likely]))
            if opening and node.best:
                tokens.insert(0, node.best[len(node.prefix)])
            node.untried = list(dict.fromkeys(tokens))[: settings.k]

        rollouts = [
            (context, longer)
            for context, path in paths.items()
            for longer in _expanded(path, left[context])
        ]
        requests = [(context, path[-1].prefix) for context, path in rollouts]
        if opening and settings.beam == 1:
            bests = [path[-2].best if len(path) > 1 else () for _, path in rollouts]
            completions = yield from splice(sequences, requests, bests)
        else:
            completions = yield from sequences.complete(requests, settings.beam)
        for (context, path), wholes in zip(rollouts, completions, strict=True):
            for whole in wholes:
                value = yield context, whole
                for node in path:
                    node.note(value, whole)
            for node in path:
                node.visits += 1
            left[context] -= 1

        for context in [context for context in roots if not left[context]]:
            # The best child becomes the root, and keeps its subtree.
            best = max(roots[context].children, key=lambda child: child.value, default=None)
            if best is None or is_whole(best.prefix):
                del roots[context]
            else:
                roots[context], left[context] = best, settings.rollouts


def _expanded(path: list[_SearchNode], rollouts: int) -> list[list[_SearchNode]]:
    """The path to each new child, or the path itself where it can go no further."""
    node = path[-1]
    if not node.untried:
        return [path]
    # No reward can turn selection away from the root's untried tokens, so they go in one batch.
    count = rollouts if len(path) == 1 else 1
    children = [_SearchNode((*node.prefix, token)) for token in node.untried[:count]]
    node.children += children
    del node.untried[:count]
    return [[*path, child] for child in children]


def beam_search(sequences: Sequences, contexts: Sequence[DecodingContext], count: int) -> Strategy:
    beams = yield from sequences.complete([(context, ()) for context in contexts], count)
    for rank in range(count):  # so that a budget cuts off the least likely
        for context, beam in zip(contexts, beams, strict=True):
            if rank < len(beam):
                yield context, beam[rank]


def sampling(
    sequences: Sequences, contexts: Sequence[DecodingContext], count: int, rng: np.random.Generator
) -> Strategy:
    for request in (yield from sequences.sample(contexts, count, rng)):  # noqa: UP028
        yield request  # since a list cannot be sent rewards
