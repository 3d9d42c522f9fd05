"""Short formulas without fitted constants, by the thousand, as in SISSO (Ouyang et al., 2018)."""

from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, operate
from udsr_cli.proposers.closed_forms.terms import Indices

_MOST = 40_000  # formulas
_BLOCK = 500  # that are evaluated at once
_LARGEST_PHASE = 5e4  # beyond which single precision keeps nothing of a sinusoid
_FUNCTIONS = (op.SQUARE, op.SQRT, op.EXP, op.LOG, op.SIN, op.COS)
_SINUSOIDS = (op.SIN, op.COS)
_MOST_NESTED = 3  # functions, of which only one may be a sinusoid
# The arguments on which a function is, but for a factor, a shorter formula.
_NEEDLESS = {
    op.SQUARE: (op.SQRT, op.SQUARE),
    op.SQRT: (op.SQUARE, op.EXP),
    op.EXP: (op.LOG,),
    op.LOG: (op.SQUARE, op.SQRT, op.EXP),
}
# Any other formula is a product of powers of shorter ones.
_IRREDUCIBLE = (op.ADD, op.SUB, op.EXP, op.LOG, op.SIN, op.COS)


class Bank:
    """Every formula in the inputs and 1 up to some size, and a sample of the next size.

    All differ, and are finite on the rows. They are numbered by rising size.
    """

    def __init__(self, inputs: Sequence[Formula], X: Floats) -> None:
        self._leaves = [constant(1), *inputs]
        self.count = len(self._leaves)
        self.values = np.empty((_MOST, len(X)), np.float32)
        self.values[: self.count] = [leaf.evaluate(X) for leaf in self._leaves]
        self.sizes = np.ones(_MOST, np.intp)
        self._nodes = np.full((_MOST, 3), op.CONST)  # each one's token and its arguments' numbers
        self._depths = np.zeros(_MOST, np.intp)  # of its nested functions
        self._is_periodic = np.zeros(_MOST, bool)  # whether it holds a sinusoid
        self._seen: set[bytes] = {mark.tobytes() for mark in _marks(self.values[: self.count])}

    def fill(self, functions: Sequence[int], rng: np.random.Generator) -> Iterator[int]:
        """With arithmetic and these functions. Yields the work of each step."""
        tokens = [op.ADD, op.SUB, op.MUL, op.DIV, *(f for f in _FUNCTIONS if f in functions)]
        for size in range(2, 10):
            nodes = np.vstack([self._combinations(token, size) for token in tokens])
            if is_last := len(nodes) > _MOST - self.count:
                nodes = rng.permutation(nodes[_may_be_factor(*nodes.T)])[: _MOST - self.count]
            for token in tokens:
                own = nodes[nodes[:, 0] == token]
                for start in range(0, len(own), _BLOCK):
                    self._add(own[start : start + _BLOCK], size)
                yield len(own) // 20
            if is_last:
                return

    @property
    def factors(self) -> Indices:
        """The numbers of those that are no product, and no other's negative."""
        return np.flatnonzero(_may_be_factor(*self._nodes[: self.count].T))

    def formula(self, number: int) -> Formula:
        if number < len(self._leaves):
            return self._leaves[number]
        token, *arguments = self._nodes[number].tolist()
        return apply(token, *map(self.formula, arguments[: op.arity(token)]))

    def _combinations(self, token: int, size: int) -> Indices:
        """The nodes with this token whose formulas have this size."""
        sizes = self.sizes[: self.count]
        if op.arity(token) == 1:
            first = np.flatnonzero(sizes == size - 1)
            barred = np.isin(self._nodes[first, 0], _NEEDLESS.get(token, ()))
            barred |= self._is_periodic[first] & (token in _SINUSOIDS)
            first = first[~barred & (self._depths[first] < _MOST_NESTED)]
            return np.column_stack([np.full(len(first), token), first, first])
        pairs = [np.empty((2, 0), np.intp)]
        for left in range(1, size - 1):
            grid = np.meshgrid(*(np.flatnonzero(sizes == n) for n in (left, size - 1 - left)))
            pairs.append(np.reshape(grid, (2, -1)))
        first, second = np.hstack(pairs)
        kept = first < second if token in (op.ADD, op.MUL) else first != second
        return np.column_stack([np.full(len(first), token), first, second])[kept]

    def _add(self, nodes: Indices, size: int) -> None:
        token = int(nodes[0, 0])
        operands = [self.values[nodes[:, 1 + k]] for k in range(op.arity(token))]
        if token in _SINUSOIDS:
            operands[0] = operands[0].clip(-_LARGEST_PHASE, _LARGEST_PHASE)
        values = operate(token, *operands)
        totals = values.sum(axis=1)
        kept = []
        marks = _marks(values)
        for k in np.flatnonzero(np.isfinite(totals) & (marks != marks[:, :1]).any(axis=1)):
            if (mark := marks[k].tobytes()) not in self._seen:
                self._seen.add(mark)
                kept.append(k)
        places = slice(self.count, self.count + len(kept))
        self.values[places], self._nodes[places] = values[kept], nodes[kept]
        self.sizes[places], arguments = size, nodes[kept, 1:]
        self._depths[places] = self._depths[arguments].max(axis=1) + (token in _FUNCTIONS)
        self._is_periodic[places] = self._is_periodic[arguments].any(axis=1) | (token in _SINUSOIDS)
        self.count += len(kept)


def _may_be_factor(tokens: Indices, first: Indices, second: Indices) -> np.ndarray:
    return np.isin(tokens, _IRREDUCIBLE) & ((tokens != op.SUB) | (first > second))


def _marks(values: np.ndarray) -> np.ndarray:
    """Enough to tell formulas apart: a few rows, without the bits in which rounding shows."""
    return (values[:, :8].view(np.uint32) + (1 << 13)) >> 14
