"""Early stopping: when a method has nothing more to gain on a noisy table."""

from typing import Any

from udsr_cli.fitting.fit import Fit
from udsr_cli.proposers.protocol import Method
from udsr_cli.selection.front import Front
from udsr_cli.tuning import PROGRESS_NATS

# Once only noise is left, a better answer is a shorter one. The longer the answer, the likelier
# that is and the more there are to try: the wait doubles with this many nodes.
_DOUBLING_NODES = 5.0
_STANDARD_TURNS = 2  # of waiting, where the answer is a standard model
_SHORT_TABLE = 200  # rows, on which the tests for a pattern miss much
_FEWEST_TURNS = 12  # of waiting, on such a table
# On a long one, a formula with a larger error may have taken a fast sinusoid for noise.
_LARGEST_ERROR = 0.5


class Patience:
    """Counts each method's turns since the answer last improved."""

    def __init__(self, front: Front[Any]) -> None:
        self._front = front
        self._answer: Fit[Any] | None = None
        self._idle_turns: dict[str, float] = {}
        self._at_floor: bool | None = None  # tested once for each answer, when it comes to matter

    def note(self, method: str, turns: float) -> None:
        best, last = self._front.best, self._answer
        self._idle_turns[method] = self._idle_turns.get(method, 0) + turns
        if best and (not last or best.score < last.score - PROGRESS_NATS):
            self._answer = best
            self._idle_turns.clear()
            self._at_floor = None

    def is_spent(self, method: Method, beside_gp: bool) -> bool:
        """Whether the method has waited long enough, on an answer that leaves only noise."""
        front, answer = self._front, self._answer
        if front.settings.patience is None or answer is None:
            return False
        is_short = len(front.problem.train) < _SHORT_TABLE
        # No search can find a form much cheaper than a standard model, however long that is.
        is_standard = answer.is_standard
        wait = _STANDARD_TURNS if is_standard else 2 ** (answer.size / _DOUBLING_NODES)
        idle = self._idle_turns.get(method.name, 0)
        if method.aims_long and beside_gp:  # so after a short answer it need not even begin
            idle += method.delay
        elif not idle:
            return False
        elif is_short and not is_standard:
            wait = max(wait, _FEWEST_TURNS)
        if idle < front.settings.patience * wait:
            return False
        if not (is_short or answer.error < _LARGEST_ERROR):
            return False
        if self._at_floor is None:
            self._at_floor = front.leaves_only_noise(answer)
        return self._at_floor
