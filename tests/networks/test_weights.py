import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from udsr_cli.errors import UsageError
from udsr_cli.networks import weights as module
from udsr_cli.networks.weights import WEIGHTS, Weights, load_weights, save_weights
from udsr_cli.pretrain.record import read_metrics, read_trained

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pretrain_v1"


@pytest.fixture
def path(tmp_path):
    arrays = {"w": np.arange(600, dtype=np.float32).reshape(20, 30)}
    save_weights(tmp_path / WEIGHTS, Weights("controller", {"n": 1}, ["add"], {"step": 3}, arrays))
    return tmp_path / WEIGHTS


def test_a_file_is_plain_safetensors_and_its_folder_stands_for_it(path):
    assert safetensors.numpy.load_file(path)["w"][19, 29] == 599
    loaded = load_weights(path.parent, "controller")
    assert (loaded.config, loaded.tokens, loaded.training) == ({"n": 1}, ["add"], {"step": 3})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"add", b"sub"),
        lambda data: b"x,y\n1,2\n" * 9,
        lambda data: safetensors.numpy.save({"w": np.zeros(3)}),
    ],
)
def test_damage_is_a_usage_error(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UsageError, match="is damaged, or is not a weights file"):
        load_weights(path, "controller")


def test_a_missing_file_another_model_and_a_later_format_are_named(path, monkeypatch):
    with pytest.raises(UsageError, match="There is no weights file"):
        load_weights(path.with_name("none"), "controller")
    with pytest.raises(UsageError, match="holds a controller, not a transformer"):
        load_weights(path, "transformer")
    monkeypatch.setattr(module, "FORMAT_VERSION", 0)
    with pytest.raises(UsageError, match="later release"):
        load_weights(path, "controller")


def test_the_first_format_still_opens():
    stored = json.loads((FIXTURE / "metrics.json").read_text())
    assert stored["format_version"] == 1
    assert read_metrics(FIXTURE).step == load_weights(FIXTURE, "controller").training["step"] == 2
    curve = read_metrics(FIXTURE).curve()
    assert curve[0]["cpu_seconds"] == 0 < curve[1]["cpu_seconds"]
    assert read_trained(FIXTURE, "controller").training["curve"] == curve[1:]
    assert read_trained(FIXTURE / "checkpoint.safetensors", "controller").training["curve"] == curve
