"""Likelihoods of counts.

A count is held as a proportion or a rate, and its trials or exposure as the row's squared weight.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from udsr_cli import tuning
from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, apply, variable
from udsr_cli.likelihoods.family import Family
from udsr_cli.likelihoods.rows import Rows

_EDGE = 1e-12  # a logistic curve rounds to 0 and 1, where the variance would vanish
# A count with less variance than the first is sure. With less than the second, it says nothing of
# the dispersion.
_SURE, _HARDLY_VARYING = 1e-6, 0.02
# For a search: the most standard deviations that a count is off by, and the least expected count.
_MOST_SURPRISE, _LEAST_COUNT = 6.0, 0.05
_U = variable(0)


class Count(Family):
    """A likelihood of counts. Its negative log-likelihood is half of the deviance."""

    is_discrete = True

    @property
    def scale_degrees(self) -> float:
        return math.inf if self.scale == 1 else self.degrees

    @classmethod
    def check(cls, y: Floats, is_weighted: bool) -> None:
        """Without weights, y holds the counts themselves."""
        if y.min() < 0:
            raise UsageError(f"A count cannot be negative, but the target has {y.min():g}.")
        if not is_weighted and (y % 1).any():
            raise UsageError(
                f"A count is a whole number, but the target has {y[y % 1 != 0][0]:g}. "
                "For a rate, give the counts and exposure=."
            )

    @abstractmethod
    def variance_function(self, f: Floats) -> Floats:
        """The variance of one trial, or of one unit of exposure."""

    @abstractmethod
    def cdf(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        """The probability of at most `counts` in that many trials or units of exposure."""

    @abstractmethod
    def _saturated(self, counts: Floats, sizes: Floats) -> Floats:
        """Each count's log probability, if it is predicted exactly."""

    @abstractmethod
    def _stabilised(self, f: Floats, reach: Floats, skew: Floats) -> Floats:
        """`f` moved by `reach` on the scale where a count's variance is even, less the `skew`."""

    def at_end(self, rows: Rows, f: Floats) -> np.ndarray:
        return np.asarray(self.sizes(rows) * self.variance(rows, f) < _SURE)

    def overdispersed(self, rows: Rows, f: Floats, fitted: int, nll: float) -> tuple[float, float]:
        """By Nelder and Pregibon's extended quasi-likelihood."""
        spare = max(len(f) - fitted, 1)
        if (dispersion := 2 * nll / spare) <= 1:
            return nll, 1.0
        extended = (spare + len(f) * math.log(dispersion)) / 2 + 2 * tuning.NOISE_NATS
        if extended > nll or self.widening(rows, f, fitted) == 1:
            return nll, 1.0
        return extended, math.sqrt(dispersion)

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """A count that hardly varies says nothing of the dispersion, and nor does one trial."""
        counted = self.sizes(rows) * self.variance(rows, f) > _HARDLY_VARYING
        if math.isfinite(self.support[1]):
            counted &= self.sizes(rows) > 1.5
        if not counted.any():
            return 1.0
        ratio, is_over = self.dispersion(rows.take(counted), f[counted], fitted)
        return math.sqrt(ratio) if is_over else 1.0

    def signal_to_noise(self, rows: Rows, weights: Floats) -> float:
        """By the constant's own σ, since a fit's vanishes wherever it is sure."""
        constant = self.evaluate(rows, np.full(len(rows), rows.centre))
        return super().signal_to_noise(rows, constant.weights)

    def gaussian_target(self, rows: Rows, f: Floats) -> Floats:
        """By randomised quantile residuals (Dunn and Smyth, 1996)."""
        from scipy.special import ndtri

        sizes = self.sizes(rows)
        counts = np.round(rows.y * sizes)
        high = self.cdf(counts, sizes, f)
        low = np.where(counts > 0, self.cdf(counts - 1, sizes, f), 0)
        chance = low + np.random.default_rng(0).random(len(f)) * (high - low)
        # On the scale of the rows' own weights, which is what the tests for a pattern assume.
        return f + ndtri(np.clip(np.nan_to_num(chance), 1e-9, 1 - 1e-9)) / rows.weights

    def standardised(self, rows: Rows, f: Floats) -> Floats:
        return (self.gaussian_target(rows, f) - f) * rows.weights / self.scale

    def deviance(self, rows: Rows, f: Floats) -> float:
        sizes = self.sizes(rows)
        return super().deviance(rows, f) - 2 * float(self._saturated(rows.y * sizes, sizes).sum())

    def search_target(self, rows: Rows, f: Floats, linked: bool) -> tuple[Floats, Floats]:
        """Where `f` is all but certain it may well be wrong, so no row may count for too much."""
        weights = self.evaluate(rows, f).weights
        if linked:
            reach = _MOST_SURPRISE / weights
            return f + np.clip(rows.y - f, -reach, reach), weights
        sizes = self.sizes(rows)
        rarest = min(rows.centre, self.support[1] - rows.centre) / 10
        most = np.sqrt(sizes / np.minimum(_LEAST_COUNT / sizes, rarest))
        return rows.y, np.minimum(weights, most)

    def calibrated(self, rows: Rows, f: Floats, fitted: int) -> Self:
        plain = replace(self, unit=1.0)
        if len(rows) <= fitted:
            return plain
        deviance = min(2 * plain.evaluate(rows, f).nll, 1e300)
        statistics = {**self.statistics, "deviance": deviance, "dof": len(rows) - fitted}
        return replace(plain, statistics=statistics)

    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        return self.scale * self._unit_deviation(f, doubt) / (1.0 if weights is None else weights)

    def quantile(
        self, share: Floats | float, f: Floats, doubt: Floats, weights: Floats | None
    ) -> Floats:
        """With no trials given it is the probability's, since one trial's interval is 0 to 1."""
        from scipy.special import stdtrit

        z = stdtrit(self.scale_degrees, share)
        variance = self.scale**2 / self._sizes(weights)
        reach = z * np.sqrt(variance / 4 + (doubt / self._unit_deviation(f, doubt) / 2) ** 2)
        # That scale overstates the skew by this much, by Cornish and Fisher's expansion.
        return self._stabilised(f, reach, (z**2 + 2) / 12 * variance).clip(*self.support)

    def curve_quantile(self, share: Floats | float, f: Floats, doubt: Floats) -> Floats:
        return self.quantile(share, f, doubt, np.array(np.inf))

    def observable(self, values: Floats, weights: Floats | None) -> Floats:
        sizes = self._sizes(weights)
        # The weights are roots, so a whole number of trials needs its last digit back.
        sizes = np.where(np.isclose(sizes, np.round(sizes), 1e-12, 0), np.round(sizes), sizes)
        return np.where(np.isfinite(sizes), np.round(values * sizes) / sizes, values)

    def _sizes(self, weights: Floats | None) -> Floats:
        if weights is not None:
            return weights**2
        return np.array(math.inf if math.isfinite(self.support[1]) else 1.0)

    def _unit_deviation(self, f: Floats, doubt: Floats) -> Floats:
        """The deviation of one trial, with a floor for an end of the range that is in `doubt`."""
        return np.sqrt(np.maximum(self.variance_function(f), doubt / 4) + 1e-300)


