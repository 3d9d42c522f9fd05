"""`udsr pretrain`, end to end."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from udsr_cli.benchmark.suites import load_suite
from udsr_cli.cli.config import load_config
from udsr_cli.cli.main import main
from udsr_cli.networks.weights import load_weights
from udsr_cli.pretrain.batches import batches
from udsr_cli.pretrain.record import read_metrics
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import make_task

ROOT = Path(__file__).parents[2]
SMALL = [
    "device=cpu",
    "threads=1",
    "controller.batch_size=8",
    "controller.validation_problems=12",
    "controller.report_samples=20",
    "controller.network.rows=32",
    "controller.network.statistics_width=8",
]


@pytest.mark.slow
def test_ctrl_c_saves_and_the_same_command_goes_on(start_udsr, tmp_path):
    command = "pretrain", *SMALL, "validate_every=2", "workers=1"
    with start_udsr(*command, "out=broken", cwd=tmp_path, start_new_session=True) as process:
        for line in process.stderr:
            if line.startswith("2 steps"):
                os.killpg(process.pid, signal.SIGINT)  # as a terminal does
                break
        _, stderr = process.communicate(timeout=300)
    assert process.returncode == 130
    assert re.search(r"\([\d,]+ problems/s, \d+% waiting for data\)", line)
    assert "Interrupted" in stderr and "Traceback" not in stderr

    steps = f"budget.steps={read_metrics(tmp_path / 'broken').step + 3}"
    for name in ("broken", "whole"):
        assert main([*command, "workers=0", steps, f"out={tmp_path / name}"]) == 0
    broken, whole = (load_weights(tmp_path / name, "controller") for name in ("broken", "whole"))
    np.testing.assert_equal(broken.arrays, whole.arrays)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
@pytest.mark.slow
def test_sigterm_to_every_process_saves(start_udsr, tmp_path):
    command = "pretrain", *SMALL, "validate_every=2", "workers=1", "out=run"
    with start_udsr(*command, cwd=tmp_path) as process:
        try:
            next(line for line in process.stderr if line.startswith("2 steps"))
            workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            for pid in [*workers, process.pid]:
                os.kill(int(pid), signal.SIGTERM)
            _, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert workers and process.returncode == 143 and "Traceback" not in stderr, stderr
    assert read_metrics(tmp_path / "run").step >= 2


@pytest.mark.slow
def test_two_processes_under_torchrun_average_their_gradients(tmp_path):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    keys = [*SMALL, "budget.steps=2"]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    subprocess.run(
        [
            sys.executable,
            *torchrun,
            f"--master-port={port}",
            "-m",
            "udsr_cli",
            "pretrain",
            *keys,
            "out=run",
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT), "GLOO_SOCKET_IFNAME": loopback},
        check=True,
        timeout=600,
    )
    record = read_metrics(tmp_path / "run")
    assert (record.hardware["processes"], record.problems) == (2, 32)

    # The same two steps, in plain torch.
    task = make_task(load_config("pretrain", PretrainSettings, keys))
    torch.manual_seed(0)
    network = task.build()
    adam = torch.optim.Adam(network.parameters())
    sources = [batches(task, 0, rank, 1, 0) for rank in (0, 1)]
    for step in (1, 2):
        adam.zero_grad()
        (sum(task.loss(network, *next(source)[:2])[0] for source in sources) / 2).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        adam.param_groups[0]["lr"] = task.optimiser.rate_at(step)
        adam.step()
    stored = load_weights(tmp_path / "run", "controller").arrays["controller.head.weight"]
    assert np.abs(stored).max() > 5e-5
    np.testing.assert_allclose(stored, network.controller.head.weight.detach(), atol=1e-6)


@pytest.mark.slow
def test_a_sweep_through_submitit_is_reported_and_its_weights_solve(
    command, write_table, tmp_path, monkeypatch
):
    keys = *SMALL, "budget.steps=2", "controller.rl.batch_size=2"
    command("pretrain", "-m", *keys, "objective=rl", "hydra/launcher=submitit_local", "out=sweep")
    job = tmp_path / "sweep" / "job"
    assert read_metrics(job).settings["objective"] == "rl"

    some = load_suite("feynman")[::8]  # enough for every section of the page
    monkeypatch.setattr("udsr_cli.report.pretraining.measurement.load_suite", lambda _: some)
    assert "job, other data" in command("report", "sweep").out
    page = (tmp_path / "sweep" / "report.html").read_text()
    for title in ("Reward on Feynman", "Entropy on held-out", "Train: loss", "Validation: reward"):
        assert f"<h3>{title}" in page
    assert "<h3>Traces, lm=on" in page and "<h3>Ranges of the inputs" in page

    x = np.linspace(1, 3, 60)
    solve = ["solve", str(write_table(x=x, y=np.sin(x * x))), "aif=off", "lm=off", "threads=1"]
    solve += ["budget.seconds=null", "budget.evaluations=100000", f"lspt.checkpoint={job}"]
    command(*solve, "out=run")
    assert json.loads((tmp_path / "run" / "result.json").read_text())["status"] == "exact"


def test_a_corrupt_checkpoint_is_an_error_even_where_no_search_is_needed(
    write_table, tmp_path, capsys
):
    table = str(write_table(x=range(1, 30), y=range(2, 60, 2)))
    assert main(["solve", table, f"lspt.checkpoint={table}", f"out={tmp_path / 'run'}"]) == 2
    assert "is damaged, or is not a weights file" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_the_papers_sizes_train(tmp_path):
    keys = "controller=paper", "controller.validation_problems=2", "controller.batch_size=4"
    assert (
        main(["pretrain", *keys, "device=cpu", "threads=1", "budget.steps=1", f"out={tmp_path}"])
        == 0
    )
    arrays = load_weights(tmp_path, "controller").arrays
    assert arrays["encoder.head.weight"].shape == (64, 2 * 20)
