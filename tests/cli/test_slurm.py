"""A sweep as a real Slurm array. `make test-slurm` starts a private cluster and runs this."""

import argparse
import json
import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest

from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.runs.settings import Settings

pytestmark = pytest.mark.skipif(
    "UDSR_TEST_SLURM" not in os.environ, reason="needs the cluster of `make test-slurm`"
)


def slurm(*command):
    return subprocess.check_output(command, text=True, timeout=30).strip()


def wait_for(process, condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.1)


def release(job):
    # Slurm would hold a requeued job back for two minutes. It does need a moment: a launch in the
    # second in which the last was revoked counts as revoked too.
    time.sleep(5)
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now")


def is_pending(job):
    return slurm("squeue", "--noheader", "--format=%T", "-j", job) == "PENDING"


def test_a_preempted_job_goes_on_from_its_checkpoint(start_udsr, udsr, write_table, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, 200)
    # The three exact targets end at once. The job to pre-empt searches until its budget is spent.
    # It comes last, since scancel fails while any task of the array has yet to start.
    noisy = np.sin(x * x) + x + 0.05 * rng.standard_normal(200)
    table = write_table(x=x, noisy=noisy, a=x**2, b=1 / x, c=x**3)
    root = tmp_path / "sweep"
    keys = "target=a,b,c,noisy", "inputs=[x]", "budget.seconds=15", "hydra/launcher=slurm_cpu"
    keys += ("answer.patience=null",)

    with start_udsr("solve", table, "-m", *keys, f"out={root}", cwd=tmp_path) as process:
        try:
            wait_for(process, (root / "target=noisy" / "linear.npz").exists)
            queue = slurm("squeue", "--noheader", "--format=%i").split()
            (job,) = [name for name in queue if name.endswith("_3")]
            slurm("scancel", "--signal=TERM", job)  # on which it saves, and goes on
            wait_for(process, lambda: "Resuming" in (root / "target=noisy" / "run.log").read_text())
            slurm("scancel", "--signal=USR2", job)
            wait_for(process, lambda: is_pending(job))
            stopped = json.loads((root / "target=noisy" / "result.json").read_text())
            release(job)
            _, stderr = process.communicate(timeout=240)
        finally:
            process.kill()

    assert process.returncode == 0, stderr
    assert "4 of 4 jobs are done" in stderr
    results = {p.parent.name: json.loads(p.read_text()) for p in root.glob("*/result.json")}
    resumed = results.pop("target=noisy")
    assert {result["expression"] for result in results.values()} == {"x**2", "1/x", "x**3"}
    assert (stopped["status"], resumed["status"]) == ("interrupted", "budget")
    spent = int(sum(stage["evaluations"] for stage in stopped["stages"].values()))
    assert f"s and {spent:,} evaluations." in (root / "target=noisy" / "run.log").read_text()
    assert "noisy" in udsr("report", root).stdout


def test_a_sweep_beyond_the_array_limit_completes_with_its_cores(tmp_path, monkeypatch):
    assert re.search(r"MaxArraySize += 4\n", slurm("scontrol", "show", "config"))
    cores = min(2, int(slurm("sinfo", "--noheader", "--format=%c")))

    def task(settings, job):
        seen = [os.environ.get(name) for name in ("SLURM_ARRAY_JOB_ID", "SRUN_CPUS_PER_TASK")]
        (job.folder / "seen.json").write_text(json.dumps([*seen, settings.threads]))

    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    add_config_arguments(parser := argparse.ArgumentParser())
    parser.set_defaults(command="solve")
    keys = "seed=range(6)", "hydra/launcher=slurm_cpu", f"hydra.launcher.cpus_per_task={cores}"
    assert launch("solve", Settings, parser.parse_args(["-m", *keys, f"out={tmp_path}"]), task) == 0
    seen = [json.loads(path.read_text()) for path in tmp_path.glob("*/seen.json")]
    assert sorted(Counter(array for array, *_ in seen).values()) == [2, 4]
    assert {tuple(rest) for _, *rest in seen} == {(str(cores), cores)}


@pytest.mark.skipif("UDSR_TEST_SLOW" not in os.environ, reason="waits minutes for Slurm's clock")
@pytest.mark.parametrize("cause", ["preemption", "grace", "timeout"])
def test_a_job_that_slurm_ends_saves_and_is_requeued(cause, start_udsr, write_table, tmp_path):
    x, noise = np.random.default_rng(0).uniform(1, 3, (2, 200))
    table, folder = write_table(x=x, y=np.sin(x * x) + noise / 10), tmp_path / "sweep" / "job"
    keys = ["hydra/launcher=slurm_cpu", "answer.patience=null", "out=sweep", "budget.seconds=60"]
    if cause == "timeout":  # Slurm warns from 30 to 90 s after the start
        limit = "hydra.launcher.timeout_min=2", "hydra.launcher.signal_delay_s=30"
        keys[-1:] = *limit, "budget.seconds=95"
    slurm("scontrol", "update", "PartitionName=main", f"GraceTime={10 * (cause == 'grace')}")

    with start_udsr("solve", table, "-m", *keys, cwd=tmp_path) as process:
        try:
            wait_for(process, (folder / "linear.npz").exists)
            job = slurm("squeue", "--noheader", "--format=%i")
            if cause != "timeout":
                slurm("sbatch", "--partition=urgent", "--exclusive", "-o/dev/null", "--wrap=true")
            wait_for(process, lambda: is_pending(job))
            stopped = json.loads((folder / "result.json").read_text())
            release(job)
            _, stderr = process.communicate(timeout=400)
        finally:
            process.kill()

    assert process.returncode == 0 and "1 of 1 jobs are done" in stderr, stderr
    resumed = json.loads((folder / "result.json").read_text())
    assert (stopped["status"], resumed["status"]) == ("interrupted", "budget")
    spent = int(sum(stage["evaluations"] for stage in stopped["stages"].values()))
    assert f"s and {spent:,} evaluations." in (folder / "run.log").read_text()
    (log,) = (tmp_path / "sweep" / ".submitit").glob("*/*log.out")
    assert ("this job is timed-out" in log.read_text()) == (cause == "timeout")


def test_a_solve_gets_its_workers_from_slurm_over_tls(udsr, start_udsr, write_table, tmp_path):
    x, noise = np.random.default_rng(0).uniform(1, 3, (2, 200))
    table = write_table(x=x, y=np.sin(x * x) + noise / 10)
    keys = "cluster=slurm", "cluster.workers=1", "cluster.interface=lo", "answer.patience=null"

    def queue():
        return slurm("squeue", "--noheader", "--name=udsr", "--format=%T")

    def await_empty_queue():
        deadline = time.monotonic() + 60
        while queue():
            assert time.monotonic() < deadline
            time.sleep(0.2)

    udsr("solve", table, *keys, "budget.seconds=null", "budget.evaluations=100000", "out=run")
    log = (tmp_path / "run/run.log").read_text()
    assert " by tls://127.0.0.1:" in log
    await_empty_queue()
    (workers_log,) = Path(re.search("Logs: (.*)", log)[1]).glob("*.log")
    assert "Registered to" in workers_log.read_text()

    with start_udsr("solve", table, *keys, "out=killed", cwd=tmp_path) as process:
        try:
            wait_for(process, (tmp_path / "killed/finetune.npz").exists)
            assert queue() == "RUNNING"
        finally:
            process.kill()
    await_empty_queue()

    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not any("udsr_cli.engine.slurm" in command for command in commands)

    refused = udsr("solve", table, *keys, "cluster.partition=none", status=2)
    assert "invalid partition" in refused.stderr.lower()
