"""Running a search to its result: `solve` for all the stages, `run_stage` for one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.engine.clock import Clock, Spending
from udsr_cli.engine.scheduler import Scheduler
from udsr_cli.errors import UsageError
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.completion import check_quantities, completed
from udsr_cli.runs.conclusion import conclude
from udsr_cli.runs.folder import RESULT, RunFolder
from udsr_cli.runs.graph import (
    COMBINE,
    EVERY_STAGE,
    SIMPLIFY,
    STAGES,
    Stage,
    free_keys,
    full_plan,
    plan,
)
from udsr_cli.runs.kinds import kind_of_run
from udsr_cli.runs.pools import one_blas_thread, open_pool, scheduler_settings
from udsr_cli.runs.progress import Observer
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.result import NotSaved, Result
from udsr_cli.runs.run import Run
from udsr_cli.runs.schedules import Schedule
from udsr_cli.runs.settings import Settings

# A search that the user runs by itself may take this share of a time budget, or its own if more.
_SHARE_BY_ITSELF = 0.5
# What the last fits may take, even with no time left.
_FINISHING_SECONDS = 0.3


def solve(
    data: Table | Series,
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
    with _opened(data, settings, folder, observer, stop) as run:
        if run.folder and run.folder.has(RESULT) and run.completed == asdict(settings.budget):
            run.say("This run is over. A larger budget would take it further.")
            result = run.folder.read_result()
            if settings.derive:
                result = with_errors(run.folder, result)
                result = completed(result, data, settings.derive, settings.catalogue)
                run.folder.write_result(result)
            return result
        if not settings.model:  # which the run has fitted as it began
            with _scheduled(run, stop, strict) as schedule:
                if settings.schedule == "staged":
                    schedule.staged(plan(settings))
                else:
                    schedule.adaptive()
                schedule.combine()
        result = _conclude(run, stop, full_plan(settings))
        if result.status != "interrupted":
            run.completed = asdict(settings.budget)
            run.checkpoint()
    return result


def run_stage(
    name: str,
    data: Table | Series,
    settings: Settings,
    folder: Path,
    *,
    stop: Event | None = None,
    observer: Observer | None = None,
) -> Result | list[str]:
    """Run one stage. `simplify` returns its tree in words, and the others the result so far."""
    stage = next((s for s in plan(settings) if s.name == name), None)
    stop = stop or Event()
    if stage is None:
        if settings.model:
            cause = "model"
        else:
            cause = "tpsr.alone=true" if settings.tpsr.alone else f"{STAGES[name].keys[0]}=off"
        raise UsageError(f"{cause} leaves the stage {name} out of this run.")
    free = free_keys(name, RunFolder(folder))
    with _opened(data, settings, folder, observer, stop, free) as run:
        run.says_structure = stage is not SIMPLIFY  # which returns it
        with _scheduled(run, stop) as schedule:
            if stage is SIMPLIFY:
                schedule.simplify()
                run.checkpoint()
                if name not in run.ledger:
                    _require_time(run, schedule, stage, stop)
                return run.structure
            if stage is COMBINE:
                schedule.combine()
            else:
                if settings.budget.evaluations is None:
                    stage = replace(stage, share=max(stage.share, _SHARE_BY_ITSELF))
                before = run.ledger.get(name, Spending()).evaluations
                schedule.staged([stage])
                if run.ledger.get(name, Spending()).evaluations == before:
                    _require_time(run, schedule, stage, stop)
        return _conclude(run, stop, [stage])


def _require_time(run: Run, schedule: Schedule, stage: Stage, stop: Event) -> None:
    """Fail if the budget is why the stage has done nothing."""
    keys = [f"budget.{key}" for key, left in schedule.left(stage)._asdict().items() if left <= 0]
    if keys and not run.board.root.exact and not stop.is_set():
        raise UsageError(
            f"The stage {stage.name} got no time. The run has used {run.clock.seconds:.1f} s and "
            f"{run.evaluations:,} evaluations, and the budget covers all of its commands. "
            f"Raise {' and '.join(keys)}."
        )


@contextmanager
def _opened(
    data: Table | Series,
    settings: Settings,
    folder: Path | None,
    observer: Observer | None,
    stop: Event,
    free: tuple[str, ...] = (),
) -> Iterator[Run]:
    clock = Clock()
    observer = observer or Observer()
    kind = kind_of_run(settings)
    # Mistakes in these show before any time is spent or any folder made.
    settings.aif.check()
    settings.lspt.check()
    settings.tpsr.check()
    read_catalogue(settings.catalogue)
    clock.excuse(prepare_kernels(kind.kernels, observer.say))
    with one_blas_thread(), ExitStack() as stack:
        analysis = kind.analysis(data, settings)
        check_quantities(settings.derive, analysis.variables)
        run = Run(analysis, settings, observer, clock)
        if folder is not None:
            files = [stage.artifact for stage in EVERY_STAGE]
            claim = RunFolder(folder).claim(
                data, analysis.split, settings, free=free, artifacts=files
            )
            run.attach(stack.enter_context(claim))
        analysis.introduce(run)
        if run.ledger:
            run.say(f"Resuming after {clock.seconds:.1f} s and {run.evaluations:,} evaluations.")
        analysis.begin(run, stop)
        yield run


@contextmanager
def _scheduled(run: Run, stop: Event, strict: bool = False) -> Iterator[Schedule]:
    scheduling = scheduler_settings(run.settings, strict)
    run.completed = None
    with open_pool(run.settings, scheduling, run.clock, run.say, stop) as pool:
        scheduler = Scheduler(run.board, pool, scheduling, run.clock, stop, run)
        yield Schedule(run, scheduler)
        run.log(scheduler.load.summary())


def _for_finishing(run: Run, stop: Event) -> Budget:
    """For fitting the rivals to their last digits, which with many groups may take long."""
    if stop.is_set():
        return Budget(_FINISHING_SECONDS)
    seconds = run.settings.budget.seconds
    left = None if seconds is None else max(seconds - run.clock.seconds, _FINISHING_SECONDS)
    return Budget(left, stop=stop)


def _conclude(run: Run, stop: Event, stages: list[Stage]) -> Result:
    run.checkpoint()
    # These notes are not among the run's own, since a resumed run may have another answer.
    conclusion = conclude(run.analysis, _for_finishing(run, stop), stop.is_set())
    rivals, notes = conclusion.rivals, conclusion.notes
    skipped = [stage.name for stage in stages if stage.name not in {*run.ledger, COMBINE.name}]
    if skipped and not run.board.root.exact and (stop.is_set() or run.cut_short):
        cause = "The run was stopped" if stop.is_set() else "The budget ended"
        notes.append(f"{cause} before these stages had a turn: {', '.join(skipped)}.")
    if rivals[0].exact:
        status = "exact"
    elif stop.is_set():
        status = "interrupted"
    else:
        status = "budget" if run.cut_short else "finished"
    result = Result(
        status=status,
        variables=run.analysis.variables,
        rivals=rivals,
        front=conclusion.front,
        stages={s.name: asdict(run.ledger[s.name]) for s in EVERY_STAGE if s.name in run.ledger},
        seconds=run.clock.seconds,
        notes=(*run.notes, *notes),
        structure=tuple(run.structure),
        held_out=run.analysis.held_out,
        context=run.analysis.context,
        unlisted=conclusion.unlisted,
        evidence=conclusion.evidence,
        differences=conclusion.differences,
    )
    result = completed(result, run.analysis.data, run.settings.derive, run.settings.catalogue)
    result = replace(result, seconds=run.clock.seconds)
    for note in result.notes:
        if note not in run.notes:
            run.say(note)
    if run.folder is not None:
        try:
            run.folder.write_result(result)
        except OSError as error:
            raise NotSaved(str(error), result) from error
    answer = result.variables.text(result.best.model)
    run.log(f"Ended after {result.seconds:.2f} s ({result.status}): {answer}")
    return result
