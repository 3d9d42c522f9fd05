"""An equation with one constant more inside it, where the score test says that one pays."""

from collections.abc import Iterator

import numpy as np

from udsr_cli.dynamics.outline import EquationSite
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.proposers.weak_form.linearisation import WeakForm

_MOST_KEPT = 5
_SMALL = 1.2345e-6  # a new constant's first effect, as a share of its part


def with_added_constant(weak: WeakForm, site: EquationSite) -> tuple[list[Formula], int]:
    """The site's most promising variants, and how many were tested."""
    formula, X = weak.outline.formula(weak.fit.model, site), weak.uses(site)[0].arguments
    if not (variants := list(_variants(formula, X, site.time))):
        return [], 0
    columns = Span(weak.slopes).remainder(unit_rows(weak.effects(site, variants, formula))[0])
    gains = np.square(columns @ weak.residuals) / (np.square(columns).sum(axis=1) + 1e-14)
    best = np.argsort(-gains)[:_MOST_KEPT]
    return [variants[k] for k in best if gains[k] > 4], len(variants)


def _variants(formula: Formula, X: Floats, time: int | None) -> Iterator[Formula]:
    tree, tokens = Subtrees(formula), formula.tokens
    sizes = {
        variable(i): float(np.abs(x).max()) for i, x in enumerate(X.T) if i != time and x.any()
    }
    small = [_SMALL / size * x for x, size in sizes.items()]
    squares = [_SMALL / size**2 * apply(op.SQUARE, x) for x, size in sizes.items()]
    for node in tree.varying:
        part, parent = tree[node], tokens[tree.parents[node]] if node else op.ADD
        is_sum, in_sum = tokens[node] in (op.ADD, op.SUB), parent in (op.ADD, op.SUB)
        new = []
        if in_sum and not is_sum:
            new += [part / (1 + g) for g in small + squares] + [part * (1 + g) for g in small]
        if op.EXP <= parent < op.CONST or (is_sum and not in_sum):
            size = float(np.abs(part.evaluate(X)).max())
            new += [part + size * _SMALL, *(part + size * g for g in small + squares)]
        if tokens[node] >= op.VARIABLE or (is_sum and not in_sum):
            new.append(part ** (1 + _SMALL))
        yield from (tree.replaced(node, each) for each in new)
