"""Checks a benchmark's settings against its suite, and picks its solver."""

from importlib.util import find_spec

from udsr_cli.benchmark.cases import Case, Measured, SystemCase, TableFile
from udsr_cli.benchmark.operon import Operon
from udsr_cli.benchmark.pmlb_cache import download_missing
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.runner import Benchmark
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.benchmark.systems.sindy import Sindy
from udsr_cli.benchmark.udsr_solver import Udsr, UdsrOnSeries
from udsr_cli.errors import UsageError
from udsr_cli.runs.series.keys import check_keys


def plan(s: BenchmarkSettings) -> Benchmark:
    """Checks the suite and fetches its tables, so that nothing is found missing halfway."""
    if s.solver != "udsr" and find_spec(package := f"py{s.solver}") is None:
        raise UsageError(f"solver={s.solver} needs the package {package}: `pip install {package}`.")
    cases = load_suite(s.suite, s.problems)
    are_systems = any(isinstance(case, SystemCase) for case in cases)
    if are_systems:
        _check_systems(cases, s)
    else:
        _check_tables(cases, s)
    if s.solver == "udsr":
        ours = UdsrOnSeries if are_systems else Udsr
        return Benchmark(s, ours(s.solver_settings), cases)
    peer = Sindy if are_systems else Operon
    return Benchmark(s, peer(s.seed, s.budget.seconds, s.budget.evaluations), cases)


def _check_systems(cases: list[Case], s: BenchmarkSettings) -> None:
    if not all(isinstance(case, SystemCase) for case in cases):
        raise UsageError(f"{s.suite} mixes systems with tables. List them apart.")
    of_tables = s.irrelevant, s.rescale, s.twins, s.use_units, s.beyond, s.test_scale > 1
    if any(of_tables) or s.lab != "off" or s.solver == "operon":
        raise UsageError("Systems take noise and dropped, and solver=udsr or sindy, but no more.")
    check_keys(s)


def _check_tables(cases: list[Case], s: BenchmarkSettings) -> None:
    if s.dropped or s.solver == "sindy":
        raise UsageError("dropped and solver=sindy are for systems, as in suite=odebench.")
    if s.use_units and not any(case.unit for case in cases):
        raise UsageError(f"use_units is set, but these problems of {s.suite} have no units.")
    measured = [case for case in cases if isinstance(case, Measured)]
    if s.beyond and (len(measured) < len(cases) or s.solver != "udsr"):
        raise UsageError("beyond is for measured tables, and for solver=udsr, which has intervals.")
    if measured and (s.noise or s.irrelevant or s.rescale or s.lab != "off" or s.test_scale > 1):
        raise UsageError(
            "Measured tables stay as they are: no noise, irrelevant, rescale, lab or test_scale."
        )
    if len({case.is_black_box for case in cases}) > 1:
        raise UsageError(f"{s.suite} mixes tables that have a law with others. List them apart.")
    if s.lab != "off" and cases[0].is_black_box:
        raise UsageError(f"lab needs known laws, and {s.suite} has none.")
    if s.twins and (given := [case.name for case in cases if not case.inputs]):
        raise UsageError(f"twins is for laws with ranges of inputs, and {given[0]} has none.")
    if s.test_scale > 1 and (given := [c.name for c in cases if c.table or c.is_black_box]):
        raise UsageError(f"test_scale is for laws whose rows are drawn, and {given[0]} is a table.")
    download_missing((case.table for case in cases if case.table), s.pmlb.folder, s.pmlb.url)
    for case in (case for case in cases if isinstance(case, Measured | TableFile)):
        try:
            make_instance(case, cache=s.pmlb.folder)
        except UsageError as error:
            raise UsageError(f"{s.suite}, law {case.name}: {error}") from error
