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
from udsr_cli.cli.series_display import form_lines, noise_lines
from udsr_cli.models.parameter import with_error
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.result import Result, Rival
from udsr_cli.runs.series.result import SystemResult
from udsr_cli.runs.settings import BudgetSettings
from udsr_cli.wording import chance, printable

# Without a terminal, a better formula gets a line at most this often, and silence one this often.
_LINE_SECONDS, _HEARTBEAT_SECONDS = 1.0, 30.0

# A rival is shown from this probability, and the answer stands alone from that.
_SERIOUS, _CLEAR, _MOST_SHOWN = 0.02, 0.9, 5
_MOST_GROUPS = 15

_NOISES = {
    "relative": "noise of {scale:.3g} times the prediction",
    "log": "noise of {scale:.3g} in the logarithm",
    "mixed": "noise of {floor:.3g} and {scale:.3g} times the prediction",
    "shot": "noise of {scale:.3g} times the root of the prediction",
    "student": "heavy-tailed noise of scale {scale:.3g}",
    "given": "noise as given",
    "binomial": "binomial noise",
    "poisson": "Poisson noise",
    "own": "your loss",
}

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
    console, answer = plain_console(stderr=False), result.rivals[0]
    console.print("", *answer_lines(result), sep="\n", style="bold")
    for line in (
        _about_system(result) if isinstance(result, SystemResult) else _about(result, answer)
    ):
        console.print(printable(f"  {line}"))

    table = Table(
        *(Column(name, justify="right", no_wrap=True) for name in ("rival", "probability", "R²")),
        Column("found by", no_wrap=True),
        Column("formula", overflow="fold"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    for place, rival in enumerate(result.rivals, 1):
        member, p = rival.member, rival.probability or 0
        if place == 1 or (p >= _SERIOUS and place <= _MOST_SHOWN) or member.found_by == "guess":
            text = member.rounded(result.symbols) + f"  ({rival.name})" * bool(rival.name)
            cells = str(place), chance(p), _r2(member.r2), member.found_by, printable(text)
            table.add_row(*map(Text, cells))
    if table.row_count > 1:
        with console.capture() as captured:
            # A file has no width, and a formula broken over lines cannot be copied from it.
            console.width = console.width if console.is_terminal else 10_000
            console.print(table, soft_wrap=False)
        print("", *map(str.rstrip, captured.get().splitlines()), sep="\n")
    if (answer.probability or 1) < _CLEAR:
        console.print("\nThe data cannot tell the answer from its rivals.")
    console.print(f"\n{ending(result)}.")
    if folder is not None:
        with suppress(ValueError):
            folder = folder.relative_to(Path.cwd())
        console.print(f"Saved in {folder}")
        console.print("`udsr report`, `predict` and `export` take that folder.", style="dim")


def _about(result: Result, answer: Rival) -> Iterator[str]:
    best, noise = answer.member, answer.noise or {}
    yield from _where(result)
    if words := list(filter(None, [answer.name, answer.parameters and answer.form])):
        yield ": ".join(map(str, words))
    yield from _holes(answer)
    yield from parameter_lines(answer)
    yield from shape_lines(answer)
    facts = [f"R² {_r2(best.r2)}"]
    facts += [f"{_r2(best.validation_r2 or 0)} on held-out rows"] * result.held_out
    if noise and result.status != "exact":
        facts.append(_NOISES.get(noise["model"], "noise of {scale:.3g}").format(**noise))
    if "chi2" in noise:
        facts.append(f"χ² {noise['chi2']:.4g} for {noise['dof']} degrees of freedom")
    if "deviance" in noise:
        facts.append(f"deviance {noise['deviance']:.4g} for {noise['dof']} degrees of freedom")
    yield ", ".join([*facts, f"found by {best.found_by}"])


def _about_system(result: SystemResult) -> Iterator[str]:
    yield from _where(result, len(result.timing.states))
    yield from form_lines(result)
    yield from _holes(result.rivals[0])
    yield from parameter_lines(result.rivals[0])
    yield from noise_lines(result)
    yield f"R² {_r2(result.best.r2)} of the integrated paths, found by {result.best.found_by}"


def _where(result: Result, states: int = 0) -> Iterator[str]:
    """What the answer's names stand for. A state is named even if no right-hand side uses it."""
    used = {*range(states), *(i for each in result.best.formulas for i in each.variables)}
    for index in sorted(used):
        if (symbol := result.symbols[index]) != result.variables[symbol]:
            yield f"where {symbol} is {result.variables[symbol]}"
    yield from (f"where {line}" for line in result.best.definition_lines)


def _holes(answer: Rival) -> Iterator[str]:
    return (f"with {call} = {text}" for call, text in (answer.holes or {}).items())


def parameter_lines(answer: Rival) -> Iterator[str]:
    width = max(map(len, answer.parameters), default=0)
    for name, fitted in answer.parameters.items():
        meaning = (answer.meanings or {}).get(name, "")
        meaning += "  (typical; varies by group)" * (name in answer.varying)
        yield f"{name:<{width}} = {with_error(**fitted)}  {meaning.strip()}".rstrip()
    groups = list((answer.groups or {}).items()) if answer.varying else []
    width = max((len(label) for label, _ in groups[:_MOST_GROUPS]), default=0)
    for label, own in groups[:_MOST_GROUPS]:
        values = (f"{name} = {with_error(**own['parameters'][name])}" for name in answer.varying)
        yield printable(f"  {label + ':':<{width + 1}} {', '.join(values)}")
    if len(groups) > _MOST_GROUPS:
        yield f"  and {len(groups) - _MOST_GROUPS:,} more groups in result.json"


def shape_lines(answer: Rival) -> Iterator[str]:
    for shape, verdict in answer.member.shapes.items():
        yield printable(f"{shape}: {'only ' * (verdict != 'proved')}{verdict}")


def answer_line(result: Result) -> str:
    return "; ".join(answer_lines(result))


def answer_lines(result: Result) -> list[str]:
    if isinstance(result, SystemResult):
        return list(map(printable, result.best.lines(result.symbols)))
    return [printable(f"{result.predicted} = {result.best.rounded(result.symbols)}")]


def ending(result: Result) -> str:
    evaluations = int(sum(stage["evaluations"] for stage in result.stages.values()))
    how = _ENDINGS.get(result.status, result.status)
    if result.status == "finished" and "pattern" in (result.rivals[0].noise or {}):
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
