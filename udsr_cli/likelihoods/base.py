"""What every likelihood offers. No code outside this package asks which one it has."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.likelihoods.rows import Rows, weighted_spread


class Working(NamedTuple):
    """A likelihood at some predictions, with the weighted least squares that is a step up it."""

    nll: float  # the negative log-likelihood, plus the likelihood's own price
    scale: float  # the estimate from these residuals
    target: Floats  # the working response
    weights: Floats  # 1/σ for each row


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood(ABC):
    """How measurements scatter about a model's predictions.

    In these methods `f` is the predictions, `doubt` their standard errors, and `weights` the
    precision of each measurement in the table's terms: 1/σ, or the root of the trials or exposure.
    With no weights, the measurement is a usual one.
    """

    name: ClassVar[str]  # as the key `loss` and result.json have it
    is_discrete: ClassVar[bool] = False
    is_reweighted: ClassVar[bool] = False  # whether a fit holds its weights, to be unbiased
    support: ClassVar[tuple[float, float]] = -math.inf, math.inf  # of a prediction
    # The key that names a column by which the target is divided.
    divisor_key: ClassVar[str | None] = None

    scale: float = 1.0
    degrees: float = math.inf  # of freedom, that the fit has left
    # What result.json reports beside the scale: `chi2` or `deviance` with `dof`, and `pattern`.
    statistics: Mapping[str, float] = field(default_factory=dict)

    @property
    def scale_degrees(self) -> float:
        """The degrees of freedom of the scale: infinite if it is known, and 0 if nothing tells."""
        return self.degrees

    @property
    def process_noise(self) -> Floats | float:
        """The variance that each output's rate gains at random in a unit of time."""
        return 0.0

    @abstractmethod
    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        """The standard deviation of a measurement about each prediction."""

    @abstractmethod
    def describe(self) -> str:
        """The fitted noise in a few words that a user can read."""

    def noise(self, f: Floats, weights: Floats | None) -> Floats:
        """The `deviation` about predictions that are certain."""
        return self.deviation(f, np.zeros_like(f), weights)

    def quantile(
        self, share: Floats | float, f: Floats, doubt: Floats, weights: Floats | None
    ) -> Floats:
        """The value that a new measurement stays below with the probability `share`."""
        from scipy.special import stdtrit

        t = stdtrit(self.scale_degrees, share)
        return f + np.sign(t) * np.hypot(self.noise_quantile(share, f, weights), doubt * t)

    def curve_quantile(self, share: Floats | float, f: Floats, doubt: Floats) -> Floats:
        """The value that the true curve stays below with the probability `share`."""
        from scipy.special import stdtrit

        return f + doubt * stdtrit(self.scale_degrees, share)

    def noise_quantile(self, share: Floats | float, f: Floats, weights: Floats | None) -> Floats:
        """That quantile of a measurement less its prediction, if the prediction is certain."""
        from scipy.special import stdtrit

        return self.noise(f, weights) * stdtrit(self.scale_degrees, share)

    def observable(self, values: Floats, weights: Floats | None) -> Floats:
        """The nearest values that a measurement can have."""
        return values

    def to_json(self) -> dict[str, Any]:
        """The field `noise` of result.json."""
        degrees = {"degrees": self.degrees} if math.isfinite(self.degrees) else {}
        return {"model": self.name, "scale": self.scale, **degrees, **self.statistics}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], **own: Any) -> Self:
        """The inverse of `to_json`. A subclass passes the values of its `own` fields."""
        names = stored.keys() & {"chi2", "deviance", "dof", "pattern"}
        statistics = {name: stored[name] for name in sorted(names)}
        degrees = stored.get("degrees", math.inf)
        return cls(scale=float(stored["scale"]), degrees=degrees, statistics=statistics, **own)


