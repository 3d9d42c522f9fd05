"""The places in a formula where a graft can go."""

from collections.abc import Generator
from dataclasses import dataclass

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.proposers.growth.tangent import Tangent

TRIED = 3  # of the screened edits, the best few are fitted
_SUMS, _PRODUCTS = (op.ADD, op.SUB, op.NEG), (op.MUL, op.DIV, op.NEG)

# Yields the number of candidates that it is about to screen, and returns the best.
Grafts = Generator[int, None, list[Formula]]


@dataclass(frozen=True)
class Site:
    """A place for a graft g: the node's u becomes u + c·g or, `scaling`, u·(1 + c·g)."""

    node: int
    scaling: bool

    def direction(self, at: Tangent) -> Floats:
        return at.adjoints[self.node] * (at.values[self.node] if self.scaling else 1)

    def grafted(self, at: Tangent, graft: Formula) -> Formula:
        """With c = 0, so that fitting starts from the formula as it was."""
        part = at.tree[self.node]
        return at.tree.replaced(self.node, part * (1 + graft) if self.scaling else part + graft)


def sites_of(at: Tangent) -> list[Site]:
    """The root first. The terms of a sum share its site for adding, as factors do for scaling."""
    tokens, parents = at.formula.tokens, at.tree.parents
    sites = [Site(0, False)]
    for node in range(len(tokens)):
        above = tokens[parents[node]] if node else None
        varies = node in at.tree.varying
        if node and varies and above not in _SUMS:
            sites.append(Site(node, False))
        if varies and above not in _PRODUCTS and not (above in _SUMS and tokens[node] in _SUMS):
            sites.append(Site(node, True))
    return sites
