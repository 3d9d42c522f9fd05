"""From the fits of a search to the answer, its rivals and the front."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid, sample_rows
from udsr_cli.dynamics.judge import SystemFit, SystemJudge
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.printing import to_numpy_text
from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import named
from udsr_cli.runs.describing import holes_of, parameters_of
from udsr_cli.runs.remarks import undetermined
from udsr_cli.runs.result import NoFormula, Rival
from udsr_cli.runs.scoring import FEWEST_DIGITS, r2, rms
from udsr_cli.runs.series.result import Equation, SystemMember, Timing
from udsr_cli.selection.front import GUESS

# A search sees a sample of this many measurements, and the last fit one of that many.
_SEARCHED, _FITTED = 3000, 200_000
_LISTED, _FEWEST, _HOPELESS = 10, 5, 25.0
_SAME_PATH = 0.05  # in units of the noise
_ROUNDING = 1e-6


class Conclusion(NamedTuple):
    front: tuple[SystemMember, ...]
    chosen: int
    rivals: tuple[Rival, ...]
    exact: bool
    notes: list[str]


def grid_of(series: Series, loss: str, whole: bool = False) -> Grid:
    most = (_FITTED if whole else _SEARCHED) // len(series.states)
    return Grid.of(series, sample_rows(series, most), "mixed" if loss == "auto" else loss)


def timing_of(series: Series) -> Timing:
    first_times = [float(series.times[each.start]) for each in series.stretches]
    names = list(series.states), list(series.inputs), series.group, list(series.labels)
    return Timing(series.time, series.order, *names, first_times, series.calendar)


@np.errstate(all="ignore")
def conclude(
    series: Series, judge: SystemJudge, outline: Outline, fits: list[SystemFit], refit: bool = True
) -> Conclusion:
    """`fits` are ranked. Once the judge is late, few rivals are kept, and as they were fitted.

    With `refit`, the others are first fitted to the last digit.
    """
    last = _LastFit(series, judge)
    leader = min(fits, key=lambda fit: fit.score)
    done: list[tuple[SystemFit, Floats, float]] = []
    for fit, nats in _distinct(fits, leader, judge):
        is_close = not done or (len(done) < _LISTED and nats < done[0][2] + _HOPELESS)
        is_new = fit.found_by == GUESS and all(fit.system.guess != f.system.guess for f, *_ in done)
        if (
            is_new
            or not done
            or (is_close and (not judge.is_late() or (len(done) < _FEWEST and not last.is_longer)))
        ):
            final = last(fit, refit=refit and (not done or not judge.is_late()))
            if final and (path := last.path(final)) is not None:
                done.append((final, path, nats))
    if not done:
        raise NoFormula("No system that was found can be integrated over the series.")
    if last.is_longer:
        leader = min((fit for fit, *_ in done), key=lambda fit: fit.score)
        done = sorted(((f, p, f.behind(leader)) for f, p, _ in done), key=lambda each: each[2])
    done = _behind_limits(_without_repeats(done, last.judge.grid))
    answer = done[0][0]
    odds = np.exp(done[0][2] - np.array([nats for *_, nats in done]))
    rivals = tuple(
        _rival(fit, path, float(probability), series, last.judge.grid, outline)
        for (fit, path, _), probability in zip(done, odds / odds.sum(), strict=True)
    )
    chosen = rivals[0].member
    assert isinstance(chosen, SystemMember)
    smaller: list[SystemMember] = []
    for fit in sorted(fits, key=lambda each: (each.size, each.error)):
        is_better = chosen.error < fit.error < (smaller[-1].error if smaller else math.inf)
        is_wanted = (
            is_better and fit.size < chosen.size and (not judge.is_late() or len(smaller) < _FEWEST)
        )
        if is_wanted and (path := _path(judge, fit)) is not None:
            smaller.append(_member(fit, path, series, judge.grid))
    notes = list(_remarks(answer, last.judge, chosen))
    return Conclusion((*smaller, chosen), len(smaller), rivals, answer.exact, notes)


class _LastFit:
    """To the last digit, and on all of a series of which the search saw a sample."""

    def __init__(self, series: Series, judge: SystemJudge) -> None:
        whole = grid_of(series, judge.grid.loss, whole=True)
        self.is_longer = not np.array_equal(whole.times, judge.grid.times)
        self.judge = SystemJudge(whole, judge.steps) if self.is_longer else judge
        self._near: SystemFit | None = None

    def __call__(self, fit: SystemFit, refit: bool) -> SystemFit | None:
        if not self.is_longer:
            again = refit and self.judge.fit(fit.system, fit, fit.found_by, effort=3)
            return again if again and again.plain_score < fit.plain_score + 1 else fit
        if self._near is not None:
            return self.judge.fit(fit.system, self._near, fit.found_by)
        rough = replace(fit, point=fit.point._replace(path=self.judge.grid.rough))
        self._near = self.judge.fit(fit.system, rough, fit.found_by, drifts=True)
        return self._near

    def path(self, fit: SystemFit) -> Floats | None:
        return _path(self.judge, fit)


def _path(judge: SystemJudge, fit: SystemFit) -> Floats | None:
    """None if it blows up. Without drift the fitted path is a solution, and holds under chaos."""
    free = judge.free_path(fit)
    return free if free is None or fit.drifts else fit.point.path


def _distinct(
    fits: list[SystemFit], leader: SystemFit, judge: SystemJudge
) -> list[tuple[SystemFit, float]]:
    """Systems with the same terms differ only in which constants are held, and count as one."""
    best: dict[Hashable, tuple[SystemFit, float]] = {}
    for fit in fits:
        key = judge.prior.skeleton(fit.system)
        first, nats = best.get(key, (fit, math.inf))
        best[key] = first, -float(np.logaddexp(-nats, -fit.behind(leader)))
    return sorted(best.values(), key=lambda each: each[1])


def _without_repeats(
    done: list[tuple[SystemFit, Floats, float]], grid: Grid
) -> list[tuple[SystemFit, Floats, float]]:
    """Of two spellings of one system, the user's is shown. They agree off the path too."""
    path = done[0][0].point.path
    X = grid.inputs(
        np.vstack([path[1:], path[:1]])
        * (1 + 0.1 * np.sin(np.arange(path.size)).reshape(path.shape))
    )
    kept: list[tuple[SystemFit, Floats, float]] = []
    curves: list[Floats] = []
    for fit, path, nats in done:
        curve = np.nan_to_num([formula.evaluate(X) for formula in fit.system.formulas])
        share = max(_SAME_PATH * done[0][0].error / math.sqrt(len(X)), _ROUNDING)
        reach = share * np.abs(curve).mean(axis=1)
        same = [k for k, c in enumerate(curves) if (np.abs(curve - c).mean(axis=1) <= reach).all()]
        twin = kept[same[0]][0] if same else None
        if (
            twin is None
            or twin.found_by == fit.found_by == GUESS
            or twin.gives_way_to(fit)
            or (fit.found_by == GUESS and fit.gives_way_to(twin))
        ):
            kept.append((fit, path, nats))
            curves.append(curve)
        elif fit.found_by == GUESS:
            kept[same[0]] = fit, path, kept[same[0]][2]
    return kept


