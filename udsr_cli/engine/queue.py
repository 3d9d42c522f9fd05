"""The claims of one phase of a run, and how each step's findings change them and the board."""

from collections.abc import Sequence

from udsr_cli.engine.board import Board
from udsr_cli.engine.claims import Claim, gain
from udsr_cli.engine.patience import Patience
from udsr_cli.engine.shares import Shares
from udsr_cli.proposers.protocol import Findings, Method

# A step that reports no work still costs this much, so that none can hold the queue for ever.
_LEAST_TURNS = 0.01


class Queue:
    def __init__(self, board: Board, methods: Sequence[Method]) -> None:
        self._board, self._methods = board, methods
        self._patience = Patience(board.root)
        self._now = 0.0  # the `wait` of the claim that went last
        self._claims: dict[tuple[str, int], Claim] = {}
        self._shares = Shares(board)
        self._add_claims()

    @property
    def claims(self) -> list[Claim]:
        return list(self._claims.values())

    def waiting(self) -> list[Claim]:
        """Those with something to try, in the order of their turns."""
        fronts = self._board.fronts
        beside_gp = any(claim.method.breeds for claim in self._claims.values())

        def is_open(claim: Claim) -> bool:
            if claim.finished or claim.failed or fronts[claim.node].exact or fronts[0].exact:
                return False
            method = claim.method
            if method.joins or not self._shares[claim.node]:
                return method.joins
            return method.gives_up or not self._patience.is_spent(method, beside_gp)

        def place(claim: Claim) -> tuple[bool, float, int, int]:
            """By when its turn would end. Of equals, the smallest sub-problem goes first."""
            turns = 1 + claim.method.delay * (not claim.has_begun)
            end = claim.wait + turns * claim.stride(self._share(claim))
            return not claim.urgent, end, fronts[claim.node].problem.n_inputs, -claim.node

        return sorted(filter(is_open, self.claims), key=place)

    def take(self, claim: Claim, island: int, turns: float) -> None:
        """Charge a step as it is ordered, so that the next worker goes to another claim."""
        if not claim.urgent:
            self._now = max(self._now, claim.wait)
        claim.busy.add(island)
        claim.has_begun = True
        claim.urgent = claim.has_news = False
        claim.answer = self._board.fronts[claim.node].best
        claim.wait += turns * claim.stride(self._share(claim))

    def settle(self, claim: Claim, findings: Findings, charged: float, turns: float) -> None:
        board, turns = self._board, max(turns, _LEAST_TURNS)
        front = board.fronts[claim.node]
        best, members = front.best, front.members
        claim.wait += (turns - charged) * claim.stride(self._share(claim))
        for fit in findings.fits:
            front.insert(fit)
        claim.credit(turns, gain(best, front.best, len(front.problem.train)))
        claim.finished = findings.finished and not claim.has_news
        self._patience.note(claim.method.name, turns)
        if findings.tree is not None:
            board.graft(claim.node, findings.tree)
            self._add_claims()
        self._shares.update(claim.node, turns * (not claim.method.joins))
        parent = board.tree.nodes[claim.node].parent
        for other in self.claims:
            if findings.drafts and other.method.breeds and other.node == claim.node:
                # Drafts pay once they are bred, so they bring as much time as they took to write.
                extra = turns * claim.method.seconds / other.method.seconds
                other.wait -= extra * other.stride(self._share(other))
            elif other.method.joins:
                is_divided = findings.tree is not None and other.node == claim.node
                is_part = other.node == parent
                if is_divided or (is_part and (other.method.frames or front.members != members)):
                    self._wake(other)
                    # A lift is dear, so a view's new answer waits its turn unless it is exact.
                    is_pressing = front.exact if other.method.frames else front.best is not best
                    other.urgent |= is_divided or is_pressing
            elif other.method.returns and other.finished and other.node == claim.node:
                is_new = gain(other.answer, front.best, len(front.problem.train)) == 1
                if is_new and other is not claim:
                    self._wake(other)

    def _wake(self, claim: Claim) -> None:
        claim.has_news = True
        if claim.finished:  # it has saved up no time while it slept
            claim.finished, claim.wait = False, max(claim.wait, self._now)

    def _share(self, claim: Claim) -> float:
        """Its node's share, for each unit of weight that competes there."""
        if claim.method.joins:
            return 1.0
        rivals = (c for c in self._claims.values() if c.node == claim.node and c is not claim)
        weight = claim.weight + sum(c.weight for c in rivals if not (c.finished or c.method.joins))
        return (self._shares[claim.node] or 1.0) / weight

    def _add_claims(self) -> None:
        board = self._board
        divided = {split.parent for split in board.tree.splits}
        for node in range(len(board.fronts)):
            task = board.task(node)
            for method in self._methods:
                is_new = (method.name, node) not in self._claims
                is_ready = node in divided or method.frames or not method.joins
                suits = method.frames != task.problem.is_plain
                if is_new and is_ready and suits and (w := method.weight(task)):
                    claim = Claim(method, node, w, self._now, urgent=method.joins)
                    self._claims[method.name, node] = claim
