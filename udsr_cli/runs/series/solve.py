"""`solve` with `time`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from threading import Event

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.judge import SystemFit, SystemJudge
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.engine.board import Board
from udsr_cli.engine.clock import Clock
from udsr_cli.engine.host import generator
from udsr_cli.engine.scheduler import Scheduler
from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.catalogue.entries import read_catalogue
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.warm_up import SERIES, prepare_kernels
from udsr_cli.proposers.weak_form.search import Steps, SystemSearch
from udsr_cli.proposers.weak_form.starting import best_start
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.pools import one_blas_thread, open_pool, terms_of
from udsr_cli.runs.progress import Observer
from udsr_cli.runs.series import store
from udsr_cli.runs.series.conclusion import Conclusion, conclude, grid_of, timing_of
from udsr_cli.runs.series.keys import check_keys
from udsr_cli.runs.series.knowledge import guesses_of, outline_of
from udsr_cli.runs.series.result import SystemResult
from udsr_cli.runs.series.rounds import Rounds, drive
from udsr_cli.runs.series.run import SeriesRun
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.front import GUESS

# What the last fits take: once, and for each measurement. They may have this share of the budget.
_LAST_SECONDS, _MEASUREMENT_SECONDS, _LAST_SHARE = 0.6, 6e-5, 0.3
# The share of a budget in which a template's or the guesses' starts are sought.
_STARTING_SHARE = 0.25


def solve_series(
    series: Series,
    settings: Settings,
    folder: Path | None = None,
    *,
    stop: Event | None = None,
    observer: Observer | None = None,
    strict: bool = False,
) -> SystemResult:
    """As `solve` does for a table."""
    clock, stop, observer = Clock(), stop or Event(), observer or Observer()
    # Mistakes in these show before any time is spent or any folder made.
    check_keys(settings)
    settings.lspt.check()
    settings.tpsr.check()
    read_catalogue(settings.catalogue)
    judge = SystemJudge(grid_of(series, settings.loss))
    outline = outline_of(settings.template, settings, series, judge.grid)
    start = outline.first()
    clock.excuse(prepare_kernels(SERIES, observer.say))
    run, terms = SeriesRun(series, observer, clock), terms_of(settings, strict)
    with numerics(), ExitStack() as stack:
        if folder is not None:
            run.folder = stack.enter_context(store.claim(RunFolder(folder), series, settings))
        for line in (describe(series), *series.notes):
            run.say(line)
        restored = _restore(run, judge)
        if earlier := run.earlier_result(settings.budget):
            assert isinstance(earlier, SystemResult)
            return earlier
        run.completed = None
        total = terms.budget.seconds
        needed = _LAST_SECONDS + _MEASUREMENT_SECONDS * series.values.size
        deadline = total - min(needed, _LAST_SHARE * total)
        judge.is_late = lambda: stop.is_set() or clock.seconds > total
        limits = Limits.from_settings(settings, series.names)
        starting = Budget(_STARTING_SHARE * total, stop=stop)
        starting.evaluations = _STARTING_SHARE * terms.budget.evaluations
        first = restored[0] if restored else _first(run, judge, outline, start, settings, starting)
        run.search = search = SystemSearch(judge, outline, limits, first, settings.answer.snap)
        for fit in restored:
            search.insert(fit)
        if settings.guesses and not any(fit.found_by == GUESS for fit in restored):
            drive(search.open(), run, starting)
            drive(_guessed(run, search, settings, starting), run, Budget())
        with open_pool(settings, terms, clock, run.say, stop) as pool:
            scheduler = Scheduler(_empty_board(limits, settings), pool, terms, clock, stop, run)
            cut_short = Rounds(run, search, settings, scheduler).run(deadline)
        run.checkpoint()
        found = conclude(series, judge, outline, search.ranked)
        status = "interrupted" if stop.is_set() else "budget" if cut_short else "finished"
        result = finish(run, found, status)
        if not stop.is_set():
            run.completed = asdict(settings.budget)
            run.checkpoint()
    return result


@contextmanager
def numerics() -> Iterator[None]:
    """Candidates overflow as a matter of course."""
    with one_blas_thread(), np.errstate(all="ignore"):
        yield


def describe(series: Series) -> str:
    count = len(series.stretches)
    parts = [f"States: {', '.join(series.states)}", f"Time: {series.time}"]
    parts += [f"Drives: {', '.join(series.inputs)}"] * bool(series.inputs)
    parts.append(f"{len(series.times):,} rows" + f" in {count:,} trajectories" * (count > 1))
    return ". ".join(parts) + "."


def reference(judge: SystemJudge, run: SeriesRun, budget: Budget) -> SystemFit:
    """A quick polynomial system, whose path and rates are better than the data's own."""
    grid = judge.grid
    free = Outline((None,) * grid.equations, grid.n_inputs, grid.positive)
    search = SystemSearch(judge, free, Limits(), judge.at_rest(), snap=False)
    drive(search.open(), run, budget)
    return search.closest


