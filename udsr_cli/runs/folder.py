"""Reading, writing and locking a run folder. It holds JSON, YAML and arrays, never pickles."""

from __future__ import annotations

import errno
import io
import json
import platform
import time
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError, damage_reported, require_known_format
from udsr_cli.files import write_atomically
from udsr_cli.proposers.protocol import packed, unpacked
from udsr_cli.proposers.settings import ProposerSettings
from udsr_cli.runs.migrations import progress_of_series
from udsr_cli.runs.result import Result
from udsr_cli.runs.schema import build, flatten, keys_of
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.stored_data import data_digest, restored_data, stored_form

FORMAT_VERSION = 1
RUN, CONFIG, ROWS, RESULT, LOG = "run.json", "config.yaml", "rows.npz", "result.json", "run.log"
PROGRESS = "progress.json"
JOB = "job.json"  # in a sweep: how the job stands
_SYSTEMS = "systems.npz"  # where an earlier release kept the progress of a run with `time`
_PARTS = ("train", "validation")
_READABLE_GROUPS = 100
# The keys that may differ between the invocations of one run.
ALWAYS_FREE = ("budget", "threads", "cluster", "schedule", "tpsr.stop_r2", "derive")

Arrays = Mapping[str, np.ndarray]


class Occupied(UsageError):
    """The folder belongs to another run."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Create the folder and hold its lock. The system frees the lock of a killed process."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout:
            raise Occupied(f"Another run is using {path}. Wait, or give another out=.") from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise UsageError(f"Cannot write to {path}: {error.strerror}.") from None
        yield


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    @contextmanager
    def claim(
        self,
        data: Table | Series,
        split: Sequence[np.ndarray],
        settings: Settings,
        command: str = "solve",
        free: Collection[str] = (),
        artifacts: Collection[str] = (),
    ) -> Iterator[RunFolder]:
        """Lock the folder for a new run, or for the one it holds. `free` keys may have changed.

        The rows and their names tell one run's data from another's. Any `split` is only stored.
        A new run is refused if it would overwrite a file, such as one of its stages' `artifacts`.
        """
        names, rows = stored_form(data)
        identity = {"command": command, "data_sha256": data_digest(data)}
        with locked(self.path):
            if self.has(RUN):
                self._check_same_run(identity, settings, free)
            elif foreign := list(filter(self.has, (CONFIG, ROWS, RESULT, PROGRESS, *artifacts))):
                raise self._refusal(f"a {foreign[0]} that is not a run's")
            else:
                origin = {"seed": settings.seed, "versions": versions()}
                self.write_json(RUN, {**identity, **origin, **names, "notes": data.notes})
            self.write_settings(settings)
            if not self.has(ROWS):
                self.write_arrays(ROWS, {}, rows | dict(zip(_PARTS, split, strict=False)))
            yield self

    def change_in(self, settings: Settings, free: Collection[str]) -> str | None:
        """In words, the first key that differs from this run's and may not.

        A key that an earlier release lacked had its default, unless it is a proposer's.
        """
        now, defaults = (flatten(asdict(s), keys_of(Settings)) for s in (settings, Settings()))
        implied = {k: value for k, value in defaults.items() if k not in keys_of(ProposerSettings)}
        for key, value in (implied | self._stored_config()).items():
            if value != now[key] and {*ALWAYS_FREE, *free}.isdisjoint((key, key.split(".")[0])):
                return f"a run with {key}={value!r}, not {now[key]!r}"
        return None

    def read_data(self) -> Any:
        """The run's `Table` or `Series`."""
        run = self.read_json(RUN)
        _, rows = self.read_arrays(ROWS)
        if "has_errors" not in run:  # as in the folders of earlier releases
            run["has_errors"] = (
                "weights" in rows and self._stored_config().get("errors") is not None
            )
        with self.reading(f"{RUN} or {ROWS}"):
            return restored_data(run, rows)

    def read_progress(self) -> dict[str, Any] | None:
        """The content of the last checkpoint, if there was one."""
        if self.has(PROGRESS):
            return self.read_json(PROGRESS)
        if not self.has(_SYSTEMS):
            return None
        with self.reading(_SYSTEMS):
            return progress_of_series(*self.read_arrays(_SYSTEMS))

    def read_settings(self) -> Settings:
        """The stored config, without any `_target_` or cluster.

        Those would run code for whoever wrote the folder, so the user gives them again.
        """
        self.read_json(RUN)
        stored = self._stored_config()
        safe = (k for k in stored if not k.endswith("._target_") and not k.startswith("cluster."))
        return build(Settings, {key: stored[key] for key in safe})

    def write_settings(self, settings: Settings) -> None:
        self._write(CONFIG, yaml.safe_dump(asdict(settings), sort_keys=False, allow_unicode=True))

    def read_split(self) -> tuple[np.ndarray, np.ndarray]:
        with self.reading(ROWS) as path, np.load(path, allow_pickle=False) as rows:
            return rows["train"], rows["validation"]

    def read_result(self) -> Result:
        if self.has(RUN) and not self.has(RESULT):
            raise UsageError(f"The run in {self.path} has no result yet. `udsr combine` writes it.")
        stored = self.read_json(RESULT)
        if not stored.get("ranges"):  # as in some results of earlier releases
            stored["ranges"] = self.read_data().ranges
        with self.reading(RESULT):
            return Result.from_json(stored)

    def write_result(self, result: Result) -> None:
        # Indenting is ten times as slow, and nobody reads the constants of so many groups.
        is_long = len(result.variables.labels) > _READABLE_GROUPS
        self.write_json(RESULT, result.to_json(), indent=None if is_long else 1)

    def log(self, text: str) -> None:
        # A full disk shows at the next checkpoint, and must not end the search here.
        with suppress(OSError), (self.path / LOG).open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")

    def write_json(self, name: str, content: Mapping[str, Any], indent: int | None = 1) -> None:
        versioned = {"format_version": FORMAT_VERSION, **content}
        self._write(name, json.dumps(versioned, indent=indent, ensure_ascii=False))

    def read_json(self, name: str) -> dict[str, Any]:
        with self.reading(name) as path:
            stored: dict[str, Any] = json.loads(path.read_bytes())
            require_known_format(path, stored["format_version"], FORMAT_VERSION)
        return stored

    def write_arrays(self, name: str, header: Mapping[str, Any], arrays: Arrays) -> None:
        """Arrays and a JSON header in one file, so that they are replaced together."""
        versioned = {"format_version": FORMAT_VERSION, **header}
        buffer = io.BytesIO()
        entries: dict[str, Any] = {"header": packed(versioned), **arrays}
        np.savez(buffer, **entries)
        self._write(name, buffer.getvalue())

    def read_arrays(
        self, name: str, latest: int = FORMAT_VERSION
    ) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        with self.reading(name) as path, np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
            header = unpacked(arrays.pop("header"))
            require_known_format(path, header["format_version"], latest)
        return header, arrays

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """Turn whatever goes wrong in making sense of a stored file into one message."""
        try:
            with damage_reported(f"{name} in {self.path}", zipfile.BadZipFile, yaml.YAMLError):
                yield self.path / name
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError(f"{self.path} is not a run folder: it has no {name}.") from None

    def _stored_config(self) -> dict[str, Any]:
        keys = keys_of(Settings)
        with self.reading(CONFIG) as path:
            stored = flatten(yaml.safe_load(path.read_bytes()), keys)
        return {key: value for key, value in stored.items() if key in keys}

    def _write(self, name: str, content: str | bytes) -> None:
        try:
            write_atomically(self.path / name, content)
        except OSError as error:  # which names the temporary file, or none
            raise OSError(f"Cannot write {self.path / name}: {error.strerror}.") from error

    def _check_same_run(
        self, identity: dict[str, str], settings: Settings, free: Collection[str]
    ) -> None:
        run = self.read_json(RUN)
        if run.get("command") != identity["command"]:
            raise self._refusal(f"a run of another command, {run.get('command')!r}")
        if self.has(CONFIG) and (change := self.change_in(settings, free)):
            raise self._refusal(change)
        if run.get("data_sha256") != identity["data_sha256"]:
            raise self._refusal("a run on other data")

    def _refusal(self, content: str) -> Occupied:
        return Occupied(f"{self.path} holds {content}. Give another out= for a new run.")


def versions(*more: str) -> dict[str, str]:
    """The versions of Python, of the packages that a result depends on, and of `more`."""
    found = {"python": platform.python_version()}
    for package in ("udsr", "numpy", "numba", "scipy", "sympy", "torch", *more):
        with suppress(metadata.PackageNotFoundError):  # udsr itself, when run from a clone
            found[package] = metadata.version(package)
    return found
