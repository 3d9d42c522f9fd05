"""Sweeps on the launchers that need no cluster."""

import argparse
import json
import os
import signal

import numpy as np
import pytest
import yaml

from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.cli.main import main
from udsr_cli.runs.settings import Settings, available_cores


def sweep(task, root, *overrides):
    add_config_arguments(parser := argparse.ArgumentParser())
    parser.set_defaults(command="solve")
    arguments = parser.parse_args(["-m", *overrides, f"out={root}"])
    return launch("solve", Settings, arguments, task)


@pytest.fixture
def table(write_table):
    x = np.linspace(1, 3, 40)
    return write_table(x=x, y=x**3)


def test_a_rerun_does_only_the_two_jobs_that_failed(table, tmp_path, capsys):
    root = tmp_path / "sweep"
    blockers = [root / f"seed={seed}" / "config.yaml" for seed in (0, 1)]
    for blocker in blockers:
        blocker.parent.mkdir(parents=True)
        blocker.write_text("in the way")
    command = ["solve", str(table), "-m", "seed=0,1,2", f"out={root}"]

    assert main(command) == 1
    said = capsys.readouterr().err
    assert "failed: seed=0" in said and "failed: seed=1" in said
    logs = {path: path.read_text() for path in root.glob("seed=2/run.log")}
    assert len(logs) == len(list(root.glob("*/result.json"))) == 1

    for blocker in blockers:
        blocker.unlink()
    assert main(command) == 0
    assert all(path.read_text() == text for path, text in logs.items())
    results = [json.loads(path.read_text()) for path in root.glob("*/result.json")]
    assert [result["expression"] for result in results] == ["x**3"] * 3

    table.write_text(table.read_text() + "4,64\n")
    assert main(command) == 1
    assert capsys.readouterr().err.count("holds a run on other data") == 3


def test_a_crash_is_listed_and_loses_no_other_job(tmp_path, capsys):
    ran = []

    def task(settings, job):
        ran.append(1 / (settings.seed - 1))

    assert sweep(task, tmp_path, "seed=0,1,2") == 1
    assert ran == [-1, 1]
    assert "failed: seed=1  ZeroDivisionError" in capsys.readouterr().err
    assert "Traceback" in (tmp_path / "seed=1" / "run.log").read_text()


@pytest.mark.slow
def test_a_killed_worker_does_not_cost_the_jobs_in_the_queue(tmp_path, capsys):
    def task(settings, job):
        if settings.seed == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    keys = "seed=range(4)", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    assert sweep(task, tmp_path, *keys) == 1
    said = capsys.readouterr().err
    assert "failed: seed=0  Its process was killed" in said and "waiting" not in said
    assert said.count("failed: seed") <= 2  # and perhaps the one beside it


def test_a_signal_stops_the_sweep_and_a_rerun_goes_on(tmp_path):
    ran = []

    def task(settings, job):
        ran.append(settings.seed)
        if ran == [0, 1]:
            os.kill(os.getpid(), signal.SIGTERM)
            assert job.stop.wait(60)

    assert sweep(task, tmp_path, "seed=0,1,2") == 143
    assert sweep(task, tmp_path, "seed=0,1,2") == 0
    assert ran == [0, 1, 1, 2]


def test_an_experiment_sweeps_the_keys_that_the_command_leaves_open(tmp_path):
    seen = set()

    def task(s, job):
        seen.add((s.gp.enabled, s.lspt.enabled and s.lspt.weights, s.aif.surrogate))

    given = "dsr=on", "lm=on", "aif=on", "gp=off"
    assert sweep(task, tmp_path, "experiment=ablation", *given) == 0
    assert seen == {(False, lspt, "network") for lspt in (False, "sl", "rl")}


@pytest.mark.slow
def test_leave_one_out_turns_off_each_component_alone(tmp_path):
    seen = []

    def task(s, job):
        parts = (s.gp, s.lm, s.aif, s.dsr, s.lspt, s.tpsr)
        seen.append(tuple(not part.enabled for part in parts))

    assert sweep(task, tmp_path, "experiment=leave_one_out") == 0
    assert len(set(seen)) == 7 and sorted(map(sum, seen)) == [0] + [1] * 6


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
@pytest.mark.slow
def test_local_jobs_divide_the_cores(launcher, command, table, tmp_path):
    root = tmp_path / "my sweep, n=2 [a]"
    command("solve", table, "-m", "target=x,y", f"hydra/launcher={launcher}", f"out={root}")
    for target, law in [("x", "y**(1/3)"), ("y", "x**3")]:
        job = root / f"target={target}"
        assert json.loads((job / "result.json").read_text())["expression"] == law
        threads = yaml.safe_load((job / "config.yaml").read_text())["threads"]
        assert threads == max(1, available_cores() // 2)


def test_slurm_without_slurm_is_one_message(table, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    for launcher in ("slurm_cpu", "slurm_gpu"):
        assert main(["solve", str(table), "-m", f"hydra/launcher={launcher}"]) == 2
        assert "needs Slurm's sbatch" in capsys.readouterr().err


def test_hydras_folders_take_the_place_of_out(command, table, tmp_path):
    command("solve", table, "target=y", "hydra.run.dir=my runs/${target}_${seed}")
    assert (tmp_path / "my runs/y_0/result.json").exists()
    both = "hydra.run.dir=unused", "hydra.sweep.dir=${hydra.job.name}/θ"
    command("solve", table, "-m", "target=choice(x, y)", *both)
    jobs = {path.parent.name for path in tmp_path.glob("udsr/θ/*/result.json")}
    assert jobs == {"target=x", "target=y"}
    assert not (tmp_path / "outputs").exists() and not (tmp_path / "unused").exists()


def test_a_config_dir_adds_experiments_and_groups_to_a_sweep(command, table, tmp_path):
    files = {
        "experiment/own": "hydra: {sweep: {dir: mine}, sweeper: {params: {size: glob(*)}}}",
        "size/small": "max_size: 11",
        "size/large": "max_size: 22",
    }
    for name, text in files.items():
        (path := tmp_path / f"my conf/{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# @package _global_\n{text}")
    command("solve", table, "-m", "--config-dir", "my conf", "+experiment=own")
    configs = {p.parent.name: yaml.safe_load(p.read_text()) for p in tmp_path.glob("mine/*/*.yaml")}
    sizes = {name: config["max_size"] for name, config in configs.items()}
    assert sizes == {"size=small": 11, "size=large": 22}
