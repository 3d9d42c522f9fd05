import runpy
from pathlib import Path

import pytest

from udsr_cli.benchmark.store import ProblemRecord
from udsr_cli.benchmark.suites import load_suite

GATE = runpy.run_path(str(Path(__file__).parents[2] / "scripts/gate.py"))


def results(solved, digest=""):
    return {
        ("lab", f"law{i}"): ProblemRecord("", "", digest, same_form=i in solved) for i in range(12)
    }


def test_each_pattern_names_one_law_that_needs_no_download():
    for keys, problems in GATE["PARTS"].values():
        cases = load_suite(keys[0].removeprefix("suite="), problems.split())
        assert len(cases) == len(problems.split()) and all(case.inputs for case in cases)


@pytest.mark.parametrize(
    ("after", "counts", "status"),
    [
        (range(6), "0 gained, 0 lost, 12 unchanged", 0),
        (range(4), "0 gained, 2 lost, 10 unchanged", 0),
        (range(3), "0 gained, 3 lost, 9 unchanged", 1),
        (range(5, 8), "2 gained, 5 lost, 5 unchanged", 0),
        (range(12), "6 gained, 0 lost, 6 unchanged", 0),
    ],
)
def test_only_a_clear_net_loss_fails(capsys, after, counts, status):
    assert GATE["compare"](results(range(6)), results(after)) == status
    assert counts in capsys.readouterr().out


def test_folders_with_no_law_in_common_do_not_pass():
    assert GATE["compare"](results([]), results([], digest="edited")) == 2
