"""What every test runs under, and fixtures for tests that go through the real command."""

import base64
import compileall
import csv
import ctypes
import gc
import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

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
    gc.set_threshold(20_000)
    if hasattr(config, "workerinput"):
        return
    # Under PYTHONDONTWRITEBYTECODE, every process that a test starts would compile the package.
    compileall.compile_dir(ROOT / "udsr_cli", quiet=2)
    if config.getoption("numprocesses", None):  # or each of xdist's workers would compile them
        from udsr_cli.proposers.warm_up import prepare_kernels

        for group in ("search", "series"):
            prepare_kernels(group, print)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "first_solves" in item.fixturenames:
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all of torch, Numba and SymPy


@pytest.fixture(scope="session")
def first_solves(tmp_path_factory):
    """The status, stdout and stderr of an easy and two hard solves, from an empty kernel cache."""
    import numpy as np  # not before the threads are set

    folder = tmp_path_factory.mktemp("first_solves")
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


@pytest.fixture
def stored(tmp_path):
    """Copy a folder of tests/fixtures, which a release wrote, into the test's folder."""
    return lambda name: shutil.copytree(ROOT / "tests/fixtures" / name, tmp_path / name)


class Page(NamedTuple):
    text: str
    cells: dict[str, list[str]]  # of each row of its tables, by the row's heading
    axes: dict  # of each plot, by its title


@pytest.fixture
def page_of(command, monkeypatch):
    """Run `udsr report`. Its plots are kept as matplotlib's axes, since SVG is slow to draw."""

    def page_of(folder, *keys):
        figures = []

        def keep(figure, image, **_):
            image.write(b"%d" % len(figures))
            figures.append(figure)

        with monkeypatch.context() as patch:
            patch.setattr("matplotlib.figure.Figure.savefig", keep)
            shown = command("report", folder, *keys).out
        text = Path(re.search("^Page: (.*)", shown, re.MULTILINE)[1]).read_text("utf-8")
        rows = re.findall(r'<th scope="row"[^>]*>([^<]*)</th>(.*)</tr>', text)
        plots = re.findall(r'<img alt="([^"]*?)\. [^"]*" src="[^,]*,([^"]*)"', text)
        return Page(
            text,
            {html.unescape(name): re.findall("<td>(.*?)</td>", rest) for name, rest in rows},
            {html.unescape(t): figures[int(base64.b64decode(i))].axes[0] for t, i in plots},
        )

    return page_of


@pytest.fixture(scope="session")
def python_module():
    """Run an exported module, and return its names."""

    def run(text):
        exec(text, module := {})
        return module

    return run


@pytest.fixture
def c_library(tmp_path_factory):
    """Compile exported C, with every warning an error, and load it."""

    def load(text):
        folder = tmp_path_factory.mktemp("c")  # a path is loaded only once
        (folder / "f.c").write_text(text, "utf-8")
        flags = "-std=c99 -pedantic -Wall -Wextra -Werror -shared -fPIC f.c -o f.so -lm"
        subprocess.run(["cc", *flags.split()], cwd=folder, check=True)
        return ctypes.CDLL(str(folder / "f.so"))

    return load


@pytest.fixture(scope="session")
def log_probabilities():
    """Of each tree in a controller's `Replay`, priors included."""
    return lambda replay: replay._log_p[replay._chosen].sum(axis=0, where=replay._real)
