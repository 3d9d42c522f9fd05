"""The data-conditioned controller (appendix D.1), and how a search takes it over."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import Grammar
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.controller import (
    HEAD_BIAS,
    HEAD_WEIGHT,
    INPUT_WEIGHT,
    Controller,
    State,
    parameter_shapes,
)
from udsr_cli.networks.encoder import SetEncoder
from udsr_cli.networks.encoder_inputs import encoder_inputs, input_order
from udsr_cli.networks.layers import Parameters
from udsr_cli.networks.settings import MAX_INPUTS, NetworkSettings
from udsr_cli.networks.weights import load_weights, reading


class Start(NamedTuple):
    """A controller over one search's tokens, and the frozen encoder's output for its problem."""

    controller: Controller
    state: State
    unknown: list[str]  # the search's tokens that the weights lack


class Pretrained:
    def __init__(self, path: Path) -> None:
        weights = load_weights(path, "controller")
        with reading(path):
            self._settings = NetworkSettings(**weights.config)
            self._places = {name: place for place, name in enumerate(weights.tokens)}
            source = Parameters(weights.arrays)
            self._encoder = SetEncoder(source, self._settings)
            shapes = parameter_shapes(len(weights.tokens), self._settings.hidden_size)
            self._arrays = {n: source.take(f"controller.{n}", *shapes[n]) for n in shapes}
            source.require_all_taken()

    def start(self, rows: Rows, grammar: Grammar) -> Start:
        """For rows of at most MAX_INPUTS inputs."""
        seen = rows.take(np.arange(self._settings.rows) % len(rows))
        n_inputs = seen.X.shape[1]
        table = np.zeros((1, MAX_INPUTS + 1, len(seen)))
        table[0, :n_inputs], table[0, -1] = seen.X.T, seen.y
        order = input_order(table, np.array([n_inputs]))[0]
        table[0, :-1] = table[0, order]
        inputs = encoder_inputs(table, self._settings)
        state = self._encoder(inputs.rows[0], inputs.statistics[0])

        tokens = [*range(op.VARIABLE), *(op.VARIABLE + np.argsort(order)[:n_inputs])]
        names = [op.token_name(token) for token in tokens]
        unknown = [names[token] for token in grammar.library if names[token] not in self._places]
        # Its logits stand in for the uniform-arity prior, which depends on the tokens in use.
        arrays = self._arrays_over(names)
        arrays[HEAD_BIAS] -= np.nan_to_num(grammar.logits, neginf=0.0)
        return Start(Controller(arrays), state, unknown)

    def _arrays_over(self, names: list[str]) -> dict[str, np.ndarray]:
        """A token that the weights lack starts as the mean of those of its arity."""
        # The first row and column are for "empty".
        mixture = np.zeros((1 + len(names), 1 + len(self._places)), dtype=np.float32)
        mixture[0, 0], outputs = 1, mixture[1:, 1:]
        for token, name in enumerate(names):
            peers = (other for t, other in enumerate(names) if op.arity(t) == op.arity(token))
            sources = [name] if name in self._places else peers
            places = [self._places[source] for source in sources if source in self._places]
            outputs[token, places] = 1 / max(len(places), 1)
        halves = np.split(self._arrays[INPUT_WEIGHT], 2, axis=1)
        return self._arrays | {
            INPUT_WEIGHT: np.hstack([half @ mixture.T for half in halves]),
            HEAD_WEIGHT: outputs @ self._arrays[HEAD_WEIGHT],
            HEAD_BIAS: outputs @ self._arrays[HEAD_BIAS],
        }
