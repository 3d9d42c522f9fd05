"""A real Dask cluster on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from udsr_cli.engine import dask_pool
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.engine.workers import WorkerLost

LIMIT = 10**9


@pytest.fixture
def one_worker():
    """A cluster in this process, and a way to set the share of its limit that its worker uses."""
    from distributed import LocalCluster

    private = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    size = {"n_workers": 0, "threads_per_worker": 1, "memory_limit": LIMIT}
    share = [0.0]
    with pytest.MonkeyPatch.context() as patch:
        memory = "distributed.system_monitor.SystemMonitor.get_process_memory"
        patch.setattr(memory, lambda _: int(share[0] * LIMIT))
        with LocalCluster(processes=False, **private, **size) as cluster:
            cluster.scale(1)
            cluster.wait_for_workers(1)
            yield cluster, cluster.workers[0], lambda used: share.insert(0, used)


@pytest.fixture
def cluster(tmp_path, until):
    """Its address, and its scheduler's and two workers' processes."""
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    file, log = tmp_path / "scheduler.json", tmp_path / "dask.log"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))

        def start(module, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.{module}", *private, *arguments]
            process = subprocess.Popen(command, cwd=tmp_path, env=env, stderr=output)
            stack.enter_context(process)
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        scheduler = start("dask_scheduler", "--port", "0", "--scheduler-file", str(file))
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [start("dask_worker", address, "--nthreads", "1", "--no-nanny") for _ in "ab"]
        until(lambda: log.read_text().count("Registered to") == 2)
        yield address, scheduler, workers


@pytest.mark.slow
def test_a_cluster_gives_the_local_answer_and_a_run_survives_its_loss(
    cluster, solved, on_one_worker, start_udsr, write_table, columns, until, tmp_path
):
    """One test, so that the second run finds workers that have their imports behind them."""
    address, scheduler, (first, second) = cluster
    result = solved(tmp_path / "counted", cluster="dask", **{"cluster.address": address})
    assert re.search(r"Steps: .*by tcp:.*by tcp:", (tmp_path / "counted/run.log").read_text())
    assert (result.front, result.rivals) == (on_one_worker.front, on_one_worker.rivals)

    keys = "cluster=dask", f"cluster.address={address}", "budget.seconds=200", "out=run"
    log, table = tmp_path / "run/run.log", write_table(**columns)

    def works_for(worker, seconds):
        before = worker.cpu_times().user
        until(lambda: worker.cpu_times().user > before + seconds)

    with start_udsr("solve", table, *keys, "answer.patience=null", cwd=tmp_path) as process:
        try:
            until(lambda: log.exists() and re.search(r"error 0\.00", log.read_text()))
            works_for(first, 0.5)
            first.kill()
            until(lambda: "was lost" in log.read_text())
            works_for(second, 0.5)
            assert log.read_text().count("was lost") == 1
            scheduler.kill()
            until(lambda: log.read_text().count("was lost") == 2)
            process.terminate()
            stdout, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert process.returncode == 143 and "Traceback" not in stderr, stderr
    assert result["front"][result["chosen"]]["r2"] > 0.999 and "y = " in stdout
    assert sum("was lost" in note for note in result["notes"]) == 2


@pytest.mark.slow
def test_a_spill_and_a_pause_do_not_change_the_answer(
    one_worker, solved, on_one_worker, until, monkeypatch
):
    cluster, worker, use_memory = one_worker
    step, statuses = dask_pool.DaskWorker._step, []

    def squeezed(self, order):
        if order.start is None and not worker.data.slow:  # the host holds this proposer
            worker.data["ballast"] = b"spilled last, as the newest"
            use_memory(0.9)
            until(lambda: worker.status.name == "paused" and not worker.data.fast)
        reply = step(self, order)
        statuses.append(worker.status.name)
        return reply

    monkeypatch.setattr(dask_pool.DaskWorker, "_step", squeezed)
    relief = threading.Timer(240, use_memory, [0])  # so that a hang ends, as a failure
    relief.start()
    try:
        result = solved(cluster="dask", **{"cluster.address": cluster.scheduler_address})
    finally:
        relief.cancel()
    assert (statuses[0], statuses[-1]) == ("running", "paused")
    assert (result.front, result.notes) == (on_one_worker.front, on_one_worker.notes)
    until(lambda: not worker.state.actors)
    del worker.data["ballast"]


@pytest.mark.slow
def test_a_worker_that_is_paused_as_it_starts_is_given_up_until_it_resumes(
    one_worker, until, monkeypatch
):
    cluster, worker, use_memory = one_worker
    start = dask_pool.DaskWorker._start

    def too_late(self):
        monkeypatch.undo()
        use_memory(0.9)
        until(lambda: worker.status.name == "paused")
        start(self)

    monkeypatch.setattr(dask_pool.DaskWorker, "_start", too_late)
    settings = ClusterSettings("dask", cluster.scheduler_address)
    with dask_pool.dask_pool(settings, None, print, threading.Event()) as pool:
        with pytest.raises(WorkerLost, match="paused"):
            pool.workers[1].started.result(120)
        use_memory(0)
        until(lambda: pool.grow() or pool.workers[-1].is_ready)


@pytest.mark.slow
def test_a_scheduler_that_is_lost_while_connecting_gets_one_message(
    one_worker, command, write_table, columns, monkeypatch
):
    cluster, await_worker = one_worker[0], dask_pool._await_worker

    def too_late(*arguments):
        cluster.close()
        monkeypatch.setattr(dask_pool, "_CONNECT_SECONDS", 0.2)
        return await_worker(*arguments)

    monkeypatch.setattr(dask_pool, "_await_worker", too_late)
    keys = "cluster=dask", f"cluster.address={cluster.scheduler_address}"
    done = command("solve", write_table(**columns), *keys, status=2)
    assert done.err.endswith("was lost while connecting.\n")


@pytest.mark.slow
def test_an_unreachable_cluster_gets_one_message(command, write_table, columns, monkeypatch):
    monkeypatch.setattr("udsr_cli.engine.dask_pool._CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:  # bound, so that nothing else is there
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        keys = "cluster=dask", f"cluster.address={address}"
        done = command("solve", write_table(**columns), *keys, status=2)
    assert f"Cannot reach a Dask scheduler at {address}" in done.err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cluster": "dask"}, "cluster.address"),
        ({"cluster.address": "tcp://127.0.0.1:1"}, "cluster=dask"),
        ({"cluster": "slurm", "cluster.partition": "a\nb"}, "cluster.partition may hold only"),
        ({"cluster": "slurm"}, "sbatch"),
    ],
)
def test_a_mistake_is_named(solved, keys, message, monkeypatch):
    monkeypatch.setenv("PATH", "")
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(ValueError, match=message):
        solved(**keys)
    assert signal.getsignal(signal.SIGINT) is handler
