"""Fixtures for tests that go through the real command."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# A proposer that raises must fail the test, here and in every command that a test starts.
os.environ["UDSR_STRICT"] = "1"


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
def write_table(tmp_path):
    """Write columns as a CSV file in the test's folder, at full precision."""

    def write(name="data.csv", **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return path

    return write
