"""Predictions and their intervals, averaged over rival fits by their probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.errors import UsageError, require_one_of
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.models.model import Model, NewRows
from udsr_cli.posterior.design import Candidates, Suggestion, choose
from udsr_cli.posterior.mixture import PRECISION, mixture_quantile
from udsr_cli.posterior.separation import across_gaps, least_doubt
from udsr_cli.tuning import DEPARTURE

MEASUREMENT, CURVE = "measurement", "curve"  # what a band is to hold
_NEGLIGIBLE = 1e-4  # a rival's probability
_BLOCK_ROWS = 8192  # NumPy is several times faster on blocks that stay in the cache
_CELLS = 1024  # of the grid from which a long table's intervals are interpolated


class _Case(NamedTuple):
    """A component of the predictive mixture: a rival, or a law that was not found."""

    fit: Fit[Model]
    f: Floats  # its predictions
    doubt: Floats  # their standard errors
    odds: float


class Posterior:
    """Fits with their probabilities. The first gives the prediction, and all its uncertainty.

    Each fit is taken to first order in its parameters. A fit that is undefined on a row has no
    say there. Results have a value for each row, or rows × outputs.
    """

    def __init__(
        self,
        fits: Sequence[Fit[Model]],
        probabilities: Sequence[float],
        unlisted: float = 0.0,
        ranges: Sequence[tuple[float, float]] = (),
    ) -> None:
        """With the probability `unlisted` the law is none of the fits, and parts from the first of
        them beyond the `ranges` that the variables had in the data.
        """
        least = _NEGLIGIBLE * (1 - unlisted)
        # Where each fit that matters stands among those given, counted from 1.
        self.places = [k for k, p in enumerate(probabilities, 1) if k == 1 or p > least]
        self._unlisted = unlisted
        self._ranges = np.reshape(ranges, (-1, 2))
        self.fits = [fits[k - 1] for k in self.places]
        odds = np.array([probabilities[k - 1] for k in self.places]) + 1e-300
        self.odds = odds / odds.sum()

    @property
    def inputs(self) -> list[int]:
        """The variables that some fit uses."""
        return sorted(set().union(*(fit.model.inputs for fit in self.fits)))

    @property
    def knows_noise(self) -> bool:
        return self.fits[0].likelihood.scale_degrees != 0

    def predict(self, rows: NewRows) -> Floats:
        return self.fits[0].model.predict(rows)

    @np.errstate(all="ignore")
    def deviation(self, rows: NewRows) -> Floats:
        """The root mean square by which a measurement will miss the prediction."""
        self._check_noise_is_known()
        squares, prediction = [], self.predict(rows)
        cases = self._cases(rows)
        for fit, f, doubt, _ in cases:
            noise = fit.likelihood.deviation(f, doubt, rows.weights)
            squares.append(np.ravel(doubt**2 + noise**2 + (f - prediction) ** 2))
        odds = np.array([[case.odds] for case in cases]) * np.isfinite(squares)
        variance = (odds * np.nan_to_num(squares)).sum(axis=0) / odds.sum(axis=0)
        return np.sqrt(variance).reshape(prediction.shape)

    @np.errstate(all="ignore")
    def interval(self, rows: NewRows, level: float, band: str = MEASUREMENT) -> Floats:
        """The lower and the upper ends that hold a new measurement with the probability `level`.

        With `band="curve"` they hold the true curve. They are NaN where it is undefined.
        """
        require_one_of("band", band, (MEASUREMENT, CURVE))
        if not 0 < level < 1:
            raise UsageError(f"interval is a probability such as 0.95, not {level:g}.")
        self._check_noise_is_known()
        if not self.fits[0].model.is_pointwise:
            return self._ends(rows, level, band)
        is_line = len(self.inputs) == 1 and rows.groups is None and rows.weights is None
        is_smooth = band == MEASUREMENT and not self.fits[0].likelihood.is_discrete
        if not (is_line and is_smooth and len(rows.X) > 8 * _CELLS):
            return self._ends_by_block(rows, level, band)
        found = self._interpolated(rows.X, level)
        rest = np.flatnonzero(np.isnan(found[0]))
        found[:, rest] = self._ends_by_block(rows.take(rest), level)
        return found

    def suggest(self, candidates: Candidates, count: int) -> list[Suggestion]:
        """The `count` most useful of the candidate measurements, each with its reason."""
        return choose(self.fits, self.odds, self.places, candidates, count)

    def _interpolated(self, X: Floats, level: float) -> Floats:
        """The intervals along one input, interpolated from a grid. NaN where it is too coarse."""
        x = X[:, self.inputs[0]]
        low, high = np.fmin.reduce(x), np.fmax.reduce(x)
        grid = NewRows(np.tile(np.linspace(low, high, 2 * _CELLS + 1)[:, None], X.shape[1]))
        reach = self._ends(grid, level) - self.predict(grid)
        left, middle, right = reach[:, :-1:2], reach[:, 1::2], reach[:, 2::2]
        is_fine = np.abs((left + right) / 2 - middle) <= PRECISION * (middle[1] - middle[0])
        slopes = np.where(is_fine.all(axis=0), right - left, np.nan)
        found = np.empty((2, len(x)))
        for block in blocks_of(len(x)):
            f = self.predict(NewRows(X[block]))
            place = (x[block] - low) * (_CELLS / (high - low))
            cell = place.astype(np.intp).clip(0, _CELLS - 1)
            found[:, block] = f + left.take(cell, 1) + (place - cell) * slopes.take(cell, 1)
        return found

    def _ends_by_block(self, rows: NewRows, level: float, band: str = MEASUREMENT) -> Floats:
        found = np.empty((2, len(rows.X)))
        for block in blocks_of(len(rows.X)):
            found[:, block] = self._ends(rows.take(block), level, band)
        return found

    def _ends(self, rows: NewRows, level: float, band: str = MEASUREMENT) -> Floats:
        cases = self._cases(rows)
        own = np.array([_own_interval(case, rows, level, band) for case in cases])
        flat, found = own.reshape(len(own), 3, -1), []
        f = flat[:, 0]
        odds = np.array([[case.odds] for case in cases]) * np.isfinite(flat).all(axis=1)
        for side, sign in ((1, -1), (2, 1)):
            end = mixture_quantile(sign * f, sign * flat[:, side], odds, (1 + level) / 2)
            if band == MEASUREMENT:  # an end just above zero would leave out a likely count of 0
                end = self.fits[0].likelihood.observable(end, rows.weights)
            found.append(sign * np.maximum(end, sign * f[0]))
        return np.reshape(found, (2, *own.shape[2:]))

    def _cases(self, rows: NewRows) -> list[_Case]:
        """One for each fit, and one for an unlisted law."""
        cases = []
        for fit, odds in zip(self.fits, (1 - self._unlisted) * self.odds, strict=True):
            f, changes = fit.linearised(rows)
            doubt = np.maximum(np.linalg.norm(changes, axis=0), least_doubt(fit, rows, f))
            cases.append(_Case(fit, f, doubt, odds))
        if not self._unlisted:
            return cases
        # Such a law agrees with the answer within the noise wherever there are rows.
        answer, f, doubt, _ = cases[0]
        used = sorted(answer.model.inputs)
        low, high = self._ranges[used].T
        X = rows.X[:, used]
        beyond = np.linalg.norm((X - X.clip(low, high)) / (high - low + 1e-300), axis=1)
        noise = answer.likelihood.noise(f, None)
        departure = DEPARTURE * beyond / (1 + beyond) * np.hypot(doubt, noise)
        return [*cases, _Case(answer, f, np.hypot(doubt, departure), self._unlisted)]

    def _check_noise_is_known(self) -> None:
        if not self.knows_noise:
            raise UsageError("With as many parameters as rows, the fit says nothing of the noise.")


def blocks_of(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))


def _own_interval(case: _Case, rows: NewRows, level: float, band: str) -> Floats:
    """One case's prediction, and the lower and the upper end of its own interval."""
    fit, f, doubt, _ = case
    likelihood = fit.likelihood
    shares = np.reshape([1 - level, 1 + level], (2, *[1] * f.ndim)) / 2
    if fit.model.has_population:  # whose spread has only the groups' degrees of freedom
        from scipy.special import stdtrit

        degrees = len(fit.covariance.group_errors) - 1
        widening = stdtrit(degrees, shares[1]) / stdtrit(likelihood.scale_degrees, shares[1])
        doubt = np.where(rows.groups is None or rows.groups < 0, widening * doubt, doubt)
    if band == CURVE:
        ends = likelihood.curve_quantile(shares, f, doubt)
        reach = np.zeros_like(ends)
    else:
        ends = likelihood.quantile(shares, f, doubt, rows.weights)
        reach = np.abs(likelihood.noise_quantile(shares, f, rows.weights))
    return np.array([f, *across_gaps(fit, rows, f, fit.model.confined(ends, reach, rows))])
