"""The commands where Python lacks what it lacks on Windows, and where there is no torch.

Each process that a test starts loses those parts in its `sitecustomize`.
"""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.pretrain.record import read_metrics

ROOT = Path(__file__).parents[2]
LIKE_WINDOWS = """
import multiprocessing, os, signal, subprocess

for name in "pthread_sigmask setitimer alarm SIGVTALRM SIGALRM SIGUSR2 SIGPIPE".split():
    delattr(signal, name)
for name in "fork setpgrp killpg sched_getaffinity".split():
    vars(os).pop(name, None)
multiprocessing.set_start_method("spawn")
start = subprocess.Popen.__init__

def without_descriptors(*arguments, pass_fds=(), **options):
    assert not pass_fds
    start(*arguments, **options)

subprocess.Popen.__init__ = without_descriptors
"""
NO_TORCH = """
import os, sys
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
os.write(1, b"A start-up hook may print.")
"""
COUNTED = "budget.seconds=null", "answer.patience=null", "catalogue=off"

pytestmark = pytest.mark.slow


@pytest.fixture
def elsewhere(udsr, tmp_path):
    def run(customisation, *arguments, **options):
        (tmp_path / "sitecustomize.py").write_text(customisation)
        env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", "PYTHONIOENCODING": "cp1252"}
        return udsr(*arguments, env=env, **options)

    return run


def test_a_solve_has_workers_and_needs_no_torch(elsewhere, write_table, python_module, tmp_path):
    x, noise = np.random.default_rng(0).uniform(1, 3, (2, 100))
    table = write_table(θ=x, λ=x**2 + noise / 100)
    keys = *COUNTED, "budget.evaluations=100000", "threads=2", "out=run"
    elsewhere(LIKE_WINDOWS + NO_TORCH, "solve", table, *keys)
    assert re.search(r"Steps: .*by process \d+", (tmp_path / "run/run.log").read_text("utf-8"))
    result = json.loads((tmp_path / "run/result.json").read_bytes())
    assert {"simplify", "linear", "decode", "finetune"} <= result["stages"].keys()

    source = elsewhere(LIKE_WINDOWS, "export", "run", "format=numpy").stdout
    assert "θ" in source and python_module(source)["predict"]([[2.0]]) == pytest.approx(
        [4], rel=0.01
    )


def test_a_benchmark_applies_srbenchs_rule(elsewhere, tmp_path):
    keys = "suite=classics", "problems=Nguyen-8", "budget.evaluations=500", "jobs=1", "out=out"
    elsewhere(LIKE_WINDOWS + NO_TORCH, "benchmark", *COUNTED, *keys)
    (record,) = tmp_path.glob("out/problems/*/*.json")
    assert json.loads(record.read_bytes())["symbolic"]


def test_pretraining_gets_batches_from_a_spawned_worker(elsewhere, tmp_path):
    small = "controller.batch_size=4", "controller.validation_problems=4", "budget.steps=2"
    elsewhere(LIKE_WINDOWS, "pretrain", *small, "device=cpu", "threads=1", "workers=1", "out=run")
    assert read_metrics(tmp_path / "run").step == 2


@pytest.mark.parametrize("keys", [(), ("preset=paper",), ("tpsr.device=cuda",)])
def test_what_needs_torch_says_so(keys, command, write_table, monkeypatch):
    monkeypatch.setattr("udsr_cli.errors.find_spec", lambda _: None)
    words = ("solve", write_table(x=range(9), y=range(9)), *keys) if keys else ("pretrain",)
    assert command(*words, status=2).err.endswith("needs PyTorch, which is not installed.\n")