class Binomial(Count):
    name = "binomial"
    support = 0.0, 1.0
    divisor_key = "trials"
    link = 1 / (1 + apply(op.EXP, -_U)), apply(op.LOG, _U / (1 - _U))
    link_name = "log-odds"

    @classmethod
    def check(cls, y: Floats, is_weighted: bool) -> None:
        odd = y[y > 1] if is_weighted else y[(y > 1) | (y % 1 != 0)]
        if y.min() >= 0 and len(odd):
            raise UsageError(
                "loss=binomial needs a target of 0 and 1, or counts and a column of trials=. "
                f"This one has {odd[0]:g}."
            )
        super().check(y, is_weighted)

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        y, p = rows.y, np.where((f >= 0) & (f <= 1), np.clip(f, _EDGE, 1 - _EDGE), np.nan)
        return _divergence(y, p) + _divergence(1 - y, 1 - p), y, self.variance_function(p)

    def variance_function(self, f: Floats) -> Floats:
        return f * (1 - f)

    def cdf(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        from scipy.special import betainc

        return np.where(counts < sizes - 0.5, betainc(sizes - counts, counts + 1, 1 - f), 1.0)

    def describe(self) -> str:
        return "binomial scatter"

    def _saturated(self, counts: Floats, sizes: Floats) -> Floats:
        return _log_mode(counts) + _log_mode(sizes - counts) - _log_mode(sizes)

    def _stabilised(self, f: Floats, reach: Floats, skew: Floats) -> Floats:
        angle = np.clip(np.arcsin(np.sqrt(f)) + reach, 0, np.pi / 2)
        return np.sin(angle) ** 2 - skew * (1 - 2 * f)


class Poisson(Count):
    name = "poisson"
    support = 0.0, math.inf
    divisor_key = "exposure"
    link = apply(op.EXP, _U), apply(op.LOG, _U)
    link_name = "logarithm of the rate"

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        rate = np.where(f >= 0, np.maximum(f, _EDGE * (rows.centre or 1.0)), np.nan)
        return _divergence(rows.y, rate) + rate - rows.y, rows.y, rate

    def variance_function(self, f: Floats) -> Floats:
        return f

    def cdf(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        from scipy.special import gammaincc

        return np.asarray(gammaincc(counts + 1, sizes * f))

    def describe(self) -> str:
        return "Poisson scatter"

    def _saturated(self, counts: Floats, sizes: Floats) -> Floats:
        return _log_mode(counts)

    def _stabilised(self, f: Floats, reach: Floats, skew: Floats) -> Floats:
        return np.maximum(np.sqrt(f) + reach, 0) ** 2 - skew


def _log_mode(counts: Floats) -> Floats:
    """The log probability of each count under Poisson's distribution with that mean."""
    from scipy.special import gammaln

    return np.asarray(_divergence(counts, np.e) - gammaln(counts + 1))


def _divergence(y: Floats, f: Floats | float) -> Floats:
    return y * np.log(np.where(y > 0, y, 1) / f)
