"""The tokens that a controller has a place for: the common ones, and those that a search adds.

So the other tokens cost it no time, and what it stores does not change when there are more.
"""

from collections.abc import Iterable

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import EMPTY
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.sampling import Policy, Trace
from udsr_cli.networks.controller import HEAD_BIAS, HEAD_WEIGHT, INPUT_WEIGHT, Controller


class Alphabet:
    def __init__(self, n_tokens: int, in_use: Iterable[int] = ()) -> None:
        added = sorted(set(map(int, in_use)) - {*op.COMMON, *range(op.CONST, n_tokens)})
        self.tokens = np.array([*op.COMMON, *range(op.CONST, n_tokens), *added])
        self._n_tokens = n_tokens
        # One longer, so that EMPTY stays EMPTY.
        self.places = np.full(n_tokens + 1, EMPTY)
        self.places[self.tokens] = np.arange(len(self.tokens))

    def tokens_at(self, places: np.ndarray) -> np.ndarray:
        """EMPTY for a place that there is not."""
        known = (places >= 0) & (places < len(self.tokens))
        return np.where(known, self.tokens[places * known], EMPTY)

    def narrowed(self, controller: Controller) -> Controller:
        """From a controller over all tokens."""
        arrays, seen = controller.named(controller.vector), np.append(0, self.tokens + 1)
        arrays[INPUT_WEIGHT] = arrays[INPUT_WEIGHT][:, np.append(seen, seen + self._n_tokens + 1)]
        return Controller(arrays | {n: arrays[n][self.tokens] for n in (HEAD_WEIGHT, HEAD_BIAS)})

    def trace(self, trace: Trace) -> Trace:
        return Trace(
            self.places[trace.tokens].astype(np.int16),
            trace.lengths,
            self.places[trace.parents],
            self.places[trace.siblings],
            trace.priors.take(self.tokens, axis=2),
        )

    def policy(self, own: Policy) -> Policy:
        """Over all tokens, from one over the places. The grammar must bar those that have none."""

        def step(trees: Ints, parents: Ints, siblings: Ints) -> Floats:
            logits = own(trees, self.places[parents], self.places[siblings])
            return logits.take(self.places[:-1], axis=1)

        return step
