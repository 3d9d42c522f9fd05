"""A benchmark whose problems are systems."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from udsr_cli.benchmark.laws import Case
from udsr_cli.benchmark.runner import JUDGE_SECONDS, Benchmark, digest, timed
from udsr_cli.benchmark.store import Record
from udsr_cli.benchmark.systems.cases import SystemCase
from udsr_cli.benchmark.systems.solvers import SeriesSolver
from udsr_cli.dynamics.notation import equation_lines
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula


@dataclass(frozen=True)
class SystemsBenchmark(Benchmark):
    solver: SeriesSolver  # type: ignore[assignment]

    def attempt(self, case: Case) -> Iterator[tuple[Record, float]]:
        from udsr_cli.benchmark.systems.protocol import judge, make_series

        assert isinstance(case, SystemCase)

        def text(formulas: Sequence[Formula]) -> str:
            return "; ".join(equation_lines(formulas, case.names))

        c = self.conditions
        series = make_series(case, c.seed, c.noise, c.dropped)
        record = Record(case.name, case.group, digest(case), text(case.laws))
        # So that a failure counts as a miss.
        record = replace(record, reconstructs=False, generalises=False, same_form=False)
        yield record, self.kill_after

        record, answer = timed(record, lambda: self.solver.solve(series))
        if answer is None:
            yield record, math.inf
            return
        size = sum(map(algebra.size, answer.formulas))
        record = replace(record, expression=text(answer.formulas), size=size)
        yield record, JUDGE_SECONDS
        yield replace(record, **asdict(judge(answer.formulas, case, c.noise > 0))), math.inf
