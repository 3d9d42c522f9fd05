"""A regression problem: the rows to fit, the models of their noise, and a formula's error."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.parsing import NO_DEFINITIONS, Definitions
from udsr_cli.fitting.exactness import rounding_steps
from udsr_cli.likelihoods.continuous import PROPORTIONAL, Noise, Proportional, noises_for
from udsr_cli.likelihoods.counts import COUNTS, outcome_for
from udsr_cli.likelihoods.discrepancy import smooth_basis
from udsr_cli.likelihoods.neighbours import Neighbours, leading_inputs
from udsr_cli.models.specification import Specification
from udsr_cli.tuning import EXACT_ERROR, NOISE_NATS, SPARE_ROWS

# More rows than these cost time and change no formula.
MAX_TRAIN_ROWS = 10_000
MAX_VALIDATION_ROWS = 2_500
MIN_ROWS_TO_VALIDATE = 50
# A shorter table cannot spare its validation rows: the answer is chosen and fitted on those too.
MIN_ROWS_TO_HOLD_OUT = 1000
VALIDATION_SHARE = 0.2
_QUICK_ROWS = 512
_GROUP_ROWS = 25  # that each group keeps, however many groups there are

# The robust loss caps each residual at this multiple of this quantile of their sizes. For Gaussian
# noise that is 3.8 deviations, and up to a fifth of the rows may be outliers.
ROBUST_CAP = 3.0
ROBUST_QUANTILE = 0.8

# What rounding in float64 can leave of an exact fit, relative to the target's size.
_ARITHMETIC_NOISE = 1e-12
_LEAST_TOLERANCE = 1e-11

# A target that varies by less than this factor cannot tell relative noise from absolute.
_WIDE_RANGE = 5.0


class _Cached:
    """A dataclass that leaves its cached properties behind when it goes to another process."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class Rows(_Cached):
    """Rows in random order, so that any leading slice is a fair sample."""

    X: Floats  # rows × inputs
    y: Floats
    weights: Floats  # each residual is multiplied by its weight
    robust: bool = False
    groups: np.ndarray | None = None  # each row's, counted from 0

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: slice | np.ndarray) -> Rows:
        groups = None if self.groups is None else self.groups[index]
        return Rows(self.X[index], self.y[index], self.weights[index], self.robust, groups)

    @property
    def most_parameters(self) -> int:
        """That a search may fit to these rows."""
        return max(1, len(self) - SPARE_ROWS)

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

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(leading_inputs(self.X, self.y), self.groups)

    @cached_property
    def smooth_basis(self) -> Floats:
        return smooth_basis(leading_inputs(self.X, self.y))

    def loss(self, residuals: Floats) -> float:
        """The root mean square of the weighted residuals; infinite if any is undefined."""
        with np.errstate(all="ignore"):
            return self.size(residuals * self.weights)

    def size(self, values: Floats) -> float:
        """The root mean square, of capped values under the robust loss."""
        if not self.robust and 1e-200 < (square := float(values @ values)) < 1e200:
            return (square / len(values)) ** 0.5
        sizes = np.abs(values)
        largest = sizes.max()
        if not np.isfinite(largest):
            return np.inf
        if self.robust:
            rank = int(ROBUST_QUANTILE * len(sizes))
            largest = min(largest, ROBUST_CAP * np.partition(sizes, rank)[rank])
            sizes = np.minimum(sizes, largest)
        return float(largest * np.sqrt(np.mean((sizes / largest) ** 2))) if largest else 0.0


