"""Copying an earlier run for each job of a sweep, as in `udsr decode RUN -m ...`."""

from pathlib import Path

from udsr_cli.errors import UsageError
from udsr_cli.files import digest_of, write_atomically
from udsr_cli.runs.folder import CONFIG, LOG, PROGRESS, RUN, Occupied, RunFolder, locked
from udsr_cli.runs.graph import STAGES, free_keys
from udsr_cli.runs.settings import Settings


class Origin:
    def __init__(self, path: Path) -> None:
        self._folder = RunFolder(path)
        self._digests = self._read_digests()

    @property
    def files(self) -> list[Path]:
        """The files to copy: the config, the rows and the checkpoint, but not the result."""
        patterns = CONFIG, PROGRESS, "*.npz"
        return sorted(path for each in patterns for path in self._folder.path.glob(each))

    def check(self, settings: Settings) -> None:
        """Refuse settings under which the run would not have got where it is."""
        free = [key for stage in STAGES for key in free_keys(stage, self._folder)]
        if change := self._folder.change_in(settings, free):
            raise UsageError(
                f"{self._folder.path} holds {change}. Its copies may change the budget, and the "
                "keys of the stages after the last that has run."
            )

    def copy_to(self, path: Path, settings: Settings) -> None:
        """Make a job's copy at `path`. If it is there already, the job goes on from it."""
        copy = RunFolder(path)
        with locked(path):
            if copy.has(RUN):
                if copy.read_json(RUN).get("copied_from") != self._digests:
                    raise Occupied(
                        f"{path} is no copy of {self._folder.path} as that is now. "
                        "Give another out=."
                    )
                return
            for file in [*self.files, *self._folder.path.glob(LOG)]:
                write_atomically(path / file.name, file.read_bytes())
            if self._read_digests() != self._digests:
                raise UsageError(f"{self._folder.path} has changed since the sweep began.")
            copy.write_settings(settings)
            # Last, since this file makes the folder a run.
            copy.write_json(RUN, {**self._folder.read_json(RUN), "copied_from": self._digests})

    def _read_digests(self) -> dict[str, str]:
        return {file.name: digest_of(file) for file in self.files}
