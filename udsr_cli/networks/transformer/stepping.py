"""The transformer as a `SequenceModel`: one token at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.grammar import Grammar
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.reader import NumpyReader, Reader
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Shape
from udsr_cli.networks.weights import load_weights, reading


@dataclass(frozen=True, eq=False)
class _Table:
    encoding: Any  # the reader's
    n_inputs: int
    whitened: Sequence[Formula]  # each input as the network saw it


@dataclass(frozen=True, eq=False)
class _State:
    table: _Table
    # What the reader keeps of each word. States share that of their common prefix.
    cache: tuple[Any, ...]
    word_logits: np.ndarray
    # What has been written, where the model predicts constants.
    tokens: tuple[int, ...] = ()
    constants: tuple[float, ...] = ()

    @property
    def logits(self) -> Floats:
        logits = np.full(op.VARIABLE + MAX_INPUTS, -np.inf)
        logits[vocabulary.TOKENS] = self.word_logits[: vocabulary.START]
        return logits[: op.VARIABLE + self.table.n_inputs]


class TransformerModel:
    max_inputs = MAX_INPUTS

    def __init__(self, reader: Reader) -> None:
        self._reader, self._shape = reader, reader.shape
        words = self._shape.max_length
        # Up to half the tokens are constants, which then take four words each.
        self.max_length = 2 * (words - 3) // 5 if self._shape.end_to_end else words

    @staticmethod
    def load(path: Path, device: str = "cpu") -> "TransformerModel":
        weights = load_weights(path, "transformer")
        with reading(path):
            shape = Shape(**weights.config)
            if weights.tokens != vocabulary.word_names(shape.end_to_end):
                raise ValueError("its tokens are not the transformer's")
            # This checks the arrays, so that a full GPU is not taken for a damaged file.
            reader: Reader = NumpyReader(shape, weights.arrays)
        if device != "cpu":
            from udsr_cli.networks.modules.reader import TorchReader

            reader = TorchReader(shape, weights.arrays, device)
        return TransformerModel(reader)

    def start(self, rows: Rows, grammar: Grammar | None = None) -> _State:
        X, d = rows.X, rows.X.shape[1]
        whitened = []
        if self._shape.end_to_end:
            means, deviations = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
            X = (X - means) / deviations
            whitened = [(variable(i) - means[i]) / deviations[i] for i in range(d)]
        table = _Table(self._reader.encode(X, rows.y), d, whitened)
        return self._read([_State(table, (), np.empty(0))], [vocabulary.START])[0]

    def advance(self, states: Sequence[_State], tokens: Sequence[int]) -> list[_State]:
        after = self._read(states, [vocabulary.WORDS[token] for token in tokens])
        if not self._shape.end_to_end:
            return after
        after = [replace(s, tokens=(*s.tokens, t)) for s, t in zip(after, tokens, strict=True)]
        # The search plans the tree. A constant, which is refitted anyway, is read off greedily.
        numbers = [i for i, token in enumerate(tokens) if token == op.CONST]
        pending, words = [after[i] for i in numbers], []
        for kind in (vocabulary.SIGNS, vocabulary.MANTISSAS, vocabulary.EXPONENTS) * bool(numbers):
            words.append([kind.start + int(state.word_logits[kind].argmax()) for state in pending])
            pending = self._read(pending, words[-1])
        for i, state, *parts in zip(numbers, pending, *words, strict=True):
            after[i] = replace(state, constants=(*state.constants, vocabulary.float_value(*parts)))
        return after

    def formula(self, state: _State, last: int) -> Formula | None:
        if not self._shape.end_to_end:
            return None
        (state,) = self.advance([state], [last])
        return Formula(state.tokens, state.constants).substitute(state.table.whitened)

    def _read(self, states: Sequence[_State], words: Sequence[int]) -> list[_State]:
        tables, caches = [s.table.encoding for s in states], [s.cache for s in states]
        added, logits = self._reader.read(tables, caches, words)
        return [
            _State(s.table, (*s.cache, added[i]), logits[i], s.tokens, s.constants)
            for i, s in enumerate(states)
        ]
