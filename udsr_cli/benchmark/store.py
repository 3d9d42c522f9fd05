"""A benchmark's folder: benchmark.json, and a record for each finished problem.

Records lie in a subfolder for their budget, so that a rerun with another budget neither mixes with
the earlier results nor overwrites them.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.errors import damage_reported, require_known_format
from udsr_cli.files import write_atomically

FORMAT_VERSION = 1
MANIFEST = "benchmark.json"
T = TypeVar("T")


@dataclass
class Manifest:
    conditions: dict[str, Any]  # see `BenchmarkSettings.conditions`
    settings: dict[str, Any]  # udsr's, by dotted key; empty for a peer
    problems: list[str]
    environment: dict[str, str]  # versions and hardware

    def record_path(self, folder: Path, problem: str) -> Path:
        seconds, evaluations = self.conditions["seconds"], self.conditions["evaluations"]
        limits = seconds and f"{seconds:g}s", evaluations and f"{evaluations}evaluations"
        return folder / "problems" / "-".join(filter(None, limits)) / f"{problem}.json"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What the judge says of an answer. None is undefined, or does not apply to the problem."""

    size: int | None = None
    r2: float | None = None  # on the test rows, or of a system's path from its first start
    tolerance: float | None = None  # the smallest ω at which Acc_ω holds
    linear_r2: float | None = None  # of linear regression on the same rows
    law_size: int | None = None
    recovered: bool = False
    symbolic: bool = False  # SRBench's symbolic solution
    miss: str | None = None  # why it fails the most lenient verdict that it fails
    same_form: bool | None = None  # after noisy training, and for systems
    accepted: bool | None = None  # this and the next are for measured tables
    sound: bool | None = None
    law_rank: int | None = None  # of the first rival that is the law, counted from 1
    would_win: bool | None = None  # after a miss: whether the law would have, had it been proposed
    # Under the key `beyond`: the share of the test rows inside the 90% intervals, and their median
    # error in units of the target's deviation.
    covered: float | None = None
    error_beyond: float | None = None
    second_r2: float | None = None  # of a system's path from its second start
    reconstructs: bool | None = None
    generalises: bool | None = None

    @property
    def verdict(self) -> str:
        """The strictest that the answer earns."""
        if self.error_beyond is not None:
            return "predicted"
        names = ("recovered", "same_form", "accepted", "sound", "generalises")
        return next((name.replace("_", " ") for name in names if getattr(self, name)), "missed")

    @property
    def solved(self) -> bool:
        return self.verdict != "missed"


@dataclass(frozen=True)
class ProblemRecord(Verdict):
    """A problem, the solver's answer and its verdict. What a failure left unmeasured is None."""

    problem: str
    group: str
    digest: str  # of the problem's definition, so that an edited law is run again
    law: str | None = None
    failure: str | None = None  # a crash or a time-out, in words
    expression: str | None = None
    formula: dict[str, Any] | None = None
    found_by: str | None = None
    status: str | None = None
    stages: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float | None = None
    cpu_seconds: float | None = None
    rivals: list[dict[str, Any]] = field(default_factory=list)  # `expression` and `probability`
    probability: float | None = None
    # Of a law in one `input`, under test_scale: the ranges on which it was `trained` and `tested`.
    extrapolation: dict[str, Any] | None = None

    @property
    def evaluations(self) -> float:
        return sum(stage["evaluations"] for stage in self.stages.values())


def read_manifest(folder: Path) -> Manifest:
    def upgraded(conditions: dict[str, Any], **rest: Any) -> Manifest:
        """A release that lacked a condition ran as its default does."""
        return Manifest(BenchmarkSettings().conditions | conditions, **rest)

    return _read(folder / MANIFEST, upgraded)


def read_records(folder: Path, manifest: Manifest) -> list[ProblemRecord]:
    """The records of the manifest's problems that have finished, in its order."""
    paths = (manifest.record_path(folder, problem) for problem in manifest.problems)
    return [_read(path, ProblemRecord) for path in paths if path.exists()]


def write(path: Path, content: Manifest | ProblemRecord) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = {"format_version": FORMAT_VERSION, **asdict(content)}
    write_atomically(path, json.dumps(stored, indent=1, ensure_ascii=False) + "\n")


def _read(path: Path, from_fields: Callable[..., T]) -> T:
    with damage_reported(path):
        stored = json.loads(path.read_bytes())
        require_known_format(path, stored.pop("format_version", None), FORMAT_VERSION)
        return from_fields(**stored)
