"""The training loop, for any model.

A step's randomness comes from the seed, the step's number and the rank, so a checkpoint needs no
generator's state, and a resumed run equals an unbroken one at any number of workers.
"""

import math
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
        network = task.build().to(place.device)
        optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=task.optimiser.weight_decay, fused=True
        )
        scaler = torch.amp.GradScaler(place.device.type, enabled=place.dtype == torch.float16)
        self.learner = Learner(network, optimiser, scaler)
        self.objective: nn.Module = _Objective(task, network)
        if place.processes > 1:
            self.objective = nn.parallel.DistributedDataParallel(self.objective)

    def step(self, number: int, batch: Any, rng: np.random.Generator) -> Figures:
        optimiser, scaler, dtype = self.learner.optimiser, self.learner.scaler, self.place.dtype
        optimiser.param_groups[0]["lr"] = self.task.optimiser.rate_at(number)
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
        return {"loss": loss.item(), **figures}

    @torch.no_grad()
    def validate(self) -> Figures:
        figures = self.task.validate(self.learner.network.eval())
        self.learner.network.train()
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
    steps, seconds = settings.budget.steps or math.inf, settings.budget.seconds or math.inf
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
        while not place.any(record.step >= steps or record.seconds >= seconds or stop.is_set()):
            asked = time.monotonic()
            batch, rng, making = next(source)
            waited, started = time.monotonic() - asked, time.process_time()
            record.add(trainer.step(record.step + 1, batch, rng))
            record.step += 1
            record.problems += task.batch_size * place.processes
            record.seconds = time.monotonic() - origin
            record.generator_seconds += making
            record.waiting_seconds += waited
            record.training_seconds += time.process_time() - started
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
