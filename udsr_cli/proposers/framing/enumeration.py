"""Short fillings with no constants, tried in the template itself.

Under a sine or a square each row has several solutions, and a working problem with the wrong ones
shows no law. So the plainest formulas are tried one by one.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, operate, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.proposers.framing.working import arguments_of

_ROWS = 12
_MOST_LEAVES = 5
_MOST_TRIED = 400_000  # of one length
_BEST = 3  # of each length and sign, that are refitted


class _Formulas(NamedTuple):
    """Formulas that are made in one way."""

    values: Floats  # formulas × rows
    formula: Callable[[int], Formula]  # writes the one in that place


def _distinct(parts: list[_Formulas]) -> _Formulas:
    """The parts as one, with only the first of any formulas that have the same values."""
    starts = np.cumsum([0, *(len(part.values) for part in parts)])
    values = np.vstack([part.values for part in parts])
    keys = np.arcsinh(values).sum(axis=1).round(9)
    places = np.sort(np.unique(keys, return_index=True)[1])
    places = places[np.isfinite(keys[places])]

    def formula(index: int) -> Formula:
        k = int(np.searchsorted(starts, places[index], "right")) - 1
        return parts[k].formula(places[index] - starts[k])

    return _Formulas(values[places], formula)


def _joined(token: int, a: _Formulas, b: _Formulas) -> _Formulas:
    values = operate(token, a.values[:, None], b.values).reshape(-1, a.values.shape[1])
    count = len(b.values)
    return _Formulas(values, lambda k: apply(token, a.formula(k // count), b.formula(k % count)))


def _squared(a: _Formulas) -> _Formulas:
    return _Formulas(a.values**2, lambda k: apply(op.SQUARE, a.formula(k)))


def short_fillings(
    template: Template, values: list[float], rows: Rows, limits: Limits
) -> Iterator[Formula]:
    """The best few of each length, for a template with one call. `values` are its constants'."""
    rows, zero = rows.take(slice(_ROWS)), [Curve.of(constant(0))]
    whole = template.resolve(zero, 0)[0]
    known = [*rows.columns, *values]
    for level in _levels(arguments_of(template, zero, values, rows.X)[0].T, limits):
        for sign in (1, -1):
            f = whole.fold([*known, sign * level.values].__getitem__, np.float64, operate)
            misses = np.nan_to_num(np.abs(f - rows.y) * rows.weights, nan=np.inf)
            for index in np.argsort(np.log(misses + 1e-12 * rows.spread).sum(axis=1))[:_BEST]:
                yield level.formula(index) if sign > 0 else -level.formula(index)


def _levels(columns: Floats, limits: Limits) -> Iterator[_Formulas]:
    """The distinct formulas in these inputs with one leaf, then with two, and so on."""
    tokens = [token for token in (op.ADD, op.SUB, op.MUL, op.DIV) if limits.allows(token)]
    levels = [_distinct([_Formulas(columns, variable)])]
    yield levels[0]
    for leaves in range(2, _MOST_LEAVES + 1):
        pairs = list(zip(levels, reversed(levels), strict=True))
        if not tokens or sum(len(a.values) * len(b.values) for a, b in pairs) * 3 > _MOST_TRIED:
            return
        parts = [
            _joined(token, a, b)
            for token, (a, b) in product(tokens, pairs)
            if token in (op.SUB, op.DIV) or len(a.values) <= len(b.values)
        ]
        level = _distinct(parts)
        # Squares of single inputs come as products. Those of a pair or a triple save leaves.
        levels.append(_distinct([level, _squared(level)]) if leaves <= 3 else level)
        yield levels[-1]
