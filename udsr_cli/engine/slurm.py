"""What we ask of Slurm: its limit on arrays, and jobs as the workers of a Dask cluster."""

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.engine.threads import ONE_THREAD
from udsr_cli.errors import UsageError
from udsr_cli.files import cache_root, new_name

_SLURM_SECONDS = 60
_DEFAULT_ARRAY_SIZE = 1001
# Dask serves its status pages without TLS, even with no dashboard.
_STATUS_PAGES = "127.0.0.1:0"


def array_limit() -> int:
    """The most jobs that one array may hold."""
    config = _ask("scontrol", "show", "config").stdout if shutil.which("scontrol") else ""
    limits = re.findall(r"(?:MaxArraySize|max_array_tasks) *= *(\d+)", config)
    return max(1, min(map(int, limits), default=_DEFAULT_ARRAY_SIZE))


def log_folder() -> Path:
    """A new name in the cache folder, which the nodes share. A run's own they may not see."""
    return cache_root().absolute() / "slurm" / new_name("workers")


@contextmanager
def slurm_cluster(settings: ClusterSettings, seconds: float | None, logs: Path) -> Iterator[Any]:
    """Its scheduler lives in this process. `seconds` is the run's time budget."""
    handler = signal.getsignal(signal.SIGINT)
    from dask_jobqueue import SLURMCluster

    if signal.getsignal(signal.SIGINT) is not handler:  # the import makes Ctrl-C exit at once
        signal.signal(signal.SIGINT, handler)
    if not shutil.which("sbatch"):
        raise UsageError("cluster=slurm needs Slurm's sbatch on the path.")
    minutes = settings.minutes or math.ceil(((seconds or 86_400) + settings.wait) / 60) + 5
    if shlex.quote(str(logs)) != str(logs):  # dask-jobqueue writes it into a script as it is
        raise UsageError("For cluster=slurm, set UDSR_CACHE_DIR to a path with plain letters.")
    with ExitStack() as stack:
        try:
            logs.mkdir(parents=True)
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
                shared_temp_directory=str(logs),  # for the keys, which only the user can read
                death_timeout=30,  # for a job that starts after the run has ended
                job_extra_directives=[f"--output={logs}/%j.log"],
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
    done = _ask("sbatch", "--test-only", script=script)
    if done.returncode:
        raise UsageError(f"Slurm refused the workers: {' '.join(done.stderr.split())}")


def _ask(*command: str, script: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=script, capture_output=True, text=True, timeout=_SLURM_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UsageError("Slurm's controller does not answer.") from None


def _close(cluster: Any) -> None:
    with suppress(OSError, RuntimeError):  # the workers end once the scheduler is gone anyway
        cluster.close(timeout=_SLURM_SECONDS)


def dask_teardown(worker: Any) -> None:
    """Dask calls this as one of our workers closes. Its own exit may wait for ever on a step."""
    os._exit(0)
