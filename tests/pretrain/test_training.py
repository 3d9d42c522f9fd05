"""The loop and the controller's two objectives."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

from udsr_cli.errors import UsageError
from udsr_cli.networks.weights import load_weights
from udsr_cli.pretrain.controller_task import advantages
from udsr_cli.pretrain.loop import train
from udsr_cli.pretrain.record import TrainingRecord, read_metrics
from udsr_cli.pretrain.settings import OptimiserSettings, PretrainSettings
from udsr_cli.pretrain.task import make_task
from udsr_cli.runs.schema import build

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pretrain_v1"
SMALL = {
    "device": "cpu",
    "controller.network": {"rows": 32, "attended_rows": 8, "statistics_width": 32},
    "controller.optimiser": {"learning_rate": 0.01, "warmup_steps": 2},
    "controller.batch_size": 16,
    "controller.rl": {"batch_size": 4, "samples": 40},
    "controller.validation_problems": 4,
}


def run(folder, steps, keys=(), stop_at=None):
    settings, stop = (
        build(PretrainSettings, {**SMALL, "budget.steps": steps, **dict(keys)}),
        threading.Event(),
    )

    def show(record):
        if record.step == stop_at:
            stop.set()

    folder.mkdir(exist_ok=True)
    return train(make_task(settings), settings, folder, stop, show)


def arrays(folder):
    return {name: a.tolist() for name, a in load_weights(folder, "controller").arrays.items()}


@pytest.mark.parametrize(
    ("objective", "figure", "gain"), [("sl", "label_loss", -3), ("rl", "reward", 0.1)]
)
@pytest.mark.slow
def test_both_objectives_learn(tmp_path, objective, figure, gain):
    keys = {"objective": objective, "controller.validation_problems": 40}
    first, last = (row["validation"][figure] for row in run(tmp_path, 40, keys).history)
    assert (last - first) / gain > 1


def test_equation_9_at_the_papers_sizes_has_a_gradient():
    reward = np.array([np.arange(10) / 10, np.zeros(10)])
    # The 0.95 quantile of 0, 0.1 ... 0.9 is 0.855, and B·ε·N is 2 · 0.05 · 10.
    np.testing.assert_allclose(advantages(reward, 0.05), [[0] * 9 + [0.045], [0] * 10])


@pytest.mark.parametrize(
    "keys",
    [
        {"controller.generator": "hard", "controller.optimiser.average_steps": 3},
        {"objective": "rl"},
        {"precision": "bfloat16"},
        {"objective": "rl", "precision": "float16"},
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, keys):
    keys = {**keys, "validate_every": 4}
    whole = run(tmp_path / "whole", 6, keys)
    assert run(tmp_path / "broken", 6, keys, stop_at=3).step == 3
    assert arrays(tmp_path / "broken") != arrays(tmp_path / "whole")
    resumed = run(tmp_path / "broken", 6, {**keys, "workers": 2})
    assert arrays(tmp_path / "broken") == arrays(tmp_path / "whole")
    for ours, theirs in zip(resumed.history, whole.history, strict=True):
        times = dict.fromkeys(("seconds", "cpu_seconds", "waiting_seconds"))
        assert ours | times == theirs | times


def test_the_weights_file_holds_the_moving_average(tmp_path):
    def head(name):
        return load_weights(tmp_path / name, "controller").arrays["controller.head.weight"]

    run(tmp_path, 1, {"controller.optimiser.average_steps": 50})
    # The head starts at zero, and the first step's average spans 1.1 steps.
    present = head("checkpoint.safetensors")
    assert present.any()
    np.testing.assert_allclose(head("weights.safetensors"), present / 1.1, rtol=1e-5)


def test_a_folder_is_not_taken_over_by_another_run(tmp_path):
    run(tmp_path, 1)
    before = arrays(tmp_path)
    with pytest.raises(UsageError, match=r"controller\.batch_size=16, not 8"):
        run(tmp_path, 2, {"controller.batch_size": 8})
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(UsageError, match=r"no checkpoint\.safetensors"):
        run(tmp_path, 2)
    assert arrays(tmp_path) == before


def test_start_from_takes_the_weights_of_a_network_of_the_same_sizes(tmp_path):
    run(tmp_path / "a", 3)
    keys = {"start_from": str(tmp_path / "a"), "objective": "rl", "seed": 4}
    run(tmp_path / "b", 1, keys, stop_at=0)
    assert arrays(tmp_path / "b") == arrays(tmp_path / "a")
    with pytest.raises(UsageError, match="width=32, not 8"):
        run(tmp_path / "c", 1, {**keys, "controller.network.width": 8})


def test_a_time_budget_ends_a_run(tmp_path):
    assert run(tmp_path, None, {"budget.seconds": 1e-9}).step == 1


def test_a_cpu_budget_counts_the_training_behind_start_from(tmp_path):
    keys = {"budget.cpu_seconds": 1e-9}
    assert run(tmp_path / "a", None, keys).step == 1
    assert run(tmp_path / "b", None, {**keys, "start_from": str(tmp_path / "a")}).step == 0


def test_the_pace_is_that_since_the_last_validation():
    record = TrainingRecord({}, step=1, problems=100, seconds=10, waiting_seconds=9)
    record.close_period({})
    record.step, record.problems, record.seconds, record.waiting_seconds = 2, 300, 14, 10
    assert record.pace() == (50, 0.25)
    record.close_period({})
    assert record.pace() == (50, 0.25)


def test_a_checkpoint_of_the_first_format_goes_on(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    settings = build(PretrainSettings, {**read_metrics(FIXTURE).settings, "budget.steps": 3})
    assert [row["step"] for row in train(make_task(settings), settings, tmp_path).history] == [
        0,
        2,
        3,
    ]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_cuda_without_cuda_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="device=cuda, but"):
        run(tmp_path, 1, {"device": "cuda"})


def test_schedules():
    rates = {
        schedule: [OptimiserSettings(1, 4, schedule, 32).rate_at(step) for step in (1, 16, 64)]
        for schedule in ("constant", "inverse_sqrt", "linear")
    }
    assert rates == {
        "constant": [0.25, 1, 1],
        "inverse_sqrt": [0.25, 0.5, 0.25],
        "linear": [0.25, 0.5, 0.02],
    }
    by_time = OptimiserSettings(1, 4, "cpu_time", decay_cpu_seconds=100).rate_at
    assert [by_time(1, 50), by_time(9, 50), by_time(9, 200)] == [0.125, 0.5, 0.02]
