"""A batch as passes through the network: without padding on the CPU, and in one shape on a GPU."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from udsr_cli.networks.modules.transformer import EncodedTables, TransformerModule
from udsr_cli.networks.transformer import vocabulary

PADDING = -1


class Group(NamedTuple):
    """Problems with the same number of inputs, by rising length."""

    prepared: tuple[np.ndarray, ...]
    words: np.ndarray
    n_inputs: int


def tight_passes(
    network: TransformerModule, batch: Sequence[Group]
) -> Iterator[tuple[Tensor, Tensor]]:
    """Logits, and the words that they should give. On the CPU, padding would triple the time."""
    for group in batch:
        keys_values, inputs, _ = network.encode(*map(torch.from_numpy, group.prepared))
        sizes = _split_by_length((group.words != PADDING).sum(axis=1))
        parts = (
            tensor.split(sizes) for tensor in (keys_values, inputs, torch.from_numpy(group.words))
        )
        for *encoding, rows in zip(*parts, strict=True):
            wanted = rows[:, : rounded_up(int((rows[-1] != PADDING).sum()))]
            n_inputs = torch.full((len(rows),), group.n_inputs)
            yield teacher_forced(network, EncodedTables(*encoding), wanted, n_inputs), wanted


def padded_pass(
    network: TransformerModule, batch: Sequence[Group]
) -> Iterator[tuple[Tensor, Tensor]]:
    """The same in one pass of one shape, for a GPU pays for each launch and plans each shape."""
    device = network.head.weight.device
    counts = [len(group.words) for group in batch]
    words = np.full((sum(counts), network.sizes.max_length), PADDING)
    for rows, group in zip(np.split(words, np.cumsum(counts)[:-1]), batch, strict=True):
        rows[:, : group.words.shape[1]] = group.words
    wanted = torch.from_numpy(words).to(device)
    n_inputs = torch.from_numpy(np.repeat([group.n_inputs for group in batch], counts)).to(device)
    # Padded on the device, so that the padding is never copied there.
    groups = [[torch.from_numpy(a).to(device) for a in group.prepared] for group in batch]
    prepared, real = network.embedder.padded(groups)
    yield teacher_forced(network, network.encode(*prepared, real=real), wanted, n_inputs), wanted


def teacher_forced(
    network: TransformerModule, encoding: EncodedTables, wanted: Tensor, n_inputs: Tensor
) -> Tensor:
    words = torch.nn.functional.pad(wanted[:, :-1].clamp(min=0), (1, 0), value=vocabulary.START)
    return network.decode(encoding, words, n_inputs)


def rounded_up(length: int) -> int:
    """The CPU's matrix products are compiled for each shape, so there should be few shapes."""
    return -(-length // 4) * 4


def _split_by_length(lengths: np.ndarray) -> list[int]:
    """Decoding the short sequences apart from the few long ones saves a fifth of a step."""
    cuts = range(8, len(lengths), 8)
    cut = max(cuts, key=lambda n: n * (lengths[-1] - rounded_up(lengths[n - 1])), default=0)
    return [size for size in (cut, len(lengths) - cut) if size]
