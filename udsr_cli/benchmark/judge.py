"""Scores a solver's answer on rows that the solver never saw."""

from dataclasses import dataclass

import numpy as np

from udsr_cli.benchmark.protocol import Instance
from udsr_cli.benchmark.symbolic_solution import is_symbolic_solution
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.symbolic import sympy_size

MEDIAN_ERROR = 1e-9
TAIL_ERROR = 1e-6  # at the 99th percentile
REFIT_RANGE = 0.25
REFIT_SHARE = 0.2  # of the fresh rows


@dataclass(frozen=True)
class Verdict:
    """A figure is None if the answer is undefined on a test row, or if it needs a missing law."""

    size: int
    r2: float | None
    tolerance: float | None  # the smallest ω at which Acc_ω holds
    linear_r2: float | None  # of linear regression on the same rows
    law_size: int | None = None
    recovered: bool = False
    symbolic: bool = False  # SRBench's symbolic solution
    miss: str | None = None  # why the law does not count as recovered


def judge(model: Formula, instance: Instance, symbolic_seconds: float = 10.0) -> Verdict:
    """`symbolic_seconds` limits SymPy's CPU time, after which SRBench's rule counts as failed."""
    with np.errstate(all="ignore"):
        prediction = instance.y_offset + instance.y_scale * model.evaluate(instance.X_test)
        r2, size = _r2(instance.y_test, prediction), sympy_size(model)
        figures = size, r2, _tolerance(instance.y_test, prediction), _linear_r2(instance)
        law = instance.law
        if law is None:
            return Verdict(*figures)
        miss = why_not_recovered(model, instance)
        symbolic = (
            r2 is not None
            and r2 > 0.5
            and is_symbolic_solution(model, law, instance.X_fresh, symbolic_seconds)
        )
    return Verdict(*figures, sympy_size(law), miss is None, symbolic, miss)


def why_not_recovered(model: Formula, instance: Instance) -> str | None:
    """None if `model` is the law: equal to it on fresh rows, and not much longer."""
    law = instance.law
    assert law is not None
    size, allowed = sympy_size(model), int(1.5 * sympy_size(law) + 6)
    X_refit, X = np.split(instance.X_fresh, [int(REFIT_SHARE * len(instance.X_fresh))])
    y = law.evaluate(X)

    def disagreement(candidate: Formula) -> str | None:
        errors = _undefined_as_infinite(np.abs(candidate.evaluate(X) - y) / _error_scale(y))
        median, tail = np.quantile(errors, [0.5, 0.99], method="higher")
        if not median < MEDIAN_ERROR:
            return f"median error {median:.0e}"
        return None if tail < TAIL_ERROR else f"99th-percentile error {tail:.0e}"

    with np.errstate(all="ignore"):
        miss = disagreement(model)
        if miss and instance.noisy and size <= allowed:
            miss = disagreement(_refitted(model, X_refit, law.evaluate(X_refit)))
    return miss or (f"size {size}, over {allowed}" if size > allowed else None)


def _error_scale(y: Floats) -> Floats:
    return np.abs(y) + 1e-3 * np.median(np.abs(y)) + np.finfo(float).tiny


def _undefined_as_infinite(errors: Floats) -> Floats:
    return np.where(np.isnan(errors), np.inf, errors)


def _refitted(model: Formula, X: Floats, y: Floats) -> Formula:
    """Noise blurs constants, so each may move a little, but too little for a term to vanish.

    This uses SciPy and not the solver's own fitter, so that they share no mistakes.
    """
    from scipy.optimize import least_squares

    free = np.array(_free_constants(model), dtype=bool)
    if not free.any():
        return model
    scale = _error_scale(y)

    def moved(factors: Floats) -> Formula:
        constants = np.array(model.constants)
        constants[free] *= factors
        return model.with_constants(constants)

    def residuals(factors: Floats) -> Floats:
        return np.clip(_undefined_as_infinite((moved(factors).evaluate(X) - y) / scale), -1e6, 1e6)

    fit = least_squares(
        residuals,
        np.ones(free.sum()),
        jac="3-point",
        bounds=(1 - REFIT_RANGE, 1 + REFIT_RANGE),
        xtol=1e-15,
        gtol=None,
        max_nfev=100,
    )
    return moved(fit.x)


def _free_constants(model: Formula) -> list[bool]:
    """For each constant, whether it is other than a whole or fractional exponent."""
    # A subtree folds to its value, if it is a lone constant, and its constants' answers.
    Folded = tuple[float | None, list[bool]]

    def on_operator(token: int, a: Folded, b: Folded = (None, [])) -> Folded:
        simple = as_simple_number(b[0]) if token == op.POW and b[0] is not None else None
        return None, a[1] + ([False] if simple and simple.pi_power == 0 else b[1])

    return model.fold(lambda _: (None, []), lambda value: (value, [True]), on_operator)[1]


def _r2(y: Floats, prediction: Floats) -> float | None:
    value = 1 - np.sum((y - prediction) ** 2) / np.sum((y - y.mean()) ** 2)
    return float(value) if np.isfinite(value) else None


def _tolerance(y: Floats, prediction: Floats) -> float | None:
    """The largest relative error, once the worst 5% are set aside as the TPSR paper does."""
    errors = np.where(prediction == y, 0, _undefined_as_infinite(np.abs((prediction - y) / y)))
    value = np.quantile(errors, 0.95, method="inverted_cdf")
    return float(value) if np.isfinite(value) else None


def _linear_r2(instance: Instance) -> float | None:
    centre, spread = instance.X.mean(axis=0), instance.X.std(axis=0)

    def design(X: Floats) -> Floats:
        return np.column_stack([(X - centre) / np.where(spread > 0, spread, 1), np.ones(len(X))])

    slopes = np.linalg.lstsq(design(instance.X), instance.y)[0]
    prediction = instance.y_offset + instance.y_scale * (design(instance.X_test) @ slopes)
    return _r2(instance.y_test, prediction)
