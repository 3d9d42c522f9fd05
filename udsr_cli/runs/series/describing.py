"""Turning a fitted system into a `ReportedFit`, with names, R² and notes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.drives import is_setting
from udsr_cli.dynamics.estimates import with_starts
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.expression.printing import to_numpy_text
from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import named
from udsr_cli.runs.goodness import aicc, r2, rms
from udsr_cli.runs.remarks import at_bounds, undetermined
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.variables import FEWEST_DIGITS


def describe_system(
    fit: SystemFit, judge: SystemJudge, series: Series, outline: Outline
) -> ReportedFit | None:
    """The `judge` is the one that made the fit. None if the system blows up on the series."""
    grid, symbols = judge.grid, series.symbols
    if (free := judge.free_path(fit)) is None or (whole := with_starts(fit, judge)) is None:
        return None
    # Without process noise the fitted path is a solution, and holds under chaos.
    path = free if fit.has_process_noise else fit.point.path
    observed = grid.observed if grid.absent is None else np.where(grid.absent, 0, grid.observed)
    pairs = {
        i: (observed[seen, i], path[seen, i]) if seen.any() else (grid.rough[:, i], path[:, i])
        for i, seen in enumerate(np.isfinite(observed).T)
        if i in grid.measured
    }
    misses = np.concatenate([y - f for y, f in pairs.values()])
    centred = np.concatenate([y - y.mean() for y, _ in pairs.values()])
    first_times = series.times[[each.start for each in series.stretches]]
    if not np.array_equal(grid.times[grid.first], first_times):
        whole = _with_measured_starts(whole, series)
    held = tuple(
        k
        for k, drive in enumerate(series.drives.T)
        if all(is_setting(series.times[each], drive[each]) for each in series.stretches)
    )
    system = replace(whole.model, equations=_named(fit.model, symbols).equations, held=held)
    holes: dict[str, str] = {}
    for template, curve in zip(outline.templates, system.equations, strict=True):
        if template and curve.holes:
            holes |= template.fillings(curve, symbols)
    curves = tuple(_merged_by_name(curve) for curve in system.equations)
    # The starts are integrated out of the likelihood, unless states are hidden. Each measured state
    # has one noise.
    fitted = system.joint.count + len(grid.measured) + (grid.fitted_starts if series.hidden else 0)
    return ReportedFit.of(
        whole,
        model=replace(system, equations=curves),
        expression=to_numpy_text(curves[0].formula, symbols),
        form=curves[0].form(symbols),
        holes=holes,
        aicc=aicc(2 * fit.nll + grid.count * math.log(math.tau), fitted, grid.count),
        digits=max(FEWEST_DIGITS, min(round(-math.log10(fit.error)), 7)),
        train_r2=r2(centred, centred - misses),
        r2=r2(centred, centred - misses),
        rmse=rms(misses),
        r2_by_output=tuple(r2(*pairs[i]) if i in pairs else math.nan for i in range(len(curves))),
    )


def system_remarks(fit: SystemFit, answer: ReportedFit, judge: SystemJudge) -> Iterator[str]:
    """Notes on a fit that `answer` describes."""
    yield from at_bounds(answer.parameters)
    free = judge.free_path(fit)
    if fit.has_process_noise and not fit.leaves_noise:
        cause = "something else acts on them, or a term is missing"
        if fit.model.joint.at_bounds.any():
            cause = "the bounds may hold the fit back"
        yield (
            f"The states drift from the equations: {cause}. So the constants fit each step, and "
            "R² is of one path from the first time."
        )
    elif free is not None and (np.abs(free - fit.point.path) > judge.grid.scales / 2).any():
        yield (
            "The system is chaotic or unstable. A path from one start leaves the data in the end, "
            "so R² is of the fitted path."
        )
    if fit.share < 1 and not fit.leaves_noise:
        yield "The residuals hold a pattern. The standard errors allow for it."
    yield from undetermined(answer.parameters)


def _with_measured_starts(fit: SystemFit, series: Series) -> SystemFit:
    """For a fit to a sample that lacks some first rows. The starts are then as measured."""
    grid = Grid.of(series, [np.arange(each.start, each.start + 2) for each in series.stretches])
    count = len(fit.covariance.root)
    root = fit.covariance.root
    roots = np.zeros((len(series.stretches), count + grid.width, count + grid.width))
    roots[:, :count, :count] = root
    errors = np.sqrt(fit.point.variances.uncertainty(grid)[grid.first])
    if grid.known is not None:
        errors[grid.known[grid.first]] = 0
    roots[:, count:, count:] = errors[:, None] * np.eye(grid.width)
    model = replace(fit.model, starts=grid.rough[grid.first])
    return replace(fit, model=model, covariance=fit.covariance._replace(group_roots=roots))


def _named(system: System, symbols: tuple[str, ...]) -> System:
    given = system.joint.names
    by_role = named(replace(system.joint, names=()), [*symbols, *given]).names
    return system.with_names([own or name for own, name in zip(given, by_role, strict=True)])


def _merged_by_name(curve: Curve) -> Curve:
    """With one parameter for each distinct name."""
    names = tuple(dict.fromkeys(curve.names))
    places = [0, *(names.index(name) + 1 for name in curve.names)]
    slots = tuple(places[slot] if slot >= 0 else -places[-slot] for slot in curve.slots)
    bounds = tuple(dict(zip(curve.names, curve.bounds, strict=False)).values())
    return Curve(curve.formula, slots, names, bounds=bounds)
