"""From settings to a benchmark that is ready to run."""

import math
from dataclasses import asdict, fields
from importlib.util import find_spec
from pathlib import Path

from udsr_cli.benchmark.laws import Case, Measured
from udsr_cli.benchmark.operon import Operon
from udsr_cli.benchmark.pmlb_cache import download_missing
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.runner import Benchmark
from udsr_cli.benchmark.settings import TABLE_KEYS, BenchmarkSettings
from udsr_cli.benchmark.store import Conditions
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.benchmark.systems.cases import SystemCase
from udsr_cli.benchmark.systems.runner import SystemsBenchmark
from udsr_cli.benchmark.systems.sindy import Sindy
from udsr_cli.benchmark.systems.solvers import UdsrOnSeries
from udsr_cli.benchmark.udsr_solver import Udsr
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.errors import UsageError
from udsr_cli.files import cache_root
from udsr_cli.runs.schema import flatten, keys_of
from udsr_cli.runs.series.keys import check_keys
from udsr_cli.runs.settings import Settings


def plan(settings: BenchmarkSettings) -> Benchmark:
    """Checks the suite and fetches its tables, so that nothing is found missing halfway."""
    s, budget = settings, settings.budget
    cases = load_suite(s.suite, s.problems)
    are_systems = _are_systems(cases, s)
    if s.use_units and not any(case.unit for case in cases):
        raise UsageError(f"use_units is set, but these problems of {s.suite} have no units.")
    measured = [case for case in cases if isinstance(case, Measured)]
    if measured and (s.noise or s.irrelevant or s.rescale or s.lab != "off"):
        raise UsageError("Measured tables stay as they are: no noise, irrelevant, rescale or lab.")
    if s.lab != "off" and any(case.table and not case.formula for case in cases):
        raise UsageError(f"lab needs known laws, and {s.suite} has none.")
    if s.twins and (given := [case.name for case in cases if not case.inputs]):
        raise UsageError(f"twins is for laws with ranges of inputs, and {given[0]} has none.")
    if s.solver != "udsr" and find_spec(package := f"py{s.solver}") is None:
        raise UsageError(f"solver={s.solver} needs the package {package}: `pip install {package}`.")
    cache = Path(s.pmlb.cache or cache_root() / "pmlb").expanduser().absolute()
    download_missing((case.table for case in cases if case.table), cache, s.pmlb.url)
    for case in measured:
        try:
            make_instance(case, cache=cache)
        except UsageError as error:
            raise UsageError(f"{s.suite}, law {case.name}: {error}") from error

    conditions = Conditions(
        *(s.suite, s.solver, s.seed, s.noise, s.irrelevant, s.rescale, s.use_units),
        *(budget.seconds, budget.evaluations, s.test_scale, s.lab, s.twins, s.dropped),
    )
    kill_after = s.kill_after or (2 * budget.seconds + 30 if budget.seconds else math.inf)
    if s.solver == "operon":
        operon = Operon(s.seed, budget.seconds, budget.evaluations)
        return Benchmark(conditions, operon, {}, cases, cache, kill_after)
    if s.solver == "sindy":
        sindy = Sindy(s.seed, budget.seconds, budget.evaluations)
        return SystemsBenchmark(conditions, sindy, {}, cases, cache, kill_after)
    own = Settings(**{each.name: getattr(s, each.name) for each in fields(Settings)})
    own.threads, own.cluster = 1, ClusterSettings()
    recorded = {
        key: value
        for key, value in flatten(asdict(own), keys_of(Settings)).items()
        if key.partition(".")[0] not in (*TABLE_KEYS, "seed", "threads", "cluster", "budget")
    }
    if are_systems:
        return SystemsBenchmark(conditions, UdsrOnSeries(own), recorded, cases, cache, kill_after)
    return Benchmark(conditions, Udsr(own), recorded, cases, cache, kill_after)


def _are_systems(cases: list[Case], s: BenchmarkSettings) -> bool:
    kinds = {isinstance(case, SystemCase) for case in cases}
    if len(kinds) > 1:
        raise UsageError(f"{s.suite} mixes systems with tables. List them apart.")
    if kinds == {False}:
        if s.dropped or s.solver == "sindy":
            raise UsageError("dropped and solver=sindy are for systems, as in suite=odebench.")
        return False
    if (
        s.irrelevant
        or s.rescale
        or s.twins
        or s.use_units
        or s.lab != "off"
        or s.solver == "operon"
    ):
        raise UsageError("Systems take noise and dropped, and solver=udsr or sindy, but no more.")
    check_keys(s)
    return True
