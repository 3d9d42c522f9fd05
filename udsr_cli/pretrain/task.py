"""What the training loop asks of a model."""

from typing import Any, Protocol

import numpy as np
from torch import Tensor

from udsr_cli.pretrain.controller_task import ControllerTask
from udsr_cli.pretrain.record import Figures
from udsr_cli.pretrain.settings import OptimiserSettings, PretrainSettings
from udsr_cli.pretrain.transformer.task import TransformerTask


class TrainingTask(Protocol):
    """It is copied to the worker processes, and keeps no state from one step to the next."""

    optimiser: OptimiserSettings
    batch_size: int  # the problems in one process's batch
    # These two go into the weights file.
    config: dict[str, Any]
    tokens: list[str]

    def build(self) -> Any:
        """A new `nn.Module` on the CPU. torch's generator has been seeded."""

    def make_batch(self, rng: np.random.Generator) -> Any:
        """Runs in a worker process, so the batch holds NumPy arrays rather than tensors."""

    def loss(self, network: Any, batch: Any, rng: np.random.Generator) -> tuple[Tensor, Figures]:
        """The loss, which must use every parameter, and any other figures to record."""

    def validate(self, network: Any) -> Figures:
        """Figures on problems that are the same at every call. No gradients are kept."""


def make_task(settings: PretrainSettings) -> TrainingTask:
    if settings.model == "transformer":
        return TransformerTask(settings.transformer)
    return ControllerTask(settings.controller, settings.objective)
