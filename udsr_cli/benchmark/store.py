"""A benchmark's folder: benchmark.json, and a record for each finished problem.

Records lie in a subfolder for their budget, so that a rerun with another budget neither mixes with
the earlier results nor overwrites them.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from udsr_cli.errors import UsageError
from udsr_cli.files import write_atomically

FORMAT_VERSION = 1
MANIFEST = "benchmark.json"


@dataclass(frozen=True)
class Conditions:
    """What a benchmark measures, apart from the solver's own settings."""

    suite: str
    solver: str
    seed: int
    noise: float
    irrelevant: int
    rescale: int
    use_units: bool
    seconds: float | None
    evaluations: int | None
    test_scale: float = 1.0
    lab: str = "off"
    twins: bool = False
    dropped: float = 0.0

    @property
    def budget(self) -> str:
        seconds = [f"{self.seconds:g}s"] if self.seconds is not None else []
        evaluations = [f"{self.evaluations}evaluations"] if self.evaluations is not None else []
        return "-".join(seconds + evaluations)


@dataclass(frozen=True)
class Manifest:
    conditions: Conditions
    settings: dict[str, Any]  # udsr's, by dotted key; empty for a peer
    problems: list[str]
    environment: dict[str, str]  # versions and hardware


@dataclass(frozen=True)
class Record:
    """One problem's result. What a failure left unmeasured is None, and counts as a miss."""

    problem: str
    group: str
    digest: str  # of the problem's definition, so that an edited law is run again
    law: str | None = None
    failure: str | None = None  # a crash or a time-out, in words
    # The solver's answer.
    expression: str | None = None
    formula: dict[str, Any] | None = None
    found_by: str | None = None
    status: str | None = None
    stages: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float | None = None
    cpu_seconds: float | None = None
    rivals: list[dict[str, Any]] = field(default_factory=list)  # `expression` and `probability`
    probability: float | None = None
    # The judge's Verdict.
    size: int | None = None
    r2: float | None = None
    tolerance: float | None = None
    linear_r2: float | None = None
    law_size: int | None = None
    recovered: bool = False
    symbolic: bool = False
    miss: str | None = None
    same_form: bool | None = None  # these three are None where they do not apply
    accepted: bool | None = None
    sound: bool | None = None
    law_rank: int | None = None
    # Of a system: `r2` is of its path from the first start, and this of that from the second.
    second_r2: float | None = None
    reconstructs: bool | None = None
    generalises: bool | None = None

    @property
    def verdict(self) -> str:
        """The strictest that the answer earns."""
        names = ("recovered", "same_form", "accepted", "sound", "generalises")
        return next((name.replace("_", " ") for name in names if getattr(self, name)), "missed")

    @property
    def solved(self) -> bool:
        return self.verdict != "missed"

    @property
    def evaluations(self) -> float:
        return sum(stage["evaluations"] for stage in self.stages.values())


def write_manifest(folder: Path, manifest: Manifest) -> None:
    _write(folder / MANIFEST, manifest)


def read_manifest(folder: Path) -> Manifest:
    stored = _read(folder / MANIFEST)
    try:
        return Manifest(Conditions(**stored.pop("conditions")), **stored)
    except (KeyError, TypeError) as error:
        raise UsageError(f"{folder / MANIFEST} is damaged: {error}") from error


def write_record(folder: Path, conditions: Conditions, record: Record) -> None:
    _write(_record_path(folder, conditions, record.problem), record)


def read_records(folder: Path, manifest: Manifest) -> list[Record]:
    """The records of the manifest's problems that have finished, in its order."""
    records = []
    for problem in manifest.problems:
        path = _record_path(folder, manifest.conditions, problem)
        try:
            records += [Record(**_read(path))] if path.exists() else []
        except TypeError as error:
            raise UsageError(f"{path} is damaged: {error}") from error
    return records


def _record_path(folder: Path, conditions: Conditions, problem: str) -> Path:
    return folder / "problems" / conditions.budget / f"{problem}.json"


def _write(path: Path, content: Manifest | Record) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = {"format_version": FORMAT_VERSION, **asdict(content)}
    write_atomically(path, json.dumps(stored, indent=1, ensure_ascii=False) + "\n")


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise UsageError(f"{path} is damaged: {error}") from error
    if not isinstance(stored, dict) or stored.pop("format_version", None) != FORMAT_VERSION:
        raise UsageError(f"{path} has a format_version that this release does not know.")
    return stored
