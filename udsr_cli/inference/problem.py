"""A regression problem: the rows to fit, the rows held out, and the error of a formula on them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

# "auto" takes the noise to be absolute or relative, whichever explains the residuals better.
LOSSES = ("auto", "absolute", "relative", "robust")

# More rows than these cost time and change no formula.
MAX_TRAIN_ROWS = 10_000
MAX_VALIDATION_ROWS = 2_500
MIN_ROWS_TO_HOLD_OUT = 50
VALIDATION_SHARE = 0.2
_QUICK_ROWS = 512

# The robust loss caps each residual at this multiple of this quantile of their sizes. For Gaussian
# noise that is 3.8 deviations, and up to a fifth of the rows may be outliers.
ROBUST_CAP = 3.0
ROBUST_QUANTILE = 0.8

# What rounding in float64 can leave of an exact fit, relative to the target's size.
_ARITHMETIC_NOISE = 1e-12

# A target that varies by less than this factor cannot tell relative noise from absolute.
_WIDE_RANGE = 5.0
_CREDIBLE_RELATIVE_ERROR = 0.3


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in random order, so that any leading slice is a fair sample."""

    X: Floats  # rows × inputs
    y: Floats
    weights: Floats  # each residual is multiplied by its weight
    robust: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: slice | np.ndarray) -> Rows:
        return Rows(self.X[index], self.y[index], self.weights[index], self.robust)

    @cached_property
    def columns(self) -> Floats:
        """X with each input contiguous, as the kernels read it."""
        return np.array(self.X.T, dtype=np.float64, order="C")

    @cached_property
    def centre(self) -> float:
        """The constant that fits best."""
        if self.robust or self.y.min() == self.y.max():
            return float(np.median(self.y))
        return float(np.average(self.y, weights=(self.weights / self.weights.max()) ** 2))

    @cached_property
    def spread(self) -> float:
        """The loss of the best constant, or the target's size if a constant fits it."""
        return self.loss(self.y - self.centre) or self.loss(self.y) or 1.0

    def loss(self, residuals: Floats) -> float:
        """The root mean square of the weighted residuals; infinite if any is undefined."""
        with np.errstate(all="ignore"):
            sizes = np.abs(residuals * self.weights)
            largest = sizes.max()
            if not np.isfinite(largest):
                return np.inf
            if self.robust:
                rank = int(ROBUST_QUANTILE * len(sizes))
                largest = min(largest, ROBUST_CAP * np.partition(sizes, rank)[rank])
                sizes = np.minimum(sizes, largest)
            return float(largest * np.sqrt(np.mean((sizes / largest) ** 2))) if largest else 0.0


@dataclass(frozen=True, eq=False)
class Problem:
    train: Rows
    validation: Rows | None  # None where there are too few rows to spare any
    tolerance: float  # the error below which a fit counts as exact
    noise_may_be_relative: bool = False

    @property
    def n_inputs(self) -> int:
        return self.train.X.shape[1]

    @cached_property
    def positive(self) -> frozenset[int]:
        """The inputs that are never negative."""
        parts = [self.train] if self.validation is None else [self.train, self.validation]
        lowest = np.min([rows.X.min(axis=0) for rows in parts], axis=0)
        return frozenset(np.flatnonzero(lowest >= 0).tolist())

    @cached_property
    def quick(self) -> Rows:
        """Enough training rows to see whether a formula is worth fitting on all of them."""
        return self.train.take(slice(_QUICK_ROWS))

    @cached_property
    def relative(self) -> Problem | None:
        """The problem with residuals taken against the target's size, if that is an option."""
        sizes = np.abs(self.train.y)
        # Near a zero of the target, noise cannot stay relative.
        crosses_zero = self.train.y.min() < 0 < self.train.y.max()
        floor = np.quantile(sizes, 0.5 if crosses_zero else 0.1)
        if not self.noise_may_be_relative or not 0 < _WIDE_RANGE * floor < sizes.max():
            return None

        def reweighted(rows: Rows) -> Rows:
            return replace(rows, weights=rows.weights * floor / np.hypot(rows.y, floor))

        held = None if self.validation is None else reweighted(self.validation)
        return Problem(reweighted(self.train), held, self.tolerance)

    @cached_property
    def _log_scale(self) -> float:
        weights = self.train.weights
        return float(np.log(self.train.spread) - np.log(weights[weights > 0]).mean())

    def nats_per_row(self, error: float, view: Problem) -> float:
        """What a residual costs to state, given the error in `view`: this problem or `relative`."""
        # Weights taken from a noisy target pull a poor fit towards zero, and then flatter it.
        if view is not self and not error < _CREDIBLE_RELATIVE_ERROR:
            return np.inf
        return float(np.log(max(error, self.tolerance))) + view._log_scale - self._log_scale

    def error(self, prediction: Floats, rows: Rows) -> float:
        """The loss as a share of the best constant's: NRMSE, for plain least squares."""
        return rows.loss(rows.y - prediction) / self.train.spread


def split_rows(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the training rows and of the held-out rows, in random order."""
    order = rng.permutation(count)
    held = int(VALIDATION_SHARE * count) if count >= MIN_ROWS_TO_HOLD_OUT else 0
    held = min(held, MAX_VALIDATION_ROWS)
    return order[held : held + MAX_TRAIN_ROWS], order[:held]


def make_problem(
    X: Floats,
    y: Floats,
    split: tuple[np.ndarray, np.ndarray],
    weights: Floats | None = None,
    loss: str = "auto",
) -> Problem:
    """`split` comes from `split_rows`. `weights` multiply the residuals, as 1/σ does."""
    if loss not in LOSSES:
        raise UsageError(f"Unknown loss {loss!r}. Choose from {', '.join(LOSSES)}.")
    undecided = loss == "auto" and weights is None
    weights = np.ones(len(y)) if weights is None else weights
    if loss == "relative":
        if not y.all():
            raise UsageError("loss=relative divides by the target, which is zero in some rows.")
        weights = weights / np.abs(y)
    rows = Rows(X, y, weights / weights.max(), loss == "robust")
    train, held = rows.take(split[0]), rows.take(split[1])
    noise = max(_ARITHMETIC_NOISE * train.loss(train.y), train.loss(_rounding_steps(train.y)))
    return Problem(train, held if len(held) else None, max(noise / train.spread, 1e-11), undecided)


def _rounding_steps(y: Floats) -> Floats:
    """What a fit may be off by because the table was saved with few digits, for each row.

    Fewer than six digits are taken for measurements, or for whole numbers, which are not rounded.
    """
    if np.array_equal(y, np.round(y)):
        return np.zeros_like(y)
    decades = 10.0 ** np.floor(np.log10(np.maximum(np.abs(y), 1e-290)))
    steps = np.zeros_like(y)
    # Tables are saved with a number of significant digits, or with a number of decimals.
    for leading in (decades, np.full_like(y, decades.max())):
        for digits in range(1, 14):
            step = leading * 10.0 ** (1 - digits)
            if np.allclose(y / step, np.round(y / step), rtol=2e-15, atol=0):
                if digits >= 6:
                    steps = np.maximum(steps, step)
                break
    # The inputs were rounded too, and the formula amplifies that.
    return 3 * steps
