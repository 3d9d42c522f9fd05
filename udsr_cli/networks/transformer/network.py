"""The transformer in NumPy, which writes one word at a time. Only the decoder has positions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.networks.layers import (
    Module,
    Singles,
    attend,
    linear,
    members,
    nested,
    normed,
    perceptron,
)
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Architecture
from udsr_cli.networks.transformer.summaries import summarise
from udsr_cli.networks.transformer.vocabulary import point_words


class Encoding(NamedTuple):
    """What the decoder needs of one table. For a table to each sequence, they are stacked."""

    keys_values: Singles  # vectors × decoder layers × (keys and values)
    # With summaries, each input as a word read and then each as one unused, by width,
    read: Singles
    # and each as a word to write.
    written: Singles
    mask: Singles | None = None  # sequences × vectors: -inf on the padding


class Transformer:
    def __init__(self, architecture: Architecture, arrays: Mapping[str, np.ndarray]) -> None:
        self.architecture, self._network = architecture, nested(arrays)
        self._decoder = members(self._network["decoder"])

    def encode(self, X: Floats, y: Floats) -> Encoding:
        network, width, d = self._network, self.architecture.width, X.shape[1]
        embed = _embed_points if self.architecture.end_to_end else _embed_summaries
        x = embed(network["embedder"], X, y)
        for layer in members(network["encoder"]):
            projected = linear(layer["own_in"], normed(x))
            mixed = attend(projected[:, :width], projected[:, width:], self.architecture.heads)
            x += linear(layer["own_out"], mixed)
            x += _feed(layer, x)
        x = normed(x)
        keys_values = linear(network["memory"], x).reshape(len(x), len(self._decoder), -1)
        if self.architecture.end_to_end:
            return Encoding(keys_values, x[:0], x[:0])
        roles = np.zeros((MAX_INPUTS, 3 * width), dtype=np.float32)
        roles[:d] = linear(network["roles"], x[:d])
        as_read, to_write, as_unused = np.split(roles, 3, axis=1)
        read = np.concatenate([0.5 * as_read, 0.25 * as_unused])
        return Encoding(keys_values, read, to_write * width**-0.5)

    def step(
        self,
        encodings: Sequence[Encoding],
        n_inputs: Ints,
        prefixes: Ints,
        caches: Sequence[Sequence[Singles]],
    ) -> tuple[Singles, Singles]:
        """For each prefix of words: its last word's keys and values, and the next word's logits.

        `prefixes` are padded with START. A cache has the keys and values of the earlier words.
        """
        network, width, heads = self._network, self.architecture.width, self.architecture.heads
        encoding, lengths = _stacked(encodings), np.array([len(cache) for cache in caches])
        last, mask = (np.arange(len(lengths)), lengths), _padding_mask(lengths + 1)
        blank = np.zeros((len(self._decoder), 2 * width), dtype=np.float32)
        entries: list[Singles] = []
        for cache in caches:
            entries += [*cache] + [blank] * (prefixes.shape[1] - len(cache))
        past = np.concatenate(entries).reshape(*prefixes.shape, *blank.shape)

        x = network["words"]["weight"][prefixes[last]] + network["positions"]["weight"][lengths]
        is_input = prefixes[..., None] == np.arange(MAX_INPUTS)
        unused = (np.arange(MAX_INPUTS) < n_inputs[:, None]) & ~is_input.any(axis=1)
        if not self.architecture.end_to_end:
            marks = np.concatenate([is_input[last], unused], axis=1, dtype=np.float32)
            x += (marks[:, None] @ encoding.read)[:, 0]
        for n, layer in enumerate(self._decoder):
            projected = linear(layer["own_in"], normed(x))
            past[:, :, n][last] = projected[:, width:]
            x += linear(layer["own_out"], attend(projected[:, :width], past[:, :, n], heads, mask))
            queries, memory = linear(layer["cross_in"], normed(x)), encoding.keys_values[..., n, :]
            x += linear(layer["cross_out"], attend(queries, memory, heads, encoding.mask))
            x += _feed(layer, x)
        x = normed(x)
        logits = linear(network["head"], x)
        if not self.architecture.end_to_end:
            pointed = (encoding.written @ x[..., None])[..., 0]
            logits[:, :MAX_INPUTS] += pointed + 2 * linear(network["novelty"], x) * unused
        return past[last], logits


def _embed_points(embedder: Module, X: Floats, y: Floats) -> Singles:
    """One vector for each point, from the float tokens of its target and its padded inputs."""
    words = embedder["words"]["weight"][point_words(X[None], y[None])]
    return perceptron(embedder["project"], words.reshape(len(y), -1))


def _embed_summaries(embedder: Module, X: Floats, y: Floats) -> Singles:
    """One vector for each input, then one for the table, then one for each pair of inputs."""
    table, (inputs,), (pairs,) = summarise(X[None], y[None])
    whole = perceptron(embedder["table"], table)
    each = perceptron(embedder["inputs"], inputs) + embedder["places"][: len(inputs)]
    first, second = np.triu_indices(len(inputs), 1)
    left, right = np.split(linear(embedder["members"], each), 2, axis=1)
    both = perceptron(embedder["pairs"], pairs) + left[first] + right[second]
    return np.concatenate([each + whole, whole, both])


def _feed(layer: Module, x: Singles) -> Singles:
    return linear(layer["down"], np.maximum(linear(layer["up"], normed(x)), 0))


def _stacked(encodings: Sequence[Encoding]) -> Encoding:
    first = encodings[0]
    if all(encoding is first for encoding in encodings):
        return first
    sizes = np.array([len(encoding.keys_values) for encoding in encodings])
    padded = np.zeros((len(sizes), sizes.max(), *first.keys_values.shape[1:]), dtype=np.float32)
    for row, encoding in zip(padded, encodings, strict=True):
        row[: len(encoding.keys_values)] = encoding.keys_values
    read, written = np.array([e.read for e in encodings]), np.array([e.written for e in encodings])
    return Encoding(padded, read, written, _padding_mask(sizes))


def _padding_mask(lengths: Ints) -> Singles | None:
    """For sets of these sizes, padded to the largest."""
    if (longest := lengths.max()) == lengths.min():
        return None
    return np.where(np.arange(longest) < lengths[:, None], np.float32(0), np.float32(-np.inf))
