"""The transformer's first layers in torch: from a table to the vectors that its encoder reads."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.transformer import summaries, vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS, POINT_WIDTH, WORD_WIDTH


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _stacked(parts: Sequence[Tensor], size: int) -> tuple[Tensor, Tensor]:
    """Groups of tables as one, with `size` vectors to a table, and which of those are real."""
    whole = parts[0].new_zeros(sum(map(len, parts)), size, *parts[0].shape[2:])
    real, start = whole.new_zeros(whole.shape[:2], dtype=torch.bool), 0
    for part in parts:
        place = slice(start, start + len(part)), slice(part.shape[1])
        whole[place], real[place] = part, True
        start += len(part)
    return whole, real


class PointEmbedder(nn.Module):
    """One vector for each point, from the float tokens of its target and its padded inputs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary.EXPONENTS.stop, WORD_WIDTH)
        self.project = _perceptron(POINT_WIDTH, POINT_WIDTH, width)

    @staticmethod
    def prepare(X: Floats, y: Floats) -> tuple[np.ndarray, ...]:
        return (vocabulary.point_words(X, y),)

    @staticmethod
    def padded(groups: Sequence[Sequence[Tensor]]) -> tuple[tuple[Tensor, ...], Tensor]:
        """Prepared groups as one of the largest shape, and which of its vectors are real."""
        words, real = _stacked([words for (words,) in groups], MAX_POINTS)
        return (words,), real

    def forward(self, words: Tensor) -> Tensor:
        return self.project(self.words(words).flatten(2))


class SummaryEmbedder(nn.Module):
    """One vector for each input, then one for the table, then one for each pair of inputs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = _perceptron(summaries.TABLE_FEATURES, width, width)
        self.inputs = _perceptron(summaries.INPUT_FEATURES, 3 * width, width)
        self.pairs = _perceptron(summaries.PAIR_FEATURES, width, width)
        self.places = nn.Parameter(0.2 * torch.randn(MAX_INPUTS, width))
        self.members = nn.Linear(width, 2 * width)

    @staticmethod
    def prepare(X: Floats, y: Floats) -> tuple[np.ndarray, ...]:
        return tuple(summaries.summarise(X, y))

    @staticmethod
    def padded(groups: Sequence[Sequence[Tensor]]) -> tuple[tuple[Tensor, ...], Tensor]:
        """Prepared groups as one of the largest shape, and which of its vectors are real."""
        tables, each, both = zip(*groups, strict=True)
        inputs, real = _stacked(each, MAX_INPUTS)
        # The pairs of fewer inputs come in the same order, with gaps between them.
        _, second = torch.triu_indices(MAX_INPUTS, MAX_INPUTS, 1, device=real.device)
        real_pairs = real[:, second]
        pairs = inputs.new_zeros(*real_pairs.shape, summaries.PAIR_FEATURES)
        pairs[real_pairs] = torch.cat([part.flatten(0, 1) for part in both])
        # Every table has a first input, and a vector of its own.
        return (torch.cat(tables), inputs, pairs), torch.cat([real, real[:, :1], real_pairs], dim=1)

    def forward(self, table: Tensor, inputs: Tensor, pairs: Tensor) -> Tensor:
        d = inputs.shape[1]
        whole = self.table(table)[:, None].float()
        each = self.inputs(inputs) + self.places[:d]
        first, second = torch.triu_indices(d, d, 1, device=inputs.device)
        left, right = self.members(each).chunk(2, dim=-1)
        both = self.pairs(pairs) + left.index_select(1, first) + right.index_select(1, second)
        return torch.cat([each + whole, whole, both.float()], dim=1)
