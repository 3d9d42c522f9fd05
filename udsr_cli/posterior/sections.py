"""A model as a function of one variable, with the others held: what features are read from."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.model import Model, NewRows

_POINTS = 768  # within the data
# The distances beyond them, in units of their range. A power law nears its limit only far away.
_BEYOND = 2.0 ** np.concatenate([np.arange(-9, 10, 0.125), np.geomspace(10, 300, 30)])
_SUBDIVISIONS = 32
_FAR = 1000  # the distance from which rounding may take a curve away from its limit
_SETTLED = 1e-5  # a change, as a share of the curve's range within the data


class Line(NamedTuple):
    """The line through the variables along which a model is followed."""

    point: Floats  # each variable's value, or NaN if none is needed. A path begins here
    along: int  # the variable that moves
    low: float  # its range in the data
    high: float
    floor: float  # how far it may go beyond that
    ceiling: float
    group: int = -1
    output: int = 0
    is_confined: bool = False  # whether the user set the range, so that nothing is sought beyond it

    @property
    def where(self) -> str:
        """Words for where a value was sought, if that was not everywhere."""
        if self.is_confined:
            return " within the domain"
        return " from zero up, though domain= can look below" if self.floor == 0 else ""

    def rows(self, x: Floats) -> NewRows:
        X = np.tile(self.point, (len(x), 1))
        X[:, self.along] = x
        return NewRows(X, np.full(len(x), self.group))

    def grid(self, beyond: bool = False) -> Floats:
        """Rising values over the range, and if asked `beyond` it. They are denser near zero."""
        low, high, span = self.low, self.high, self.high - self.low
        parts = [np.linspace(low, high, _POINTS)]
        if 0 <= 10 * low < high:
            parts.append(np.geomspace(low or 1e-12 * high, high, _POINTS // 2))
        if beyond:
            below = low / (1 + _BEYOND) if self.floor == 0 else low - span * _BEYOND
            parts += [below, high + span * _BEYOND]
        return np.unique(np.concatenate(parts).clip(self.floor, self.ceiling))


class Section:
    """One output of a model along a line, and how it changes along some directions.

    A dual number is an array whose first entry is a value, and whose others are those changes.
    """

    def __init__(self, model: Model, roots: Floats, likelihood: Likelihood, line: Line) -> None:
        """`roots` is groups × parameters × directions, as `Model.linearised` takes them."""
        self._model, self._roots, self._likelihood = model, roots, likelihood
        self.line = line
        self._spline = cache(self._integrated)

    def values(self, x: Floats) -> Floats:
        if self._model.is_pointwise:
            return self._model.predict(self.line.rows(x))
        return self.duals(x)[0]

    def duals(self, x: Floats) -> Floats:
        """The values at x, and below them their changes."""
        if not self._model.is_pointwise:
            return self._spline(bool(x.max() > self.line.high))(x)
        return np.vstack(self._model.linearised(self.line.rows(x), self._roots, self._likelihood))

    @cached_property
    def inside(self) -> tuple[Floats, Floats]:
        """A grid over the range, and the values there, as far as those are finite."""
        return self._finite(self.line.grid())

    @cached_property
    def whole(self) -> tuple[Floats, Floats]:
        """As `inside`, but as far as the line goes and rounding allows."""
        line = self.line
        x, f = self._finite(line.grid(beyond=True))
        reach = _FAR * (line.high - line.low)
        left = np.flatnonzero(x < (line.low / _FAR if line.floor == 0 else line.low - reach))
        right = np.flatnonzero(x > line.high + reach)
        spread = np.ptp(self.inside[1]) if len(self.inside[1]) else 0.0
        lost = np.concatenate([far[_sound_count(f[far], spread) :] for far in (left[::-1], right)])
        return np.delete(x, lost), np.delete(f, lost)

    @property
    def searched(self) -> tuple[Floats, Floats]:
        """As `inside`, but as far as a peak or a value is sought."""
        return self.inside if self.line.is_confined else self.whole

    def reaching(self, x: float) -> Section:
        """Itself, or for a negative `x` that the user has named, the line that passes zero."""
        if not (x < self.line.floor and self._model.is_pointwise):
            return self
        line = self.line._replace(floor=-np.inf)
        return Section(self._model, self._roots, self._likelihood, line)

    def without_background(self) -> Section:
        model = self._model.without_background(self.line.rows(self.line.grid()))
        if model is self._model:
            return self
        return Section(model, self._roots, self._likelihood, self.line)

    def roots(self, levels: Floats, lower: Floats, upper: Floats) -> Floats:
        """Where it takes each of the `levels`, between these ends. NaN where it jumps past one."""
        rows, shares = np.arange(len(levels)), np.linspace(0, 1, _SUBDIVISIONS + 1)
        rises = []
        for _ in range(3):
            x = lower[:, None] + (upper - lower)[:, None] * shares
            misses = self.values(x.ravel()).reshape(x.shape) - levels[:, None]
            cell = (np.sign(misses[:, 1:]) != np.sign(misses[:, :1])).argmax(axis=1)
            lower, upper = x[rows, cell], x[rows, cell + 1]
            before, after = misses[rows, cell], misses[rows, cell + 1]
            rises.append(np.abs(after - before))
        found = lower + (upper - lower) * np.nan_to_num(before / (before - after))
        return np.where(rises[-1] > rises[0] / 2, np.nan, found)

    def _finite(self, x: Floats) -> tuple[Floats, Floats]:
        f = self.values(x)
        return x[np.isfinite(f)], f[np.isfinite(f)]

    def _integrated(self, beyond: bool) -> Callable[[Floats], Floats]:
        """A path takes long to find, so it is found once and interpolated."""
        from scipy.interpolate import CubicSpline

        x = np.union1d(self.line.grid(beyond), self.line.point[self.line.along])
        f, changes = self._model.linearised(self.line.rows(x), self._roots, self._likelihood)
        duals = np.vstack([f[None], changes[: self._roots.shape[2]]])[:, :, self.line.output]
        is_kept = np.isfinite(duals).all(axis=0) & (np.diff(x, prepend=-np.inf) > 1e-9 * np.ptp(x))
        if is_kept.sum() < 2:
            return lambda at: np.full((len(duals), len(at)), np.nan)
        return CubicSpline(x[is_kept], duals[:, is_kept], axis=1, extrapolate=False)


def _sound_count(f: Floats, spread: float) -> int:
    """How many of the values `f`, taken ever further out, come before they settle and then leave.

    They leave by cancellation, as sqrt(x**2 + x) - x does, which is 0 in floats for a large x.
    """
    steps = np.abs(np.diff(f))
    before, step, after = steps[:-2], steps[1:-1], steps[2:]
    turns = np.flatnonzero((before >= step) & (step < after) & (step < _SETTLED * spread))
    return int(turns[0]) + 3 if len(turns) else len(f)


def crossings(f: Floats, levels: Floats) -> np.ndarray:
    """Levels × cells of a grid: whether the values `f` pass that level there.

    A curve that only comes to rest on a level, as an exponential does on zero, does not pass it.
    """
    signs = np.sign(f - levels[:, None])
    passes = (signs[:, :-1] != signs[:, 1:]) & (signs[:, 1:] != 0)
    passes[:, 1:] &= (signs[:, 1:-1] != 0) | (signs[:, :-2] == -signs[:, 2:])
    return np.asarray(passes)
