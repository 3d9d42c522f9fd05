"""Jobs that may run on any thread, and are awaited in the order in which they were added."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass


@dataclass
class _Job:
    work: Callable[[], None]
    future: Future[None] | None  # None while it is the calling thread's to run
    done: bool = False


class OrderedJobs:
    """The calling thread is one of the `threads`: rather than wait, it runs a job itself."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads - 1) if threads > 1 else None
        self._jobs: deque[_Job] = deque()

    def __enter__(self) -> "OrderedJobs":
        return self

    def __exit__(self, *exception: object) -> None:
        """Jobs that have begun end first. The others never run."""
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def add(self, work: Callable[[], None]) -> None:
        self._jobs.append(_Job(work, self._pool.submit(work) if self._pool else None))

    def finish_first(self) -> None:
        first = self._jobs[0]
        for job in self._jobs:
            if first.done or (first.future is not None and first.future.done()):
                break
            if not job.done and (job.future is None or job.future.cancel()):
                job.future, job.done = None, True
                job.work()
        if first.future is not None:
            first.future.result()
        self._jobs.popleft()

    def ran(self) -> list[bool]:
        """After the exit, whether each job that was never awaited has run."""
        return [j.done or (j.future is not None and not j.future.cancelled()) for j in self._jobs]
