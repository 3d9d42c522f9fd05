"""The best few columns of each number for a regression: a beam forwards, and pruning backwards."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import rooted_least_squares, unit_rows

# A column that keeps less than this share of its square beside those chosen adds only rounding.
_COLLINEAR = 1e-13


class Subset(NamedTuple):
    nats: float  # the misfit, the prices, and about the Occam factor
    columns: tuple[int, ...]


class Subsets:
    def __init__(
        self, columns: Floats, target: Floats, prices: Floats, floor: float, share: float
    ) -> None:
        """No sum of squares counts as less than `floor`. The rows are worth `share` of as many."""
        self._columns, self._lengths = unit_rows(columns)
        self._is_usable = np.abs(self._columns).sum(axis=1) > 0
        self._target, self._prices, self._floor = target, prices, floor
        self._rows, self._total = len(target), float(target @ target) + floor
        self._worth = share * self._rows
        self.found: dict[tuple[int, ...], float] = {}

    def best(self) -> list[Subset]:
        return sorted(Subset(nats, columns) for columns, nats in self.found.items())

    def coefficients(self, columns: tuple[int, ...]) -> Floats:
        chosen = list(columns)
        return rooted_least_squares(self._columns[chosen], self._target)[0] / self._lengths[chosen]

    def nats(self, squares: Floats | float, count: int) -> Floats:
        """Each coefficient has to be stated as precisely as the fit."""
        left = np.maximum(squares, 0) + self._floor
        stating = count * np.log(math.e**2 + self._worth * self._total / left) / 2
        return np.asarray(self._worth / 2 * np.log(left) + stating)

    def grow(
        self, allowed: np.ndarray, depth: int, width: int, starts: Sequence[Sequence[int]] = ((),)
    ) -> Iterator[tuple[int, ...]]:
        """Add up to `depth` allowed columns to starts of one length. Yields the best of each."""
        allowed = allowed[self._is_usable[allowed]]
        starts = [start for start in starts if self._is_usable[list(start)].all()]
        if not len(allowed) or not starts or len(starts[0]) >= self._rows:
            return
        pool, sets = self._columns[allowed], list(map(frozenset, starts))
        chosen = np.array(starts, dtype=int)
        bases = np.linalg.qr(self._columns[chosen].transpose(0, 2, 1))[0].transpose(0, 2, 1)
        residuals = self._target - (bases @ self._target)[:, None, :] @ bases
        residuals, spare = residuals[:, 0], 1 - np.square(bases @ pool.T).sum(axis=1)
        prices = self._prices[chosen].sum(axis=1)
        for count in range(len(sets[0]) + 1, min(len(sets[0]) + depth, self._rows // 2) + 1):
            squares = np.square(residuals).sum(axis=1)[:, None]
            after = squares - np.square(residuals @ pool.T) / np.maximum(spare, _COLLINEAR)
            nats = self.nats(after, count) + prices[:, None] + self._prices[allowed]
            nats[spare < _COLLINEAR] = np.inf
            flat = nats.ravel()
            most = min(3 * width, len(flat) - 1)
            picks: dict[frozenset[int], tuple[int, int]] = {}
            for pick in sorted(np.argpartition(flat, most)[: most + 1], key=flat.__getitem__):
                if len(picks) < width and flat[pick] < np.inf:
                    parent, column = divmod(int(pick), len(pool))
                    picks.setdefault(sets[parent] | {int(allowed[column])}, (parent, column))
            if not picks:
                return
            sets, (parents, added) = list(picks), np.array(list(picks.values())).T
            bases, new = bases[parents], pool[added][:, None, :]
            for _ in range(2):
                new = new - new @ bases.transpose(0, 2, 1) @ bases
            axes = unit_rows(new[:, 0])[0]
            bases = np.concatenate([bases, axes[:, None, :]], axis=1)
            residuals = residuals[parents]
            residuals -= axes * (axes * residuals).sum(axis=1)[:, None]
            spare = spare[parents] - np.square(axes @ pool.T)
            prices = prices[parents] + self._prices[allowed[added]]
            scores = self.nats(np.square(residuals).sum(axis=1), count) + prices
            self.found |= zip((tuple(sorted(s)) for s in sets), scores.tolist(), strict=True)
            yield tuple(sorted(sets[int(scores.argmin())]))

    def prune(self, columns: Iterable[int]) -> None:
        """Drop the least useful, one at a time. It finds terms that only help together."""
        kept = sorted(k for k in columns if self._is_usable[k])
        while 0 < len(kept) < self._rows:
            values, root, squares = rooted_least_squares(self._columns[kept], self._target)
            prices = self._prices[kept]
            self.found[tuple(kept)] = float(self.nats(squares, len(kept)) + prices.sum())
            after = squares + values**2 / np.square(root).sum(axis=1)
            kept.pop(int(np.argmin(self.nats(after, len(kept) - 1) - prices)))
