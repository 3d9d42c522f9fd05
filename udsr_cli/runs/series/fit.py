"""Fitting given differential equations: the user's in `udsr fit`, or a stored result's again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.series_reading import MAX_STATES, select_series
from udsr_cli.data.settings import as_list
from udsr_cli.data.symbols import symbols_for
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.hidden import Optimum, hidden_optima, refitted
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.matching import matched_starts
from udsr_cli.dynamics.multistart import FitJudge, best_fit
from udsr_cli.dynamics.notation import split_equations
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.engine.host import generator
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.fitting.budget import Budget
from udsr_cli.models.curve import MAX_PARAMETERS
from udsr_cli.models.template import Template
from udsr_cli.proposers.weak_form.search import polynomial_system
from udsr_cli.proposers.weak_form.starting import weak_form_starts
from udsr_cli.runs.fitted import Fitted
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.pools import one_blas_thread
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.series.describing import describe_system, system_remarks
from udsr_cli.runs.series.hidden_remarks import open_states, other_solutions, which_are_hidden
from udsr_cli.runs.series.keys import check_keys
from udsr_cli.runs.series.posing import grid_of, outline_of
from udsr_cli.runs.series.variables import SeriesVariables
from udsr_cli.runs.settings import FitSettings, Settings


@np.errstate(all="ignore")
def fit_system(columns: list[Column], notes: list[str], text: str, settings: FitSettings) -> Fitted:
    check_keys(settings)
    series, settings = _read(columns, notes, text, settings)
    outline = outline_of(text, settings.stored, series)
    for template in outline.templates:
        if template and template.holes:
            raise UsageError(
                f"{template.holes[0]!r} is not a known function. To have it found, give these "
                "equations to `udsr solve` as template=."
            )
    system = outline.first()
    grid = grid_of(series, settings.fitted_loss, system.formulas)
    names = system.joint.names
    start = settings.checked_start(names)
    if len(names) > (most := min(MAX_PARAMETERS, grid.count - grid.fitted_starts)):
        raise UsageError(f"The system has {len(names)} parameters, and this series allows {most}.")
    with one_blas_thread():
        rng = generator(settings.seed, "fit")
        whole = grid_of(series, grid.loss, system.formulas, whole=True)
        find_optima = _with_hidden if series.hidden else _all_measured
        optima = find_optima(system, grid, whole, rng, start)
        if not optima or (answer := describe_system(*optima[0], series, outline)) is None:
            reason = (
                f"The system {text!r} blows up or is undefined for all the values that "
                "were tried. Check its signs, roots and divisions, or give values: start={k: 1.5}."
            )
            raise UsageError(" ".join([reason, *series.notes]) if series.hidden else reason)
        fit, judge = optima[0]
        notes = list(system_remarks(fit, answer, judge))
        notes += [*open_states(optima[0], answer, series), *other_solutions(optima, answer)]
    return Fitted(series, (), settings, SeriesVariables.of(series), answer, notes)


@np.errstate(all="ignore")
def assess_stored(folder: RunFolder, settings: Settings, stored: ReportedFit) -> ReportedFit | None:
    """The stored system, fitted again on the folder's rows from its own values."""
    series = folder.read_data()
    system = stored.model
    assert isinstance(system, System)
    grid = grid_of(series, settings.loss, system.formulas, whole=True)
    judge = FitJudge(grid, system, generator(settings.seed, "fit"))
    fit = best_fit(judge, [system])
    blank = Outline((None,) * grid.equations, grid.n_inputs)
    return describe_system(fit, judge, series, blank) if fit else None


def _all_measured(
    system: System, grid: Grid, whole: Grid, rng: np.random.Generator, given: dict[str, float]
) -> list[Optimum]:
    """The best fit to the `whole` series, if there is one. `grid` may be a sample of it."""
    judge = FitJudge(grid, system, rng)
    fit = best_fit(judge, _starts(grid, system, rng, given))
    if fit is not None and not np.array_equal(whole.times, grid.times):
        judge = FitJudge(whole, system, rng)
        fit = best_fit(judge, [fit.model])
    return [Optimum(fit, judge)] if fit else []


def _with_hidden(
    system: System, grid: Grid, whole: Grid, rng: np.random.Generator, given: dict[str, float]
) -> list[Optimum]:
    """Likewise, and then the other optima that were found."""
    optima = hidden_optima(system, grid, rng, given)
    return optima if np.array_equal(whole.times, grid.times) else refitted(optima, whole, rng)


def _starts(
    grid: Grid, system: System, rng: np.random.Generator, given: dict[str, float]
) -> Iterator[System]:
    """Starting values, from gradient matching and from the weak form in turn.

    The first bears any scale. The second bears more noise, and finds frequencies.
    """
    matched = matched_starts(system, grid, rng, given)
    yield next(matched)
    judge = SystemJudge(grid)
    weak = weak_form_starts(judge, system, polynomial_system(grid, Budget()), rng, given)
    for pair in zip_longest(weak, matched):
        yield from filter(None, pair)


def _read(
    columns: list[Column], notes: list[str], text: str, settings: FitSettings
) -> tuple[Series, FitSettings]:
    """The series that the equations call for, and the settings with its states and drives.

    The states have an equation, and the drives are the other columns that those name.
    """
    if settings.states is not None or settings.inputs is not None:
        raise UsageError("fit takes its states and inputs from the equations, so leave those out.")
    sides, order = split_equations(text)
    if settings.order > order:
        raise UsageError("order=2 needs equations of second order, as in x'' = -k*x - c*x'.")
    headers = [column.header for column in columns if column.header]
    symbols = dict(zip(symbols_for(headers), headers, strict=True))
    hidden = [name for name in sides if name not in symbols]
    for name in hidden:
        if (symbol := symbols_for([name])[0]) != name:
            raise UsageError(f"{name!r} is reserved, so write that state as {symbol}.")
    if len(sides) > MAX_STATES:
        raise UsageError(f"A system has up to {MAX_STATES} states, and this one has {len(sides)}.")
    definitions = read_definitions(settings.define)
    rates = (Template.parse(side.replace("'", ""), (), definitions) for side in sides.values())
    used = {name for rate in rates for name in rate.names}
    drives = [
        header
        for symbol, header in symbols.items()
        if symbol in used - sides.keys() and settings.time not in (symbol, header)
    ]
    if hidden:
        taken = {*sides, *used, settings.time, *as_list(settings.group)}
        unused = [
            symbol for symbol, header in symbols.items() if taken.isdisjoint((symbol, header))
        ]
        notes.append(which_are_hidden(hidden, unused))
    if len(hidden) == len(sides):
        raise UsageError(f"No state is measured: the columns are {', '.join(symbols)}. {notes[-1]}")
    states = [symbols.get(name, name) for name in sides]
    settings = replace(settings, states=states, inputs=drives or None, order=order)
    return select_series(columns, notes, settings, hidden), settings
