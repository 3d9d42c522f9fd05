"""Worker processes that may crash or hang, and take only their own task with them.

A task is a generator function. Each thing that it yields is its result so far, with the seconds
that it may take until the next. The standard pools can neither stop one task nor survive a crash.
"""

import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from math import inf
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, TypeVar

from udsr_cli.engine.child import Child
from udsr_cli.errors import UsageError

T = TypeVar("T")
Task = Callable[[], Iterator[tuple[T, float]]]


class Outcome(NamedTuple):
    last: Any  # what the task yielded last
    failure: str | None  # how it ended, unless it ran to its end


class _Worker(Generic[T]):
    def __init__(self, prepare: Callable[[], None]) -> None:
        self.child = Child(_serve)
        self.connection = self.child.connection
        self.connection.send(prepare)

    def start(self, task: Task[T]) -> None:
        self.last: T | None = None
        self.allowed = self.deadline = inf
        self.connection.send(task)

    def poll(self) -> Outcome | None:
        """The task's outcome, once it has one."""
        try:
            while self.connection.poll():
                kind, content = self.connection.recv()
                if kind == "refused":
                    raise UsageError(content)
                if kind == "ended":
                    return Outcome(self.last, content)
                self.last, self.allowed = content
                self.deadline = time.monotonic() + self.allowed
        except (EOFError, ConnectionError):
            return Outcome(self.last, f"crashed ({self.child.ending()})")
        if time.monotonic() > self.deadline:
            return Outcome(self.last, f"was stopped after {self.allowed:g} s")
        return None

    def kill(self) -> None:
        self.child.kill()
        self.connection.close()


def run_isolated(
    tasks: Sequence[Task[T]], jobs: int, prepare: Callable[[], None], stop: threading.Event
) -> Iterator[Outcome]:
    """Outcomes as they come. Each worker calls `prepare` once. `stop` abandons running tasks."""
    waiting = deque(tasks)
    workers: list[_Worker[T]] = []
    try:
        while (waiting or workers) and not stop.is_set():
            while waiting and len(workers) < jobs:
                workers.append(_Worker(prepare))
                workers[-1].start(waiting.popleft())
            wait([worker.connection for worker in workers], timeout=0.2)
            for worker in list(workers):
                if (outcome := worker.poll()) is None:
                    continue
                if outcome.last is None:
                    raise ChildProcessError(f"A worker process {outcome.failure} as it started.")
                if waiting and outcome.failure is None:
                    worker.start(waiting.popleft())
                else:
                    workers.remove(worker)
                    worker.kill()
                yield outcome
    finally:
        for worker in workers:
            worker.kill()


def _serve(connection: Connection) -> None:
    prepare = connection.recv()
    prepare()
    while True:
        gc.collect()  # between tasks, or the searches' cycles pile up with their arrays
        task = connection.recv()
        try:
            for step in task():
                connection.send(("step", step))
            connection.send(("ended", None))
        except UsageError as error:
            connection.send(("refused", str(error)))
        except Exception as error:
            connection.send(("ended", f"raised {type(error).__name__}: {error}"))
