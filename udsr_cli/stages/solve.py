"""Running the graph, whole or a stage at a time."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event

from threadpoolctl import threadpool_limits

from udsr_cli.data.table import Table
from udsr_cli.engine.clock import Allowance, Clock
from udsr_cli.engine.scheduler import Scheduler, Terms
from udsr_cli.engine.workers import Pool
from udsr_cli.errors import UsageError
from udsr_cli.inference.required import idle_inputs
from udsr_cli.proposers.catalogue.entries import Entry, read_catalogue
from udsr_cli.proposers.simplify.units import parse_units
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.stages.folder import RESULT, RunFolder
from udsr_cli.stages.graph import CATALOGUE, COMBINE, SIMPLIFY, STAGES, Stage, plan
from udsr_cli.stages.guesses import offer_guesses, parse_guess
from udsr_cli.stages.progress import Observer
from udsr_cli.stages.result import NotSaved, Result
from udsr_cli.stages.run import Run
from udsr_cli.stages.schedules import Schedule
from udsr_cli.stages.scoring import conclude
from udsr_cli.stages.settings import Settings, available_cores

# A search that the user runs by itself may take this share of a time budget, or its own if more.
_SHARE_BY_ITSELF = 0.5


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
    with _opened(table, settings, folder, observer) as (run, catalogue):
        if run.folder and run.folder.has(RESULT) and run.completed == asdict(settings.budget):
            run.say("This run is over. A larger budget would take it further.")
            return run.folder.read_result()
        with _scheduled(run, stop, strict) as schedule:
            if settings.schedule == "staged":
                schedule.staged(plan(settings))
            else:
                schedule.adaptive()
            schedule.combine()
        stages = [CATALOGUE] * CATALOGUE.enabled(settings) + plan(settings)
        result = _conclude(run, catalogue, stop, stages)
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
    with _opened(table, settings, folder, observer, free) as (run, catalogue):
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
    for guess in settings.guesses:
        parse_guess(guess, table)
    catalogue = read_catalogue(settings.catalogue)
    clock.excuse(prepare_kernels("fit", observer.say))
    # Cores go to the workers. BLAS would gain little on these sizes, and round differently.
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be held)

    with threadpool_limits(1), ExitStack() as stack:
        run = Run(table, settings, observer, clock, units)
        if folder is not None:
            claim = RunFolder(folder).claim(table, settings, run.split, free=free)
            run.attach(stack.enter_context(claim))
        inputs = ", ".join(table.headers[:12]) + ", ..." * (len(table.headers) > 12)
        run.say(f"Target: {table.target}. Inputs: {inputs}. {len(table.y):,} rows.")
        for note in table.notes:
            run.say(note)
        if run.ledger:
            run.say(f"Resuming after {clock.seconds:.1f} s and {run.evaluations:,} evaluations.")
        run.board.whole = replace(run.board.whole, guesses=tuple(offer_guesses(run)))
        yield run, catalogue


@contextmanager
def _scheduled(run: Run, stop: Event, strict: bool = False) -> Iterator[Schedule]:
    settings, budget, clock = run.settings, run.settings.budget, run.clock
    total = Allowance(budget.seconds or math.inf, budget.evaluations or math.inf)
    terms = Terms(total, settings.seed, settings.gp.islands, strict or "UDSR_STRICT" in os.environ)
    run.completed = None
    with ExitStack() as stack:
        if settings.cluster.kind == "local":
            cores = settings.threads or available_cores()
            cores = min(cores, terms.window) if terms.is_counted else cores
            pool = stack.enter_context(closing(Pool(cores)))
        else:
            from udsr_cli.engine.dask_pool import dask_pool

            started = clock.seconds
            pool = stack.enter_context(dask_pool(settings.cluster, budget.seconds, run.say, stop))
            clock.excuse(clock.seconds - started)
        scheduler = Scheduler(run.board, pool, terms, clock, stop, run)
        yield Schedule(run, scheduler)
        run.log(scheduler.load.summary())
        started = clock.seconds
    if settings.cluster.kind != "local":
        clock.excuse(clock.seconds - started)


def _conclude(run: Run, catalogue: list[Entry], stop: Event, stages: list[Stage]) -> Result:
    run.checkpoint()
    table, settings = run.table, run.settings
    inputs = set(range(run.problem.n_inputs))
    splits = run.board.tree.splits
    has_unit = any(s.test == "units" and s.template.variables & inputs for s in splits)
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
    )
    if run.folder is not None:
        try:
            run.folder.write_result(result)
        except OSError as error:
            raise NotSaved(str(error), result) from error
    run.log(f"Ended after {result.seconds:.2f} s ({result.status}): {result.expression}")
    return result
