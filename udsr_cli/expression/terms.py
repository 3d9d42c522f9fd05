"""A formula's top-level terms, and formulas made of terms or of factors."""

from collections.abc import Iterable
from functools import reduce

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.subtrees import Subtrees


def signed_terms(formula: Formula) -> list[tuple[int, Formula]]:
    """The summands as they are written, from left to right, each with 1 or -1."""
    tree = Subtrees(formula)

    def under(node: int, sign: int) -> list[tuple[int, Formula]]:
        token = formula.tokens[node]
        if token in (op.ADD, op.SUB):
            second = sign if token == op.ADD else -sign
            return under(node + 1, sign) + under(tree.ends[node + 1], second)
        return under(node + 1, -sign) if token == op.NEG else [(sign, tree[node])]

    return under(0, 1)


def total(terms: Iterable[Formula]) -> Formula:
    return reduce(Formula.__add__, list(terms) or [constant(0)])


def product(factors: Iterable[tuple[Formula, float]]) -> Formula:
    """Of each base to its exponent."""
    powers = [base if power == 1 else base**power for base, power in factors if power]
    return reduce(Formula.__mul__, powers or [constant(1)])
