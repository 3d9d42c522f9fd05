"""The record of a training run, which its metrics file holds. It does not load torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from udsr_cli.errors import UsageError
from udsr_cli.files import write_atomically
from udsr_cli.pretrain.task import Figures

FORMAT_VERSION = 1
METRICS = "metrics.json"


@dataclass
class Record:
    settings: dict[str, Any]
    hardware: dict[str, Any] = field(default_factory=dict)  # of the last sitting
    step: int = 0
    problems: int = 0
    seconds: float = 0.0
    # In the first process: the CPU time that making its batches took, wherever they were made,
    # the time that it waited for them, and its own CPU time in training steps.
    generator_seconds: float = 0.0
    waiting_seconds: float = 0.0
    training_seconds: float = 0.0
    # At each validation: step, problems, seconds, train (the means since the last) and validation.
    history: list[dict[str, Any]] = field(default_factory=list)
    # The training figures since the last validation.
    sums: Figures = field(default_factory=dict)

    def add(self, figures: Figures) -> None:
        for name, value in figures.items():
            self.sums[name] = self.sums.get(name, 0.0) + value

    def means(self) -> Figures:
        steps = self.step - (self.history[-1]["step"] if self.history else 0)
        return {name: total / steps for name, total in self.sums.items()}

    def close_period(self, validation: Figures) -> None:
        position = {"step": self.step, "problems": self.problems, "seconds": self.seconds}
        self.history.append({**position, "train": self.means(), "validation": validation})
        self.sums = {}

    def summary(self) -> dict[str, Any]:
        """What a weights file keeps."""
        kept = {
            name: value for name, value in vars(self).items() if name not in ("history", "sums")
        }
        return {**kept, "last_validation": self.history[-1]}


def write_metrics(folder: Path, record: Record) -> None:
    stored = {"format_version": FORMAT_VERSION, **asdict(record)}
    write_atomically(folder / METRICS, json.dumps(stored, indent=1))


def read_metrics(folder: Path) -> Record:
    path = folder / METRICS
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format_version") <= FORMAT_VERSION:
            return Record(**stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from None
    raise UsageError(f"{path} comes from a later release of udsr. Upgrade to read it.")
