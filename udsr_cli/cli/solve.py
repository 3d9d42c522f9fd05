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
from udsr_cli.runs.origin import Origin
from udsr_cli.runs.result import NotSaved, Result
from udsr_cli.runs.settings import Settings
from udsr_cli.wording import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    name = "SOURCE"
    about = "a table, which starts a run, or a run folder, which goes on: with -m, in copies"
    if parser.get_default("command") == "combine":
        name, about = "RUN", "a run folder"
    parser.add_argument("source", nargs="?", metavar=name, help=about)  # --cfg needs none
    add_config_arguments(parser)
    parser.epilog = (
        "Say what you know with these keys: group and group_constants; loss=binomial with trials, "
        "loss=poisson with exposure, or a loss in y and f; template, guesses and bounds; shape "
        "and domain; operators and define. For differential equations: time, states and order."
    )


def run(arguments: argparse.Namespace) -> int:
    command, text = arguments.command, arguments.source
    if arguments.cfg and (text is None or ("=" in text and not Path(text).exists())):
        arguments.overrides = [*filter(None, [text]), *arguments.overrides]
        return launch("solve", Settings, arguments, partial(_task, command, Path()))
    if text is None:
        raise UsageError(f"{command} needs a table or a run folder. See `udsr {command} --help`.")
    if not Path(text).exists():
        raise UsageError(f"There is no file or folder {text}.")
    source = Path(text).absolute()
    task = partial(_task, command, source)
    if not source.is_dir():
        if command == "combine":
            raise UsageError(f"combine takes a run folder, and {text} is a file.")
        return launch("solve", Settings, arguments, task, files=[source])
    stored = RunFolder(text).read_settings()
    stored.threads = None  # the folder may have come from another machine
    if arguments.multirun:
        origin = Origin(source)
        task = partial(_task_on_copy, command, origin)
        return launch("solve", Settings, arguments, task, origin.files, stored, origin.check)
    if any(each.startswith(("out=", "hydra.run.dir=")) for each in arguments.overrides):
        raise UsageError("A run goes on in its own folder. With -m, copies of it go on in out=.")
    arguments.overrides = [*arguments.overrides, f"out={source}"]
    return launch("solve", Settings, arguments, task, defaults=stored)


def _task_on_copy(command: str, origin: Origin, settings: Settings, job: Job) -> None:
    origin.copy_to(job.folder, settings)
    _task(command, job.folder, settings, job)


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
            outcome = [f"{ending(outcome)}: {'; '.join(answer_lines(outcome))}"]
        for line in outcome:
            PlainLines(job).say(line)
    elif isinstance(outcome, Result):
        show_result(outcome, job.folder)
    else:
        print(*map(printable, outcome), f"Saved in {job.folder}", sep="\n")
