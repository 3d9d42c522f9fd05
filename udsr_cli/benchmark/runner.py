"""Runs a suite's unfinished problems in worker processes, and stores each result as it comes."""

import hashlib
import math
import platform
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from udsr_cli.benchmark import store
from udsr_cli.benchmark.cases import Case, SystemCase
from udsr_cli.benchmark.posed_table import PosedTable
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.solvers import Solver
from udsr_cli.benchmark.store import MANIFEST, Manifest, ProblemRecord
from udsr_cli.benchmark.systems.protocol import PosedSystem
from udsr_cli.benchmark.workers import run_isolated
from udsr_cli.errors import UsageError
from udsr_cli.runs.folder import versions

JUDGE_SECONDS = 120.0  # of wall time, for all of the judge; SymPy has a limit of its own within it


@dataclass(frozen=True)
class Benchmark:
    settings: BenchmarkSettings
    solver: Solver
    cases: list[Case]

    @property
    def manifest(self) -> Manifest:
        names = [case.name for case in self.cases]
        environment = {"machine": platform.platform(), **versions("pyoperon", "pysindy")}
        return Manifest(self.settings.conditions, self.settings.solver_keys, names, environment)

    def open(self, folder: Path) -> dict[str, ProblemRecord]:
        """Claim `folder`, which the caller has locked, and return what has finished there."""
        manifest = self.manifest
        if (folder / MANIFEST).exists():
            _check_same(folder, store.read_manifest(folder), manifest)
        store.write(folder / MANIFEST, manifest)
        current = {(case.name, _digest(case)) for case in self.cases}
        records = store.read_records(folder, manifest)
        return {r.problem: r for r in records if (r.problem, r.digest) in current}

    def run(
        self, cases: list[Case], folder: Path, jobs: int, stop: threading.Event
    ) -> Iterator[ProblemRecord]:
        """Solve and judge `cases`, `jobs` at a time. Yields each record once it is stored."""
        manifest = self.manifest
        tasks = [partial(_attempt, case, self.solver, self.settings) for case in cases]
        for record, failure in run_isolated(tasks, jobs, self.solver.warm_up, stop):
            if failure:
                culprit = "judge" if record.expression else "solver"
                record = replace(record, failure=f"the {culprit} {failure}")
            store.write(manifest.record_path(folder, record.problem), record)
            yield record


def _attempt(
    case: Case, solver: Solver, settings: BenchmarkSettings
) -> Iterator[tuple[ProblemRecord, float]]:
    """In a worker: the record so far, and the time allowed for the next step."""
    pose: Any = PosedSystem if isinstance(case, SystemCase) else PosedTable
    posed = pose(case, settings)
    record = ProblemRecord(case.name, case.group, _digest(case), posed.law, **asdict(posed.failed))
    yield record, settings.kill_after or 2 * (settings.budget.seconds or math.inf) + 30

    wall, cpu = time.perf_counter(), time.process_time()
    try:
        answer = posed.give_to(solver)
    except UsageError as error:  # one problem's, such as units that do not fit
        yield replace(record, failure=f"the solver refused: {error}"), math.inf
        return
    record = replace(
        record,
        seconds=time.perf_counter() - wall,
        cpu_seconds=time.process_time() - cpu,
        found_by=answer.found_by,
        status=answer.status,
        stages=answer.stages,
        **posed.written(answer),
    )
    yield record, JUDGE_SECONDS
    yield replace(record, **asdict(posed.judge(answer))), math.inf


def _digest(case: Case) -> str:
    return hashlib.sha256(repr(case).encode()).hexdigest()[:16]


def _check_same(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    """The budget and the problems may change. Only the keys that both have are compared."""
    before, now = (each.conditions | each.settings for each in (stored, wanted))
    free = {"seconds", "evaluations"}
    if before.keys() != now.keys():  # an earlier release, in which this had another default
        free.add("tpsr.stop_r2")
    for key, value in before.items():
        if key not in free and now.get(key, value) != value:
            raise UsageError(
                f"{folder} holds a benchmark with {key}={value}, not {now[key]}. "
                "Choose another folder with out=."
            )
