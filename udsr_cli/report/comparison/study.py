"""Reads the benchmarks or runs under a folder, and groups them for comparison."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from udsr_cli.benchmark.settings import VARIATIONS
from udsr_cli.benchmark.store import MANIFEST, ProblemRecord, read_manifest, read_records
from udsr_cli.errors import UsageError
from udsr_cli.runs.folder import JOB, RUN, RunFolder
from udsr_cli.runs.schema import flatten, keys_of
from udsr_cli.runs.settings import Settings

_MAX_LABEL_KEYS = 4


class Trial(NamedTuple):
    """One seed on one problem. A run of `udsr solve` is a trial with no law."""

    folder: str
    seed: int
    record: ProblemRecord


@dataclass
class Configuration:
    """The trials that differ only in their problem and seed."""

    keys: dict[str, Any]  # all of its settings, by dotted key
    swept: dict[str, str]  # as the sweep's command gave them
    trials: list[Trial] = field(default_factory=list)
    unfinished: int = 0
    label: str = ""

    def sets(self, key: str) -> bool:
        """Whether it has this key, and other than off, zero or null."""
        return self.keys.get(key) not in (None, 0, "off")


@dataclass
class Comparison:
    """The configurations that ran on one suite, or on one table."""

    title: str
    suite: str | None  # None for runs of `udsr solve`
    configurations: list[Configuration]

    @property
    def records(self) -> list[ProblemRecord]:
        return [trial.record for each in self.configurations for trial in each.trials]

    def has(self, figure: str) -> bool:
        """Whether any record holds this field."""
        return any(getattr(record, figure) is not None for record in self.records)

    @property
    def has_laws(self) -> bool:
        return self.has("law")


@dataclass
class Study:
    """All that lies under the folder."""

    name: str
    comparisons: list[Comparison]
    failures: list[tuple[str, str]]  # the folder of each job that did not finish, and why
    environments: list[dict[str, str]]


class _Job(NamedTuple):
    subject: tuple[str, str | None]  # a comparison's title and suite
    keys: dict[str, Any]
    seed: int
    records: list[ProblemRecord]
    unfinished: int = 0
    environment: dict[str, str] | None = None


def read_study(root: Path) -> Study:
    subjects: dict[tuple[str, str | None], list[Configuration]] = defaultdict(list)
    study = Study(root.resolve().name, [], [], [])
    for path in _job_folders(root):
        name, folder = path.relative_to(root).as_posix(), RunFolder(path)
        try:
            outcome = folder.read_json(JOB) if folder.has(JOB) else {}
            if outcome.get("status", "done") != "done":
                reason = f"{outcome['status']}: {outcome.get('message', '')}"
                study.failures.append((name, reason.removesuffix(": ")))
                if not folder.has(MANIFEST):
                    continue
            job = _benchmark(path) if folder.has(MANIFEST) else _run(folder)
        except UsageError as error:
            if path == root:
                raise
            study.failures.append((name, str(error)))
            continue
        swept = outcome.get("swept", {})
        known = subjects[job.subject]
        configuration = next((each for each in known if each.keys == job.keys), None)
        if configuration is None:
            known.append(configuration := Configuration(job.keys, swept))
        configuration.trials += [Trial(name, job.seed, record) for record in job.records]
        configuration.unfinished += job.unfinished
        if job.environment and job.environment not in study.environments:
            study.environments.append(job.environment)
    for subject, configurations in subjects.items():
        if started := [each for each in configurations if each.trials]:
            _label(started)
            study.comparisons.append(Comparison(*subject, started))
    if not study.comparisons:
        reasons = "".join(f"\n  {name}  {reason}" for name, reason in study.failures)
        raise UsageError(f"{root} holds no finished run, benchmark or sweep.{reasons}")
    return study


def _job_folders(root: Path) -> Iterator[Path]:
    for path, folders, files in os.walk(root):
        folders.sort()
        if {MANIFEST, RUN, JOB} & set(files):
            folders.clear()
            yield Path(path)


def _benchmark(path: Path) -> _Job:
    manifest = read_manifest(path)
    records = read_records(path, manifest)
    keys = manifest.conditions | manifest.settings
    keys |= {f"budget.{limit}": keys.pop(limit) for limit in ("seconds", "evaluations")}
    suite, seed = keys.pop("suite"), keys.pop("seed")
    unfinished = len(manifest.problems) - len(records)
    return _Job((Path(suite).name, suite), keys, seed, records, unfinished, manifest.environment)


def _run(folder: RunFolder) -> _Job:
    result, run = folder.read_result(), folder.read_json(RUN)
    keys = flatten(asdict(folder.read_settings()), keys_of(Settings))
    seed = keys.pop("seed")
    del keys["threads"]
    keys["command"] = run.get("command", "solve")  # that of a fit holds its formula
    best = result.best
    # With one table, each seed stands in for a problem: it is what the intervals resample.
    record = ProblemRecord(
        problem=f"seed {seed}",
        group="",
        digest="",
        expression=result.variables.text(best.model),
        found_by=best.found_by,
        status=result.status,
        stages=result.stages,
        seconds=result.seconds,
        size=best.size,
        r2=best.train_r2 if best.validation_r2 is None else best.validation_r2,
    )
    with folder.reading(RUN):
        title = f"{result.variables.target} (table {run['data_sha256'][:6]})"
    return _Job((title, None), keys, seed, [record], environment=run.get("versions"))


def _label(configurations: list[Configuration]) -> None:
    """Name each by its swept keys, and by whatever else is needed to tell it from the others."""
    ignored = ("seed", "suite", "problems", "threads", "jobs")
    for each in configurations:
        parts = {key: value for key, value in each.swept.items() if key not in ignored}
        alike = [c for c in configurations if all(c.swept.get(k, v) == v for k, v in parts.items())]
        for key, value in each.keys.items():
            name = key.removesuffix(".enabled")
            if name not in parts and any(other.keys.get(key, value) != value for other in alike):
                parts[name] = shown(value)
        # The solver heads the label. Variations that are off go unsaid, but for noise and lab.
        unsaid = {"solver", *(key for key in VARIATIONS if not each.sets(key))} - {"noise", "lab"}
        words = [f"{key}={value}" for key, value in parts.items() if key not in unsaid]
        if len(words) > (limit := max(_MAX_LABEL_KEYS, len(each.swept)) + 1):
            words[limit - 1 :] = [f"and {len(words) - limit + 1} more"]
        each.label = " ".join([each.keys.get("solver", "udsr"), *words])
    labels = [each.label for each in configurations]
    for each, label in zip(configurations, labels, strict=True):
        if labels.count(label) > 1:
            each.label += f" ({each.trials[0].folder})"


def shown(value: Any) -> str:
    """A setting's value as a command would give it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    return "null" if value is None else str(value)
