"""What the terminal shows. Users' names go in as `Text`, so that none is read as markup."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from udsr_cli.cli.job import Job, plain_console
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import BudgetSettings
from udsr_cli.wording import chance, printable

# Without a terminal, a better formula gets a line at most this often, and silence one this often.
_LINE_SECONDS, _HEARTBEAT_SECONDS = 1.0, 30.0

# A rival is shown from this probability, and the answer stands alone from that.
_SERIOUS, _CLEAR, _MOST_SHOWN = 0.02, 0.9, 5
_MOST_GROUPS = 15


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
        self.progress, self.heard_at = progress, time.monotonic()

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
    for line in _about(result):
        console.print(printable(f"  {line}"))

    table = Table(
        *(Column(name, justify="right", no_wrap=True) for name in ("rival", "probability", "R²")),
        Column("found by", no_wrap=True),
        Column("formula", overflow="fold"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    listed = 1 - (result.unlisted or 0)
    for place, rival in enumerate(result.rivals, 1):
        p = rival.probability or 0
        if place == 1 or (p >= _SERIOUS * listed and place <= _MOST_SHOWN) or rival.is_guess:
            text = result.text(rival) + (f"  ({rival.name})" if rival.name else "")
            cells = str(place), chance(p), _r2(rival.r2), rival.found_by, printable(text)
            table.add_row(*map(Text, cells))
    if table.row_count > 1:
        with console.capture() as captured:
            # A file has no width, and a formula broken over lines cannot be copied from it.
            console.width = console.width if console.is_terminal else 10_000
            console.print(table, soft_wrap=False)
        print("", *map(str.rstrip, captured.get().splitlines()), sep="\n")
    if lines := list(_standing(result)):
        console.print("", *map(printable, lines), sep="\n")
    console.print(f"\n{ending(result)}.")
    if folder is not None:
        with suppress(ValueError):
            folder = folder.relative_to(Path.cwd())
        console.print(f"Saved in {folder}")
        console.print("`udsr report`, `predict` and `export` take that folder.", style="dim")


def _standing(result: Result) -> Iterator[str]:
    """How far to trust the answer, and on what that rests."""
    probability, unlisted = result.best.probability or 0, result.unlisted or 0
    if unlisted:
        yield (
            f"The answer's probability is {chance(probability)}, and that of a law that was not "
            f"found is {chance(unlisted)}."
        )
    if probability < _CLEAR * (1 - unlisted):
        yield "The data cannot tell the answer from its rivals."
    if result.best.is_empirical:
        yield "The answer is empirical: it describes the data, and may not hold beyond them."
    if result.assumptions:
        yield f"Assumed: {result.assumptions}. Correct that with about=."


def _about(result: Result) -> Iterator[str]:
    answer, variables = result.best, result.variables
    for line in (*variables.legend(answer.model.inputs), *answer.definition_lines):
        yield f"where {line}"
    yield from variables.form_lines(answer)
    yield from (f"with {call} = {text}" for call, text in answer.holes.items())
    yield from parameter_lines(result)
    facts, statistics = [f"R² {_r2(answer.r2)}"], answer.likelihood.statistics
    if result.held_out:
        facts.append(f"{_r2(answer.validation_r2 or 0)} on held-out rows")
    if not answer.exact:
        facts.append(answer.likelihood.describe())
    for name, key in (("χ²", "chi2"), ("deviance", "deviance")):
        if key in statistics:
            facts.append(f"{name} {statistics[key]:.4g} for {statistics['dof']} degrees of freedom")
    yield ", ".join([*facts, f"found by {answer.found_by}"])


def parameter_lines(result: Result) -> Iterator[str]:
    """The answer's parameters, each group's own values, and the shapes that it keeps."""
    parameters = result.best.parameters
    width = max((len(each.name) for each in parameters), default=0)
    for each in parameters:
        meaning = f"{each.meaning}  (typical; varies by group)" if each.varies else each.meaning
        yield f"{each.name:<{width}} = {each.rounded}  {meaning.strip()}".rstrip()
    yield from result.variables.start_lines(result.best)
    varying = [each for each in parameters if each.varies]
    labels = result.variables.labels if varying else ()
    width = max(map(len, labels[:_MOST_GROUPS]), default=0)
    for group, label in enumerate(labels[:_MOST_GROUPS]):
        values = (f"{each.name} = {each.by_group[group].rounded}" for each in varying)
        yield printable(f"  {label + ':':<{width + 1}} {', '.join(values)}")
    if len(labels) > _MOST_GROUPS:
        yield f"  and {len(labels) - _MOST_GROUPS:,} more groups in result.json"
    for shape, verdict in result.best.shapes.items():
        yield printable(f"{shape}: {verdict if verdict == 'proved' else f'only {verdict}'}")


def answer_lines(result: Result) -> list[str]:
    return list(map(printable, result.variables.lines(result.best.model, result.best.digits)))


def ending(result: Result) -> str:
    evaluations = int(sum(stage["evaluations"] for stage in result.stages.values()))
    how = _ENDINGS.get(result.status, result.status)
    if result.status == "finished" and "pattern" in result.best.likelihood.statistics:
        how = "Every method has run out"
    return f"{how} after {result.seconds:.1f} s and {evaluations:,} evaluations"


def _summary(progress: Progress) -> str:
    text = f"{progress.stage}, {progress.evaluations:,} evaluations"
    if progress.best is not None:
        text += f", error {progress.best.error:.3g} at size {progress.best.size}"
    return text


def _r2(value: float) -> str:
    # Only an exact fit reads 1.
    return f"{min(value, 0.999999):.6f}" if -10 < value < 1 - 1e-12 else f"{value:.3g}"
