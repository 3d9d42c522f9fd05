"""The user's own loss: a row's negative log-likelihood, as a formula in y and f."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.likelihoods.base import Working
from udsr_cli.likelihoods.family import Family
from udsr_cli.likelihoods.rows import Rows

_LEAST_DISPERSION = 0.1  # under which the loss is taken to lack a scale


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnLoss(Family):
    """A loss that is minimised by reweighting: by the parabola about y that has its slope at f.

    For the exponential family that is Fisher's scoring, and for |y - f| the usual reweighting.
    """

    name = "own"
    is_offered = False
    is_absolute = False

    # In y and f. A stored result leaves it to the run's config.
    formula: Formula = field(default_factory=lambda: variable(0))
    rmse: float = 0.0  # of the fit, which stands in for the scale that a loss lacks

    @np.errstate(all="ignore")
    def check_has_least(self, text: str, y: Floats) -> None:
        """Raises UsageError unless the loss, which the user wrote as `text`, can guide a fit."""
        y = y[:1000]
        steps = (np.abs(y).max() or 1.0) * np.outer([-1, 1], [0.1, 1, 1e3, 1e6])
        nll = np.array(
            [[self.formula.evaluate(np.c_[y, y + s]).mean() for s in way] for way in steps]
        )
        if (np.diff(nll) < 0).all(axis=1).any() and np.nanmin(nll[:, 3] - nll[:, 2]) < -1:
            raise UsageError(f"The loss {text!r} falls without end as f leaves y. Check its sign.")
        if not any(self._slope(y, y + step).any() for step in steps.flat):
            raise UsageError(f"The loss {text!r} is flat in f, so it cannot guide a fit.")

    def terms(self, rows: Rows, f: Floats) -> tuple[Floats, Floats, Floats]:
        near = 1e-9 * (np.abs(rows.y) + rows.spread)
        off = np.where(np.abs(f - rows.y) < near, rows.y + np.copysign(near, f - rows.y), f)
        slope, miss = self._slope(rows.y, off), np.abs(off - rows.y)
        nll = self.formula.evaluate(np.column_stack([rows.y, f]))
        return nll, off - np.sign(slope) * miss, miss / np.maximum(np.abs(slope), 1e-150)

    def information(self, rows: Rows, f: Floats, working: Working) -> Floats:
        """A loss with a kink has no curvature to read, but its squared slope has the same mean."""
        if not self._is_kinked(rows.y, f):
            return working.weights
        return self.unit * rows.weights * np.abs(self._slope(rows.y, f)) + 1e-150

    def search_target(self, rows: Rows, f: Floats, linked: bool) -> tuple[Floats, Floats]:
        """Under |y - f|, a row that is met would outweigh all the others."""
        weights = self.evaluate(rows, f).weights
        return rows.y, np.minimum(weights, 2 * np.median(weights))

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """As if the loss were divided by the dispersion, which may also be far below 1."""
        ratio, is_over = self.dispersion(rows, f, fitted)
        if not (is_over or 0 < ratio < _LEAST_DISPERSION):
            return 1.0
        return ratio if self._is_kinked(rows.y, f) else math.sqrt(ratio)

    def for_profile(self, rows: Rows, f: Floats) -> None:
        """A stored result lacks the formula, and a loss need not be a true likelihood."""

    def calibrated(self, rows: Rows, f: Floats, fitted: int) -> Self:
        return replace(self, unit=1.0, rmse=rows.size(rows.y - f))

    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        return np.full(len(f), self.rmse)

    def describe(self) -> str:
        return "your loss"

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"rmse": self.rmse}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], **own: Any) -> Self:
        return super().from_json(stored, rmse=float(stored["rmse"]))

    def _is_kinked(self, y: Floats, f: Floats) -> bool:
        slope, nearer = self._slope(y, f), self._slope(y, y + 1e-3 * (f - y))
        return bool(np.mean(np.abs(nearer) > 0.5 * np.abs(slope)) > 0.9 and np.ptp(np.sign(slope)))

    def _slope(self, y: Floats, f: Floats) -> Floats:
        return derivative(self.formula, 1).evaluate(np.column_stack([y, f]))
