"""What every test runs under, and fixtures for tests that go through the real command."""

import compileall
import csv
import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from udsr_cli.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
# A proposer that raises must fail the test, here and in every command that a test starts.
os.environ["UDSR_STRICT"] = "1"
# As in the command. Idle BLAS threads spin, on the cores that the other test workers need.
os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")})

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


def pytest_configure(config):
    # Under PYTHONDONTWRITEBYTECODE, every process that a test starts would compile the package.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "udsr_cli", quiet=2)
    gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all of torch, Numba and SymPy


@pytest.fixture(scope="session")
def first_solves(tmp_path_factory, pytestconfig):
    """The status, stdout and stderr of an easy and two hard solves, from an empty kernel cache.

    They run once for all of xdist's workers.
    """
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(pytestconfig, "workerinput") else base) / "first_solves"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (record := folder / "record.json").exists():
            record.write_text(json.dumps(_solve_from_cold(folder)))
            _keep_kernels(folder)
    return json.loads(record.read_text())


def _solve_from_cold(folder):
    import numpy as np  # not before the threads are set

    a, b, noise = np.random.default_rng(0).uniform(1, 2, (3, 200))
    for name, y in [("easy.csv", a / b), ("hard.csv", noise)]:
        np.savetxt(folder / name, np.c_[a, b, y], delimiter=",", header="a,b,y", comments="")
    hard = ["hard.csv", "budget.seconds=null", "budget.evaluations=5000"]
    runs = [
        subprocess.run(
            [sys.executable, "-c", WATCHED, "solve", *arguments],
            env=os.environ | {"UDSR_CACHE_DIR": str(folder), "PYTHONPATH": str(ROOT)},
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
        )
        for arguments in (["easy.csv"], hard, [*hard, "seed=1", "loss=robust"])
    ]
    return [(done.returncode, done.stdout, done.stderr) for done in runs]


def _empty_cache():
    """The folder of this machine's kernels, if it has none yet."""
    from udsr_cli.expression.compilation import cache_folder

    return None if any(cache_folder().glob("*.json")) else cache_folder()


def _keep_kernels(folder):
    if cache := _empty_cache():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            for pattern in ("*.nbc", "*.nbi", "*.json"):  # the receipts last
                for path in (folder / "kernels" / cache.name).glob(pattern):
                    shutil.copy(path, cache)


@pytest.fixture(scope="session", autouse=True)
def _one_compile(request):
    """Where a test will compile from cold anyway, it does so first, and the others use its work."""
    wanted = any("first_solves" in item.fixturenames for item in request.session.items)
    if wanted and _empty_cache():
        request.getfixturevalue("first_solves")


@pytest.fixture(scope="session")
def start_udsr():
    """Start `udsr` from this clone, and return its process."""

    def start(*arguments, cwd, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "udsr_cli", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            encoding="utf-8",
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    return start


@pytest.fixture
def udsr(start_udsr, tmp_path):
    """Run `udsr` in the test's folder, and check its exit status."""

    def run(*arguments, cwd=None, status=0, **options):
        with start_udsr(*arguments, cwd=cwd or tmp_path, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == status, stdout + stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Like `udsr`, but in this process, which saves two seconds of imports."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        shown = capsys.readouterr()
        assert "Traceback" not in shown.err, shown.err
        return shown

    return command


@pytest.fixture
def write_table(tmp_path):
    """Write columns as a CSV file in the test's folder, at full precision."""

    def write(name="data.csv", **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return path

    return write


@pytest.fixture(scope="session")
def log_probabilities():
    """Of each tree in a controller's `Replay`, priors included."""
    return lambda replay: replay._log_p[replay._chosen].sum(axis=0, where=replay._real)
