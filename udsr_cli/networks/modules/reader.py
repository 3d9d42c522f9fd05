"""The transformer's steps on one of torch's devices, for weights too large for NumPy."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.layers import Singles
from udsr_cli.networks.modules.arrays import load_arrays
from udsr_cli.networks.modules.transformer import Encoding, Transformer
from udsr_cli.networks.transformer.sizes import Shape


class TorchReader:
    """It reads each prefix again and caches only its words: a GPU's time goes on the launches."""

    def __init__(self, shape: Shape, arrays: Mapping[str, np.ndarray], device: str) -> None:
        with torch.random.fork_rng(devices=[]):  # the caller's generator stays as it was
            network = Transformer(shape)
        load_arrays(network, arrays)
        self.shape, self._device, self._network = shape, device, network.to(device).eval()

    @torch.no_grad()
    def encode(self, X: Floats, y: Floats) -> tuple[Encoding, int]:
        prepared = self._network.embedder.prepare(X[None], y[None])
        return self._network.encode(*map(self._tensor, prepared)), X.shape[1]

    @torch.no_grad()
    def read(
        self,
        tables: Sequence[tuple[Encoding, int]],
        caches: Sequence[Sequence[int]],
        words: Sequence[int],
    ) -> tuple[Sequence[int], Singles]:
        ends = np.array([len(cache) for cache in caches])
        # Padding comes after a prefix's end, which cannot see it.
        prefixes = np.zeros((len(words), ends.max() + 1), dtype=np.int64)
        for row, cache, word in zip(prefixes, caches, words, strict=True):
            row[: len(cache) + 1] = *cache, word
        memories = [encoding.keys_values[0] for encoding, _ in tables]
        sizes = np.array([len(memory) for memory in memories])
        joined = Encoding(
            pad_sequence(memories, batch_first=True),
            torch.cat([encoding.inputs for encoding, _ in tables]),
            self._tensor(np.arange(sizes.max()) < sizes[:, None]),
        )
        read, n_inputs = self._tensor(prefixes), self._tensor(np.array([d for _, d in tables]))
        logits = self._network.decode(joined, read, n_inputs)
        return words, logits[self._tensor(np.arange(len(ends))), self._tensor(ends)].cpu().numpy()

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
