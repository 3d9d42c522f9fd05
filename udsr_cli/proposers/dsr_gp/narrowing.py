"""A smaller grammar for one round.

With every token and the full length to hand, GP soon fits a long series and stays with it. A round
that must do without, say, sines and within twelve tokens searches a small space well.
"""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import EMPTY, Grammar
from udsr_cli.proposers.dsr_gp.population import Population

_FAMILIES = (
    (op.SIN, op.COS, op.TAN),
    (op.ASIN, op.ACOS, op.ATAN),
    (op.EXP, op.TANH),
    (op.LOG,),
    (op.SQRT, op.ABS),
    (op.POW,),
    (op.LINEAR,),
)
_SHORTEST_LIMIT = 9  # tokens, and one more for each input


def narrowed(grammar: Grammar, chance: float, rng: np.random.Generator) -> Grammar:
    """Without each family of tokens by that chance, and with a random limit on length."""
    if not chance:
        return grammar
    left_out = [token for family in _FAMILIES if rng.random() < chance for token in family]
    logits = grammar.logits.copy()
    logits[left_out] = -np.inf
    barred_child = grammar.barred_child.copy()
    if rng.random() < chance:  # a single term
        barred_child[EMPTY] = 1 << op.ADD | 1 << op.SUB | 1 << op.NEG
    inputs = min(len(logits) - op.VARIABLE, 6)
    needed = max(
        _SHORTEST_LIMIT + inputs, grammar.min_length, 2 * int(np.count_nonzero(grammar.input_bits))
    )
    return grammar._replace(
        library=np.setdiff1d(grammar.library, left_out).astype(np.int16),
        logits=logits,
        barred_child=barred_child,
        max_length=int(rng.integers(min(needed, grammar.max_length), grammar.max_length + 1)),
    )


def within(trees: Population, grammar: Grammar) -> Population:
    """Those that are short enough for a narrowed grammar, and have none but its tokens."""
    foreign = trees.filled & np.isneginf(grammar.logits)[trees.tokens]
    fits = (trees.lengths > 0) & (trees.lengths <= grammar.max_length)
    return trees.take(fits & ~foreign.any(axis=1))
