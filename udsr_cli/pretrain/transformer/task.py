"""Teaching the transformer to write the formula of a table, by cross-entropy."""

from dataclasses import asdict
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from udsr_cli.networks.modules.embedders import PointEmbedder, SummaryEmbedder
from udsr_cli.networks.modules.transformer import TransformerModule
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import SIZES
from udsr_cli.pretrain.record import Figures
from udsr_cli.pretrain.settings import TransformerSettings
from udsr_cli.pretrain.transformer.broad_examples import BroadExamples
from udsr_cli.pretrain.transformer.examples import Examples
from udsr_cli.pretrain.transformer.passes import (
    PADDING,
    Group,
    padded_pass,
    rounded_up,
    tight_passes,
)

_CHUNK = 16  # formulas with one number of rows
_GROUP = 64  # with one number of inputs, about
_VALIDATION_SEED = 0x7E57


class TransformerTask:
    def __init__(self, settings: TransformerSettings) -> None:
        self.sizes = SIZES[settings.size]
        self._examples: Examples | BroadExamples = (
            BroadExamples(self.sizes.max_length)
            if settings.generator == "broad"
            else Examples(self.sizes, settings.generator)
        )
        self._tables = settings.tables
        self.optimiser, self.batch_size = settings.optimiser, settings.batch_size
        self.config = asdict(self.sizes)
        self.tokens = vocabulary.word_names(self.sizes.end_to_end)

    def build(self) -> TransformerModule:
        return TransformerModule(self.sizes)

    def make_batch(self, rng: np.random.Generator) -> list[Group]:
        weights = self._examples.input_odds
        # One group from each part of the range of inputs, so that steps are alike.
        groups = max(2, self.batch_size // _GROUP)
        quantiles = (np.arange(groups) + rng.random(groups)) / groups
        inputs = 1 + np.searchsorted(np.cumsum(weights) / weights.sum(), quantiles)
        counts = [len(part) for part in np.array_split(range(self.batch_size), groups)]
        rng.shuffle(inputs)
        return [
            self._group(int(d), n, self._tables, rng)
            for d, n in zip(inputs, counts, strict=True)
            if n
        ]

    def loss(
        self, network: TransformerModule, batch: list[Group], rng: object = None
    ) -> tuple[Tensor, Figures]:
        passes = tight_passes if network.head.weight.is_cpu else padded_pass
        losses, counts = [], []
        for logits, wanted in passes(network, batch):
            losses.append(
                cross_entropy(
                    logits.flatten(0, 1), wanted.flatten(), ignore_index=PADDING, reduction="sum"
                )
            )
            hits = logits.argmax(dim=2) == wanted
            counts.append(torch.stack([hits.sum(), (hits | (wanted == PADDING)).all(dim=1).sum()]))
        right, whole = torch.stack(counts).sum(dim=0).tolist()
        words = sum(int((group.words != PADDING).sum()) for group in batch)
        problems = sum(len(group.words) for group in batch)
        figures = {"token_accuracy": right / words, "exact_share": whole / problems}
        return torch.stack(losses).sum() / words, figures

    def validate(self, network: TransformerModule) -> Figures:
        loss, figures = self.loss(network, self._held_out)
        return {"loss": loss.item(), **figures}

    @cached_property
    def _held_out(self) -> list[Group]:
        rng = np.random.default_rng(_VALIDATION_SEED)
        count = max(1, min(self.batch_size, 128) // 2)
        return [self._group(d, count, 1, rng) for d in (1, 2, 3, 4, 5, 8)]

    def _group(self, d: int, count: int, tables: int, rng: np.random.Generator) -> Group:
        # Summaries have one shape for any number of rows, so a group can mix those.
        chunk = count if self.sizes.end_to_end else _CHUNK * tables
        prepare = PointEmbedder.prepare if self.sizes.end_to_end else SummaryEmbedder.prepare
        sequences, parts = [], []
        for start in range(0, count, chunk):
            points = self._examples.row_count(d, rng)
            wanted = min(chunk, count - start)
            drawn = [self._examples.draw(d, points, tables, rng) for _ in range(0, wanted, tables)]
            sequences += [example.words for example in drawn for _ in range(tables)][:wanted]
            X = np.stack([example.X for example in drawn]).reshape(-1, points, d)
            y = np.stack([example.y for example in drawn]).reshape(-1, points)
            parts.append(prepare(X[:wanted], y[:wanted]))
        order = np.argsort(list(map(len, sequences)), kind="stable")
        words = np.full((count, rounded_up(len(sequences[order[-1]]))), PADDING)
        for row, sequence in zip(words, sequences, strict=True):
            row[: len(sequence)] = sequence
        prepared = tuple(np.concatenate(part)[order] for part in zip(*parts, strict=True))
        return Group(prepared, words[order], d)
