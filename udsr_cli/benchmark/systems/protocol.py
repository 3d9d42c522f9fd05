"""ODEBench's protocol: the series that a solver gets, and the verdicts on its equations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from udsr_cli.benchmark.cases import SystemCase
from udsr_cli.benchmark.judge import RECOVERED, SAME_FORM, r2_score, why_not_the_law
from udsr_cli.benchmark.protocol import FRESH_ROWS
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.solvers import Solver, SystemAnswer
from udsr_cli.benchmark.store import Verdict
from udsr_cli.data.series import Series
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.errors import UsageError
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.printing import to_text

TIMES = np.linspace(0, 10, 150)
ENOUGH_R2 = 0.9


class PosedSystem:
    """A system's first path, with noise in proportion to each value, less a share of its rows."""

    failed = Verdict(reconstructs=False, generalises=False, same_form=False)

    def __init__(self, case: SystemCase, s: BenchmarkSettings) -> None:
        self.case, self.noisy = case, s.noise > 0
        self.law = self._text(case.laws)
        noise_rng, dropping_rng = case.streams(s.seed, 2)
        path = _true_paths(case)[0]
        values = path * (1 + s.noise * noise_rng.normal(size=path.shape))
        rows = np.sort(dropping_rng.permutation(len(TIMES))[round(s.dropped * len(TIMES)) :])
        drives, trajectory = np.empty((len(rows), 0)), np.zeros(len(rows), dtype=np.int64)
        self.series = Series(TIMES[rows], values[rows], drives, trajectory, case.names[:-1])

    def give_to(self, solver: Solver[Series, SystemAnswer]) -> SystemAnswer:
        return solver.solve(self.series)

    def written(self, answer: SystemAnswer) -> dict[str, Any]:
        return {"expression": self._text(answer.formulas)}

    def judge(self, answer: SystemAnswer) -> Verdict:
        return judge(answer.formulas, self.case, self.noisy)

    def _text(self, formulas: Sequence[Formula]) -> str:
        names = self.case.names
        return "; ".join(
            f"{x}' = {to_text(f, names)}" for x, f in zip(names, formulas, strict=False)
        )


@np.errstate(all="ignore")
def judge(formulas: Sequence[Formula], case: SystemCase, noisy: bool) -> Verdict:
    """`formulas` are the rates that were found. An R² is None if their path blows up."""
    paths = _true_paths(case)
    first, second = (r2_score(true, _path(formulas, true[0])) for true in paths)
    # On a path, a conserved quantity could let a wrong equation agree with the law.
    rows = np.vstack([np.column_stack([path, TIMES]) for path in paths])
    X = np.random.default_rng(0).uniform(rows.min(0), rows.max(0), (FRESH_ROWS, rows.shape[1]))
    miss = None
    for name, formula, law in zip(case.names, formulas, case.laws, strict=False):
        fresh = X[np.isfinite(law.evaluate(X))]
        if why := why_not_the_law(formula, law, fresh, SAME_FORM if noisy else RECOVERED):
            miss = f"{name}': {why}"
            break
    return Verdict(
        size=sum(map(algebra.size, formulas)),
        r2=first,
        second_r2=second,
        reconstructs=(first or 0) >= ENOUGH_R2,
        generalises=(second or 0) >= ENOUGH_R2,
        same_form=not miss,
        miss=miss,
    )


def _true_paths(case: SystemCase) -> list[Floats]:
    paths = [_path(case.laws, start) for start in case.starts]
    if not np.isfinite(paths).all():
        raise UsageError(f"The system {case.name} cannot be integrated from 0 to {TIMES[-1]:g}.")
    return paths


def _path(formulas: Sequence[Formula], start: Sequence[float] | Floats) -> Floats:
    return simulate(formulas, TIMES, np.array(start), (), tolerance=1e-13, most_steps=20_000).path
