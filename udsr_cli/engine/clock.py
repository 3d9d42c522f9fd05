"""A run's time, and what it may spend."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple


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
