"""The transformer as a `SequenceModel`: one token at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.grammar import Grammar
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.network import Transformer
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Architecture
from udsr_cli.networks.weights import load_weights, reading


class _DecoderState(NamedTuple):
    encoding: Any
    inputs: Sequence[Formula]  # as the network saw them
    words: tuple[int, ...] = ()  # from START on
    cache: tuple[Any, ...] = ()  # an entry for each word, shared with the states of its prefixes
    word_logits: np.ndarray = np.empty(0)

    @property
    def logits(self) -> Floats:
        logits = np.full(op.VARIABLE + MAX_INPUTS, -np.inf)
        logits[vocabulary.TOKENS] = self.word_logits[: vocabulary.START]
        return logits[: op.VARIABLE + len(self.inputs)]


class TransformerModel:
    max_inputs = MAX_INPUTS

    def __init__(self, path: Path, device: str = "cpu") -> None:
        """From a weights file. It runs in NumPy on "cpu", and in torch on any other device."""
        weights = load_weights(path, "transformer")
        with reading(path):
            architecture = Architecture(**weights.config)
            self._end_to_end, words = architecture.end_to_end, architecture.max_length
            if weights.tokens != vocabulary.word_names(self._end_to_end):
                raise ValueError("its tokens are not the transformer's")
            self._network: Any = Transformer(architecture, weights.arrays)
            # Arrays that do not fit together fail here, so a full GPU is not taken for damage.
            self.start(Rows(np.eye(2), np.arange(2.0), np.ones(2)))
        if device != "cpu":
            from udsr_cli.networks.modules.on_device import DeviceTransformer

            self._network = DeviceTransformer(architecture, weights.arrays, device)
        # Up to half the tokens are constants, which then take four words each.
        self.max_length = 2 * (words - 3) // 5 if self._end_to_end else words

    def start(self, rows: Rows, grammar: Grammar | None = None) -> _DecoderState:
        X, inputs = rows.X, [variable(i) for i in range(rows.X.shape[1])]
        if self._end_to_end:
            means, deviations = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
            X = (X - means) / deviations
            inputs = [(x - means[i]) / deviations[i] for i, x in enumerate(inputs)]
        state = _DecoderState(self._network.encode(X, rows.y), inputs)
        return self._read([state], [vocabulary.START])[0]

    def advance(
        self, states: Sequence[_DecoderState], tokens: Sequence[int]
    ) -> list[_DecoderState]:
        after = self._read(states, [vocabulary.WORDS[token] for token in tokens])
        if self._end_to_end and op.CONST in tokens:
            # The search plans the tree. A constant, which is refitted anyway, is read off greedily.
            places = [i for i, token in enumerate(tokens) if token == op.CONST]
            for kind in (vocabulary.SIGNS, vocabulary.MANTISSAS, vocabulary.EXPONENTS):
                pending = [after[i] for i in places]
                words = [kind.start + int(state.word_logits[kind].argmax()) for state in pending]
                for i, state in zip(places, self._read(pending, words), strict=True):
                    after[i] = state
        return after

    def formula(self, state: _DecoderState, last: int) -> Formula | None:
        if not self._end_to_end:
            return None
        (state,) = self.advance([state], [last])
        return vocabulary.words_formula(state.words[1:]).substitute(state.inputs)

    def _read(self, states: Sequence[_DecoderState], words: Sequence[int]) -> list[_DecoderState]:
        prefixes = [(*state.words, word) for state, word in zip(states, words, strict=True)]
        longest = max(map(len, prefixes))
        added, logits = self._network.step(
            [state.encoding for state in states],
            np.array([len(state.inputs) for state in states]),
            np.array([each + (vocabulary.START,) * (longest - len(each)) for each in prefixes]),
            [state.cache for state in states],
        )
        return [
            _DecoderState(s.encoding, s.inputs, prefixes[i], (*s.cache, added[i]), logits[i])
            for i, s in enumerate(states)
        ]
