"""A later stage, swept from copies of one run, and stages that get no time."""

import json
import re
import shutil

import numpy as np
import pytest

from udsr_cli.runs.folder import RunFolder

SMALL = "budget.seconds=null", "threads=1", "catalogue=off", "answer.patience=null"


@pytest.fixture
def table(write_table):
    x, noise = np.random.default_rng(0).uniform(1, 3, (2, 40))
    return write_table(x=x, y=np.sin(x * x) + noise)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_job_gives_what_the_stage_gives_on_a_copy(command, table, tmp_path):
    command("linear", table, *SMALL, "budget.evaluations=600", "out=run")
    before = contents(tmp_path / "run")
    sweep = "decode", "run", "-m", "tpsr.lam=0,1", "out=sweep"
    assert "2 of 2 jobs are done" in command(*sweep).err
    assert contents(tmp_path / "run") == before
    assert "0 of 2 jobs to run" in command(*sweep).err
    assert "tpsr.lam=1" in command("report", "sweep").out

    assert "holds a run with seed=0, not 1" in command(*sweep, "seed=0,1", status=2).err
    assert len(list(tmp_path.glob("sweep/*/job.json"))) == 2

    assert "2 of 2 jobs to run" in command("combine", *sweep[1:]).err
    command("decode", "run", "tpsr.lam=1")
    command("combine", "run")
    alone, job = (RunFolder(tmp_path / name) for name in ("run", "sweep/tpsr.lam=1"))
    assert job.read_result().front == alone.read_result().front
    assert list(job.read_result().stages) == ["linear", "decode", "combine"]
    assert "with tpsr.lam=1.0, not 0.0" in command(*sweep, status=2).err


def test_a_sweep_does_not_mix_copies_of_two_runs(command, table, tmp_path):
    sweep = "combine", "run", "-m", "out=sweep"
    command("linear", table, *SMALL, "budget.evaluations=100", "out=run")
    command(*sweep)
    shutil.rmtree(tmp_path / "run")
    command("linear", table, *SMALL, "budget.evaluations=100", "out=run")
    assert "is no copy of" in command(*sweep, status=1).err


@pytest.mark.parametrize("stage", ["simplify", "decode"])
def test_a_stage_that_gets_no_time_fails(stage, command, table, tmp_path):
    command("linear", table, *SMALL, "budget.evaluations=100", "out=run")
    result = (tmp_path / "run/result.json").read_bytes()
    for key in ("budget.seconds=1e-4", "budget.evaluations=1"):
        said = command(stage, "run", key, status=2).err
        assert f"stage {stage} got no time" in said and key.partition("=")[0] in said
    assert (tmp_path / "run/result.json").read_bytes() == result
    command(stage, "run", "budget.seconds=null", "budget.evaluations=2000")
    assert stage in json.loads((tmp_path / "run/progress.json").read_text())["stages"]


def test_a_component_that_never_had_a_turn_has_no_gain(command, table):
    keys = "tpsr=on,off", "lm=on,off", "budget.evaluations=100"
    command("finetune", table, "-m", *SMALL, *keys, "out=sweep")
    gains = command("report", "sweep").out.partition("Marginal gain")[2]
    assert re.search(r"lm \(2 pairs\) +[+-]\d", gains)
    assert re.search(r"tpsr \(never had a turn\) *\n", gains)


def test_a_released_run_goes_on_in_a_copy(command, stored, tmp_path):
    stored("run_v1")
    keys = "budget.seconds=null", "budget.evaluations=100", "threads=1"
    command("combine", "run_v1", "-m", *keys, "out=sweep")
    command("combine", "run_v1", *keys)
    in_place, copy = (RunFolder(tmp_path / name).read_result() for name in ("run_v1", "sweep/job"))
    assert copy.front == in_place.front


@pytest.mark.parametrize("sweep", [(), ("-m",)])
def test_simplify_shows_its_tree_once(sweep, command, write_table):
    a, b = np.random.default_rng(0).uniform(1, 3, (2, 200))
    table = write_table(a=a, b=b, y=np.sin(a / b))
    shown = command("simplify", table, *sweep, *SMALL, "budget.evaluations=2000", "out=run")
    assert (shown.out + shown.err).count("[scaling symmetry]") == 1
