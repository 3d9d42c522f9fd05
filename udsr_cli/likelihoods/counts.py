"""Likelihoods with no scale to fit: counts, and the user's own loss.

A count is held as a proportion or a rate, and its trials or exposure as the row's squared weight.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.intervals import enclose_each
from udsr_cli.expression.parsing import Definitions, parse_with_parameters
from udsr_cli.likelihoods.continuous import LOSSES, Noise, Scatter

if TYPE_CHECKING:
    from udsr_cli.fitting.problem import Rows

COUNTS = ("binomial", "poisson")
_EDGE = 1e-12  # a logistic curve rounds to 0 and 1, where the variance would vanish
_AT_END, _HARDLY = 1e-6, 0.02  # variances of a count
_SIGNIFICANCE = 0.01  # of the test for overdispersion
_LEAST_DISPERSION = 0.1  # under which the user's loss is taken to lack a scale
_U = variable(0)


@dataclass(frozen=True)
class Outcome(Noise):
    unit: float = 1.0  # the table's weight, where that of the rows is 1

    # From any number into the range, and back. Both are formulas in one input.
    link: ClassVar[tuple[Formula, Formula] | None] = None

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row at a weight of 1: the nats, the target, and the variance about it."""
        raise NotImplementedError

    def misfits(self, rows: Rows, f: Floats) -> Floats:
        return (self.unit * rows.weights) ** 2 * self.terms(rows, f)[0]

    def scatter(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Scatter:
        (nats, target, variance), weights = self.terms(rows, f), self.unit * rows.weights
        total, weights = float(weights**2 @ nats), weights / np.sqrt(variance)
        is_sound = math.isfinite(total) and np.isfinite(weights + target).all()
        return Scatter(total if is_sound else math.inf, 1.0, target, weights)

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """The factor on the standard errors for the rows' dispersion, as in quasi-likelihood."""
        raise NotImplementedError

    def _dispersion(self, rows: Rows, f: Floats, fitted: int) -> tuple[float, bool]:
        """Pearson's χ² for each degree of freedom, and whether it is significantly above 1."""
        from scipy.special import chdtrc

        scatter, spare = self.scatter(rows, f, 0, 0.0), len(rows) - fitted
        if spare < 1:
            return 1.0, False
        chi2 = float(np.square((scatter.target - f) * scatter.weights).sum())
        return chi2 / spare, bool(chdtrc(spare, chi2) < _SIGNIFICANCE)


class Count(Outcome):
    """The nats are half of the deviance."""

    highest: ClassVar[float] = math.inf

    def sizes(self, rows: Rows) -> Floats:
        """The trials or the exposure."""
        return (self.unit * rows.weights) ** 2

    def is_at_end(self, rows: Rows, f: Floats) -> np.ndarray:
        """For each row, whether the prediction rules out every count but the lowest or highest."""
        return np.asarray(self.sizes(rows) * self.terms(rows, f)[2] < _AT_END)

    def all_at_end(self, rows: Rows) -> np.ndarray:
        """For each group, whether all its counts are zero or all are at their highest."""
        return (_by_group(rows, rows.y > 0) == 0) | (_by_group(rows, rows.y < self.highest) == 0)

    def fitted_at_end(self, rows: Rows, f: Floats) -> np.ndarray:
        """Likewise, and the predictions add up to less than half a count from that."""
        return self.all_at_end(rows) & (
            _by_group(rows, np.abs(f - rows.y) * self.sizes(rows)) < 0.5
        )

    def is_impossible(self, rows: Rows, f: Floats) -> np.ndarray:
        """For each row, whether the prediction is at an end of the range and the count is not."""
        return self.is_at_end(rows, f) & (np.abs(rows.y - f) * self.sizes(rows) > 0.25)

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """A count that hardly varies says nothing of the dispersion, and nor does one trial."""
        counted = self.sizes(rows) * self.terms(rows, f)[2] > _HARDLY
        if self.highest == 1:
            counted &= self.sizes(rows) > 1.5
        if not counted.any():
            return 1.0
        ratio, is_over = self._dispersion(rows.take(counted), f[counted], fitted)
        return math.sqrt(ratio) if is_over else 1.0

    def held_in_range(self, curves: list[Formula], n_inputs: int) -> list[Formula]:
        """Formulas with no link are in range on the rows. Far from those they may need a stop."""
        everywhere = np.full((1, n_inputs), np.inf)
        ends = np.array([enclose_each(f, -everywhere, everywhere)[:2] for f in curves])
        if not ends.min() >= 0:
            curves = [apply(op.MAX, formula, 0) for formula in curves]
        if not np.nan_to_num(ends, nan=np.inf, posinf=np.inf).max() <= self.highest:
            curves = [apply(op.MIN, formula, self.highest) for formula in curves]
        return curves

    def chance_of_at_most(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        raise NotImplementedError

    def gaussian_target(self, rows: Rows, f: Floats) -> Floats:
        """By randomised quantile residuals (Dunn and Smyth, 1996)."""
        from scipy.special import ndtri

        sizes = self.sizes(rows)
        counts = np.round(rows.y * sizes)
        high = self.chance_of_at_most(counts, sizes, f)
        low = np.where(counts > 0, self.chance_of_at_most(counts - 1, sizes, f), 0)
        chance = low + np.random.default_rng(0).random(len(f)) * (high - low)
        # On the scale of the rows' own weights, which is what the tests for a pattern assume.
        return f + ndtri(np.clip(np.nan_to_num(chance), 1e-9, 1 - 1e-9)) / rows.weights


class Binomial(Count):
    highest = 1.0
    link = 1 / (1 + apply(op.EXP, -_U)), apply(op.LOG, _U / (1 - _U))

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        y, p = rows.y, np.where((f >= 0) & (f <= 1), np.clip(f, _EDGE, 1 - _EDGE), np.nan)
        return _divergence(y, p) + _divergence(1 - y, 1 - p), y, p * (1 - p)

    def chance_of_at_most(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        from scipy.special import betainc

        return np.where(counts < sizes - 0.5, betainc(sizes - counts, counts + 1, 1 - f), 1.0)


class Poisson(Count):
    link = apply(op.EXP, _U), apply(op.LOG, _U)

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        rate = np.where(f >= 0, np.maximum(f, _EDGE * (rows.centre or 1.0)), np.nan)
        return _divergence(rows.y, rate) + rate - rows.y, rows.y, rate

    def chance_of_at_most(self, counts: Floats, sizes: Floats, f: Floats) -> Floats:
        from scipy.special import gammaincc

        return np.asarray(gammaincc(counts + 1, sizes * f))


def _by_group(rows: Rows, values: np.ndarray) -> np.ndarray:
    """Their sums. Without groups there is one."""
    return np.bincount(np.zeros(len(rows), int) if rows.groups is None else rows.groups, values)


def _divergence(y: Floats, f: Floats) -> Floats:
    return y * np.log(np.where(y > 0, y, 1) / f)


@dataclass(frozen=True)
class OwnLoss(Outcome):
    """Each row is stepped on by the parabola about y that has the loss's slope at f.

    For the exponential family that is Fisher's scoring, and for |y - f| the usual reweighting.
    """

    formula: Formula = _U  # in y and f

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        near = 1e-9 * (np.abs(rows.y) + rows.spread)
        off = np.where(np.abs(f - rows.y) < near, rows.y + np.copysign(near, f - rows.y), f)
        slope, miss = self._slope(rows, off), np.abs(off - rows.y)
        nats = self.formula.evaluate(np.column_stack([rows.y, f]))
        return nats, off - np.sign(slope) * miss, miss / np.maximum(np.abs(slope), 1e-150)

    def information(self, rows: Rows, f: Floats, scatter: Scatter) -> Floats:
        """A loss with a kink has no curvature to read, but its squared slope has the same mean."""
        if not self._is_kinked(rows, f):
            return scatter.weights
        return self.unit * rows.weights * np.abs(self._slope(rows, f)) + 1e-150

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """As if the loss were divided by the dispersion, which may also be far below 1."""
        ratio, is_over = self._dispersion(rows, f, fitted)
        if not (is_over or 0 < ratio < _LEAST_DISPERSION):
            return 1.0
        return ratio if self._is_kinked(rows, f) else math.sqrt(ratio)

    def _is_kinked(self, rows: Rows, f: Floats) -> bool:
        slope, nearer = self._slope(rows, f), self._slope(rows, rows.y + 1e-3 * (f - rows.y))
        return bool(np.mean(np.abs(nearer) > 0.5 * np.abs(slope)) > 0.9 and np.ptp(np.sign(slope)))

    def _slope(self, rows: Rows, f: Floats) -> Floats:
        return derivative(self.formula, 1).evaluate(np.column_stack([rows.y, f]))


def parse_loss(loss: str, definitions: Definitions) -> Formula | None:
    """None for one of the named losses."""
    if loss in (*LOSSES, *COUNTS):
        return None
    choices = f"loss must be one of {', '.join((*LOSSES, *COUNTS))}, or a formula in y and f"
    if loss.isidentifier():
        raise UsageError(f"{choices}, not {loss!r}.")
    formula, others = parse_with_parameters(loss, ["y", "f"], definitions)
    if others:
        raise UsageError(f"{choices}. {loss!r} also uses {others[0]!r}.")
    if formula.variables != {0, 1}:
        raise UsageError(f"{choices}. {loss!r} must use both: y is the target, f the prediction.")
    return formula.written_out()


@np.errstate(all="ignore")
def _check_has_least(text: str, loss: Formula, y: Floats) -> None:
    y = y[:1000]
    steps = (np.abs(y).max() or 1.0) * np.outer([-1, 1], [0.1, 1, 1e3, 1e6])
    nats = np.array([[loss.evaluate(np.c_[y, y + step]).mean() for step in way] for way in steps])
    if (np.diff(nats) < 0).all(axis=1).any() and np.nanmin(nats[:, 3] - nats[:, 2]) < -1:
        raise UsageError(f"The loss {text!r} falls without end as f leaves y. Check its sign.")
    if not any(derivative(loss, 1).evaluate(np.c_[y, y + step]).any() for step in steps.flat):
        raise UsageError(f"The loss {text!r} is flat in f, so it cannot guide a fit.")


def outcome_for(
    loss: str, y: Floats, weights: Floats | None, definitions: Definitions
) -> Outcome | None:
    """None for a loss that is a noise with a scale. Without weights, y holds the counts."""
    unit = 1.0 if weights is None else float(weights.max())
    if formula := parse_loss(loss, definitions):
        _check_has_least(loss, formula, y)
        return OwnLoss("own", 0.0, unit, formula)
    if loss not in COUNTS:
        return None
    if y.min() < 0:
        raise UsageError(f"A count cannot be negative, but the target has {y.min():g}.")
    odd = y[(y > 1) | ((y % 1 != 0) & (weights is None))]
    if loss == "binomial" and len(odd):
        raise UsageError(
            f"loss=binomial needs a target of 0 and 1, or counts and a column of trials=. "
            f"This one has {odd[0]:g}."
        )
    if weights is None and (y % 1).any():
        raise UsageError(
            f"A count is a whole number, but the target has {y[y % 1 != 0][0]:g}. "
            "For a rate, give the counts and exposure=."
        )
    return (Binomial if loss == "binomial" else Poisson)(loss, 0.0, unit)
