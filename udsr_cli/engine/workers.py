"""Workers, each of which takes one step at a time, and the pool of them on this machine."""

import gc
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor

from udsr_cli.engine.child import Channel, Child
from udsr_cli.engine.host import Host, Order, ProposerError, StepReport
from udsr_cli.errors import UsageError


class WorkerLost(Exception):
    """Says why, in a few words."""


def answer(host: Host, order: Order) -> StepReport | Exception:
    """A step, with the errors that are not the worker's fault as values that can be sent."""
    try:
        return host.step(order)
    except (UsageError, ProposerError) as error:
        return error


class Worker(ABC):
    """A thread here stands for the worker, wherever that is, and waits for each of its steps."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._executor = ThreadPoolExecutor(1, "udsr-worker")
        self.started = self._executor.submit(self._start)

    @property
    def is_ready(self) -> bool:
        return self.started.done() and self.started.exception() is None

    def submit(self, order: Order) -> Future[StepReport]:
        """Its result is a report, or UsageError, ProposerError or WorkerLost."""

        def step() -> StepReport:
            self.started.result()
            if isinstance(reply := self._step(order), Exception):
                raise reply
            return reply

        return self._executor.submit(step)

    def close(self) -> None:
        """Abandon its steps."""
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._abandon()
        self._executor.shutdown()

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _step(self, order: Order) -> StepReport | Exception: ...

    @abstractmethod
    def _abandon(self) -> None:
        """Make `_start` or `_step` end soon."""


class OwnWorker(Worker):
    """In the scheduler's process, so that a run starts at once and always has a worker."""

    def __init__(self) -> None:
        self.host = Host()
        super().__init__("this process")
        self.started.result()

    def _start(self) -> None:
        pass

    def _step(self, order: Order) -> StepReport:
        return self.host.step(order)

    def _abandon(self) -> None:
        self.host.interrupt.set()

    def close(self) -> None:
        super().close()
        self.host.clear()


class ProcessWorker(Worker):
    def __init__(self) -> None:
        self._child = Child(_serve)
        super().__init__(f"process {self._child.process.pid}")

    def _start(self) -> None:
        self._exchange(None)

    def _step(self, order: Order) -> StepReport | Exception:
        return self._exchange(order)

    def _exchange(self, order: Order | None) -> StepReport | Exception:
        self._child.send(order)
        try:
            reply: StepReport | Exception = self._child.receive()
        except EOFError:
            raise WorkerLost(self._child.ending()) from None
        return reply

    def _abandon(self) -> None:
        self._child.kill()


def _serve(channel: Channel) -> None:
    host = Host()
    gc.freeze()  # or each full collection walks all of Numba
    while True:
        order = channel.receive()
        channel.send(order and answer(host, order))


class WorkerPool:
    """The scheduler's own worker, and processes on the other cores once `grow` is called."""

    def __init__(self, cores: int) -> None:
        self.own = OwnWorker()
        self.workers: list[Worker] = [self.own]
        self._cores = cores

    def grow(self) -> None:
        """Add the workers that are missing. They need not be ready when this returns."""
        while len(self.workers) < self._cores:
            try:
                self.workers.append(ProcessWorker())
            except OSError:  # the system allows no more processes
                self._cores = len(self.workers)

    def drop(self, worker: Worker) -> None:
        """One that has worked is replaced. One that could not start would fail again."""
        if not worker.is_ready:
            self._cores -= 1
        self.workers.remove(worker)
        worker.close()

    def close(self) -> None:
        for worker in reversed(self.workers):
            worker.close()
