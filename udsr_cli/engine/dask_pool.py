"""Workers on a Dask cluster: one that is running, or one that is started through Slurm."""

import hashlib
import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from udsr_cli.engine.host import Host, Order, StepReport
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.engine.slurm import slurm_cluster
from udsr_cli.engine.workers import Worker, WorkerLost, WorkerPool, answer
from udsr_cli.errors import UsageError
from udsr_cli.proposers.warm_up import prepare_kernels

_CONNECT_SECONDS = 5
_POLL_SECONDS = 0.5
_PACKAGE = Path(__file__).parents[1]


class _DaskHost:
    """Lives in a Dask worker's memory as the result of a task."""

    def __init__(self, release: str) -> None:
        import scipy.linalg  # noqa: F401  (it brings a BLAS, which must be loaded to be held)

        if release != _release():
            raise RuntimeError("it has another version of udsr")
        prepare_kernels("fit", lambda _: None)
        self._host, self._libraries, self._release = Host(), ThreadpoolController(), release

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return _DaskHost, (self._release,)  # Dask may move a result. Proposers cannot go along

    def __del__(self) -> None:
        with suppress(AttributeError):  # it could not start
            self._host.clear()

    def step(self, order: bytes) -> bytes:
        """Bytes, since Dask would search tuples for tasks."""
        with self._libraries.limit(limits=1):
            return pickle.dumps(answer(self._host, pickle.loads(order)))


def _release() -> str:
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class DaskWorker(Worker):
    def __init__(self, client: Any, address: str, release: str) -> None:
        self._client, self._release = client, release
        self.gone = threading.Event()
        self._host: Any = None
        super().__init__(address)

    def _start(self) -> None:
        self._host = self._call(_DaskHost, self._release)

    def _step(self, order: Order) -> StepReport | Exception:
        done = self._call(_DaskHost.step, self._host, pickle.dumps(order), fetch=True)
        reply: StepReport | Exception = pickle.loads(done)
        return reply

    def _call(self, function: Callable[..., Any], *arguments: Any, fetch: bool = False) -> Any:
        """A task that is tied to a dead worker waits for ever, so the pool says when it is gone."""
        try:
            future = self._client.submit(function, *arguments, workers=[self.name], pure=False)
            # Polling `result` would cancel a slow fetch, which Dask may report as an error.
            done = threading.Event()
            future.add_done_callback(lambda _: done.set())
            while not self.gone.is_set():
                if not done.wait(_POLL_SECONDS / 5):
                    continue
                with suppress(TimeoutError):
                    if fetch:
                        return future.result(timeout=_CONNECT_SECONDS)
                    if error := future.exception(timeout=_CONNECT_SECONDS):
                        raise error
                    return future
        except Exception as error:
            raise WorkerLost(f"{type(error).__name__}: {error}") from None
        raise WorkerLost("it left the cluster")

    def _abandon(self) -> None:
        self.gone.set()


class DaskPool(WorkerPool):
    """The scheduler's own worker, and each of the cluster's, as they come and go."""

    def __init__(self, client: Any) -> None:
        super().__init__(1)
        self._client, self._release = client, _release()
        self._known: dict[str, DaskWorker] = {}
        self._joined: list[Worker] = []
        self._closed = threading.Event()
        self._look()
        self.grow()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def grow(self) -> None:
        while self._joined:
            self.workers.append(self._joined.pop(0))

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(_CONNECT_SECONDS)
        self.grow()
        for worker in self._known.values():
            worker.gone.set()
        super().close()

    def _watch(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            self._look()

    def _look(self) -> None:
        try:
            addresses = set(self._client.nthreads(callback_timeout=6 * _CONNECT_SECONDS))
        except Exception:  # its scheduler is gone, and the run goes on here
            addresses = set()
        for address in self._known.keys() - addresses:
            self._known.pop(address).gone.set()
        for address in sorted(addresses - self._known.keys()):
            self._known[address] = DaskWorker(self._client, address, self._release)
            self._joined.append(self._known[address])


@contextmanager
def dask_pool(
    settings: ClusterSettings,
    seconds: float | None,
    say: Callable[[str], None],
    stop: threading.Event,
) -> Iterator[WorkerPool]:
    """`seconds` is the run's time budget."""
    for_slurm = ["dask_jobqueue", "cryptography"] if settings.kind == "slurm" else []
    if not all(map(find_spec, ["distributed", *for_slurm])):
        raise UsageError(f'cluster={settings.kind} needs Dask: pip install ".[dask]" in the clone.')
    from distributed import Client

    with ExitStack() as stack:
        stack.enter_context(_quiet())
        cluster = settings.address or stack.enter_context(slurm_cluster(settings, seconds))
        try:
            client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(
                f"Cannot reach a Dask scheduler at {settings.address}: {error}"
            ) from None
        stack.callback(_close, client)
        if settings.kind == "slurm":
            say(f"Waiting for the first of {settings.workers} workers from Slurm.")
        _await_worker(client, settings, stop)
        pool = DaskPool(client)
        stack.callback(pool.close)
        yield pool


def _close(client: Any) -> None:
    with suppress(OSError):  # its scheduler is gone
        client.close(timeout=_CONNECT_SECONDS)


def _await_worker(client: Any, settings: ClusterSettings, stop: threading.Event) -> None:
    wait = settings.wait if settings.kind == "slurm" else _CONNECT_SECONDS
    deadline = time.monotonic() + wait
    while not client.nthreads() and not stop.wait(_POLL_SECONDS / 5):
        if time.monotonic() < deadline:
            continue
        if settings.kind == "dask":
            raise UsageError(f"The Dask cluster at {settings.address} has no workers.")
        raise UsageError(
            f"No worker came from Slurm within {wait:g} s. Raise cluster.wait, or check that the "
            "nodes can reach this machine (cluster.interface) and see your home folder."
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """What Dask logs of lost workers, the run says in its own words."""
    # The client has its own level.
    names = ("distributed", "distributed.client", "tornado", "asyncio")
    loggers = [logging.getLogger(name) for name in names]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
