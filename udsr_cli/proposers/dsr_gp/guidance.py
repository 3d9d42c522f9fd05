"""What the networks have written for a problem, as GP's guide.

A network writes a thousand trees a second, and GP a hundred times as many. So the networks' trees
start GP's rounds, lend their subtrees to its mutations, and set the odds of the tokens that those
draw. Their parts are often right where no whole is.
"""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.proposers.dsr_gp.population import Population

_UNIFORM = 0.2  # of the odds, since a network may be wrong


class Guide(NamedTuple):
    donors: Population
    odds: Floats  # of each token, summing to 1


def guide_of(trees: Population, grammar: Grammar) -> Guide:
    """`trees` must be `within` the grammar."""
    counts = np.bincount(trees.tokens[_places(trees)], minlength=len(grammar.logits))
    odds = (1 - _UNIFORM) * counts / max(counts.sum(), 1)
    odds[grammar.library] += _UNIFORM / len(grammar.library)
    return Guide(trees, odds / odds.sum())


def within(trees: Population, grammar: Grammar) -> Population:
    """Those that are short enough for a narrowed grammar, and have none but its tokens."""
    foreign = _places(trees) & np.isneginf(grammar.logits)[trees.tokens]
    fits = (trees.lengths > 0) & (trees.lengths <= grammar.max_length)
    return trees.take(np.flatnonzero(fits & ~foreign.any(axis=1)))


def _places(trees: Population) -> np.ndarray:
    return np.arange(trees.tokens.shape[1]) < trees.lengths[:, None]
