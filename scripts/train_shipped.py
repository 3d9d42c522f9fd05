"""Go on training the shipped weights, on one core, until their planned CPU time is spent.

    python scripts/train_shipped.py outputs/shipped
    python scripts/ship_weights.py outputs/shipped

The transformer and the controller take turns, unless `--only` gives each a process and a core.
Ctrl-C or SIGTERM saves and stops. The same folder goes on where it stopped, and a new one starts
from the weights that are shipped by then.
"""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from udsr_cli.errors import UsageError

_TURN = 0.02  # of a model's planned time


class Recipe(NamedTuple):
    file: str
    cpu_seconds: float  # in all, where the learning rate has decayed
    keys: Mapping[str, Any]


RECIPES = {
    "transformer": Recipe(
        "transformer.safetensors",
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


def next_invocation(model: str, shipped: Path, folder: Path) -> tuple[dict[str, Any], float]:
    """The keys of `udsr pretrain` that go on in `folder`, and the CPU seconds trained so far."""
    from udsr_cli.pretrain.record import METRICS, read_metrics, read_trained

    if (folder / METRICS).exists():
        record = read_metrics(folder)
        return record.settings, record.total_cpu_seconds
    recipe = RECIPES[model]
    training = read_trained(shipped / recipe.file, model).training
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
    return keys, training["curve"][-1]["cpu_seconds"]


def go_on(out: Path, only: str | None, precision: str, stop: threading.Event) -> None:
    from udsr_cli.networks.weights import SHIPPED
    from udsr_cli.pretrain.loop import train
    from udsr_cli.pretrain.settings import PretrainSettings
    from udsr_cli.pretrain.task import make_task
    from udsr_cli.runs.folder import locked
    from udsr_cli.runs.schema import build, flatten

    models = [only] if only else list(RECIPES)
    while not stop.is_set():
        invocations = {model: next_invocation(model, SHIPPED, out / model) for model in models}
        done = {model: invocations[model][1] / RECIPES[model].cpu_seconds for model in models}
        model = min(done, key=done.__getitem__)
        if done[model] >= 1:
            print("The planned time is spent.")
            return
        keys = flatten(invocations[model][0], ()) | {
            "budget.seconds": None,
            "budget.cpu_seconds": min(done[model] + _TURN, 1) * RECIPES[model].cpu_seconds,
            "device": "cpu",
            "precision": precision,
            "threads": 1,
            "workers": 0,
        }
        settings = build(PretrainSettings, keys)
        (out / model).mkdir(parents=True, exist_ok=True)
        with locked(out / model):
            record = train(make_task(settings), settings, out / model, stop)
        figures = ", ".join(f"{n} {v:.4g}" for n, v in record.history[-1]["validation"].items())
        print(f"{model}, {record.total_cpu_seconds / 60:.1f} CPU minutes: {figures}", flush=True)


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
    arguments, stop = parser.parse_args(), threading.Event()
    # Before NumPy loads: idle BLAS threads spin, which would count as training.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        go_on(arguments.out, arguments.only, arguments.precision, stop)
    except UsageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