def _behind_limits(
    done: list[tuple[SystemFit, Floats, float]],
) -> list[tuple[SystemFit, Floats, float]]:
    """A degenerate system ranks behind its limit, however cheap its own form is."""
    ranked: list[tuple[SystemFit, Floats, float]] = []
    for fit, path, nats in sorted(done, key=lambda each: each[0].system.joint.count):
        limits = [theirs for other, _, theirs in ranked if fit.gives_way_to(other)]
        ranked.append((fit, path, max(nats, min(limits) + 1) if limits else nats))
    return sorted(ranked, key=lambda each: each[2])


def _named(system: System, symbols: tuple[str, ...]) -> System:
    given = system.joint.names
    by_role = named(replace(system.joint, names=()), [*symbols, *given]).names
    return system.with_names([own or name for own, name in zip(given, by_role, strict=True)])


def _slots_by_name(model: Curve) -> tuple[int, ...]:
    """Counted among its distinct names."""
    names = list(dict.fromkeys(model.names))
    places = [0, *(names.index(name) + 1 for name in model.names)]
    return tuple(places[slot] if slot >= 0 else -places[-slot] for slot in model.slots)


def _standard_errors(fit: SystemFit) -> Floats:
    """Allowing for serial correlation. A constant at a bound has none, and is held there."""
    errors, is_held = fit.deviations, (fit.system.joint.values == fit.system.joint.box).any(axis=0)
    if is_held.any():
        scales = np.sqrt(np.diag(fit.covariance)) + 1e-300
        with_held = (fit.covariance / scales / scales[:, None])[is_held]
        explained = with_held * (np.linalg.pinv(with_held[:, is_held]) @ with_held)
        errors = np.where(is_held, np.inf, errors * np.sqrt(np.abs(1 - explained.sum(axis=0))))
    return errors / math.sqrt(fit.share)


