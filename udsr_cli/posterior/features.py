"""The features of a curve that `udsr derive` offers: values, slopes, EC50, peaks and areas.

Each takes a `Section` and returns a dual number: the feature's value on the fitted curve, and then
its derivatives, which follow by the implicit function theorem.
"""

import math
from collections.abc import Callable

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.posterior.sections import Section, crossings

_STEP = 1e-5  # of a difference, as a share of the distance over which the curve changes
_LEVEL = 1e-3  # a curve that changes by less than this share of its range has reached its limit
_NODES = 4  # of Gauss's rule, in each cell of the grid
_ROUGH = 1e-7  # that rule's error in a cell that is split, as a share of the whole area
_MOST_SPLITS, _MOST_CELLS = 30, 20_000


class Absent(Exception):
    """The curve lacks the feature. The message says how, and can follow "it"."""


def value(curve: Section, x: float) -> Floats:
    return _limit(curve.reaching(x), x) if math.isinf(x) else curve.duals(np.array([x]))[:, 0]


def slope(curve: Section, x: float) -> Floats:
    line = curve.line
    step = _STEP * min(line.high - line.low, abs(x) or math.inf)
    if not line.floor < x - step < x + step < line.ceiling:
        step *= 1 if x + step < line.ceiling else -1
        return curve.duals(x + step * np.arange(3)) @ [-1.5, 2, -0.5] / step
    return curve.duals(np.array([x - step, x + step])) @ [-0.5, 0.5] / step


def x_at(curve: Section, y: float) -> Floats:
    return _crossing(curve, np.array([y]))


def ec(curve: Section, percent: float) -> Floats:
    """The input at which the curve has gone that far from its value at zero to its limit.

    For an input that can be negative, such as the logarithm of a dose, minus infinity is the zero.
    """
    if not 0 < percent < 100:
        raise Absent("goes only from 0% to 100% of the way")
    try:
        start = value(curve, -math.inf if curve.line.floor == -math.inf else curve.whole[0][0])
    except Absent:  # as for a decay that was measured from before time zero
        start = value(curve, 0.0)
    end = _limit(curve, math.inf)
    if not abs(end[0] - start[0]) > _LEVEL * np.ptp(curve.inside[1]):
        raise Absent("ends where it began")
    return _crossing(curve, start + percent / 100 * (end - start))


def peak(curve: Section) -> Floats:
    return value(curve, _summit(curve, 1)[0])


def peak_at(curve: Section) -> Floats:
    x, step = _summit(curve, 1)
    left, middle, right = curve.duals(x + step * np.arange(-1, 2)).T
    moves = step * (left - right) / (2 * (left[0] - 2 * middle[0] + right[0]))
    return np.append(x, moves[1:])


def fwhm(curve: Section) -> Floats:
    """The full width at half maximum of the highest peak or deepest dip, above any background."""
    curve = curve.without_background()
    f = curve.inside[1]
    try:
        base = _limit(curve, math.inf)
    except Absent:
        base = 0 * value(curve, curve.inside[0][0])
    is_dip = 0 < f.argmin() < len(f) - 1 and base[0] - f.min() > f.max() - base[0]
    centre = _summit(curve, -1 if is_dip else 1)[0]
    top = value(curve, centre)
    half = (top + base) / 2
    x, f = curve.whole
    place = x.searchsorted(centre)  # a narrow peak may lie within one cell
    x, f = np.insert(x, place, centre), np.insert(f, place, top[0])
    cells = np.flatnonzero(crossings(f, half[:1])[0])
    left, right = cells[x[cells] < centre], cells[x[cells + 1] > centre]
    if not (len(left) and len(right)):
        raise Absent("does not fall to half of its peak on both sides")
    return _root(curve, half, x[right[0] :][:2]) - _root(curve, half, x[left[-1] :][:2])


def area(curve: Section, a: float, b: float) -> Floats:
    if a > b:
        return -area(curve, b, a)
    curve = curve.reaching(a)
    line = curve.line
    x = line.grid(beyond=a < line.low or b > line.high)
    if math.isinf(b - a):
        x = x[(x >= curve.whole[0][0]) & (x <= curve.whole[0][-1])]
    edges = np.union1d(x[(a < x) & (x < b)], [end for end in (a, b) if math.isfinite(end)])
    if len(edges) < 2:
        return 0 * value(curve, a)
    edges = _refined(curve, edges)
    nodes, weights = _gauss(edges[:-1], edges[1:])
    duals = curve.duals(nodes.ravel()) * weights.ravel()
    sizes = np.abs(duals[0])
    for end, tail in ((a, sizes[:_NODES]), (b, sizes[-_NODES:])):
        # Towards these ends the cells go on until a finite area has nothing left in them.
        is_limit = math.isinf(end) or 0 == end == line.floor < line.low
        if is_limit and not tail.sum() <= 1e-6 * sizes.sum():
            raise Absent("has no finite area")
    return np.asarray(duals.sum(axis=1))


