"""The transformer as a `SequenceModel`: one token at a time, with a key-value cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.grammar import Grammar
from udsr_cli.inference.problem import Rows
from udsr_cli.networks.controller import one_thread
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.network import Encoding, Past, Transformer
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Shape
from udsr_cli.networks.weights import load_weights, reading


@dataclass(frozen=True, eq=False)
class _Table:
    encoding: Encoding  # without the axis of tables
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
        self._network, self._shape = network.eval(), network.shape
        words = self._shape.max_length
        # Up to half the tokens are constants, which then take four words each.
        self.max_length = 2 * (words - 3) // 5 if self._shape.end_to_end else words

    @staticmethod
    def load(path: Path) -> "TransformerModel":
        weights = load_weights(path, "transformer")
        with reading(path), torch.random.fork_rng(devices=[]):
            shape = Shape(**weights.config)
            if weights.tokens != vocabulary.word_names(shape.end_to_end):
                raise ValueError("its tokens are not the transformer's")
            network = Transformer(shape)
            weights.load_into(network)
        return TransformerModel(network)

    @torch.inference_mode()
    def start(self, rows: Rows, grammar: Grammar | None = None) -> _State:
        X, d = rows.X, rows.X.shape[1]
        whitened = []
        if self._shape.end_to_end:
            means, deviations = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
            X = (X - means) / deviations
            whitened = [(variable(i) - means[i]) / deviations[i] for i in range(d)]
        with one_thread():
            prepared = self._network.embedder.prepare(X[None], rows.y[None])
            encoding = self._network.encode(*map(torch.from_numpy, prepared))
        table = _Table(Encoding(*(part[0] for part in encoding)), d, whitened)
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

    @torch.inference_mode()
    def _read(self, states: Sequence[_State], words: Sequence[int]) -> list[_State]:
        count, shape = len(states), self._shape
        lengths = torch.tensor([len(state.cache) for state in states])
        steps = int(lengths.max()) + 1
        blank = np.zeros((shape.decoder_layers, 2 * shape.width), dtype=np.float32)
        entries = [e for s in states for e in (*s.cache, *[blank] * (steps - len(s.cache)))]
        cache = np.concatenate(entries).reshape(count, steps, *blank.shape)
        unused = np.stack([state.unused for state in states])
        unused[np.array(words)[:, None] == np.arange(MAX_INPUTS)] = 0
        with one_thread():
            encoding, encoding_mask = _joined([state.table for state in states])
            own_mask = torch.arange(steps) <= lengths[:, None, None, None]
            past = Past(
                torch.from_numpy(cache).permute(2, 0, 1, 3), lengths, own_mask, encoding_mask
            )
            inputs = torch.tensor(words)[:, None], torch.from_numpy(unused)[:, None]
            logits = self._network.decode(encoding, *inputs, past)[:, 0].numpy()
        added = cache[np.arange(count), lengths.numpy()]
        return [
            _State(s.table, unused[i], (*s.cache, added[i]), logits[i], s.tokens, s.constants)
            for i, s in enumerate(states)
        ]


def _joined(tables: Sequence[_Table]) -> tuple[Encoding, torch.Tensor | None]:
    """The encodings side by side, and the mask that hides their padding."""
    if all(table is tables[0] for table in tables):
        return Encoding(*(part.expand(len(tables), -1, -1) for part in tables[0].encoding)), None
    parts = zip(*(table.encoding for table in tables), strict=True)
    encoding = Encoding(*(pad_sequence(list(part), batch_first=True) for part in parts))
    sizes = torch.tensor([len(table.encoding.keys_values) for table in tables])
    return encoding, torch.arange(int(sizes.max())) < sizes[:, None, None, None]
