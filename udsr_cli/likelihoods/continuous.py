"""Likelihoods: the models of the noise, which compete for each formula."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.tuning import NOISE_NATS

if TYPE_CHECKING:
    from udsr_cli.fitting.problem import Rows

PROPORTIONAL = ("relative", "log", "mixed", "shot")
LOSSES = ("auto", "absolute", *PROPORTIONAL, "student", "robust")
STUDENT_DEGREES = 4
_KNEES = (0.02, 0.15, 0.6)  # of the mixed noise, as shares of the target's size


class Scatter(NamedTuple):
    """What a model of the noise makes of a formula's predictions."""

    nll: float  # minus the log likelihood, plus the noise's own price
    scale: float  # of the residuals, once they are multiplied by `Noise.weights`
    # Weighted least squares towards this target is a step up the likelihood. Weights are 1/σ.
    target: Floats
    weights: Floats


@dataclass(frozen=True)
class Noise:
    """Gaussian, with one σ for rows of equal weight. The other models change a part of this."""

    name: str = "absolute"
    nats: float = 0.0
    # With the user's σ, that of a row of weight 1. A fitted scale may exceed it, but no less.
    least_scale: float = field(default=0.0, kw_only=True)

    def weights(self, rows: Rows, f: Floats) -> Floats:
        return rows.weights

    def residuals(self, rows: Rows, f: Floats) -> Floats:
        return rows.y - f

    def nll(
        self, rows: Rows, r: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        """The nats for each row, the scale, and what the weights are divided by."""
        estimate = max(rows.size(r) / math.sqrt(spare), floor)
        scale = max(estimate, self.least_scale)
        return math.log(scale) + spare / 2 * (estimate / scale) ** 2, scale, scale

    def information(self, rows: Rows, f: Floats, scatter: Scatter) -> Floats:
        """The root of each row's Fisher information on its prediction."""
        return scatter.weights

    def gaussian_target(self, rows: Rows, f: Floats) -> Floats:
        """A target that scatters evenly about `f` if that is the law, for tests of a pattern."""
        return rows.y

    def scatter(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Scatter:
        """Residuals under `precision`, as a share of the target's size, count as that."""
        weights, residuals = self.weights(rows, f), self.residuals(rows, f)
        floor = precision * (rows.size(weights * rows.y) or 1.0)
        spare = max(len(f) - fitted, 1) / len(f)
        nats, scale, sigma = self.nll(rows, weights * residuals, floor, spare)
        total = len(f) * nats - float(np.log(weights).sum()) + self.nats
        return Scatter(
            total if math.isfinite(total) else math.inf, scale, f + residuals, weights / sigma
        )


@dataclass(frozen=True)
class Proportional(Noise):
    """σ = scale·√(knee² + f²). It follows the prediction, since the target itself is noisy."""

    knee: float = 0.0

    @property
    def floor(self) -> float:
        """σ where the prediction is zero, for a scale of 1."""
        return self.knee

    def weights(self, rows: Rows, f: Floats) -> Floats:
        return rows.weights / (
            self.knee * np.sqrt(1 + (f / self.knee) ** 2) if self.knee else np.abs(f)
        )


class Shot(Proportional):
    """σ = scale·√(knee + |f|), as for counts in any unit."""

    @property
    def floor(self) -> float:
        return math.sqrt(self.knee)

    def weights(self, rows: Rows, f: Floats) -> Floats:
        return rows.weights / np.sqrt(self.knee + np.abs(f))


class LogNormal(Proportional):
    def residuals(self, rows: Rows, f: Floats) -> Floats:
        return f * np.log(rows.y / f)

    def scatter(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Scatter:
        found = super().scatter(rows, f, fitted, precision)
        # The density of y is that of log(y) over y, where the weights have put f.
        change = float(np.log(rows.y / f).sum()) if found.nll < math.inf else 0.0
        return found._replace(nll=found.nll + change)


class Student(Noise):
    """Heavy tails, so that a few stray rows bend no formula."""

    def nll(
        self, rows: Rows, r: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        floor = max(floor, self.least_scale)
        # The rows that a fit can pass through exactly say nothing of the scale.
        scale, nu = max(float(np.abs(r).mean()), floor), STUDENT_DEGREES
        for _ in range(4):
            z = (r / scale) ** 2
            scale = max(scale * math.sqrt((nu + 1) * (z / (nu + z)).mean() / spare), floor)
        tails = 1 + (r / scale) ** 2 / nu
        peak = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) + math.log(2 / nu) / 2
        nats = math.log(scale) - peak + (nu + 1) / 2 * float(np.log(tails).mean())
        return nats, scale, scale * np.sqrt(tails * nu * (nu + 3)) / (nu + 1)


class Given(Noise):
    """The user's own σ, taken as stated."""

    def nll(
        self, rows: Rows, r: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        scale = self.least_scale
        return math.log(scale) + min(rows.size(r) / scale, 1e100) ** 2 / 2, scale, scale


def noises_for(loss: str, rows: Rows, sigma: float | None = None) -> tuple[Noise, ...]:
    """The models that `loss` admits, the plainest first. `sigma` is the user's, at weight 1."""
    size, sizes = rows.size(rows.y) or 1.0, np.abs(rows.y)
    least = sigma or 0.0
    # A count of zero is below half of the least count, and says no more than that.
    half_count = 0.0 if sizes.all() else float(sizes[sizes > 0].min(initial=2 * size)) / 2
    families: dict[str, list[Noise]] = {
        "absolute": [Noise(least_scale=least)],
        "robust": [Noise("robust", least_scale=least)],  # `Rows.size` caps the residuals
        "student": [Student("student", 2 * NOISE_NATS, least_scale=least)],
        "relative": [Proportional("relative", NOISE_NATS)],
        "log": [LogNormal("log", NOISE_NATS)],
        "mixed": [Proportional("mixed", 2 * NOISE_NATS, knee * size) for knee in _KNEES],
        "shot": [Shot("shot", 2 * NOISE_NATS, half_count)],
    }
    if sigma is not None:
        # The others fit a scale, for which they are not charged. So they win only where χ² is
        # about 2.5 of its standard errors too large.
        families["absolute"].append(Given("given", -2 * NOISE_NATS, least_scale=sigma))
    if loss != "auto":
        return tuple(families[loss])
    names = ["absolute", "student"]
    # Weights already say how the noise varies, and over a narrow range it hardly can.
    if sigma is None and np.ptp(rows.weights) == 0 and sizes.max() > 1.5 * sizes.min():
        names.append("mixed")
        keeps_sign = rows.y.min() >= 0 or rows.y.max() <= 0
        if sizes.all():
            names.append("relative")
        if sizes.all() and keeps_sign:
            names.append("log")
        if keeps_sign:
            names.append("shot")
    return tuple(noise for name in names for noise in families[name])
