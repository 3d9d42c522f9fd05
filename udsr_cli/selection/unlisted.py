"""The probability that the law is none of the rivals.

No score can give it, since it is about the forms that were never proposed. It is a logistic
regression on how a run ended, which scripts/learn_unlisted.py fits to runs on simulated laws.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront

COEFFICIENTS = Path(__file__).with_name("unlisted.json")


class Evidence(NamedTuple):
    """What tells whether an inexact answer is the law."""

    has_pattern: float  # 1 if its residuals hold more than noise
    log_error: float  # of its residuals, as a share of the target's spread
    log_prior: float  # of the nats of its form's price
    parameters: float
    inputs: float  # that it uses
    is_standard: float
    lead: float  # its log-odds against all its rivals
    exponents: float  # that are fitted, as those of an approximation tend to be
    log_weakest: float  # of the least ratio of a parameter to its standard error

    @staticmethod
    def of(answer: CurveFit, share: float, front: CurveFront) -> "Evidence":
        """`share` is the answer's among the rivals. Each stays within the simulations' range."""
        model = answer.model
        is_standard = answer.is_standard or answer.is_guess
        strengths = np.abs(model.values) / answer.covariance.errors
        if "exponent" in model.roles:  # then a coefficient's error depends on the inputs' units
            strengths = np.delete(strengths, model.linear)
        return Evidence(
            has_pattern=float(not front.leaves_only_noise(answer)),
            log_error=_log_within(answer.error, 1e-3, 1),
            log_prior=_log_within(answer.prior, 2, 200),
            parameters=0.0 if is_standard else min(model.count, 8),
            inputs=min(len(answer.formula.variables), 5),
            is_standard=float(is_standard),
            lead=_log_within(share / (1 - share + 1e-9), 0.1, 1000),
            exponents=0.0 if is_standard else min(model.roles.count("exponent"), 3),
            log_weakest=_log_within(np.nan_to_num(strengths).min(initial=100), 1, 100),
        )

    @property
    def unlisted(self) -> float:
        weights = _coefficients()
        log_odds = weights["intercept"] + sum(weights[k] * v for k, v in self._asdict().items())
        return 1 / (1 + math.exp(-log_odds))

    @property
    def is_empirical(self) -> bool:
        """Whether the answer only describes the data. A standard model must leave a pattern."""
        return self.unlisted > 0.5 and bool(self.has_pattern or not self.is_standard)


def _log_within(value: float, low: float, high: float) -> float:
    return math.log(min(max(value, low), high))


@cache
def _coefficients() -> dict[str, float]:
    return dict(json.loads(COEFFICIENTS.read_bytes()))
