"""Whose turn it is: weighted fair queueing, with weights that fade while nothing is gained.

The methods take turns, and within a method's time so do its sub-problems. So however many
sub-problems there are, no method waits longer for its first turn, or is slower to fade.
"""

from collections import defaultdict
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
_LEAST_WEIGHT = 0.15  # the share of a weight that never fades
_GAIN_PER_ROW = 0.03  # nats that a whole gain needs beyond PROGRESS_NATS
_SPECIFIED_FACTOR = 3.0  # on the weight of a method that works under a specification
# A step that reports no work still costs this much, so that none can hold the queue for ever.
_LEAST_TURNS = 0.01


@dataclass(eq=False)
class Account:
    """What a method, or a method on one sub-problem, has been charged for its turns."""

    virtual_time: float = 0.0  # at which its next turn begins
    idle_seconds: float = 0.0  # of work since it last gained
    has_begun: bool = False

    @property
    def weight_factor(self) -> float:
        """1 after a gain, and less the longer it has worked without one."""
        return max(1 / (1 + self.idle_seconds / _HALVING_SECONDS), _LEAST_WEIGHT)


@dataclass(eq=False)
class QueueEntry:
    """A method's place in the queue for one sub-problem."""

    method: Method
    node: int
    weight: float
    shared: Account  # the method's, among the methods
    own: Account  # among the entries that share that
    urgent: bool  # it goes before all that are not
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
        self._now = 0.0  # the virtual time of the method that went last
        # None after any change that may open or close an entry.
        self._open: list[QueueEntry] | None = None
        self._has_gp = False
        self.entries: list[QueueEntry] = []
        self._add_entries()

    def waiting(self, untried_first: bool = False) -> list[QueueEntry]:
        """The entries with something to try, in the order of their turns.

        With `untried_first`, the methods that have had no turn go before those that have.
        """
        fronts, entries = self._board.fronts, self._open_entries()
        weights = _search_weights(entries)

        def place(entry: QueueEntry) -> tuple[bool, bool, float, float, int, int]:
            """By when its turn would end. Of equals, the smallest sub-problem goes first."""
            shared, own = self._strides(entry, weights)
            turns = 1 if entry.shared.has_begun else 1 + entry.method.delay
            ends = entry.shared.virtual_time + turns * shared, entry.own.virtual_time + own
            yields = untried_first and entry.shared.has_begun
            inputs = fronts[entry.node].problem.n_inputs
            return not entry.urgent, yields, *ends, inputs, -entry.node

        return sorted(entries, key=place)

    def take(self, entry: QueueEntry, island: int, turns: float) -> None:
        """Charge a step as it is ordered, so that the next worker goes to another entry."""
        if not entry.urgent:
            self._now = max(self._now, entry.shared.virtual_time)
        entry.busy.add(island)
        entry.shared.has_begun = True
        entry.urgent = entry.has_news = False
        entry.answer = self._board.fronts[entry.node].best
        self._charge(entry, turns)

    def settle(self, entry: QueueEntry, output: StepOutput, charged: float, turns: float) -> None:
        """Merge a step that was `charged` some turns and took `turns`, and wake its readers."""
        board, front = self._board, self._board.fronts[entry.node]
        best, members = front.best, front.members
        turns = max(turns, _LEAST_TURNS)
        seconds = turns * entry.method.seconds
        self._charge(entry, turns - charged)
        for fit in output.fits:
            front.insert(fit)
        gain = self._gain(entry.node, best)
        for account in (entry.shared, entry.own):
            account.idle_seconds = (account.idle_seconds + seconds) * (1 - gain)
        entry.finished = output.finished and not entry.has_news
        self._patience.note(entry.method.name, turns)
        if output.tree is not None:
            board.graft(entry.node, output.tree)
        self._shares.update(entry.node, 0 if entry.method.joins else turns)
        if output.tree is not None:
            self._add_entries()
        self._open = None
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
                self._charge(other, -seconds / method.seconds)
            elif is_here and method.returns and other.finished:
                is_new = self._gain(other.node, other.answer) == 1
                if is_new and other is not entry:
                    self._wake(other, urgent=False)

    def _open_entries(self) -> list[QueueEntry]:
        if self._open is None:
            self._open = list(filter(self._is_open, self.entries))
        return [entry for entry in self._open if not entry.failed]  # which the scheduler sets

    def _is_open(self, entry: QueueEntry) -> bool:
        fronts, method = self._board.fronts, entry.method
        if entry.finished or fronts[entry.node].exact or fronts[0].exact:
            return False
        if method.joins:
            return True
        if not self._shares[entry.node]:
            return not fronts[entry.node].problem.is_plain
        return method.gives_up or not self._patience.is_spent(method, self._has_gp)

    def _wake(self, entry: QueueEntry, urgent: bool) -> None:
        entry.has_news = True
        entry.urgent |= urgent
        if entry.finished:
            self._catch_up(entry)
            entry.finished = False
            self._open = None

    def _catch_up(self, entry: QueueEntry) -> None:
        """One that joins the queue has saved up no time while it was away."""
        others = [e for e in self.entries if e.shared is entry.shared and not e.finished]
        if waits := [e.own.virtual_time for e in others if self._shares[e.node]]:
            entry.own.virtual_time = max(entry.own.virtual_time, min(waits))
        else:
            entry.shared.virtual_time = max(entry.shared.virtual_time, self._now)

    def _gain(self, node: int, before: Fit[Any] | None) -> float:
        """From 0 to 1: how much the node's answer has improved on an earlier one."""
        front = self._board.fronts[node]
        if before is None or front.best is None:
            return float(front.best is not before)
        whole = PROGRESS_NATS + _GAIN_PER_ROW * len(front.problem.train)
        return min(max(before.score - front.best.score, 0) / whole, 1.0)

    def _charge(self, entry: QueueEntry, turns: float) -> None:
        shared, own = self._strides(entry, _search_weights([entry, *self._open_entries()]))
        entry.shared.virtual_time += turns * shared
        entry.own.virtual_time += turns * own

    def _strides(self, entry: QueueEntry, weights: dict[Account, float]) -> tuple[float, float]:
        """What a turn adds to its method's virtual time and to its own. See `_search_weights`."""
        share, rate = self._shares[entry.node], entry.weight
        if not entry.method.joins:  # the searches divide the nodes' whole time by their weights
            rate = (self._shares.total or 1.0) * weights[entry.shared] / sum(weights.values())
            # The root under a specification has no share, but the few methods on it soon finish.
            rate *= 1 if share else _SPECIFIED_FACTOR
        own = (share or 1.0) * entry.weight * entry.own.weight_factor
        return entry.method.seconds / (rate * entry.shared.weight_factor), 1 / own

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
                    self._add(method, node, weight)

    def _add(self, method: Method, node: int, weight: float) -> None:
        accounts = (e.shared for e in self.entries if e.method is method and not method.joins)
        entry = QueueEntry(
            method, node, weight, next(accounts, Account()), Account(), urgent=method.joins
        )
        self._catch_up(entry)
        self.entries.append(entry)
        self._has_gp |= method.breeds


def _search_weights(entries: list[QueueEntry]) -> dict[Account, float]:
    """For each method that searches, its greatest weight among these entries."""
    weights: dict[Account, float] = defaultdict(float)
    for entry in entries:
        if not entry.method.joins:
            weights[entry.shared] = max(weights[entry.shared], entry.weight)
    return weights
