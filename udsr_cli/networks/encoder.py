"""The controller's encoder in NumPy: a set transformer (Lee et al., 2019).

It turns a table into the LSTM's first state.
"""

import numpy as np

from udsr_cli.networks.controller import LstmState
from udsr_cli.networks.layers import Module, Singles, attend, linear, members, norm, perceptron


def encode(encoder: Module, heads: int, rows: Singles, statistics: Singles) -> LstmState:
    """From one table's `EncoderInputs`."""

    def attention(block: Module, x: Singles, y: Singles) -> Singles:
        """MAB: `x` attends to `y`."""
        mixed = attend(linear(block["query"], x), linear(block["key_value"], y), heads)
        hidden = norm(block["first_norm"], x + mixed)
        return norm(block["second_norm"], hidden + perceptron(block["feed"], hidden))

    def pooled(block: Module, x: Singles) -> Singles:
        """PMA: learnt points attend to `x`."""
        return attention(block["attention"], block["points"], x)

    embedding, *induced, pooling = members(encoder["rows"])
    x = linear(embedding, rows)
    for block in induced:  # ISAB
        x = attention(block["attention"], x, pooled(block["pooling"], x))
    seeds = pooled(pooling, x)
    x = np.append(attention(encoder["among_seeds"], seeds, seeds), statistics)[None]
    # With statistics, the head has two hidden layers, each with a norm.
    *layers, head = members(encoder["head"]) if len(statistics) else [encoder["head"]]
    for layer, its_norm in zip(layers[::2], layers[1::2], strict=True):
        half: np.ndarray = norm(its_norm, linear(layer, x)) / 2
        x = half + half * np.tanh(half)  # SiLU, in a form that cannot overflow
    cell, hidden = np.split(linear(head, x), 2, axis=1)
    return np.tanh(hidden), cell
