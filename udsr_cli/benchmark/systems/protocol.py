"""ODEBench's protocol: the series that a solver gets, and the verdicts on its equations."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from udsr_cli.benchmark.judge import RECOVERED, SAME_FORM, why_not_the_law
from udsr_cli.benchmark.protocol import FRESH_ROWS, Instance
from udsr_cli.benchmark.systems.cases import SystemCase
from udsr_cli.data.series import Series
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, Formula

END, POINTS, ENOUGH = 10.0, 150, 0.9
_TOLERANCE, _MOST_STEPS = 1e-13, 20_000


@dataclass(frozen=True)
class Verdict:
    """An R² is None if the path blows up."""

    r2: float | None
    second_r2: float | None
    reconstructs: bool
    generalises: bool
    same_form: bool
    miss: str | None


def true_paths(case: SystemCase) -> list[Floats]:
    paths = [_path(case.laws, start) for start in case.starts]
    if not np.isfinite(paths).all():
        raise UsageError(f"The system {case.name} cannot be integrated from 0 to {END:g}.")
    return paths


def make_series(case: SystemCase, seed: int, noise: float, dropped: float) -> Series:
    """The first path, with noise in proportion to each value, less a share of its rows."""
    streams = np.random.default_rng([seed, zlib.crc32(case.name.encode())]).spawn(2)
    path = true_paths(case)[0]
    values = path * (1 + noise * streams[0].normal(size=path.shape))
    rows = np.sort(streams[1].permutation(POINTS)[round(dropped * POINTS) :])
    times, trajectory = np.linspace(0, END, POINTS)[rows], np.zeros(len(rows), dtype=np.int64)
    return Series(times, values[rows], np.empty((len(rows), 0)), trajectory, case.names[:-1])


@np.errstate(all="ignore")
def judge(formulas: Sequence[Formula], case: SystemCase, noisy: bool) -> Verdict:
    paths = true_paths(case)
    first, second = (_r2(true, _path(formulas, true[0])) for true in paths)
    # On a path, a conserved quantity could let a wrong equation agree with the law.
    rows = np.vstack([np.column_stack([path, np.linspace(0, END, POINTS)]) for path in paths])
    X = np.random.default_rng(0).uniform(rows.min(0), rows.max(0), (FRESH_ROWS, rows.shape[1]))
    miss = None
    for name, formula, law in zip(case.names, formulas, case.laws, strict=False):
        fresh, none = X[np.isfinite(law.evaluate(X))], np.empty(0)
        instance = Instance(case.names, X[:0], none, X[:0], none, fresh, law)
        if why := why_not_the_law(formula, instance, SAME_FORM if noisy else RECOVERED):
            miss = f"{name}': {why}"
            break
    return Verdict(first, second, (first or 0) >= ENOUGH, (second or 0) >= ENOUGH, not miss, miss)


def _path(formulas: Sequence[Formula], start: Sequence[float] | Floats) -> Floats:
    times = np.linspace(0, END, POINTS)
    return simulate(formulas, times, np.array(start), (), _TOLERANCE, _MOST_STEPS).path


def _r2(true: Floats, found: Floats) -> float | None:
    """Each state's, weighted by its variance."""
    value = 1 - np.sum((true - found) ** 2) / np.sum((true - true.mean(axis=0)) ** 2)
    return float(value) if np.isfinite(value) else None
