"""Testing shape constraints at sample points, where each is a set of linear inequalities.

An inequality bounds a weighted sum of the formula's values at up to three points in a line.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression.domain import Domain
from udsr_cli.expression.family import CurveFamily
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.shape_settings import Shape

# A violation below this share of the values is their rounding.
_ROUNDING = 1e-13
_FAINT = 1e-9  # below this share, rounding shows in a difference
_BLOCK = 16_384  # values at a time, which then stay in the cache


class ShapeSample:
    """About `count` points for each input that a shape names, on lines along it."""

    def __init__(self, shapes: Sequence[Shape], domain: Domain, count: int) -> None:
        lines = 1 if len(domain.lows) == 1 else int(count**0.5)
        blocks: list[Floats] = []
        # For each side of a shape: three places, their weights, and what is taken off the sum.
        terms: list[tuple[np.ndarray, Floats, Floats]] = []
        for index in sorted({shape.column for shape in shapes if shape.order} or {0}):
            points = domain.lines(index, lines, count // lines)
            first = sum(map(len, blocks))
            blocks.append(points.reshape(-1, points.shape[2]))
            places = first + np.arange(len(blocks[-1])).reshape(lines, -1)
            for shape in (shape for shape in shapes if shape.column == index or not shape.order):
                at, weights = _stencils(places, points[:, :, index], shape.order)
                for sign, bound in shape.sides:
                    terms.append((at, sign * weights, np.full(at.shape[1], sign * bound)))
        terms.append((np.zeros((3, 1), dtype=int), np.zeros((3, 1)), np.zeros(1)))  # never empty
        self.points = np.asfortranarray(np.vstack(blocks))
        self._places, self._weights, self._bounds = map(np.hstack, zip(*terms, strict=True))
        self._is_finite = bool(np.isfinite([domain.lows, domain.highs]).all())

    def slacks(self, values: Floats) -> Floats:
        """For formulas × points: by how much each sum is above its bound.

        A difference that is so small that rounding shows in its derivatives is NaN.
        """
        terms = values[:, self._places] * self._weights
        slacks = terms.sum(axis=1) - self._bounds
        return np.where(np.abs(slacks) < _FAINT * np.abs(terms[:, 1]), np.nan, slacks)

    def passes(self, formula: Formula) -> bool:
        return bool(self._pass(formula.evaluate(self.points)[None])[0])

    def each_passes(self, family: CurveFamily) -> Iterator[bool]:
        """For each curve in turn."""
        count = max(_BLOCK // len(self.points), 1)
        for first in range(0, len(family.constants), count):
            values = family.evaluate(self.points, slice(first, first + count))
            yield from self._pass(values).tolist()

    @np.errstate(all="ignore")
    def _pass(self, values: Floats) -> np.ndarray:
        """For curves × points: whether each curve is defined, and keeps every bound."""
        # Towards an infinite end, a formula may overflow.
        is_defined = (np.isfinite(values) if self._is_finite else ~np.isnan(values)).all(axis=1)
        terms = np.where(self._weights == 0, 0.0, values.take(self._places, axis=1) * self._weights)
        # Only differences have a second term, so a bound on the value is kept to the letter.
        rounding = _ROUNDING * np.abs(terms[:, 1]) + 1e-300 * np.abs(self._weights[1])
        return is_defined & ~(terms.sum(axis=1) + rounding < self._bounds).any(axis=1)


def _stencils(places: np.ndarray, x: Floats, order: int) -> tuple[np.ndarray, Floats]:
    """The places and weights of each sum, both as 3 × sums.

    By `order`, it is the value, the rise to the next point, or the height of the chord above the
    middle point.
    """
    steps = max(x.shape[1] - order, 0)
    at = np.array([places[:, min(k, order) :][:, :steps].ravel() for k in range(3)])
    weights = np.zeros(at.shape)
    if order == 2:
        share = ((x[:, 1:-1] - x[:, :-2]) / (x[:, 2:] - x[:, :-2])).ravel()
        weights[0], weights[1], weights[2] = 1 - share, -1, share
    elif order == 1:
        weights[0], weights[1] = -1, 1
    else:
        weights[0] = 1
    return at, weights
