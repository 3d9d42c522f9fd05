"""What is left to try, as a cyclic best-first search.

A deeper nest always fits better, if only as an approximation. So nests compete only with those of
as many sums, and the depths take turns.
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from udsr_cli.proposers.peeling.nest import Nest


class Kind(IntEnum):
    GROW = 0  # add and drop terms
    LISTEN = 1  # for a wave
    OPEN = 2  # guess a function
    DIVIDE = 3  # search for a quotient


# At each depth: the kind of task, how much deeper its nest is, and how many turns it has.
_TURNS = ((Kind.GROW, 0, 5), (Kind.DIVIDE, -1, 1), (Kind.LISTEN, 0, 1), (Kind.OPEN, 0, 2))
# How far a task may lag the best nest of fewer sums, and how much each cycle adds to that.
_SLACK = {Kind.GROW: 3.0}
_WIDENING, _FAR_BEHIND = 0.3, 2.0


class Task(NamedTuple):
    merit: float  # the lower, the sooner
    kind: int
    nest: Nest
    home: int = 0  # the sum to work on


@dataclass
class Agenda:
    best: list[float]  # the lowest merit so far, for each number of calls
    tasks: list[Task] = field(default_factory=list)
    tried: dict[int, float] = field(default_factory=dict)
    turn: int = 0
    cycles: int = 0

    def add(self, task: Task) -> None:
        if task.merit < math.inf and len(task.nest.links) <= len(self.best):
            self.tasks.append(task)

    def is_due(self, key: int, score: float, margin: float) -> bool:
        """Whether this was not tried yet, or only from a score that is worse by the margin."""
        return score < self.tried.get(key, math.inf) - margin

    def next(self) -> Task | None:
        """The best task of the kind whose turn it is. None at the end of a cycle."""
        turns = [
            (calls + deeper, kind, repeat)
            for calls in range(len(self.best))
            for kind, deeper, count in _TURNS
            for repeat in range(count if calls or kind == Kind.GROW else 1 + deeper)
        ]
        while self.turn < len(turns):
            calls, kind, repeat = turns[self.turn]
            self.turn += 1
            # A depth that a deeper one has left far behind gets half of its turns.
            if repeat % 2 and min(self.best[calls:]) < self.best[calls] - _FAR_BEHIND:
                continue
            bar = min(self.best[:calls], default=math.inf)
            bar += _SLACK.get(kind, 0) + _WIDENING * self.cycles
            due = (t for t in self.tasks if t.kind == kind and len(t.nest.links) == calls + 1)
            if (task := min(due, key=lambda t: t.merit, default=None)) and task.merit < bar:
                self.tasks.remove(task)
                return task
        self.turn, self.cycles = 0, self.cycles + 1
        return None

    def to_json(self) -> list[Any]:
        tasks = [[t.merit, t.kind, t.nest.to_json(), *t[3:]] for t in self.tasks]
        return [self.best, tasks, list(self.tried.items()), self.turn, self.cycles]

    @staticmethod
    def from_json(stored: list[Any]) -> "Agenda":
        best, tasks, tried, turn, cycles = stored
        tasks = [Task(merit, kind, Nest.from_json(n), *rest) for merit, kind, n, *rest in tasks]
        return Agenda(best, tasks, dict(tried), turn, cycles)
