"""A run's link to the user and to the run folder, be it on a table or on a series."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from udsr_cli.engine.clock import Clock, Spending
from udsr_cli.engine.host import Key, Saved
from udsr_cli.proposers.protocol import Method
from udsr_cli.runs.folder import RESULT, RunFolder
from udsr_cli.runs.progress import Observer
from udsr_cli.runs.result import NotSaved, Result
from udsr_cli.runs.settings import BudgetSettings

CHECKPOINT_SECONDS = 2.0


class Listening(ABC):
    """The scheduler's listener: it keeps the ledger, tells the observer and writes checkpoints."""

    def __init__(self, observer: Observer, clock: Clock, notes: Iterable[str]) -> None:
        self.observer, self.clock, self.notes = observer, clock, list(notes)
        self.saved: dict[Key, Saved] = {}
        self.ledger: dict[str, Spending] = {}  # what each stage's proposers took, on all workers
        self.completed: dict[str, Any] | None = None  # the budget under which it ran to its end
        self.folder: RunFolder | None = None
        self._saving_failed = False

    @property
    def evaluations(self) -> int:
        return sum(spending.evaluations for spending in self.ledger.values())

    def began(self, method: Method) -> None:
        self._show(method.stage)

    def say(self, message: str) -> None:
        self.observer.say(message)
        self.log(message)

    def warn(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            self.say(message)

    def log(self, message: str) -> None:
        if self.folder is not None:
            self.folder.log(message)

    def say_resumed(self) -> None:
        self.say(f"Resuming after {self.clock.seconds:.1f} s and {self.evaluations:,} evaluations.")

    def earlier_result(self, budget: BudgetSettings) -> Result | None:
        """The folder's, if the run has come to its end under this very budget."""
        if not (self.folder and self.folder.has(RESULT) and self.completed == asdict(budget)):
            return None
        self.say("This run is over. A larger budget would take it further.")
        return self.folder.read_result()

    def end_with(self, result: Result, answer: str) -> None:
        if self.folder is not None:
            try:
                self.folder.write_result(result)
            except OSError as error:
                raise NotSaved(str(error), result) from error
        self.log(f"Ended after {result.seconds:.2f} s ({result.status}): {answer}")

    def _enter(self, stage: str, seconds: float, evaluations: int) -> None:
        spending = self.ledger.setdefault(stage, Spending())
        spending.seconds += seconds
        spending.evaluations += evaluations

    def _progress(self) -> dict[str, Any]:
        return {
            "seconds": self.clock.seconds,
            "stages": {name: asdict(spending) for name, spending in self.ledger.items()},
            "notes": self.notes,
            "completed": self.completed,
        }

    def go_on_from(self, progress: dict[str, Any]) -> None:
        self.ledger = {name: Spending.from_json(each) for name, each in progress["stages"].items()}
        self.clock.charge(float(progress["seconds"]))
        self.notes, self.completed = list(progress["notes"]), progress["completed"]

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._saving_failed:
                self.say(f"{error} The search goes on without checkpoints.")
            self._saving_failed = True

    @abstractmethod
    def _show(self, stage: str) -> object:
        """Tell the observer."""
