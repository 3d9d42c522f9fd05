"""The optimiser's settings, of which each model's section has its own copy."""

from dataclasses import dataclass

from udsr_cli.errors import require_between, require_one_of


@dataclass
class OptimiserSettings:
    """AdamW. The schedule does not depend on the budget, so that a run can be extended."""

    learning_rate: float = 0.0005
    warmup_steps: int = 0
    # After the warm-up: constant, inverse_sqrt, or linear, which ends at a fiftieth of the rate.
    schedule: str = "constant"
    # The step at which the linear schedule ends.
    decay_steps: int = 100_000
    weight_decay: float = 0.0
    max_gradient_norm: float = 1.0

    def __post_init__(self) -> None:
        require_between("optimiser.learning_rate", self.learning_rate, 0, 1)
        require_between("optimiser.warmup_steps", self.warmup_steps, 0, 1e9)
        require_one_of("optimiser.schedule", self.schedule, ("constant", "inverse_sqrt", "linear"))
        require_between("optimiser.decay_steps", self.decay_steps, 1, 1e12)
        require_between("optimiser.weight_decay", self.weight_decay, 0, 1)
        require_between("optimiser.max_gradient_norm", self.max_gradient_norm, 1e-6, 1e9)

    def rate_at(self, step: int) -> float:
        """Steps count from 1."""
        if step < self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        if self.schedule == "inverse_sqrt":
            return self.learning_rate * (max(self.warmup_steps, 1) / step) ** 0.5
        if self.schedule == "linear":
            return self.learning_rate * max(1 - step / self.decay_steps, 0.02)
        return self.learning_rate
