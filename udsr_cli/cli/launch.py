"""Running a command's task under Hydra: once, or once for each job of a sweep."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from udsr_cli.cli.config import compose, composing, read_arguments, to_settings
from udsr_cli.cli.job import Job, JobFunction
from udsr_cli.cli.out_folder import launch_folder, take_out
from udsr_cli.cli.overrides import Variant
from udsr_cli.cli.signals import INTERRUPTS, catching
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
    parser.add_argument(
        "-c", "--cfg", choices=("job", "hydra", "all"), help="print this config, and run nothing"
    )
    add_config_dir(parser)


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    about = "a folder of your own presets, experiments and other groups, laid out as conf/ is"
    parser.add_argument("-cd", "--config-dir", type=Path, metavar="FOLDER", help=about)


def launch(
    config_name: str,
    schema: type,
    arguments: argparse.Namespace,
    task: JobFunction,
    files: Sequence[Path] = (),
    defaults: Any = None,
    check: Callable[[Any], None] = lambda settings: None,
) -> int:
    """Run `task` on conf/<config_name>.yaml, typed by `schema`, and return the exit status.

    `task` goes to other processes, so it is a module's function or a partial of one. `files` are
    what it reads besides its config: a sweep's job is done only while they stay the same.
    `check` may refuse the settings of any job of a sweep, before the first starts.
    """
    out, overrides = take_out(arguments.overrides)
    sweeping = arguments.multirun
    with composing(schema, defaults):
        first = read_arguments(overrides, schema, sweeping, arguments.config_dir)[0]
        config = compose(config_name, schema, first.overrides)
        grid = [f"{key}={values}" for key, values in (config.hydra.sweeper.params or {}).items()]
        jobs = [first]
        if sweeping:
            jobs = read_arguments([*grid, *overrides], schema, True, arguments.config_dir)
        if arguments.cfg:
            _print_configs(config_name, schema, jobs, arguments.cfg)
            return 0
        if grid and not sweeping:
            raise UsageError("This experiment is a sweep. Add -m.")
        folder = launch_folder(arguments, out, config, first)
        if sweeping:
            from udsr_cli.cli.sweep import sweep

            return sweep(arguments.command, config_name, schema, task, jobs, folder, files, check)
        if config.hydra.runtime.choices["hydra/launcher"] != "basic":
            raise UsageError("A launcher runs only sweeps. Add -m, even for a single job.")
        settings: Any = to_settings(config, schema, first)
    settings.threads = settings.threads or available_cores()
    job = Job(folder)
    with catching(INTERRUPTS, job.stop.set) as received:
        task(settings, job)
    return 128 + received[0] if received else 0


def _print_configs(config_name: str, schema: type, jobs: Sequence[Variant], part: str) -> None:
    """Hydra's `--cfg`: a YAML document for each job."""
    documents = []
    for job in jobs:
        config = compose(config_name, schema, job.overrides)
        shown = {}
        if part != "job":
            shown["hydra"] = OmegaConf.to_container(config.hydra)
        if part != "hydra":
            shown |= asdict(to_settings(config, schema, job))
        documents.append(shown)
    print(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True), end="")
