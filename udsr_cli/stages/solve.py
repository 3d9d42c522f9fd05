"""Running the graph, whole or a stage at a time. Both ways run the same steps.

Each stage has a fixed share of the budget and its own random streams, and the first glance at the
undivided problem shares nothing with `simplify`. So under an evaluation budget the stages, run one
by one, give the front that `solve` gives.
"""

import gc
import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event

from threadpoolctl import threadpool_limits

from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.required import idle_inputs
from udsr_cli.proposers.catalogue.search import consult
from udsr_cli.proposers.simplify.recursion import simplify
from udsr_cli.proposers.simplify.shortening import shorten
from udsr_cli.proposers.simplify.units import parse_units
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.stages.folder import RESULT, RunFolder
from udsr_cli.stages.graph import CATALOGUE, COMBINE, SIMPLIFY, STAGES, Stage, plan
from udsr_cli.stages.guesses import offer_guesses, parse_guess
from udsr_cli.stages.portfolio import Portfolio, pass_up
from udsr_cli.stages.progress import Observer
from udsr_cli.stages.result import NotSaved, Result
from udsr_cli.stages.run import Run, Spending, generator
from udsr_cli.stages.scoring import conclude
from udsr_cli.stages.settings import Settings

# What ranking, scoring and writing take: once, to load SymPy, and for each row of the table.
_SCORING_SECONDS, _SYMPY_SECONDS, _ROW_SECONDS = 0.4, 0.4, 1.5e-6
# The most time that the last combining and shortening may take of a long budget.
_LAST_COMBINE_SECONDS = 1.0
# A search that the user runs by itself may take this share of a time budget, or its own if more.
_SHARE_BY_ITSELF = 0.5


def solve(
    table: Table,
    settings: Settings,
    folder: Path | None = None,
    *,
    stop: Event | None = None,
    observer: Observer | None = None,
) -> Result:
    """Run the whole graph. With a folder it keeps checkpoints there, and goes on from them."""
    with _sitting(table, settings, folder, stop, observer) as run:
        if run.folder and run.folder.has(RESULT) and run.completed == asdict(settings.budget):
            run.say("This run is over. A larger budget would take it further.")
            return run.folder.read_result()
        run.completed = None
        stages = plan(settings)
        portfolios = {stage.name: _portfolio(run, stage) for stage in stages if stage.search}
        for portfolio in portfolios.values():
            _glance(portfolio)
        _consult(run)
        if SIMPLIFY in stages:
            _simplify(run)
        for portfolio in portfolios.values():
            _search(portfolio)
        _combine(run)
        result = _conclude(run)
        if result.status != "interrupted":
            run.completed = asdict(settings.budget)
            run.checkpoint()
    if any(portfolio.searches for stage, portfolio in portfolios.items() if stage != "linear"):
        # The searches refer to themselves, and Python counts objects, not their arrays. Left to
        # it, several runs' arrays pile up, and the allocator never gives that room back.
        del run, portfolios, portfolio
        gc.collect()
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
    stage = next((stage for stage in plan(settings) if stage.name == name), None)
    if stage is None:
        cause = "tpsr.alone=true" if settings.tpsr.alone else f"{STAGES[name].keys[0]}=off"
        raise UsageError(f"{cause} leaves the stage {name} out of this run.")
    if stage.search and settings.budget.evaluations is None:
        stage = replace(stage, share=max(stage.share, _SHARE_BY_ITSELF))
    # Until a stage or a later one has run, nothing depends on its keys.
    later = list(STAGES.values())[list(STAGES).index(name) :]
    begun = any(RunFolder(folder).has(other.artifact) for other in later)
    with _sitting(table, settings, folder, stop, observer, () if begun else stage.keys) as run:
        run.completed = None
        if stage is SIMPLIFY:
            _simplify(run)
            run.checkpoint()
            return _structure(run)
        if stage is COMBINE:
            _combine(run)
        else:
            portfolio = _portfolio(run, stage)
            _glance(portfolio)
            if stage.name == next(each.name for each in plan(settings) if each.search):
                _consult(run)
            if settings.units:  # which allow no search of the undivided problem
                _simplify(run)
            _search(portfolio)
        return _conclude(run)


@contextmanager
def _sitting(
    table: Table,
    settings: Settings,
    folder: Path | None,
    stop: Event | None,
    observer: Observer | None,
    free: tuple[str, ...] = (),
) -> Iterator[Run]:
    start, observer = time.monotonic(), observer or Observer()
    # Mistakes in these show before any time is spent or any folder made.
    units = parse_units(settings.units, table.headers, table.symbols, table.target)
    for name in settings.require:
        if units and name in table.names and not units.allows(table.names[name]):
            raise UsageError(f"require names {name!r}, but with these units no formula holds it.")
    settings.lspt.check()
    settings.tpsr.check()
    for guess in settings.guesses:
        parse_guess(guess, table)
    start += prepare_kernels("fit", observer.say)
    # Threads go to the search. BLAS would gain little on these sizes, and round differently.
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be held)

    with threadpool_limits(1), ExitStack() as stack:
        run = Run(table, settings, observer, stop, start)
        if folder is not None:
            claim = RunFolder(folder).claim(table, settings, run.split, free=free)
            run.attach(stack.enter_context(claim))
        inputs = ", ".join(table.headers[:12]) + ", ..." * (len(table.headers) > 12)
        run.say(f"Target: {table.target}. Inputs: {inputs}. {len(table.y):,} rows.")
        for note in table.notes:
            run.say(note)
        if run.ledger:
            run.say(f"Resuming after {run.seconds:.1f} s and {run.evaluations:,} evaluations.")
        run.guesses = offer_guesses(run)
        yield run


