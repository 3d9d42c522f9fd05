"""The `transformer` section of `udsr pretrain`."""

from dataclasses import dataclass, field

from udsr_cli.errors import require_between, require_one_of
from udsr_cli.networks.transformer.sizes import SIZES
from udsr_cli.pretrain.optimiser import OptimiserSettings


@dataclass
class TransformerSettings:
    # small or paper.
    size: str = "small"
    # Problems a step, for each process.
    batch_size: int = 96
    optimiser: OptimiserSettings = field(
        default_factory=lambda: OptimiserSettings(0.002, warmup_steps=200, weight_decay=0.02)
    )

    def __post_init__(self) -> None:
        require_one_of("transformer.size", self.size, tuple(SIZES))
        require_between("transformer.batch_size", self.batch_size, 1, 100_000)
