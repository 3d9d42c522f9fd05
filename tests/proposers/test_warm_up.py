import shutil

import pytest

from udsr_cli.expression.compilation import cache_folder
from udsr_cli.proposers.warm_up import COMPILING, prepare_kernels


@pytest.fixture
def cache(tmp_path):
    """A copy of the full cache, for `UDSR_CACHE_DIR=tmp_path`."""
    prepare_kernels("search", print)
    return shutil.copytree(cache_folder(), tmp_path / "kernels" / cache_folder().name)


@pytest.mark.slow
def test_a_solve_compiles_what_it_reaches_and_says_so(first_solves):
    def steps(status, stdout, stderr):
        assert status == 0, stdout + stderr
        lines = stderr.splitlines()
        return [line for line in lines if line.startswith("Compiling") and line != COMPILING]

    easy, hard, again = (steps(*each) for each in first_solves)
    assert easy == ["Compiling 1 of 2: evaluating formulas", "Compiling 2 of 2: fitting constants"]
    assert hard[-1].endswith("genetic programming")
    assert again == []


def test_a_ready_group_costs_nothing():
    prepare_kernels("search", print)
    assert [prepare_kernels(group, pytest.fail) for group in ("fit", "grammar")] == [0.0, 0.0]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["interpreter.*.nbi", "interpreter.*.nbc", "evaluate.json"])
def test_jobs_that_start_together_mend_a_file_that_was_cut_short(
    pattern, cache, start_udsr, write_table, tmp_path, monkeypatch
):
    for path in cache.glob(pattern):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    table, env = write_table(x=range(1, 21), y=range(2, 42, 2)), {"UDSR_CACHE_DIR": str(tmp_path)}
    jobs = [start_udsr("solve", table, f"out={k}", cwd=tmp_path, env=env) for k in "ab"]
    shown = [job.communicate() for job in jobs]
    assert all("y = 2*x" in stdout for stdout, _ in shown), shown
    assert any(COMPILING in stderr for _, stderr in shown)
    # One job has mended the cache and the other has loaded it. A third would compile nothing.
    monkeypatch.setenv("UDSR_CACHE_DIR", str(tmp_path))
    assert prepare_kernels("fit", pytest.fail) == 0
