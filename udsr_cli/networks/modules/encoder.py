"""The controller's encoder in torch. `networks/encoder.py` is its NumPy twin."""

import torch
from torch import Tensor, nn

from udsr_cli.networks.encoder_inputs import ROW_FEATURES, STATISTICS, EncoderInputs
from udsr_cli.networks.settings import NetworkSettings

TorchState = tuple[Tensor, Tensor]  # hidden and cell, each problems × hidden size


class _Attention(nn.Module):
    """The multihead attention block, MAB."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.feed = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        parts = self.query(x), *self.key_value(y).chunk(2, dim=-1)
        query, key, value = (p.unflatten(-1, (self.heads, -1)).transpose(1, 2) for p in parts)
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        hidden = self.first_norm(x + attended.transpose(1, 2).flatten(2))
        return self.second_norm(hidden + self.feed(hidden))


class _Pooling(nn.Module):
    """PMA: learnt points attend to the set."""

    def __init__(self, width: int, heads: int, points: int) -> None:
        super().__init__()
        self.points = nn.Parameter(torch.randn(points, width))
        self.attention = _Attention(width, heads)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(self.points.expand(len(x), -1, -1), x)


class _InducedAttention(nn.Module):
    """ISAB: the set attends to a few points that have attended to it."""

    def __init__(self, width: int, heads: int, points: int) -> None:
        super().__init__()
        self.pooling, self.attention = _Pooling(width, heads, points), _Attention(width, heads)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(x, self.pooling(x))


class EncoderModule(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width, heads, wide = settings.width, settings.heads, settings.statistics_width
        self.rows = nn.Sequential(
            nn.Linear(ROW_FEATURES, width),
            *(
                _InducedAttention(width, heads, settings.inducing_points)
                for _ in range(settings.blocks)
            ),
            _Pooling(width, heads, settings.seeds),
        )
        self.among_seeds = _Attention(width, heads)
        pooled, state = settings.seeds * width, 2 * settings.hidden_size
        self.head: nn.Module = nn.Linear(pooled, state)
        if wide:
            self.head = nn.Sequential(
                *(nn.Linear(pooled + STATISTICS, wide), nn.LayerNorm(wide), nn.SiLU()),
                *(nn.Linear(wide, wide), nn.LayerNorm(wide), nn.SiLU()),
                nn.Linear(wide, state),
            )

    def forward(self, inputs: EncoderInputs) -> TorchState:
        device = self.among_seeds.query.weight.device
        rows, statistics = (torch.from_numpy(array).to(device) for array in inputs)
        seeds = self.rows(rows)
        pooled = self.among_seeds(seeds, seeds).flatten(1)
        cell, hidden = self.head(torch.cat([pooled, statistics], dim=1)).float().chunk(2, dim=1)
        return hidden.tanh(), cell
