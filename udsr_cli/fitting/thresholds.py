"""Fitting the constants inside `step` and `sign`, and their errors, for which there is no slope."""

from collections.abc import Callable

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.models.curve import Curve

JUMPS = frozenset({op.STEP, op.SIGN})
_TRIED = 16  # gaps in each round
_ROUNDS = 4
_WEIGHED = 200  # gaps on each side of a jump
_RULED_OUT = 5.0  # nats


def jumps(model: Curve) -> dict[int, int]:
    """The shared parameters inside a jump, and for each the root of the first such argument."""
    tokens = model.formula.tokens
    found: dict[int, int] = {}
    if JUMPS.isdisjoint(tokens):
        return found
    ends, shared = Subtrees(model.formula).ends, model.shared
    for node in (node for node, token in enumerate(tokens) if token in JUMPS):
        for at, slot in zip(model.nodes, model.slots, strict=True):
            if node < at < ends[node] and abs(slot) - 1 in shared:
                found.setdefault(abs(slot) - 1, node + 1)
    return found


@np.errstate(all="ignore")
def placed(
    model: Curve,
    error: float,
    X: Floats,
    fit_each: Callable[[Curve, Floats], tuple[Floats, Floats]],
) -> tuple[Curve, float]:
    """Moves each jump to the best gap between the rows: over all of them, and then ever nearer."""
    for k, node in jumps(model).items():
        edges = _edges(model, node, k, X)
        gaps = (edges[1:] + edges[:-1]) / 2
        if not len(gaps):
            continue
        for _ in range(_ROUNDS):
            stride = -(-len(gaps) // _TRIED)
            starts = np.tile(model.values, (len(gaps[::stride]), 1))
            starts[:, k] = gaps[::stride]
            values, errors = fit_each(model, starts)
            # At the end an equal fit wins too, since it lies in the middle of its gap.
            bar = (1 + 1e-12) * error if stride == 1 else (1 - 1e-6) * error - 1e-14
            if errors.min() < bar:
                model, error = model.with_values(values[errors.argmin()].tolist()), errors.min()
            if stride == 1:
                break
            nearest = int(np.abs(gaps - model.values[k]).argmin())
            gaps = gaps[max(nearest - stride, 0) : nearest + stride + 1]
    return model, float(error)


def error_of_jump(model: Curve, k: int, X: Floats, nll: Callable[[Curve], float]) -> float:
    """The root mean square distance of parameter k from its value, under a flat prior.

    `nll` is minus the log likelihood. Infinite if no gap nearby is ruled out, on either side.
    """
    edges = _edges(model, jumps(model)[k], k, X)
    value, least = model.values[k], nll(model)
    gaps, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    own = int(np.searchsorted(edges, value))
    masses = np.zeros(len(gaps))
    for side in (np.arange(len(gaps))[:own][::-1], np.arange(len(gaps))[own:]):
        for gap in side[:_WEIGHED]:
            if not (nats := nll(model.with_value(k, gaps[gap])) - least) < _RULED_OUT:
                break
            masses[gap] = widths[gap] * np.exp(-nats)
        else:
            return np.inf
    if not masses.any():
        return np.inf
    return float(np.sqrt(np.average((gaps - value) ** 2 + widths**2 / 12, weights=masses)))


def _edges(model: Curve, node: int, k: int, X: Floats) -> Floats:
    """The sorted values of parameter k at which, to first order, `node` is zero on some row."""
    shift = 1e-6 * (abs(model.values[k]) or 1.0)
    moved = model.with_value(k, model.values[k] + shift)
    before, after = (Subtrees(each.formula)[node].evaluate(X) for each in (model, moved))
    found = model.values[k] - before * shift / (after - before)
    found = np.unique(found[np.isfinite(found)])
    # Rows that cross together differ by the rounding of this estimate.
    return found[np.diff(found, prepend=-np.inf) > 1e-7 * np.abs(found - model.values[k])]
