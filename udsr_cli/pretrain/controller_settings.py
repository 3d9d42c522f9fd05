"""The `controller` section of `udsr pretrain`'s config."""

from dataclasses import dataclass, field

from udsr_cli.errors import require_between, require_one_of
from udsr_cli.networks.settings import NetworkSettings
from udsr_cli.pretrain.optimiser import OptimiserSettings


@dataclass
class RlSettings:
    # Problems in a batch, under objective=rl.
    batch_size: int = 32
    # Trees sampled for each problem.
    samples: int = 100
    # The share of each problem's samples that it learns from.
    risk: float = 0.1
    # The weight of the bonus for entropy.
    entropy_weight: float = 0.005
    # Its decay along a tree.
    entropy_decay: float = 0.9

    def __post_init__(self) -> None:
        require_between("controller.rl.batch_size", self.batch_size, 1, 100_000)
        require_between("controller.rl.samples", self.samples, 2, 100_000)
        require_between("controller.rl.risk", self.risk, 1e-6, 1)
        require_between("controller.rl.entropy_weight", self.entropy_weight, 0, 100)
        require_between("controller.rl.entropy_decay", self.entropy_decay, 0, 1)


@dataclass
class ControllerSettings:
    # paper (the appendix's Algorithm 3), laws (closer to what scientists measure), or hard:
    # mostly those that the closed forms miss, with few rows and noise.
    generator: str = "laws"
    # Problems in a batch, under objective=sl.
    batch_size: int = 128
    network: NetworkSettings = field(default_factory=NetworkSettings)
    optimiser: OptimiserSettings = field(
        default_factory=lambda: OptimiserSettings(learning_rate=0.003, warmup_steps=100)
    )
    rl: RlSettings = field(default_factory=RlSettings)
    # Problems that never change, for validation and for `udsr report`.
    validation_problems: int = 200
    # Trees sampled for each problem in the figures of `udsr report`.
    report_samples: int = 1000

    def __post_init__(self) -> None:
        require_one_of("controller.generator", self.generator, ("laws", "hard", "paper"))
        require_between("controller.batch_size", self.batch_size, 1, 100_000)
        require_between("controller.validation_problems", self.validation_problems, 1, 100_000)
        require_between("controller.report_samples", self.report_samples, 20, 100_000)
