"""The `transformer` section of `udsr pretrain`."""

from dataclasses import dataclass, field

from udsr_cli.errors import UsageError, require_between, require_one_of
from udsr_cli.networks.transformer.sizes import SIZES
from udsr_cli.pretrain.optimiser import OptimiserSettings


@dataclass
class TransformerSettings:
    # small, medium or paper.
    size: str = "small"
    # laws, or hard: mostly those that the closed forms miss, with few rows and noise.
    generator: str = "laws"
    # Problems a step, for each process.
    batch_size: int = 96
    # The problems made from each formula, on other rows. Writing it is most of what they cost.
    tables: int = 1
    optimiser: OptimiserSettings = field(
        default_factory=lambda: OptimiserSettings(0.002, warmup_steps=200, weight_decay=0.02)
    )

    def __post_init__(self) -> None:
        require_one_of("transformer.size", self.size, tuple(SIZES))
        require_one_of("transformer.generator", self.generator, ("laws", "hard"))
        require_between("transformer.batch_size", self.batch_size, 1, 100_000)
        require_between("transformer.tables", self.tables, 1, 64)
        if SIZES[self.size].end_to_end and (self.generator, self.tables) != ("laws", 1):
            raise UsageError(
                "transformer.size=paper has the paper's problems, so leave transformer.generator "
                "and transformer.tables as they are."
            )
