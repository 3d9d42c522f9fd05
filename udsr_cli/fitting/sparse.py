"""Sparse regression: which few of many columns explain a target. A column is a matrix's row.

`Forward` and `Backward` hold the linear algebra of adding and of dropping one column. `Selector`
searches with both, and a subclass says only what a fit is worth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import rooted_least_squares, unit_rows

_BLOCK = 1_000_000  # values of plain columns that are squared at once, which copies them


class ColumnPool:
    """The columns that may be added: each site times each feature, row by row.

    A block is a pair of sites × rows and features × rows. Its products are numbered site by site,
    and are never all formed. With a further first axis, each regression of a stack has its own
    sites. Features in single precision make it faster, and blind to faint directions.
    """

    def __init__(self, *blocks: tuple[Floats, np.ndarray]) -> None:
        self._blocks = [(s.reshape(-1, *s.shape[-2:]), features) for s, features in blocks]
        self.squares = np.hstack([_dot(s**2, features**2) for s, features in self._blocks])

    @staticmethod
    def of(columns: np.ndarray) -> "ColumnPool":
        """These columns themselves."""
        site = np.ones((1, columns.shape[1]))
        parts = np.array_split(columns, 1 + columns.size // _BLOCK)
        return ColumnPool(*((site, part) for part in parts))

    def dot(self, vectors: Floats) -> Floats:
        """From regressions × vectors × rows to regressions × vectors × candidates."""
        blocks = [_dot(vectors[:, :, None] * s[:, None], features) for s, features in self._blocks]
        return np.concatenate(blocks, axis=-1)


def _dot(probes: Floats, features: Floats) -> Floats:
    """From … × sites × rows to … × (sites · features), by one matrix product."""
    *stack, sites, rows = probes.shape
    products = probes.astype(features.dtype, copy=False).reshape(-1, rows) @ features.T
    return products.reshape(*stack, sites * len(features))


def orthonormal(columns: Floats) -> Floats:
    """Axes that span each of a stack of sets of columns."""
    return np.linalg.qr(columns.swapaxes(-1, -2))[0].swapaxes(-1, -2)


class Forward:
    """A stack of regressions, and what each candidate would add to each."""

    def __init__(self, candidates: ColumnPool, target: Floats, axes: Floats) -> None:
        """`axes` (regressions × columns × rows) are orthonormal, and span the columns so far."""
        self._candidates, self._axes = candidates, axes
        self.residuals = _remainder(target, axes)
        products = candidates.dot(np.concatenate([self.residuals[:, None], axes], axis=1))
        self._along = products[:, 0]
        self.overlaps = products[:, 1:]  # of the first axes with each candidate
        self._spare = candidates.squares - np.einsum("bkn,bkn->bn", self.overlaps, self.overlaps)
        # A candidate that keeps less than this of its square beside the axes adds only rounding.
        precision = np.finfo(products.dtype)
        self._least = 500 * precision.eps * candidates.squares + precision.tiny / precision.eps

    @property
    def squares(self) -> Floats:
        """Each regression's residual sum of squares."""
        return np.vecdot(self.residuals, self.residuals)

    def coefficients(self) -> Floats:
        """Regressions × candidates: the coefficient that it would get, or 0 if it is collinear."""
        return self._along / np.where(self._spare > self._least, self._spare, np.inf)

    def gains(self) -> Floats:
        """Regressions × candidates: what it would take off the sum of squares."""
        return self._along * self.coefficients()

    def add(self, columns: Floats, parents: np.ndarray | slice = slice(None)) -> None:
        """Regression k becomes regression `parents[k]` with `columns[k]` added."""
        axes, residuals = self._axes[parents], self.residuals[parents]
        # The second projection restores the orthogonality that rounding loses.
        new = unit_rows(_remainder(_remainder(columns, axes), axes))[0]
        steps, overlaps = np.vecdot(new, residuals)[:, None], self._candidates.dot(new[:, None])
        self._axes = np.concatenate([axes, new[:, None]], axis=1)
        self.residuals = residuals - steps * new
        self._along = self._along[parents] - steps * overlaps[:, 0]
        self._spare = self._spare[parents] - overlaps[:, 0] ** 2


def _remainder(vectors: Floats, axes: Floats) -> Floats:
    return np.asarray(vectors - (vectors[..., None, :] @ axes.swapaxes(1, 2) @ axes)[:, 0])


