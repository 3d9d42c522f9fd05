"""Setting up a run's workers and threads from its settings."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event

from threadpoolctl import threadpool_limits

from udsr_cli.engine.clock import Allowance, Clock
from udsr_cli.engine.scheduler import SchedulerSettings
from udsr_cli.engine.workers import WorkerPool
from udsr_cli.runs.settings import Settings, available_cores


def scheduler_settings(settings: Settings, strict: bool) -> SchedulerSettings:
    budget = settings.budget
    total = Allowance(budget.seconds or math.inf, budget.evaluations or math.inf)
    return SchedulerSettings(
        total, settings.seed, settings.gp.islands, strict or "UDSR_STRICT" in os.environ
    )


@contextmanager
def open_pool(
    settings: Settings,
    scheduling: SchedulerSettings,
    clock: Clock,
    say: Callable[[str], None],
    stop: Event,
) -> Iterator[WorkerPool]:
    """The local workers or those on Dask. A cluster's start and end cost no budget."""
    if settings.cluster.kind == "local":
        cores = settings.threads or available_cores()
        if scheduling.is_counted:
            cores = min(cores, scheduling.window)
        with closing(WorkerPool(cores)) as pool:
            yield pool
        return
    from udsr_cli.engine.dask_pool import dask_pool

    started = clock.seconds
    with dask_pool(settings.cluster, settings.budget.seconds, say, stop) as pool:
        clock.excuse(clock.seconds - started)
        yield pool
        started = clock.seconds
    clock.excuse(clock.seconds - started)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. More would gain little on these sizes, and round differently."""
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be held)

    with threadpool_limits(1):
        yield
