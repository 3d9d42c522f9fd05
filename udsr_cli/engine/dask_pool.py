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
from udsr_cli.engine.slurm import log_folder, slurm_cluster
from udsr_cli.engine.workers import Worker, WorkerLost, WorkerPool, answer
from udsr_cli.errors import UsageError
from udsr_cli.proposers.warm_up import prepare_kernels

_CONNECT_SECONDS = 5.0
_POLL_SECONDS = 0.5
_PACKAGE = Path(__file__).parents[1]


class _DaskHost:
    """An actor, which Dask never spills or moves, and whose calls a paused worker still answers."""

    def __init__(self, release: str) -> None:
        import scipy.linalg  # noqa: F401  (it brings a BLAS, which must be loaded to be held)

        if release != _release():
            raise RuntimeError("it has another version of udsr")
        prepare_kernels("fit", lambda _: None)
        self._host, self._libraries = Host(), ThreadpoolController()

    def __del__(self) -> None:
        with suppress(AttributeError):  # it could not start
            self._host.clear()

    def step(self, order: bytes) -> bytes:
        """Bytes, since Dask's own encoding would turn named tuples into plain ones."""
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
        from distributed import Actor

        with _as_lost():
            options = {"workers": [self.name], "actor": True, "pure": False}
            future = self._client.submit(_DaskHost, self._release, **options)
            if error := self._await(future.exception, "it left, or Dask paused it as it started"):
                raise error
            with self._client.as_current():
                self._host = Actor(_DaskHost, self.name, future.key)

    def _step(self, order: Order) -> StepReport | Exception:
        with _as_lost():
            done = self._await(self._host.step(pickle.dumps(order)).result, "it left the cluster")
        reply: StepReport | Exception = pickle.loads(done)
        return reply

    def _await(self, outcome: Callable[..., Any], if_gone: str) -> Any:
        """A call to a dead worker may wait for ever, so the pool says when it is gone."""
        while not self.gone.is_set():
            with suppress(TimeoutError):
                return outcome(timeout=_POLL_SECONDS / 5)
        raise WorkerLost(if_gone)

    def _abandon(self) -> None:
        self.gone.set()


@contextmanager
def _as_lost() -> Iterator[None]:
    """Whatever Dask raises, the worker is of no more use."""
    try:
        yield
    except WorkerLost:
        raise
    except Exception as error:
        raise WorkerLost(f"{type(error).__name__}: {error}") from None


def _addresses(client: Any, paused_too: bool = False) -> set[str]:
    """Of the cluster's workers. Dask pauses one that is near its memory limit."""
    ask = client.scheduler.ncores if paused_too else client.scheduler.ncores_running
    return set(client.sync(ask, callback_timeout=6 * _CONNECT_SECONDS))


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
        # A paused worker goes on with the host that it has, but would never start one.
        hosting = {address for address, worker in self._known.items() if worker.is_ready}
        try:
            addresses = _addresses(self._client)
            if hosting - addresses:
                addresses |= hosting & _addresses(self._client, paused_too=True)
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
        cluster: Any = settings.address
        wait = _CONNECT_SECONDS
        if_none = f"The Dask cluster at {cluster} has no running workers."
        if settings.kind == "slurm":
            logs, wait = log_folder(), settings.wait
            cluster = stack.enter_context(slurm_cluster(settings, seconds, logs))
            say(f"Waiting for the first of {settings.workers} workers from Slurm. Logs: {logs}")
            if_none = (
                f"No worker came from Slurm within {wait:g} s. Any that started has a log in "
                f"{logs}. Raise cluster.wait, or check that the nodes can reach this machine "
                "(cluster.interface) and see that folder."
            )
        address = settings.address or cluster.scheduler_address
        try:
            client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # of many kinds, if the scheduler ends as they shake hands
            raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        stack.callback(_close, client)
        if not _await_worker(client, address, wait, stop):
            raise UsageError(if_none)
        pool = DaskPool(client)
        stack.callback(pool.close)
        yield pool


def _close(client: Any) -> None:
    with suppress(OSError):  # its scheduler is gone
        client.close(timeout=_CONNECT_SECONDS)


def _await_worker(client: Any, address: str, seconds: float, stop: threading.Event) -> bool:
    """False if the time runs out before a worker or a stop signal comes."""
    deadline = time.monotonic() + seconds
    try:
        while not _addresses(client) and not stop.wait(_POLL_SECONDS / 5):
            if time.monotonic() > deadline:
                return False
    except Exception:
        raise UsageError(f"The Dask scheduler at {address} was lost while connecting.") from None
    return True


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
