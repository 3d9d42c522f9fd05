"""The optimiser's settings, of which each model's section has its own copy."""

from dataclasses import dataclass

from udsr_cli.errors import require_between, require_one_of

_SCHEDULES = ("constant", "inverse_sqrt", "linear", "cpu_time")


@dataclass
class OptimiserSettings:
    """AdamW. The schedule does not depend on the budget, so that a run can be extended."""

    # AdamW's step size, after the warm-up.
    learning_rate: float = 0.0005
    # The steps over which it rises to that.
    warmup_steps: int = 0
    # After the warm-up: constant, inverse_sqrt, or linear or cpu_time, which both fall in a
    # straight line to a fiftieth of the rate.
    schedule: str = "constant"
    # The step at which the linear schedule ends.
    decay_steps: int = 100_000
    # Where cpu_time ends, in the CPU seconds of this run and of all that led to its `start_from`.
    decay_cpu_seconds: float = 3600.0
    # Above 1, the weights file holds a moving average over about so many steps. It has most of the
    # gain of a decayed rate, wherever the run stops.
    average_steps: int = 1
    # AdamW's weight decay.
    weight_decay: float = 0.0
    # Gradients are clipped to this norm.
    max_gradient_norm: float = 1.0

    def __post_init__(self) -> None:
        require_between("optimiser.learning_rate", self.learning_rate, 0, 1)
        require_between("optimiser.warmup_steps", self.warmup_steps, 0, 1e9)
        require_one_of("optimiser.schedule", self.schedule, _SCHEDULES)
        require_between("optimiser.decay_cpu_seconds", self.decay_cpu_seconds, 1, 1e12)
        require_between("optimiser.average_steps", self.average_steps, 1, 1e9)
        require_between("optimiser.decay_steps", self.decay_steps, 1, 1e12)
        require_between("optimiser.weight_decay", self.weight_decay, 0, 1)
        require_between("optimiser.max_gradient_norm", self.max_gradient_norm, 1e-6, 1e9)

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
