"""The controller in NumPy: an LSTM that writes a tree, given each node's parent and sibling."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.sampling import Policy
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.layers import Singles

LstmState = tuple[Singles, Singles]  # hidden and cell, each trees × hidden size

# The names that torch gives the parameters, which weights files and run folders hold.
INPUT_WEIGHT, HIDDEN_WEIGHT = "lstm.weight_ih_l0", "lstm.weight_hh_l0"
INPUT_BIAS, HIDDEN_BIAS = "lstm.bias_ih_l0", "lstm.bias_hh_l0"
HEAD_WEIGHT, HEAD_BIAS = "head.weight", "head.bias"

# The gates are input, forget, candidate and output. One `exp` serves all four, at half the cost of
# NumPy's `tanh`: sigmoid(x) = 1/(1 + exp(-x)), and tanh(x) = 2/(1 + exp(-2x)) - 1.
_EXPONENTS = np.array([-1, -1, -2, -1], dtype=np.float32)[:, None, None]


def parameter_shapes(n_tokens: int, hidden_size: int) -> dict[str, tuple[int, ...]]:
    gates = 4 * hidden_size
    return {
        INPUT_WEIGHT: (gates, 2 * (n_tokens + 1)),
        HIDDEN_WEIGHT: (gates, hidden_size),
        INPUT_BIAS: (gates,),
        HIDDEN_BIAS: (gates,),
        HEAD_WEIGHT: (n_tokens, hidden_size),
        HEAD_BIAS: (n_tokens,),
    }


def input_places(parents: Ints, siblings: Ints, n_tokens: int) -> tuple[Ints, Ints]:
    """The places of the two ones in an observation. "Empty" comes first in each half."""
    return parents + 1, siblings + (n_tokens + 2)


class Controller:
    """Its parameters are one vector, so that an optimiser's step is a few operations.

    `encoding` is the encoder's output, with a row for each problem. Without one it starts at zero.
    """

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        alphabet: Alphabet,
        encoding: LstmState | None = None,
    ) -> None:
        self.n_tokens, self.hidden_size = arrays[HEAD_WEIGHT].shape
        self._shapes = parameter_shapes(self.n_tokens, self.hidden_size)
        self.vector = self.joined(arrays)
        self.alphabet = alphabet
        self.encoding = encoding
        blank = np.zeros((1, self.hidden_size), dtype=np.float32)
        self.start = encoding or (blank, blank)

    @staticmethod
    def untrained(alphabet: Alphabet, hidden_size: int, rng: np.random.Generator) -> Controller:
        """Its head is zero, so that it starts out as the prior."""
        shapes = parameter_shapes(len(alphabet.tokens), hidden_size)
        arrays = {n: rng.uniform(-1, 1, shape) * hidden_size**-0.5 for n, shape in shapes.items()}
        arrays[HEAD_WEIGHT][:] = arrays[HEAD_BIAS][:] = 0
        return Controller(arrays, alphabet)

    def joined(self, arrays: Mapping[str, np.ndarray]) -> Singles:
        return np.concatenate([arrays[name].ravel() for name in self._shapes], dtype=np.float32)

    def named(self, vector: Singles) -> dict[str, Singles]:
        """Views of a vector that is laid out like the parameters."""
        arrays, end = {}, 0
        for name, shape in self._shapes.items():
            start, end = end, end + math.prod(shape)
            arrays[name] = vector[start:end].reshape(shape)
        return arrays

    def policy(self, problems: Ints) -> Policy:
        """For `sample_trees`, given the row of `start` that each tree begins in.

        Trees that have seen the same so far share one state, and so one step. The grammar must bar
        the tokens that are not in the alphabet.
        """
        lstm = Lstm(self)
        hidden, cell = self.start
        rows = problems.copy()
        places = self.alphabet.places
        values = self.n_tokens + 1

        def step(trees: Ints, parents: Ints, siblings: Ints) -> Floats:
            nonlocal hidden, cell
            before, parents, siblings = rows[trees], places[parents], places[siblings]
            histories = (before * values + parents) * values + siblings
            _, first, after = np.unique(histories, return_index=True, return_inverse=True)
            rows[trees], before = after, before[first]
            state = hidden.take(before, axis=0), cell.take(before, axis=0)
            hidden, cell = lstm.step(lstm.inputs(parents[first], siblings[first]), state)
            logits = lstm.logits(hidden).astype(np.float64).take(places[:-1], axis=1)
            return logits.take(after, axis=0)

        return step


class Lstm:
    """A controller's present parameters, arranged for stepping. It goes by places, not tokens."""

    def __init__(self, controller: Controller) -> None:
        arrays, size = controller.named(controller.vector), controller.hidden_size

        def by_gate(weight: Singles) -> Singles:
            """Gates × inputs × cells, so that each gate's values are contiguous."""
            return np.multiply(weight.reshape(4, size, -1).mT, _EXPONENTS, order="C")

        # Inputs are one-hot, so their products are looked up. Each of the two brings half the bias.
        bias = (arrays[INPUT_BIAS] + arrays[HIDDEN_BIAS])[:, None] / 2
        self._table = by_gate(arrays[INPUT_WEIGHT] + bias)
        self._recurrent = by_gate(arrays[HIDDEN_WEIGHT])
        self._head, self._head_bias = arrays[HEAD_WEIGHT].T.copy(), arrays[HEAD_BIAS].copy()

    def inputs(self, parents: Ints, siblings: Ints) -> Singles:
        """What these observations add to the gates, with the four gates as a first axis."""
        first, second = input_places(parents, siblings, len(self._head_bias))
        gates = self._table.take(first, axis=1)
        gates += self._table.take(second, axis=1)
        return gates

    def step(self, gates: Singles, state: LstmState) -> LstmState:
        """From `inputs`, which it overwrites with the gates' values."""
        gates += state[0] @ self._recurrent
        with np.errstate(over="ignore"):  # a gate that is shut
            np.exp(gates, out=gates)
        gates += 1
        np.divide(1, gates, out=gates)
        input_gate, forget_gate, candidate, output_gate = gates
        candidate *= 2
        candidate -= 1
        cell = forget_gate * state[1]
        cell += input_gate * candidate
        hidden = np.tanh(cell)
        hidden *= output_gate
        return hidden, cell

    def logits(self, hidden: Singles) -> Singles:
        return hidden @ self._head + self._head_bias
