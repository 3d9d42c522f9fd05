"""The config of `udsr pretrain`."""

from dataclasses import dataclass, field

from udsr_cli.errors import UsageError
from udsr_cli.networks.settings import NetworkSettings
from udsr_cli.networks.transformer.sizes import SIZES
from udsr_cli.ranges import Checked, CheckedBudget, between, one_of

MODELS = ("controller", "transformer")


@dataclass
class OptimiserSettings(Checked, prefix="optimiser."):
    """AdamW. The schedule does not depend on the budget, so that a run can be extended."""

    # AdamW's step size, after the warm-up.
    learning_rate: float = between(0, 1, default=0.0005)
    # The steps over which it rises to that.
    warmup_steps: int = between(0, 1e9, default=0)
    # After the warm-up: constant, inverse_sqrt, or linear or cpu_time, which both fall in a
    # straight line to a fiftieth of the rate.
    schedule: str = one_of("constant", "inverse_sqrt", "linear", "cpu_time")
    # The step at which the linear schedule ends.
    decay_steps: int = between(1, 1e12, default=100_000)
    # Where cpu_time ends, in the CPU seconds of this run and of all that led to its `start_from`.
    decay_cpu_seconds: float = between(1, 1e12, default=3600.0)
    # Above 1, the weights file holds a moving average over about so many steps. It has most of the
    # gain of a decayed rate, wherever the run stops.
    average_steps: int = between(1, 1e9, default=1)
    # AdamW's weight decay.
    weight_decay: float = between(0, 1, default=0.0)
    # Gradients are clipped to this norm.
    max_gradient_norm: float = between(1e-6, 1e9, default=1.0)

    def rate_at(self, step: int, cpu_seconds: float = 0.0) -> float:
        """Steps count from 1."""
        if self.schedule == "cpu_time":  # a run may begin far down the slope, and warms up to there
            left = max(1 - cpu_seconds / self.decay_cpu_seconds, 0.02)
            return self.learning_rate * left * min(step / max(self.warmup_steps, 1), 1)
        if step < self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        if self.schedule == "inverse_sqrt":
            return self.learning_rate * (max(self.warmup_steps, 1) / step) ** 0.5
        if self.schedule == "linear":
            return self.learning_rate * max(1 - step / self.decay_steps, 0.02)
        return self.learning_rate


@dataclass
class RlSettings(Checked, prefix="controller.rl."):
    # Problems in a batch, under objective=rl.
    batch_size: int = between(1, 100_000, default=32)
    # Trees sampled for each problem.
    samples: int = between(2, 100_000, default=100)
    # The share of each problem's samples that it learns from.
    risk: float = between(1e-6, 1, default=0.1)
    # The weight of the bonus for entropy.
    entropy_weight: float = between(0, 100, default=0.005)
    # Its decay along a tree.
    entropy_decay: float = between(0, 1, default=0.9)


@dataclass
class ControllerSettings(Checked, prefix="controller."):
    # paper (the appendix's Algorithm 3), laws (closer to what scientists measure), or hard:
    # mostly those that the closed forms miss, with few rows and noise.
    generator: str = one_of("laws", "hard", "paper")
    # Whether every problem has LINEAR among its tokens, or none. By default half of them do.
    linear: bool | None = None
    # Problems in a batch, under objective=sl.
    batch_size: int = between(1, 100_000, default=128)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    optimiser: OptimiserSettings = field(
        default_factory=lambda: OptimiserSettings(learning_rate=0.003, warmup_steps=100)
    )
    rl: RlSettings = field(default_factory=RlSettings)
    # Problems that never change, for validation and for `udsr report`.
    validation_problems: int = between(1, 100_000, default=200)
    # Trees sampled for each problem in the figures of `udsr report`.
    report_samples: int = between(20, 100_000, default=1000)


@dataclass
class TransformerSettings(Checked, prefix="transformer."):
    # small, medium or paper.
    size: str = one_of("small", "medium", "paper")
    # laws, hard (mostly those that the closed forms miss, with few rows and noise), or broad:
    # also long random trees, remainders of fits, and short tables from the judge's prior.
    generator: str = one_of("laws", "hard", "broad")
    # Problems a step, for each process.
    batch_size: int = between(1, 100_000, default=96)
    # The problems made from each formula, on other rows. Writing it is most of what they cost.
    tables: int = between(1, 64, default=1)
    optimiser: OptimiserSettings = field(
        default_factory=lambda: OptimiserSettings(0.002, warmup_steps=200, weight_decay=0.02)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if SIZES[self.size].end_to_end and (self.generator, self.tables) != ("laws", 1):
            raise UsageError(
                "transformer.size=paper has the paper's problems, so leave transformer.generator "
                "and transformer.tables as they are."
            )


@dataclass
class TrainingBudget(CheckedBudget):
    # Steps of the optimiser, over every invocation of a run.
    steps: int | None = None
    # Wall time, likewise. `null` lifts a limit.
    seconds: float | None = 3600.0
    # CPU time, which also counts the training that led to `start_from`.
    cpu_seconds: float | None = None


@dataclass
class PretrainSettings(Checked):
    # `controller`, or `transformer`: TPSR's model.
    model: str = one_of(*MODELS)
    # sl (supervised) or rl (risk-seeking policy gradients).
    objective: str = one_of("sl", "rl")
    # Weights of the same sizes to start from: a file, or the run folder of another `udsr pretrain`.
    start_from: str | None = None
    # Fixes the problems. With `start_from`, give another, or they repeat.
    seed: int = between(0, 2**63, default=0)
    budget: TrainingBudget = field(default_factory=TrainingBudget)
    # `auto`, `cpu` or `cuda`. `auto` takes CUDA where there is one.
    device: str = one_of("auto", "cpu", "cuda")
    # `float32`, `bfloat16`, `float16`, or `auto`: mixed precision on CUDA, float32 on the CPU.
    precision: str = one_of("auto", "float32", "bfloat16", "float16")
    # The most cores, for all processes of a node. By default all that may be used.
    threads: int | None = between(1, 4096, default=None)
    # Processes that generate problems. By default all cores but one beside a GPU, else half.
    workers: int | None = between(0, 1024, default=None)
    # Steps between validations.
    validate_every: int = between(1, 1e12, default=500)
    # Seconds between checkpoints.
    checkpoint_seconds: float = between(0, 1e9, default=60.0)
    # Store the weights file in float16. The checkpoint keeps full precision.
    half_weights: bool = False
    controller: ControllerSettings = field(default_factory=ControllerSettings)
    transformer: TransformerSettings = field(default_factory=TransformerSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model == "transformer" and self.objective != "sl":
            raise UsageError("The transformer is trained by objective=sl alone.")
