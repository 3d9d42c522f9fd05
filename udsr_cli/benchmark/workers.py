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
from typing import Any

from udsr_cli.engine.child import Channel, Child
from udsr_cli.errors import UsageError

_POLL_SECONDS = 0.02

Steps = Callable[[], Iterator[tuple[Any, float]]]


class _Worker:
    def __init__(self, prepare: Callable[[], None]) -> None:
        self.child = Child(_serve)
        self.child.send(prepare)

    def start(self, task: Steps) -> None:
        self.result: Any = None  # what the task yielded last
        self.failure: str | None = None  # how it ended, unless it ran to its end
        self.allowed = self.deadline = inf
        self.child.send(task)

    def has_ended(self) -> bool:
        """Reads what the task has sent since the last call."""
        try:
            while self.child.has_news:
                kind, content = self.child.receive()
                if kind == "refused":
                    raise UsageError(content)
                if kind == "ended":
                    self.failure = content
                    return True
                self.result, self.allowed = content
                self.deadline = time.monotonic() + self.allowed
            if time.monotonic() > self.deadline:
                self.failure = f"was stopped after {self.allowed:g} s"
        except EOFError:
            self.failure = f"crashed ({self.child.ending()})"
        return self.failure is not None


def run_isolated(
    tasks: Sequence[Steps], jobs: int, prepare: Callable[[], None], stop: threading.Event
) -> Iterator[tuple[Any, str | None]]:
    """Yields each task's last result as it ends, and its failure in words, if any.

    Each worker calls `prepare` once. `stop` abandons the tasks that are running.
    """
    waiting = deque(tasks)
    workers: list[_Worker] = []
    try:
        while (waiting or workers) and not stop.is_set():
            while waiting and len(workers) < jobs:
                workers.append(_Worker(prepare))
                workers[-1].start(waiting.popleft())
            time.sleep(_POLL_SECONDS)
            for worker in filter(_Worker.has_ended, list(workers)):
                if worker.result is None:
                    raise ChildProcessError(f"A worker process {worker.failure} as it started.")
                yield worker.result, worker.failure
                if waiting and worker.failure is None:
                    worker.start(waiting.popleft())
                else:
                    workers.remove(worker)
                    worker.child.kill()
    finally:
        for worker in workers:
            worker.child.kill()


def _serve(channel: Channel) -> None:
    prepare = channel.receive()
    prepare()
    while True:
        gc.collect()  # between tasks, or the searches' cycles pile up with their arrays
        task = channel.receive()
        try:
            for step in task():
                channel.send(("step", step))
            channel.send(("ended", None))
        except UsageError as error:
            channel.send(("refused", str(error)))
        except Exception as error:
            channel.send(("ended", f"raised {type(error).__name__}: {error}"))
