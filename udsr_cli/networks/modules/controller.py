"""The controller in torch, for pre-training. `networks/controller.py` is its NumPy twin."""

import numpy as np
import torch
from torch import Tensor, nn

from udsr_cli.expression.sampling import Traversals
from udsr_cli.networks.controller import input_places
from udsr_cli.networks.modules.encoder import EncoderModule, TorchState
from udsr_cli.networks.settings import NetworkSettings


class ControllerModule(nn.Module):
    def __init__(self, n_tokens: int, hidden_size: int) -> None:
        super().__init__()
        self.n_tokens = n_tokens
        self.lstm = nn.LSTM(2 * (n_tokens + 1), hidden_size, batch_first=True)
        self.head = nn.Linear(hidden_size, n_tokens)
        for parameter in self.head.parameters():  # so that it starts out as the prior
            nn.init.zeros_(parameter)

    def forward(self, trace: Traversals, state: TorchState) -> tuple[Tensor, Tensor]:
        """Each tree's log-probability, priors included, and the entropy of each of its steps."""
        device = self.head.weight.device
        pairs = np.stack(input_places(trace.parents, trace.siblings, self.n_tokens), axis=-1)
        places = torch.from_numpy(pairs).to(device)
        observations = torch.zeros(*places.shape[:2], self.lstm.input_size, device=device)
        start = tuple(part[None].contiguous() for part in state)
        with torch.autocast(device.type, enabled=False):  # not every CPU has a 16-bit LSTM
            outputs, _ = self.lstm(observations.scatter_(2, places, 1.0), start)
        priors = torch.from_numpy(trace.priors).float().to(device)
        logits = self.head(outputs).float()
        log_p = torch.log_softmax(logits + priors, dim=-1)
        real = torch.from_numpy(np.arange(priors.shape[1]) < trace.lengths[:, None]).to(device)
        tokens = torch.from_numpy(trace.tokens).long().to(device) * real
        chosen = log_p.gather(2, tokens[..., None])[..., 0]
        entropy = -(log_p.exp() * log_p.masked_fill(priors.isinf(), 0.0)).sum(dim=-1)
        return (chosen * real).sum(dim=1), entropy * real


class ConditionedController(nn.Module):
    """Its logits stand in for the uniform-arity prior, which depends on the tokens in use."""

    def __init__(self, settings: NetworkSettings, n_tokens: int) -> None:
        super().__init__()
        self.encoder = EncoderModule(settings)
        self.controller = ControllerModule(n_tokens, settings.hidden_size)


def hierarchical_entropy(entropy: Tensor, decay: float) -> Tensor:
    """For each tree, Σ γᵗ·Hₜ. It keeps the first tokens, which decide the most, from freezing."""
    return (entropy * decay ** torch.arange(entropy.shape[1], device=entropy.device)).sum(dim=1)
