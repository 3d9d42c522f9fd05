"""`SymbolicClassifier`: a formula for the probability of one of two classes."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from udsr_cli.data.binary import which_is_one
from udsr_cli.data.settings import MIN_ROWS
from udsr_cli.errors import UsageError
from udsr_cli.estimator.base import SymbolicEstimator
from udsr_cli.estimator.cells import as_plain_numbers
from udsr_cli.estimator.extras import split_off
from udsr_cli.estimator.rows import checked_weights, floats, table_of
from udsr_cli.expression.formula import Floats

_EDGE = float(np.finfo(np.float64).eps)  # a logistic curve rounds to 1, which has no log-odds


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):
    """Finds a formula for the probability of `classes_[1]`, as `udsr solve loss=binomial` does.

    The parameters and attributes are those of `SymbolicRegressor`, without `loss`.

    Attributes
    ----------
    classes_ : array
        The two labels, sorted.
    """

    def __init__(
        self,
        *,
        budget_seconds: float | None = None,
        budget_evaluations: int | None = None,
        operators: list[str] | None = None,
        max_size: int | None = None,
        require: list[str] | None = None,
        guesses: list[str] | None = None,
        threads: int | None = None,
        random_state: Any = None,
        settings: dict[str, Any] | None = None,
        out: str | Path | None = None,
    ) -> None:
        self.budget_seconds = budget_seconds
        self.budget_evaluations = budget_evaluations
        self.operators = operators
        self.max_size = max_size
        self.require = require
        self.guesses = guesses
        self.threads = threads
        self.random_state = random_state
        self.settings = settings
        self.out = out

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
    ) -> SymbolicClassifier:
        """A weight of 2 counts its row twice. `groups` has a label for each row."""
        keys = self.settings or {}
        if keys.get("loss", "binomial") != "binomial" or keys.get("trials") or keys.get("exposure"):
            raise UsageError(
                "SymbolicClassifier takes one outcome a row, under loss=binomial. For another "
                "loss, trials or exposure, use SymbolicRegressor."
            )
        X, extras = split_off(X, keys, group=groups)
        settings = self._settings(extras, "binomial")
        name = getattr(y, "name", None)
        if settings.time is not None:
            raise UsageError("time is for SymbolicRegressor: classes have no rates.")
        X, _, details = as_plain_numbers(X, None, settings.input_errors)
        X, y = validate_data(self, X, y, dtype="numeric", ensure_min_samples=MIN_ROWS)
        check_classification_targets(y)
        weights = checked_weights(sample_weight, len(X))
        classes = np.unique(y[weights > 0])
        if len(classes) == 1:
            raise UsageError(f"y has only one class, {str(classes[0])!r}, and a fit needs two.")
        if len(classes) > 2:
            raise UsageError(
                f"Only binary classification is supported. y has {len(classes):,} classes: for "
                "more than two, wrap this in sklearn.multiclass.OneVsRestClassifier."
            )
        target = name if isinstance(name, str) else "y"
        ones = floats(y == classes[1])
        table = table_of(
            floats(X), ones, weights, extras, self._headers, target, "binomial", details
        )
        table = replace(table, notes=(which_is_one(target, *map(str, classes)),))
        self._solve({"": table}, settings, flat=True)
        self.classes_ = classes
        self._share = float(np.average(ones, weights=weights))
        return self

    def predict_proba(self, X: Any, size: int | None = None, *, groups: Any = None) -> Floats:
        """A column for each class. Where the formula is undefined, their shares in the fit."""
        chance = self._evaluate(X, size, groups)
        if (undefined := ~np.isfinite(chance)).any():
            warnings.warn(
                f"In {undefined.sum():,} of {len(chance):,} rows the formula is undefined, so they "
                "get the classes' shares of the training rows.",
                stacklevel=2,
            )
        chance = np.where(undefined, self._share, chance)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Any, size: int | None = None, *, groups: Any = None) -> NDArray:
        """The likelier class."""
        is_second = self.predict_proba(X, size, groups=groups)[:, 1] > 0.5
        return np.asarray(self.classes_[is_second.astype(int)])

    def decision_function(self, X: Any, size: int | None = None, *, groups: Any = None) -> Floats:
        """The log-odds of the second class, within ±36."""
        chance = self.predict_proba(X, size, groups=groups)[:, 1].clip(_EDGE, 1 - _EDGE)
        return floats(np.log(chance / (1 - chance)))

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> float:
        """The share of rows whose class is predicted."""
        return float(accuracy_score(y, self.predict(X, groups=groups), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
