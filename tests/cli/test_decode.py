"""`udsr decode`, with the shipped weights, one's own weights and one's own model."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUDGET = "budget.seconds=null", "budget.evaluations=20000", "threads=1", "tpsr=on"


@pytest.fixture
def table(write_table):
    a, b = np.random.default_rng(0).uniform(0.5, 3, (2, 300))
    return write_table(a=a, b=b, y=2 * a * np.exp(-b))


def result(folder):
    return json.loads((folder / "result.json").read_text(encoding="utf-8"))


def test_decode_alone_finds_a_law(command, table, tmp_path):
    command("decode", table, "out=run", *BUDGET)
    found = result(tmp_path / "run")
    assert (found["status"], found["expression"]) == ("exact", "2*a*exp(-b)")
    assert list(found["stages"]) == ["decode"]


@pytest.mark.slow
def test_decode_takes_ones_own_training_run(command, table, tmp_path):
    keys = "model=transformer", "transformer.batch_size=2", "threads=1", "workers=0"
    command("pretrain", *keys, "budget.steps=2", "out=own")
    command("decode", table, "out=run", "tpsr.checkpoint=own", "tpsr.bags=1", "tpsr.k=1", *BUDGET)
    found = result(tmp_path / "run")
    assert found["stages"]["decode"]["evaluations"] == 1
    assert found["status"] != "exact"  # as it would be with the shipped weights


def test_the_documented_plug_in_runs_but_never_from_a_run_folder(
    command, table, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    code = (ROOT / "docs/tpsr.md").read_text(encoding="utf-8").split("```python\n")[1]
    marker = "open('imported', 'w').close()\n"
    (tmp_path / "my_model.py").write_text(code.partition("```")[0] + marker)
    keys = "tpsr._target_=my_model.Frequencies", "tpsr.bags=1"
    command("decode", table, "out=run", *keys, *BUDGET)
    assert "tpsr" in {member["found_by"] for member in result(tmp_path / "run")["front"]}
    (tmp_path / "imported").unlink()
    del sys.modules["my_model"]
    assert "tpsr._target_" in command("decode", "run", status=2).err
    assert not (tmp_path / "imported").exists()


def test_a_missing_checkpoint_is_named_before_anything_runs(command, table, tmp_path):
    refused = command("solve", table, "out=run", "tpsr=on", "tpsr.checkpoint=nowhere", status=2)
    assert "nowhere" in refused.err
    assert not (tmp_path / "run").exists()
