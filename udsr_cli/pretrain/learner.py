"""A network in training: its optimiser's steps, its moving average, and their saved state."""

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from udsr_cli.errors import UsageError
from udsr_cli.networks.modules.arrays import arrays_of, load_arrays
from udsr_cli.pretrain.devices import Placement
from udsr_cli.pretrain.record import Figures
from udsr_cli.pretrain.task import TrainingTask

_ADAM, _AVERAGE = "adam/", "average/"  # prefixes of the arrays in a checkpoint


class _Loss(nn.Module):
    """DistributedDataParallel must see the whole loss as one forward pass."""

    def __init__(self, task: TrainingTask, network: nn.Module) -> None:
        super().__init__()
        self.task, self.network = task, network

    def forward(self, inputs: Callable[[], tuple[Any, Any]]) -> tuple[Tensor, Figures]:
        return self.task.loss(self.network, *inputs())


class Learner:
    """`average` is validated and published. It is `network` itself, unless the config averages."""

    def __init__(self, task: TrainingTask, seed: int, place: Placement) -> None:
        self.task, self._place = task, place
        torch.manual_seed(seed)
        network = task.build()
        self._averages = task.optimiser.average_steps > 1
        # Copied before the move, which lays an LSTM's weights out for cuDNN.
        self.average = (copy.deepcopy(network) if self._averages else network).to(place.device)
        self.network = network.to(place.device)
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=task.optimiser.weight_decay, fused=True
        )
        self.scaler = torch.amp.GradScaler(place.device.type, enabled=place.dtype == torch.float16)
        self._loss: nn.Module = _Loss(task, network)
        if place.processes > 1:
            self._loss = nn.parallel.DistributedDataParallel(self._loss)

    def step(self, number: int, rate: float, batch: Any, rng: np.random.Generator) -> Figures:
        """Learn from the batch. Returns its loss and the task's other figures."""
        optimiser, scaler, settings = self._optimiser, self.scaler, self.task.optimiser
        optimiser.param_groups[0]["lr"] = rate
        dtype = self._place.dtype
        parameters = list(self.network.parameters())
        with torch.autocast(self._place.device.type, dtype, enabled=dtype != torch.float32):
            loss, figures = self._loss(lambda: (batch, rng))  # hidden from DDP's scattering
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        norm = nn.utils.clip_grad_norm_(parameters, settings.max_gradient_norm, foreach=True)
        # In float16 an overflow is the scaler's to handle: it skips the step.
        if not scaler.is_enabled() and not norm.isfinite():
            raise UsageError(f"Training diverged at step {number}. Lower the learning rate.")
        scaler.step(optimiser)
        scaler.update()
        if self._averages:
            # Early on it spans a tenth of the run, so that it does not lag behind quick progress.
            span = min(settings.average_steps, 1 + number / 10)
            with torch.no_grad():
                torch._foreach_lerp_(list(self.average.parameters()), parameters, 1 / span)
        return {"loss": loss.item(), **figures}

    @torch.no_grad()
    def validate(self) -> Figures:
        figures = self.task.validate(self.average.eval())
        self.average.train()
        return figures

    def state(self) -> dict[str, np.ndarray]:
        arrays = arrays_of(self.network)
        for index, moments in self._optimiser.state_dict()["state"].items():
            arrays |= {f"{_ADAM}{index}/{name}": t.cpu().numpy() for name, t in moments.items()}
        if self._averages:
            arrays |= {_AVERAGE + name: array for name, array in arrays_of(self.average).items()}
        return arrays

    def start_from(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take the network of a weights file or of a checkpoint."""
        for network in (self.network, self.average):
            load_arrays(network, {name: a for name, a in arrays.items() if "/" not in name})

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.start_from(state)
        if self._averages:
            load_arrays(self.average, {n: state[_AVERAGE + n] for n in self.average.state_dict()})
        adam: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, array in state.items():
            if name.startswith(_ADAM):
                _, index, moment = name.split("/")
                adam[int(index)][moment] = torch.tensor(array)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": dict(adam)})
