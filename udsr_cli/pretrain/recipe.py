"""How the shipped weights are trained, in sittings that each need only the weights of the last."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from udsr_cli.networks.weights import load_weights
from udsr_cli.pretrain.record import METRICS, curve_of, read_metrics


class Recipe(NamedTuple):
    file: str
    card: str
    cpu_seconds: float  # in all, where the learning rate has decayed
    keys: Mapping[str, Any]


RECIPES = {
    "transformer": Recipe(
        "transformer.safetensors",
        "transformer.md",
        4.4 * 3600,
        {
            "half_weights": True,
            "validate_every": 1000,
            "transformer.optimiser.learning_rate": 0.0014,
            "transformer.optimiser.average_steps": 500,
        },
    ),
    "controller": Recipe(
        "controller-sl.safetensors",
        "controller.md",
        1.62 * 3600,
        {
            "validate_every": 1500,
            "controller.validation_problems": 600,
            "controller.optimiser.learning_rate": 0.0025,
            "controller.optimiser.weight_decay": 0.01,
            "controller.optimiser.average_steps": 500,
        },
    ),
}


def next_sitting(model: str, shipped: Path, folder: Path) -> tuple[dict[str, Any], float]:
    """The keys of `udsr pretrain` that go on in `folder`, and the CPU seconds trained so far."""
    if (folder / METRICS).exists():
        record = read_metrics(folder)
        return record.settings, record.total_cpu_seconds
    recipe = RECIPES[model]
    training = load_weights(shipped / recipe.file, model).training
    keys = {
        "model": model,
        "start_from": str(shipped / recipe.file),
        # Steps count from 1 again, so only another seed gives other problems.
        "seed": training["settings"]["seed"] + 1,
        f"{model}.generator": "hard",
        f"{model}.optimiser.schedule": "cpu_time",
        f"{model}.optimiser.decay_cpu_seconds": recipe.cpu_seconds,
        f"{model}.optimiser.warmup_steps": 100,  # while Adam's moments are found again
        **recipe.keys,
    }
    return keys, curve_of(training)[-1]["cpu_seconds"]
