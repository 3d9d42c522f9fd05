"""The controller: an LSTM that emits a tree's tokens, seeing each slot's parent and sibling."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.sampling import Policy, Trace

State = tuple[Tensor, Tensor]  # hidden and cell, each trees × hidden size


@contextmanager
def one_thread() -> Iterator[None]:
    """The network is too small to share out, and its sums must not depend on the thread count.

    oneDNN is off too: it keeps code for every shape of batch, which grew by a gigabyte in minutes.
    """
    threads, one_dnn = torch.get_num_threads(), torch.backends.mkldnn.enabled
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.backends.mkldnn.enabled = one_dnn


class Controller(nn.Module):
    def __init__(self, n_tokens: int, hidden_size: int, generator: torch.Generator) -> None:
        super().__init__()
        self.n_tokens, self.hidden_size = n_tokens, hidden_size
        with torch.random.fork_rng(devices=[]):  # the layers draw from torch's global generator
            self.lstm = nn.LSTM(2 * (n_tokens + 1), hidden_size, batch_first=True)
            self.head = nn.Linear(hidden_size, n_tokens)
        for parameter in self.lstm.parameters():
            nn.init.uniform_(parameter, -(hidden_size**-0.5), hidden_size**-0.5, generator)
        for parameter in self.head.parameters():  # so that it starts out as the prior
            nn.init.zeros_(parameter)

    def _inputs(self, parents: Ints, siblings: Ints) -> Tensor:
        """The places of the two ones in the observation. "Empty" comes first in each half."""
        places = np.stack([parents + 1, siblings + self.n_tokens + 2], axis=-1)
        return torch.from_numpy(places).to(self.head.weight.device)

    def forward(self, trace: Trace, state: State | None = None) -> tuple[Tensor, Tensor]:
        """Each tree's log-probability, priors included, and the entropy of each of its steps."""
        places = self._inputs(trace.parents, trace.siblings)
        device = places.device
        observations = torch.zeros(*places.shape[:2], self.lstm.input_size, device=device)
        start = None if state is None else tuple(part[None].contiguous() for part in state)
        with torch.autocast(device.type, enabled=False):  # not every CPU has a 16-bit LSTM
            outputs, _ = self.lstm(observations.scatter_(2, places, 1.0), start)
        priors = torch.from_numpy(trace.priors).float().to(device)
        logits = self.head(outputs).float()[..., : priors.shape[-1]]
        log_p = torch.log_softmax(logits + priors, dim=-1)
        real = torch.from_numpy(np.arange(priors.shape[1]) < trace.lengths[:, None]).to(device)
        tokens = torch.from_numpy(trace.tokens).long().to(device) * real
        chosen = log_p.gather(2, tokens[..., None])[..., 0]
        entropy = -(log_p.exp() * log_p.masked_fill(priors.isinf(), 0.0)).sum(dim=-1)
        return (chosen * real).sum(dim=1), entropy * real

    @torch.no_grad()
    def policy(self, count: int, state: State | None = None) -> Policy:
        """For `sample_trees`. It takes the LSTM's step by hand, to look the one-hot inputs up."""
        weights = dict(self.lstm.named_parameters())
        table = weights["weight_ih_l0"].T + (weights["bias_ih_l0"] + weights["bias_hh_l0"]) / 2
        table, size = table.contiguous(), self.hidden_size
        hidden, cell = table.new_zeros(2, count, size) if state is None else torch.stack(state)

        @torch.no_grad()
        def step(trees: Ints, parents: Ints, siblings: Ints) -> Floats:
            rows = torch.from_numpy(trees).to(table.device)
            gates = nn.functional.embedding_bag(self._inputs(parents, siblings), table, mode="sum")
            gates = gates.addmm_(hidden.index_select(0, rows), weights["weight_hh_l0"].T)
            gates[:, 2 * size : 3 * size] *= 2  # tanh(x) = 2·sigmoid(2x) - 1
            entering, keeping, new, leaving = gates.sigmoid_().chunk(4, dim=1)
            next_cell = keeping * cell.index_select(0, rows) + entering * (2 * new - 1)
            next_hidden = leaving * next_cell.tanh()
            cell.index_copy_(0, rows, next_cell)
            hidden.index_copy_(0, rows, next_hidden)
            return self.head(next_hidden).double().cpu().numpy()

        return step


def hierarchical_entropy(entropy: Tensor, decay: float) -> Tensor:
    """For each tree, Σ γᵗ·Hₜ. It keeps the first tokens, which decide the most, from freezing."""
    return (entropy * decay ** torch.arange(entropy.shape[1], device=entropy.device)).sum(dim=1)
