"""Running one job of a sweep in the launcher's process, and recording its status in job.json."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from udsr_cli.cli.config import to_settings
from udsr_cli.cli.job import Job, JobFunction
from udsr_cli.cli.overrides import Variant
from udsr_cli.cli.signals import INTERRUPTS, catching
from udsr_cli.errors import UsageError
from udsr_cli.runs.folder import JOB, RunFolder

# While this file is in the sweep's root, its jobs save and stop. No signal reaches them all.
STOP = ".stop"


@dataclass(frozen=True)
class SweepJob:
    """Its status goes from waiting to running, and then to done, failed or interrupted."""

    folder: Path
    variant: Variant
    fingerprint: str  # of its command, its config and its input files

    def record(self, status: str, message: str = "") -> None:
        self.folder.mkdir(exist_ok=True)
        record = {"swept": self.variant.swept, "status": status, "message": message}
        RunFolder(self.folder).write_json(JOB, {**record, "fingerprint": self.fingerprint})

    def recorded(self, name: str) -> str:
        """Empty where there is no record of this very job."""
        try:
            record = RunFolder(self.folder).read_json(JOB)
        except UsageError:
            return ""
        return str(record.get(name, "")) if record.get("fingerprint") == self.fingerprint else ""


@dataclass
class JobRunner:
    """What the launcher calls for each job."""

    schema: type
    task: JobFunction
    jobs: dict[str, SweepJob]
    cores: int
    on_cluster: bool
    received: tuple[int, ...] = ()  # the signals, where jobs run in the sweep's own process
    _sweep_pid: int = field(default_factory=os.getpid)

    def __call__(self, config: DictConfig) -> None:
        own = self.jobs[HydraConfig.get().sweep.subdir]
        job = Job(own.folder, in_sweep=True)
        with _preemptible(job.stop) if self.on_cluster else self._stoppable(job):
            if job.stop.is_set():
                return
            own.record("running")
            try:
                settings: Any = to_settings(config, self.schema, own.variant)
                settings.threads = settings.threads or self.cores
                self.task(settings, job)
            except (UsageError, OSError) as error:
                own.record("failed", str(error))
            except Exception as error:
                RunFolder(job.folder).log(traceback.format_exc())
                own.record("failed", f"{type(error).__name__}: {error}")
            else:
                own.record("interrupted" if job.stop.is_set() else "done")
        if self.on_cluster and job.stop.is_set():
            # SIGTERM, and the task has saved. Slurm requeues no job that ends by itself in its
            # grace time, so this one goes on until it is killed.
            self(config)

    @contextmanager
    def _stoppable(self, job: Job) -> Iterator[None]:
        marker = job.folder.parent / STOP
        over = threading.Event()

        def watch() -> None:
            while not over.wait(0.2):
                if marker.exists():
                    job.stop.set()

        def stop_all() -> None:
            job.stop.set()
            marker.touch()

        if os.getpid() != self._sweep_pid:
            # Were Ctrl-C to end an idle worker, joblib would kill the others as they save.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        if marker.exists():
            job.stop.set()
        threading.Thread(target=watch, daemon=True).start()
        with catching(INTERRUPTS, stop_all) as received:
            try:
                yield
            finally:
                over.set()
                self.received += tuple(received)


@contextmanager
def _preemptible(stop: threading.Event) -> Iterator[None]:
    """submitit's handler requeues the job and exits, so it is put off until the task has saved."""
    with catching([signal.SIGUSR2, signal.SIGTERM], stop.set) as received:
        yield
    if signal.SIGUSR2 in received:
        signal.raise_signal(signal.SIGUSR2)
