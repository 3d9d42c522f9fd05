"""Choosing the likelihood for a formula's predictions: the kind of noise, and any discrepancy.

A poor fit must never gain by calling the signal noise. Student's t would take a whole peak for
outliers, and noise in the logarithm an error of 50% for scatter. So a formula whose residuals hold
a large pattern is scored under the plainest noise.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.discrepancy import discrepancy, inflation, least_nats
from udsr_cli.likelihoods.neighbours import is_significant, signed_ranks
from udsr_cli.likelihoods.rows import Rows, weighted_spread

_ROBUST_Z = 2.5  # which takes seven or more rows that agree
_ROBUST_CAP = 4.0  # deviations, as in `Rows.size`


class Choice(NamedTuple):
    likelihood: RowLikelihood
    working: Working  # whose `nll` allows for any discrepancy or overdispersion
    inflation: float = 1.0  # of the standard errors, by that


class Pattern(NamedTuple):
    """What neighbouring rows' residuals have in common. By default they are white."""

    size: float = 0.0  # as a share of the target's spread
    inflation: float = 1.0  # the factor by which it widens the standard errors


class LikelihoodChooser:
    """Chooses the likelihood for predictions on some rows. The plainest is listed first."""

    def __init__(self, rows: Rows, likelihoods: Sequence[RowLikelihood], precision: float) -> None:
        """Residuals under `precision`, as a share of the target's size, count as that."""
        self.rows, self.likelihoods, self.precision = rows, likelihoods, precision

    def white(self, f: Floats, fitted: int, among: Sequence[RowLikelihood] = ()) -> list[Choice]:
        """The likelihoods that suit the predictions `f`, the best first, with no discrepancy.

        `fitted` counts the parameters. `among` restricts the choice.
        """
        fits = [self._under(likelihood, f, fitted) for likelihood in among or self.likelihoods]
        fits.sort(key=lambda fit: fit.working.nll)
        best, plainest = fits[0].likelihood, self.likelihoods[0]
        if best is not plainest and self._hides_signal(best, f):
            return [self._under(plainest, f, fitted)]
        return fits

    def best(self, f: Floats, fitted: int, among: Sequence[RowLikelihood] = ()) -> Choice:
        """As the first of `white`, but the formula may leave a small, smooth pattern."""
        likelihood, working, _ = likeliest = self.white(f, fitted, among)[0]
        if not math.isfinite(working.nll):
            return likeliest
        if self.rows.censoring is not None:  # whose limits would take a discrepancy for noise
            return likeliest
        if not likelihood.has_scale:
            nll, widening = likelihood.overdispersed(self.rows, f, fitted, working.nll)
            return Choice(likelihood, working._replace(nll=nll), widening)
        if self.rows.loss(self.rows.misses(f)) <= self.precision * self.rows.loss(self.rows.y):
            return likeliest
        # The pattern itself may have made the tails, or the changes of variance.
        fits = [likeliest]
        if likelihood is not self.likelihoods[0]:
            fits.append(self._under(self.likelihoods[0], f, fitted))
        fits = [self._with_discrepancy(fit, f, fitted) for fit in fits]
        best = min(fits, key=lambda fit: fit.working.nll)
        is_faint = best.working.nll < self._least_nll
        if is_faint and self._correlation(signed_ranks(self.rows.misses(f) * self.rows.weights)):
            return best._replace(working=best.working._replace(nll=self._least_nll))
        return best

    def pattern(self, likelihood: RowLikelihood, f: Floats, fitted: int) -> Pattern:
        """The pattern in the residuals about `f`, however large it is."""
        rows, working = self.rows, likelihood.evaluate(self.rows, f, fitted, self.precision)
        size = 0.0
        # With outliers discounted, which may hide a pattern, and without, since they may be one.
        for weights in (working.weights, likelihood.weights(rows, f)):
            residuals = weights * self._residuals(working, f)
            length = float(np.linalg.norm(residuals)) * math.sqrt(self._correlation(residuals))
            size = max(size, length / (weighted_spread(rows.y, weights) or math.inf))
        if not size:
            return Pattern()
        standardised = self._standardised(working, f, fitted)
        return Pattern(size, inflation(rows.smooth_basis, standardised, fitted))

    def missed_signal(self, f: Floats) -> float:
        """The share of the target's variance that `f` leaves, beyond any that may be noise.

        The limit is the table's own, since a formula could pass a test of its residuals by adding
        noise to them.
        """
        if not self.likelihoods[0].is_absolute:  # the user's own measure of a miss
            return 0.0
        if (excess := self._unexplained(f) - tuning.MOST_PATTERN) <= 0:
            return 0.0
        return max(excess - self._most_noise, 0.0)

    def _unexplained(self, f: Floats) -> float:
        return min(self.rows.loss(self.rows.misses(f)) / self.rows.spread, 1e100) ** 2

    def _correlation(self, residuals: Floats) -> float:
        """The correlation of neighbours' residuals, or 0 if it may be chance."""
        found = self.rows.neighbours.correlation(residuals)
        return found.coefficient if is_significant(found.z) else 0.0

    def _under(self, likelihood: RowLikelihood, f: Floats, fitted: int) -> Choice:
        return Choice(likelihood, likelihood.evaluate(self.rows, f, fitted, self.precision))

    def _hides_signal(self, likelihood: RowLikelihood, f: Floats) -> bool:
        """Whether the residuals hold a large pattern, which this likelihood would call noise."""
        rows, unexplained = self.rows, self._unexplained(f)
        if unexplained < tuning.MOST_PATTERN:
            return False
        plain = rows.neighbours.correlation(rows.misses(f) * rows.weights)
        if plain.coefficient * unexplained < tuning.MOST_PATTERN:
            return False
        # Under a variance that follows the prediction, a few large rows agree by chance.
        own = likelihood.weights(rows, f) * likelihood.residuals(rows.y, f) * (rows.misses(f) != 0)
        return plain.robust_z > _ROBUST_Z or self._correlation(own) > 0

    def _with_discrepancy(self, fit: Choice, f: Floats, fitted: int) -> Choice:
        rows, working = self.rows, fit.working
        least_noise = max(
            math.exp(min((self._white_floor - working.nll) / len(rows), 100)),
            fit.likelihood.least_scale / working.scale,
        )
        if not least_noise < 1:
            return fit
        spread = weighted_spread(rows.y, working.weights) / math.sqrt(len(rows))
        residuals = self._standardised(working, f, fitted)
        ceiling = min(tuning.DISCREPANCY_CEILING * spread, 1e6)
        nats, widening = discrepancy(rows.smooth_basis, residuals, fitted, ceiling, least_noise)
        return Choice(fit.likelihood, working._replace(nll=working.nll + nats), widening)

    def _residuals(self, working: Working, f: Floats) -> Floats:
        """The working residuals, or 0 where a prediction keeps a censored row's limit."""
        residuals = working.target - f
        return residuals if self.rows.censoring is None else residuals * (self.rows.misses(f) != 0)

    def _standardised(self, working: Working, f: Floats, fitted: int) -> Floats:
        """The residuals, with as large a sum of squares as they have degrees of freedom."""
        residuals = self._residuals(working, f) * working.weights
        if self.rows.robust:
            residuals = residuals.clip(-_ROBUST_CAP, _ROBUST_CAP)
        degrees = max(self.rows.measured - fitted, 1)
        return residuals * math.sqrt(degrees / (residuals @ residuals + 1e-300))

    @cached_property
    def _most_noise(self) -> float:
        """An upper limit on the noise, as a share of the target's variance."""
        rows = self.rows
        found = rows.neighbours.most_noise(rows.y / rows.spread, rows.weights)
        return found if math.isfinite(found) else math.inf

    @cached_property
    def _white_floor(self) -> float:
        """The negative log-likelihood of white noise as large as the faintest discrepancy."""
        rows = self.rows
        log_size = math.log(rows.spread)
        if rows.y.min() > 0 or rows.y.max() < 0:  # over many decades, the small values count too
            log_size = min(log_size, float(np.log(np.abs(rows.y) * rows.weights).mean()))
        each = log_size + math.log(tuning.DISCREPANCY_FLOOR) + 1 / 2
        return len(rows) * each - float(np.log(rows.weights).sum())

    @cached_property
    def _least_nll(self) -> float:
        """The least that a formula is given if its residuals hold a pattern."""
        return self._white_floor + least_nats(len(self.rows))
