"""A formula's variants with one constant more, and the score test of which ones may pay.

The new constant is so small that a variant's difference from the formula is its slope.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.regression import Span, unit_rows

_SMALL = 1.2345e-6  # a new constant's first effect, as a share of its part
_NOVEL = 1e-5  # the share of an effect that must be beyond the present parameters' reach


def by_score_test(
    variants: Sequence[Formula], effects: Floats, jacobian: Floats, residuals: Floats, least: float
) -> list[Formula]:
    """Those whose χ² is above `least`, the greatest first. `effects` has a row for each variant."""
    novel, lengths = unit_rows(Span(jacobian).remainder(unit_rows(effects)[0]))
    chi2 = np.where(lengths > _NOVEL, np.square(novel @ residuals), 0.0)
    return [variants[k] for k in np.argsort(-chi2) if chi2[k] > least]


def with_offset(formula: Formula, X: Floats, inputs: Sequence[int]) -> Iterator[Formula]:
    """With a constant or a multiple of an input added to it, or with one input's origin moved."""
    tree, size = Subtrees(formula), _size(formula, X)
    yield formula + size * _SMALL
    yield from (formula + size * g for g in _small([variable(i) for i in inputs], X))
    for node in tree.varying:
        if formula.tokens[node] >= op.VARIABLE:
            yield tree.replaced(node, tree[node] + _size(tree[node], X) * _SMALL)


def with_inner_constant(formula: Formula, X: Floats, inputs: Sequence[int]) -> Iterator[Formula]:
    """With a factor on a term, a further term in an argument, or a power of an input or a sum."""
    tree, tokens = Subtrees(formula), formula.tokens
    small = _small([variable(i) for i in inputs], X)
    squares = _small([apply(op.SQUARE, variable(i)) for i in inputs], X)
    for node in tree.varying:
        part, parent = tree[node], tokens[tree.parents[node]] if node else op.ADD
        is_sum, in_sum = tokens[node] in (op.ADD, op.SUB), parent in (op.ADD, op.SUB)
        new = []
        if in_sum and not is_sum:
            new += [part / (1 + g) for g in small + squares] + [part * (1 + g) for g in small]
        if op.EXP <= parent < op.CONST or (is_sum and not in_sum):
            size = _size(part, X)
            new += [part + size * _SMALL, *(part + size * g for g in small + squares)]
        if tokens[node] >= op.VARIABLE or (is_sum and not in_sum):
            new.append(part ** (1 + _SMALL))
        yield from (tree.replaced(node, each) for each in new)


def with_factor(formula: Formula, X: Floats, inputs: Sequence[int]) -> Iterator[Formula]:
    """With a term that saturates, or that is multiplied by an input's exponential or power."""
    tree, tokens = Subtrees(formula), formula.tokens
    factors = [apply(op.EXP, g) for g in _small([variable(i) for i in inputs], X)]
    factors += [variable(i) ** _SMALL for i in inputs if X[:, i].min() > 0]
    for node in tree.varying:
        if node == 0 or tokens[tree.parents[node]] in (op.ADD, op.SUB):
            part = tree[node]
            yield from (tree.replaced(node, part * factor) for factor in factors)
            yield from (tree.replaced(node, part / (1 + g)) for g in _small([part], X))


def _small(parts: list[Formula], X: Floats) -> list[Formula]:
    return [_SMALL / size * part for part in parts if (size := _size(part, X))]


def _size(part: Formula, X: Floats) -> float:
    return float(np.abs(part.evaluate(X)).max())
