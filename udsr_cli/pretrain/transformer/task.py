"""Teaching the transformer to write the formula of a table, by cross-entropy."""

from dataclasses import asdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS, SIZES
from udsr_cli.pretrain.modules.embedders import PointEmbedder, SummaryEmbedder
from udsr_cli.pretrain.modules.transformer import Encoding, Transformer
from udsr_cli.pretrain.task import Figures
from udsr_cli.pretrain.transformer.end_to_end import draw_problem
from udsr_cli.pretrain.transformer.laws import draw_law
from udsr_cli.pretrain.transformer.settings import TransformerSettings
from udsr_cli.pretrain.transformer.skeletons import skeleton

# The small model's mix. Few inputs are commoner, and most tables fill a bag.
_INPUT_WEIGHTS = np.array([9, 15, 19, 18, 14, 10, 6, 4, 3, 2])
_END_TO_END_SHARE = 0.15
_FULL_BAG_SHARE = 0.6
_NOISY_SHARE = 0.25

_GROUPS = 2
_PADDING = -1
_VALIDATION_SEED = 0x7E57


class Group(NamedTuple):
    """Problems with the same numbers of inputs and points, by rising length."""

    prepared: tuple[np.ndarray, ...]
    words: np.ndarray
    n_inputs: int


class TransformerTask:
    def __init__(self, settings: TransformerSettings) -> None:
        self.shape = SIZES[settings.size]
        self.optimiser, self.batch_size = settings.optimiser, settings.batch_size
        self.config, self.tokens = asdict(self.shape), vocabulary.word_names(self.shape.end_to_end)

    def build(self) -> Transformer:
        return Transformer(self.shape)

    def make_batch(self, rng: np.random.Generator) -> list[Group]:
        weights = np.ones(MAX_INPUTS) if self.shape.end_to_end else _INPUT_WEIGHTS
        # One group from each part of the range of inputs, so that steps are alike.
        quantiles = (np.arange(_GROUPS) + rng.random(_GROUPS)) / _GROUPS
        inputs = 1 + np.searchsorted(np.cumsum(weights) / weights.sum(), quantiles)
        counts = [len(part) for part in np.array_split(range(self.batch_size), _GROUPS)]
        rng.shuffle(inputs)
        return [self._group(int(d), n, rng) for d, n in zip(inputs, counts, strict=True) if n]

    def loss(
        self, network: Transformer, batch: list[Group], rng: object = None
    ) -> tuple[Tensor, Figures]:
        device = network.head.weight.device
        total, words, right, whole = torch.zeros((), device=device), 0, 0, 0
        for group in batch:
            encoding = network.encode(*(torch.from_numpy(a).to(device) for a in group.prepared))
            lengths = (group.words != _PADDING).sum(axis=1)
            sizes = _split_by_length(lengths)
            parts = zip(*(tensor.split(sizes) for tensor in encoding), strict=True)
            for part, rows in zip(parts, torch.from_numpy(group.words).split(sizes), strict=True):
                wanted = rows[:, : _rounded_up(int((rows[-1] != _PADDING).sum()))].to(device)
                logits = teacher_forced(network, Encoding(*part), wanted, group.n_inputs)
                total = total + torch.nn.functional.cross_entropy(
                    logits.flatten(0, 1), wanted.flatten(), ignore_index=_PADDING, reduction="sum"
                )
                hits = logits.argmax(dim=2) == wanted
                right += int(hits.sum())
                whole += int((hits | (wanted == _PADDING)).all(dim=1).sum())
            words += int(lengths.sum())
        problems = sum(len(group.words) for group in batch)
        return total / words, {"token_accuracy": right / words, "exact_share": whole / problems}

    def validate(self, network: Transformer) -> Figures:
        loss, figures = self.loss(network, self._held_out)
        return {"loss": loss.item(), **figures}

    @cached_property
    def _held_out(self) -> list[Group]:
        rng = np.random.default_rng(_VALIDATION_SEED)
        count = max(1, min(self.batch_size, 128) // 2)
        return [self._group(d, count, rng) for d in (1, 2, 3, 4, 5, 8)]

    def _group(self, d: int, count: int, rng: np.random.Generator) -> Group:
        end_to_end = self.shape.end_to_end
        full = not end_to_end and rng.random() < _FULL_BAG_SHARE
        points = MAX_POINTS if full else int(rng.integers(5 * d, MAX_POINTS + 1))
        examples = [self._example(d, points, rng) for _ in range(count)]
        sequences, X, y = zip(*sorted(examples, key=lambda e: len(e[0])), strict=True)
        words = np.full((count, _rounded_up(len(sequences[-1]))), _PADDING)
        for row, sequence in zip(words, sequences, strict=True):
            row[: len(sequence)] = sequence
        prepare = PointEmbedder.prepare if end_to_end else SummaryEmbedder.prepare
        return Group(prepare(np.stack(X), np.stack(y)), words, d)

    def _example(
        self, d: int, points: int, rng: np.random.Generator
    ) -> tuple[list[int], Floats, Floats]:
        draw = (
            draw_problem if self.shape.end_to_end or rng.random() < _END_TO_END_SHARE else draw_law
        )
        while True:
            formula, X, y = draw(d, points, rng)
            if self.shape.end_to_end:
                words = vocabulary.formula_words(formula)
            else:
                positive = frozenset(np.flatnonzero(X.min(axis=0) >= 0).tolist())
                words = [vocabulary.WORDS[token] for token in skeleton(formula, positive) or ()]
                if rng.random() < _NOISY_SHARE:
                    scale = np.abs(y) if rng.random() < 0.4 else y.std()
                    y = y + 10 ** rng.uniform(-3.3, -0.9) * scale * rng.normal(size=points)
            if 0 < len(words) <= self.shape.max_length:
                return words, X, y


def _rounded_up(length: int) -> int:
    """The CPU's matrix products are compiled for each shape, so there should be few shapes."""
    return -(-length // 4) * 4


def _split_by_length(lengths: np.ndarray) -> list[int]:
    """Decoding the short sequences apart from the few long ones saves most of the padding."""
    cuts = range(8, len(lengths), 8)
    cut = max(cuts, key=lambda n: n * (lengths[-1] - _rounded_up(lengths[n - 1])), default=0)
    return [size for size in (cut, len(lengths) - cut) if size]


def teacher_forced(network: Transformer, encoding: Encoding, wanted: Tensor, d: int) -> Tensor:
    words = torch.nn.functional.pad(wanted[:, :-1].clamp(min=0), (1, 0), value=vocabulary.START)
    inputs = torch.arange(MAX_INPUTS, device=words.device)
    unused = ((words[..., None] == inputs).cumsum(dim=1) == 0) & (inputs < d)
    return network.decode(encoding, words, unused.float())
