"""The encoder-decoder, which writes one word at a time. Only the decoder has positions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.networks.layers import Parameters, Perceptron, Singles, attend, normed
from udsr_cli.networks.transformer.embedders import PointEmbedder, SummaryEmbedder
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Shape
from udsr_cli.networks.transformer.vocabulary import word_names


class Encoding(NamedTuple):
    """What the decoder needs of one table. For a table to each sequence, they are stacked."""

    keys_values: Singles  # vectors × decoder layers × (keys and values)
    # With summaries, each input as a word read and then each as one unused, by width,
    read: Singles
    # and each as a word to write.
    written: Singles
    mask: Singles | None = None  # sequences × vectors: -inf on the padding


class _Layer:
    def __init__(self, source: Parameters, name: str, shape: Shape, crosses: bool) -> None:
        width, wide = shape.width, shape.feed_forward
        self.own_in = source.linear(f"{name}.own_in", width, 3 * width, False)
        self.own_out = source.linear(f"{name}.own_out", width, width)
        if crosses:
            self.cross_in = source.linear(f"{name}.cross_in", width, width, False)
            self.cross_out = source.linear(f"{name}.cross_out", width, width)
        up = source.linear(f"{name}.up", width, wide, False)
        self.feed = Perceptron(up, source.linear(f"{name}.down", wide, width, False))


class Transformer:
    def __init__(self, shape: Shape, arrays: Mapping[str, np.ndarray]) -> None:
        self.shape, width, words = shape, shape.width, len(word_names(shape.end_to_end))
        if shape.heads < 1 or width % shape.heads:
            raise ValueError("its width is not a multiple of its heads")
        source = Parameters(arrays)
        self._embedder = (PointEmbedder if shape.end_to_end else SummaryEmbedder)(source, width)
        self._encoder = [
            _Layer(source, f"encoder.{n}", shape, False) for n in range(shape.encoder_layers)
        ]
        self._decoder = [
            _Layer(source, f"decoder.{n}", shape, True) for n in range(shape.decoder_layers)
        ]
        self._memory = source.linear("memory", width, 2 * width * shape.decoder_layers, False)
        self._words = source.take("words.weight", words, width)
        self._positions = source.take("positions.weight", shape.max_length, width)
        self._head = source.linear("head", width, words)
        if not shape.end_to_end:
            self._roles = source.linear("roles", width, 3 * width)
            self._novelty = source.linear("novelty", width, 1)
        source.require_all_taken()

    def encode(self, X: Floats, y: Floats) -> Encoding:
        shape, width, d = self.shape, self.shape.width, X.shape[1]
        x = self._embedder(X, y)
        for layer in self._encoder:
            projected = layer.own_in(normed(x))
            x += layer.own_out(attend(projected[:, :width], projected[:, width:], shape.heads))
            x += layer.feed(normed(x))
        x = normed(x)
        keys_values = self._memory(x).reshape(len(x), shape.decoder_layers, -1)
        if shape.end_to_end:
            return Encoding(keys_values, x[:0], x[:0])
        roles = np.zeros((MAX_INPUTS, 3 * width), dtype=np.float32)
        roles[:d] = self._roles(x[:d])
        as_read, to_write, as_unused = np.split(roles, 3, axis=1)
        read = np.concatenate([0.5 * as_read, 0.25 * as_unused])
        return Encoding(keys_values, read, to_write * width**-0.5)

    def step(
        self, encoding: Encoding, words: Ints, unused: Singles, past: Singles, lengths: Ints
    ) -> Singles:
        """The logits of the word after each of `words`, which follow `lengths` earlier ones.

        `unused` marks the inputs that have not appeared up to and including the word. `past` is
        sequences × steps × layers × (keys and values), and gains the word's at its length.
        """
        width, heads = self.shape.width, self.shape.heads
        x = self._words[words] + self._positions[lengths]
        if not self.shape.end_to_end:
            marks = np.concatenate([words[:, None] == np.arange(MAX_INPUTS), unused], axis=1)
            x += (marks[:, None] @ encoding.read)[:, 0]
        rows, mask = np.arange(len(words)), padding_mask(lengths + 1)
        for n, layer in enumerate(self._decoder):
            projected = layer.own_in(normed(x))
            past[rows, lengths, n] = projected[:, width:]
            x += layer.own_out(attend(projected[:, :width], past[:, :, n], heads, mask))
            queries, memory = layer.cross_in(normed(x)), encoding.keys_values[..., n, :]
            x += layer.cross_out(attend(queries, memory, heads, encoding.mask))
            x += layer.feed(normed(x))
        x = normed(x)
        logits = self._head(x)
        if not self.shape.end_to_end:
            pointed = (encoding.written @ x[..., None])[..., 0]
            logits[:, :MAX_INPUTS] += pointed + 2 * self._novelty(x) * unused
        return logits


def padding_mask(lengths: Ints) -> Singles | None:
    """For sets of these sizes, padded to the largest."""
    if (longest := lengths.max()) == lengths.min():
        return None
    return np.where(np.arange(longest) < lengths[:, None], np.float32(0), np.float32(-np.inf))
