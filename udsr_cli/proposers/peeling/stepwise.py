"""Stepwise regression on all the sums of a nest at once, in its linearisation."""

from collections.abc import Generator

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.fitting.sparse import Backward, ColumnPool, Forward, orthonormal
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import NODE_PRICE
from udsr_cli.proposers.peeling.nest import Nest

_ROUNDS = 8
_PLAINEST = 300  # of the listed terms, for any sum but the newest
_WORTH = 0.05  # the least gain in score that counts
# Each try says how many terms are added, and whether the newest sum is held as it is. Terms are so
# alike that the first picks are wrong, and the right ones show only together. Free to move, a
# denominator shrinks to make up for what its numerator lacks. And where the residuals have heavy
# tails, the weights hold for only a term or two more.
_TRIES = ((16, False), (16, True), (2, False))


def grown(fit: NestFit, bar: float) -> Generator[int, None, NestFit]:
    """Add and drop terms while that pays. Only a merit below `bar` is worth every kind of try."""
    fit = _pruned(fit.improved(3))
    for _ in range(_ROUNDS):
        before = fit.score
        for count, held in _TRIES if fit.merit < bar else _TRIES[:1]:
            if fit.exact or fit.score < before - _WORTH:
                break
            if not held or len(fit.nest.links) > 1:
                longer = _extended(fit, count, held).improved(3)
                fit = min(fit, _pruned(longer), key=lambda each: each.score)
                yield 500
        if not fit.score < before - _WORTH:
            break
    return fit


def _pruned(fit: NestFit) -> NestFit:
    """Eliminate terms in the linearisation and fit again, for as long as that gains."""
    if fit.nll == np.inf:
        return fit
    nest = _eliminated(fit, fit.nest, fit.columns, fit.free)
    if len(nest.homes) == len(fit.terms):
        return fit
    after = NestFit(nest, fit.library).improved(2)
    return _pruned(after) if after.score < fit.score else fit


class _NewTerms:
    """Terms that might be added: listed terms times sites. A site is a sum, a call and powers."""

    def __init__(self, fit: NestFit, held: bool) -> None:
        nest, library, newest = fit.nest, fit.library, len(fit.nest.links) - 1
        one = np.zeros(library.width)
        outer = [(j, 0, one) for j in range(newest)]
        if newest:
            outer.append((nest.parent(newest), newest, one))
        own = zip(nest.homes, nest.calls, nest.powers, strict=True)
        # A product of factors may multiply any sum.
        factors = nest.powers * (np.arange(library.width) >= library.n_standard)
        places = np.unique(np.column_stack([nest.homes, factors])[factors.any(axis=1)], axis=0)
        outer += [(int(place[0]), 0, place[1:]) for place in places]
        groups = [
            (library.terms, [] if held else [(newest, 0, one)]),
            (library.terms.head(_PLAINEST), outer),
            (library.moves, [site for site in own if not held or site[0] != newest]),
        ]
        blocks = [
            (unit_rows(fit.columns_of(*map(np.array, zip(*sites, strict=True))))[0], terms.units)
            for terms, sites in groups
            if sites
        ]
        self.candidates = ColumnPool(*blocks)
        self._sites = [(site, terms) for terms, sites in groups for site in sites]
        costs = [
            library.cost(terms.powers + powers, call) if call or powers.any() else terms.costs
            for (_, call, powers), terms in self._sites
        ]
        self.costs, self._starts = np.concatenate(costs), np.cumsum([0, *map(len, costs)])

    def __getitem__(self, index: int) -> tuple[int, int, Floats]:
        """A candidate's sum, call and powers."""
        site = int(np.searchsorted(self._starts, index, "right")) - 1
        (home, call, powers), terms = self._sites[site]
        return home, call, powers + terms.powers[index - self._starts[site]]


def _extended(fit: NestFit, count: int, held: bool) -> NestFit:
    """Forward selection, of listed terms or neighbours of the nest's own, and then elimination."""
    if fit.nll == np.inf:
        return fit
    nest, pool, newest = fit.nest, _NewTerms(fit, held), len(fit.nest.links) - 1
    free = (fit.free | (nest.calls == newest)) & (nest.homes != newest) if held else fit.free
    axes, columns = orthonormal(unit_rows(fit.columns[free])[0][None]), [fit.columns]
    forward = Forward(pool.candidates, fit.weights * fit.residuals, axes)
    prices = np.exp(2 * NODE_PRICE * pool.costs)
    for _ in range(min(count, len(fit.weights) // 4 - free.sum())):
        shares = forward.gains()[0] / forward.squares
        best = int(np.where(shares > 0, np.maximum(1 - shares, 1e-8) * prices, np.inf).argmin())
        home, call, powers = pool[best]
        column = fit.columns_of(home, call, powers)
        if not (shares[best] > 0 and 0 < column @ column < np.inf):
            break
        forward.add(column[None])
        columns.append(column)
        nest = nest.plus(home, powers, 0.0, call)
    if count <= 2 and len(nest.homes) <= fit.library.most_terms:
        return NestFit(nest, fit.library)
    free = np.append(free, np.ones(len(columns) - 1, bool))
    return NestFit(_eliminated(fit, nest, np.vstack(columns), free), fit.library)


def _eliminated(fit: NestFit, nest: Nest, columns: Floats, free: np.ndarray) -> Nest:
    """Backward elimination, to the best score. `nest` is the fit's, with any new terms after."""
    library, backward = fit.library, Backward(columns[free], fit.weights * fit.residuals)
    backward.coefficients += nest.coefficients[free]  # the regression gave a step from them
    backward.squares += np.square(fit.weights * library.floor).sum()
    prices = NODE_PRICE * library.cost(nest.powers, nest.calls)[free]
    lowest, kept, values = np.inf, backward.kept, backward.coefficients
    for score in backward.eliminate(lambda squares, _: np.log(squares) / 2, prices):
        if score < lowest and len(backward.kept) <= library.most_terms:
            lowest, kept, values = score, backward.kept, backward.coefficients
        elif score > lowest + 2:
            break
    coefficients = np.where(free, 0.0, nest.coefficients)
    coefficients[np.flatnonzero(free)[kept]] = values
    fewer = nest.with_coefficients(coefficients).only(coefficients != 0)
    return fewer if len(fewer.homes) else fit.nest