def finish(
    run: SeriesRun, found: Conclusion, status: str, model: str | None = None
) -> SystemResult:
    series = run.series
    for note in found.notes:
        run.say(note)
    result = SystemResult(
        status="exact" if found.exact else status,
        target=series.states[0],
        variables=series.variables,
        front=found.front,
        chosen=found.chosen,
        stages={name: asdict(spending) for name, spending in run.ledger.items()},
        seconds=run.clock.seconds,
        notes=(*run.notes, *found.notes),
        rivals=found.rivals,
        timing=timing_of(series),
        model=model,
    )
    run.end_with(result, result.best.rounded(series.symbols))
    return result


def _restore(run: SeriesRun, judge: SystemJudge) -> list[SystemFit]:
    if run.folder is None or not run.folder.has(store.SYSTEMS):
        return []
    stored, progress = store.read_systems(run.folder, judge.grid)
    with run.folder.reading(store.SYSTEMS):
        run.go_on_from(progress)
    run.say_resumed()
    return list(filter(None, (judge.at(*each) for each in stored)))


def _first(
    run: SeriesRun,
    judge: SystemJudge,
    outline: Outline,
    start: System,
    settings: Settings,
    budget: Budget,
) -> SystemFit:
    if not any(outline.templates):
        return judge.at_rest()
    near = reference(judge, run, budget)
    for state, template in enumerate(outline.templates):
        start = start if template else start.replacing(state, near.system.equations[state])
    fit = best_start(judge, start, near, "template", generator(settings.seed, "template"), budget)
    if fit is None:
        raise UsageError(
            "The template cannot be integrated over the series, for any values that were tried. "
            "Check its roots, logarithms and divisions."
        )
    return fit


def _guessed(run: SeriesRun, search: SystemSearch, settings: Settings, budget: Budget) -> Steps:
    """Each guess among the rivals, with the best equations so far for the states that it omits."""
    outline, near = search.outline, search.best
    for text, guess in zip(settings.guesses, guesses_of(settings, run.series), strict=True):
        system = near.system
        for state, equation in guess.items():
            system = system.replacing(state, equation)
        if free := list(dict.fromkeys(n for each in guess.values() for n in each.names if n)):
            run.say(f"In the guess {text}, these are constants to fit: {', '.join(free)}.")
        fit = best_start(search.judge, system, near, GUESS, generator(settings.seed, GUESS), budget)
        if fit is None or search.judge.free_path(fit) is None:
            run.warn(f"The guess {text} blows up, is stiff or is undefined on the series.")
            continue
        search.insert(fit)
        # Without its names, the search may prune it and add to it.
        if not any(outline.templates[state] for state in guess):
            loose = fit.system
            for state in guess:
                loose = loose.replacing(state, Curve.of(loose.formulas[state]))
            yield from search.offer(filter(None, [outline.tidied(loose)]), fit, "refined guess")


def _empty_board(limits: Limits, settings: Settings) -> Board:
    """Each turn of the proposers puts a site's table in its place."""
    rows = np.arange(3.0)
    problem = make_problem(rows[:, None], rows, (np.arange(3), np.empty(0, dtype=int)))
    return Board(Task(problem, limits, settings))
