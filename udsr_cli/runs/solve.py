"""Running the graph, whole or a stage at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event

from udsr_cli.data.table import Table
from udsr_cli.engine.clock import Clock
from udsr_cli.engine.scheduler import Scheduler
from udsr_cli.errors import UsageError
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.catalogue.entries import Entry, read_catalogue
from udsr_cli.proposers.simplify.units import parse_units
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.folder import RUN, Occupied, RunFolder
from udsr_cli.runs.graph import CATALOGUE, COMBINE, SIMPLIFY, STAGES, Stage, plan, with_catalogue
from udsr_cli.runs.guesses import offer_guesses, parse_guess
from udsr_cli.runs.pools import one_blas_thread, open_pool, terms_of
from udsr_cli.runs.posing import check_constants
from udsr_cli.runs.progress import Observer
from udsr_cli.runs.remarks import loss_hint
from udsr_cli.runs.result import Result
from udsr_cli.runs.run import Run
from udsr_cli.runs.schedules import Schedule
from udsr_cli.runs.scoring import conclude
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.required import idle_inputs

# A search that the user runs by itself may take this share of a time budget, or its own if more.
_SHARE_BY_ITSELF = 0.5
# After this share of a time budget, the guesses are fitted in a hurry.
_SHARE_OF_GUESSES = 0.6
# What the last fits may take, even with no time left.
_FINISHING_SECONDS = 0.3


def solve(
    table: Table,
    settings: Settings,
    folder: Path | None = None,
    *,
    stop: Event | None = None,
    observer: Observer | None = None,
    strict: bool = False,
) -> Result:
    """Run the whole graph. With a folder it keeps checkpoints there, and goes on from them.

    If `strict`, or under the variable UDSR_STRICT, a proposer's error ends the run.
    """
    stop = stop or Event()
    with _opened(table, settings, folder, observer, stop) as (run, catalogue):
        if earlier := run.earlier_result(settings.budget):
            return earlier
        with _scheduled(run, stop, strict) as schedule:
            if settings.schedule == "staged":
                schedule.staged(plan(settings))
            else:
                schedule.adaptive()
            schedule.combine()
        result = _conclude(run, catalogue, stop, with_catalogue(settings))
        if result.status != "interrupted":
            run.completed = asdict(settings.budget)
            run.checkpoint()
    return result


def run_stage(
    name: str,
    table: Table,
    settings: Settings,
    folder: Path,
    *,
    stop: Event | None = None,
    observer: Observer | None = None,
) -> Result | list[str]:
    """Run one stage. `simplify` returns its tree in words, and the others the result so far."""
    stage, stop = next((s for s in plan(settings) if s.name == name), None), stop or Event()
    if stage is None:
        cause = "tpsr.alone=true" if settings.tpsr.alone else f"{STAGES[name].keys[0]}=off"
        raise UsageError(f"{cause} leaves the stage {name} out of this run.")
    # Until a stage or a later one has run, nothing depends on its keys.
    later = list(STAGES.values())[list(STAGES).index(name) : -1]
    free = () if any(RunFolder(folder).has(other.artifact) for other in later) else stage.keys
    with _opened(table, settings, folder, observer, stop, free) as (run, catalogue):
        with _scheduled(run, stop) as schedule:
            if stage is SIMPLIFY:
                schedule.simplify()
                run.checkpoint()
                return run.structure
            if stage is COMBINE:
                schedule.combine()
            elif settings.budget.evaluations is None:
                schedule.staged([replace(stage, share=max(stage.share, _SHARE_BY_ITSELF))])
            else:
                schedule.staged([stage])
        return _conclude(run, catalogue, stop, [stage])


@contextmanager
def _opened(
    table: Table,
    settings: Settings,
    folder: Path | None,
    observer: Observer | None,
    stop: Event,
    free: tuple[str, ...] = (),
) -> Iterator[tuple[Run, list[Entry]]]:
    clock, observer = Clock(), observer or Observer()
    # Mistakes in these show before any time is spent or any folder made.
    units = parse_units(settings.units, table.headers, table.symbols, table.target)
    for name in settings.require:
        if units and name in table.names and not units.allows(table.names[name]):
            raise UsageError(f"require names {name!r}, but with these units no formula holds it.")
    settings.lspt.check()
    settings.tpsr.check()
    names = [
        name
        for guess in settings.guesses
        for name in parse_guess(guess, table.symbols, settings.define).names
    ]
    catalogue = read_catalogue(settings.catalogue)
    clock.excuse(prepare_kernels("fit", observer.say))
    with one_blas_thread(), ExitStack() as stack:
        run = Run(table, settings, observer, clock, units)
        check_constants(table, settings, [*(run.template.names if run.template else ()), *names])
        if settings.group_constants and not run.template:
            raise UsageError("In solve, group_constants names the constants of a template.")
        if folder is not None:
            _check_is_free(RunFolder(folder))
            claim = RunFolder(folder).claim(table, settings, run.split, free=free)
            run.attach(stack.enter_context(claim))
        inputs = ", ".join(table.headers[:12]) + ", ..." * (len(table.headers) > 12)
        run.say(f"Target: {table.target}. Inputs: {inputs}. {len(table.y):,} rows.")
        for note in table.notes:
            run.say(note)
        if run.template:
            run.say(run.template.in_words())
        for hint in loss_hint(table) if settings.loss == "auto" else ():
            run.warn(hint)
        if run.limits.shapes:
            run.warn(run.limits.shapes.in_words(table.symbols))
        if run.ledger:
            run.say_resumed()
        seconds = settings.budget.seconds
        budget = Budget(seconds and _SHARE_OF_GUESSES * seconds, stop=stop)
        run.board.whole = replace(run.board.whole, guesses=tuple(offer_guesses(run, budget)))
        yield run, catalogue


def _check_is_free(folder: RunFolder) -> None:
    """A new run must not overwrite a file that happens to have the name of a stage's artifact."""
    if folder.has(RUN):
        return
    for stage in (CATALOGUE, *STAGES.values()):
        if folder.has(stage.artifact):
            raise Occupied(
                f"{folder.path} holds a {stage.artifact} that is not a run's. Give another out=."
            )


