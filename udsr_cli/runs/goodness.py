"""Goodness of fit: RMS, R² and AICc. They stay finite, as JSON needs."""

import math
import sys

import numpy as np

from udsr_cli.expression.formula import Floats


def rms(values: Floats) -> float:
    largest = float(np.abs(values).max())
    if not 0 < largest < math.inf:
        return min(largest, sys.float_info.max)
    scaled = values / largest
    return largest * math.sqrt(scaled @ scaled / len(scaled))


def r2(y: Floats, prediction: Floats) -> float:
    """As scikit-learn's: a constant target scores 1 if it is met, else 0."""
    if y.min() == y.max():
        return float(np.allclose(prediction, y, rtol=1e-12, atol=0))
    # JSON has no infinity.
    return 1 - min(rms(y - prediction) / rms(y - y.mean()), 1e150) ** 2


def aicc(deviance: float, fitted: int, rows: int) -> float | None:
    """Akaike's criterion for small samples. `fitted` counts the noise's parameters too."""
    if rows <= fitted + 1 or not math.isfinite(deviance):
        return None
    return deviance + 2 * fitted * rows / (rows - fitted - 1)
