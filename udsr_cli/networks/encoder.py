"""The encoder: a set transformer (Lee et al., 2019) that turns a table into the LSTM's state."""

import numpy as np

from udsr_cli.networks.controller import State
from udsr_cli.networks.encoder_inputs import ROW_FEATURES, STATISTICS
from udsr_cli.networks.layers import Parameters, Singles, attend
from udsr_cli.networks.settings import NetworkSettings


class _Attention:
    """The multihead attention block, MAB."""

    def __init__(self, source: Parameters, name: str, settings: NetworkSettings) -> None:
        width, self._heads = settings.width, settings.heads
        self._query = source.linear(f"{name}.query", width, width)
        self._key_value = source.linear(f"{name}.key_value", width, 2 * width)
        self._feed = source.perceptron(f"{name}.feed", width, width, width)
        self._first_norm = source.norm(f"{name}.first_norm", width)
        self._second_norm = source.norm(f"{name}.second_norm", width)

    def __call__(self, x: Singles, y: Singles) -> Singles:
        hidden = self._first_norm(x + attend(self._query(x), self._key_value(y), self._heads))
        return self._second_norm(hidden + self._feed(hidden))


class _Pooling:
    """PMA: learnt points attend to the set."""

    def __init__(self, source: Parameters, name: str, settings: NetworkSettings, n: int) -> None:
        self._points = source.take(f"{name}.points", n, settings.width)
        self._attention = _Attention(source, f"{name}.attention", settings)

    def __call__(self, x: Singles) -> Singles:
        return self._attention(self._points, x)


class SetEncoder:
    def __init__(self, source: Parameters, settings: NetworkSettings) -> None:
        self._embed = source.linear("encoder.rows.0", ROW_FEATURES, settings.width)
        *blocks, last = (f"encoder.rows.{n + 1}" for n in range(settings.blocks + 1))
        self._blocks = [
            (
                _Pooling(source, f"{name}.pooling", settings, settings.inducing_points),
                _Attention(source, f"{name}.attention", settings),
            )
            for name in blocks
        ]
        self._pooling = _Pooling(source, last, settings, settings.seeds)
        self._among_seeds = _Attention(source, "encoder.among_seeds", settings)

        pooled, wide = settings.seeds * settings.width, settings.statistics_width
        self._hidden = [
            (
                source.linear(f"encoder.head.{n}", inputs, wide),
                source.norm(f"encoder.head.{n + 1}", wide),
            )
            for n, inputs in (((0, pooled + STATISTICS), (3, wide)) if wide else ())
        ]
        name = "encoder.head.6" if wide else "encoder.head"
        self._head = source.linear(name, wide or pooled, 2 * settings.hidden_size)

    def __call__(self, rows: Singles, statistics: Singles) -> State:
        """From one table's `EncoderInputs`."""
        x = self._embed(rows)
        for pooling, attention in self._blocks:  # ISAB
            x = attention(x, pooling(x))
        seeds = self._pooling(x)
        x = np.append(self._among_seeds(seeds, seeds), statistics)[None]
        for linear, norm in self._hidden:
            half: np.ndarray = norm(linear(x)) / 2
            x = half + half * np.tanh(half)  # SiLU, in a form that cannot overflow
        cell, hidden = np.split(self._head(x), 2, axis=1)
        return np.tanh(hidden), cell
