"""Fitting a system with hidden states, for which gradient matching gives no start.

Each random start descends in the logarithms of its constants. Process noise holds the measured
states near the data meanwhile, and they drive the hidden ones, as in data assimilation.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.matching import GradientMatching
from udsr_cli.dynamics.multistart import FitJudge, best_fit
from udsr_cli.dynamics.shooting import STEPS, Linearised, Point, Shooting
from udsr_cli.dynamics.stiff import StiffFlow
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.dynamics.variances import first_guess
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.marquardt import Damping, minimise

# The integrator and the number of starts of each round. One that convinces is the last.
# The stiff integrator is slow, and only for a system that the other has never got through.
_ROUNDS = ((Flow, 24), (Flow, 48), (StiffFlow, 6))
# Of the data's changes, the starts take these shares for process noise in turn. Much of it suits
# oscillations, and little a curve whose slopes the noise hides.
_PROCESS_SHARES = (1.0, 1e-2, 1e-4)
_SIGN_EVERY = 4  # so many starts, one has a constant of the other sign
_MOST_EXCHANGES = 15
_LONGEST_STEP = 1.5  # in the logarithm of a constant
_DAMPING = Damping(first=1e-2, most=1e2)
_ITERATIONS, _NATS = 40, 0.05
_FINISHED = 5  # optima of a round, that are fitted to the end
_BEHIND = 8.0  # nats, beyond which one is not
_SAME_NATS, _SAME_SHAPE = 1.0, 0.998  # the latter is a correlation
_TIE_NATS = 0.3


class Optimum(NamedTuple):
    """A fit, and its judge, whose grid has the scales of that fit's hidden states."""

    fit: SystemFit
    judge: FitJudge


class _Start(NamedTuple):
    grid: Grid  # with a guess at the hidden states
    values: Floats
    process_share: float


def hidden_optima(
    system: System, grid: Grid, rng: np.random.Generator, given: Mapping[str, float]
) -> list[Optimum]:
    """The optima from many starts, the best first. Constants in `given` begin there."""
    optima: list[Optimum] = []
    for flow, draws in _ROUNDS:
        if optima and flow is StiffFlow:
            break
        starts = (_random_start(system, grid, rng, given, k) for k in range(draws))
        if not (reached := _reached(system, starts, flow)):
            continue
        is_confirmed = len(reached) > 1 and reached[1].nll < reached[0].nll + _SAME_NATS
        reached += _reached(system, _exchanges(system, grid, reached[0].point), flow)
        reached.sort(key=lambda at: at.nll)
        for point in _distinct(reached, grid):
            if optimum := _finished(system, grid, point, rng):
                optima.append(optimum)
        optima = _ranked(optima)
        if optima and optima[0].fit.leaves_noise and is_confirmed:
            break
    return optima


def refitted(optima: list[Optimum], whole: Grid, rng: np.random.Generator) -> list[Optimum]:
    """The best two `optima` of a sample, fitted to the `whole` series."""
    found: list[Optimum] = []
    for fit, _ in optima[:2]:
        system = fit.model
        values, path, _ = fit.point
        grid = _guessed(whole, np.abs(path).max(axis=0), path[0])
        shooting = FitJudge(grid, system, rng).shooting(system)
        at = shooting.closed(Point(values, grid.rough, first_guess(grid)))
        if at and (optimum := _finished(system, grid, at.point, rng)):
            found.append(optimum)
    return _ranked(found)


def _random_start(
    system: System, grid: Grid, rng: np.random.Generator, given: Mapping[str, float], number: int
) -> _Start:
    """Random constants and hidden states. Its `number` decides its process noise and any sign."""
    sizes = _draw_sizes(system, grid, rng)
    grid = _guessed(grid, sizes, sizes)
    values = GradientMatching(system, grid, given).draw(rng)
    if number % _SIGN_EVERY == _SIGN_EVERY - 1 and len(values):
        k = rng.integers(len(values))
        if system.joint.names[k] not in given and system.joint.box[0, k] < -values[k] < 0:
            values[k] *= -1
    return _Start(grid, values, _PROCESS_SHARES[number % len(_PROCESS_SHARES)])


def _exchanges(system: System, grid: Grid, best: Point) -> Iterator[_Start]:
    """Starts with two constants exchanged, since the rates along a chain often fit as well so."""
    for i, j in islice(combinations(range(len(best.values)), 2), _MOST_EXCHANGES):
        values = best.values.copy()
        values[[i, j]] = values[[j, i]]
        yield _Start(grid.guessing(best.path), values.clip(*system.joint.box), _PROCESS_SHARES[-1])


def _reached(system: System, starts: Iterable[_Start], flow: type[Flow]) -> list[Linearised]:
    """The optima, with process noise, of those that can be integrated. The best comes first."""
    found = (_from_start(system, start, flow) for start in starts)
    return sorted(filter(None, found), key=lambda at: at.nll)


