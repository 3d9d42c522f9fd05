import json
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.benchmark.cases import Case, Input
from udsr_cli.benchmark.operon import OPERATORS, Operon, to_formula
from udsr_cli.benchmark.planning import plan
from udsr_cli.benchmark.posed_table import PosedTable
from udsr_cli.benchmark.runner import Benchmark
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.solvers import Answer, Question
from udsr_cli.benchmark.store import read_manifest, read_records
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import variable
from udsr_cli.runs.schema import build

LAWS = """
laws:
  - {name: product, formula: 3*a*b**2, rows: 200, inputs: {a: [1, 2], b: [1, 2]}}
  - {name: hopeless, formula: sin(9871*a**3), rows: 60, inputs: {a: [1, 2]}}
"""
QUICK = ("suite=laws.yaml", "budget.seconds=null", "budget.evaluations=1500", "jobs=1", "out=out")


def records(folder):
    return {record.problem: record for record in read_records(folder, read_manifest(folder))}


@pytest.mark.slow
def test_a_crash_or_a_hang_is_a_miss_and_takes_nothing_else_down(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from faulty_solver import FaultySolver

    fates = ["dies", "hangs", "refuses", "raises", "unjudged", "works"]
    cases = [Case(fate, "", f"2*{fate}", (Input(fate, 1, 2),), rows=10) for fate in fates]
    benchmark = Benchmark(BenchmarkSettings(kill_after=2), FaultySolver(), cases)
    assert benchmark.open(tmp_path) == {}
    assert len(list(benchmark.run(cases, tmp_path, 2, threading.Event()))) == len(fates)
    stored = benchmark.open(tmp_path)
    assert {name: record.failure for name, record in stored.items()} == {
        "dies": f"the solver crashed ({signal.strsignal(signal.SIGKILL)})",
        "hangs": "the solver was stopped after 2 s",
        "refuses": "the solver refused: no such units",
        "raises": "the solver raised ZeroDivisionError: oops",
        "unjudged": "the judge crashed (exit status 3)",
        "works": None,
    }
    assert [name for name, record in stored.items() if record.recovered] == ["works"]
    assert stored["unjudged"].expression == "unjudged"


def test_rivals_are_stored_and_a_failure_in_the_lab_is_a_miss(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from faulty_solver import FaultySolver

    fates = ["doubts", "works", "refuses"]
    cases = [Case(fate, "", f"3*{fate}", (Input(fate, 1, 2),)) for fate in fates]
    benchmark = Benchmark(BenchmarkSettings(lab="unscaled"), FaultySolver(), cases)
    benchmark.open(tmp_path)
    list(benchmark.run(cases, tmp_path, 1, threading.Event()))
    stored = benchmark.open(tmp_path).values()
    assert [(r.same_form, r.law_rank, r.probability) for r in stored] == [
        (False, 2, 0.95),
        (True, 1, None),
        (False, None, None),
    ]
    assert next(iter(stored)).rivals[1] == {"expression": "2*doubts", "probability": 0.05}


def test_a_released_folder_resumes(stored, tmp_path):
    stored("benchmark_v1").rename(tmp_path / "out")
    keys = {"suite": "classics", "problems": ["Korns-11", "Nguyen-8"], "budget.seconds": 2}
    assert len(plan(build(BenchmarkSettings, keys)).open(tmp_path / "out")) == 2
    with pytest.raises(UsageError, match="lab=off, not on"):
        plan(build(BenchmarkSettings, keys | {"lab": True})).open(tmp_path / "out")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lab": "yes please"}, "off, on, unscaled"),
        ({"lab": "on", "noise": 0.1}, "leave out noise"),
        ({"suite": "blackbox", "lab": "on"}, "needs known laws"),
        ({"suite": "first_principles", "noise": 0.1}, "stay as they are"),
        ({"suite": "srbench", "twins": True}, "strogatz_bacres1 has none"),
    ],
)
def test_keys_that_do_not_go_together(keys, message):
    with pytest.raises(UsageError, match=message):
        plan(build(BenchmarkSettings, keys | {"pmlb.url": None}))


@pytest.mark.slow
def test_a_benchmark_is_interrupted_and_resumed(command, start_udsr, tmp_path):
    (tmp_path / "laws.yaml").write_text(LAWS)
    endless = ("suite=laws.yaml", "budget.seconds=500", "jobs=1", "out=out")
    with start_udsr("benchmark", *endless, cwd=tmp_path) as process:
        try:
            assert any("[1/2] product  recovered" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=120) == 130
        finally:
            process.kill()
    (product,) = records(tmp_path / "out").values()
    assert product.recovered and product.symbolic and product.found_by in product.stages
    assert "0 of 1 problems to run" in command("benchmark", *endless, "problems=prod*").err


