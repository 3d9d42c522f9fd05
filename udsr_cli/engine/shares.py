"""How the time is divided among the sub-problems.

A test of structure can be fooled. A true part is easier than the whole, so its formulas soon fit
the whole as well as any. A part whose formulas stay far behind gets less time, in proportion.
"""

from udsr_cli.engine.board import Board
from udsr_cli.proposers.subproblems import Division, Split
from udsr_cli.selection.curve_fit import CurveFit

# The undivided problem gets at least this share of the time, since any split may be wrong.
_ROOT_SHARE = 0.25
_TRIAL_TURNS = 3  # of each part, before its split is judged
_LEAST_TRUST = 0.05
# Below this error, series differ by how long they are, and parts by how good their surrogate was.
_FINE = 1e-3


class Shares:
    """Each node's share of the time, by its number, and their `total`."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._errors: dict[Split, tuple[list[CurveFit], float]] = {}
        self._shares: list[float] = []
        self.update(0, 0)

    def __getitem__(self, node: int) -> float:
        return self._shares[node]

    def update(self, node: int, turns: float) -> None:
        """Count a step of so many turns on this node, and work out the shares again."""
        tree, fronts = self._board.tree, self._board.fronts
        self._board.turns[node] += turns
        trust = [1.0] * len(fronts)
        for parent in sorted({split.parent for split in tree.splits}):
            for division in self._board.divisions(parent):
                for child in division.split.children:
                    trust[child] = max(trust[parent] * self._trust(division), _LEAST_TRUST)
        root, *parts = (a * b for a, b in zip(tree.shares(fronts), trust, strict=True))
        if root:
            root = max(root, sum(parts) * _ROOT_SHARE / (1 - _ROOT_SHARE))
        self._shares = [root, *parts]
        self.total = sum(self._shares)

    def _trust(self, division: Division) -> float:
        """Up to 1: the parent's least error over that of its parts' closest fits put together."""
        split, fronts = division.split, self._board.fronts
        if split.hole is not None:  # a working problem, which is no part of the parent
            return 1.0
        if any(self._board.turns[i] < _TRIAL_TURNS and not fronts[i].exact for i in split.children):
            return 1.0
        problem, members = fronts[split.parent].problem, fronts[split.parent].members
        closest = [part.members[-1] for part in division.parts if part.members]
        if not members or len(closest) < len(division.parts):
            return 1.0
        if split not in self._errors or self._errors[split][0] != closest:
            formula, rows = division.assemble(closest, problem.n_inputs), problem.quick
            self._errors[split] = closest, problem.error(formula.evaluate(rows.X), rows)
        return min(max(members[-1].error, _FINE) / max(self._errors[split][1], _FINE), 1.0)
