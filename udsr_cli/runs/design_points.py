"""The candidate points among which `udsr suggest` chooses."""

import numpy as np

from udsr_cli.expression.formula import Floats


def space_filling(count: int, dimensions: int) -> Floats:
    """Points that fill the unit cube evenly, and its faces too."""
    from scipy.stats import qmc

    shares = qmc.Halton(dimensions, seed=0).random(count)
    shares[::2] = (1.5 * shares[::2] - 0.25).clip(0, 1)
    return np.asarray(shares)


def rounded_points(box: Floats, shares: Floats) -> Floats:
    """The points that lie these `shares` of the way through the box, rounded to a few digits."""
    low, high = box.T
    # An input that spans decades is seldom measured in even steps.
    is_wide = (low > 0) & (high > 100 * low)
    with np.errstate(all="ignore"):
        X = np.where(is_wide, low * (high / low) ** shares, low + (high - low) * shares)
    step = 10 ** np.floor(np.log10(np.where(is_wide, X, high - low) / 200 + 1e-300))
    X = np.array([[float(f"{x:.12g}") for x in row] for row in np.round(X / step) * step])
    return np.asarray(np.where(high > low, X, low).clip(low, high))
