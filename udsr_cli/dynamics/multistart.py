"""The best fit of the user's own system, from many starts."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from udsr_cli.dynamics.judge import SystemFit, SystemJudge
from udsr_cli.dynamics.system import System

_EFFORT = 4
_PROGRESS_NATS = 1.0
# A start is given up when even with process noise it stays this far behind the best.
_HOPELESS_NATS = 30.0
# Once a fit leaves only noise, the search ends after this many starts that do no better.
_IDLE_STARTS = 2
# Process noise may cost the integrated path at most this factor in its squared error.
_WORSE_PATH = 2.0


def best_fit(judge: SystemJudge, starts: Iterable[System]) -> SystemFit | None:
    """The likeliest fit from any of the starts, or None if none can be integrated.

    Each start is fitted with process noise, which widens the basin of an optimum, and then without.
    """
    rest = judge.at_rest()
    rough = replace(rest, point=rest.point._replace(path=judge.grid.rough))
    fits: list[SystemFit] = []
    idle = 0
    for start in starts:
        before = _likeliest(fits, drifts=False)
        fits += _fits_from(judge, start, rough, fits)
        best = _likeliest(fits, drifts=False)
        if best is None:
            continue
        is_progress = before is None or best.misfit < before.misfit - _PROGRESS_NATS
        idle = 0 if is_progress else idle + 1
        if best.at_floor or (best.leaves_noise and idle >= _IDLE_STARTS):
            break
    strict, drifting = _likeliest(fits, drifts=False), _likeliest(fits, drifts=True)
    if strict and drifting and _needs_drift(judge, strict, drifting):
        return drifting
    return strict or drifting


def _fits_from(
    judge: SystemJudge, start: System, rough: SystemFit, earlier: list[SystemFit]
) -> list[SystemFit]:
    """With process noise, and then without: from there, or failing that from the start itself."""
    bar = _bar(earlier)
    loose = judge.fit(start, rough, "fit", bar, effort=2, drifts=True)
    if loose is not None and loose.score > bar:
        return []
    fits = [loose] if loose else []
    for system, near in [*((fit.system, fit) for fit in fits), (start, rough)]:
        bar = _bar([*earlier, *fits])
        strict = judge.fit(system, near, "fit", bar, effort=_EFFORT, drifts=False)
        if strict is not None:
            fits.append(strict)
            if strict.leaves_noise:
                break
    return fits


def _bar(fits: list[SystemFit]) -> float:
    """The score beyond which a fit is given up."""
    best = _likeliest(fits, drifts=False)
    return best.score + _HOPELESS_NATS if best else math.inf


def _likeliest(fits: list[SystemFit], drifts: bool) -> SystemFit | None:
    own = (fit for fit in fits if fit.drifts == drifts)
    return min(own, key=lambda fit: fit.misfit, default=None)


def _needs_drift(judge: SystemJudge, strict: SystemFit, drifting: SystemFit) -> bool:
    """Process noise has to explain a pattern, and not to excuse constants that miss the data."""
    if strict.leaves_noise or strict.misfit < drifting.misfit:
        return False
    return _path_error(judge, drifting) < _WORSE_PATH * _path_error(judge, strict)


def _path_error(judge: SystemJudge, fit: SystemFit) -> float:
    """The geometric mean, over the states, of the squared error of the path from the first time."""
    path, grid = judge.free_path(fit), judge.grid
    if path is None:
        return math.inf
    squares = np.nansum((path - grid.observed) ** 2, axis=0) + grid.floors**2
    return float(np.exp(np.log(squares[grid.seen.any(axis=0)]).mean()))
