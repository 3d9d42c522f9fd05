"""Whether a formula blows up between the rows, as it does at a pole that no row happens to hit."""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.likelihoods.rows import Rows

_PROBES = 1024
# Between this few rows there is room for a pole so narrow that no probe feels it.
_SHORT_TABLE = 200
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the unit interval evenly


class Probes:
    """Points on lines between rows. Unlike a box around them, these respect correlated inputs."""

    def __init__(self, rows: Rows) -> None:
        k = np.arange(_PROBES)
        first = k % len(rows)
        second = (first + 1 + k // len(rows)) % len(rows)
        along = (k * _GOLDEN % 1)[:, None]
        points = rows.X[first] * (1 - along) + rows.X[second] * along
        self._columns = np.array(points.T, order="C")
        self._is_short = len(rows) <= _SHORT_TABLE
        margin = np.ptp(rows.y) + 1e-9 * np.abs(rows.y).max()
        self._lowest, self._highest = rows.y.min() - margin, rows.y.max() + margin

    def blows_up(self, formula: Formula) -> bool:
        """Whether it is undefined at a probe, or beyond the target's range by that range again.

        On a short table, also whether it has a pole.
        """
        values = evaluate(formula, self._columns)
        if not self._lowest <= values.min() <= values.max() <= self._highest:
            return True
        return self._is_short and bool(self.poles(formula))

    def poles(self, formula: Formula) -> list[Formula]:
        """The divisors in the formula that change sign among the probes."""
        values = {part: part.evaluate(self._columns.T) for part in _divisors(formula.written_out())}
        return [part for part, v in values.items() if v.min() < 0 < v.max()]


def _divisors(formula: Formula) -> Iterator[Formula]:
    """Each factor on its own, without its power: (x - 3)**2 itself never changes sign."""
    tokens, tree = formula.tokens, Subtrees(formula)

    def factors(node: int) -> Iterator[Formula]:
        if tokens[node] == op.MUL:
            for argument in tree.arguments(node):
                yield from factors(argument)
        elif tokens[node] in (op.DIV, op.SQUARE, op.POW, op.NEG, op.ABS):
            yield from factors(node + 1)
        else:
            yield tree[node]

    for node, token in enumerate(tokens):
        arguments = tree.arguments(node)
        if token == op.DIV:
            yield from factors(arguments[1])
        elif token == op.TAN:
            yield apply(op.COS, tree[arguments[0]])
        elif token == op.RECIPROCAL or (token == op.POW and _is_negative(tree[arguments[1]])):
            yield from factors(arguments[0])


def _is_negative(exponent: Formula) -> bool:
    return exponent.tokens == (op.CONST,) and exponent.constants[0] < 0
