"""`udsr solve` as a user meets it."""

import errno
import json
import os
import pty
import resource
import shutil
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.cli.main import main
from udsr_cli.files import write_atomically

EXAMPLE = Path(__file__).parents[2] / "examples" / "planets.csv"


def read(path):
    return json.loads(path.read_text())


def wait_for(condition, process):
    deadline = time.monotonic() + 400  # with time for a first compile
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def noisy(write_table):
    """No formula fits this exactly, so a search of it goes on until it is stopped."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 200)
    return write_table(x=x, y=np.sin(x * x) + x + 0.05 * rng.standard_normal(200))


@pytest.mark.parametrize(("inputs", "model"), [(2, "controller"), (12, "transformer")])
@pytest.mark.slow
def test_decoding_and_fine_tuning_import_no_torch(udsr, write_table, tmp_path, inputs, model):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (inputs, 200))
    y = np.sin(X[0] * X[1]) + X[0] + 0.05 * rng.standard_normal(200)
    table = write_table(**{f"x{i}": x for i, x in enumerate(X)}, y=y)
    keys = "budget.evaluations=10000", f"tpsr.model={model}", "schedule=staged", "out=run"
    keys += "threads=1", "catalogue=off"
    keys += "gp.generations=2", "dsr.batch_size=50"  # short rounds, so that the controller learns
    done = udsr("solve", table, *keys, env={"PYTHONVERBOSE": "1"})

    stages = read(tmp_path / "run/result.json")["stages"]
    assert stages["decode"]["evaluations"] and stages["finetune"]["evaluations"]
    with np.load(tmp_path / "run/finetune.npz") as state:
        assert any(state[name] > 0 for name in state if name.endswith("head.bias.step"))
    assert "import 'numba'" in done.stderr
    assert "import 'torch'" not in done.stderr and "import 'sklearn'" not in done.stderr


def test_a_power_law_with_awkward_names_needs_no_torch(udsr, write_table, tmp_path):
    m, r = np.random.default_rng(0).uniform(1, 9, (2, 100)) * [[1e24], [1e7]]
    columns = {"[red]": m, "g (m/s²) :smile:": 6.674e-11 * m / r**2, "θ": r}
    table = write_table("my data, v=2 [old]/a,b.csv", **columns)
    out = tmp_path / "run ${x}, n=1 [new]"
    arguments = "solve", table, "target=g (m/s²) :smile:", f"out={out}"
    done = udsr(*arguments, env={"PYTHONVERBOSE": "1"})

    result = read(out / "result.json")
    assert result["status"] == "exact"
    assert list(result["variables"].values()) == ["[red]", "θ"]
    value = eval(result["expression"], dict(zip(result["variables"], (m, r), strict=True)))
    np.testing.assert_allclose(value, 6.674e-11 * m / r**2, rtol=1e-12)
    assert set(result["stages"]) == {"linear", "combine"}
    assert "g (m/s²) :smile: = 6.674e-11*" in done.stdout and "is [red]" in done.stdout
    assert "import 'numba'" in done.stderr and "import 'torch'" not in done.stderr
    assert "\x1b" not in done.stdout
    assert "Target: g (m/s²)" in (out / "run.log").read_text()


def test_the_example_gives_keplers_law_on_a_live_terminal(start_udsr, tmp_path):
    ours, theirs = pty.openpty()
    arguments = "solve", EXAMPLE, "budget.evaluations=1000", "budget.seconds=null", "threads=1"
    terminal = {"stdout": theirs, "stderr": theirs, "env": {"TERM": "xterm", "COLUMNS": "100"}}
    with start_udsr(*arguments, cwd=tmp_path, **terminal) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # which is how a terminal's output ends
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    assert b"\x1b[2K" in shown and b"evaluations, error" in shown  # redrawn in place
    assert b"period (yr) = a_AU**(3/2)" in shown
    (folder,) = (tmp_path / "outputs").iterdir()
    assert read(folder / "result.json")["expression"] == "a_AU**(3/2)"


@pytest.mark.slow
def test_a_killed_run_resumes_in_another_place(start_udsr, noisy, tmp_path, capsys):
    run, moved = tmp_path / "run", tmp_path / "moved"
    keys = "aif=off", "lm=off", "tpsr=off", "threads=1", "budget.seconds=500", f"out={run}"
    keys += "catalogue=off", "answer.patience=null"
    with start_udsr("solve", noisy, *keys, cwd=tmp_path) as process:
        try:
            wait_for(lambda: (run / "finetune.npz").exists(), process)
            wait_for(
                lambda: read(run / "progress.json")["stages"]["finetune"]["evaluations"], process
            )
            assert main(["solve", str(noisy), *keys]) == 2
            assert "Another run is using" in capsys.readouterr().err
        finally:
            process.kill()
    spent = read(run / "progress.json")["stages"]["finetune"]["evaluations"]
    shutil.move(run, moved)
    noisy.unlink()

    copy = shutil.copytree(moved, tmp_path / "copy")
    assert main(["combine", str(copy)]) == 0
    before, total = read(copy / "result.json")["rivals"][0]["r2"], int(1.03 * spent) + 3000
    assert main(["solve", str(moved), "budget.seconds=null", f"budget.evaluations={total}"]) == 0
    said = capsys.readouterr().err
    assert f"and {spent:,} evaluations" in said and "afresh" not in said
    assert spent < read(moved / "result.json")["stages"]["finetune"]["evaluations"] < 1.05 * total
    assert max(each["r2"] for each in read(moved / "result.json")["front"]) >= before - 0.01


def test_ctrl_c_saves_the_best_so_far(command, noisy, tmp_path):
    def interrupt():
        while not (tmp_path / "run/progress.json").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    shown = command("solve", noisy, "out=run", "threads=1", "answer.patience=null", status=130)
    assert read(tmp_path / "run/result.json")["status"] == "interrupted"
    assert "Interrupted" in shown.out


def test_a_disk_that_fills_during_the_run_does_not_lose_the_answer(
    write_table, tmp_path, monkeypatch, capsys
):
    def write(path, content):
        if (path.parent / "rows.npz").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        write_atomically(path, content)

    monkeypatch.setattr("udsr_cli.runs.folder.write_atomically", write)
    x = np.linspace(1, 2, 30)
    assert main(["solve", str(write_table(x=x, y=x**3)), f"out={tmp_path / 'run'}"]) == 1
    shown, said = capsys.readouterr()
    assert "y = x**3" in shown and "Saved" not in shown
    assert said.endswith("result.json: No space left on device.\n")


@pytest.mark.slow
def test_a_full_disk_is_reported_and_the_earlier_result_survives(udsr, write_table, tmp_path):
    x = np.linspace(1, 2, 30)
    table, out = write_table(x=x, y=x**3), tmp_path / "run"
    assert main(["solve", str(table), f"out={out}"]) == 0
    earlier = {path.name: path.read_bytes() for path in out.iterdir()}

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = udsr("solve", table, f"out={out}", "budget.seconds=99", status=1, preexec_fn=fill_disk)
    assert str(out) in done.stderr.splitlines()[-1] and "File too large" in done.stderr
    assert {path.name: path.read_bytes() for path in out.iterdir()} == earlier


def test_bad_sources_and_folders_get_one_message(noisy, tmp_path, capsys):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.yaml").write_text("mine")
    for arguments, message in [
        (["solve", tmp_path / "nothing.csv"], "There is no file or folder"),
        (["combine", tmp_path], "is not a run folder"),
        (["combine", noisy], "combine takes a run folder"),
        (["solve", noisy, f"out={noisy / 'run'}"], "Cannot write to"),
        (["solve", noisy, f"out={tmp_path / 'mine'}"], "holds a config.yaml that is not a run's"),
        (["solve", noisy, "guesses=[x +]"], "Cannot read the formula"),
        (["solve", noisy, "require=[z]"], "not among the inputs"),
        (["linear", noisy, "lm=off"], "lm=off leaves the stage linear out"),
    ]:
        assert main(list(map(str, arguments))) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
    assert (tmp_path / "mine" / "config.yaml").read_text() == "mine"
