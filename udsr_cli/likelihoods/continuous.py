"""Likelihoods with a scale to fit. Under `loss=auto` they compete for each formula."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from udsr_cli import tuning
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import RowLikelihood, Working
from udsr_cli.likelihoods.censoring import log_density, propagated, quantile_residuals, tobit
from udsr_cli.likelihoods.rows import Rows


@dataclass(frozen=True, eq=False, kw_only=True)
class Gaussian(RowLikelihood):
    """One σ for rows of equal weight. The other continuous likelihoods change a part of this."""

    name = "absolute"
    nu: ClassVar[float] = math.inf  # Student's degrees of freedom, by which limits are judged

    usual_weight: float = 1.0  # the table's median

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        return cls.is_offered

    @classmethod
    def candidates(cls, rows: Rows, unit: float, has_errors: bool) -> list[RowLikelihood]:
        if not has_errors:
            return [cls(unit=unit)]
        kinds: list[type[Gaussian]] = [cls, Given] if cls is Gaussian else [cls]
        return [kind(unit=unit, least_scale=1 / unit) for kind in kinds]

    def spread(self, f: Floats) -> Floats | float:
        """σ at the predictions `f`, for a scale and a weight of 1."""
        return 1.0

    def fit_scale(
        self, rows: Rows, residuals: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        """The mean negative log-likelihood, the scale, and each row's σ for least squares.

        The `residuals` are weighted already, and the scale is at least `floor`. `spare` is the
        share of the rows' degrees of freedom that the parameters leave.
        """
        estimate = max(rows.size(residuals) / math.sqrt(spare), floor)
        scale = max(estimate, self.least_scale)
        return math.log(scale) + spare / 2 * (estimate / scale) ** 2, scale, scale

    def weights(self, rows: Rows, f: Floats) -> Floats:
        return rows.weights / self.spread(f) if self.is_relative else rows.weights

    def evaluate(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Working:
        weights, residuals = self.weights(rows, f), self.residuals(rows.y, f)
        floor = precision * (rows.size(weights * rows.y) or 1.0)
        spare = max(rows.measured - fitted, 1) / rows.measured
        if rows.censoring is not None:
            return self._censored(rows, f, weights, residuals, floor, spare)
        each, scale, sigma = self.fit_scale(rows, weights * residuals, floor, spare)
        nll = len(f) * each - float(np.log(weights).sum()) + self.price
        nll = nll if math.isfinite(nll) else math.inf
        return Working(nll, scale, f + residuals, weights / sigma)

    def _censored(
        self, rows: Rows, f: Floats, weights: Floats, residuals: Floats, floor: float, spare: float
    ) -> Working:
        """As `evaluate`, by Tobit's likelihood. The scale allows for the degrees of freedom."""
        assert rows.censoring is not None
        most = math.inf if self.noise_parameters else self.least_scale
        least = min(max(floor, self.least_scale), most)
        found = tobit(weights * residuals, rows.censoring, self.nu, least, most)
        nll = found.nll - float(np.log(weights[rows.is_measured]).sum()) + self.price
        widening = spare**-0.5 if found.scale > least else 1.0
        if self.noise_parameters:
            nll += rows.measured * (math.log(widening) + (widening**-2 - 1) / 2)
        return Working(
            nll if math.isfinite(nll) else math.inf,
            widening * found.scale,
            f + found.residuals / weights,
            weights / found.sigma / widening,
        )

    def propagated(
        self, rows: Rows, f: Floats, offsets: Floats, variances: Floats, scale: float
    ) -> Working | None:
        if rows.censoring is None or math.isfinite(self.nu):
            return None
        weights = self.weights(rows, f)
        least = max(scale / 2, self.least_scale)
        most = 2 * scale if self.noise_parameters else least
        residuals = weights * self.residuals(rows.y, f) - offsets
        found = propagated(residuals, variances, rows.censoring, least, most)
        nll = found.nll - float(np.log(weights[rows.is_measured]).sum())
        target = f + (offsets + found.residuals) / weights
        return Working(nll, found.scale, target, weights / found.sigma)

    def standardised(self, rows: Rows, f: Floats) -> Floats:
        z = self.residuals(rows.y, f) / self.sigma(f, rows.weights)
        return z if rows.censoring is None else quantile_residuals(z, rows.censoring)

    def gaussian_target(self, rows: Rows, f: Floats) -> Floats:
        if rows.censoring is None:
            return rows.y
        drawn = f + self.standardised(rows, f) * self.sigma(f, rows.weights)
        return np.where(rows.is_measured, rows.y, drawn)

    def row_nll(self, rows: Rows, f: Floats) -> Floats:
        return np.square(self.weights(rows, f) * self.residuals(rows.y, f)) / 2

    def variance(self, rows: Rows, f: Floats) -> Floats:
        return np.square(self.spread(f)) * np.ones_like(f)

    def calibrated(self, rows: Rows, f: Floats, fitted: int) -> Self:
        statistics = dict(self.statistics)
        if self.least_scale and rows.measured > fitted:
            chi2 = float(np.square(rows.misses(f) * rows.weights).sum())
            statistics |= {"chi2": min(chi2, 1e300), "dof": rows.measured - fitted}
        usual = float(np.median(rows.weights))
        scale = self.scale * self.unit
        return replace(self, scale=scale, unit=1.0, usual_weight=usual, statistics=statistics)

    def deviance(self, rows: Rows, f: Floats) -> float:
        nll = self.evaluate(rows, f, 0, 1e-16).nll - self.price
        return 2 * nll + rows.measured * math.log(math.tau)

    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows] | None:
        return replace(self, least_scale=0.0), rows

    def sigma(self, f: Floats, weights: Floats | None) -> Floats:
        """The scale of each measurement."""
        weight = self.usual_weight if weights is None else weights
        return self.scale * self.spread(f) * np.ones_like(f) / weight

    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        return self.sigma(f, weights)

    def describe(self) -> str:
        return f"scatter of ±{self.scale / self.usual_weight:.3g}"

    def to_json(self) -> dict[str, Any]:
        weight = {} if self.usual_weight == 1 else {"weight": self.usual_weight}
        return super().to_json() | weight

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], **own: Any) -> Self:
        return super().from_json(stored, usual_weight=float(stored.get("weight", 1)), **own)