def _member(fit: SystemFit, path: Floats, series: Series, grid: Grid) -> SystemMember:
    system, symbols = _named(fit.system, series.symbols), series.symbols
    parameters = parameters_of(system.joint.names, system.joint.values, _standard_errors(fit))
    observed = grid.observed if grid.absent is None else np.where(grid.absent, 0, grid.observed)
    pairs = [
        (observed[seen, i], path[seen, i]) if seen.any() else (grid.rough[:, i], path[:, i])
        for i, seen in enumerate(np.isfinite(observed).T[: grid.equations])
    ]
    equations = {
        state: Equation(
            model.formula,
            to_numpy_text(model.formula, symbols),
            model.form(symbols),
            {name: parameters[name] for name in model.names},
            r2(*pair),
            _slots_by_name(model),
        )
        for state, model, pair in zip(series.states, system.equations, pairs, strict=True)
    }
    misses = np.concatenate([y - f for y, f in pairs])
    centred = np.concatenate([y - y.mean() for y, _ in pairs])
    score, first = r2(centred, centred - misses), next(iter(equations.values()))
    starts = fit.point.path[grid.first]
    if grid.times[grid.first].tolist() != timing_of(series).first_times:  # of a sample
        whole = Grid.of(series, [np.arange(s.start, s.start + 2) for s in series.stretches])
        starts = whole.rough[whole.first]
    return SystemMember(
        *(first.formula, first.expression, fit.size, fit.error, score, None, score, rms(misses)),
        digits=max(FEWEST_DIGITS, min(round(-math.log10(fit.error)), 7)),
        found_by=fit.found_by,
        equations=equations,
        order=series.order,
        starts=starts.tolist(),
    )


def _rival(
    fit: SystemFit, path: Floats, probability: float, series: Series, grid: Grid, outline: Outline
) -> Rival:
    member, variances = _member(fit, path, series, grid), fit.point.variances
    absolute, relative, drift = np.sqrt(variances).tolist()
    count = len(series.states)
    states: dict[str, Any] = {
        state: {"absolute": absolute[i], "relative": relative[i], "drift": drift[i - count]}
        for i, state in enumerate(series.states)
    }
    scale = math.sqrt(variances.noise(grid)[:, 0].mean())
    noise = {"model": grid.loss, "scale": scale, "states": states}
    form = next(iter(member.equations.values())).form
    holes: dict[str, str] = {}
    for template, model in zip(
        outline.templates, _named(fit.system, series.symbols).equations, strict=True
    ):
        if template and model.holes:
            holes |= holes_of(template, model, series.symbols)
    return Rival(
        member, form, member.parameters, probability, noise=noise, meanings={}, holes=holes or None
    )


def _remarks(fit: SystemFit, judge: SystemJudge, member: SystemMember) -> Iterator[str]:
    grid, joint = judge.grid, fit.system.joint
    for side, ends in zip(("lower", "upper"), joint.box, strict=True):
        for k in np.flatnonzero(joint.values == ends):
            yield (
                f"{joint.names[k]} sits at its {side} bound, {ends[k]:g}. "
                "It has no standard error there, and the others are for it held so."
            )
    if fit.drifts and not fit.leaves_noise:
        cause = "something else acts on them, or a term is missing"
        if (joint.values == joint.box).any():
            cause = "the bounds may hold the fit back"
        yield (
            f"The states drift from the equations: {cause}. So the constants fit each step, and "
            "R² is of one path from the first time."
        )
    elif (free := judge.free_path(fit)) is not None and (
        np.abs(free - fit.point.path) > grid.scales / 2
    ).any():
        yield (
            "The system is chaotic or unstable. A path from one start leaves the data in the end, "
            "so R² is of the fitted path."
        )
    if fit.share < 1 and not fit.leaves_noise:
        yield "The residuals hold a pattern. The standard errors allow for it."
    held = {joint.names[k] for k in np.flatnonzero((joint.values == joint.box).any(axis=0))}
    yield from undetermined({k: each for k, each in member.parameters.items() if k not in held})
