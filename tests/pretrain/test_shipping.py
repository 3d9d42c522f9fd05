"""Going on from shipped weights alone, and shipping the result."""

import shutil
from pathlib import Path

import pytest

from udsr_cli.errors import UsageError
from udsr_cli.networks.weights import SHIPPED, load_weights
from udsr_cli.pretrain.loop import train
from udsr_cli.pretrain.recipe import RECIPES, next_sitting
from udsr_cli.pretrain.record import curve_of
from udsr_cli.pretrain.settings import PretrainSettings
from udsr_cli.pretrain.tasks import make_task
from udsr_cli.report.pretraining import card
from udsr_cli.report.pretraining.shipping import ship
from udsr_cli.runs.schema import build

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pretrain_v1"


def test_each_sitting_adds_to_the_shipped_record_and_has_new_problems(tmp_path, monkeypatch):
    shipped, records = shutil.copytree(SHIPPED, tmp_path / "shipped"), []
    path, page = shipped / "transformer.safetensors", shipped / "transformer.md"
    before, text = curve_of(load_weights(path, "transformer").training), page.read_text("utf-8")
    for name in ("first", "second"):
        (folder := tmp_path / name).mkdir()
        keys, _ = next_sitting("transformer", shipped, folder)
        keys |= {"budget.steps": 1, "transformer.batch_size": 2, "device": "cpu"}
        settings = build(PretrainSettings, keys)
        records.append(train(make_task(settings), settings, folder))
        ship("transformer", folder, shipped)
        monkeypatch.setattr(card, "plot", lambda curve: b"")  # once is enough, and it is slow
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
    assert written.startswith(text.partition(card.BEGIN)[0])
    assert written.endswith(text.partition(card.END)[2])
    with pytest.raises(UsageError, match="less training"):
        ship("transformer", tmp_path / "first", shipped)


def test_another_network_is_not_shipped(tmp_path):
    with pytest.raises(UsageError, match="another network"):
        ship("controller", FIXTURE, shutil.copytree(SHIPPED, tmp_path / "shipped"))


@pytest.mark.parametrize("model", RECIPES)
def test_the_shipped_weights_can_go_on_training(model, tmp_path):
    task = make_task(build(PretrainSettings, next_sitting(model, SHIPPED, tmp_path)[0]))
    weights = load_weights(SHIPPED / RECIPES[model].file, model)
    assert (task.config, task.tokens) == (weights.config, weights.tokens)
    assert card.BEGIN in (SHIPPED / RECIPES[model].card).read_text("utf-8")


def test_all_shipped_weights_stay_under_16_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 16e6
