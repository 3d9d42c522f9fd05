"""The training loop, for any model.

A step's randomness comes from the seed, the step's number and the rank, so a checkpoint needs no
generator's state, and a resumed run equals an unbroken one at any number of workers.
"""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from udsr_cli.pretrain.batches import batches
from udsr_cli.pretrain.checkpoint import resume, save
from udsr_cli.pretrain.devices import Placement, placed
from udsr_cli.pretrain.learner import Learner
from udsr_cli.pretrain.record import TrainingRecord
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import TrainingTask


def train(
    task: TrainingTask,
    settings: PretrainSettings,
    folder: Path,
    stop: threading.Event | None = None,
    show: Callable[[TrainingRecord], None] = lambda record: None,
) -> TrainingRecord:
    """Train until the budget is spent or `stop` is set. The first process writes to `folder`."""
    # In a function of its own, so that the learner lets go of the process group before that ends.
    with placed(settings) as place:
        return _train(task, settings, folder, stop or threading.Event(), show, place)


def _train(
    task: TrainingTask,
    settings: PretrainSettings,
    folder: Path,
    stop: threading.Event,
    show: Callable[[TrainingRecord], None],
    place: Placement,
) -> TrainingRecord:
    with ExitStack() as stack:
        first = place.rank == 0
        learner = Learner(task, settings.seed, place)
        record = resume(folder, learner, settings)
        record.hardware = place.describe()
        origin = time.monotonic() - record.seconds
        saved_at = record.seconds
        if first and not record.history:
            record.close_period(learner.validate())
            show(record)

        source = batches(task, settings.seed, place.rank, record.step + 1, place.workers)
        stack.enter_context(closing(source))
        clock = time.process_time()
        while not place.any(record.share_spent(settings.budget) >= 1 or stop.is_set()):
            asked = time.monotonic()
            batch, rng, making = next(source)
            waited = time.monotonic() - asked
            started = time.process_time()
            record.step += 1
            rate = task.optimiser.rate_at(record.step, record.total_cpu_seconds)
            record.add(learner.step(record.step, rate, batch, rng))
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
                    record.close_period(learner.validate())
                if record.seconds >= saved_at + settings.checkpoint_seconds:
                    save(folder, learner, record)
                    saved_at = record.seconds
                show(record)

        if first:
            if record.sums and not stop.is_set():  # a pre-empted job has no time to validate
                record.close_period(learner.validate())
                show(record)
            save(folder, learner, record)
        return record