def _from_start(system: System, start: _Start, flow: type[Flow]) -> Linearised | None:
    grid, values, process_share = start
    variances = first_guess(grid)
    variances = variances._replace(process_noise=process_share * variances.process_noise)

    def shooting(grid: Grid, values: Floats) -> Shooting:
        return Shooting(system, flow(system, grid), 2 * STEPS, Budget(), np.abs(values))

    at = _descended(shooting(grid, values), Point(values, grid.rough, variances), system)
    if at is None:
        return None
    # Now the noise is fitted too, and signs may change.
    rescaled = shooting(grid.guessing(at.point.path), at.point.values)
    fitted = rescaled.fit(at.point, _ITERATIONS, _NATS)
    return fitted if fitted and fitted.nll < at.nll else at


def _draw_sizes(system: System, grid: Grid, rng: np.random.Generator) -> Floats:
    """For each state: its known first value, or about the size of something that is known.

    That is a measured state, a first value, or a number in the equations, such as a population.
    """
    joint = system.joint
    numbers = np.abs(joint.formula.constants)[np.equal(joint.slots, 0)]
    firsts = np.zeros(grid.width) if grid.known is None else np.abs(grid.rough[0]) * grid.known[0]
    pool = np.array([*np.abs(grid.rough[:, grid.measured]).max(axis=0), *firsts, *numbers])
    sizes = rng.choice(pool[pool > 0] if pool.any() else [1.0], grid.width)
    sizes *= np.exp(rng.normal(size=grid.width))
    sizes[grid.equations :] /= grid.step  # of the velocities
    return np.where(firsts > 0, firsts, sizes)


def _guessed(grid: Grid, sizes: Floats, start: Floats) -> Grid:
    """The grid with each hidden state's guess scaled to its size, and beginning at `start`."""
    largest = np.abs(grid.rough[~grid.first]).max(axis=0)
    path = grid.rough * sizes / np.where(largest > 0, largest, 1)
    path[grid.first] = start
    return grid.guessing(path)


def _descended(shooting: Shooting, start: Point, system: System) -> Linearised | None:
    """The nearest optimum by Levenberg-Marquardt, with the noise and the constants' signs held."""

    def step(at: Linearised, damping: float) -> Linearised | None:
        values, path, variances = at.point
        aim = shooting.step(at, damping)[0]
        logs = np.where(values == 0, 0, aim.values / values - 1)
        share = _LONGEST_STEP / np.abs(logs).max(initial=_LONGEST_STEP)
        values = (values * np.exp(share * logs)).clip(*system.joint.box)
        path = path + (aim.path - path) * share / (1 + damping)
        return shooting.closed(Point(values, path, variances))

    def gain(at: Linearised, trial: Linearised) -> float:
        return at.nll - trial.nll

    def is_over(at: Linearised, trial: Linearised, _: int) -> bool:
        return gain(at, trial) < _NATS / 2

    if (first := shooting.closed(start)) is None:
        return None
    return minimise(first, step, gain, _ITERATIONS, _DAMPING, until=is_over)


def _distinct(reached: list[Linearised], grid: Grid) -> list[Point]:
    """The first few that differ, of optima by rising `nll`. Ties go to positive constants.

    Two are one if they fit as well, and their hidden paths differ only in scale and offset.
    """

    def are_same(first: Linearised, second: Linearised) -> bool:
        pairs = zip(*(at.point.path.T[grid.hidden] for at in (first, second)), strict=True)
        differ = any(abs(np.corrcoef(*pair)[0, 1]) < _SAME_SHAPE for pair in pairs)
        return abs(first.nll - second.nll) < _SAME_NATS and not differ

    kept: list[Linearised] = []
    for at in sorted(reached, key=lambda at: at.nll + _TIE_NATS * (at.point.values < 0).any()):
        if at.nll < reached[0].nll + _BEHIND and not any(are_same(at, each) for each in kept):
            kept.append(at)
    return [at.point for at in kept[:_FINISHED]]


def _finished(system: System, grid: Grid, point: Point, rng: np.random.Generator) -> Optimum | None:
    system = system.with_values(point.values.tolist())
    judge = FitJudge(grid.guessing(point.path), system, rng)
    near = judge.at(system, point, "fit")
    fit = near and best_fit(judge, [system], near)
    if fit is None:
        return None
    judge = FitJudge(grid.guessing(fit.point.path), fit.model, rng)  # the scales may have moved
    at = judge.shooting(fit.model).closed(fit.point)
    fit = at and judge.at(fit.model, at.point, "fit")
    return Optimum(fit, judge) if fit else None


def _ranked(optima: list[Optimum]) -> list[Optimum]:
    optima = sorted(optima, key=lambda each: each.fit.nll)
    tied = [each for each in optima if each.fit.nll < optima[0].fit.nll + _TIE_NATS]
    return sorted(tied, key=_strangeness) + optima[len(tied) :]


def _strangeness(optimum: Optimum) -> tuple[int, float]:
    """Of equal fits, the usual one has positive constants, and hidden states that pass soonest.

    So a drug is absorbed faster than it is cleared, and not the other way round.
    """
    values, path, _ = optimum.fit.point
    sizes = np.abs(path[:, optimum.judge.grid.hidden])
    return int((values < 0).sum()), float(np.nansum(sizes.mean(axis=0) / sizes.max(axis=0)))
