"""Integrating a system from one start by SciPy's LSODA, which needs no compiled kernel."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.dynamics.pulses import pulse_times
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula

_TOLERANCE = 1e-11
_MOST_STEPS = 100_000  # without reaching the next time
# If the rates depend on time itself, the longest step lies between these shares of the whole span.
_TIMED_STEP = 5e-5, 2e-3
Function = Callable[[Floats], Any]


class Solution(NamedTuple):
    path: Floats  # at the times that were asked for
    steps: Floats  # for each of the integrator's own steps: its time, and then the states


def simulate(
    formulas: Sequence[Formula],
    times: Floats,
    start: Floats,
    drives: Sequence[Callable[[float], Any] | None] = (),
    tolerance: float = _TOLERANCE,
    most_steps: int = _MOST_STEPS,
) -> Solution:
    """The path is times × states, and NaN once it has blown up. The times rise from the start's.

    Velocities follow the states in `start`, if the formulas are accelerations.
    """
    from scipy.integrate import LSODA

    functions, count = [_function(each.written_out()) for each in formulas], len(formulas)

    def rates(elapsed: float, y: Floats) -> list[float]:
        t = times[0] + elapsed
        x = np.array([*y, *(0.0 if drive is None else drive(t) for drive in drives), t])
        return [*y[count:], *(function(x) for function in functions)]

    path = np.full((len(times), len(start)), np.nan)
    elapsed = times - times[0]
    done = int(np.searchsorted(elapsed, 0, "right"))  # the rows that have their values
    steps = 0  # since the last of those
    path[:done] = start
    taken = [[times[0], *start]]
    if done == len(times):
        return Solution(path, np.array(taken))
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of failures, which the path shows
        sizes = np.abs(start) + np.abs(np.nan_to_num(rates(0, start))) * elapsed[done]
        floors = 1e-3 * tolerance * np.where(sizes > 0, sizes, sizes.max() or 1e-6)
        # A long step could pass over a pulse: of a drive, or of a function of time.
        spacing = float(np.median(np.diff(np.unique(elapsed))))
        longest = spacing if any(drives) else np.inf
        time = len(start) + len(drives)
        if any(time in each.variables for each in formulas):
            longest = min(longest, np.clip(spacing, *(elapsed[-1] * each for each in _TIMED_STEP)))
        solver_from = partial(LSODA, rates, max_step=longest, rtol=tolerance, atol=floors)
        # The solver stops in the midst of a pulse that is shorter still.
        stops = iter([*(pulse_times(formulas, time, times, longest) - times[0]), elapsed[-1]])
        solver = solver_from(0, start, next(stops))
        hop = 16 * np.spacing(abs(times[0]) + elapsed[-1])
        while done < len(times) and solver.status == "running" and steps < most_steps:
            solver.step()
            if solver.status == "failed" or not np.isfinite(solver.y).all():
                break
            taken.append([times[0] + solver.t, *solver.y])
            steps += 1
            if (reached := int(np.searchsorted(elapsed, solver.t, "right"))) > done:
                path[done:reached] = solver.dense_output()(elapsed[done:reached]).T
                done, steps = reached, 0
            # For a state near 0, no step is short enough to cross a jump within the tolerance.
            if longest < np.inf and solver.t == solver.t_old and _jumps(rates, solver, hop):
                solver = solver_from(
                    solver.t + hop, solver.y, max(solver.t_bound, solver.t + 2 * hop)
                )
            elif solver.status == "finished" and (stop := next(stops, None)):
                solver = solver_from(solver.t, solver.y, stop)
    return Solution(path, np.array(taken))


def _jumps(rates: Callable[[float, Floats], list[float]], solver: Any, hop: float) -> bool:
    """Whether the rates jump within `hop` of the solver's time, and are steady after that."""
    before, after, later = (np.array(rates(solver.t + k * hop, solver.y)) for k in (-1, 1, 2))
    return bool(np.abs(after - before).max() > 100 * np.abs(later - after).max())


def _function(formula: Formula) -> Function:
    """Several times as fast as `Formula.evaluate` on one row."""

    def operation(token: int, a: Function, b: Function | None = None) -> Function:
        value = op.OPERATORS[token].value
        return (lambda x: value(a(x), None)) if b is None else (lambda x: value(a(x), b(x)))

    return formula.fold(lambda i: lambda x: x[i], lambda c: lambda _: np.float64(c), operation)
