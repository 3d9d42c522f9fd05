"""The record of a training run, as metrics.json holds it. This file must not import torch."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from udsr_cli.errors import damage_reported, require_known_format
from udsr_cli.files import write_atomically
from udsr_cli.networks.weights import Weights, load_weights, reading
from udsr_cli.pretrain.settings import TrainingBudget

FORMAT_VERSION = 2
METRICS = "metrics.json"
_POSITION = "step", "problems", "seconds", "cpu_seconds", "waiting_seconds"

Figures = dict[str, float]


@dataclass
class TrainingRecord:
    settings: dict[str, Any]
    hardware: dict[str, Any] = field(default_factory=dict)  # of the last invocation
    step: int = 0
    problems: int = 0
    seconds: float = 0.0
    # In the first process: the CPU time that making its batches took, wherever they were made,
    # the time that it waited for them, and its own CPU time in training steps.
    generator_seconds: float = 0.0
    waiting_seconds: float = 0.0
    training_seconds: float = 0.0
    # The CPU time of all processes, validation and saving included.
    cpu_seconds: float = 0.0
    # The learning curve of the weights that the run started from. See `curve`.
    inherited: list[dict[str, Any]] = field(default_factory=list)
    # At each validation: the _POSITION, train (the means since the last) and validation.
    history: list[dict[str, Any]] = field(default_factory=list)
    # The training figures since the last validation.
    sums: Figures = field(default_factory=dict)

    @property
    def total_cpu_seconds(self) -> float:
        return self.cpu_seconds + (self.inherited[-1]["cpu_seconds"] if self.inherited else 0.0)

    def share_spent(self, budget: TrainingBudget) -> float:
        spent = self.step, self.seconds, self.total_cpu_seconds
        limits = budget.steps, budget.seconds, budget.cpu_seconds
        return max((a / b for a, b in zip(spent, limits, strict=True) if b), default=0.0)

    def add(self, figures: Figures) -> None:
        for name, value in figures.items():
            self.sums[name] = self.sums.get(name, 0.0) + value

    def pace(self) -> tuple[float, float] | None:
        """Problems a second, and the share of the time spent waiting for them.

        Since the last validation or, at one, since that before it.
        """
        start = next((row for row in reversed(self.history) if row["step"] < self.step), None)
        if start is None or (seconds := self.seconds - start["seconds"]) <= 0:
            return None
        share = (self.waiting_seconds - start["waiting_seconds"]) / seconds
        return (self.problems - start["problems"]) / seconds, share

    def close_period(self, validation: Figures) -> None:
        position = {name: getattr(self, name) for name in _POSITION}
        steps = self.step - (self.history[-1]["step"] if self.history else 0)
        means = {name: total / steps for name, total in self.sums.items()}
        self.history.append({**position, "train": means, "validation": validation})
        self.sums = {}

    def summary(self) -> dict[str, Any]:
        """What a weights file keeps."""
        left_out = "history", "sums", "inherited"
        kept = {name: value for name, value in vars(self).items() if name not in left_out}
        return {**kept, "last_validation": self.history[-1], "curve": self.curve()}

    def curve(self) -> list[dict[str, Any]]:
        """The validations of this run and all that led to it, by total problems and CPU time.

        The last point is the present, and has no figures if the run stopped between validations.
        """
        start = self.inherited[-1] if self.inherited else {"problems": 0, "cpu_seconds": 0.0}
        rows = self.history
        if not rows or rows[-1]["step"] < self.step:
            rows = [*rows, {**vars(self), "validation": {}}]
        return self.inherited + [
            {
                "problems": start["problems"] + row["problems"],
                "cpu_seconds": start["cpu_seconds"] + row["cpu_seconds"],
                "generator": self.settings[self.settings["model"]]["generator"],
                "validation": row["validation"],
            }
            for row in rows
        ]


def write_metrics(folder: Path, record: TrainingRecord) -> None:
    stored = {"format_version": FORMAT_VERSION, **asdict(record)}
    write_atomically(folder / METRICS, json.dumps(stored, indent=1))


def read_metrics(folder: Path) -> TrainingRecord:
    path = folder / METRICS
    with damage_reported(path, OSError, fault="unreadable"):
        stored = json.loads(path.read_bytes())
        require_known_format(path, stored.pop("format_version"), FORMAT_VERSION)
        return _upgraded(stored)


def read_trained(path: Path, model: str) -> Weights:
    """A weights file or a checkpoint, whose `training` has the learning "curve".

    That of a checkpoint has the "record" too.
    """
    weights = load_weights(path, model)
    with reading(path):
        training = dict(weights.training)
        if "record" in training:
            record = _upgraded(training["record"])
            training |= {"record": asdict(record), "curve": record.curve()}
        elif "curve" not in training:  # the first format
            history = [training.pop("last_validation")]
            training = _upgraded(training | {"history": history}).summary()
    return replace(weights, training=training)


def _upgraded(stored: dict[str, Any]) -> TrainingRecord:
    """With what the first format lacks. Its times are taken as even over the steps."""
    record = TrainingRecord(**stored)
    record.settings[record.settings["model"]].setdefault("generator", "laws")
    record.cpu_seconds = record.cpu_seconds or record.generator_seconds + record.training_seconds
    for row in record.history:
        for name in ("cpu_seconds", "waiting_seconds"):
            row.setdefault(name, row["step"] * (getattr(record, name) / max(record.step, 1)))
    return record
