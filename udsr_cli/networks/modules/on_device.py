"""The transformer's steps on one of torch's devices, for weights too large for NumPy."""

from collections.abc import Mapping, Sequence, Sized

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.networks.layers import Singles
from udsr_cli.networks.modules.arrays import load_arrays
from udsr_cli.networks.modules.transformer import EncodedTables, TransformerModule
from udsr_cli.networks.transformer.sizes import Architecture


class DeviceTransformer:
    """As `Transformer`, but it reads each prefix again: a GPU's time goes on the launches."""

    def __init__(
        self, architecture: Architecture, arrays: Mapping[str, np.ndarray], device: str
    ) -> None:
        with torch.random.fork_rng(devices=[]):  # the caller's generator stays as it was
            network = TransformerModule(architecture)
        load_arrays(network, arrays)
        self._device, self._network = device, network.to(device).eval()

    @torch.no_grad()
    def encode(self, X: Floats, y: Floats) -> EncodedTables:
        prepared = self._network.embedder.prepare(X[None], y[None])
        return self._network.encode(*map(self._tensor, prepared))

    @torch.no_grad()
    def step(
        self,
        encodings: Sequence[EncodedTables],
        n_inputs: Ints,
        prefixes: Ints,
        caches: Sequence[Sized],
    ) -> tuple[list[None], Singles]:
        memories = [encoding.keys_values[0] for encoding in encodings]
        sizes = np.array([len(memory) for memory in memories])
        joined = EncodedTables(
            pad_sequence(memories, batch_first=True),
            torch.cat([encoding.inputs for encoding in encodings]),
            self._tensor(np.arange(sizes.max()) < sizes[:, None]),
        )
        logits = self._network.decode(joined, self._tensor(prefixes), self._tensor(n_inputs))
        # Padding comes after a prefix's end, which cannot see it.
        last = self._tensor(np.array([range(len(caches)), [len(cache) for cache in caches]]))
        return [None] * len(caches), logits[last[0], last[1]].cpu().numpy()

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
