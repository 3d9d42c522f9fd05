"""Going on from shipped weights alone, and shipping the result."""

import importlib
import shutil
from pathlib import Path

import pytest

from udsr_cli.errors import UsageError
from udsr_cli.networks.weights import SHIPPED, load_weights
from udsr_cli.pretrain.loop import train
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.task import make_task
from udsr_cli.runs.schema import build

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pretrain_v1"


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return map(importlib.import_module, ("train_shipped", "ship_weights"))


def test_each_invocation_adds_to_the_shipped_record_and_has_new_problems(
    tmp_path, monkeypatch, scripts
):
    trainer, shipper = scripts
    shipped, records = shutil.copytree(SHIPPED, tmp_path / "shipped"), []
    path, page = shipped / "transformer.safetensors", shipped / "transformer.md"
    before, text = load_weights(path, "transformer").training["curve"], page.read_text("utf-8")
    for name in ("first", "second"):
        (folder := tmp_path / name).mkdir()
        keys, _ = trainer.next_invocation("transformer", shipped, folder)
        keys |= {"budget.steps": 1, "transformer.batch_size": 2, "device": "cpu"}
        keys["budget.cpu_seconds"] = None  # the shipped weights have spent their schedule
        settings = build(PretrainSettings, keys)
        records.append(train(make_task(settings), settings, folder))
        shipper.ship("transformer", folder, shipped)
        monkeypatch.setattr(shipper, "plot", lambda curve: b"")  # once is enough, and it is slow
        assert name == "second" or "<svg" in page.with_suffix(".svg").read_text("utf-8")

    training = load_weights(path, "transformer").training
    assert records[1].settings["seed"] == records[0].settings["seed"] + 1
    assert training["curve"][: len(before)] == before
    last, spent = training["curve"][-1], sum(record.cpu_seconds for record in records)
    assert last["problems"] == before[-1]["problems"] + 4
    assert last["cpu_seconds"] - before[-1]["cpu_seconds"] == pytest.approx(spent) and spent > 0
    assert str(tmp_path) not in str(training)

    written = page.read_text("utf-8")
    assert f"In all: {last['problems']:,} problems" in written
    assert written.startswith(text.partition(shipper.BEGIN)[0])
    assert written.endswith(text.partition(shipper.END)[2])
    with pytest.raises(UsageError, match="less training"):
        shipper.ship("transformer", tmp_path / "first", shipped)


def test_turns_count_the_earlier_training_and_end_with_the_schedule(tmp_path, monkeypatch, scripts):
    trainer, _ = scripts
    shipped = load_weights(SHIPPED / "transformer.safetensors", "transformer")
    spent = shipped.training["curve"][-1]["cpu_seconds"]
    recipe, key = trainer.RECIPES["transformer"], "transformer.optimiser.decay_cpu_seconds"
    for end, limit in ((2 * spent, 1.04 * spent), (spent + 5, spent + 5)):
        monkeypatch.setitem(recipe.keys, key, end)
        keys, done = trainer.next_invocation("transformer", SHIPPED, tmp_path)
        assert done == pytest.approx(spent / end)
        assert build(PretrainSettings, keys).budget.cpu_seconds == pytest.approx(limit, abs=1)


def test_another_network_is_not_shipped(tmp_path, scripts):
    _, shipper = scripts
    with pytest.raises(UsageError, match="another network"):
        shipper.ship("controller", FIXTURE, shutil.copytree(SHIPPED, tmp_path / "shipped"))


@pytest.mark.parametrize("model", ["controller", "transformer"])
def test_the_shipped_weights_can_go_on_training(model, tmp_path, scripts):
    trainer, shipper = scripts
    task = make_task(build(PretrainSettings, trainer.next_invocation(model, SHIPPED, tmp_path)[0]))
    weights = load_weights(SHIPPED / trainer.RECIPES[model].file, model)
    assert (task.config, task.tokens) == (weights.config, weights.tokens)
    assert shipper.BEGIN in (SHIPPED / f"{model}.md").read_text("utf-8")


def test_all_shipped_weights_stay_under_16_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 16e6
