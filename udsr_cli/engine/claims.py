"""Whose turn it is: weighted fair queueing, with weights that fade while a method gains nothing."""

from dataclasses import dataclass, field
from typing import Any

from udsr_cli.fitting.fit import Fit
from udsr_cli.proposers.protocol import Method

# A claim halves in this much work without a gain, and never falls below the floor.
HALVING_SECONDS, FLOOR = 0.8, 0.15
# A whole gain: the answer's score falls by this many nats, and this many more for each row.
_GAIN_NATS, _GAIN_PER_ROW = 2.0, 0.03


@dataclass(eq=False)
class Claim:
    """A method's place in the queue for one sub-problem."""

    method: Method
    node: int
    weight: float
    wait: float = 0.0  # on the queue's own clock, until its next turn begins
    idle_turns: float = 0.0
    has_begun: bool = False
    finished: bool = False
    failed: bool = False
    urgent: bool = False
    has_news: bool = False  # since its last step was ordered
    answer: Fit[Any] | None = None  # the node's, when its last step was ordered
    busy: set[int] = field(default_factory=set)  # the islands with a step under way

    def stride(self, share: float) -> float:
        """What a turn adds to `wait`. `share` is the sub-problem's."""
        promise = max(1 / (1 + self.idle_turns * self.method.seconds / HALVING_SECONDS), FLOOR)
        return self.method.seconds / (self.weight * share * promise)

    def credit(self, turns: float, gain: float) -> None:
        self.idle_turns = (self.idle_turns + turns) * (1 - gain)


def gain(before: Fit[Any] | None, after: Fit[Any] | None, rows: int) -> float:
    """From 0 to 1."""
    if before is None or after is None:
        return float(after is not before)
    return min(max(before.score - after.score, 0) / (_GAIN_NATS + _GAIN_PER_ROW * rows), 1.0)
