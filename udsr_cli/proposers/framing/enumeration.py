"""Short fillings with no constants, tried in the template itself.

Under a wave or a square, each row has several solutions, and a view that takes the wrong ones shows
no law at all. So the plainest formulas are tried one by one.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, operate, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.proposers.framing.views import arguments_of

_ROWS, _MOST_LEAVES, _MOST_TRIED, _BEST = 12, 5, 400_000, 3


class _Level:
    """The distinct formulas with some number of leaves: their values, and how each was made."""

    def __init__(self, parts: list[tuple[Floats, int, "_Level | None", "_Level | None"]]) -> None:
        self._parts, self._starts = parts, np.cumsum([0, *(len(part[0]) for part in parts)])
        values = np.vstack([part[0] for part in parts])
        keys = np.arcsinh(values).sum(axis=1).round(9)
        self._places = np.sort(np.unique(keys, return_index=True)[1])
        self._places = self._places[np.isfinite(keys[self._places])]
        self.values = values[self._places]

    def formula(self, index: int) -> Formula:
        part = int(np.searchsorted(self._starts, self._places[index], "right")) - 1
        (_, token, left, right), index = self._parts[part], self._places[index] - self._starts[part]
        if left is None:
            return variable(index)
        if right is None:
            return left.formula(index) if token < 0 else apply(token, left.formula(index))
        first, second = divmod(index, len(right.values))
        return apply(token, left.formula(first), right.formula(second))


def short_fillings(
    template: Template, values: list[float], rows: Rows, limits: Limits
) -> Iterator[Formula]:
    """The best few of each length, for a template with one call. `values` are its constants'."""
    rows, zero = rows.take(slice(_ROWS)), [Curve.of(constant(0))]
    whole = template.resolve(zero, 0)[0]
    known = [*rows.columns, *values]
    for level in _levels(arguments_of(template, zero, values, 0, rows.X).T, limits):
        for sign in (1, -1):
            f = whole.fold([*known, sign * level.values].__getitem__, np.float64, operate)
            misses = np.nan_to_num(np.abs(f - rows.y) * rows.weights, nan=np.inf)
            for index in np.argsort(np.log(misses + 1e-12 * rows.spread).sum(axis=1))[:_BEST]:
                yield level.formula(index) if sign > 0 else -level.formula(index)


def _levels(columns: Floats, limits: Limits) -> Iterator[_Level]:
    tokens = [token for token in (op.ADD, op.SUB, op.MUL, op.DIV) if limits.allows(token)]
    levels: list[_Level] = []
    plain = _Level([(columns, -1, None, None)])
    for leaves in range(1, _MOST_LEAVES + 1):
        pairs = list(zip(levels, reversed(levels), strict=True))
        if sum(len(a.values) * len(b.values) for a, b in pairs) * 3 > _MOST_TRIED:
            return
        parts: list[tuple[Floats, int, _Level | None, _Level | None]] = [
            (operate(token, a.values[:, None], b.values).reshape(-1, columns.shape[1]), token, a, b)
            for token, (a, b) in product(tokens, pairs)
            if token in (op.SUB, op.DIV) or len(a.values) <= len(b.values)
        ]
        if leaves > 1 and not parts:
            return
        plain = _Level(parts) if parts else plain
        # Squares of single inputs come as products. Those of a pair or a triple save leaves.
        squares = [(plain.values**2, op.SQUARE, plain, None)] * (leaves in (2, 3))
        levels.append(_Level([(plain.values, -1, plain, None), *squares]))
        yield levels[-1]
