"""The commands of the README's first screen and of the tutorial run as they are written."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# Cloning and installing, which CI does before it can run this test.
SET_UP = re.compile(r"^(git clone|cd udsr|make|(source|\.) \S*activate)\b.*$", re.MULTILINE)


def blocks(text, language):
    return "".join(re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.fixture
def shell(tmp_path):
    """Run a script in a folder that looks like a clone after `make`, and return its output."""
    tools = tmp_path / ".venv/bin"
    tools.mkdir(parents=True)
    for name, arguments in {"python": "", "udsr": "-m udsr_cli"}.items():
        (tools / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"')
        (tools / name).chmod(0o755)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = {**os.environ, "PATH": f"{tools}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}

    def shell(script):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return shell


def test_the_readmes_first_screen_ends_in_a_formula(shell, tmp_path):
    first_screen = "".join((ROOT / "README.md").read_text("utf-8").splitlines(keepends=True)[:60])
    shell(SET_UP.sub("", blocks(first_screen, "sh|bash")))
    results = [json.loads(path.read_text("utf-8")) for path in tmp_path.rglob("result.json")]
    assert results
    assert all(result["front"][result["chosen"]]["r2"] > 0.99 for result in results)


def test_the_tutorial(shell, tmp_path):
    shown = shell(blocks((ROOT / "docs/tutorial.md").read_text("utf-8"), "sh"))
    kepler, power = (
        json.loads((tmp_path / run / "result.json").read_text()) for run in ("kepler", "power")
    )
    assert "a_AU**(3/2)" in kepler["expression"]
    assert "Few rows" in (tmp_path / "kepler/report.html").read_text("utf-8")
    assert re.search(r"^Uranus,19.19,84\.", shown, re.MULTILINE)
    assert power["parameters"]["n"]["value"] == pytest.approx(1.5, abs=1e-3)


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = {}
    exec(blocks((ROOT / "docs/python.md").read_text("utf-8"), "python"), example)
    assert example["model"].latex() == r"\frac{m v^{2}}{2}"


def test_the_architecture_pages_proposer_needs_one_folder_and_one_line(tmp_path, write_table):
    for folder in ("udsr_cli", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    proposers = tmp_path / "udsr_cli/proposers"
    (proposers / "reciprocals").mkdir()
    source = blocks((ROOT / "docs/architecture.md").read_text("utf-8"), "python")
    (proposers / "reciprocals/method.py").write_text(source)
    listing = (proposers / "methods.py").read_text()
    (proposers / "methods.py").write_text(listing.replace("S = (", 'S = (\n"reciprocals",'))

    table = write_table(x=range(1, 30), y=[2.5 / (x + 1.75) for x in range(1, 30)])
    command = sys.executable, "-m", "udsr_cli", "linear", table, "catalogue=off", "out=run"
    command += "lm.forms.rational=false", "lm.forms.transforms=[]", "lm.forms.power_products=false"
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert (result["status"], result["rivals"][0]["found_by"]) == ("exact", "reciprocals")
