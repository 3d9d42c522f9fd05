"""Likelihoods with no scale to fit, as in a generalised linear model."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.rows import Rows

_SIGNIFICANCE = 0.01  # of the test for overdispersion


class Family(RowLikelihood):
    """A likelihood whose `scale` is 1, or the root of a dispersion that the rows have shown."""

    has_scale = False
    noise_parameters = 0

    @abstractmethod
    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row at a weight of 1: the negative log-likelihood, the working response, and
        the variance about it."""

    def row_nll(self, rows: Rows, f: Floats) -> Floats:
        return self.sizes(rows) * self.terms(rows, f)[0]

    def variance(self, rows: Rows, f: Floats) -> Floats:
        return self.terms(rows, f)[2]

    def evaluate(self, rows: Rows, f: Floats, fitted: int = 0, precision: float = 0.0) -> Working:
        each, target, variance = self.terms(rows, f)
        nll = float(self.sizes(rows) @ each)
        weights = self.unit * rows.weights / np.sqrt(variance)
        is_sound = math.isfinite(nll) and np.isfinite(weights + target).all()
        return Working(nll if is_sound else math.inf, 1.0, target, weights)

    def deviance(self, rows: Rows, f: Floats) -> float:
        return 2 * self.evaluate(rows, f).nll

    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows] | None:
        return self, rows

    def dispersion(self, rows: Rows, f: Floats, fitted: int) -> tuple[float, bool]:
        """Pearson's χ² for each degree of freedom, and whether it is significantly above 1."""
        from scipy.special import chdtrc

        if (spare := len(rows) - fitted) < 1:
            return 1.0, False
        working = self.evaluate(rows, f)
        chi2 = float(np.square((working.target - f) * working.weights).sum())
        return chi2 / spare, bool(chdtrc(spare, chi2) < _SIGNIFICANCE)
