"""From a table to the vectors that the encoder starts with."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.layers import Parameters, Singles
from udsr_cli.networks.transformer import summaries, vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, POINT_WIDTH, WORD_WIDTH


class PointEmbedder:
    """One vector for each point, from the float tokens of its target and its padded inputs."""

    def __init__(self, source: Parameters, width: int) -> None:
        self._words = source.take("embedder.words.weight", vocabulary.EXPONENTS.stop, WORD_WIDTH)
        self._project = source.perceptron("embedder.project", POINT_WIDTH, POINT_WIDTH, width)

    def __call__(self, X: Floats, y: Floats) -> Singles:
        words = vocabulary.point_words(X[None], y[None])
        return self._project(self._words[words].reshape(len(y), -1))


class SummaryEmbedder:
    """One vector for each input, then one for the table, then one for each pair of inputs."""

    def __init__(self, source: Parameters, width: int) -> None:
        self._table = source.perceptron("embedder.table", summaries.TABLE_FEATURES, width, width)
        self._inputs = source.perceptron(
            "embedder.inputs", summaries.INPUT_FEATURES, 3 * width, width
        )
        self._pairs = source.perceptron("embedder.pairs", summaries.PAIR_FEATURES, width, width)
        self._places = source.take("embedder.places", MAX_INPUTS, width)
        self._members = source.linear("embedder.members", width, 2 * width)

    def __call__(self, X: Floats, y: Floats) -> Singles:
        table, (inputs,), (pairs,) = summaries.summarise(X[None], y[None])
        whole, each = self._table(table), self._inputs(inputs) + self._places[: len(inputs)]
        first, second = np.triu_indices(len(inputs), 1)
        left, right = np.split(self._members(each), 2, axis=1)
        both = self._pairs(pairs) + left[first] + right[second]
        return np.concatenate([each + whole, whole, both])
