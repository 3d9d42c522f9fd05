"""Running a sweep (`-m`): unfinished jobs go to Hydra's launcher, and every failure is listed.

Hydra's own sweeper numbers the folders, launches every job again and shows only the first failure.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from udsr_cli.cli.config import compose, to_settings
from udsr_cli.cli.job import JobFunction, plain_console
from udsr_cli.cli.overrides import Variant, is_hydras, quoted
from udsr_cli.cli.signals import INTERRUPTS, catching
from udsr_cli.cli.sweep_job import STOP, JobRunner, SweepJob
from udsr_cli.engine.slurm import array_limit
from udsr_cli.errors import UsageError
from udsr_cli.files import digest_of
from udsr_cli.runs.folder import RUN, locked
from udsr_cli.runs.schema import literal
from udsr_cli.runs.settings import available_cores

_MANY_JOBS = 40  # Hydra composes about five a second


def sweep(
    command: str,
    config_name: str,
    schema: type,
    task: JobFunction,
    variants: Sequence[Variant],
    root: Path,
    files: Sequence[Path],
    check: Callable[[Any], None],
) -> int:
    """Run the jobs that are missing under `root`, list the failures and return the exit status."""
    if (root / RUN).exists():
        raise UsageError(f"{root} holds a single run. Give another out= for a sweep.")
    if any(map(is_hydras, variants[0].swept)):
        raise UsageError("A sweep has one launcher: hydra's own keys take one value each.")
    where = f"hydra.sweep.dir={quoted(literal(str(root)))}"
    config = compose(config_name, schema, [*variants[0].overrides, where])
    on_cluster = _launcher(config) == "slurm"
    if on_cluster and not all(map(shutil.which, ("sbatch", "srun"))):
        raise UsageError("This launcher needs Slurm's sbatch and srun on the path.")

    # Every job is composed first, so that a mistake shows before any time is spent.
    console = plain_console()
    stop = root / STOP
    if len(variants) > _MANY_JOBS:
        console.print(f"Checking the configs of {len(variants):,} jobs.")
    digests = [digest_of(path) for path in files]
    jobs = {}
    threads = 1
    for variant in variants:
        settings: Any = to_settings(
            compose(config_name, schema, variant.overrides), schema, variant
        )
        check(settings)
        threads = max(threads, settings.threads or 1)
        inputs = json.dumps(
            [{**asdict(settings), "threads": None, "cluster": None}, digests, command],
            sort_keys=True,
        )
        name = _folder_name(variant)
        jobs[name] = SweepJob(root / name, variant, hashlib.sha256(inputs.encode()).hexdigest())

    with locked(root):
        stop.unlink(missing_ok=True)
        missing = {name: job for name, job in jobs.items() if job.recorded("status") != "done"}
        console.print(f"Sweep in {root}: {len(missing)} of {len(jobs)} jobs to run.")
        for job in missing.values():
            job.record("waiting")
        cores = _divide_cores(config, len(missing), threads)
        runner = JobRunner(schema, task, missing, cores, on_cluster)
        # A cluster's jobs outlive this process, so a signal leaves them in its queue.
        with catching(() if on_cluster else INTERRUPTS, stop.touch) as received:
            _launch_all(config, runner, stop)
        stop.unlink(missing_ok=True)

    undone = {name: job for name, job in jobs.items() if job.recorded("status") != "done"}
    console.print(f"{len(jobs) - len(undone)} of {len(jobs)} jobs are done.")
    for name, job in undone.items():
        console.print(f"  {job.recorded('status')}: {name}  {job.recorded('message')}".rstrip())
    if undone:
        console.print(f"The same command with out={root} runs only these.")
    received += runner.received
    return 128 + received[0] if received else int(bool(undone))


def _launch_all(config: DictConfig, runner: JobRunner, stop: Path) -> None:
    """On Slurm, one array after another if the jobs are more than one may hold."""
    jobs = list(runner.jobs.items())
    size = array_limit() if runner.on_cluster else max(1, len(jobs))
    if len(jobs) > size:
        plain_console().print(
            f"Slurm takes {size} jobs in an array. Each array is submitted when the last has "
            "ended, so keep this command running."
        )
    for start in range(0, len(jobs), size):
        batch = dict(jobs[start : start + size])
        _launch_batch(config, runner, batch, stop)
        if all(job.recorded("status") == "waiting" for job in batch.values()):
            return  # the launcher could start none, and would fare no better with the rest


def _launch_batch(
    config: DictConfig, runner: JobRunner, waiting: dict[str, SweepJob], stop: Path
) -> None:
    console = plain_console()
    while waiting and not stop.exists():
        try:
            _launch(config, runner, waiting)
            return
        except KeyboardInterrupt:
            if runner.on_cluster:
                console.print("The submitted jobs stay in Slurm's queue. `scancel` stops them.")
            raise
        except Exception as error:  # a job's process died, or the launcher could not start it
            console.print(f"The launcher failed: {str(error).strip() or repr(error)}")
        if _launcher(config) != "joblib":
            console.print("Jobs that it had started or queued may still finish.")
            return
        # When one of joblib's workers dies, it kills the others and drops its queue.
        died = [job for job in waiting.values() if job.recorded("status") == "running"]
        for job in died:
            job.record("failed", "Its process was killed, or that of a job beside it.")
        waiting = {n: job for n, job in waiting.items() if job.recorded("status") == "waiting"}
        if not died:
            return


def _launch(config: DictConfig, runner: JobRunner, jobs: dict[str, SweepJob]) -> None:
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=runner, config=config
    )
    overrides = [
        # The launcher adds hydra's own keys from `config`.
        [text for text in job.variant.overrides if not is_hydras(text)]
        + [f"hydra.sweep.subdir={quoted(name)}"]
        for name, job in jobs.items()
    ]
    launcher.launch(overrides, initial_job_idx=0)


def _launcher(config: DictConfig) -> str:
    """`basic`, `joblib`, or submitit's `local` or `slurm`, from the name of its class."""
    return str(config.hydra.launcher._target_).rpartition(".")[2].removesuffix("Launcher").lower()


def _divide_cores(config: DictConfig, jobs: int, threads: int) -> int:
    """Set the launcher's options, and return the cores of each job that names no `threads`."""
    cores = available_cores()
    options = config.hydra.launcher
    launcher = _launcher(config)
    if launcher == "slurm":
        if options.cpus_per_task:  # from Slurm 22.05 to 23.02, srun does not inherit it
            export = f"export SRUN_CPUS_PER_TASK={options.cpus_per_task}"
            options.setup = [export, *(options.setup or ())]
        return int(options.cpus_per_task or 1)
    together = jobs if launcher == "local" else 1
    if launcher == "joblib":
        # As in joblib, -1 stands for all that fit, and -2 for one fewer.
        wanted = options.n_jobs if options.n_jobs > 0 else cores // threads + 1 + options.n_jobs
        together = options.n_jobs = max(1, min(wanted, jobs))
    return max(1, cores // max(1, together))


def _folder_name(variant: Variant) -> str:
    name = ",".join(f"{key}={quote(value, safe='')}" for key, value in variant.swept.items())
    if len(name) > 120:
        name = f"{name[:110]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return name or "job"
