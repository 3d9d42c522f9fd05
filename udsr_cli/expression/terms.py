"""Splitting a formula into its terms or its factors, and making one from them."""

from collections.abc import Iterable
from functools import reduce

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.subtrees import Subtrees


def signed_terms(formula: Formula) -> list[tuple[int, Formula]]:
    """The summands as they are written, from left to right, each with its sign: 1 or -1."""
    return _operands(formula, {op.ADD: (1, 1), op.SUB: (1, -1), op.NEG: (-1,)})


def signed_factors(formula: Formula) -> list[tuple[int, Formula]]:
    """The factors as they are written, from left to right, each with its exponent: 1 or -1."""
    return _operands(formula, {op.MUL: (1, 1), op.DIV: (1, -1)})


def _operands(formula: Formula, signs: dict[int, tuple[int, ...]]) -> list[tuple[int, Formula]]:
    """`signs` has the operators to look through, and the sign that they give each argument."""
    tree = Subtrees(formula)

    def under(node: int, sign: int) -> list[tuple[int, Formula]]:
        if (token := formula.tokens[node]) not in signs:
            return [(sign, tree[node])]
        pairs = zip(tree.arguments(node), signs[token], strict=True)
        return [operand for child, own in pairs for operand in under(child, sign * own)]

    return under(0, 1)


def total(terms: Iterable[Formula]) -> Formula:
    """Their sum, which is 0 if there are none."""
    return reduce(Formula.__add__, list(terms) or [constant(0)])


def product(factors: Iterable[tuple[Formula, float]]) -> Formula:
    """The product of each base to its exponent, which is 1 if there are none."""
    powers = [base if power == 1 else base**power for base, power in factors if power]
    return reduce(Formula.__mul__, powers or [constant(1)])


def varying_terms(formula: Formula) -> list[Formula]:
    """The terms that are no constants, each with its sign."""
    return [sign * term for sign, term in signed_terms(formula) if term.variables]
