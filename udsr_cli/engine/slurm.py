"""A Dask cluster whose workers are Slurm jobs. Its scheduler lives in this process."""

import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.engine.threads import ONE_THREAD
from udsr_cli.errors import UsageError
from udsr_cli.expression import compilation

_SLURM_SECONDS = 60
# Dask serves its status pages without TLS, even with no dashboard.
_STATUS_PAGES = "127.0.0.1:0"


@contextmanager
def slurm_cluster(settings: ClusterSettings, seconds: float | None) -> Iterator[Any]:
    """`seconds` is the run's time budget."""
    handler = signal.getsignal(signal.SIGINT)
    from dask_jobqueue import SLURMCluster

    if signal.getsignal(signal.SIGINT) is not handler:  # the import makes Ctrl-C exit at once
        signal.signal(signal.SIGINT, handler)
    if not shutil.which("sbatch"):
        raise UsageError("cluster=slurm needs Slurm's sbatch on the path.")
    minutes = settings.minutes or math.ceil(((seconds or 86_400) + settings.wait) / 60) + 5
    # The nodes read the keys from here, in files that only the user can read.
    shared = str(compilation.cache_folder().absolute())
    if shlex.quote(shared) != shared:  # dask-jobqueue writes it into a script as it is
        raise UsageError("For cluster=slurm, set UDSR_CACHE_DIR to a path with plain letters.")
    with ExitStack() as stack:
        try:
            cluster = SLURMCluster(
                job_name="udsr",
                cores=1,
                processes=1,
                nanny=False,
                memory=int(settings.memory_gb * 2**30),
                walltime=str(minutes),
                queue=settings.partition,
                account=settings.account,
                interface=settings.interface,
                python=f"exec {shlex.quote(sys.executable)}",  # so that Slurm's signals reach it
                security=True,  # TLS both ways, with keys made for this run
                shared_temp_directory=shared,
                death_timeout=30,  # for a job that starts after the run has ended
                job_extra_directives=["--output=/dev/null"],
                job_script_prologue=[f"export {name}={n}" for name, n in ONE_THREAD.items()],
                scheduler_options={"dashboard": False, "dashboard_address": _STATUS_PAGES},
                worker_extra_args=[
                    *("--no-dashboard", "--dashboard-address", _STATUS_PAGES),
                    *("--preload", __name__),
                ],
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise UsageError(f"Cannot start Dask's scheduler: {error}") from None
        stack.callback(_close, cluster)
        _try_out(cluster.job_script())
        cluster.scale(settings.workers)
        yield cluster


def _try_out(script: str) -> None:
    """Dask submits in the background, and would only log a refusal."""
    command = "sbatch", "--test-only"
    try:
        done = subprocess.run(
            command, input=script, capture_output=True, text=True, timeout=_SLURM_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UsageError("Slurm's controller does not answer.") from None
    if done.returncode:
        raise UsageError(f"Slurm refused the workers: {' '.join(done.stderr.split())}")


def _close(cluster: Any) -> None:
    with suppress(OSError, RuntimeError):  # the workers end once the scheduler is gone anyway
        cluster.close(timeout=_SLURM_SECONDS)


def dask_teardown(worker: Any) -> None:
    """Dask calls this as one of our workers closes. Its own exit may wait for ever on a step."""
    os._exit(0)
