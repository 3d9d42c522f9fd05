"""`udsr pretrain`: train the controller or the transformer, and show its progress."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from udsr_cli.cli.display import PlainLines
from udsr_cli.cli.job import Job
from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.errors import require_torch
from udsr_cli.pretrain.record import TrainingRecord
from udsr_cli.pretrain.settings import PretrainSettings, TrainingBudget
from udsr_cli.runs.folder import locked

add_arguments = add_config_arguments


def run(arguments: argparse.Namespace) -> int:
    return launch("pretrain", PretrainSettings, arguments, _pretrain)


def _pretrain(settings: PretrainSettings, job: Job) -> None:
    require_torch("pretrain")
    from udsr_cli.pretrain.devices import process_rank
    from udsr_cli.pretrain.loop import train
    from udsr_cli.pretrain.task import make_task
    from udsr_cli.proposers.warm_up import prepare_kernels

    lines, first = PlainLines(job), process_rank() == 0
    prepare_kernels("grammar", lines.say)
    task = make_task(settings)
    with locked(job.folder) if first else nullcontext(), _watching(job, settings.budget) as show:
        record = train(task, settings, job.folder, job.stop, show)
    if first:
        ending = "Interrupted" if job.stop.is_set() else "Budget spent"
        lines.say(f"{ending} after {_position(record)}, on {record.hardware['device']}.")
        if record.step:
            problems = record.step * task.batch_size
            lines.say(
                f"Problems a CPU second: {problems / record.generator_seconds:,.0f} generated, "
                f"{problems / record.training_seconds:,.0f} trained on. "
                f"Waited for data {record.waiting_seconds / record.seconds:.0%} of the time."
            )
        if not job.in_sweep:
            print(f"Saved in {job.folder}")


@contextmanager
def _watching(job: Job, budget: TrainingBudget) -> Iterator[Callable[[TrainingRecord], None]]:
    """A line for each validation and, on a terminal, a bar below them."""
    lines = PlainLines(job)
    columns = BarColumn(20), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=job.console, transient=True)
    row = bar.add_task("starting", total=1 if any(vars(budget).values()) else None)

    def show(record: TrainingRecord) -> None:
        position = _position(record)
        if pace := record.pace():
            position += f" ({pace[0]:,.0f} problems/s, {pace[1]:.0%} waiting for data)"
        bar.update(row, completed=record.share_spent(budget), description=position)
        if (last := record.history[-1])["step"] == record.step:
            parts = (
                f"{part} {_figures(last[part])}" for part in ("train", "validation") if last[part]
            )
            lines.say(f"{position}: {'; '.join(parts)}")

    with bar if job.may_redraw else nullcontext():
        yield show


def _position(record: TrainingRecord) -> str:
    return f"{record.step:,} steps, {record.problems:,} problems, {record.seconds:.0f} s"


def _figures(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
