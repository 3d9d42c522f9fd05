"""A worker's side of a step. The same code runs in a thread, a process and a Dask worker."""

import time
import traceback
import zlib
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.methods import METHODS
from udsr_cli.proposers.protocol import News, Proposer, State, StepOutput, Task
from udsr_cli.proposers.warm_up import prepare_kernels


def generator(seed: int, purpose: str, *place: int) -> np.random.Generator:
    """A stream of its own for each purpose, so that the order of the work does not matter."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *(place or [0])])


class Key(NamedTuple):
    """Names one proposer. An endless method has several islands on a node."""

    method: str
    node: int
    island: int = 0


class Saved(NamedTuple):
    generator: dict[str, Any]
    state: State


class Start(NamedTuple):
    task: Task
    seed: int
    saved: Saved | None


class Order(NamedTuple):
    key: Key
    phase: int  # the proposers of earlier phases are dropped
    start: Start | None  # None if the proposer is on this worker already
    news: News
    seconds: float
    evaluations: int | None


class StepReport(NamedTuple):
    output: StepOutput
    saved: Saved
    seconds: float
    evaluations: int
    cpu_seconds: float
    restored: bool  # False if the saved state was of no use


class ProposerError(RuntimeError):
    """Its arguments are the cause in a line, and the traceback."""

    def __str__(self) -> str:
        return str(self.args[-1])


class Host:
    """Keeps proposers between their steps, since their caches are too large to send."""

    def __init__(self) -> None:
        self.interrupt = Event()
        self._phase = -1
        self._tasks: dict[int, Task] = {}  # one copy of each node's rows
        self._proposers: dict[Key, tuple[Proposer, np.random.Generator]] = {}

    def step(self, order: Order) -> StepReport:
        if order.phase != self._phase:
            self.clear()
            self._phase = order.phase
        # The scheduler has compiled them, but another machine has a cache of its own.
        prepare_kernels(METHODS[order.key.method].kernels, lambda _: None)
        started, cpu = time.monotonic(), time.thread_time()
        quota = Budget(order.seconds, order.evaluations, self.interrupt)
        if order.start is None and order.key not in self._proposers:
            raise LookupError(f"This worker has lost {order.key}.")
        try:
            restored = order.start is None or self._start(order.key, order.start)
            proposer, rng = self._proposers[order.key]
            output = proposer.step(order.news, quota)
            saved = Saved(dict(rng.bit_generator.state), proposer.state())
        except UsageError:
            raise
        except Exception as error:
            self._proposers.pop(order.key, None)
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            raise ProposerError(cause, traceback.format_exc()) from None
        seconds, cpu = time.monotonic() - started, time.thread_time() - cpu
        return StepReport(output, saved, seconds, int(quota.spent), cpu, restored)

    def clear(self) -> None:
        for proposer, _ in self._proposers.values():
            proposer.release()
        self._tasks, self._proposers = {}, {}

    def _start(self, key: Key, start: Start) -> bool:
        task = self._tasks.setdefault(key.node, start.task)
        rng = generator(start.seed, key.method, key.node, key.island)
        proposer = METHODS[key.method].start(task, task.front(), rng)
        self._proposers[key] = proposer, rng
        if start.saved is not None:
            try:
                proposer.restore(start.saved.state)
                rng.bit_generator.state = start.saved.generator
            except (KeyError, ValueError, TypeError):
                # A proposer's innards may change between releases. Its finds are on the front.
                self._start(key, start._replace(saved=None))
                return False
        return True