class Given(Gaussian):
    """The user's own σ, taken as stated."""

    name = "given"
    is_offered = False
    noise_parameters = 0
    # The others fit a scale, for which they are not charged. So they win only where χ² is about
    # 2.5 of its standard errors too large.
    price = -2 * tuning.NOISE_NATS

    @property
    def scale_degrees(self) -> float:
        return math.inf

    def fit_scale(
        self, rows: Rows, residuals: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        scale = self.least_scale
        return math.log(scale) + min(rows.size(residuals) / scale, 1e100) ** 2 / 2, scale, scale

    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows]:
        return replace(self, least_scale=self.scale), rows

    def describe(self) -> str:
        return "scatter as the errors say"


class Robust(Gaussian):
    """Least squares with capped residuals."""

    name = "robust"
    is_robust = True
    is_reweighted = True
    nu = 4

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        return False

    def for_profile(self, rows: Rows, f: Floats) -> None:
        return None


class Student(Gaussian):
    """Heavy tails, so that a few stray rows bend no formula."""

    name = "student"
    price = 2 * tuning.NOISE_NATS
    weighs_by_residual = True
    nu = 4

    def fit_scale(
        self, rows: Rows, residuals: Floats, floor: float, spare: float
    ) -> tuple[float, float, Floats | float]:
        nu, floor = self.nu, max(floor, self.least_scale)
        scale = max(self._first_scale(rows, np.abs(residuals), spare), floor)
        # The rows that a fit can pass through exactly say nothing of the scale.
        for _ in range(4):
            z2 = (residuals / scale) ** 2
            scale = max(scale * math.sqrt((nu + 1) * (z2 / (nu + z2)).mean() / spare), floor)
        z = residuals / scale
        nll = math.log(scale / math.sqrt(math.tau)) - float(log_density(z, nu).mean())
        return nll, scale, scale * np.sqrt((nu + z**2) * (nu + 3)) / (nu + 1)

    def _first_scale(self, rows: Rows, sizes: Floats, spare: float) -> float:
        """The mean size of the residuals, unless gross outliers put that far above the scale."""
        mean = float(sizes.mean())
        inliers = len(sizes) - int(len(sizes) * spare / (self.nu + 1))  # at the fewest
        # A target that is nearly always one value has no likeliest scale but zero.
        if np.count_nonzero(sizes < mean) < inliers or _most_ties(rows.y) >= inliers:
            return mean
        return float(np.partition(sizes, inliers - 1)[inliers - 1])

    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        return self.sigma(f, weights) * math.sqrt(self.nu / (self.nu - 2))

    def noise_quantile(self, share: Floats | float, f: Floats, weights: Floats | None) -> Floats:
        from scipy.special import stdtrit

        return self.sigma(f, weights) * stdtrit(min(self.degrees, self.nu), share)

    def describe(self) -> str:
        return f"scatter of ±{self.scale / self.usual_weight:.3g} with some stray rows"


