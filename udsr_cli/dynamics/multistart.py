"""The best fit of the user's own system, from many starts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.matching import GradientMatching
from udsr_cli.dynamics.shooting import STEPS, Shooting
from udsr_cli.dynamics.single_shooting import single_shooting
from udsr_cli.dynamics.stiff import StiffFlow
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.tuning import HOPELESS_NATS

_EFFORT = 4
_SAME_NATS = 1.0  # within which two fits are taken for one optimum
_SETTLED_NATS = 0.2  # that one more step may still promise
# The system may take this many times a candidate's steps, before it counts as stiff.
_PATIENCE = 12
_IDLE_STARTS = 6  # that do no better, after which the search ends
_IDLE_IF_CONVINCING = 2
# Process noise may cost the integrated path at most this factor in its squared error.
_WORSE_PATH = 2.0


class FitJudge(SystemJudge):
    """The judge of one system alone, which may be stiff, and whose noise may be of any size.

    If the system has its fitted starts, the hidden states' scales are those of its path.
    """

    def __init__(self, grid: Grid, system: System, rng: np.random.Generator) -> None:
        if grid.hidden is not None and system.starts.size:
            path = system.starts[grid.trajectory]
            tolerances = 1e-6 * np.maximum(np.abs(path), grid.scales)
            free = StiffFlow(system, grid).freely(system.joint.values, path, tolerances, STEPS)
            grid = grid.guessing(path if free is None else free)
        self._sizes = GradientMatching(system, grid, {}).typical_sizes(rng)
        grid = grid.without_absent(system.with_values(self._sizes.tolist()).formulas)
        super().__init__(replace(grid, caps_noise=False), _PATIENCE * STEPS)

    def shooting(self, system: System) -> Shooting:
        sizes = self._sizes if system.joint.count else None
        return Shooting(system, StiffFlow(system, self.grid), self.steps, self.budget, sizes)


def best_fit(
    judge: FitJudge, starts: Iterable[System], near: SystemFit | None = None
) -> SystemFit | None:
    """The likeliest fit from any of the starts, or None if none can be integrated.

    Each start is fitted with process noise, which widens the basin of an optimum, and then without.
    It begins with the path and the noise of `near`, or else with the data's.
    """
    if near is None:
        rest = judge.at_rest()
        near = replace(rest, point=rest.point._replace(path=judge.grid.rough))
    fits: list[SystemFit] = []
    reached: list[float] = []  # the `nll` from each start, without process noise
    idle = 0
    for start in starts:
        before = _likeliest(fits, process_noise=False)
        found = _fits_from(judge, start, near, _bar(fits))
        new = [fit for fit in found if judge.free_path(fit) is not None]
        reached.append(min((fit.nll for fit in new if not fit.has_process_noise), default=math.inf))
        fits += new
        best = _likeliest(fits, process_noise=False)
        if best is None:
            continue
        is_progress = before is None or best.nll < before.nll - _SAME_NATS
        idle = 0 if is_progress else idle + 1
        is_confirmed = sum(nll < best.nll + _SAME_NATS for nll in reached) > 1
        if best.at_floor or idle >= _IDLE_STARTS or (is_confirmed and best.leaves_noise):
            break
        loose = _likeliest(fits, process_noise=True)
        if idle >= _IDLE_IF_CONVINCING and _is_convincing(best, loose):
            break
    strict, loose = _likeliest(fits, process_noise=False), _likeliest(fits, process_noise=True)
    if strict and loose and _needs_process_noise(judge, strict, loose):
        return loose
    return strict or loose


def _fits_from(
    judge: SystemJudge, start: System, rough: SystemFit, bar: float
) -> Iterator[SystemFit]:
    """The fit with process noise, and then those without: from there, and from the start itself."""
    loose = judge.fit(start, rough, "fit", bar, effort=2, process_noise=True)
    if loose is not None and loose.score > bar:
        return
    if loose is not None:
        if loose.has_process_noise:
            yield loose
        strict = _without_process_noise(judge, loose.model, loose, bar)
        if strict is not None:
            yield strict
            if _is_convincing(strict, loose):
                return
    strict = _without_process_noise(judge, start, rough, bar)
    if strict is not None:
        yield strict


def _without_process_noise(
    judge: SystemJudge, system: System, near: SystemFit, bar: float
) -> SystemFit | None:
    """The fit by multiple shooting, or by single shooting where that stops short of an optimum."""
    fits, point = [], near.point._replace(values=system.joint.values)
    multiple = judge.fit(system, near, "fit", bar, effort=_EFFORT, process_noise=False)
    if multiple is not None:
        gaps, gain = _unfinished(judge, multiple)
        if gaps < _SAME_NATS:  # or else its path is no solution
            if gain < _SETTLED_NATS:
                return multiple
            fits, point = [multiple], multiple.point
    found = single_shooting(judge.shooting(system), point)
    if found and (single := judge.at(system.with_values(found.values.tolist()), found, "fit")):
        fits.append(single)
    return _likeliest(fits, process_noise=False)


def _unfinished(judge: SystemJudge, fit: SystemFit) -> tuple[float, float]:
    """In nats: what the gaps between its intervals amount to, and what one more step would gain."""
    shooting = judge.shooting(fit.model)
    at = shooting.linearise(fit.point)
    if at is None:
        return math.inf, math.inf
    gaps = float(np.square(at.filter.whiten(at.pushes[:, :, :1])).sum()) / 2
    return gaps / shooting.slack, (at.nll - shooting.step(at, 0.0)[1]) / shooting.slack


def _is_convincing(strict: SystemFit, loose: SystemFit | None) -> bool:
    """A poor optimum leaves a pattern, or gains from process noise."""
    return strict.leaves_noise and (loose is None or strict.nll < loose.nll + _SAME_NATS)


def _bar(fits: list[SystemFit]) -> float:
    """The score beyond which a fit is given up."""
    best = _likeliest(fits, process_noise=False)
    return best.score + HOPELESS_NATS if best else math.inf


def _likeliest(fits: list[SystemFit], process_noise: bool) -> SystemFit | None:
    own = (fit for fit in fits if fit.has_process_noise == process_noise)
    return min(own, key=lambda fit: fit.nll, default=None)


def _needs_process_noise(judge: SystemJudge, strict: SystemFit, loose: SystemFit) -> bool:
    """Process noise has to explain a pattern, and not to excuse constants that miss the data."""
    if strict.leaves_noise or strict.nll < loose.nll:
        return False
    return _path_error(judge, loose) < _WORSE_PATH * _path_error(judge, strict)


def _path_error(judge: SystemJudge, fit: SystemFit) -> float:
    """The geometric mean, over the states, of the squared error of the path from the first time."""
    path, grid = judge.free_path(fit), judge.grid
    assert path is not None
    squares = np.nansum((path - grid.observed) ** 2, axis=0) + grid.floors**2
    return float(np.exp(np.log(squares[grid.seen.any(axis=0)]).mean()))
