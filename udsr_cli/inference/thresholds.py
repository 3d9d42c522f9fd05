"""Constants inside `step` and `sign`, which have no slope for a fit to follow."""

from collections.abc import Callable

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.inference.model import Model

JUMPS = frozenset({op.STEP, op.SIGN})
_TRIED, _ROUNDS = 16, 4


@np.errstate(all="ignore")
def placed(
    model: Model,
    error: float,
    X: Floats,
    fit_each: Callable[[Model, Floats], tuple[Floats, Floats]],
) -> tuple[Model, float]:
    """Moves each jump to the best gap between the rows: over all of them, and then ever nearer."""
    tokens, ends = model.formula.tokens, Subtrees(model.formula).ends
    for node in (node for node, token in enumerate(tokens) if token in JUMPS):
        inside = zip(model.nodes, model.slots, strict=True)
        for k in sorted({abs(slot) - 1 for at, slot in inside if slot and node < at < ends[node]}):
            gaps = _gaps(model, node + 1, k, X)
            for _ in range(_ROUNDS if len(gaps) else 0):
                stride = -(-len(gaps) // _TRIED)
                starts = np.tile(model.values, (len(gaps[::stride]), 1))
                starts[:, k] = gaps[::stride]
                values, errors = fit_each(model, starts)
                if errors.min() < (1 - 1e-6) * error - 1e-14:
                    model, error = model.with_values(values[errors.argmin()].tolist()), errors.min()
                if stride == 1:
                    break
                nearest = int(np.abs(gaps - model.values[k]).argmin())
                gaps = gaps[max(nearest - stride, 0) : nearest + stride + 1]
    return model, float(error)


def _gaps(model: Model, node: int, k: int, X: Floats) -> Floats:
    """Values of parameter k midway between those at which, to first order, a row crosses zero."""
    shift = 1e-6 * (abs(model.values[k]) or 1.0)
    moved = model.with_values(model.values + shift * (np.arange(model.count) == k))
    before, after = (Subtrees(each.formula)[node].evaluate(X) for each in (model, moved))
    crossings = model.values[k] - before * shift / (after - before)
    crossings = np.unique(crossings[np.isfinite(crossings)])
    # Rows that cross together differ by the rounding of this estimate.
    is_gap = np.diff(crossings) > 1e-7 * np.abs(crossings[1:] - model.values[k])
    return np.asarray((crossings[1:] + crossings[:-1]) / 2)[is_gap]
