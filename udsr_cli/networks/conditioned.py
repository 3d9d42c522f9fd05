"""Loads a pre-trained controller, and conditions it on a table (uDSR's appendix D.1)."""

from pathlib import Path

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.controller import (
    HEAD_BIAS,
    HEAD_WEIGHT,
    INPUT_WEIGHT,
    Controller,
    LstmState,
    parameter_shapes,
)
from udsr_cli.networks.encoder import encode
from udsr_cli.networks.encoder_inputs import encoder_inputs, input_order
from udsr_cli.networks.layers import nested
from udsr_cli.networks.settings import MAX_INPUTS, NetworkSettings
from udsr_cli.networks.weights import load_weights, reading


class Pretrained:
    """The encoder and the LSTM of a weights file. `places` has the tokens that it knows."""

    def __init__(self, path: Path) -> None:
        weights = load_weights(path, "controller")
        with reading(path):
            self._settings = NetworkSettings(**weights.config)
            self.places = {name: place for place, name in enumerate(weights.tokens)}
            self._encoder = nested(weights.arrays)["encoder"]
            shapes = parameter_shapes(len(weights.tokens), self._settings.hidden_size)
            self._arrays = {
                name: weights.arrays[f"controller.{name}"].astype(np.float32).reshape(shape)
                for name, shape in shapes.items()
            }
            # Arrays that do not fit together fail here, and not in the midst of a search.
            self._encode(np.ones((1, MAX_INPUTS + 1, self._settings.rows)))

    def controller(self, rows: Rows, grammar: Grammar) -> Controller:
        """Over the grammar's tokens, conditioned on these rows of at most MAX_INPUTS inputs."""
        seen = rows.take(np.arange(self._settings.rows) % len(rows))
        n_inputs = seen.X.shape[1]
        table = np.zeros((1, MAX_INPUTS + 1, len(seen)))
        table[0, :n_inputs], table[0, -1] = seen.X.T, seen.y
        order = input_order(table, np.array([n_inputs]))[0]
        table[0, :-1] = table[0, order]

        alphabet = Alphabet(grammar)
        reordered = np.append(np.arange(op.VARIABLE), op.VARIABLE + np.argsort(order))
        arrays = self._arrays_over(reordered[alphabet.tokens].tolist())
        # Its logits stand in for the uniform-arity prior, which depends on the tokens in use.
        arrays[HEAD_BIAS] -= np.nan_to_num(grammar.logits[alphabet.tokens], neginf=0.0)
        return Controller(arrays, alphabet, self._encode(table))

    def _encode(self, table: Floats) -> LstmState:
        (rows,), (statistics,) = encoder_inputs(table, self._settings)
        return encode(self._encoder, self._settings.heads, rows, statistics)

    def _arrays_over(self, tokens: list[int]) -> dict[str, np.ndarray]:
        """A token that the weights lack starts as the mean of those of its arity."""
        known = {t: self.places[name] for t in tokens if (name := op.token_name(t)) in self.places}
        # The first row and column are for "empty".
        mixture = np.zeros((1 + len(tokens), 1 + len(self.places)), dtype=np.float32)
        mixture[0, 0], outputs = 1, mixture[1:, 1:]
        for row, token in zip(outputs, tokens, strict=True):
            peers = [place for peer, place in known.items() if op.arity(peer) == op.arity(token)]
            places = [known[token]] if token in known else peers
            row[places] = 1 / max(len(places), 1)
        halves = np.split(self._arrays[INPUT_WEIGHT], 2, axis=1)
        return self._arrays | {
            INPUT_WEIGHT: np.hstack([half @ mixture.T for half in halves]),
            HEAD_WEIGHT: outputs @ self._arrays[HEAD_WEIGHT],
            HEAD_BIAS: outputs @ self._arrays[HEAD_BIAS],
        }
