import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from udsr_cli.expression.compilation import cache_folder
from udsr_cli.proposers.warm_up import COMPILING, prepare_kernels

# Runs `udsr`, and fails if Numba compiles anything that `prepare_kernels` did not ask for.
WATCHED = """
import runpy, os, traceback
from numba.core import event

class Watch(event.Listener):
    def on_start(self, event):
        if "prepare_kernels" not in [frame.name for frame in traceback.extract_stack()]:
            print("unprepared:", event.data, flush=True)
            os._exit(9)

    def on_end(self, event):
        pass

event.register("numba:compile", Watch())
runpy.run_module("udsr_cli", run_name="__main__")
"""


@pytest.fixture
def cache(tmp_path):
    """A copy of the full cache, for `UDSR_CACHE_DIR=tmp_path`."""
    prepare_kernels("search", print)
    return shutil.copytree(cache_folder(), tmp_path / "kernels" / cache_folder().name)


def test_a_solve_compiles_what_it_reaches_and_says_so(write_table, tmp_path, pytestconfig):
    def steps(*arguments):
        env = {"UDSR_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(pytestconfig.rootpath)}
        done = subprocess.run(
            [sys.executable, "-c", WATCHED, "solve", *arguments],
            env=os.environ | env,
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        lines = done.stderr.splitlines()
        return [line for line in lines if line.startswith("Compiling") and line != COMPILING]

    a, b, noise = np.random.default_rng(0).uniform(1, 2, (3, 200))
    easy, hard = write_table("easy.csv", a=a, b=b, y=a / b), write_table(a=a, b=b, y=noise)
    assert steps(easy) == [
        "Compiling 1 of 2: evaluating formulas",
        "Compiling 2 of 2: fitting constants",
    ]
    budget = "budget.seconds=null", "budget.evaluations=5000"
    assert steps(hard, *budget)[-1].endswith("genetic programming")
    assert steps(hard, *budget, "seed=1", "loss=robust") == []


def test_a_ready_group_costs_nothing():
    prepare_kernels("search", print)
    assert [prepare_kernels(group, pytest.fail) for group in ("fit", "grammar")] == [0.0, 0.0]


@pytest.mark.parametrize("pattern", ["interpreter.*.nbi", "interpreter.*.nbc", "evaluate.json"])
def test_jobs_that_start_together_mend_a_file_that_was_cut_short(
    pattern, cache, start_udsr, udsr, write_table, tmp_path
):
    for path in cache.glob(pattern):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    table, env = write_table(x=range(1, 21), y=range(2, 42, 2)), {"UDSR_CACHE_DIR": str(tmp_path)}
    jobs = [start_udsr("solve", table, f"out={k}", cwd=tmp_path, env=env) for k in "ab"]
    shown = [job.communicate() for job in jobs]
    assert all("y = 2*x" in stdout for stdout, _ in shown), shown
    assert any(COMPILING in stderr for _, stderr in shown)
    assert COMPILING not in udsr("solve", table, env=env).stderr
