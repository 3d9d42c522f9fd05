"""What a run has found: the tree of sub-problems, and a front for each."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from udsr_cli.catalogue.context import Context
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.subproblems import SEED, Division, Node, Tree
from udsr_cli.selection.front import Front


class Board:
    """Nodes go by their numbers in the tree. Node 0, the root, is the `whole` task."""

    def __init__(self, whole: Task) -> None:
        self.whole = whole
        self.tree = Tree([Node(whole.problem)])
        self.fronts: list[Front[Any]] = [whole.front()]
        self.turns: dict[int, float] = defaultdict(float)  # of search on each node

    @property
    def root(self) -> Front[Any]:
        return self.fronts[0]

    def task(self, node: int) -> Task:
        is_coarse = self.tree.nodes[node].is_coarse
        return replace(
            self._part(node) if node else self.whole,
            is_examined=is_coarse or node in self.tree.examined,
            is_coarse=is_coarse,
            answer=self.fronts[node].best,
        )

    def divisions(self, node: int) -> list[Division]:
        return self.tree.divisions(node, self.fronts, self.turns)

    def graft(self, node: int, tree: Tree) -> None:
        """Add the sub-problems of a tree whose root is this node."""
        self.tree.graft(node, tree)
        for i in range(len(self.fronts), len(self.tree.nodes)):
            front = self._part(i).front()
            for seed in self.tree.nodes[i].seeds:
                front.offer(seed, SEED)
            self.fronts.append(front)

    def _part(self, node: int) -> Task:
        # Neither the answer's inputs nor its shapes need be those of each part of it.
        limits = replace(self.whole.limits, required=frozenset(), shapes=None)
        part = self.tree.nodes[node]
        is_whole = part.parent == 0 and not self.whole.problem.is_plain
        # Standard models fill a template's holes, or a system's rates, unless they fit the whole.
        has_models = is_whole and not self.whole.context and self.whole.settings.catalogue != "off"
        context = Context() if has_models else None
        return Task(part.problem, limits, self.whole.settings, is_whole, context=context)
