"""The command works once installed, away from the clone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    """Built from the source archive, as a release is."""
    run(sys.executable, "-m", "build", "--no-isolation", source)
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
@pytest.mark.slow
def test_an_installed_copy_solves_from_another_folder(package, write_table, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("udsr_cli", "conf"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__py*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, package(source))
    shutil.rmtree(source)

    table = write_table(x=range(1, 21), y=[x**3 for x in range(1, 21)])
    there = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    code = "from udsr_cli.runs.settings import CONF; print(CONF)"
    assert run(sys.executable, "-c", code, **there).startswith(str(site))
    assert "y = x**3" in run(site / "bin" / "udsr", "solve", table, "gp=off", **there)
