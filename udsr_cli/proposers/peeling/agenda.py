"""What is left to try, as a cyclic best-first search.

A deeper nest always fits better, if only as an approximation. So nests compete only with those of
as many sums, and the depths take turns.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from udsr_cli.proposers.peeling.nest import Nest


class Extension(IntEnum):
    GROW = 0  # add and drop terms
    SINUSOID = 1  # search for the phase of one
    OPEN = 2  # guess a function


_TURNS = {
    Extension.GROW: 5,
    Extension.SINUSOID: 1,
    Extension.OPEN: 2,
}  # of each kind, at each depth
_SLACK = 3.0  # how far a nest may lag the best of fewer sums, and still be grown
_WIDENING = 0.3  # what each cycle adds to the lag that any item may have
_FAR_BEHIND = 2.0


class AgendaItem(NamedTuple):
    merit: float  # the lower, the sooner
    kind: Extension
    nest: Nest
    home: int = 0  # the sum to work on


@dataclass
class Agenda:
    best: list[float]  # the lowest merit so far, for each number of calls
    items: list[AgendaItem] = field(default_factory=list)
    tried: dict[Hashable, float] = field(default_factory=dict)
    turn: int = 0
    cycles: int = 0

    def add(self, item: AgendaItem) -> None:
        if item.merit < math.inf and len(item.nest.links) <= len(self.best):
            self.items.append(item)

    def is_due(self, key: Hashable, score: float, margin: float) -> bool:
        """Whether this was not tried yet, or only from a score that is worse by the margin."""
        return score < self.tried.get(key, math.inf) - margin

    def next(self) -> AgendaItem | None:
        """The best item of the kind whose turn it is. None at the end of a cycle."""
        turns = [
            (calls, kind, repeat)
            for calls in range(len(self.best))
            for kind, count in _TURNS.items()
            for repeat in range(count if calls or kind == Extension.GROW else 1)
        ]
        while self.turn < len(turns):
            calls, kind, repeat = turns[self.turn]
            self.turn += 1
            # A depth that a deeper one has left far behind gets half of its turns.
            if repeat % 2 and min(self.best[calls:]) < self.best[calls] - _FAR_BEHIND:
                continue
            bar = min(self.best[:calls], default=math.inf)
            bar += (_SLACK if kind is Extension.GROW else 0) + _WIDENING * self.cycles
            due = (t for t in self.items if t.kind == kind and len(t.nest.links) == calls + 1)
            if (item := min(due, key=lambda t: t.merit, default=None)) and item.merit < bar:
                self.items.remove(item)
                return item
        self.turn, self.cycles = 0, self.cycles + 1
        return None