class Growing(Gaussian):
    """A σ that grows with the prediction. It does not follow the target, which is noisy."""

    is_relative = True
    is_absolute = False
    is_reweighted = True

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        """Errors and weights say how the noise varies, and over a narrow range it hardly can."""
        is_told = has_errors or rows.input_errors is not None or np.ptp(rows.weights) > 0
        sizes = np.abs(rows.y)
        return bool(not is_told and sizes.max() > 1.5 * sizes.min())

    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows]:
        """The fit is by reweighted least squares, so the weights stay as they ended."""
        return Gaussian(degrees=self.degrees), replace(rows, weights=self.weights(rows, f))


class Relative(Growing):
    """σ = scale·|f|."""

    name = "relative"
    price = tuning.NOISE_NATS

    @classmethod
    def check(cls, y: Floats, is_weighted: bool) -> None:
        if not y.all():
            raise UsageError("loss=relative divides by the target, which is zero in some rows.")

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        return super().competes(rows, has_errors) and bool(rows.y.all())

    @classmethod
    def search_weights(cls, rows: Rows) -> Floats:
        sizes = np.abs(rows.y)
        return rows.weights * (sizes.min() / sizes)

    def spread(self, f: Floats) -> Floats:
        return np.abs(f)

    def describe(self) -> str:
        return f"scatter of ±{_percent(self.scale / self.usual_weight)} of the value"


class LogNormal(Relative):
    """Gaussian noise in the logarithm of the target."""

    name = "log"
    is_reweighted = False

    @classmethod
    def check(cls, y: Floats, is_weighted: bool) -> None:
        if y.min() <= 0 <= y.max():
            raise UsageError("loss=log needs a target that is never zero and keeps its sign.")

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        return super().competes(rows, has_errors) and _keeps_sign(rows.y)

    def residuals(self, y: Floats, f: Floats) -> Floats:
        return f * np.log(y / f)

    def evaluate(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Working:
        found = super().evaluate(rows, f, fitted, precision)
        if found.nll == math.inf:
            return found
        # The density of y is that of log(y) over y, where the weights have put f.
        change = float(np.log(rows.y / f).sum(where=rows.is_measured))
        return found._replace(nll=found.nll + change)

    def noise_quantile(self, share: Floats | float, f: Floats, weights: Floats | None) -> Floats:
        return f * np.expm1(super().noise_quantile(share, f, weights) / f)

    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows]:
        return self, rows

    def describe(self) -> str:
        if (sigma := self.scale / self.usual_weight) < 0.2:
            return f"scatter of ±{_percent(sigma)} of the value (log-normal)"
        return f"scatter by a factor of {math.exp(min(sigma, 700)):.3g} (log-normal)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Mixed(Growing):
    """σ = scale·√(knee² + f²)."""

    name = "mixed"
    price = 2 * tuning.NOISE_NATS
    noise_parameters = 2
    knee_power: ClassVar[int] = 1  # the knee is this power of the floor, for a scale of 1

    knee: float = 0.0

    @classmethod
    def candidates(cls, rows: Rows, unit: float, has_errors: bool) -> list[RowLikelihood]:
        size = rows.size(rows.y) or 1.0
        return [cls(unit=unit, knee=share * size) for share in (0.02, 0.15, 0.6)]

    @property
    def floor(self) -> float:
        """σ where the prediction is zero."""
        return float(self.scale * self.knee ** (1 / self.knee_power))

    def spread(self, f: Floats) -> Floats:
        return self.knee * np.sqrt(1 + (f / self.knee) ** 2)

    def describe(self) -> str:
        return (
            f"scatter of ±{self.floor:.3g} near zero and ±{_percent(self.scale)} of a large value"
        )

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | ({"floor": self.floor} if self.knee else {})

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], **own: Any) -> Self:
        knee = (stored.get("floor", 0.0) / stored["scale"]) ** cls.knee_power
        return super().from_json(stored, knee=knee)


class Shot(Mixed):
    """σ = scale·√(knee + |f|), as for counts in any unit."""

    name = "shot"
    noise_parameters = 1
    knee_power = 2

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        return super().competes(rows, has_errors) and _keeps_sign(rows.y)

    @classmethod
    def candidates(cls, rows: Rows, unit: float, has_errors: bool) -> list[RowLikelihood]:
        """A count of zero is below half of the least count, and says no more than that."""
        sizes = np.abs(rows.y)
        least = sizes[sizes > 0].min(initial=2 * (rows.size(rows.y) or 1.0))
        return [cls(unit=unit, knee=0.0 if sizes.all() else float(least) / 2)]

    def spread(self, f: Floats) -> Floats:
        return np.sqrt(self.knee + np.abs(f))

    def describe(self) -> str:
        return f"scatter of ±{self.scale:.3g} times the root of the value, as in counting"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _most_ties(y: Floats) -> int:
    return int(np.unique(y, return_counts=True)[1].max())


def _keeps_sign(y: Floats) -> bool:
    return bool(y.min() >= 0 or y.max() <= 0)
