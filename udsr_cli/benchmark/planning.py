"""From settings to a benchmark that is ready to run."""

import math
import os
from dataclasses import asdict, fields
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from udsr_cli.benchmark.laws import Measured
from udsr_cli.benchmark.operon import Operon
from udsr_cli.benchmark.pmlb_cache import download_missing
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.runner import Benchmark
from udsr_cli.benchmark.settings import TABLE_KEYS, BenchmarkSettings
from udsr_cli.benchmark.store import Conditions
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.benchmark.udsr_solver import Udsr
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.errors import UsageError
from udsr_cli.stages.schema import flatten, keys_of
from udsr_cli.stages.settings import Settings


def plan(settings: BenchmarkSettings) -> Benchmark:
    """Checks the suite and fetches its tables, so that nothing is found missing halfway."""
    s, budget = settings, settings.budget
    cases = load_suite(s.suite, s.problems)
    if s.use_units and not any(case.unit for case in cases):
        raise UsageError(f"use_units is set, but these problems of {s.suite} have no units.")
    measured = [case for case in cases if isinstance(case, Measured)]
    if measured and (s.noise or s.irrelevant or s.rescale or s.lab != "off"):
        raise UsageError("Measured tables stay as they are: no noise, irrelevant, rescale or lab.")
    if s.lab != "off" and any(case.table and not case.formula for case in cases):
        raise UsageError(f"lab needs known laws, and {s.suite} has none.")
    if s.twins and (given := [case.name for case in cases if not case.inputs]):
        raise UsageError(f"twins is for laws with ranges of inputs, and {given[0]} has none.")
    if s.solver == "operon" and find_spec("pyoperon") is None:
        raise UsageError("solver=operon needs the package pyoperon: `pip install pyoperon`.")
    shared = Path(os.environ.get("UDSR_CACHE_DIR") or platformdirs.user_cache_dir("udsr"))
    cache = Path(s.pmlb.cache or shared / "pmlb").expanduser().absolute()
    download_missing((case.table for case in cases if case.table), cache, s.pmlb.url)
    for case in measured:
        try:
            make_instance(case, cache=cache)
        except UsageError as error:
            raise UsageError(f"{s.suite}, law {case.name}: {error}") from error

    conditions = Conditions(
        *(s.suite, s.solver, s.seed, s.noise, s.irrelevant, s.rescale, s.use_units),
        *(budget.seconds, budget.evaluations, s.test_scale, s.lab, s.twins),
    )
    kill_after = s.kill_after or (2 * budget.seconds + 30 if budget.seconds else math.inf)
    if s.solver == "operon":
        operon = Operon(s.seed, budget.seconds, budget.evaluations)
        return Benchmark(conditions, operon, {}, cases, cache, kill_after)
    own = Settings(**{each.name: getattr(s, each.name) for each in fields(Settings)})
    own.threads, own.cluster = 1, ClusterSettings()
    recorded = {
        key: value
        for key, value in flatten(asdict(own), keys_of(Settings)).items()
        if key.partition(".")[0] not in (*TABLE_KEYS, "seed", "threads", "cluster", "budget")
    }
    return Benchmark(conditions, Udsr(own), recorded, cases, cache, kill_after)
