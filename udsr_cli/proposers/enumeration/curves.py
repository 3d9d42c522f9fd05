"""The short curves in one input, as trees whose constants are yet to be fitted."""

from functools import cache

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import constant, variable
from udsr_cli.expression.interpreter import Ints
from udsr_cli.proposers.bank import Bank
from udsr_cli.proposers.dsr_gp.population import Population, empty_population

LARGEST = 8  # nodes, without the constants
TOKENS = 2 * LARGEST + 2  # with them
_FORMULAS = 200_000


@cache
def curves(size: int, operators: frozenset[int]) -> Population:
    """Those of this size in x and 1, with a constant factor on each x."""
    points = np.linspace(0.11, 0.93, 8)[:, None]
    bank = Bank([constant(1), variable(0)], points, operators, _FORMULAS)
    numbers = np.array([1])  # of the curves of the bank's size: at first x alone
    while bank.size < size:
        nodes = bank.next_nodes()
        numbers = bank.add(nodes[~_is_needless(nodes)] if bank.size + 1 == size else nodes)
    spellings: dict[int, tuple[int, ...]] = {0: (op.ONE,), 1: (op.MUL, op.CONST, op.VARIABLE)}

    def spelled(number: int) -> tuple[int, ...]:
        if number not in spellings:
            token, *arguments = bank.nodes[number].tolist()
            spellings[number] = sum(map(spelled, arguments[: op.arity(token)]), (token,))
        return spellings[number]

    trees = empty_population(len(numbers), TOKENS)
    for k, tokens in enumerate(map(spelled, numbers.tolist())):
        trees.lengths[k], trees.tokens[k, : len(tokens)] = len(tokens), tokens
    return trees


def _is_needless(nodes: Ints) -> np.ndarray:
    """As a whole curve, to which the fit gives an offset, and a factor for each term."""
    tokens, first, second = nodes.T
    is_sum = (tokens == op.ADD) & ((first == 0) | (first == second))
    return is_sum | (tokens == op.SUB)
