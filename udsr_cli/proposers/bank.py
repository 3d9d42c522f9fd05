"""Short formulas without fitted constants, by the thousand, as in SISSO (Ouyang et al., 2018)."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, operate
from udsr_cli.expression.interpreter import Ints

ARITHMETIC = (op.ADD, op.SUB, op.MUL, op.DIV)
FUNCTIONS = (op.SQUARE, op.SQRT, op.EXP, op.LOG, op.SIN, op.COS)
_SINUSOIDS = (op.SIN, op.COS)
_MOST_NESTED = 3  # functions, of which only one may be a sinusoid
# The arguments on which a function is, but for a factor, a shorter formula.
_NEEDLESS = {
    op.SQUARE: (op.SQRT, op.SQUARE),
    op.SQRT: (op.SQUARE, op.EXP),
    op.EXP: (op.LOG,),
    op.LOG: (op.SQUARE, op.SQRT, op.EXP),
}
LARGEST_PHASE = 5e4  # beyond which single precision keeps nothing of a sinusoid
_TELLING_ROWS = 8  # on which formulas must differ
_BLOCK = 150_000  # values that are computed at once


class Bank:
    """Formulas that differ, vary and are finite on some rows, numbered by rising size.

    A *node* stands for a formula as its token, and the numbers of its two arguments. A function
    has its one argument twice.
    """

    def __init__(
        self, leaves: Sequence[Formula], X: Floats, tokens: Collection[int], most: int
    ) -> None:
        """It will hold at most `most`, made with the `tokens` of ARITHMETIC and FUNCTIONS."""
        self._leaves = leaves
        self._tokens = [t for t in ARITHMETIC + FUNCTIONS if t in tokens]
        self.count = len(leaves)  # of the formulas so far
        self.size = 1  # of the largest
        self.values = np.empty((most, len(X)), np.float32)
        self.values[: self.count] = [leaf.evaluate(X) for leaf in leaves]
        self.sizes = np.ones(most, np.intp)
        self.nodes = np.full((most, 3), op.CONST)
        self._depths = np.zeros(most, np.intp)  # of the nested functions
        self._is_periodic = np.zeros(most, bool)
        self._hashes = _hashes(self.values[: self.count, :_TELLING_ROWS])

    @property
    def room(self) -> int:
        return len(self.values) - self.count

    def formula(self, number: int) -> Formula:
        if number < len(self._leaves):
            return self._leaves[number]
        token, *arguments = self.nodes[number].tolist()
        return apply(token, *map(self.formula, arguments[: op.arity(token)]))

    def next_nodes(self) -> Ints:
        """Those of every formula of the next size."""
        return np.vstack([np.empty((0, 3), np.intp), *map(self._nodes_of, self._tokens)])

    @np.errstate(all="ignore")
    def add(self, nodes: Ints) -> Ints:
        """Take as many of the `next_nodes` as there is room for, and return their numbers."""
        first = self.count
        self.size += 1
        nodes = nodes[: self.room]
        nodes = nodes[np.argsort(nodes[:, 0], kind="stable")]
        hashes = [_hashes(values) for _, values in self._evaluated(nodes, _TELLING_ROWS)]
        known = len(self._hashes)
        self._hashes, places = np.unique(np.concatenate([self._hashes, *hashes]), return_index=True)
        new = nodes[np.sort(places[places >= known]) - known]
        for some, values in self._evaluated(new, self.values.shape[1]):
            spans = np.ptp(values, axis=1)
            is_usable = (spans > 1e-5 * np.abs(values[:, 0])) & (spans < np.inf)
            added = slice(self.count, self.count + int(is_usable.sum()))
            self.values[added], self.nodes[added] = values[is_usable], some[is_usable]
            self.count = added.stop
        numbers = np.arange(first, self.count)
        tokens, arguments = self.nodes[numbers, 0], self.nodes[numbers, 1:]
        self.sizes[numbers] = self.size
        self._depths[numbers] = self._depths[arguments].max(axis=1) + np.isin(tokens, FUNCTIONS)
        holds_sinusoid = self._is_periodic[arguments].any(axis=1)
        self._is_periodic[numbers] = holds_sinusoid | np.isin(tokens, _SINUSOIDS)
        return numbers

    def _nodes_of(self, token: int) -> Ints:
        def of_size(size: int) -> Ints:
            return np.flatnonzero(self.sizes[: self.count] == size)

        if op.arity(token) == 1:
            first = of_size(self.size)
            barred = np.isin(self.nodes[first, 0], _NEEDLESS.get(token, ()))
            barred |= self._is_periodic[first] & (token in _SINUSOIDS)
            first = first[~barred & (self._depths[first] < _MOST_NESTED)]
            return np.column_stack([np.full(len(first), token), first, first])
        grids = (np.meshgrid(of_size(n), of_size(self.size - n)) for n in range(1, self.size))
        pairs = [np.reshape(grid, (2, -1)) for grid in grids]
        first, second = np.hstack([np.empty((2, 0), np.intp), *pairs])
        kept = first <= second if token in (op.ADD, op.MUL) else first != second
        return np.column_stack([np.full(len(first), token), first, second])[kept]

    def _evaluated(self, nodes: Ints, rows: int) -> Iterator[tuple[Ints, np.ndarray]]:
        """Blocks of these nodes, with their values on so many rows."""
        for token in self._tokens:
            own = nodes[nodes[:, 0] == token]
            for start in range(0, len(own), _BLOCK // rows):
                some = own[start : start + _BLOCK // rows]
                operands = [self.values[some[:, 1 + k], :rows] for k in range(op.arity(token))]
                if token in _SINUSOIDS:
                    operands[0] = operands[0].clip(-LARGEST_PHASE, LARGEST_PHASE)
                yield some, operate(token, *operands)


def _hashes(values: np.ndarray) -> np.ndarray:
    """One for each formula, from its values without the bits in which rounding shows."""
    leading = (np.ascontiguousarray(values).view(np.uint32) + (1 << 10)) >> 11
    return leading @ np.uint64(0x9E3779B97F4A7C15) ** np.arange(values.shape[1], dtype=np.uint64)
