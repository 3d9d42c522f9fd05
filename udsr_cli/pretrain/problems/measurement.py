"""What stands between a law and its table: few rows, noise, and a fit that has been taken off."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats

FEW_ROWS = 12, 60
RESIDUAL_SHARE = 0.15
_FEW_SHARE, _FULL_SHARE = 0.45, 0.4


class NoiseOdds(NamedTuple):
    noisy: float  # the share of the tables
    proportional: float  # and of those
    decades: tuple[float, float]  # of its size, relative to the target's


_MEASURED = NoiseOdds(0.55, 0.5, (-2.7, -1.0))


def draw_row_count(n_inputs: int, most: int, rng: np.random.Generator) -> int:
    """At least four rows an input, or nothing could be told from them."""
    low, high = min(max(FEW_ROWS[0], 4 * n_inputs), most), min(FEW_ROWS[1], most)
    kind = rng.random()
    if kind < _FEW_SHARE:
        return int(rng.integers(low, high + 1))
    return most if kind < _FEW_SHARE + _FULL_SHARE else int(rng.integers(high, most + 1))


def noisy(y: Floats, rng: np.random.Generator, odds: NoiseOdds = _MEASURED) -> Floats:
    """Or now and then `y` itself."""
    if rng.random() >= odds.noisy:
        return y
    scale = np.abs(y) if rng.random() < odds.proportional else y.std()
    return y + 10 ** rng.uniform(*odds.decades) * scale * rng.normal(size=len(y))


def residual(X: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    """What is left where the term `y` is missing from a fit of an intercept and other terms.

    Their coefficients take up what they can of it. Those terms are random power products here,
    and one that would explain nearly all of `y` is left out: then nothing would be missing.
    """
    left = y - y.mean()
    least, basis = 0.02 * (left @ left), np.empty((0, len(y)))
    powers = rng.choice([0, 0, 0, 1, 1, 1, 2, -1], (rng.integers(1, 4), 1, X.shape[1]))
    powers = np.where(X.min(axis=0) > 0, powers, np.abs(powers))
    for term in (X**powers).prod(axis=2):
        size = np.linalg.norm(term)
        term = term - term.mean()
        term -= basis @ term @ basis
        if (length := np.linalg.norm(term)) > 1e-6 * size:
            term /= length
            rest = left - (left @ term) * term
            if rest @ rest > least:
                left, basis = rest, np.vstack([basis, term])
    return left
