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
        task = replace(
            self.whole, is_examined=node in self.tree.examined, answer=self.fronts[node].best
        )
        return task if node == 0 else self._part(task, node)

    def graft(self, node: int, tree: Tree) -> None:
        """Add the sub-problems of a tree whose root is this node."""
        self.tree.graft(node, tree)
        new = range(len(self.fronts), len(self.tree.nodes))
        self.fronts += (self._part(self.whole, i).front() for i in new)

    def _part(self, task: Task, node: int) -> Task:
        # An input that the answer must hold need not be in each part of it.
        limits, problem = replace(task.limits, required=frozenset()), self.tree.nodes[node].problem
        return replace(task, problem=problem, limits=limits, is_whole=False, units=None, guesses=())
