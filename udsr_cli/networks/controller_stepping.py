"""The pre-trained LSTM controller as a `SequenceModel`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.sampling import trace_prefixes
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.controller import Lstm, LstmState
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.networks.weights import shared


class _ControllerState(NamedTuple):
    lstm: Lstm
    places: Ints
    grammar: Grammar
    tokens: tuple[int, ...]
    memory: LstmState
    logits: Floats = np.empty(0)

    def after(self, tokens: tuple[int, ...]) -> "_ControllerState":
        """`tokens` are its own and one more, or none for the first step."""
        lstm, places, trace = self.lstm, self.places, trace_prefixes(self.grammar, [tokens])
        inputs = lstm.inputs(places[trace.parents[:, -1]], places[trace.siblings[:, -1]])
        memory = lstm.step(inputs, self.memory)
        logits = lstm.logits(memory[0])[0, places[:-1]] + trace.priors[0, -1]
        return self._replace(tokens=tokens, memory=memory, logits=logits)


class ControllerModel:
    max_inputs = MAX_INPUTS
    max_length = GrammarSettings.max_length

    def __init__(self, path: Path) -> None:
        self._pretrained = shared(Pretrained, path)

    def start(self, rows: Rows, grammar: Grammar) -> _ControllerState:
        # The controller learnt its logits as an addition to the prior on length.
        grammar = grammar._replace(soft_length_weight=0.5 / GrammarSettings.soft_length_variance)
        controller = self._pretrained.controller(rows, grammar)
        places = controller.alphabet.places
        return _ControllerState(Lstm(controller), places, grammar, (), controller.start).after(())

    def advance(
        self, states: Sequence[_ControllerState], tokens: Sequence[int]
    ) -> list[_ControllerState]:
        return [s.after((*s.tokens, token)) for s, token in zip(states, tokens, strict=True)]

    def formula(self, state: _ControllerState, last: int) -> None:
        return None
