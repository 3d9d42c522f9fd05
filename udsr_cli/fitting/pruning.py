"""Pruning: parts of a formula that do nothing are cut out, though no constant marks them."""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.fitting.problem import Rows

_ROWS = 128
_HARMLESS = 1.002


def prune(formula: Formula, rows: Rows, tolerance: float) -> Formula:
    """Make the largest subtree constant that can be, at no cost in error. Then repeat."""
    rows = rows.take(slice(_ROWS))
    while parts := _parts(formula):
        values = evaluate_batch(
            *to_arrays([formula, *(part for _, part, _ in parts)]), rows.columns
        )
        middles = np.sort(values[1:], axis=1)[:, len(rows) // 2]
        variants = [
            _joined(before, constant(middle), after)
            for (before, _, after), middle in zip(parts, middles, strict=True)
        ]
        misses = evaluate_batch(*to_arrays(variants), rows.columns) - rows.y
        error, errors = rows.loss(values[0] - rows.y), np.array([rows.loss(m) for m in misses])
        allowed = max(_HARMLESS * error, 0.01 * tolerance * rows.spread)
        harmless = [variants[k] for k in np.flatnonzero(errors <= allowed)]
        if not harmless or not np.isfinite(error):
            break
        formula = min(harmless, key=lambda f: (len(f.tokens), len(f.variables)))
    return formula


def _parts(formula: Formula) -> list[tuple[Formula, Formula, Formula]]:
    """Each subtree that holds an input, with the tokens before and after it."""
    tokens, constants = formula.tokens, formula.constants
    counts = np.cumsum([0, *(token == op.CONST for token in tokens)]).tolist()
    ends: list[int] = []
    parts = []
    for start in reversed(range(len(tokens))):
        end = start + 1
        for _ in range(op.arity(tokens[start])):
            end = ends.pop()
        ends.append(end)
        if max(tokens[start:end]) >= op.VARIABLE:
            before, part, after = (
                Formula(tokens[a:b], constants[counts[a] : counts[b]])
                for a, b in ((0, start), (start, end), (end, len(tokens)))
            )
            parts.append((before, part, after))
    return parts


def _joined(a: Formula, b: Formula, c: Formula) -> Formula:
    return Formula(a.tokens + b.tokens + c.tokens, a.constants + b.constants + c.constants)
