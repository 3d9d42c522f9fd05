"""Scores a solver's answer on rows that the solver never saw.

Its R² and its regression are its own, so that it shares no mistake with the solver.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from udsr_cli.benchmark.protocol import Instance
from udsr_cli.benchmark.refit import refits
from udsr_cli.benchmark.solvers import Answer
from udsr_cli.benchmark.soundness import why_not_sound
from udsr_cli.benchmark.store import Verdict
from udsr_cli.benchmark.symbolic_solution import is_symbolic_solution
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.symbolic import sympy_size

MEDIAN_ERROR = 1e-9
TAIL_ERROR = 1e-6  # at the 99th percentile
# The factors by which a constant may move: enough to undo noise, too little for a term to vanish.
RECOVERED = (0.75, 1.25)
SAME_FORM = (0.1, 10.0)
REFIT_SHARE = 0.2  # of the fresh rows
RANKED_RIVALS = 5
LEVEL = 0.9  # of the intervals


@np.errstate(all="ignore")
def judge(
    model: Formula,
    instance: Instance,
    symbolic_seconds: float = 10.0,
    others: Sequence[Formula] = (),
) -> Verdict:
    """The verdict on the answer `model`. `others` are the rivals that follow it.

    `symbolic_seconds` limits SymPy's CPU time, after which SRBench's rule counts as failed.
    """
    prediction = instance.y_offset + instance.y_scale * model.evaluate(instance.X_test)
    figures = Verdict(
        size=sympy_size(model),
        r2=r2_score(instance.y_test, prediction),
        tolerance=_tolerance(instance.y_test, prediction),
        linear_r2=_linear_r2(instance),
    )
    if (law := instance.law) is None:
        return figures
    miss = why_missed(model, instance)
    later = (why_missed(each, instance) for each in others[: RANKED_RIVALS - 1])
    rank = next((i for i, why in enumerate(chain([miss], later), 1) if not why), None)
    verdict = replace(figures, law_size=sympy_size(instance.sized_law or law), law_rank=rank)
    if instance.scale:
        fault = miss and why_not_sound(model, instance)
        return replace(verdict, miss=fault or miss, accepted=not miss, sound=not fault)
    if instance.noisy:
        strict_miss = why_not_the_law(model, law, instance.X_fresh, RECOVERED, instance.sized_law)
        same_form = miss is None or strict_miss is None
        verdict = replace(verdict, same_form=same_form, law_rank=1 if same_form else rank)
        if same_form:
            miss = strict_miss
    symbolic = (figures.r2 or 0) > 0.5 and is_symbolic_solution(
        model, law, instance.X_fresh, symbolic_seconds
    )
    return replace(verdict, recovered=not miss, symbolic=symbolic, miss=miss)


@np.errstate(all="ignore")
def would_win(answer: Answer, instance: Instance) -> bool | None:
    """Whether the solver would have chosen the law, had it been proposed. None if unknown."""
    if instance.law is None or answer.given is None:
        return None
    return not why_missed(answer.given(instance.law), instance)


@np.errstate(all="ignore")
def judge_beyond(answer: Answer, instance: Instance) -> Verdict:
    """How the answer and its intervals do on test rows that lie beyond the training rows."""
    X, y = instance.X_test, instance.y_test
    misses = _undefined_as_infinite(np.abs(answer.formula.evaluate(X) - y))
    error = float(np.median(misses) / np.append(instance.y, y).std())
    lower, upper = answer.interval(X, LEVEL) if answer.interval else (np.nan, np.nan)
    return Verdict(
        size=sympy_size(answer.formula),
        r2=r2_score(y, answer.formula.evaluate(X)),
        covered=float(np.mean((lower <= y) & (y <= upper))),
        error_beyond=min(error, 1e300),
    )


def why_missed(model: Formula, instance: Instance) -> str | None:
    """None if the model is the instance's law or, after noisy training, has its form."""
    assert instance.law is not None
    factors = SAME_FORM if instance.noisy else None
    return why_not_the_law(model, instance.law, instance.X_fresh, factors, instance.sized_law)


def why_not_the_law(
    model: Formula,
    law: Formula,
    X_fresh: Floats,
    factors: tuple[float, float] | None,
    sized_law: Formula | None = None,
) -> str | None:
    """None if the model equals the law on these rows, and is not much longer than it.

    Its constants may first move within `factors`. `sized_law` replaces the law in the size limit.
    """
    size, allowed = sympy_size(model), int(1.5 * sympy_size(sized_law or law) + 6)
    X_refit, X = np.split(X_fresh, [int(REFIT_SHARE * len(X_fresh))])
    y = law.evaluate(X)
    scale = np.abs(y) + 1e-3 * np.median(np.abs(y)) + np.finfo(float).tiny
    moved = refits(model, X_refit, law.evaluate(X_refit), factors) if factors else ()
    too_long = f"size {size}, over {allowed}" if size > allowed else None
    if factors and too_long:
        return too_long
    misses = []
    for candidate in chain([model], moved):
        errors = _undefined_as_infinite(np.abs(candidate.evaluate(X) - y) / scale)
        median, tail = np.quantile(errors, [0.5, 0.99], method="higher")
        if median < MEDIAN_ERROR and tail < TAIL_ERROR:
            return too_long
        misses.append((median, tail))
    median, tail = min(misses)
    if median < MEDIAN_ERROR:
        return f"99th-percentile error {tail:.0e}"
    return f"median error {median:.0e}"


def _undefined_as_infinite(errors: Floats) -> Floats:
    return np.where(np.isnan(errors), np.inf, errors)


def r2_score(y: Floats, prediction: Floats) -> float | None:
    """None if it is undefined. Several columns are each weighted by their variance."""
    value = 1 - np.sum((y - prediction) ** 2) / np.sum((y - y.mean(axis=0)) ** 2)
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
    return r2_score(instance.y_test, prediction)
