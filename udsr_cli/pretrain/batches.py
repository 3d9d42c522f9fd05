"""Batches from worker processes. Each is a function of the seed, the step and the rank alone."""

import itertools
import signal
import time
import warnings
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, Dataset

from udsr_cli.pretrain.task import TrainingTask


@dataclass
class _Batches(Dataset):
    task: TrainingTask
    seed: int
    rank: int

    def __getitem__(self, step: int) -> tuple[Any, np.random.Generator, float]:
        started = time.process_time()
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(step, self.rank)))
        return self.task.make_batch(rng), rng, time.process_time() - started


def batches(
    task: TrainingTask, seed: int, rank: int, first_step: int, workers: int
) -> Generator[tuple[Any, np.random.Generator, float], None, None]:
    """Without end: a batch, the generator for the rest of its step, and the CPU seconds it took."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")  # more workers than cores
        loader = DataLoader(
            _Batches(task, seed, rank),
            batch_size=None,
            sampler=itertools.count(first_step),
            num_workers=workers,
            collate_fn=_unchanged,
            worker_init_fn=_leave_signals_to_parent,
        )
        source: Any = iter(loader)
    try:
        yield from source
    finally:
        if workers:  # which ignore SIGTERM, and so must be told to end
            source._shutdown_workers()


def _unchanged(batch: Any) -> Any:
    return batch


def _leave_signals_to_parent(_: int) -> None:
    """Ctrl-C, Slurm and torchrun signal every process, but the parent must live to save."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
