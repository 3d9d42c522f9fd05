"""Problems that the closed forms miss, as they are measured. Both networks learn from them."""

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.pretrain.problems.measurement import RESIDUAL_SHARE, noisy, residual
from udsr_cli.pretrain.problems.writer import Habits, draw_law

# The odds of 1 to 10 inputs. With few, they are used several times.
INPUT_ODDS = np.array([20, 26, 22, 14, 8, 4, 2.5, 1.5, 1, 1])

_NESTED = Habits(
    intricacy={2: 38, 3: 38, 4: 19, 5: 5},
    top_sum=0.45,
    function=0.66,
    plain_factor=0.6,
    sharing=0.1,
)
# What a good fit lacks is short, and often in a few of the inputs only.
_MISSING = Habits(intricacy={0: 12, 1: 53, 2: 30, 3: 5}, top_sum=0.05, function=0.7, spare=0.4)


def draw_hard(d: int, points: int, rng: np.random.Generator) -> tuple[Formula, Floats, Floats]:
    """A formula in at most `d` inputs, the inputs, and its values or what a fit leaves of them."""
    if rng.random() < RESIDUAL_SHARE:
        formula, X, y = draw_law(d, points, rng, _MISSING)
        return formula, X, noisy(residual(X, y, rng), rng)
    formula, X, y = draw_law(d, points, rng, _NESTED)
    return formula, X, noisy(y, rng)