@dataclass(frozen=True, eq=False, kw_only=True)
class RowLikelihood(Likelihood):
    """A likelihood under which the rows of a table are independent."""

    price: ClassVar[float] = 0.0  # in nats: minus the log of its prior probability
    is_offered: ClassVar[bool] = True  # whether the key `loss` takes its name
    # Whether a scale is fitted. Without one, least squares is no guide and must be iterated.
    has_scale: ClassVar[bool] = True
    noise_parameters: ClassVar[int] = 1  # that are fitted, as AIC counts them
    is_relative: ClassVar[bool] = False  # whether the noise grows with the prediction
    is_robust: ClassVar[bool] = False  # see `Rows.size`
    weighs_by_residual: ClassVar[bool] = False  # so that weighted residuals understate the scale
    # Whether the plain size of a residual says how bad a miss is.
    is_absolute: ClassVar[bool] = True
    # From any number into the support, and back. Both are formulas in one input.
    link: ClassVar[tuple[Formula, Formula] | None] = None
    link_name: ClassVar[str] = ""

    unit: float = 1.0  # the table's weight of a row whose weight in `Rows` is 1
    # With the user's errors, the σ of such a row. A fitted scale may only exceed it.
    least_scale: float = 0.0

    @classmethod
    def check(cls, y: Floats, is_weighted: bool) -> None:
        """Raises UsageError if no table with the target `y` can have this likelihood."""

    @classmethod
    def competes(cls, rows: Rows, has_errors: bool) -> bool:
        """Whether `loss=auto` tries it on these rows."""
        return False

    @classmethod
    def candidates(cls, rows: Rows, unit: float, has_errors: bool) -> list[RowLikelihood]:
        """Its versions for these rows. With `has_errors`, the table's weights are 1/σ."""
        return [cls(unit=unit)]

    @classmethod
    def search_weights(cls, rows: Rows) -> Floats | None:
        """The weights for a search by least squares, if they are not the rows' own."""
        return None

    @abstractmethod
    def evaluate(self, rows: Rows, f: Floats, fitted: int, precision: float) -> Working:
        """At the predictions `f` of a model with `fitted` parameters.

        Residuals under `precision`, as a share of the target's size, count as that.
        """

    @abstractmethod
    def row_nll(self, rows: Rows, f: Floats) -> Floats:
        """Each row's negative log-likelihood at a scale of 1, up to a constant."""

    @abstractmethod
    def variance(self, rows: Rows, f: Floats) -> Floats:
        """The variance about each prediction, for a weight and a scale of 1."""

    @abstractmethod
    def calibrated(self, rows: Rows, f: Floats, fitted: int) -> Self:
        """The likelihood in the table's own units, with its statistics, as a result keeps it.

        `rows` are the whole table, with its own weights.
        """

    @abstractmethod
    def deviance(self, rows: Rows, f: Floats) -> float:
        """Minus twice the log-likelihood at the likeliest scale, with all its constants."""

    @abstractmethod
    def for_profile(self, rows: Rows, f: Floats) -> tuple[RowLikelihood, Rows] | None:
        """A likelihood and rows whose negative log-likelihood is least at the fit `f`.

        Tests and profiles compare other predictions under these. None if there are none.
        """

    def propagated(
        self, rows: Rows, f: Floats, offsets: Floats, variances: Floats, scale: float
    ) -> Working | None:
        """With limits and uncertain predictions: see `censoring.propagated`. Otherwise None.

        A prediction made without its row lies `offsets` from `f`, and has `variances`. Both are
        in the units of weighted residuals. The new scale is sought near `scale`.
        """
        return None

    def standardised(self, rows: Rows, f: Floats) -> Floats:
        """Residuals that are about standard normal if `f` is the law. It must be `calibrated`."""
        return self.residuals(rows.y, f) / self.noise(f, rows.weights)

    def weights(self, rows: Rows, f: Floats) -> Floats:
        """The reciprocal of each row's σ, up to the scale."""
        return rows.weights

    def residuals(self, y: Floats, f: Floats) -> Floats:
        """The working residuals, which scatter evenly about zero."""
        return y - f

    def information(self, rows: Rows, f: Floats, working: Working) -> Floats:
        """The root of each row's Fisher information on its prediction."""
        return working.weights

    def signal_to_noise(self, rows: Rows, weights: Floats) -> float:
        """How far the target is from a constant, in units of σ. `weights` are a fit's 1/σ."""
        return weighted_spread(rows.y, weights)

    def gaussian_target(self, rows: Rows, f: Floats) -> Floats:
        """A target that scatters evenly about `f` if that is the law, for tests of a pattern."""
        return rows.y

    def search_target(self, rows: Rows, f: Floats, linked: bool) -> tuple[Floats, Floats] | None:
        """A target and weights for a search by least squares near `f`, unless the rows' will do."""
        return None

    def overdispersed(self, rows: Rows, f: Floats, fitted: int, nll: float) -> tuple[float, float]:
        """The negative log-likelihood if a dispersion is fitted too, and its factor on errors."""
        return nll, 1.0

    def widening(self, rows: Rows, f: Floats, fitted: int) -> float:
        """The factor on the reported standard errors for the rows' dispersion."""
        return 1.0

    def at_end(self, rows: Rows, f: Floats) -> np.ndarray:
        """For each row, whether the prediction is so near an end of the support as to be sure."""
        return np.zeros(len(rows), bool)

    def impossible(self, rows: Rows, f: Floats) -> np.ndarray:
        """For each row, whether the prediction is at an end and the measurement is not."""
        return self.at_end(rows, f) & (np.abs(rows.y - f) * self.sizes(rows) > 0.25)

    def groups_at_end(self, rows: Rows, f: Floats | None = None) -> np.ndarray:
        """For each group, whether all its measurements lie at one end of the support.

        With predictions `f`, those must also add up to less than half a count from there.
        """
        low, high = self.support
        index = rows.group_index
        at_end = (np.bincount(index, rows.y > low) == 0) | (np.bincount(index, rows.y < high) == 0)
        if f is None or not at_end.any():
            return at_end
        return at_end & (np.bincount(index, np.abs(f - rows.y) * self.sizes(rows)) < 0.5)

    def sizes(self, rows: Rows) -> Floats:
        """The squared weights in the table's terms: for counts, the trials or the exposure."""
        return (self.unit * rows.weights) ** 2
