"""Running the transformer a word at a time, on many sequences at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.layers import Singles
from udsr_cli.networks.transformer.network import Encoding, Transformer, padding_mask
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Shape


class Reader(Protocol):
    shape: Shape

    def encode(self, X: Floats, y: Floats) -> Any:
        """What `read` needs of a table."""

    def read(
        self, tables: Sequence[Any], caches: Sequence[Sequence[Any]], words: Sequence[int]
    ) -> tuple[Sequence[Any], Singles]:
        """For each sequence, what its word adds to its cache, and the logits of the next word."""


class _Table(NamedTuple):
    encoding: Encoding
    inputs: Singles  # 1 for those that it has


class _Entry(NamedTuple):
    keys_values: Singles  # the word's, in every layer
    unused: Singles  # the inputs that have not appeared up to and including it


class NumpyReader:
    def __init__(self, shape: Shape, arrays: Mapping[str, np.ndarray]) -> None:
        self.shape, self._network = shape, Transformer(shape, arrays)

    def encode(self, X: Floats, y: Floats) -> _Table:
        inputs = (np.arange(MAX_INPUTS) < X.shape[1]).astype(np.float32)
        return _Table(self._network.encode(X, y), inputs)

    def read(
        self, tables: Sequence[_Table], caches: Sequence[Sequence[_Entry]], words: Sequence[int]
    ) -> tuple[list[_Entry], Singles]:
        count, lengths = len(words), np.array([len(cache) for cache in caches])
        steps = int(lengths.max()) + 1
        blank = np.zeros((self.shape.decoder_layers, 2 * self.shape.width), dtype=np.float32)
        entries: list[Singles] = []
        for cache in caches:
            entries += [entry.keys_values for entry in cache] + [blank] * (steps - len(cache))
        past = np.concatenate(entries).reshape(count, steps, *blank.shape)
        unused = np.array(
            [c[-1].unused if c else t.inputs for t, c in zip(tables, caches, strict=True)]
        )
        read = np.array(words)
        unused[read[:, None] == np.arange(MAX_INPUTS)] = 0
        encoding = _joined([table.encoding for table in tables])
        logits = self._network.step(encoding, read, unused, past, lengths)
        return list(map(_Entry, past[np.arange(count), lengths], unused)), logits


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
