"""Running a command's task under Hydra: once, or once for each job of a sweep."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from udsr_cli.cli.config import compose, composing, read_arguments, take_out, to_settings
from udsr_cli.cli.job import INTERRUPTS, Job, JobFunction, catching
from udsr_cli.errors import UsageError
from udsr_cli.runs.settings import available_cores


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="key=value",
        help="such as budget.seconds=10 or out=FOLDER; `udsr graph --keys` lists the solver's",
    )
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="sweep over comma-separated values"
    )


def launch(
    config_name: str,
    schema: type,
    arguments: argparse.Namespace,
    task: JobFunction,
    files: Sequence[Path] = (),
    defaults: Any = None,
) -> int:
    """Run `task` on conf/<config_name>.yaml, typed by `schema`, and return the exit status.

    `task` goes to other processes, so it is a module's function or a partial of one. `files` are
    what it reads besides its config: a sweep's job is done only while they stay the same.
    """
    out, overrides = take_out(arguments.overrides, arguments.command)
    sweeping = arguments.multirun
    with composing(schema, defaults):
        first = read_arguments(overrides, schema, sweeping)[0]
        config = compose(config_name, schema, first.overrides)
        grid = [f"{key}={values}" for key, values in (config.hydra.sweeper.params or {}).items()]
        if grid and not sweeping:
            raise UsageError("This experiment is a sweep. Add -m.")
        if sweeping:
            from udsr_cli.cli.sweep import sweep

            jobs = read_arguments([*grid, *overrides], schema, sweep=True)
            return sweep(config_name, schema, task, jobs, out, files)
        if config.hydra.runtime.choices["hydra/launcher"] != "basic":
            raise UsageError("A launcher runs only sweeps. Add -m, even for a single job.")
        settings: Any = to_settings(config, schema, first)
    settings.threads = settings.threads or available_cores()
    job = Job(out)
    with catching(INTERRUPTS, job.stop.set) as received:
        task(settings, job)
    return 128 + received[0] if received else 0
