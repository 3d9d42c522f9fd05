"""Sweeps: the jobs that are not done go to Hydra's launcher, and each records how it ended.

Hydra's own sweeper numbers the folders, launches every job again and shows only the first failure.
"""

import hashlib
import json
import signal
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from udsr_cli.cli.config import compose, to_settings
from udsr_cli.cli.job import INTERRUPTS, Job, Task, catching, plain_console
from udsr_cli.cli.overrides import Variant, quoted
from udsr_cli.errors import UsageError
from udsr_cli.stages.folder import RUN, RunFolder, locked
from udsr_cli.stages.schema import literal
from udsr_cli.stages.settings import available_cores

RECORD = "job.json"
# While this file is in the sweep's root, its jobs save and stop. No signal reaches them all.
STOP = ".stop"


def sweep(
    config_name: str,
    schema: type,
    task: Task,
    variants: Sequence[Variant],
    root: Path,
    files: Sequence[Path],
) -> int:
    """Run the jobs that are missing under `root`, list the failures and return the exit status."""
    console = plain_console()
    if (root / RUN).exists():
        raise UsageError(f"{root} holds a single run. Give another out= for a sweep.")
    if any(key.lstrip("+").startswith("hydra") for key in variants[0].swept):
        raise UsageError("A sweep has one launcher: hydra's own keys take one value each.")
    own = [text for text in variants[0].overrides if text.lstrip("+").startswith("hydra")]
    where = f"hydra.sweep.dir={quoted(literal(str(root)))}"
    config = compose(config_name, schema, [*variants[0].overrides, where])
    launcher = config.hydra.launcher._target_.rpartition(".")[2]
    if launcher == "SlurmLauncher":
        _check_slurm()

    # Every job is composed first, so that a mistake shows before any time is spent.
    digests = [_digest(path) for path in files]
    jobs, threads = {}, 1
    for variant in variants:
        settings: Any = to_settings(
            compose(config_name, schema, variant.overrides), schema, variant
        )
        threads = max(threads, settings.threads or 1)
        inputs = json.dumps([{**asdict(settings), "threads": None}, digests], sort_keys=True)
        jobs[_folder_name(variant)] = variant, hashlib.sha256(inputs.encode()).hexdigest()

    with locked(root):
        (root / STOP).unlink(missing_ok=True)
        missing = {name: job for name, job in jobs.items() if not _is_done(root / name, job[1])}
        done = len(jobs) - len(missing)
        console.print(f"Sweep of {len(jobs)} jobs in {root}" + f"; {done} are done" * bool(done))
        for name, job in missing.items():
            _record(root / name, *job, "failed", "It did not start, or died without a word.")
        cores = _divide_cores(config, launcher, len(missing), threads)
        runner = _JobRunner(schema, task, root, missing, cores, launcher == "SlurmLauncher")
        overrides = [
            [*(t for t in variant.overrides if t not in own), f"hydra.sweep.subdir={quoted(name)}"]
            for name, (variant, _) in missing.items()
        ]
        # A cluster's jobs outlive this process, so a signal leaves them in its queue.
        with catching(() if runner.on_cluster else INTERRUPTS, (root / STOP).touch) as received:
            try:
                if missing:
                    _launch(config, runner, overrides)
            except KeyboardInterrupt:
                if runner.on_cluster:
                    console.print("The jobs stay in Slurm's queue. `scancel` stops them.")
                raise
            except Exception as error:  # a job's process died, or the launcher could not start it
                console.print(f"The launcher failed: {str(error).strip() or repr(error)}")
        (root / STOP).unlink(missing_ok=True)

    records = {name: RunFolder(root / name).read_json(RECORD) for name in jobs}
    undone = {name: record for name, record in records.items() if record["status"] != "done"}
    console.print(f"{len(jobs) - len(undone)} of {len(jobs)} jobs are done.")
    for name, record in undone.items():
        console.print(f"  {record['status']}: {name}  {record['message']}".rstrip())
    if undone:
        console.print(f"The same command with out={root} runs only these.")
    received += runner.received
    return 128 + received[0] if received else int(bool(undone))


@dataclass
class _JobRunner:
    """What the launcher calls for each job, in whichever process."""

    schema: type
    task: Task
    root: Path
    jobs: dict[str, tuple[Variant, str]]
    cores: int
    on_cluster: bool
    received: tuple[int, ...] = ()

    def __call__(self, config: DictConfig) -> None:
        name = HydraConfig.get().sweep.subdir
        variant, fingerprint = self.jobs[name]
        job = Job(self.root / name, in_sweep=True)
        with self._stoppable(job.stop):
            try:
                if not job.stop.is_set():
                    settings: Any = to_settings(config, self.schema, variant)
                    settings.threads = settings.threads or self.cores
                    self.task(settings, job)
                outcome = "interrupted" if job.stop.is_set() else "done", ""
            except (UsageError, OSError) as error:
                outcome = "failed", str(error)
            except Exception as error:
                RunFolder(job.folder).log(traceback.format_exc())
                outcome = "failed", f"{type(error).__name__}: {error}"
            _record(job.folder, variant, fingerprint, *outcome)

    @contextmanager
    def _stoppable(self, stop: threading.Event) -> Iterator[None]:
        if self.on_cluster:
            # submitit's handler requeues the job and exits, so it runs once the task has saved.
            with catching([signal.SIGUSR2], stop.set) as received:
                yield
            if received:
                signal.raise_signal(signal.SIGUSR2)
            return
        marker, over = self.root / STOP, threading.Event()

        def watch() -> None:
            while not over.wait(0.2):
                if marker.exists():
                    stop.set()

        def stop_all() -> None:
            stop.set()
            marker.touch()

        if marker.exists():
            stop.set()
        threading.Thread(target=watch, daemon=True).start()
        with catching(INTERRUPTS, stop_all) as received:
            try:
                yield
            finally:
                over.set()
                self.received += tuple(received)


def _launch(config: DictConfig, runner: _JobRunner, overrides: list[list[str]]) -> None:
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=runner, config=config
    )
    launcher.launch(overrides, initial_job_idx=0)


def _divide_cores(config: DictConfig, launcher: str, jobs: int, threads: int) -> int:
    """The cores of each job that names no `threads`. Sets how many joblib runs at once."""
    cores, options = available_cores(), config.hydra.launcher
    if launcher == "SlurmLauncher":
        return int(options.cpus_per_task or 1)
    together = jobs if launcher == "LocalLauncher" else 1
    if launcher == "JoblibLauncher":
        wanted = options.n_jobs if options.n_jobs > 0 else cores // threads + 1 + options.n_jobs
        together = options.n_jobs = max(1, min(wanted, jobs))
    return max(1, cores // max(1, together))


def _check_slurm() -> None:
    import shutil

    if not all(map(shutil.which, ("sbatch", "srun"))):
        raise UsageError("This launcher needs Slurm's sbatch and srun on the path.")


def _folder_name(variant: Variant) -> str:
    name = ",".join(f"{key}={quote(value, safe='')}" for key, value in variant.swept.items())
    if len(name) > 120:
        name = f"{name[:110]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return name or "job"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_done(folder: Path, fingerprint: str) -> bool:
    try:
        record = RunFolder(folder).read_json(RECORD)
    except UsageError:
        return False
    return (record.get("status"), record.get("fingerprint")) == ("done", fingerprint)


def _record(folder: Path, variant: Variant, fingerprint: str, status: str, message: str) -> None:
    folder.mkdir(exist_ok=True)
    record = {"swept": variant.swept, "status": status, "message": message}
    RunFolder(folder).write_json(RECORD, {**record, "fingerprint": fingerprint})
