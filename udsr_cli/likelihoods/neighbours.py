"""Tests on rows that lie close together: serial correlation, and the noise without a model."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from udsr_cli.expression.formula import Floats

_MOST_INPUTS = 6
_DEVIATIONS = 3.5


class Correlation(NamedTuple):
    """The correlation of neighbours' residuals, in the order of the rows where it is greatest."""

    coefficient: float = 0.0  # about the share of the residuals' variance that is a pattern
    z: float = 0.0  # in standard errors, if all the residuals have one distribution
    robust_z: float = 0.0  # likewise, whatever the variance of each row


class Neighbours:
    """Orders of the rows in which each is near the next: along each input, and along all."""

    def __init__(self, X: Floats, groups: np.ndarray) -> None:
        """`X` is rows × inputs. One further order keeps each of the `groups` together."""
        curve = _z_order(X)
        orders = [np.argsort(x, kind="stable") for x in (*X.T, curve)]
        orders.append(np.lexsort((curve, groups)))
        self._orders = np.array(list({order.tobytes(): order for order in orders}.values()))

    def __len__(self) -> int:
        return len(self._orders)

    def plain_correlation(self, residuals: Floats) -> float:
        """The residuals' lag-one autocorrelation, in the order where it is greatest."""
        return float(self._products(residuals).sum(axis=1).max())

    def correlation(self, residuals: Floats) -> Correlation:
        """As `plain_correlation`, without the likest pair: outliers may be neighbours by chance."""
        if len(residuals) < 3:
            return Correlation()
        products = self._products(residuals)
        products[np.arange(len(products)), products.argmax(axis=1)] = 0
        best = products[products.sum(axis=1).argmax()]
        total = float(best.sum())
        return Correlation(total, total * math.sqrt(len(residuals)), robust_z_score(best))

    def _products(self, residuals: Floats) -> Floats:
        """Orders × pairs of neighbours: what each pair adds to the autocorrelation."""
        centred = residuals - residuals.mean()
        length = np.linalg.norm(centred)
        if not 0 < length < math.inf:
            return np.zeros((len(self), 1))
        ordered = (centred / length)[self._orders]
        return ordered[:, 1:] * ordered[:, :-1]

    def most_noise(self, y: Floats, weights: Floats) -> float:
        """An upper confidence limit on the variance of the weighted noise in `y`, with no model.

        It comes from second differences, which a smooth signal hardly enters.
        """
        if len(y) < 3:
            return math.inf
        # Wilson and Hilferty's lower quantile of χ². Differences overlap, so half of them count.
        spread = 4 / (9 * len(y))
        quantile = max(1 - spread - _DEVIATIONS * math.sqrt(spread), 1e-3) ** 3
        values, variances = y[self._orders], weights[self._orders] ** -2.0
        triples = (sliding_window_view(each, 3, axis=1) for each in (values, variances))
        squares = squared_differences(np.arange(3.0), *triples).sum(axis=1)
        # An outlier at an end has only one neighbour to differ from.
        end_steps = values[:, [0, -1]] - values[:, [1, -2]]
        squares += (end_steps**2 / variances[:, [0, -1]]).sum(axis=1)
        return float(squares.min()) / len(y) / min(quantile, 0.5)


def squared_differences(places: Floats, values: Floats, variances: Floats | float) -> Floats:
    """The divided differences along the last axis, squared. Noise of these variances gives 1."""
    gaps = places[..., :, None] - places[..., None, :] + np.eye(places.shape[-1])
    weights = 1 / gaps.prod(axis=-1)
    weights /= np.linalg.norm(weights, axis=-1, keepdims=True)
    differences = (weights * values).sum(axis=-1)
    return np.asarray(differences**2 / ((weights**2 * variances).sum(axis=-1) + 1e-300))


def robust_z_score(terms: Floats) -> float:
    """The self-normalised sum: about standard normal if each term has mean 0, whatever its size.

    With products of neighbours' residuals for terms, it tests for serial correlation.
    """
    return float(terms.sum()) / (math.sqrt(terms @ terms) or 1.0)


def is_significant(z: float) -> bool:
    return z > _DEVIATIONS


def leading_inputs(X: Floats, y: Floats) -> Floats:
    """The columns of `X` along which `y` is smoothest: those in which to look for a pattern."""
    return X if X.shape[1] <= _MOST_INPUTS else X[:, by_smoothness(X, y)[:_MOST_INPUTS]]


def by_smoothness(X: Floats, y: Floats) -> list[int]:
    """The inputs, first those along which the rank of `y` differs least between neighbours."""
    ranks = quantiles(y)
    roughness = [np.square(np.diff(ranks[np.argsort(x, kind="stable")])).sum() for x in X.T]
    return sorted(range(X.shape[1]), key=roughness.__getitem__)


def quantiles(values: Floats) -> Floats:
    """Each value's rank as a share, from 0 to just under 1. Equal values share a rank."""
    order, shares = np.argsort(values), np.empty(len(values))
    shares[order] = np.searchsorted(values[order], values[order]) / len(values)
    return shares


def signed_ranks(residuals: Floats) -> Floats:
    """The ranks of the residuals' sizes, with their signs, so that no few rows decide a test."""
    return np.sign(residuals) * quantiles(np.abs(residuals))


def _z_order(X: Floats) -> np.ndarray:
    """Each row's place on Morton's space-filling curve through the inputs' quantiles."""
    bits = min(60 // X.shape[1], math.ceil(math.log2(len(X)) / X.shape[1]) + 1)
    cells = [(quantiles(x) * 2**bits).astype(np.int64) for x in X.T]
    places = np.zeros(len(X), np.int64)
    for bit in reversed(range(bits)):
        for cell in cells:
            places = 2 * places + ((cell >> bit) & 1)
    return places
