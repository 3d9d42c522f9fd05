"""Stepwise regression on all the sums of a nest at once, in its linearisation."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import rooted_least_squares, unit_rows
from udsr_cli.proposers.peeling.fitting import Fitted
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.sample import NODE_PRICE, Terms

_ROUNDS = 8
_PLAINEST = 300  # of the listed terms, for any sum but the newest
_WORTH = 0.05
_DEPENDENT = 1e-12


class Leap(NamedTuple):
    terms: int  # how many are added before any is dropped
    thrift: float = 1.0  # how much more than their price the plainer terms are preferred
    held: bool = False  # whether the newest sum stays as it is


# Terms are so alike that the first picks are wrong, and the right ones show only together. But
# where the residuals have heavy tails, the weights hold for only a term or two more.
_LEAPS = (Leap(16), Leap(30, thrift=30), Leap(16, held=True), Leap(2))


def grown(fit: Fitted, bar: float) -> Generator[int, None, Fitted]:
    """Add and drop terms while that pays. Only a merit below `bar` is worth every kind of leap."""
    fit = _pruned(fit.improved(3))
    for _ in range(_ROUNDS):
        before = fit.score
        for leap in _LEAPS[: None if fit.merit < bar else 1]:
            if fit.exact or fit.score < before - _WORTH:
                break
            if not leap.held or len(fit.nest.links) > 1:
                fit = min(fit, _pruned(leapt(fit, leap).improved(3)), key=lambda f: f.score)
                yield 500
        if not fit.score < before - _WORTH:
            break
    return fit


def _pruned(fit: Fitted) -> Fitted:
    if fit.misfit == np.inf:
        return fit
    nest = _eliminated(fit, fit.nest, fit.columns, fit.weights * fit.residuals, fit.free)
    if len(nest.homes) == len(fit.terms):
        return fit
    after = Fitted(nest, fit.sample).improved(2)
    return _pruned(after) if after.score < fit.score else fit


class _Pool:
    """Terms that might be added. Each is a listed term times a site, and is never formed."""

    def __init__(self, fit: Fitted, held: bool) -> None:
        nest, sample, newest = fit.nest, fit.sample, len(fit.nest.links) - 1
        # A site is a sum, a call and powers.
        none, near = np.zeros(sample.width), np.flatnonzero(nest.homes != (newest if held else -1))
        outer = [(j, 0, none) for j in range(newest)]
        blocks = [
            (sample.terms, [(newest, 0, none)] * (not held)),
            (sample.terms.head(_PLAINEST), outer and [*outer, (nest.parent(newest), newest, none)]),
            (sample.moves, [(nest.homes[i], nest.calls[i], nest.powers[i]) for i in near]),
        ]
        self._blocks: list[tuple[Terms, Floats]] = []
        self.sites, costs = [], []
        for terms, sites in blocks:
            if sites:
                homes, calls, powers = map(np.array, zip(*sites, strict=True))
                values = fit.slopes[homes] * fit.calls[calls] * sample.evaluate(powers)
                self._blocks.append((terms, unit_rows(values * fit.weights)[0]))
                self.sites += [(site, terms) for site in sites]
                costs += [
                    sample.cost(terms.powers + p, k) if k or p.any() else terms.costs
                    for _, k, p in sites
                ]
        self.costs, self._starts = np.concatenate(costs), np.cumsum([0, *map(len, costs)])
        self.squares = np.concatenate([(s**2 @ t.squares.T).ravel() for t, s in self._blocks])

    def products(self, vectors: Floats) -> Floats:
        """Vectors × terms."""
        shape = -1, vectors.shape[1]
        blocks = ((vectors[:, None] * s).reshape(shape) @ t.units.T for t, s in self._blocks)
        return np.hstack([block.reshape(len(vectors), -1) for block in blocks])

    def __getitem__(self, index: int) -> tuple[int, int, Floats]:
        site = int(np.searchsorted(self._starts, index, "right")) - 1
        (home, call, powers), terms = self.sites[site]
        return home, call, powers + terms.powers[index - self._starts[site]]


def leapt(fit: Fitted, leap: Leap) -> Fitted:
    """Forward selection, of listed terms or neighbours of the nest's own, and then elimination."""
    if fit.misfit == np.inf or (leap.held and len(fit.nest.links) == 1):
        return fit
    nest, pool, newest = fit.nest, _Pool(fit, leap.held), len(fit.nest.links) - 1
    free = (fit.free | (nest.calls == newest)) & (nest.homes != newest) if leap.held else fit.free
    target = fit.weights * fit.residuals
    if leap.thrift > 1:  # the dearer terms go first, as they hide those that should replace them
        costs = fit.sample.cost(nest.powers)
        gone = free & (costs > np.median(costs)) & (nest.calls == 0)
        target += nest.coefficients[gone] @ fit.columns[gone]
        nest, free = nest.with_coefficients(nest.coefficients * ~gone), free & ~gone
    axes = np.linalg.qr(unit_rows(fit.columns[free])[0].T)[0].T
    residuals = target - target @ axes.T @ axes
    along, *inside = pool.products(np.vstack([residuals, axes]))
    left, least = pool.squares - np.square(inside).sum(axis=0), _DEPENDENT * pool.squares + 1e-280
    prices, columns = np.exp(2 * leap.thrift * NODE_PRICE * pool.costs), [fit.columns]
    for _ in range(min(leap.terms, len(residuals) // 4 - len(axes))):
        shares = along * along / (left * (residuals @ residuals))
        best = int(np.where(left > least, np.maximum(1 - shares, 1e-8) * prices, np.inf).argmin())
        home, call, powers = pool[best]
        column = fit.weights * fit.slopes[home] * fit.calls[call] * fit.sample.evaluate(powers)
        axis = column - column @ axes.T @ axes
        axis -= axis @ axes.T @ axes
        if not _DEPENDENT * (column @ column) < axis @ axis < np.inf:
            left[best] = 0
            continue
        axis /= np.sqrt(axis @ axis)
        nest, axes = nest.plus(home, powers, 0.0, call), np.vstack([axes, axis])
        columns.append(column)
        overlaps, step = pool.products(axis[None])[0], axis @ residuals
        left, along, residuals = (
            left - overlaps**2,
            along - step * overlaps,
            residuals - step * axis,
        )
    if leap.terms > 2 or len(nest.homes) > fit.sample.most_terms:
        free = np.append(free, np.ones(len(columns) - 1, bool))
        nest = _eliminated(fit, nest, np.vstack(columns), target, free, leap.thrift)
    return Fitted(nest, fit.sample)


def _eliminated(
    fit: Fitted, nest: Nest, columns: Floats, target: Floats, free: np.ndarray, thrift: float = 1.0
) -> Nest:
    """Backward elimination, to the best score. `nest` is the fit's, with any new terms after."""
    step, root, squares = rooted_least_squares(columns[free], target)
    squares += np.square(fit.weights * fit.sample.floor).sum()
    c, prices = (
        nest.coefficients[free] + step,
        NODE_PRICE * fit.sample.cost(nest.powers, nest.calls)[free],
    )
    kept = np.ones(len(c), bool)
    lowest, best = np.inf, (c, kept.copy())
    for size in range(len(c), 0, -1):
        score = np.log(squares) / 2 + prices @ kept
        if score < lowest and size <= fit.sample.most_terms:
            lowest, best = score, (c, kept.copy())
        elif score > lowest + 2:
            break
        variances = np.einsum("ij,ij->i", root, root)
        losses = c * c / variances
        i = np.where(kept, np.log1p(losses / squares) / 2 - thrift * prices, np.inf).argmin()
        along = root @ root[i] / variances[i]
        c, root = c - along * c[i], root - along[:, None] * root[i]
        kept[i], squares = False, squares + losses[i]
    coefficients, stays = nest.coefficients.copy(), nest.coefficients != 0
    coefficients[free], stays[free] = best
    fewer = nest.with_coefficients(coefficients).only(stays)
    return fewer if len(fewer.homes) else fit.nest
