"""The controller's problems under `generator=paper`: Algorithm 3 of uDSR's appendix.

Trees come from the grammar's priors alone, and their inputs from domains in [-10, 10].
"""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.interpreter import Flags
from udsr_cli.expression.sampling import sample_trees
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.pretrain.problems.trees import (
    MONOMIALS,
    RandomTrees,
    tabulate,
    token_mask,
    uniform_arity,
)

_LARGEST_TARGET = 100.0
_ATTEMPTS_A_ROW = 10


def draw_paper(
    grammar: Grammar, operators: Flags, linear: Flags, rows: int, rng: np.random.Generator
) -> tuple[RandomTrees, Floats, Flags]:
    """The trees, their tables, and which of them pass D.3's rejection rule."""
    count = len(linear)
    available = rng.integers(1, MAX_INPUTS + 1, count)
    logits = uniform_arity(token_mask(operators, linear, available))
    tokens, lengths = sample_trees(grammar, count, rng, lambda k, *_: logits[k])
    highest = np.maximum(tokens.max(axis=1).astype(int) - op.VARIABLE + 1, 1)
    n_inputs = np.where((tokens == op.LINEAR).any(axis=1), available, highest)

    shape = count, len(MONOMIALS)
    slab = (rng.random(shape) < 0.5) & (MONOMIALS.max(axis=1) <= n_inputs[:, None])
    low, high = np.sort(rng.uniform(-10, 10, (2, count, MAX_INPUTS)), axis=0)
    trees = RandomTrees(
        tokens,
        rng.uniform(-5, 5, tokens.shape),
        lengths,
        n_inputs,
        rng.uniform(-10, 10, shape) * slab,
        low,
        high,
        np.zeros(low.shape, dtype=bool),
    )
    return trees, *tabulate(trees, rows, _ATTEMPTS_A_ROW * rows, _LARGEST_TARGET, rng)
