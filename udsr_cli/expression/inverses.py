"""The inverse of a formula of one input, from its operators' own inverses."""

from functools import cache

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, on_formulas, variable
from udsr_cli.expression.subtrees import Subtrees


@cache
def inverse(formula: Formula) -> Formula:
    """Input 0, which stands in the formula once, in terms of its value, on the principal branch.

    Raises ValueError if an operator on the way to that input has no inverse.
    """
    tree, node, value = Subtrees(formula), 0, variable(0)
    while arguments := tree.arguments(node):
        token = formula.tokens[node]
        operator = op.OPERATORS[token] if token < op.DEFINED else None
        side = [0 in tree[each].variables for each in arguments].index(True)
        if operator and operator.undoes:
            value = apply(op.token_named(operator.undoes), value)
        elif operator and operator.inverses:
            value = on_formulas(operator.inverses[side])(value, tree[arguments[-1 - side]])
        else:
            raise ValueError("an operator has no inverse")
        node = arguments[side]
    return value
