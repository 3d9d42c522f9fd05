"""Refits an answer's constants to the law's values, so that the judge can compare their forms.

This uses SciPy and not the solver's own fitter, so that they share no mistakes.
"""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, operate
from udsr_cli.expression.numbers import as_simple_number

RESTARTS = 6
_STEP = 1e-6


def refits(model: Formula, X: Floats, y: Floats, factors: tuple[float, float]) -> Iterator[Formula]:
    """Fits from several starts, with each free constant multiplied by a number within `factors`."""
    from scipy.optimize import least_squares

    free = np.eye(len(model.constants))[free_constants(model)]
    if not len(free):
        return
    low, high = np.log(factors)
    typical = np.median(np.abs(y)) or 1.0

    def residuals(moves: Floats, knee: float) -> Floats:
        """For one move or a stack of them. Above `knee`, values compare as their logarithms do."""
        columns = list((np.exp(moves @ free) * model.constants).T[..., None])
        values = model.fold(lambda index: X[:, index], lambda _: columns.pop(), operate)
        return np.arcsinh(np.nan_to_num(values / knee)) - np.arcsinh(y / knee)

    def jacobian(move: Floats, knee: float) -> Floats:
        steps = _STEP * np.eye(len(move))
        return (residuals(move + steps, knee) - residuals(move - steps, knee)).T / (2 * _STEP)

    rng = np.random.default_rng(0)
    tolerances = {"ftol": 1e-5, "xtol": 1e-15, "gtol": 1e-15}
    for attempt in range(2 + RESTARTS):
        # A low knee straightens exponentials and powers, and a high one suits changes of sign.
        knee = typical * (1e-3 if attempt % 2 else 1)
        start = np.zeros(len(free))
        steps = 300 if attempt else 2000  # nearly redundant constants make a long, curved valley
        if attempt >= 2:
            moves = rng.uniform(low, high, (50, len(free))) * attempt / (2 + RESTARTS)
            start = moves[np.abs(residuals(moves, knee)).sum(axis=1).argmin()]
        fit = least_squares(
            residuals, start, jacobian, (low, high), max_nfev=steps, args=(knee,), **tolerances
        )
        yield model.with_constants(model.constants * np.exp(fit.x @ free))


def free_constants(model: Formula) -> list[bool]:
    """For each constant, whether it is other than a whole or fractional exponent."""
    # A subtree folds to its value, if it is a lone constant, and its constants' answers.
    Folded = tuple[float | None, list[bool]]

    def on_operator(token: int, a: Folded, b: Folded = (None, [])) -> Folded:
        simple = as_simple_number(b[0]) if token == op.POW and b[0] is not None else None
        return None, a[1] + ([False] if simple and simple.pi_power == 0 else b[1])

    return model.fold(lambda _: (None, []), lambda value: (value, [True]), on_operator)[1]