@dataclass(frozen=True, eq=False)
class Problem(_Cached):
    train: Rows  # weighted for least squares, which is what the searches can do
    tolerance: float  # the error below which a fit counts as exact
    likelihoods: tuple[Noise, ...] = (Noise(),)
    own_weights: Floats | None = None  # the user's, where those of `train` hold 1/|y| as well
    frame: Specification | None = None

    @property
    def n_inputs(self) -> int:
        return self.train.X.shape[1]

    @cached_property
    def positive(self) -> frozenset[int]:
        """The inputs that are never negative."""
        return frozenset(np.flatnonzero(self.train.X.min(axis=0) >= 0).tolist())

    @cached_property
    def measured(self) -> Rows:
        """The rows as the likelihood takes them."""
        own = self.own_weights
        return self.train if own is None else replace(self.train, weights=own)

    @cached_property
    def precision(self) -> float:
        """The tolerance as a share of the target's size."""
        return self.tolerance * self.train.spread / (self.train.loss(self.train.y) or 1.0)

    def tolerance_for(self, rows: Rows) -> float:
        """For a sub-problem. It is set by the largest rows, so it goes as a share of them."""
        return max(self.precision * rows.loss(rows.y) / rows.spread, _LEAST_TOLERANCE)

    @property
    def noise_may_be_relative(self) -> bool:
        return self.own_weights is None and any(
            isinstance(n, Proportional) for n in self.likelihoods
        )

    @cached_property
    def quick(self) -> Rows:
        """Enough training rows to see whether a formula is worth fitting on all of them."""
        return self.train.take(slice(_QUICK_ROWS if self.train.groups is None else None))

    @cached_property
    def quick_measured(self) -> Rows:
        """Those rows as the likelihood takes them."""
        is_all = len(self.quick) == len(self.train)
        return self.measured if is_all else self.measured.take(slice(len(self.quick)))

    @property
    def views(self) -> tuple[Problem, ...]:
        """For least squares: the problem, and the same with relative residuals if they may fit."""
        return self, *self._relative

    @cached_property
    def _relative(self) -> list[Problem]:
        rows, sizes = self.train, np.abs(self.train.y)
        # Near a zero of the target, noise cannot stay relative.
        lowest = 0.5 if rows.y.min() < 0 < rows.y.max() else 0.0 if sizes.all() else 0.25
        floor = np.quantile(sizes, lowest)
        if not self.noise_may_be_relative or not 0 < _WIDE_RANGE * floor < sizes.max():
            return []
        weights = np.maximum(floor / np.maximum(sizes, floor), 1e-100)
        return [Problem(replace(rows, weights=rows.weights * weights), self.tolerance)]

    @staticmethod
    def derived(train: Rows, tolerance: float, may_be_relative: bool) -> Problem:
        """A sub-problem. Its target is another, so only the plainest noises carry over."""
        likelihoods = [Noise(), *[Proportional("relative", NOISE_NATS)] * may_be_relative]
        return Problem(train, tolerance, tuple(likelihoods))

    def error(self, prediction: Floats, rows: Rows) -> float:
        """The loss as a share of the best constant's: NRMSE, for plain least squares."""
        return rows.loss(rows.y - prediction) / self.train.spread


def weighted_spread(y: Floats, weights: Floats) -> float:
    """The length of the weighted residuals that the best constant leaves."""
    squares = (weights / weights.max()) ** 2
    return float(np.linalg.norm(weights * (y - y @ squares / squares.sum())))


def split_rows(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the training rows and of the validation rows, in random order."""
    order = rng.permutation(count)
    held = int(VALIDATION_SHARE * count) if count >= MIN_ROWS_TO_VALIDATE else 0
    held = min(held, MAX_VALIDATION_ROWS)
    return order[held : held + MAX_TRAIN_ROWS], order[:held]


def sample_groups(groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As `split_rows`, but each group needs its rows, so none is held out."""
    order, sizes = rng.permutation(len(groups)), np.bincount(groups)
    places = np.empty(len(order), np.intp)
    places[np.argsort(groups[order], kind="stable")] = np.concatenate([*map(np.arange, sizes)])
    quota = np.searchsorted(np.bincount(places).cumsum(), MAX_TRAIN_ROWS, "right")
    return order[places < max(int(quota), _GROUP_ROWS)], order[:0]


def make_problem(
    X: Floats,
    y: Floats,
    split: tuple[np.ndarray, np.ndarray],
    weights: Floats | None = None,
    loss: str = "auto",
    errors: bool = False,
    groups: np.ndarray | None = None,
    definitions: Definitions = NO_DEFINITIONS,
) -> Problem:
    """`split` is from `split_rows`. `weights` multiply the residuals: with `errors`, as 1/σ."""
    if errors and loss in PROPORTIONAL:  # the errors say how the noise varies
        loss = "absolute"
    if loss == "relative" and not y.all():
        raise UsageError("loss=relative divides by the target, which is zero in some rows.")
    if loss == "log" and y.min() <= 0 <= y.max():
        raise UsageError("loss=log needs a target that is never zero and keeps its sign.")
    # A row of counts may say as little as a toss of a coin.
    can_spare = len(y) >= (MAX_TRAIN_ROWS if loss in COUNTS else MIN_ROWS_TO_HOLD_OUT)
    index = split[0] if can_spare else np.concatenate(split)
    outcome, own = outcome_for(loss, y, weights, definitions), None
    weights = np.ones(len(y)) if weights is None else weights
    scaled, sigma = np.maximum(weights / weights.max(), 1e-300), 1 / weights.max()
    train = Rows(X, y, scaled, loss == "robust", groups).take(index)
    with np.errstate(all="ignore"):
        likelihoods = (outcome,) if outcome else noises_for(loss, train, sigma if errors else None)
    if loss in ("relative", "log"):
        own, sizes = train.weights, np.abs(train.y)
        train = replace(train, weights=own * (sizes.min() / sizes))
    rounding = train.loss(rounding_steps(train.y)) / train.spread
    # The inputs were rounded too, and a formula amplifies that. Coarse rounding is only a floor.
    rounding *= 3 if 3 * rounding < EXACT_ERROR else 12**-0.5
    arithmetic = _ARITHMETIC_NOISE * train.loss(train.y) / train.spread
    return Problem(train, max(rounding, arithmetic, _LEAST_TOLERANCE), likelihoods, own)
