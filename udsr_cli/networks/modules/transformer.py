"""The transformer in torch. `networks/transformer/network.py` is its NumPy twin."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from udsr_cli.networks.modules.embedders import PointEmbedder, SummaryEmbedder
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, Architecture
from udsr_cli.networks.transformer.vocabulary import word_names


class EncodedTables(NamedTuple):
    """What the decoder needs of some tables."""

    keys_values: Tensor  # tables × vectors × (each decoder layer's keys and values)
    # With summaries, tables × inputs × (an input as a word read, as a word to write, as one unused)
    inputs: Tensor
    real: Tensor | None = None  # tables × vectors: False on the padding


def _attend(heads: int, queries: Tensor, keys_values: Tensor, mask: Tensor | None) -> Tensor:
    q = queries.unflatten(2, (heads, -1)).transpose(1, 2)
    k, v = (part.transpose(1, 2) for part in keys_values.unflatten(2, (2, heads, -1)).unbind(2))
    if q.is_cpu and q.requires_grad:
        # On short sequences in bfloat16, the fused kernel makes a training step three times slower.
        with torch.autocast("cpu", enabled=False):
            scores = q.float() @ k.float().mT * q.shape[-1] ** -0.5
            scores = scores if mask is None else scores + torch.where(mask, 0.0, -torch.inf)
            mixed = scores.softmax(dim=-1) @ v.float()
    else:
        mixed = functional.scaled_dot_product_attention(q, k, v, mask)
    return mixed.transpose(1, 2).flatten(2)


class _Layer(nn.Module):
    def __init__(self, sizes: Architecture, crosses: bool) -> None:
        super().__init__()
        width, self.heads = sizes.width, sizes.heads
        self.own_in, self.own_out = nn.Linear(width, 3 * width, False), nn.Linear(width, width)
        if crosses:
            self.cross_in, self.cross_out = nn.Linear(width, width, False), nn.Linear(width, width)
        self.up = nn.Linear(width, sizes.feed_forward, False)
        self.down = nn.Linear(sizes.feed_forward, width, False)

    def forward(
        self, x: Tensor, mask: Tensor | None, memory: tuple[Tensor, Tensor | None] | None = None
    ) -> Tensor:
        """A decoder's layer gets a `memory`: the encoder's keys and values, and their mask."""
        queries, keys_values = self.own_in(_normed(x)).split([x.shape[2], 2 * x.shape[2]], dim=2)
        x = x + self.own_out(_attend(self.heads, queries, keys_values, mask))
        if memory:
            x = x + self.cross_out(_attend(self.heads, self.cross_in(_normed(x)), *memory))
        return x + self.down(self.up(_normed(x)).relu_())


def _normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


def _key_mask(real: Tensor | None) -> Tensor | None:
    return None if real is None else real[:, None, None]


def _unused_inputs(words: Tensor, n_inputs: Tensor) -> Tensor:
    """For each step, 1 for the inputs that have not appeared up to and including it."""
    inputs = torch.arange(MAX_INPUTS, device=words.device)
    unseen = (words[..., None] == inputs).cumsum(dim=1) == 0
    return (unseen & (inputs < n_inputs[:, None, None])).float()


class TransformerModule(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes, width, words = sizes, sizes.width, len(word_names(sizes.end_to_end))
        self.embedder = PointEmbedder(width) if sizes.end_to_end else SummaryEmbedder(width)
        self.encoder = nn.ModuleList(_Layer(sizes, False) for _ in range(sizes.encoder_layers))
        self.decoder = nn.ModuleList(_Layer(sizes, True) for _ in range(sizes.decoder_layers))
        self.memory = nn.Linear(width, 2 * width * sizes.decoder_layers, False)
        self.words = nn.Embedding(words, width)
        self.positions = nn.Embedding(sizes.max_length, width)
        self.head = nn.Linear(width, words)
        nn.init.normal_(self.words.weight, std=0.4)
        nn.init.normal_(self.positions.weight, std=0.2)
        if not sizes.end_to_end:
            # The decoder points at an input's vector, so what it learns of one input holds for all.
            self.roles = nn.Linear(width, 3 * width)
            self.novelty = nn.Linear(width, 1)

    def encode(self, *prepared: Tensor, real: Tensor | None = None) -> EncodedTables:
        """From what the embedder's `prepare` gave, or its `padded`."""
        x = self.embedder(*prepared)
        for layer in self.encoder:
            x = layer(x, _key_mask(real))
        x = _normed(x)
        if self.sizes.end_to_end:
            return EncodedTables(self.memory(x), x[:, :0], real)
        inputs = self.roles(x[:, : prepared[1].shape[1]])
        if real is not None:
            inputs = inputs * real[:, : inputs.shape[1], None]
        padded = functional.pad(inputs, (0, 0, 0, MAX_INPUTS - inputs.shape[1]))
        return EncodedTables(self.memory(x), padded, real)

    def decode(self, encoding: EncodedTables, words: Tensor, n_inputs: Tensor) -> Tensor:
        """The logits of the word after each of `words`."""
        unused = _unused_inputs(words, n_inputs)
        steps = torch.arange(words.shape[1], device=words.device)
        x = self.words(words) + self.positions(steps)
        if not self.sizes.end_to_end:
            as_read, to_write, as_unused = encoding.inputs.chunk(3, dim=2)
            read = words[..., None] == torch.arange(MAX_INPUTS, device=words.device)
            x = x + 0.5 * (read.float() @ as_read) + 0.25 * (unused @ as_unused)
        memories = encoding.keys_values.chunk(len(self.decoder), dim=2)
        for layer, memory in zip(self.decoder, memories, strict=True):
            x = layer(x, steps[:, None] >= steps, (memory, _key_mask(encoding.real)))
        x = _normed(x)
        logits = self.head(x).float()
        if self.sizes.end_to_end:
            return logits
        pointed = x @ to_write.mT * self.sizes.width**-0.5 + 2 * self.novelty(x) * unused
        return logits + functional.pad(pointed, (0, logits.shape[2] - MAX_INPUTS))
