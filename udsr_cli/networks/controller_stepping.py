"""The pre-trained LSTM controller as a `SequenceModel`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.sampling import trace_prefix
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.controller import Lstm, State
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.networks.weights import shared


class _State(NamedTuple):
    lstm: Lstm
    grammar: Grammar
    tokens: tuple[int, ...]
    memory: State
    logits: Floats


class ControllerModel:
    max_inputs = MAX_INPUTS
    max_length = GrammarSettings.max_length

    def __init__(self, path: Path) -> None:
        self._pretrained = shared(Pretrained, path)

    def start(self, rows: Rows, grammar: Grammar) -> _State:
        # The controller learnt its logits as an addition to the prior on length.
        grammar = grammar._replace(soft_length_weight=0.5 / GrammarSettings.soft_length_variance)
        start = self._pretrained.start(rows, grammar)
        return _step(Lstm(start.controller), grammar, (), start.state)

    def advance(self, states: Sequence[_State], tokens: Sequence[int]) -> list[_State]:
        return [
            _step(state.lstm, state.grammar, (*state.tokens, token), state.memory)
            for state, token in zip(states, tokens, strict=True)
        ]

    def formula(self, state: _State, last: int) -> None:
        return None


def _step(lstm: Lstm, grammar: Grammar, tokens: tuple[int, ...], memory: State) -> _State:
    trace = trace_prefix(grammar, tokens)
    after = lstm.step(lstm.inputs(trace.parents[:, -1], trace.siblings[:, -1]), memory)
    return _State(lstm, grammar, tokens, after, lstm.logits(after[0])[0] + trace.priors[0, -1])
