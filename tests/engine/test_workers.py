"""Worker processes on this machine, and proposers that fail."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from udsr_cli.engine.host import ProposerError
from udsr_cli.engine.workers import ProcessWorker
from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.decoding.search import Decode
from udsr_cli.proposers.dsr_gp.finetune import Finetune

LONG = "threads=2", "budget.seconds=200", "answer.patience=null", "out=run"


@pytest.fixture
def eager(monkeypatch):
    """Workers start at once, so that even a short run on a fast machine has them."""
    monkeypatch.setattr("udsr_cli.engine.scheduler._GROW_AFTER_SECONDS", -1)


@pytest.fixture
def long_run(start_udsr, write_table, columns, tmp_path):
    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}  # so that a worker writes nothing but its replies
    with start_udsr("solve", write_table(**columns), *LONG, cwd=tmp_path, env=quiet) as process:
        yield process
        process.kill()


def working_child(process, besides=None):
    """One that has got beyond its imports and has taken steps."""

    def has_worked(child):
        return child.io_counters().write_count > 3 if psutil.LINUX else child.cpu_times().user > 3

    children = [child for child in psutil.Process(process.pid).children() if child != besides]
    return next(filter(has_worked, children), None)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_an_evaluation_budget_gives_one_answer_on_any_number_of_workers(
    solved, on_one_worker, eager, tmp_path
):
    result = solved(tmp_path, threads=3)
    assert re.search(r"Steps: .*by process \d+.*by process \d+", (tmp_path / "run.log").read_text())
    assert (result.front, result.rivals) == (on_one_worker.front, on_one_worker.rivals)
    assert not psutil.Process().children() or all(
        "engine.child" not in " ".join(child.cmdline()) for child in psutil.Process().children()
    )


def test_gp_is_handed_each_of_the_transformers_seeds_once(solved, monkeypatch):
    written, heard, step, hear = [], [], Decode.step, Finetune.hear

    def writing(self, news, quota):
        output = step(self, news, quota)
        written.extend(output.seeds)
        return output

    def hearing(self, news):
        heard.extend(news.seeds)
        hear(self, news)

    monkeypatch.setattr(Decode, "step", writing)
    monkeypatch.setattr(Finetune, "hear", hearing)
    solved(**{"aif.enabled": False, "lm.enabled": False, "gp.islands": 1})
    assert len(heard) > 20
    assert heard == written[: len(heard)]


@pytest.mark.slow
def test_a_dead_worker_is_replaced_and_none_outlives_a_killed_run(long_run, until, tmp_path):
    first = until(lambda: working_child(long_run))
    first.kill()
    second = until(lambda: working_child(long_run, besides=first))
    long_run.kill()
    until(lambda: is_gone(second), 10)
    assert f"process {first.pid} was lost (Killed" in (tmp_path / "run/run.log").read_text()


def test_sigterm_to_every_process_saves_the_run(long_run, until, tmp_path):
    child = until(lambda: working_child(long_run))
    child.send_signal(signal.SIGTERM)
    long_run.terminate()
    _, stderr = long_run.communicate(timeout=60)
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert (long_run.returncode, result["status"]) == (143, "interrupted"), stderr
    assert is_gone(child) and "lost" not in stderr
    assert result["front"][result["chosen"]]["train_r2"] > 0.5


@pytest.mark.slow
def test_a_worker_that_dies_with_steps_queued_costs_only_those(solved, eager, monkeypatch):
    step, killed = ProcessWorker._step, []

    def dying(worker, order):
        if order.key.island and not killed:
            killed.append(worker)
            worker._child.process.kill()
        return step(worker, order)

    monkeypatch.setattr(ProcessWorker, "_step", dying)
    keys = {"schedule": "staged", "lm": "off", "gp.islands": 12, "gp.enumeration": False}
    result = solved(evaluations=80_000, threads=2, **keys)
    assert result.best.r2 > 0.999 and f"{killed[0].name} was lost" in " ".join(result.notes)
    assert sum(stage["evaluations"] for stage in result.stages.values()) >= 0.98 * 80_000


@pytest.mark.slow
def test_a_script_needs_no_main_guard(write_table, columns, tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy as np\n"
        "from udsr_cli import SymbolicRegressor\n"
        "print('began', file=open('beginnings', 'a'))\n"
        f"rows = np.loadtxt({str(write_table(**columns))!r}, delimiter=',', skiprows=1)\n"
        "keys = {'answer.patience': None, 'budget.seconds': None, 'budget.evaluations': 100_000}\n"
        "keys |= {'catalogue': 'off', 'lm': 'off'}\n"
        "SymbolicRegressor(threads=2, settings=keys, out='run').fit(rows[:, :3], rows[:, 3])\n"
    )
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, check=True, timeout=300)
    assert (tmp_path / "beginnings").read_text() == "began\n"
    assert "by process" in (tmp_path / "run/run.log").read_text()


def test_a_solve_holds_blas_to_one_thread(solved, monkeypatch):
    """More would round differently from the workers, which have one."""
    run, seen = ClosedForms.run, set()

    def watched(*arguments):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return run(*arguments)

    monkeypatch.setattr(ClosedForms, "run", watched)
    with threadpool_limits(2, "blas"):
        solved(evaluations=10, aif="off", tpsr="off")
    assert seen == {1}


def test_a_proposer_that_raises_is_dropped_with_a_note_unless_strict(solved, monkeypatch, tmp_path):
    monkeypatch.setattr(ClosedForms, "run", lambda *_: 1 / 0)
    with pytest.raises(ProposerError, match="ZeroDivisionError"):
        solved(evaluations=300)
    monkeypatch.delenv("UDSR_STRICT")
    result = solved(tmp_path, evaluations=30_000, **{"lm.swapping": False})
    (note,) = [note for note in result.notes if "dropped" in note]
    assert "closed_forms" in note and "ZeroDivisionError" in note
    assert result.best.r2 > 0.99 and "Traceback" in (tmp_path / "run.log").read_text()
