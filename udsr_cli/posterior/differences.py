"""Whether each constant differs between the groups, by a likelihood-ratio test."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.fit import Fit
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.curve_surface import extra_deviance
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ROUNDS = 20
_NATS = 1e-4
_QUICK_ROWS = 1000


@np.errstate(all="ignore")
def differences(
    fit: CurveFit, answer: Fit[Any], judge: Judge, inflation: float = 1.0
) -> dict[str, Any] | None:
    """By each parameter's name, the test of the fit in which it varies against it being shared.

    The others stay as in `fit`, which is reported as the `answer`. `inflation` is the factor on its
    errors for any pattern. `p` is None if the rows are too few for the test, and the whole is None
    with no groups, no noise or no time for so many rows.
    """
    from scipy.special import chdtrc, fdtrc

    groups = len(judge.full.blocks)
    if groups == 1 or fit.exact or (judge.is_hurried and len(judge.rows) > _QUICK_ROWS):
        return None
    widening = inflation * (1 if fit.likelihood.has_scale else answer.likelihood.scale)
    plain = fit.likelihood, judge.rows
    likelihood, rows = fit.likelihood.for_profile(judge.rows, judge.predict(fit.model)) or plain
    problem = replace(judge.problem, train=rows, likelihoods=(likelihood,), own_weights=None)
    own = Judge(problem, NO_LIMITS)

    def refitted(start: Curve, varying: set[int]) -> tuple[Curve, float]:
        model = own.settle(start.with_table(start.table(groups), varying), _ROUNDS, _NATS)
        return model, likelihood.evaluate(rows, own.predict(model), 0, problem.precision).nll

    tests: list[dict[str, Any]] = []
    model, nll = refitted(fit.model, set(fit.model.varying))
    for k in range(model.count):
        varies = k in model.varying
        fitted = model.fitted + (0 if varies else groups - 1)
        test: dict[str, Any] = {"varies": varies, "F": None, "df": groups - 1, "p": None}
        tests.append(test)
        if fitted >= rows.measured:
            continue
        other = refitted(model, set(model.varying) ^ {k})[1]
        nats = max(other - nll if varies else nll - other, 0)
        F = extra_deviance(likelihood, rows, nats, fitted) / (groups - 1) / widening**2
        if not math.isfinite(F):
            continue
        p = fdtrc(groups - 1, rows.measured - fitted, F)
        if widening == 1 and not likelihood.noise_parameters:
            p = chdtrc(groups - 1, F * (groups - 1))
        test |= {"F": F, "p": float(p)}
    return {each.name: test for each, test in zip(answer.parameters, tests, strict=True)}
