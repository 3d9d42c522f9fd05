"""The config of `udsr pretrain`."""

import math
from dataclasses import dataclass, field

from udsr_cli.errors import UsageError, require_between, require_one_of
from udsr_cli.pretrain.controller_settings import ControllerSettings
from udsr_cli.pretrain.transformer.settings import TransformerSettings

MODELS = ("controller", "transformer")


@dataclass
class TrainingBudget:
    """Over every sitting of a run. None lifts a limit."""

    # Steps of the optimiser, over every sitting of a run.
    steps: int | None = None
    # Wall time, likewise. `null` lifts a limit.
    seconds: float | None = 3600.0
    # CPU time, which also counts the training that led to `start_from`.
    cpu_seconds: float | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not 0 < limit < math.inf:
                raise UsageError(f"budget.{name} must be above 0, or null for no limit.")


@dataclass
class PretrainSettings:
    # `controller`, or `transformer`: TPSR's model.
    model: str = "controller"
    # sl (supervised) or rl (risk-seeking policy gradients).
    objective: str = "sl"
    # Weights of the same sizes to start from: a file, or the run folder of another `udsr pretrain`.
    start_from: str | None = None
    # Fixes the problems. With `start_from`, give another, or they repeat.
    seed: int = 0
    budget: TrainingBudget = field(default_factory=TrainingBudget)
    # `auto`, `cpu` or `cuda`. `auto` takes CUDA where there is one.
    device: str = "auto"
    # `float32`, `bfloat16`, `float16`, or `auto`: mixed precision on CUDA, float32 on the CPU.
    precision: str = "auto"
    # The most cores, for all processes of a node. By default all that may be used.
    threads: int | None = None
    # Processes that generate problems. By default all cores but one beside a GPU, else half.
    workers: int | None = None
    # Steps between validations.
    validate_every: int = 500
    # Seconds between checkpoints.
    checkpoint_seconds: float = 60.0
    # Store the weights file in float16. The checkpoint keeps full precision.
    half_weights: bool = False
    controller: ControllerSettings = field(default_factory=ControllerSettings)
    transformer: TransformerSettings = field(default_factory=TransformerSettings)

    def __post_init__(self) -> None:
        require_one_of("model", self.model, MODELS)
        require_one_of("objective", self.objective, ("sl", "rl"))
        require_one_of("device", self.device, ("auto", "cpu", "cuda"))
        require_one_of("precision", self.precision, ("auto", "float32", "bfloat16", "float16"))
        require_between("seed", self.seed, 0, 2**63)
        require_between("threads", 1 if self.threads is None else self.threads, 1, 4096)
        require_between("workers", self.workers or 0, 0, 1024)
        require_between("validate_every", self.validate_every, 1, 1e12)
        require_between("checkpoint_seconds", self.checkpoint_seconds, 0, 1e9)
        if self.model == "transformer" and self.objective != "sl":
            raise UsageError("The transformer is trained by objective=sl alone.")
