"""Pruning: parts of a formula that do nothing are cut out, though no constant marks them."""

import numpy as np

from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.inference.problem import Rows

_ROWS = 128
_HARMLESS = 1.002


def prune(formula: Formula, rows: Rows, tolerance: float) -> Formula:
    """Make the largest subtree constant that can be, at no cost in error. Then repeat."""
    few = rows.take(slice(_ROWS))
    while formula.variables:
        tree = Subtrees(formula)
        nodes = tree.varying[::-1]
        values = evaluate_batch(*to_arrays([tree[i] for i in nodes]), few.columns)
        middles = np.sort(values, axis=1)[:, len(few) // 2]
        variants = [tree.replaced(i, constant(m)) for i, m in zip(nodes, middles, strict=True)]
        # Few rows rule out most of them, but under noise cannot show that a part does nothing.
        for sample in (few, rows):
            variants = _harmless(variants, formula, sample, tolerance)
        if not variants:
            break
        formula = min(variants, key=lambda f: (len(f.tokens), len(f.variables)))
    return formula


def _harmless(
    variants: list[Formula], formula: Formula, rows: Rows, tolerance: float
) -> list[Formula]:
    if not variants:
        return []
    misses = evaluate_batch(*to_arrays([formula, *variants]), rows.columns) - rows.y
    error, *errors = map(rows.loss, misses)
    allowed = max(_HARMLESS * error, 0.01 * tolerance * rows.spread)
    return [variant for variant, e in zip(variants, errors, strict=True) if e <= allowed < np.inf]