def _portfolio(run: Run, stage: Stage) -> Portfolio:
    portfolio = Portfolio(stage, run)
    if not run.root.exact:
        if run.folder and run.folder.has(stage.artifact):
            run.prepare(stage)
        portfolio.restore()
    return portfolio


def _glance(portfolio: Portfolio) -> None:
    """A first turn on the undivided problem, so that an easy law waits for nothing else."""
    run, stage = portfolio.run, portfolio.stage
    allowance = run.allowance(stage, portfolio.used, _kept_seconds(run))
    barred = run.settings.units or run.root.exact or allowance.exhausted
    if stage.glances and not portfolio.standings and not barred:
        portfolio.turn(0, 1.0, allowance)


def _consult(run: Run) -> None:
    if CATALOGUE.enabled(run.settings) and CATALOGUE.name not in run.ledger and not run.root.exact:
        allowance = run.allowance(CATALOGUE, Spending(), _kept_seconds(run))
        with run.working(CATALOGUE, allowance):
            consult(
                run.root, run.catalogue, generator(run.settings.seed, CATALOGUE.name), allowance
            )


def _simplify(run: Run) -> None:
    table, settings = run.table, run.settings
    allowance = run.allowance(SIMPLIFY, Spending(), _kept_seconds(run))
    if run.simplified or run.root.exact or (allowance.exhausted and not settings.units):
        return
    with run.working(SIMPLIFY, allowance):
        units = parse_units(settings.units, table.headers, table.symbols, table.target)
        rng = generator(settings.seed, SIMPLIFY.name)
        tree = simplify(run.problem, run.limits, settings.aif, rng, allowance, units)
    if run.stop.is_set():
        return  # half a tree would stay the run's tree for good
    run.divide(tree)
    run.unsaved[SIMPLIFY.artifact] = tree
    for line in _structure(run):
        run.say(line)
    pass_up(run, allowance)
    run.checkpoint()


def _search(portfolio: Portfolio) -> None:
    run, stage = portfolio.run, portfolio.stage
    if portfolio.next_node() is not None:
        run.prepare(stage)
    for front in run.fronts:
        front.forget()
    run.cut_short = portfolio.search(run.allowance(stage, portfolio.used, _kept_seconds(run)))
    if run.unsaved:
        run.checkpoint()


def _combine(run: Run) -> None:
    import sympy  # noqa: F401  (scoring needs it anyway, and loading it would use up the allowance)

    total = run.settings.budget
    seconds = evaluations = None
    if total.seconds is not None:
        seconds = min(total.seconds - run.seconds - _scoring_seconds(run), _LAST_COMBINE_SECONDS)
    if total.evaluations is not None:
        evaluations = math.ceil(COMBINE.share * total.evaluations)
    allowance = Budget(seconds, evaluations, run.stop)
    if not run.root.exact:
        pass_up(run, allowance)
    with run.working(COMBINE, allowance):
        if not allowance.exhausted:
            shorten(run.root, allowance)


def _conclude(run: Run) -> Result:
    run.checkpoint()
    table, settings = run.table, run.settings
    inputs = set(range(run.problem.n_inputs))
    has_unit = any(s.test == "units" and s.template.variables & inputs for s in run.tree.splits)
    front, chosen, rivals, exact, remarks = conclude(
        run.root, table, run.split, settings, run.catalogue, has_unit
    )
    if run.root.exact and not exact:
        run.warn("A formula fitted the rows searched exactly, but not the whole table.")
    idle = idle_inputs(front[chosen].formula, run.limits.required, run.problem)
    # Not among the run's own notes, since a later sitting may find a use for the input.
    own_notes = [f"{table.headers[i]} is required, but adds nothing to the fit." for i in idle]
    own_notes += remarks
    for note in own_notes:
        run.say(note)
    unfinished = "interrupted" if run.stop.is_set() else "budget" if run.cut_short else "finished"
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
        seconds=run.seconds,
        notes=(*run.notes, *own_notes),
        structure=tuple(_structure(run)),
    )
    if run.folder is not None:
        try:
            run.folder.write_result(result)
        except OSError as error:
            raise NotSaved(str(error), result) from error
    run.log(f"Ended after {result.seconds:.2f} s ({result.status}): {result.expression}")
    return result


def _structure(run: Run) -> list[str]:
    return run.tree.describe(run.table.symbols, run.table.target) if run.simplified else []


def _scoring_seconds(run: Run) -> float:
    loading = 0 if "sympy" in sys.modules else _SYMPY_SECONDS
    needed = _SCORING_SECONDS + loading + _ROW_SECONDS * len(run.table.y)
    return min(needed, 0.3 * (run.settings.budget.seconds or 0))


def _kept_seconds(run: Run) -> float:
    """What the searches must leave of the time budget."""
    last_combine = COMBINE.share * (run.settings.budget.seconds or 0)
    return _scoring_seconds(run) + min(last_combine, _LAST_COMBINE_SECONDS)
