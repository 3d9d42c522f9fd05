"""Saving and resuming. One file holds all that a run needs to go on, so it is never half saved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from udsr_cli.errors import UsageError
from udsr_cli.networks.modules.arrays import arrays_of, load_arrays
from udsr_cli.networks.weights import WEIGHTS, Weights, load_weights, reading, save_weights
from udsr_cli.pretrain.record import METRICS, Record, curve_of, write_metrics
from udsr_cli.pretrain.settings import MODELS, PretrainSettings
from udsr_cli.pretrain.task import Task

CHECKPOINT = "checkpoint.safetensors"
# The keys that may differ between the sittings of one run.
_FREE = (
    "budget",
    "device",
    "precision",
    "threads",
    "workers",
    "checkpoint_seconds",
    "half_weights",
)
_ADAM, _AVERAGE = "adam/", "average/"


@dataclass
class Learner:
    network: torch.nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    # What is validated and published: the moving average of `network`, or else that itself.
    average: torch.nn.Module


def new_record(settings: PretrainSettings) -> Record:
    others = set(MODELS) - {settings.model}
    return Record({key: value for key, value in asdict(settings).items() if key not in others})


def save(folder: Path, task: Task, learner: Learner, record: Record) -> None:
    arrays = arrays_of(learner.average)
    weights = Weights(record.settings["model"], task.config, task.tokens, record.summary(), arrays)
    adam = {
        f"{_ADAM}{index}/{name}": tensor.cpu().numpy()
        for index, state in learner.optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }
    training = {"record": asdict(record), "scaler": learner.scaler.state_dict()}
    state = arrays_of(learner.network) | adam
    if learner.average is not learner.network:
        state |= {_AVERAGE + name: array for name, array in arrays.items()}
    save_weights(folder / CHECKPOINT, replace(weights, training=training, arrays=state))
    if record.settings["half_weights"]:
        halved = {n: a.astype(np.float16) for n, a in arrays.items() if a.dtype == np.float32}
        weights = replace(weights, arrays=arrays | halved)
    save_weights(folder / WEIGHTS, weights)
    write_metrics(folder, record)


def resume(folder: Path, task: Task, learner: Learner, settings: PretrainSettings) -> Record:
    """Bring `learner` to where the folder's run stopped, or else to where a new one starts."""
    record, path = new_record(settings), folder / CHECKPOINT
    if not path.exists():
        for name in (WEIGHTS, METRICS, "run.json"):
            if (folder / name).exists():
                raise UsageError(f"{folder} holds a {name} but no {CHECKPOINT}. Give another out=.")
        if settings.start_from is not None:
            start = Path(settings.start_from).expanduser()
            record.inherited = _start_from(start, task, learner, settings.model)
        return record

    stored = load_weights(path, settings.model)
    with reading(path):
        earlier = Record(**stored.training["record"])
        for key, before, now in _differences(earlier.settings, record.settings):
            if key.partition(".")[0] not in _FREE:
                raise UsageError(
                    f"{folder} holds a run with {key}={before}, not {now}. Give another out=."
                )
        _require_same_network(path, stored, task)
        load_arrays(learner.network, _own(stored.arrays))
        if learner.average is not learner.network:
            load_arrays(learner.average, _under(_AVERAGE, stored.arrays))
        adam: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for name, array in _under(_ADAM, stored.arrays).items():
            index, part = name.split("/")
            adam[int(index)][part] = torch.tensor(array)
        learner.optimiser.load_state_dict({**learner.optimiser.state_dict(), "state": dict(adam)})
        if stored.training["scaler"]:
            learner.scaler.load_state_dict(stored.training["scaler"])
    return replace(earlier, settings=record.settings)


def _start_from(path: Path, task: Task, learner: Learner, model: str) -> list[dict[str, Any]]:
    """Returns the weights' learning curve."""
    weights = load_weights(path, model)
    with reading(path):
        _require_same_network(path, weights, task)
        for network in (learner.network, learner.average):
            load_arrays(network, _own(weights.arrays))
        return curve_of(weights.training)


def _own(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: a for name, a in arrays.items() if not name.startswith((_ADAM, _AVERAGE))}


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _require_same_network(path: Path, weights: Weights, task: Task) -> None:
    for key, stored, wanted in _differences(weights.config, task.config):
        raise UsageError(f"{path} holds a network with {key}={stored}, not {wanted}.")
    if weights.tokens != task.tokens:
        raise UsageError(f"{path} was trained on other tokens, so its training cannot go on.")


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    for key in filter(old.__contains__, new):
        if isinstance(old[key], Mapping) and isinstance(new[key], Mapping):
            yield from ((f"{key}.{k}", a, b) for k, a, b in _differences(old[key], new[key]))
        elif old[key] != new[key]:
            yield key, old[key], new[key]
