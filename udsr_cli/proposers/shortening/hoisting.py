"""Shortening by values: a part gives way to a smaller one that the rows cannot tell from it.

That finds what holds only on the table's range, such as √(u²) = -u, which algebra may not assume.
"""

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

_NEGLIGIBLE = 1e-9


@np.errstate(all="ignore")
def hoist(front: CurveFront) -> None:
    """Offer the front its exact answer with such replacements, as long as that shortens it."""
    while (best := front.best) and best.exact:
        shorter = [f for f in _replacements(best.formula, front) if algebra.size(f) < best.size]
        if shorter:
            refine(front, min(shorter, key=algebra.size), best.found_by)
        if not front.best or front.best.size >= best.size:
            return


def _replacements(formula: Formula, front: CurveFront) -> list[Formula]:
    """Each has a·v + b in the place of a part u, where the smaller part v gives that."""
    parts, problem, found = Subtrees(formula), front.problem, []
    if not (nodes := parts.varying):
        return []
    values = np.array([parts[node].evaluate(problem.quick.X) for node in nodes])
    means = values.mean(axis=1)
    shapes, spreads = unit_rows(values - means[:, None])
    correlations = shapes @ shapes.T
    for u, v in zip(*np.nonzero(np.abs(correlations) > 1 - 1e-14), strict=True):
        if len(parts[nodes[v]].tokens) < len(parts[nodes[u]].tokens):
            a = float(f"{correlations[u, v] * spreads[u] / spreads[v]:.12g}")
            b = float(f"{means[u] - a * means[v]:.12g}")
            if not abs(b) > _NEGLIGIBLE * abs(values[u]).max():
                b = 0.0
            graft = a * parts[nodes[v]] + b
            found.append(algebra.tidy(parts.replaced(nodes[u], graft), problem.positive))
    return found
