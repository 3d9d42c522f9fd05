"""`udsr solve`, and the commands that run one stage of it."""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from udsr_cli.cli.display import PlainLines, answer_line, ending, show_result, watching
from udsr_cli.cli.job import Job, ending_at_once
from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.errors import UsageError
from udsr_cli.stages.folder import RunFolder
from udsr_cli.stages.result import NotSaved, Result
from udsr_cli.stages.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    if parser.get_default("command") == "combine":
        parser.add_argument("source", metavar="RUN", type=Path, help="a run folder")
    else:
        about = "a table, which starts a run, or a run folder, which continues it"
        parser.add_argument("source", metavar="SOURCE", type=Path, help=about)
    add_config_arguments(parser)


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
    from udsr_cli.data.reading import read_table

    table = RunFolder(source).read_table() if source.is_dir() else read_table(source, settings)
    _compile(job)

    from udsr_cli.stages.solve import run_stage, solve

    work = solve if command == "solve" else partial(run_stage, command)
    try:
        with watching(job, settings.budget) as observer:
            outcome = work(table, settings, job.folder, stop=job.stop, observer=observer)
    except NotSaved as error:
        show_result(error.result, None)
        raise
    if job.in_sweep:
        if isinstance(outcome, Result):
            PlainLines(job).say(f"{ending(outcome)}: {answer_line(outcome)}")
    elif isinstance(outcome, Result):
        show_result(outcome, job.folder)
    else:
        print(*outcome, f"Saved in {job.folder}", sep="\n")


def _compile(job: Job) -> None:
    """A first compile is long and leaves nothing to save, so Ctrl-C does not wait for it."""
    from udsr_cli.proposers.warm_up import prepare_kernels

    def announce(line: str) -> None:
        PlainLines(job).say(line)
        if not job.in_sweep:
            stack.enter_context(ending_at_once())

    with ExitStack() as stack:
        prepare_kernels("fit", announce)
