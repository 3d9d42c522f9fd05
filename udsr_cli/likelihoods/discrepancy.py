"""Model discrepancy: a small, smooth pattern that a formula may leave beside the white noise.

Few formulas are exact. Under white noise alone, a pattern of one part in 10,000 would buy a hundred
nodes if enough rows traced it. So the residuals may hold a Gaussian process, in which a pattern is
a few features however many rows there are. Its amplitude has a ceiling, so that it cannot take the
signal, and a floor, below which a closer fit gains nothing.

The process has independent, equal coefficients on the first orthonormal polynomials of the inputs,
so that its likelihood needs only one projection.
"""

import math
from itertools import combinations_with_replacement, count
from typing import NamedTuple

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression.formula import Floats

_FEWEST_FEATURES = 12
_MOST_FEATURES = 64


class Discrepancy(NamedTuple):
    nats: float  # what it adds to the negative log-likelihood of white noise
    inflation: float  # the factor by which it widens the parameters' standard errors


NONE = Discrepancy(0.0, 1.0)


def smooth_basis(X: Floats) -> Floats:
    """Orthonormal polynomials on the rows of `X`, by rising degree: features × rows.

    Each is an input times an earlier one, less its projection on all those (Arnoldi's method).
    """
    inputs = [_evenly_spread(x) for x in X.T if x.min() < x.max()]
    basis = np.empty((min(_MOST_FEATURES, max(len(X) // 2, 1)), len(X)))
    basis[0] = len(X) ** -0.5
    places: dict[tuple[int, ...], int] = {(): 0}
    for degree in count(1):
        known = len(places)
        for monomial in combinations_with_replacement(range(len(inputs)), degree):
            if len(places) < len(basis) and monomial[1:] in places:
                earlier = basis[: len(places)]
                feature = inputs[monomial[0]] * basis[places[monomial[1:]]]
                feature -= earlier @ feature @ earlier
                length = np.linalg.norm(feature)
                if length > 1e-4:  # or else the inputs take too few values for this degree
                    basis[len(places)] = feature / length
                    places[monomial] = len(places)
        if len(places) == known:
            break
    return basis[: len(places)]


def discrepancy(
    basis: Floats, residuals: Floats, fitted: int, ceiling: float, least_noise: float = 0.0
) -> Discrepancy:
    """The likeliest process, or `NONE` if white noise is likelier.

    `residuals`, the `ceiling` on the amplitude and `least_noise`, the least white part, are all in
    units of the residuals' own deviation. `fitted` counts the formula's parameters.
    """
    rows, first = len(residuals), max(_FEWEST_FEATURES, 2 * fitted)
    if len(basis) < first:
        return NONE
    features = np.arange(first, len(basis) + 1)
    smooth = np.square(basis @ residuals).cumsum()[first - 1 :]
    # White noise has its own share of the smooth features, which the ceiling does not count.
    rough = np.maximum(rows - fitted - smooth, 0)
    smooth = np.minimum(smooth, rows * ceiling**2 + features * rough / (rows - features))
    white = np.maximum((rows - fitted - smooth) / (rows - features), least_noise**2 + 1e-300)
    variances = np.maximum(smooth / (features - fitted), white)
    nats = ((rows - features) * np.log(white) + features * np.log(variances)) / 2
    best = int(nats.argmin())
    total = float(nats[best]) + tuning.DISCREPANCY_NATS
    return Discrepancy(total, math.sqrt(variances[best])) if total < 0 else NONE


def inflation(basis: Floats, residuals: Floats, fitted: int) -> float:
    """The factor by which a smooth pattern of any size widens the parameters' standard errors.

    A parameter's effect is smooth too, so its error is the residuals' size in the first features.
    """
    first = basis[: max(_FEWEST_FEATURES, 2 * fitted)]
    degrees = max(len(first) - fitted, 1)
    return max(float(np.linalg.norm(first @ residuals)) / math.sqrt(degrees), 1.0)


def least_nats(rows: int) -> float:
    """What the smoothest process adds to white noise of its own size."""
    variance = 1 + rows / _FEWEST_FEATURES
    return _FEWEST_FEATURES / 2 * math.log(variance) + tuning.DISCREPANCY_NATS


def _evenly_spread(x: Floats) -> Floats:
    """The values scaled to run from -1 to 1, or their logarithms if those lie more evenly."""
    versions = [x, np.log(x)] if x.min() > 0 and x.max() > 10 * x.min() else [x]
    scaled = [2 * (v - v.min()) / np.ptp(v) - 1 for v in versions]
    return min(scaled, key=lambda v: abs(np.median(v)))
