"""The probability that the law is none of the rivals.

No score can give it, since it is about the forms that were never proposed. It is a logistic
regression on how a run ended, which scripts/learn_unlisted.py fits to runs on simulated laws.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront

COEFFICIENTS = Path(__file__).with_name("unlisted.json")


class Evidence(NamedTuple):
    """What tells whether an inexact answer is the law."""

    has_pattern: float  # 1 if its residuals hold more than noise
    log_error: float  # of its residuals, as a share of the target's spread
    log_rows: float
    log_prior: float  # of the nats of its form's price
    parameters: float
    inputs: float  # that it uses
    is_standard: float
    log_share: float  # of its probability among the rivals

    @staticmethod
    def of(answer: CurveFit, share: float, front: CurveFront) -> "Evidence":
        """Each is held within the range that the simulations cover."""
        return Evidence(
            has_pattern=float(not front.leaves_only_noise(answer)),
            log_error=math.log(min(max(answer.error, 1e-3), 1)),
            log_rows=math.log(min(max(len(front.problem.train), 8), 1000)),
            log_prior=math.log(min(max(answer.prior, 2), 200)),
            parameters=0.0 if answer.is_standard else min(answer.model.count, 8),
            inputs=min(len(answer.formula.variables), 5),
            is_standard=float(answer.is_standard or answer.is_guess),
            log_share=math.log(max(share, 0.1)),
        )

    @property
    def unlisted(self) -> float:
        weights = _coefficients()
        log_odds = weights["intercept"] + sum(weights[k] * v for k, v in self._asdict().items())
        return 1 / (1 + math.exp(-log_odds))

    @property
    def is_empirical(self) -> bool:
        """Whether the answer only describes the data. A standard model must also show a misfit."""
        return self.unlisted > 0.5 and bool(self.has_pattern or not self.is_standard)


@cache
def _coefficients() -> dict[str, float]:
    return dict(json.loads(COEFFICIENTS.read_bytes()))
