"""When a search of a noisy table has nothing more to gain."""

from dataclasses import dataclass

from udsr_cli.inference.front import Front
from udsr_cli.inference.judge import Fit
from udsr_cli.inference.noise_floor import at_noise_floor

# Once only noise is left, a better answer is a shorter one. The longer the answer, the likelier
# that is and the more there are to try: the wait doubles with this many nodes.
_DOUBLING_NODES = 5.0
_PROGRESS_NATS = 2.0
# On a short table the tests for a pattern miss much, so the wait is at least this many turns.
_SHORT_TABLE, _FEWEST_TURNS = 200, 12
# On a long one, a formula that explains less may have missed a fast wave, which passes for noise.
_LARGEST_ERROR = 0.5


@dataclass
class Patience:
    """Counts one stage's turns since the answer last improved."""

    answer: Fit | None = None
    idle_turns: int = 0
    at_floor: bool | None = None  # tested once for each answer, when it comes to matter

    def note_turn(self, front: Front) -> None:
        best, last = front.best, self.answer
        self.idle_turns += 1
        if best and (not last or best.score < last.score - _PROGRESS_NATS):
            self.answer, self.idle_turns, self.at_floor = best, 0, None

    def is_spent(self, front: Front) -> bool:
        factor = front.settings.patience
        if factor is None or self.answer is None:
            return False
        is_short = len(front.problem.train) < _SHORT_TABLE
        wait = max(2 ** (self.answer.size / _DOUBLING_NODES), _FEWEST_TURNS * is_short)
        if self.idle_turns < factor * wait or not (is_short or self.answer.error < _LARGEST_ERROR):
            return False
        if self.at_floor is None:
            self.at_floor = at_noise_floor(self.answer.formula, front.problem)
        return self.at_floor
