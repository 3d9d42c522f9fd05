"""A formula's subtrees, to take out or replace. A node is an index into its tokens."""

from itertools import accumulate

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula


class Subtrees:
    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        tokens = formula.tokens
        # For each node, how many constants stand before it.
        self._constants = [0, *accumulate(token == op.CONST for token in tokens)]
        self.ends = [0] * len(tokens)  # the index after each subtree
        self.parents = [-1] * len(tokens)
        for node in reversed(range(len(tokens))):
            end = node + 1
            for _ in range(op.arity(tokens[node])):
                self.parents[end] = node
                end = self.ends[end]
            self.ends[node] = end
        # The roots of those that hold an input.
        self.varying = [i for i, end in enumerate(self.ends) if max(tokens[i:end]) >= op.VARIABLE]

    def __getitem__(self, node: int) -> Formula:
        end, formula = self.ends[node], self._formula
        constants = formula.constants[self._constants[node] : self._constants[end]]
        return Formula(formula.tokens[node:end], constants)

    def arguments(self, node: int) -> list[int]:
        """The roots of the node's arguments."""
        arity = op.arity(self._formula.tokens[node])
        return [node + 1, self.ends[node + 1]][:arity] if arity else []

    def replaced(self, node: int, graft: Formula) -> Formula:
        """The whole formula, with `graft` in the place of that subtree."""
        end, tokens, constants = self.ends[node], self._formula.tokens, self._formula.constants
        before, after = constants[: self._constants[node]], constants[self._constants[end] :]
        return Formula(
            tokens[:node] + graft.tokens + tokens[end:], before + graft.constants + after
        )