@contextmanager
def _scheduled(run: Run, stop: Event, strict: bool = False) -> Iterator[Schedule]:
    terms, run.completed = terms_of(run.settings, strict), None
    with open_pool(run.settings, terms, run.clock, run.say, stop) as pool:
        scheduler = Scheduler(run.board, pool, terms, run.clock, stop, run)
        yield Schedule(run, scheduler)
        run.log(scheduler.load.summary())


def _for_finishing(run: Run, stop: Event) -> Budget:
    """For fitting the rivals to their last digits, which with many groups may take long."""
    if stop.is_set():
        return Budget(_FINISHING_SECONDS)
    seconds = run.settings.budget.seconds
    left = None if seconds is None else max(seconds - run.clock.seconds, _FINISHING_SECONDS)
    return Budget(left, stop=stop)


def _conclude(run: Run, catalogue: list[Entry], stop: Event, stages: list[Stage]) -> Result:
    run.checkpoint()
    table, settings = run.table, run.settings
    inputs = set(range(run.problem.n_inputs))
    splits = run.board.tree.splits
    has_unit = any(s.test == "units" and s.template.variables & inputs for s in splits)
    run.root.judge.budget = _for_finishing(run, stop)
    front, chosen, rivals, exact, remarks = conclude(
        run.root, table, run.split, settings, catalogue, has_unit
    )
    if run.root.exact and not exact:
        run.warn("A formula fitted the rows searched exactly, but not the whole table.")
    idle = idle_inputs(front[chosen].formula, run.limits.required, run.problem)
    # Not among the run's own notes, since a resumed run may find a use for the input.
    own_notes = [f"{table.headers[i]} is required, but adds nothing to the fit." for i in idle]
    own_notes += remarks
    skipped = [stage.name for stage in stages if stage.name not in {*run.ledger, COMBINE.name}]
    if skipped and not run.root.exact and (stop.is_set() or run.cut_short):
        cause = "The run was stopped" if stop.is_set() else "The budget ended"
        own_notes.append(f"{cause} before these stages had a turn: {', '.join(skipped)}.")
    for note in own_notes:
        run.say(note)
    unfinished = "interrupted" if stop.is_set() else "budget" if run.cut_short else "finished"
    result = Result(
        status="exact" if exact else unfinished,
        target=table.target,
        variables=dict(zip(table.symbols, table.headers, strict=True)),
        front=front,
        chosen=chosen,
        stages={
            name: asdict(run.ledger[name])
            for name in (CATALOGUE.name, *STAGES)
            if name in run.ledger
        },
        rivals=rivals,
        held_out=len(run.problem.train) == len(run.split[0]) and len(run.split[1]) > 0,
        seconds=run.clock.seconds,
        notes=(*run.notes, *own_notes),
        structure=tuple(run.structure),
        group=table.group,
        ranges=table.ranges,
    )
    run.end_with(result, result.expression)
    return result
