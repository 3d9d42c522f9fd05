"""Runs a suite's unfinished problems in worker processes, and stores each result as it comes."""

import hashlib
import math
import platform
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from udsr_cli.benchmark.laws import Case
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.solvers import Answer, Solver
from udsr_cli.benchmark.store import (
    MANIFEST,
    Conditions,
    Manifest,
    Record,
    read_manifest,
    read_records,
    write_manifest,
    write_record,
)
from udsr_cli.benchmark.systems.solvers import SystemAnswer
from udsr_cli.benchmark.workers import run_isolated
from udsr_cli.errors import UsageError
from udsr_cli.expression.printing import to_text
from udsr_cli.runs.folder import versions

JUDGE_SECONDS = 120.0  # of wall time, for all of the judge; SymPy has a limit of its own within it
A = TypeVar("A", Answer, SystemAnswer)


@dataclass(frozen=True)
class Benchmark:
    conditions: Conditions
    solver: Solver
    settings: dict[str, Any]  # the solver's, for the record
    cases: list[Case]
    cache: Path
    kill_after: float = math.inf

    def open(self, folder: Path) -> dict[str, Record]:
        """Claim `folder`, which the caller has locked, and return what has finished there."""
        names = [case.name for case in self.cases]
        environment = {"machine": platform.platform(), **versions("pyoperon", "pysindy")}
        manifest = Manifest(self.conditions, self.settings, names, environment)
        if (folder / MANIFEST).exists():
            _check_same(folder, read_manifest(folder), manifest)
        write_manifest(folder, manifest)
        current = {(case.name, digest(case)) for case in self.cases}
        records = read_records(folder, manifest)
        return {r.problem: r for r in records if (r.problem, r.digest) in current}

    def run(
        self, cases: list[Case], folder: Path, jobs: int, stop: threading.Event
    ) -> Iterator[Record]:
        alone = replace(self, cases=[])  # each task is pickled
        tasks = [partial(alone.attempt, case) for case in cases]
        for record, failure in run_isolated(tasks, jobs, alone.warm_up, stop):
            if failure:
                culprit = "judge" if record.expression else "solver"
                record = replace(record, failure=f"the {culprit} {failure}")
            write_record(folder, self.conditions, record)
            yield record

    def warm_up(self) -> None:
        import udsr_cli.benchmark.judge  # noqa: F401

        self.solver.warm_up()

    def attempt(self, case: Case) -> Iterator[tuple[Record, float]]:
        """In a worker: the record so far, and the time allowed for the next step."""
        from udsr_cli.benchmark.judge import judge

        c = self.conditions
        instance = make_instance(
            case, c.seed, c.noise, c.irrelevant, c.rescale, self.cache, c.test_scale, c.lab, c.twins
        )
        law = to_text(instance.law, instance.names) if instance.law else None
        record = Record(case.name, case.group, digest(case), law)
        if instance.scale:  # so that a failure counts as a miss
            record = replace(record, accepted=False, sound=False)
        elif instance.noisy and law:
            record = replace(record, same_form=False)
        yield record, self.kill_after

        units = instance.units if c.use_units else None
        record, answer = timed(
            record,
            lambda: self.solver.solve(instance.X.copy(), instance.y.copy(), instance.names, units),
        )
        if answer is None:
            yield record, math.inf
            return
        record = replace(
            record,
            expression=to_text(answer.formula, instance.names),
            formula=answer.formula.to_json(),
            rivals=[
                {"expression": to_text(formula, instance.names), "probability": float(probability)}
                for formula, probability in answer.rivals
            ],
            probability=float(answer.rivals[0][1]) if answer.rivals else None,
        )
        yield record, JUDGE_SECONDS
        verdict = judge(answer.formula, instance, others=[each for each, _ in answer.rivals[1:]])
        yield replace(record, **asdict(verdict)), math.inf


def timed(record: Record, solve: Callable[[], A]) -> tuple[Record, A | None]:
    """The record with what the solver spent, and its answer. None if it refused the problem."""
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        answer = solve()
    except UsageError as error:  # one problem's, such as units that do not fit
        return replace(record, failure=f"the solver refused: {error}"), None
    record = replace(
        record,
        seconds=time.perf_counter() - wall,
        cpu_seconds=time.process_time() - cpu,
        found_by=answer.found_by,
        status=answer.status,
        stages=answer.stages,
    )
    return record, answer


def digest(case: Case) -> str:
    return hashlib.sha256(repr(case).encode()).hexdigest()[:16]


def _check_same(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    """When to stop and the problems may change, and a later release may have more keys."""
    before, now = (asdict(each.conditions) | each.settings for each in (stored, wanted))
    for key, value in now.items():
        if (
            key not in ("seconds", "evaluations", "tpsr.stop_r2")
            and before.get(key, value) != value
        ):
            raise UsageError(
                f"{folder} holds a benchmark with {key}={before[key]}, not {value}. "
                "Choose another folder with out=."
            )