def test_a_benchmark_is_summed_up_and_runs_only_once(command, tmp_path):
    (tmp_path / "laws.yaml").write_text(LAWS)
    summary = command("benchmark", *QUICK).out
    assert "Missed: 1 of 2" in summary and "sin(9871*a**3)" in summary and "50.0%" in summary
    assert "the law would have won" in summary
    assert "0 of 2 problems to run" in command("benchmark", *QUICK).err
    assert "noise=0.0, not 0.1" in command("benchmark", *QUICK, "noise=0.1", status=2).err
    assert "gp.enabled=True" in command("benchmark", *QUICK, "gp=off", status=2).err
    assert "stop_r2=1.0, not 0.9" in command("benchmark", *QUICK, "tpsr.stop_r2=0.9", status=2).err

    # Another budget starts afresh, and keeps the first one's results.
    keys = {"suite": "laws.yaml", "budget.seconds": 9}
    assert plan(build(BenchmarkSettings, keys)).open(tmp_path / "out") == {}
    assert (tmp_path / "out/problems/1500evaluations/product.json").exists()


@pytest.mark.slow
def test_operon_runs_in_a_sweep_and_an_edited_law_runs_again(command, tmp_path):
    (tmp_path / "laws.yaml").write_text(LAWS)
    sweep = ("benchmark", "-m", *QUICK, "solver=operon", "seed=0,1")
    command(*sweep)
    first = records(tmp_path / "out/seed=1")
    assert first["product"].r2 > 0.99 and first["product"].stages["operon"]["evaluations"] == 1500
    assert "2 problems, 2 seeds" in command("report", "out").out

    (tmp_path / "laws.yaml").write_text(LAWS.replace("9871", "9872"))
    command(*sweep)
    second = records(tmp_path / "out/seed=1")
    assert second["product"] == first["product"] and "9872" in second["hopeless"].law
    assert json.loads((tmp_path / "out/seed=1/job.json").read_text())["status"] == "done"


def test_the_far_end_of_a_measured_table_is_held_out_and_predicted(write_table, tmp_path):
    idle, x = np.random.default_rng(0).permutation(17), np.arange(17.0)
    write_table(idle=idle, x=x, y=2 * x)
    (tmp_path / "own.yaml").write_text("line: {table: data.csv, law: a*x, fitted: {a: 2}}")
    (case,) = load_suite(str(tmp_path / "own.yaml"))
    posed = PosedTable(case, BenchmarkSettings(beyond=0.25))
    assert posed.instance.X[:, 1].max() == 12 and posed.instance.target == "y"

    def interval(X, level):
        return np.array([np.full(len(X), 27), np.full(len(X), 31)])

    verdict = posed.judge(Answer(2 * variable(1) + 1, "guess", "budget", {}, (), interval))
    assert (verdict.covered, verdict.error_beyond) == (0.5, pytest.approx(1 / np.std(2 * x)))


def test_operon_fits_a_product_within_its_budget():
    X = np.random.default_rng(0).uniform(1, 2, (50, 2))
    answer = Operon(0, None, 1500).solve(Question(X, y := 3 * X[:, 0] * X[:, 1]))
    assert answer.formula.evaluate(X) == pytest.approx(y, rel=0.05)
    assert answer.stages["operon"]["evaluations"] == 1500


def test_operon_gets_the_whole_of_a_long_measured_table(monkeypatch):
    monkeypatch.setattr("udsr_cli.benchmark.operon.MAX_ROWS", 20)
    X = np.linspace(0, 2, 60)[:, None]
    y = np.maximum(X[:, 0] - 1, 0)  # level in the first rows
    answer = Operon(0, None, 1500).solve(Question(X, y, ("x",), None, "y"))
    assert answer.formula.evaluate(X) == pytest.approx(y, abs=0.2)


def test_operons_trees_mean_the_same_to_us():
    from pyoperon.sklearn import SymbolicRegressor

    regressor = SymbolicRegressor(
        allowed_symbols=",".join([*OPERATORS, "constant", "variable"]),
        population_size=200,
        generations=1,
        random_state=0,
    )
    X = np.random.default_rng(0).uniform(1, 2, (30, 3))
    regressor.fit(X, X[:, 0] / X[:, 2])
    agreements = []
    for individual in regressor.individuals_:
        theirs = regressor.evaluate_model(individual.Genotype, X)
        ours = to_formula(individual.Genotype, list(regressor.variables_)).evaluate(X)
        if np.isfinite(theirs).all():
            agreements.append(np.allclose(ours, theirs, rtol=1e-3, atol=1e-4))
    # Operon computes in float32, which a few ill-conditioned trees do not survive.
    assert len(agreements) > 50 and np.mean(agreements) > 0.95


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["suite=strogatz", "pmlb.cache=nowhere"], "nowhere/NAME/NAME.tsv.gz"),
        (["suite=feynmann"], "neither a suite nor a file"),
        (["suite=classics", "use_units=true"], "have no units"),
        (["target=y"], "speaks of one table"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_folder(command, tmp_path, keys, message):
    assert message in command("benchmark", *keys, "pmlb.url=null", "out=out", status=2).err
    assert not (tmp_path / "out").exists()
