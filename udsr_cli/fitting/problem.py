"""A regression problem: the rows to fit and to hold out, their likelihoods, and a fit's error."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.normal_form import positive_inputs
from udsr_cli.expression.parsing import NO_DEFINITIONS, Definitions
from udsr_cli.fitting.exactness import rounding_steps
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.continuous import Gaussian, Relative
from udsr_cli.likelihoods.registry import kind_of, likelihoods_for
from udsr_cli.likelihoods.rows import Rows, Uncached
from udsr_cli.models.specification import Specification
from udsr_cli.tuning import EXACT_ERROR

# More rows than these cost time and change no formula.
MAX_TRAIN_ROWS = 10_000
VALIDATION_SHARE = 0.2
MIN_ROWS_TO_VALIDATE = 50
# A shorter table cannot spare its validation rows: the answer is chosen and fitted on those too.
MIN_ROWS_TO_HOLD_OUT = 1000
_QUICK_ROWS = 512
_OF_LIMITS = 1e-6  # the weight of a censored row in a search
_GROUP_ROWS = 25  # that each group keeps, however many groups there are

# What rounding in float64 can leave of an exact fit, relative to the target's size.
_ARITHMETIC_NOISE = 1e-12
LEAST_TOLERANCE = 1e-11

# A target that varies by less than this factor cannot tell relative noise from absolute.
_WIDE_RANGE = 5.0


@dataclass(frozen=True, eq=False)
class Problem(Uncached):
    """The rows that a formula is to fit, and how it is judged on them. It is immutable."""

    train: Rows  # weighted for least squares, which is what the searches can do
    tolerance: float  # the error below which a fit counts as exact
    likelihoods: tuple[RowLikelihood, ...] = (Gaussian(),)  # to choose from, the plainest first
    own_weights: Floats | None = None  # the user's, where those of `train` are others
    specification: Specification | None = None  # with a template, groups or a family

    @property
    def is_plain(self) -> bool:
        """Whether the searches can work on it as it is. If not, they get working problems."""
        return self.specification is None

    @property
    def plainest(self) -> RowLikelihood:
        """The likelihood that the others must beat."""
        return self.likelihoods[0]

    @property
    def n_inputs(self) -> int:
        """The number of columns that a formula may use."""
        return self.train.X.shape[1]

    @cached_property
    def positive(self) -> frozenset[int]:
        """The inputs that are never negative."""
        return positive_inputs(self.train.X)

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
        """The tolerance of a sub-problem with these rows: the same share of its target's size."""
        return max(self.precision * rows.loss(rows.y) / rows.spread, LEAST_TOLERANCE)

    @property
    def noise_may_be_relative(self) -> bool:
        """Whether some likelihood has relative noise that the weights of `train` lack."""
        is_held = self.own_weights is not None and isinstance(self.plainest, Relative)
        return not is_held and any(each.is_relative for each in self.likelihoods)

    @cached_property
    def quick(self) -> Rows:
        """Enough training rows to see whether a formula is worth fitting on all of them."""
        return self.train.fair_sample(_QUICK_ROWS)

    @cached_property
    def quick_measured(self) -> Rows:
        """Those rows as the likelihood takes them."""
        is_all = len(self.quick) == len(self.train)
        return self.measured if is_all else self.measured.take(slice(len(self.quick)))

    @property
    def weightings(self) -> tuple[Problem, ...]:
        """For least squares: the problem, then the same with relative residuals if they may fit."""
        return self, *self._relative

    def weighting(self, is_relative: bool) -> Problem:
        """The one of `weightings` that suits relative noise, or absolute."""
        return self.weightings[-1] if is_relative else self

    @cached_property
    def _relative(self) -> list[Problem]:
        rows, sizes = self.train, np.abs(self.train.y)
        # Near a zero of the target, noise cannot stay relative.
        if rows.y.min() < 0 < rows.y.max():
            floor = np.quantile(sizes, 0.5)
        else:
            floor = sizes.min() or np.quantile(sizes, 0.25)
        if not self.noise_may_be_relative or not 0 < _WIDE_RANGE * floor < sizes.max():
            return []
        weights = np.maximum(floor / np.maximum(sizes, floor), 1e-100)
        return [Problem(replace(rows, weights=rows.weights * weights), self.tolerance)]

    @staticmethod
    def derived(train: Rows, tolerance: float, may_be_relative: bool) -> Problem:
        """A sub-problem with these rows. Only Gaussian noise, plain or relative, carries over."""
        likelihoods = (Gaussian(), Relative()) if may_be_relative else (Gaussian(),)
        return Problem(train, tolerance, likelihoods)

    def error(self, prediction: Floats, rows: Rows) -> float:
        """The loss of a prediction on `rows`, as a share of the best constant's: the NRMSE."""
        return rows.loss(rows.misses(prediction)) / self.train.spread


def split_rows(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the training rows and of the validation rows, in random order."""
    order = rng.permutation(count)
    held = int(VALIDATION_SHARE * count) if count >= MIN_ROWS_TO_VALIDATE else 0
    held = min(held, round(MAX_TRAIN_ROWS * VALIDATION_SHARE / (1 - VALIDATION_SHARE)))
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
    censoring: np.ndarray | None = None,
    input_errors: Floats | None = None,
) -> Problem:
    """The problem of predicting `y` from `X` under the key `loss`.

    `split` is from `split_rows`. `weights` multiply the residuals: with `errors`, they are 1/σ.
    `groups` numbers each row's group, and `definitions` are the operators that `loss` may use.
    The last two are as a `Table` has them.
    """
    if errors and kind_of(loss).is_relative:  # the errors say how the noise varies
        loss = Gaussian.name
    kind = kind_of(loss)
    kind.check(y, weights is not None)
    # A row of counts may say as little as a toss of a coin.
    can_spare = len(y) >= (MAX_TRAIN_ROWS if kind.is_discrete else MIN_ROWS_TO_HOLD_OUT)
    index = split[0] if can_spare else np.concatenate(split)
    weights = np.ones(len(y)) if weights is None else weights
    unit = float(weights.max())
    weights = np.maximum(weights / unit, 1e-300)
    train = Rows(X, y, weights, kind.is_robust, groups, censoring, input_errors).take(index)
    likelihoods = likelihoods_for(loss, train, unit, errors, definitions)
    own = None
    if (reweighted := kind.search_weights(train)) is not None:
        own = train.weights
        train = replace(train, weights=reweighted)
    if train.censoring is not None:  # which least squares can only leave out
        own = train.weights if own is None else own
        train = replace(train, weights=train.weights * np.where(train.censoring, _OF_LIMITS, 1))
    rounding = train.loss(rounding_steps(train.y)) / train.spread
    # The inputs were rounded too, and a formula amplifies that. Coarse rounding is only a floor.
    rounding *= 3 if 3 * rounding < EXACT_ERROR else 12**-0.5
    arithmetic = _ARITHMETIC_NOISE * train.loss(train.y) / train.spread
    return Problem(train, max(rounding, arithmetic, LEAST_TOLERANCE), likelihoods, own)
