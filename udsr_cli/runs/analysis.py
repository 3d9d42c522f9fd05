"""`Analysis`: the steps of a search that differ between tables and time series."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from threading import Event
from typing import Any, Generic, Protocol

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.engine.board import Board
from udsr_cli.fitting.budget import Budget
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.variables import Variables
from udsr_cli.selection.front import F
from udsr_cli.selection.ranking import Finisher
from udsr_cli.selection.unlisted import Evidence


class Reporter(Protocol):
    def say(self, message: str) -> None:
        """Tell the user."""

    def warn(self, message: str) -> None:
        """Tell the user, and keep it among the result's notes."""


class Analysis(ABC, Generic[F]):
    """Sets up the search on one data set, and turns the fits that it finds into reported ones.

    The constructor raises UsageError for every mistake in the keys, before any time is spent.
    """

    data: Table | Series
    variables: Variables
    board: Board  # whose root is a front of this kind's fits
    split: Sequence[np.ndarray] = ()  # the training and the validation rows, if any are held out
    context: dict[str, Any] | None = None  # what the columns were taken to be: see `Result`
    held_out = False  # whether the validation rows influence nothing

    @abstractmethod
    def __init__(self, data: Any, settings: Settings) -> None: ...

    @abstractmethod
    def introduce(self, reporter: Reporter) -> None:
        """Say how the data and the keys were understood."""

    @abstractmethod
    def begin(self, reporter: Reporter, stop: Event) -> None:
        """Put the first fits on the root's front, such as the user's guesses."""

    @abstractmethod
    def digits(self, fit: F) -> int:
        """The fewest significant digits with which its constants may be shown."""

    @abstractmethod
    def closing_seconds(self) -> float:
        """About how long the last fits and the result will take."""

    def load_libraries(self) -> None:
        """Import what `describe` needs, while the clock can still allow for it."""

    @abstractmethod
    def finisher(self, budget: Budget) -> Finisher[F]:
        """What refits the rivals at the end. Its fits are cut short when `budget` is spent."""

    def usable(self) -> list[F]:
        """The root's fits that may be the answer."""
        return list(dict.fromkeys(self.board.root.rivals + self.board.root.members))

    def regrouped(self, fits: Sequence[F]) -> list[F]:
        """The best of these with other parameters varying by group, where that fits as well."""
        return []

    def identified(self, answer: F) -> F:
        """The answer, rewritten as a standard model if it is one."""
        return answer

    def evidence(self, answer: F, share: float) -> Evidence | None:
        """On whether the law is unlisted, given the answer's `share` among the rivals.

        None for a kind of data on which that has not been learned.
        """
        return None

    @abstractmethod
    def describe(self, fit: F) -> ReportedFit | None:
        """The fit as a result lists it. None if it fails on data that the search did not see."""

    @abstractmethod
    def remarks(self, fit: F, answer: ReportedFit) -> Iterator[str]:
        """Notes on the fit that has become the `answer`."""

    def differences(self, fit: F, answer: ReportedFit) -> dict[str, Any] | None:
        """With groups: for each of the `answer`'s constants, the test of whether it differs."""
        return None

    @abstractmethod
    def failure(self) -> str:
        """Why there is no answer."""
