"""Whether a fit leaves only rounding, so that the search may end, and how large rounding is."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import EXACT_ERROR, SPARE_ROWS

# A series gains digits with every term. To count as exact a formula must explain more than that.
_DIGITS_PER_CONSTANT = 1.5
_DIGITS_PER_NODE = 0.5
_ALL_DIGITS = 2e-13  # an error this small is enough for any formula
# With more, a rational function can match a smooth law to the last digit.
_MOST_UNROUNDED_CONSTANTS = 6


def is_exact(model: Curve, size: int, error: float, y: Floats, f: Floats, tolerance: float) -> bool:
    """Whether a model of `size` nodes, whose predictions `f` have that error, is the law."""
    digits = _DIGITS_PER_CONSTANT * model.count + _DIGITS_PER_NODE * size
    if tolerance > EXACT_ERROR or error > min(tolerance, max(10**-digits, _ALL_DIGITS)):
        return False
    # Any curve can pass through as many values as it has constants, however often they repeat.
    if model.formula.variables and len(np.unique(y)) < model.fitted + SPARE_ROWS:
        return False
    if sum(float(f"{value:.8g}") != value for value in model.values) > _MOST_UNROUNDED_CONSTANTS:
        return False
    # Where the target spans decades, its large values alone can make the error small.
    slack = max(1000 * tolerance, 1e-8) * np.abs(y)
    return bool(np.mean((np.abs(y - f) <= slack) | (y == 0)) >= 0.6)


def rounding_steps(y: Floats) -> Floats:
    """What a fit may be off by because the table was saved with few digits, for each row.

    Fewer than six digits are taken for measurements, or for whole numbers, which are not rounded.
    """
    if np.array_equal(y, np.round(y)):
        return np.zeros_like(y)
    decades = 10.0 ** np.floor(np.log10(np.maximum(np.abs(y), 1e-290)))
    steps = np.zeros_like(y)
    # Tables are saved with a number of significant digits, or with a number of decimals.
    for leading in (decades, np.full_like(y, decades.max())):
        for digits in range(1, 14):
            step = leading * 10.0 ** (1 - digits)
            if np.allclose(y / step, np.round(y / step), rtol=2e-15, atol=0):
                if digits >= 6:
                    steps = np.maximum(steps, step)
                break
    return steps
