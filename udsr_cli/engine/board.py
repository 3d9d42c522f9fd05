"""What a run has found: the tree of sub-problems, and a front for each."""

from dataclasses import replace

from udsr_cli.inference.front import Front
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.simplify.tree import Node, Tree


class Board:
    def __init__(self, whole: Task) -> None:
        self.whole = whole
        self.tree = Tree([Node(whole.problem)])
        self.fronts = [whole.front()]

    @property
    def root(self) -> Front:
        return self.fronts[0]

    def task(self, node: int) -> Task:
        whole, is_examined = self.whole, node in self.tree.examined
        if node == 0:
            return replace(whole, is_examined=is_examined)
        # An input that the answer must hold need not be in each part of it.
        limits = replace(whole.limits, required=frozenset())
        return Task(self.tree.nodes[node].problem, limits, whole.settings, False, is_examined)

    def graft(self, node: int, tree: Tree) -> None:
        """Add the sub-problems of a tree whose root is this node."""
        self.tree.graft(node, tree)
        self.fronts += (self.task(i).front() for i in range(len(self.fronts), len(self.tree.nodes)))
