"""The transformer as a `SequenceModel`: one token at a time, with a key-value cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.grammar import Grammar
from udsr_cli.inference.problem import Rows
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.network import Encoding, Transformer, padding_mask
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Shape
from udsr_cli.networks.weights import load_weights, reading


@dataclass(frozen=True, eq=False)
class _Table:
    encoding: Encoding
    n_inputs: int
    whitened: Sequence[Formula]  # each input as the network saw it


@dataclass(frozen=True, eq=False)
class _State:
    table: _Table
    unused: np.ndarray
    # Each word's keys and values in every layer. States share those of their common prefix.
    cache: tuple[np.ndarray, ...]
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

    def __init__(self, network: Transformer) -> None:
        self._network, self._shape = network, network.shape
        words = self._shape.max_length
        # Up to half the tokens are constants, which then take four words each.
        self.max_length = 2 * (words - 3) // 5 if self._shape.end_to_end else words

    @staticmethod
    def load(path: Path) -> "TransformerModel":
        weights = load_weights(path, "transformer")
        with reading(path):
            shape = Shape(**weights.config)
            if weights.tokens != vocabulary.word_names(shape.end_to_end):
                raise ValueError("its tokens are not the transformer's")
            return TransformerModel(Transformer(shape, weights.arrays))

    def start(self, rows: Rows, grammar: Grammar | None = None) -> _State:
        X, d = rows.X, rows.X.shape[1]
        whitened = []
        if self._shape.end_to_end:
            means, deviations = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
            X = (X - means) / deviations
            whitened = [(variable(i) - means[i]) / deviations[i] for i in range(d)]
        table = _Table(self._network.encode(X, rows.y), d, whitened)
        unused = (np.arange(MAX_INPUTS) < d).astype(np.float32)
        return self._read([_State(table, unused, (), np.empty(0))], [vocabulary.START])[0]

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
        count, shape = len(states), self._shape
        lengths = np.array([len(state.cache) for state in states])
        steps = int(lengths.max()) + 1
        blank = np.zeros((shape.decoder_layers, 2 * shape.width), dtype=np.float32)
        entries = [e for s in states for e in (*s.cache, *[blank] * (steps - len(s.cache)))]
        cache = np.concatenate(entries).reshape(count, steps, *blank.shape)
        unused = np.array([state.unused for state in states])
        read = np.array(words)
        unused[read[:, None] == np.arange(MAX_INPUTS)] = 0
        encoding = _joined([state.table.encoding for state in states])
        logits = self._network.step(encoding, read, unused, cache, lengths)
        added = cache[np.arange(count), lengths]
        return [
            _State(s.table, unused[i], (*s.cache, added[i]), logits[i], s.tokens, s.constants)
            for i, s in enumerate(states)
        ]


def _joined(encodings: Sequence[Encoding]) -> Encoding:
    first = encodings[0]
    if all(encoding is first for encoding in encodings):
        return first
    sizes = np.array([len(encoding.keys_values) for encoding in encodings])
    padded = np.zeros((len(sizes), sizes.max(), *first.keys_values.shape[1:]), dtype=np.float32)
    for row, encoding in zip(padded, encodings, strict=True):
        row[: len(encoding.keys_values)] = encoding.keys_values
    read, written = np.array([e.read for e in encodings]), np.array([e.written for e in encodings])
    return Encoding(padded, read, written, padding_mask(sizes))
