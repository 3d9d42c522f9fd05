"""How much the target depends on each input, by extremely randomised trees (Geurts et al., 2006).

They see interactions too, which a correlation of any kind would miss. scikit-learn has them, but
takes 1.5 s to import, which is longer than a short search may last.
"""

import numpy as np

from udsr_cli.expression.formula import Floats

_TREES = 20
_LEAF_ROWS = 5


def importances(X: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    """The share of the variance of the target's ranks that the splits on each input remove."""
    inputs = np.column_stack([_ranks(column) for column in X.T])
    target = _ranks(y)
    target -= target.mean()
    gains = sum((_tree_gains(inputs, target, rng) for _ in range(_TREES)), np.zeros(X.shape[1]))
    return gains / (_TREES * float(target @ target) or 1.0)


def _ranks(values: Floats) -> np.ndarray:
    """Ties share the mean of their ranks."""
    ordered = np.sort(values)
    below, through = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    return (below + through).astype(np.float32)


def _tree_gains(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Floats:
    """Splits all the nodes of a level at once. The rows of each node stand together."""
    gains, sizes = np.zeros(X.shape[1]), np.array([len(y)])
    while len(sizes):
        starts, nodes = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
        low, high = np.minimum.reduceat(X, starts), np.maximum.reduceat(X, starts)
        is_left = (low + (high - low) * rng.random(low.shape, np.float32))[nodes] >= X
        y = y - (np.add.reduceat(y, starts) / sizes).astype(np.float32)[nodes]
        sums = np.add.reduceat(is_left * y[:, None], starts)
        left = np.add.reduceat(is_left, starts, dtype=np.int64)
        right = sizes[:, None] - left
        gain = sums * sums / np.maximum(left * right, 1) * (np.minimum(left, right) >= _LEAF_ROWS)
        best, highest = gain.argmax(axis=1), gain.max(axis=1) * sizes
        gains += np.bincount(best, highest, len(gains))

        children = 2 * nodes + is_left[np.arange(len(y)), best[nodes]]
        sizes = np.bincount(children, minlength=2 * len(sizes))
        goes_on = (sizes >= 2 * _LEAF_ROWS) & np.repeat(highest > 0, 2)
        order = np.argsort(children, kind="stable")
        order = order[goes_on[children[order]]]
        X, y, sizes = X[order], y[order], sizes[goes_on]
    return gains
