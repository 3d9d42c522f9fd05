"""The problems of `generator=hard`: nested laws and residuals, on few rows and with noise."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.pretrain.problems.pieces import Drawn
from udsr_cli.pretrain.problems.writer import LawOdds, draw_law

# The odds of 1 to 10 inputs. With few, they are used several times.
INPUT_ODDS = np.array([20, 26, 22, 14, 8, 4, 2.5, 1.5, 1, 1])

_NESTED = LawOdds(
    intricacy={2: 38, 3: 38, 4: 19, 5: 5},
    top_sum=0.45,
    function=0.66,
    plain_factor=0.6,
    sharing=0.1,
)
# What a good fit lacks is short, and often in a few of the inputs only.
_MISSING = LawOdds(intricacy={0: 12, 1: 53, 2: 30, 3: 5}, top_sum=0.05, function=0.7, spare=0.4)
_RESIDUAL_SHARE = 0.15
# The shares of the tables that have few rows, and that have the most. The rest lie between.
_FEW_SHARE, _FULL_SHARE = 0.45, 0.4
_FEW_ROWS = 12, 60


class NoiseOdds(NamedTuple):
    noisy: float  # the share of the tables
    proportional: float  # and of those
    decades: tuple[float, float]  # of its size, relative to the target's


MEASURED = NoiseOdds(0.55, 0.5, (-2.7, -1.0))


def draw_hard(d: int, points: int, rng: np.random.Generator) -> Drawn:
    """A formula that the closed forms miss, inputs, and its values or what a fit leaves of them."""
    if rng.random() < _RESIDUAL_SHARE:
        formula, X, y = draw_law(d, points, rng, _MISSING)
        return formula, X, noisy(residual(X, y, rng), rng)
    formula, X, y = draw_law(d, points, rng, _NESTED)
    return formula, X, noisy(y, rng)


def draw_row_count(n_inputs: int, most: int, rng: np.random.Generator) -> int:
    """At least four rows an input, or nothing could be told from them."""
    low, high = min(max(_FEW_ROWS[0], 4 * n_inputs), most), min(_FEW_ROWS[1], most)
    kind = rng.random()
    if kind < _FEW_SHARE:
        return int(rng.integers(low, high + 1))
    return most if kind < _FEW_SHARE + _FULL_SHARE else int(rng.integers(high, most + 1))


def noisy(y: Floats, rng: np.random.Generator, odds: NoiseOdds = MEASURED) -> Floats:
    """`y` with noise by these odds, which may add none."""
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
    least = 0.02 * (left @ left)
    basis = np.empty((0, len(y)))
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
