"""The data-conditioned controller (appendix D.1), and how a search takes it over."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import Grammar
from udsr_cli.inference.problem import Rows
from udsr_cli.networks.controller import Controller, State, one_thread
from udsr_cli.networks.encoder import SetEncoder
from udsr_cli.networks.encoder_inputs import encoder_inputs, input_order
from udsr_cli.networks.settings import MAX_INPUTS, NetworkSettings
from udsr_cli.networks.weights import load_weights, reading


class ConditionedController(nn.Module):
    """Its logits stand in for the uniform-arity prior, which depends on the tokens in use."""

    def __init__(self, settings: NetworkSettings, n_tokens: int) -> None:
        super().__init__()
        self.encoder = SetEncoder(settings)
        self.controller = Controller(n_tokens, settings.hidden_size, torch.default_generator)


class Start(NamedTuple):
    """A controller over one search's tokens, and the frozen encoder's output for its problem."""

    controller: Controller
    state: State
    unknown: list[str]  # the search's tokens that the weights lack


class Pretrained:
    def __init__(self, path: Path) -> None:
        weights = load_weights(path, "controller")
        with reading(path), torch.random.fork_rng(devices=[]):
            self._settings = NetworkSettings(**weights.config)
            self._places = {name: place for place, name in enumerate(weights.tokens)}
            self._network = ConditionedController(self._settings, len(weights.tokens))
            weights.load_into(self._network)

    @torch.no_grad()
    def start(self, rows: Rows, grammar: Grammar) -> Start:
        """For rows of at most MAX_INPUTS inputs."""
        seen = rows.take(np.arange(self._settings.rows) % len(rows))
        n_inputs = seen.X.shape[1]
        table = np.zeros((1, MAX_INPUTS + 1, len(seen)))
        table[0, :n_inputs], table[0, -1] = seen.X.T, seen.y
        order = input_order(table, np.array([n_inputs]))[0]
        table[0, :-1] = table[0, order]
        with one_thread():
            state = self._network.encoder(encoder_inputs(table, self._settings))

        tokens = [*range(op.VARIABLE), *(op.VARIABLE + np.argsort(order)[:n_inputs])]
        names = [op.token_name(token) for token in tokens]
        unknown = [names[token] for token in grammar.library if names[token] not in self._places]
        controller = self._controller_over(names)
        prior = np.nan_to_num(grammar.logits, neginf=0.0)
        controller.head.bias.sub_(torch.from_numpy(prior).float())
        return Start(controller, state, unknown)

    def _controller_over(self, names: list[str]) -> Controller:
        """A token that the weights lack starts as the mean of those of its arity."""
        mixture = np.zeros((len(names), len(self._places)), dtype=np.float32)
        for token, name in enumerate(names):
            peers = [other for t, other in enumerate(names) if op.arity(t) == op.arity(token)]
            sources = [name] if name in self._places else peers
            places = [self._places[source] for source in sources if source in self._places]
            mixture[token, places] = 1 / max(len(places), 1)
        outputs, empty = torch.from_numpy(mixture), torch.ones(1, 1)
        inputs = torch.block_diag(empty, outputs, empty, outputs)

        tensors = self._network.controller.state_dict()
        tensors["lstm.weight_ih_l0"] = tensors["lstm.weight_ih_l0"] @ inputs.T
        for name in ("head.weight", "head.bias"):
            tensors[name] = outputs @ tensors[name]
        controller = Controller(len(names), self._settings.hidden_size, torch.Generator())
        controller.load_state_dict(tensors)
        return controller
