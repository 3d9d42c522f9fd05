"""A run's wall clock, and amounts of time and evaluations: allowed, and spent."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Clock:
    """Wall time. A resumed run is charged with its past, and compiling is excused."""

    def __init__(self) -> None:
        self._start = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def charge(self, seconds: float) -> None:
        self._start -= seconds

    def excuse(self, seconds: float) -> None:
        self._start += seconds


class Allowance(NamedTuple):
    seconds: float = math.inf
    evaluations: float = math.inf


@dataclass
class Spending:
    seconds: float = 0.0
    evaluations: int = 0

    def add(self, seconds: float, evaluations: int) -> None:
        self.seconds += seconds
        self.evaluations += evaluations

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Spending":
        return Spending(float(stored["seconds"]), int(stored["evaluations"]))
