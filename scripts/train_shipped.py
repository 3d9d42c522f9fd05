"""Go on training the shipped weights, on a CPU, until their learning rates have decayed.

    python scripts/train_shipped.py outputs/shipped
    python scripts/ship_weights.py outputs/shipped

The transformer and the controller take turns, unless `--only` gives each a process and a core.
Ctrl-C or SIGTERM saves and stops. The same folder goes on where it stopped, and a new one starts
from the weights that are shipped by then. A schedule counts the CPU time of all earlier training.
"""

import argparse
import math
import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from udsr_cli.errors import UsageError

_TURN = 0.02  # of a model's schedule


class Recipe(NamedTuple):
    file: str
    keys: Mapping[str, Any]


RECIPES = {
    "transformer": Recipe(
        "transformer.safetensors",
        {
            "half_weights": True,
            "validate_every": 2000,
            "transformer.generator": "broad",
            "transformer.optimiser.learning_rate": 0.0015,
            "transformer.optimiser.schedule": "cpu_time",
            "transformer.optimiser.decay_cpu_seconds": 12.5 * 3600,
            "transformer.optimiser.average_steps": 500,
        },
    ),
    "controller": Recipe(
        "controller-sl.safetensors",
        {
            "validate_every": 1500,
            "controller.validation_problems": 600,
            "controller.generator": "hard",
            "controller.optimiser.learning_rate": 0.0025,
            "controller.optimiser.schedule": "cpu_time",
            "controller.optimiser.decay_cpu_seconds": 1.62 * 3600,
            "controller.optimiser.weight_decay": 0.01,
            "controller.optimiser.average_steps": 500,
        },
    ),
}


def next_invocation(model: str, shipped: Path, folder: Path) -> tuple[dict[str, Any], float]:
    """The keys of `udsr pretrain` for a turn in `folder`, and the share of the schedule done."""
    from udsr_cli.pretrain.record import METRICS, TrainingRecord, read_metrics, read_trained
    from udsr_cli.runs.schema import flatten

    if (folder / METRICS).exists():
        record = read_metrics(folder)
    else:
        recipe = RECIPES[model]
        training = read_trained(shipped / recipe.file, model).training
        settings = {
            "model": model,
            "start_from": str(shipped / recipe.file),
            # Steps count from 1 again, so only another seed gives other problems.
            "seed": training["settings"]["seed"] + 1,
            f"{model}.optimiser.warmup_steps": 100,  # while Adam's moments are found again
            **recipe.keys,
        }
        record = TrainingRecord(settings, inherited=training["curve"])
    keys = flatten(record.settings, ()) | {"budget.seconds": None}
    spent, end = record.total_cpu_seconds, keys[f"{model}.optimiser.decay_cpu_seconds"]
    return keys | {"budget.cpu_seconds": math.ceil(min(spent + _TURN * end, end))}, spent / end


def go_on(out: Path, only: str | None, machine: Mapping[str, Any], stop: threading.Event) -> None:
    from udsr_cli.networks.weights import SHIPPED
    from udsr_cli.pretrain.loop import train
    from udsr_cli.pretrain.settings import PretrainSettings
    from udsr_cli.pretrain.task import make_task
    from udsr_cli.runs.folder import locked
    from udsr_cli.runs.schema import build

    models = [only] if only else list(RECIPES)
    while not stop.is_set():
        invocations = {model: next_invocation(model, SHIPPED, out / model) for model in models}
        model = min(models, key=lambda model: invocations[model][1])
        keys, done = invocations[model]
        if done >= 1:
            print("The planned training is done.")
            return
        settings = build(PretrainSettings, {**keys, **machine})
        (out / model).mkdir(parents=True, exist_ok=True)
        with locked(out / model):
            record = train(make_task(settings), settings, out / model, stop)
        figures = ", ".join(f"{n} {v:.4g}" for n, v in record.history[-1]["validation"].items())
        minutes = record.total_cpu_seconds / 60
        print(f"{model}, step {record.step:,}, {minutes:.1f} CPU minutes: {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="gets a run folder for each model")
    parser.add_argument("--only", choices=("transformer", "controller"), help="train this one")
    parser.add_argument(
        "--precision",
        choices=("float32", "bfloat16"),
        default="float32",
        help="bfloat16 is faster on a CPU with avx512_bf16 or AMX, and far slower on others",
    )
    parser.add_argument("--workers", type=int, default=0, help="further cores, which make examples")
    arguments, stop = parser.parse_args(), threading.Event()
    # Before NumPy loads: idle BLAS threads spin, which would count as training.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    machine = {
        "device": "cpu",
        "precision": arguments.precision,
        "threads": 1 + arguments.workers,
        "workers": arguments.workers,
    }
    try:
        go_on(arguments.out, arguments.only, machine, stop)
    except UsageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
