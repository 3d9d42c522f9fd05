"""The time for each candidate system, and the memory, against the length of a series.

python scripts/series_scaling.py [POINTS ...]

Lorenz's system at 1% noise, with 50 points to a unit of time. Every point is used: a solve would
search a long series on a sample.
"""

import sys
import time
import tracemalloc

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.dynamics.system import System
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.pools import one_blas_thread
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

NAMES = ("x", "y", "z")
LAW = ("10*(y - x)", "x*(28 - z) - y", "x*y - 8*z/3")
CANDIDATE = ("9.71*y - 9.83*x", "27.31*x - 0.93*y - 0.97*x*z", "1.03*x*y - 2.61*z")


def lorenz(points: int) -> Series:
    times = np.arange(points) / 50
    path = simulate([parse(rate, NAMES) for rate in LAW], times, np.array([-8.0, 7, 27])).path
    values = path * np.random.default_rng(0).normal(1, 0.01, path.shape)
    return Series(times, values, values[:, :0], np.zeros(points, dtype=np.int64), NAMES)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(points: int) -> str:
    series, candidate = lorenz(points), System.of(parse(rate, NAMES) for rate in CANDIDATE)
    judge = SystemJudge(Grid.of(series))
    near = judge.fit(candidate, judge.at_rest(), "")
    started = time.process_time()
    for _ in range(10):
        judge.fit(candidate, near, "")
    milliseconds = 100 * (time.process_time() - started)
    one = peak_megabytes(lambda: judge.fit(candidate, near, ""))
    keys = {"time": "t", "threads": 1, "catalogue": "off"}
    counted = make_settings(keys | {"budget.seconds": None, "budget.evaluations": 8000})
    whole = peak_megabytes(lambda: solve(series, counted))
    result = solve(series, make_settings(keys | {"budget.seconds": 20}))
    answer = result.text(result.best)
    return (
        f"{points:,} points: {milliseconds:.1f} ms and {one:.1f} MB for a candidate, "
        f"{whole:.0f} MB for a solve. After {result.seconds:.1f} s: {answer}"
    )


if __name__ == "__main__":
    for group in ("search", "series"):
        prepare_kernels(group, print)
    with one_blas_thread(), np.errstate(all="ignore"):
        for each in sys.argv[1:] or (1000, 10_000):
            print(measure(int(each)), flush=True)
