"""The likelihood of a formula's predictions: under which noise, and with what discrepancy.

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
from udsr_cli.fitting.problem import Rows, weighted_spread
from udsr_cli.likelihoods.continuous import Noise, Proportional, Scatter
from udsr_cli.likelihoods.counts import Count, Outcome, OwnLoss
from udsr_cli.likelihoods.discrepancy import NONE, discrepancy, inflation, least_nats
from udsr_cli.likelihoods.neighbours import is_significant, signed_ranks

_ROBUST_Z = 2.5  # which takes seven or more rows that agree
_ROBUST_CAP = 4.0  # deviations, as in `Rows.size`


class NoiseFit(NamedTuple):
    noise: Noise
    scatter: Scatter  # whose misfit allows for any discrepancy or overdispersion
    inflation: float = 1.0  # of the standard errors, by that


class Pattern(NamedTuple):
    """What neighbouring rows' residuals have in common. By default they are white."""

    size: float = 0.0  # as a share of the target's spread
    inflation: float = 1.0  # the factor by which it widens the standard errors


class NoiseChooser:
    """Among the models of some rows' noise, the plainest of which comes first."""

    def __init__(self, rows: Rows, likelihoods: Sequence[Noise], precision: float) -> None:
        """Residuals under `precision`, as a share of the target's size, count as that."""
        self.rows, self.likelihoods, self.precision = rows, likelihoods, precision

    def white(self, f: Floats, fitted: int, among: Sequence[Noise] = ()) -> list[NoiseFit]:
        """The noises that the predictions `f` may claim, the likeliest first, with no discrepancy.

        `fitted` counts the parameters. `among` restricts the choice.
        """
        fits = [self._under(noise, f, fitted) for noise in among or self.likelihoods]
        fits.sort(key=lambda fit: fit.scatter.nll)
        if fits[0].noise is not self.likelihoods[0] and self._hides_signal(fits[0].noise, f):
            return [self._under(self.likelihoods[0], f, fitted)]
        return fits

    def best(self, f: Floats, fitted: int, among: Sequence[Noise] = ()) -> NoiseFit:
        """As the first of `white`, but the formula may leave a small, smooth pattern."""
        likeliest = self.white(f, fitted, among)[0]
        if not math.isfinite(likeliest.scatter.nll):
            return likeliest
        if isinstance(likeliest.noise, Outcome):
            return self._with_dispersion(likeliest, f, fitted)
        if self.rows.loss(self.rows.y - f) <= self.precision * self.rows.loss(self.rows.y):
            return likeliest
        # The pattern itself may have made the tails, or the changes of variance.
        fits = [likeliest]
        if likeliest.noise is not self.likelihoods[0]:
            fits.append(self._under(self.likelihoods[0], f, fitted))
        fits = [self._with_discrepancy(fit, f, fitted) for fit in fits]
        best = min(fits, key=lambda fit: fit.scatter.nll)
        is_faint = best.scatter.nll < self._least_misfit
        if is_faint and self._correlation(signed_ranks((self.rows.y - f) * self.rows.weights)):
            return best._replace(scatter=best.scatter._replace(nll=self._least_misfit))
        return best

    def pattern(self, noise: Noise, f: Floats, fitted: int) -> Pattern:
        """That of the residuals about `f`, however large it is."""
        rows, scatter = self.rows, noise.scatter(self.rows, f, fitted, self.precision)
        standardised, size = self._standardised(scatter, f, fitted), 0.0
        # With outliers discounted, which may hide a pattern, and without, since they may be one.
        for weights in (scatter.weights, noise.weights(rows, f)):
            residuals = weights * (scatter.target - f)
            length = float(np.linalg.norm(residuals)) * math.sqrt(self._correlation(residuals))
            size = max(size, length / (weighted_spread(rows.y, weights) or math.inf))
        if not size:
            return Pattern()
        return Pattern(size, inflation(rows.smooth_basis, standardised, fitted))

    def missed_signal(self, f: Floats) -> float:
        """The share of the target's variance that `f` leaves, beyond any that may be noise.

        The limit is the table's own, since a formula could pass a test of its residuals by adding
        noise to them.
        """
        if isinstance(
            self.likelihoods[0], Proportional | OwnLoss
        ):  # the user's own measure of a miss
            return 0.0
        if (excess := self._unexplained(f) - tuning.MOST_PATTERN) <= 0:
            return 0.0
        return max(excess - self._most_noise, 0.0)

    def _unexplained(self, f: Floats) -> float:
        return min(self.rows.loss(self.rows.y - f) / self.rows.spread, 1e100) ** 2

    def _correlation(self, residuals: Floats) -> float:
        """Between neighbours, or 0 if it may be chance."""
        found = self.rows.neighbours.correlation(residuals)
        return found.coefficient if is_significant(found.z) else 0.0

    def _under(self, noise: Noise, f: Floats, fitted: int) -> NoiseFit:
        return NoiseFit(noise, noise.scatter(self.rows, f, fitted, self.precision))

    def _hides_signal(self, noise: Noise, f: Floats) -> bool:
        rows, unexplained = self.rows, self._unexplained(f)
        if unexplained < tuning.MOST_PATTERN:
            return False
        plain = rows.neighbours.correlation((rows.y - f) * rows.weights)
        if plain.coefficient * unexplained < tuning.MOST_PATTERN:
            return False
        # Under a variance that follows the prediction, a few large rows agree by chance.
        own = noise.weights(rows, f) * noise.residuals(rows, f)
        return plain.robust_z > _ROBUST_Z or self._correlation(own) > 0

    def _with_dispersion(self, fit: NoiseFit, f: Floats, fitted: int) -> NoiseFit:
        """Counts that scatter too much get Nelder and Pregibon's extended quasi-likelihood."""
        noise, rows, spare = fit.noise, len(f), max(len(f) - fitted, 1)
        dispersion = 2 * fit.scatter.nll / spare
        if not isinstance(noise, Count) or dispersion <= 1:
            return fit
        nll = (spare + rows * math.log(dispersion)) / 2 + 2 * tuning.NOISE_NATS
        if nll > fit.scatter.nll or noise.widening(self.rows, f, fitted) == 1:
            return fit
        return NoiseFit(noise, fit.scatter._replace(nll=nll), math.sqrt(dispersion))

    def _with_discrepancy(self, fit: NoiseFit, f: Floats, fitted: int) -> NoiseFit:
        rows, scatter = self.rows, fit.scatter
        least_noise = max(
            math.exp(min((self._white_floor - scatter.nll) / len(rows), 100)),
            fit.noise.least_scale / scatter.scale,
        )
        found = NONE
        if least_noise < 1:
            spread = weighted_spread(rows.y, scatter.weights) / math.sqrt(len(rows))
            residuals = self._standardised(scatter, f, fitted)
            ceiling = min(tuning.DISCREPANCY_CEILING * spread, 1e6)
            found = discrepancy(rows.smooth_basis, residuals, fitted, ceiling, least_noise)
        nll = scatter.nll + found.nats
        return NoiseFit(fit.noise, scatter._replace(nll=nll), found.inflation)

    def _standardised(self, scatter: Scatter, f: Floats, fitted: int) -> Floats:
        """The residuals, with as large a sum of squares as they have degrees of freedom."""
        residuals = (scatter.target - f) * scatter.weights
        if self.rows.robust:
            residuals = residuals.clip(-_ROBUST_CAP, _ROBUST_CAP)
        return residuals * math.sqrt(max(len(f) - fitted, 1) / (residuals @ residuals + 1e-300))

    @cached_property
    def _most_noise(self) -> float:
        """As a share of the target's variance."""
        rows = self.rows
        found = rows.neighbours.most_noise(rows.y / rows.spread, rows.weights)
        return found if math.isfinite(found) else math.inf

    @cached_property
    def _white_floor(self) -> float:
        """The misfit of white noise as large as the faintest discrepancy."""
        rows = self.rows
        log_size = math.log(rows.spread)
        if rows.y.min() > 0 or rows.y.max() < 0:  # over many decades, the small values count too
            log_size = min(log_size, float(np.log(np.abs(rows.y) * rows.weights).mean()))
        each = log_size + math.log(tuning.DISCREPANCY_FLOOR) + 1 / 2
        return len(rows) * each - float(np.log(rows.weights).sum())

    @cached_property
    def _least_misfit(self) -> float:
        """Of any formula whose residuals hold a pattern."""
        return self._white_floor + least_nats(len(self.rows))
