"""Saves and resumes a training. One file holds all that it needs, so it is never half saved."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.networks.modules.arrays import arrays_of
from udsr_cli.networks.weights import WEIGHTS, Weights, reading, save_weights
from udsr_cli.pretrain.learner import Learner
from udsr_cli.pretrain.record import METRICS, TrainingRecord, read_trained, write_metrics
from udsr_cli.pretrain.settings import MODELS, PretrainSettings

CHECKPOINT = "checkpoint.safetensors"
# The keys that may differ between the invocations of one run.
_FREE = (
    "budget",
    "device",
    "precision",
    "threads",
    "workers",
    "checkpoint_seconds",
    "half_weights",
)


def save(folder: Path, learner: Learner, record: TrainingRecord) -> None:
    """Write the checkpoint, the weights and the metrics."""
    network = record.settings["model"], learner.task.config, learner.task.tokens
    training = {"record": asdict(record), "scaler": learner.scaler.state_dict()}
    save_weights(folder / CHECKPOINT, Weights(*network, training, learner.state()))
    precision = np.float16 if record.settings["half_weights"] else np.float32
    arrays = {name: array.astype(precision) for name, array in arrays_of(learner.average).items()}
    save_weights(folder / WEIGHTS, Weights(*network, record.summary(), arrays))
    write_metrics(folder, record)


def resume(folder: Path, learner: Learner, settings: PretrainSettings) -> TrainingRecord:
    """Bring `learner` to where the folder's run stopped, or else to where a new one starts."""
    path = folder / CHECKPOINT
    others = set(MODELS) - {settings.model}
    config = {key: value for key, value in asdict(settings).items() if key not in others}
    if not path.exists():
        for name in (WEIGHTS, METRICS, "run.json"):
            if (folder / name).exists():
                raise UsageError(f"{folder} holds a {name} but no {CHECKPOINT}. Give another out=.")
        if settings.start_from is None:
            return TrainingRecord(config)
        path = Path(settings.start_from).expanduser()
        stored = read_trained(path, settings.model)
        with reading(path):
            _require_same_network(path, stored, learner)
            learner.start_from(stored.arrays)
            return TrainingRecord(config, inherited=stored.training["curve"])

    stored = read_trained(path, settings.model)
    with reading(path):
        earlier = TrainingRecord(**stored.training["record"])
        for key, before, now in _differences(earlier.settings, config):
            if key.partition(".")[0] not in _FREE:
                raise UsageError(
                    f"{folder} holds a run with {key}={before}, not {now}. Give another out=."
                )
        _require_same_network(path, stored, learner)
        learner.restore(stored.arrays)
        if stored.training["scaler"]:
            learner.scaler.load_state_dict(stored.training["scaler"])
    return replace(earlier, settings=config)


def _require_same_network(path: Path, weights: Weights, learner: Learner) -> None:
    for key, stored, wanted in _differences(weights.config, learner.task.config):
        raise UsageError(f"{path} holds a network with {key}={stored}, not {wanted}.")
    if weights.tokens != learner.task.tokens:
        raise UsageError(f"{path} was trained on other tokens, so its training cannot go on.")


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key that both have and that differs, with its two values."""
    for key in filter(old.__contains__, new):
        if isinstance(old[key], Mapping) and isinstance(new[key], Mapping):
            yield from ((f"{key}.{k}", a, b) for k, a, b in _differences(old[key], new[key]))
        elif old[key] != new[key]:
            yield key, old[key], new[key]
