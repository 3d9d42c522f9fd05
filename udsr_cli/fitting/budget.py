"""The time and the evaluations that a search may spend."""

from __future__ import annotations

import math
import threading
import time


class Budget:
    """Seconds from now and candidate evaluations; None lifts a limit. `stop` ends it at once."""

    def __init__(
        self,
        seconds: float | None = None,
        evaluations: int | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self.deadline = math.inf if seconds is None else time.monotonic() + seconds
        self.evaluations = math.inf if evaluations is None else evaluations
        self.stop = stop or threading.Event()
        self.spent = 0
        self._parent: Budget | None = None

    def part(self, evaluations: int) -> Budget:
        """A smaller budget. What it spends is spent from this one too."""
        part = Budget(None, evaluations, self.stop)
        part.deadline = self.deadline
        part.evaluations = min(part.evaluations, self.evaluations_left)
        part._parent = self
        return part

    def spend(self, evaluations: int) -> None:
        self.spent += evaluations
        if self._parent is not None:
            self._parent.spend(evaluations)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def evaluations_left(self) -> float:
        return max(0, self.evaluations - self.spent)

    @property
    def exhausted(self) -> bool:
        return self.stop.is_set() or self.evaluations_left <= 0 or self.seconds_left <= 0
