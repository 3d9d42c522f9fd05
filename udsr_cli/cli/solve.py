"""`udsr solve`, and the commands that run one stage of it."""

import argparse
from functools import partial
from pathlib import Path

from udsr_cli.cli.compiling import compile_kernels
from udsr_cli.cli.display import PlainLines, ending, show_result, watching
from udsr_cli.cli.job import Job
from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.errors import UsageError
from udsr_cli.report.summary import answer_lines
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.result import NotSaved, Result
from udsr_cli.runs.settings import Settings
from udsr_cli.wording import printable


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
    from udsr_cli.runs.kinds import kind_of_run
    from udsr_cli.runs.solve import run_stage, solve

    kind = kind_of_run(settings)
    data = RunFolder(source).read_data() if source.is_dir() else kind.read(source, settings)
    compile_kernels(job, kind.kernels)
    work = solve if command == "solve" else partial(run_stage, command)
    try:
        with watching(job, settings.budget) as observer:
            outcome = work(data, settings, job.folder, stop=job.stop, observer=observer)
    except NotSaved as error:
        show_result(error.result, None)
        raise
    if job.in_sweep:
        if isinstance(outcome, Result):
            PlainLines(job).say(f"{ending(outcome)}: {'; '.join(answer_lines(outcome))}")
    elif isinstance(outcome, Result):
        show_result(outcome, job.folder)
    else:
        print(*map(printable, outcome), f"Saved in {job.folder}", sep="\n")
