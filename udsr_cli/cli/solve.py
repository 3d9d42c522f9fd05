"""`udsr solve`, and the commands that run one stage of it."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from udsr_cli.cli.compiling import compile_kernels
from udsr_cli.cli.display import PlainLines, answer_line, ending, show_result, watching
from udsr_cli.cli.job import Job
from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.errors import UsageError
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.result import NotSaved, Result
from udsr_cli.runs.settings import Settings
from udsr_cli.wording import printable

Work = Callable[..., Result | list[str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    if parser.get_default("command") == "combine":
        parser.add_argument("source", metavar="RUN", type=Path, help="a run folder")
    else:
        about = "a table, which starts a run, or a run folder, which continues it"
        parser.add_argument("source", metavar="SOURCE", type=Path, help=about)
    add_config_arguments(parser)
    parser.epilog = (
        "Say what you know with these keys: group and group_constants; loss=binomial with trials, "
        "loss=poisson with exposure, or a loss in y and f; template, guesses and bounds; shape "
        "and domain; operators and define. For differential equations: time, states and order."
    )


def run(arguments: argparse.Namespace) -> int:
    source = arguments.source
    if not source.exists():
        raise UsageError(f"There is no file or folder {source}.")
    task = partial(_task, arguments.command, source.absolute())
    if not source.is_dir():
        if arguments.command == "combine":
            raise UsageError(f"combine takes a run folder, and {source} is a file.")
        return launch("solve", Settings, arguments, task, files=[source])
    stored = RunFolder(source).read_settings()
    stored.threads = None  # the folder may have come from another machine
    if arguments.multirun or any(text.startswith("out=") for text in arguments.overrides):
        raise UsageError("A run goes on in its own folder, so it takes neither out= nor -m.")
    arguments.overrides = [*arguments.overrides, f"out={source.absolute()}"]
    return launch("solve", Settings, arguments, task, defaults=stored)


def _task(command: str, source: Path, settings: Settings, job: Job) -> None:
    work = (_on_table if settings.time is None else _on_series)(command, source, settings, job)
    try:
        with watching(job, settings.budget) as observer:
            outcome = work(settings, job.folder, stop=job.stop, observer=observer)
    except NotSaved as error:
        show_result(error.result, None)
        raise
    if job.in_sweep:
        if isinstance(outcome, Result):
            PlainLines(job).say(f"{ending(outcome)}: {answer_line(outcome)}")
    elif isinstance(outcome, Result):
        show_result(outcome, job.folder)
    else:
        print(*map(printable, outcome), f"Saved in {job.folder}", sep="\n")


def _on_table(command: str, source: Path, settings: Settings, job: Job) -> Work:
    from udsr_cli.data.reading import read_table

    table = RunFolder(source).read_table() if source.is_dir() else read_table(source, settings)
    compile_kernels(job, "fit")

    from udsr_cli.runs.solve import run_stage, solve

    return partial(solve, table) if command == "solve" else partial(run_stage, command, table)


def _on_series(command: str, source: Path, settings: Settings, job: Job) -> Work:
    from udsr_cli.data.series_reading import read_series
    from udsr_cli.runs.series import keys, store

    if command != "solve":
        raise keys.refuse_stage(command)
    keys.check_keys(settings)
    series = (
        store.read_series(RunFolder(source)) if source.is_dir() else read_series(source, settings)
    )
    compile_kernels(job, "series")

    from udsr_cli.runs.series.solve import solve_series

    return partial(solve_series, series)