# By name, with the number of their arguments.
FEATURES: dict[str, tuple[Callable[..., Floats], int]] = {
    "value": (value, 1),
    "slope": (slope, 1),
    "x_at": (x_at, 1),
    "ec": (ec, 1),
    "peak": (peak, 0),
    "peak_at": (peak_at, 0),
    "fwhm": (fwhm, 0),
    "area": (area, 2),
}


def _gauss(lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """The nodes and the weights of Gauss's rule in these cells, along a new last axis."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves = (highs - lows)[..., None] / 2
    return lows[..., None] + halves * (1 + nodes), halves * weights


def _refined(curve: Section, edges: Floats) -> Floats:
    """The edges, with cells split until Gauss's rule holds in each. At a pole it never does."""
    lows, highs, size = edges[:-1], edges[1:], 0.0
    for _ in range(_MOST_SPLITS):
        cuts = lows + 0.4 * (highs - lows)  # off centre, or a pole's two sides could cancel
        nodes, weights = _gauss(np.array([lows, lows, cuts]), np.array([highs, cuts, highs]))
        terms = curve.values(nodes.ravel()).reshape(nodes.shape) * weights
        whole, left, right = terms.sum(axis=2)
        size = size or np.abs(terms[0]).sum()
        is_rough = np.abs(left + right - whole) > _ROUGH * size
        if not is_rough.any():
            return edges
        lows, cuts, highs = lows[is_rough], cuts[is_rough], highs[is_rough]
        lows, highs, edges = np.append(lows, cuts), np.append(cuts, highs), np.union1d(edges, cuts)
        if len(edges) > _MOST_CELLS:
            break
    raise Absent("has no finite area that can be found")


def _limit(curve: Section, side: float) -> Floats:
    """The limit on that `side`, taken where the curve first reaches it, before any overflow."""
    x, f = (each[:: 1 if side > 0 else -1] for each in curve.whole)
    spread, edge = np.ptp(curve.inside[1]), curve.line.high if side > 0 else curve.line.low
    distances = (x - edge) * np.sign(side)
    tail = f[np.searchsorted(distances, distances[-1] / 2) - 1 :]
    if not (distances[-1] >= 0 and np.ptp(tail) <= _LEVEL * spread):
        raise Absent("has no limit")
    is_far = np.maximum.accumulate(np.abs(f - f[-1])[::-1])[::-1] <= 1e-10 * spread
    return curve.duals(x[is_far][:1])[:, 0]


def _crossing(curve: Section, level: Floats) -> Floats:
    """The one place where it takes the `level`: within the data, or else beyond them."""
    x, f = curve.inside
    if not crossings(f, level[:1]).any():
        x, f = curve.searched
    cells = np.flatnonzero(crossings(f, level[:1])[0])
    if len(cells) > 1:
        where = " and ".join(f"{each:.3g}" for each in x[cells[:2]])
        raise Absent(f"takes that value near both {where}: choose with domain=")
    if not len(cells):
        raise Absent(f"never takes that value{curve.line.where}")
    return _root(curve, level, x[cells[0] :][:2])


def _root(curve: Section, level: Floats, cell: Floats) -> Floats:
    """Where the curve takes the `level`, a dual number or a value, between the ends of a `cell`."""
    (x,) = curve.roots(level[:1], cell[:1], cell[1:])
    if math.isnan(x):
        raise Absent("jumps past that value")
    step = 1e-3 * float(np.diff(cell)[0])
    near = np.array([x - step, x, x + step]).clip(*cell)
    before, at, after = curve.duals(near).T
    at[: len(level)] -= level
    return np.append(x, at[1:] * (near[2] - near[0]) / (before[0] - after[0]))


def _summit(curve: Section, sign: int) -> tuple[float, float]:
    """Where `sign` times the curve is greatest, and a distance that is small beside its width."""
    x, f = curve.inside
    if (sign * f).argmax() in (0, len(f) - 1):
        x, f = curve.searched
    f = sign * f
    if not f.max() - max(f[0], f[-1]) > 1e-9 * np.ptp(curve.inside[1]):
        raise Absent("has no peak")
    # The grid may catch the highest of several narrow peaks only on its flank.
    tops = 1 + np.flatnonzero((f[:-2] < f[1:-1]) & (f[1:-1] >= f[2:]))
    near = np.linspace(x[tops - 1], x[tops + 1], 65, axis=1)
    top = int(tops[np.nanargmax(sign * curve.values(near.ravel())) // near.shape[1]])
    x = x[[max(top - 2, 0), min(top + 2, len(x) - 1)]]
    step, heights = float(np.diff(x)[0]) / 200, []
    for _ in range(4):
        x = np.linspace(x[0], x[-1], 65)
        f = sign * curve.values(x)
        top = int(np.nanargmax(f[1:-1])) + 1
        heights.append(f[top])
        x = x[top - 1 : top + 2]
    if heights[-1] - heights[1] > np.ptp(curve.inside[1]) / 100:
        raise Absent("has a pole")
    return float(x[1]), step