class Backward:
    """One regression, from which columns are dropped one at a time without fitting it again."""

    def __init__(self, columns: Floats, target: Floats) -> None:
        self.coefficients, self._root, self.squares = rooted_least_squares(columns, target)
        self.kept = np.arange(len(columns))

    def losses(self) -> Floats:
        """What dropping each kept column would add to the sum of squares."""
        return self.coefficients**2 / np.vecdot(self._root, self._root)

    def drop(self, place: int | np.integer) -> None:
        """`place` counts among the kept columns."""
        coefficient, row = self.coefficients[place], self._root[place]
        others = np.arange(len(self.kept)) != place
        along = self._root[others] @ row / (row @ row)
        self.squares += coefficient**2 / (row @ row)
        self.coefficients = self.coefficients[others] - along * coefficient
        self.kept, self._root = self.kept[others], self._root[others] - np.outer(along, row)

    def eliminate(self, cost: Callable[[Any, int], Any], prices: Floats) -> Iterator[float]:
        """Yield the score of the kept columns, drop the least useful, and so on until none is left.

        A score is the `cost` of a sum of squares with so many columns, plus the columns' `prices`.
        """
        for count in range(len(self.kept), 0, -1):
            own = prices[self.kept]
            yield float(cost(self.squares, count) + own.sum())
            self.drop(np.argmin(cost(self.squares + self.losses(), count - 1) - own))


class Subset(NamedTuple):
    nats: float
    columns: tuple[int, ...]


class Selector(ABC):
    """Searches for the subsets of columns with the fewest nats, which it collects in `found`."""

    def __init__(self, columns: Floats, target: Floats, prices: Floats, most: int) -> None:
        """`prices` are each column's nats. No subset grows beyond `most` columns."""
        self._columns, self._lengths = unit_rows(columns)
        self._is_usable = np.asarray(self._columns.any(axis=1))
        self._target, self._prices, self._most = target, prices, most
        self.found: dict[tuple[int, ...], float] = {}

    @abstractmethod
    def nats(self, squares: Floats | float, count: int) -> Floats:
        """The cost of each fit of `count` columns that leaves this sum of squares, prices apart."""

    def best(self) -> list[Subset]:
        """All that were found, the best first."""
        return sorted(Subset(nats, columns) for columns, nats in self.found.items())

    def coefficients(self, columns: Iterable[int]) -> Floats:
        chosen = list(columns)
        return rooted_least_squares(self._columns[chosen], self._target)[0] / self._lengths[chosen]

    def grow(
        self, allowed: np.ndarray, depth: int, width: int, starts: Sequence[Sequence[int]] = ((),)
    ) -> Iterator[tuple[int, ...]]:
        """Beam search: add up to `depth` allowed columns to starts of one length.

        Yields the best subset of each length.
        """
        allowed = allowed[self._is_usable[allowed]]
        starts = [start for start in starts if self._is_usable[list(start)].all()]
        if not len(allowed) or not starts or len(starts[0]) >= self._most:
            return
        chosen, sets = np.array(starts, dtype=int), list(map(frozenset, starts))
        pool, prices = self._columns[allowed], self._prices[chosen].sum(axis=1)
        beam = Forward(ColumnPool.of(pool), self._target, orthonormal(self._columns[chosen]))
        for count in range(len(sets[0]) + 1, min(len(sets[0]) + depth, self._most) + 1):
            gains = beam.gains()
            nats = self.nats(beam.squares[:, None] - gains, count)
            nats = np.where(gains > 0, nats + prices[:, None] + self._prices[allowed], np.inf)
            # Several parents lead to one subset, so more are looked at than the beam holds.
            flat, looked_at = nats.ravel(), min(3 * width, nats.size - 1)
            picks: dict[frozenset[int], tuple[int, int]] = {}
            for pick in sorted(np.argpartition(flat, looked_at)[: looked_at + 1], key=flat.item):
                if len(picks) < width and flat[pick] < np.inf:
                    parent, column = divmod(int(pick), len(pool))
                    picks.setdefault(sets[parent] | {int(allowed[column])}, (parent, column))
            if not picks:
                return
            sets, (parents, added) = list(picks), np.array(list(picks.values())).T
            beam.add(pool[added], parents)
            prices = prices[parents] + self._prices[allowed[added]]
            scores = self.nats(beam.squares, count) + prices
            self.found |= zip((tuple(sorted(s)) for s in sets), scores.tolist(), strict=True)
            yield tuple(sorted(sets[int(scores.argmin())]))

    def prune(self, columns: Iterable[int]) -> None:
        """Drop the least useful, one at a time. It finds columns that only help together."""
        chosen = np.array(sorted(k for k in columns if self._is_usable[k]), dtype=np.intp)
        if len(chosen) >= len(self._target):
            return
        fit = Backward(self._columns[chosen], self._target)
        for nats in fit.eliminate(self.nats, self._prices[chosen]):
            self.found[tuple(chosen[fit.kept].tolist())] = nats
