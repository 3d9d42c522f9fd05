"""Short formulas with no constants, tried one by one in a template's hole.

Under a sine or a square each row has several solutions, and a working problem with the wrong ones
shows no law. So the plainest formulas are tried one by one.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant, operate, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.proposers.bank import ARITHMETIC, Bank
from udsr_cli.proposers.framing.working import arguments_of

_ROWS = 12
_MOST_TRIED = 500_000
# Each set of operators, with the most nodes. Squares make many more formulas of a size.
_FAMILIES = ((ARITHMETIC, 9), ((*ARITHMETIC, op.SQUARE), 8))
_BEST = 3  # of each size and sign, that are refitted


def short_fillings(
    template: Template, values: list[float], rows: Rows, limits: Limits
) -> Iterator[Formula]:
    """The best few of each size, for a template with one call. `values` are its constants'."""
    rows, zero = rows.take(slice(_ROWS)), [Curve.of(constant(0))]
    whole, known = template.resolve(zero, 0)[0], [*rows.columns, *values]
    arguments = arguments_of(template, zero, values, rows.X)[0]
    leaves, seen = list(map(variable, range(arguments.shape[1]))), set()
    for tokens, largest in _FAMILIES:
        bank = Bank(leaves, arguments, list(filter(limits.allows, tokens)), _MOST_TRIED)
        levels = [np.arange(len(leaves))]
        while bank.size < largest and len(nodes := bank.next_nodes()) <= bank.room:
            levels.append(bank.add(nodes))
        for numbers, sign in product(levels, (1, -1)):
            f = whole.fold([*known, sign * bank.values[numbers]].__getitem__, np.float64, operate)
            misses = np.nan_to_num(np.abs(f - rows.y) * rows.weights, nan=np.inf)
            closest = np.argsort(np.log(misses + 1e-7 * rows.spread).sum(axis=1))[:_BEST]
            for formula in map(bank.formula, numbers[closest].tolist()):
                if (sign, formula) not in seen:
                    seen.add((sign, formula))
                    yield formula if sign > 0 else -formula
