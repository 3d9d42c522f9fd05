"""The training loop, for any model.

A step's randomness comes from the seed, the step's number and the rank, so a checkpoint needs no
generator's state, and a resumed run equals an unbroken one at any number of workers.
"""

import copy
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from udsr_cli.errors import UsageError
from udsr_cli.pretrain.batches import batches
from udsr_cli.pretrain.checkpoint import Learner, resume, save
from udsr_cli.pretrain.devices import Placement, placed
from udsr_cli.pretrain.record import Record
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import Figures, Task


class _Objective(nn.Module):
    """DistributedDataParallel must see the whole loss as one forward pass."""

    def __init__(self, task: Task, network: nn.Module) -> None:
        super().__init__()
        self.task, self.network = task, network

    def forward(self, inputs: Callable[[], tuple[Any, Any]]) -> tuple[Tensor, Figures]:
        return self.task.loss(self.network, *inputs())


class _Trainer:
    def __init__(self, task: Task, seed: int, place: Placement) -> None:
        self.task, self.place = task, place
        torch.manual_seed(seed)
        network = task.build()
        # Copied before the move, which lays an LSTM's weights out for cuDNN.
        average = copy.deepcopy(network) if task.optimiser.average_steps > 1 else network
        network, average = network.to(place.device), average.to(place.device)
        optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=task.optimiser.weight_decay, fused=True
        )
        scaler = torch.amp.GradScaler(place.device.type, enabled=place.dtype == torch.float16)
        self.learner = Learner(network, optimiser, scaler, average)
        self.objective: nn.Module = _Objective(task, network)
        if place.processes > 1:
            self.objective = nn.parallel.DistributedDataParallel(self.objective)

    def step(
        self, number: int, cpu_seconds: float, batch: Any, rng: np.random.Generator
    ) -> Figures:
        optimiser, scaler, dtype = self.learner.optimiser, self.learner.scaler, self.place.dtype
        optimiser.param_groups[0]["lr"] = self.task.optimiser.rate_at(number, cpu_seconds)
        torch.manual_seed(int(rng.integers(2**62)))  # for dropout
        with torch.autocast(self.place.device.type, dtype, enabled=dtype != torch.float32):
            loss, figures = self.objective(lambda: (batch, rng))  # hidden from DDP's scattering
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        limit = self.task.optimiser.max_gradient_norm
        norm = nn.utils.clip_grad_norm_(self.learner.network.parameters(), limit, foreach=True)
        # In float16 an overflow is the scaler's to handle: it skips the step.
        if not scaler.is_enabled() and not norm.isfinite():
            raise UsageError(f"Training diverged at step {number}. Lower the learning rate.")
        scaler.step(optimiser)
        scaler.update()
        if self.learner.average is not self.learner.network:
            self._update_average(number)
        return {"loss": loss.item(), **figures}

    @torch.no_grad()
    def _update_average(self, number: int) -> None:
        # Early on it spans a tenth of the run, so that it does not lag behind quick progress.
        span = min(self.task.optimiser.average_steps, 1 + number / 10)
        networks = self.learner.average, self.learner.network
        average, present = (list[Tensor](network.parameters()) for network in networks)
        torch._foreach_lerp_(average, present, 1 / span)

    @torch.no_grad()
    def validate(self) -> Figures:
        figures = self.task.validate(self.learner.average.eval())
        self.learner.average.train()
        return figures


def train(
    task: Task,
    settings: PretrainSettings,
    folder: Path,
    stop: threading.Event | None = None,
    show: Callable[[Record], None] = lambda record: None,
) -> Record:
    """Train until the budget is spent or `stop` is set. The first process writes to `folder`."""
    stop = stop or threading.Event()
    with placed(settings) as place, ExitStack() as stack:
        trainer, first = _Trainer(task, settings.seed, place), place.rank == 0
        record = resume(folder, task, trainer.learner, settings)
        record.hardware = place.describe()
        origin, saved_at = time.monotonic() - record.seconds, record.seconds
        if first and not record.history:
            record.close_period(trainer.validate())
            show(record)

        source = batches(task, settings.seed, place.rank, record.step + 1, place.workers)
        stack.enter_context(closing(source))
        clock = time.process_time()
        while not place.any(record.share_spent(settings.budget) >= 1 or stop.is_set()):
            asked = time.monotonic()
            batch, rng, making = next(source)
            waited, started = time.monotonic() - asked, time.process_time()
            record.add(trainer.step(record.step + 1, record.total_cpu_seconds, batch, rng))
            record.step += 1
            record.problems += task.batch_size * place.processes
            record.seconds = time.monotonic() - origin
            record.generator_seconds += making
            record.waiting_seconds += waited
            record.training_seconds += time.process_time() - started
            before, clock = clock, time.process_time()
            # Summed over the processes, so that all of them read one rate off the schedule.
            record.cpu_seconds += place.total(clock - before + (making if place.workers else 0.0))
            if first:
                if record.step % settings.validate_every == 0:
                    record.close_period(trainer.validate())
                if record.seconds >= saved_at + settings.checkpoint_seconds:
                    save(folder, task, trainer.learner, record)
                    saved_at = record.seconds
                show(record)

        if first:
            if record.sums and not stop.is_set():  # a pre-empted job has no time to validate
                record.close_period(trainer.validate())
                show(record)
            save(folder, task, trainer.learner, record)
        return record
