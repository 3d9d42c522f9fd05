"""Whose turn it is: weighted fair queueing, with weights that fade while a method gains nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from udsr_cli.engine.board import Board
from udsr_cli.engine.patience import Patience
from udsr_cli.engine.shares import Shares
from udsr_cli.fitting.fit import Fit
from udsr_cli.proposers.protocol import Method, StepOutput
from udsr_cli.tuning import PROGRESS_NATS

_HALVING_SECONDS = 0.8  # of work without a gain, in which a weight halves
_LEAST_PROMISE = 0.15  # the share of a weight that never fades
_GAIN_PER_ROW = 0.03  # nats that a whole gain needs beyond PROGRESS_NATS
# A step that reports no work still costs this much, so that none can hold the queue for ever.
_FINITE_SHARE = 3.0  # times that of all the working problems
_LEAST_TURNS = 0.01


@dataclass(eq=False)
class QueueEntry:
    """A method's place in the queue for one sub-problem."""

    method: Method
    node: int
    weight: float
    wait: float  # on the queue's own clock, until its next turn begins
    urgent: bool  # it goes before all that are not
    idle_turns: float = 0.0
    has_begun: bool = False
    finished: bool = False
    failed: bool = False
    has_news: bool = False  # since its last step was ordered
    answer: Fit[Any] | None = None  # the node's, when its last step was ordered
    busy: set[int] = field(default_factory=set)  # the islands with a step under way


class Queue:
    """The entries of one phase of a run. It merges each step's output into the board."""

    def __init__(self, board: Board, methods: Sequence[Method]) -> None:
        self._board, self._methods = board, methods
        self._patience = Patience(board.root)
        self._shares = Shares(board)
        self._now = 0.0  # the `wait` of the entry that went last
        self.entries: list[QueueEntry] = []
        self._add_entries()

    def waiting(self) -> list[QueueEntry]:
        """The entries with something to try, in the order of their turns."""
        fronts = self._board.fronts
        beside_gp = any(entry.method.breeds for entry in self.entries)

        def is_open(entry: QueueEntry) -> bool:
            if entry.finished or entry.failed or fronts[entry.node].exact or fronts[0].exact:
                return False
            method = entry.method
            if method.joins or not self._shares[entry.node]:
                return method.joins or not fronts[entry.node].problem.is_plain
            return method.gives_up or not self._patience.is_spent(method, beside_gp)

        def place(entry: QueueEntry) -> tuple[bool, float, int, int]:
            """By when its turn would end. Of equals, the smallest sub-problem goes first."""
            turns = 1 if entry.has_begun else 1 + entry.method.delay
            end = entry.wait + turns * self._stride(entry)
            return not entry.urgent, end, fronts[entry.node].problem.n_inputs, -entry.node

        return sorted(filter(is_open, self.entries), key=place)

    def take(self, entry: QueueEntry, island: int, turns: float) -> None:
        """Charge a step as it is ordered, so that the next worker goes to another entry."""
        if not entry.urgent:
            self._now = max(self._now, entry.wait)
        entry.busy.add(island)
        entry.has_begun = True
        entry.urgent = entry.has_news = False
        entry.answer = self._board.fronts[entry.node].best
        entry.wait += turns * self._stride(entry)

    def settle(self, entry: QueueEntry, output: StepOutput, charged: float, turns: float) -> None:
        """Merge a step that was `charged` some turns and took `turns`, and wake its readers."""
        board, front = self._board, self._board.fronts[entry.node]
        best, members = front.best, front.members
        turns = max(turns, _LEAST_TURNS)
        entry.wait += (turns - charged) * self._stride(entry)
        for fit in output.fits:
            front.insert(fit)
        entry.idle_turns = (entry.idle_turns + turns) * (1 - self._gain(entry.node, best))
        entry.finished = output.finished and not entry.has_news
        self._patience.note(entry.method.name, turns)
        if output.tree is not None:
            board.graft(entry.node, output.tree)
            self._add_entries()
        self._shares.update(entry.node, 0 if entry.method.joins else turns)
        for other in self.entries:
            method, is_here = other.method, other.node == entry.node
            if method.joins and other.node == board.tree.nodes[entry.node].parent:
                if method.poses or front.members != members:
                    # A refit is dear, so a working problem's answer waits its turn unless exact.
                    self._wake(other, front.exact if method.poses else front.best is not best)
            elif is_here and method.joins and output.tree is not None:
                self._wake(other, urgent=True)
            elif is_here and method.breeds and output.seeds:
                # Seeds pay once they are bred, so they bring as much time as they took to write.
                other.wait -= turns * entry.method.seconds / method.seconds * self._stride(other)
            elif is_here and method.returns and other.finished:
                is_new = self._gain(other.node, other.answer) == 1
                if is_new and other is not entry:
                    self._wake(other, urgent=False)

    def _wake(self, entry: QueueEntry, urgent: bool) -> None:
        entry.has_news = True
        entry.urgent |= urgent
        if entry.finished:  # it has saved up no time while it slept
            entry.finished = False
            entry.wait = max(entry.wait, self._now)

    def _gain(self, node: int, before: Fit[Any] | None) -> float:
        """From 0 to 1: how much the node's answer has improved on an earlier one."""
        front = self._board.fronts[node]
        if before is None or front.best is None:
            return float(front.best is not before)
        whole = PROGRESS_NATS + _GAIN_PER_ROW * len(front.problem.train)
        return min(max(before.score - front.best.score, 0) / whole, 1.0)

    def _stride(self, entry: QueueEntry) -> float:
        """What a turn adds to its `wait`."""
        share = 1.0  # its node's, for each unit of weight that competes there
        if not entry.method.joins:
            rivals = (e for e in self.entries if e.node == entry.node and e is not entry)
            others = sum(e.weight for e in rivals if not (e.finished or e.method.joins))
            # The root under a specification has no share, but the few methods on it soon finish.
            share = self._shares[entry.node] or _FINITE_SHARE * (self._shares.total or 1.0)
            share /= entry.weight + others
        seconds = entry.method.seconds
        promise = max(1 / (1 + entry.idle_turns * seconds / _HALVING_SECONDS), _LEAST_PROMISE)
        return seconds / (entry.weight * share * promise)

    def _add_entries(self) -> None:
        board = self._board
        divided = {split.parent for split in board.tree.splits}
        known = {(entry.method.name, entry.node) for entry in self.entries}
        for node in range(len(board.fronts)):
            task = board.task(node)
            for method in self._methods:
                if task.problem.is_plain:
                    suits = not method.poses and (node in divided or not method.joins)
                else:
                    suits = method.poses or method.refits
                if suits and (method.name, node) not in known and (weight := method.weight(task)):
                    self.entries.append(QueueEntry(method, node, weight, self._now, method.joins))
