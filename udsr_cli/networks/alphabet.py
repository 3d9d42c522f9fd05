"""Maps the engine's tokens to a controller's inputs and outputs, which are called places.

The common tokens always have one, and others only if the search uses them. So the rest cost no
time, and stored weights stay valid when the engine gains a token.
"""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import EMPTY, Grammar
from udsr_cli.expression.sampling import Traversals


class Alphabet:
    """`tokens` has the token at each place, and `places` the place of each token, or EMPTY."""

    def __init__(self, grammar: Grammar) -> None:
        n_tokens = len(grammar.logits)
        always = [*op.COMMON, *range(op.CONST, n_tokens)]
        self.tokens = np.array(always + sorted(set(grammar.library.tolist()) - set(always)))
        self.places = np.full(n_tokens + 1, EMPTY)  # one longer, so that EMPTY stays EMPTY
        self.places[self.tokens] = np.arange(len(self.tokens))

    def translated(self, trees: Traversals) -> Traversals:
        """With places instead of tokens."""
        return Traversals(
            self.places[trees.tokens],
            trees.lengths,
            self.places[trees.parents],
            self.places[trees.siblings],
            trees.priors.take(self.tokens, axis=2),
        )
