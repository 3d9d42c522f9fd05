"""Showing progress, results and tables in the terminal. Users' names are never read as markup."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from udsr_cli.cli.job import Job, plain_console
from udsr_cli.report.summary import answer_lines, detail_lines
from udsr_cli.report.text_table import Cell, TextTable
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import BudgetSettings
from udsr_cli.wording import counted, printable

# Without a terminal, a better formula gets a line at most this often, and silence one this often.
_LINE_SECONDS, _HEARTBEAT_SECONDS = 1.0, 30.0

_ENDINGS = {
    "exact": "Exact fit",
    "finished": "Nothing more to gain",
    "budget": "Budget spent",
    "interrupted": "Interrupted",
}


class PlainLines(Observer):
    def __init__(self, job: Job) -> None:
        self.console, self.prefix = job.console, job.prefix
        self.best: Best | None = None
        self.printed_at = -_LINE_SECONDS

    def say(self, message: str) -> None:
        self.console.print(printable(self.prefix + message))

    def show(self, progress: Progress) -> None:
        best = progress.best
        pause = _HEARTBEAT_SECONDS if best == self.best else _LINE_SECONDS
        if best is not None and progress.seconds >= self.printed_at + pause:
            self.best, self.printed_at = best, progress.seconds
            self.say(f"{progress.seconds:6.1f} s  {_summary(progress)}: {best.expression}")


class LiveDisplay(PlainLines):
    def __init__(self, job: Job, budget: BudgetSettings) -> None:
        super().__init__(job)
        self.budget = budget
        self.progress = Progress("starting", 0.0, 0, None)
        self.heard_at = time.monotonic()

    def show(self, progress: Progress) -> None:
        self.progress = progress
        self.heard_at = time.monotonic()

    def __rich__(self) -> RenderableType:
        progress, budget = self.progress, self.budget
        seconds = progress.seconds + time.monotonic() - self.heard_at
        pairs = (seconds, budget.seconds), (progress.evaluations, budget.evaluations)
        shares = [spent / limit for spent, limit in pairs if limit is not None]
        bar = ProgressBar(1 if shares else None, max(shares, default=0), width=20)
        status = Table.grid(padding=(0, 1))
        status.add_row(bar, Text(f"{seconds:.1f} s  {_summary(progress)}"))
        return Group(status, Text(progress.best.expression if progress.best else "", "bold"))


@contextmanager
def watching(job: Job, budget: BudgetSettings) -> Iterator[Observer]:
    if not job.may_redraw:
        yield PlainLines(job)
        return
    display = LiveDisplay(job, budget)
    with Live(display, console=job.console, transient=True, refresh_per_second=5):
        yield display


def show_result(result: Result, folder: Path | None) -> None:
    """Print the answer and its serious rivals on standard output."""
    console = plain_console(stderr=False)
    console.print("", *answer_lines(result), sep="\n", style="bold")
    console.print(*detail_lines(result), sep="\n")
    console.print(f"\n{ending(result)}.")
    if folder is not None:
        with suppress(ValueError):
            folder = folder.relative_to(Path.cwd())
        console.print(f"Saved in {folder}")
        console.print(
            "`udsr report`, `predict`, `derive` and `export` take that folder.", style="dim"
        )


def ending(result: Result) -> str:
    if result.model is not None:  # `fit`, which searches for nothing
        return f"Fitted in {result.seconds:.1f} s"
    evaluations = int(sum(stage["evaluations"] for stage in result.stages.values()))
    how = _ENDINGS.get(result.status, result.status)
    if result.status == "finished" and "pattern" in result.best.likelihood.statistics:
        how = "Every method has run out"
    return f"{how} after {result.seconds:.1f} s and {counted(evaluations, 'evaluation')}"


def _summary(progress: Progress) -> str:
    text = f"{progress.stage}, {progress.evaluations:,} evaluations"
    if progress.best is not None:
        text += f", error {progress.best.error:.3g} at size {progress.best.size}"
    return text


def show_table(console: Console, table: TextTable) -> None:
    if not table.rows:
        return
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(table.header):
        grid.add_column(Text(name), justify="right" if index else "left", overflow="fold")

    def cells(layout: str) -> list[list[Text]]:
        def text(cell: Cell) -> Text:
            detail = layout.format(printable(cell.detail)) if cell.detail else ""
            return Text.assemble(printable(cell.text), (detail, "dim"))

        return [list(map(text, row.cells)) for row in table.rows]

    # Intervals go beside their figures if there is room, and else under them.
    beside = cells(" ({})")
    widths = (max(map(len, column)) + 2 for column in zip(table.header, *beside, strict=True))
    for row in beside if sum(widths) <= console.width else cells("\n{}"):
        grid.add_row(*row)
    console.print(f"\n{table.title}", style="bold")
    console.print(grid, soft_wrap=False)
    if table.note:
        console.print(table.note, style="dim")
