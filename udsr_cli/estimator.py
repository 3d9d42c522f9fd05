"""The scikit-learn face of the run graph."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from udsr_cli.data.settings import MIN_ROWS, TableSettings
from udsr_cli.data.table import Table, table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.export import export
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.stages.folder import Occupied, RunFolder
from udsr_cli.stages.members import member_of
from udsr_cli.stages.result import Result
from udsr_cli.stages.settings import Settings, make_settings
from udsr_cli.stages.solve import solve

_SAME_AS_KEYS = ("operators", "max_size", "require", "guesses", "loss", "threads")
_FRONT_COLUMNS = ("size", "expression", "train_r2", "validation_r2", "rmse", "found_by")
_RIVAL_COLUMNS = ("expression", "form", "parameters", "probability", "name", "found_by")
# Rows that repeat more often than this, on average, are counts of discrete outcomes, not copies.
_MOST_COPIES = 5


class SymbolicRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Finds a formula for y, as `udsr solve` does. A parameter left at None has its default.

    Parameters
    ----------
    budget_seconds : float
        Wall time for each output. `math.inf` lifts the limit.
    budget_evaluations : int
        Candidates for each output. With no limit on time, the same seed gives the same front.
    operators : list of str
        Such as ["add", "mul", "exp"].
    max_size : int
        The most nodes that a formula may have.
    require : list of str
        Inputs that must appear. The columns of an array are named x0, x1, ...
    guesses : list of str
        Formulas to start the search from.
    loss : {"auto", "absolute", "relative", "log", "mixed", "student", "robust"}
    threads : int
    random_state : int or RandomState
    settings : dict
        Any other keys of `udsr solve`, such as {"max_nesting": 1, "preset": "paper"}.
    out : str or Path
        A run folder to write, with a folder in it for each of several outputs. By default none.
        If it holds another run, the fit goes to `fit-2`, `fit-3`, ... inside it.

    Attributes
    ----------
    expression_ : str, or a list with one for each output
    form_, parameters_ : str and dict, or lists of them
        The answer with named parameters, and each one's `value` and `standard_error`.
    rivals_ : DataFrame
        A row for each distinct form, by falling probability.
    front_ : DataFrame
        A row for each formula on the front of size against error.
    out_ : Path or None
        The folder that this fit wrote.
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
        loss: str | None = None,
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
        self.loss = loss
        self.threads = threads
        self.random_state = random_state
        self.settings = settings
        self.out = out

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> SymbolicRegressor:
        """`sample_weight` multiplies the squared residuals: give 1/σ² for errors σ."""
        settings = self._settings()
        labels = list(getattr(y, "columns", [getattr(y, "name", None)]))
        X, y = validate_data(
            self,
            X,
            y,
            dtype="numeric",
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=MIN_ROWS,
        )
        weights = _checked_weights(sample_weight, len(X))
        headers = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        outputs = _floats(y).reshape(len(y), -1).T
        if len(labels) != len(outputs) or not all(isinstance(label, str) for label in labels):
            labels = ["y"] if y.ndim == 1 else [f"y{i}" for i in range(len(outputs))]
        tables = {}
        for i, (label, output) in enumerate(zip(labels, outputs, strict=True)):
            inputs, output, multipliers = _weighted_rows(_floats(X), output, weights)
            name = "" if y.ndim == 1 else str(i)
            tables[name] = table_from_arrays(inputs, output, headers, label, multipliers)
        self._results, self.out_ = _solve_all(tables, settings, self.out)
        self._flat = y.ndim == 1
        return self

    def predict(self, X: Any, size: int | None = None) -> Floats:
        """With the chosen formula, or with the most accurate one that has at most `size` nodes."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", ()))
        if names and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        X = _floats(validate_data(self, X, dtype="numeric", reset=False))
        values = self._for_each_output(size, lambda formula, _: formula.evaluate(X))
        return values if self._flat else np.column_stack(values)

    def sympy(self, size: int | None = None) -> Any:
        """The formula as a SymPy expression; a list of them for several outputs."""
        from udsr_cli.expression.export.to_sympy import expression

        return self._for_each_output(size, lambda formula, run: expression(formula, run.symbols))

    def latex(self, size: int | None = None) -> Any:
        """The formula in LaTeX; a list of them for several outputs."""
        return self._for_each_output(
            size, lambda formula, run: export(formula, "latex", run.variables, run.target)
        )

    @property
    def expression_(self) -> Any:
        return self._for_each_output(None, lambda _, run: run.expression)

    @property
    def form_(self) -> Any:
        return self._for_each_output(None, lambda _, run: run.rivals[0].form)

    @property
    def parameters_(self) -> Any:
        return self._for_each_output(None, lambda _, run: run.rivals[0].parameters)

    @property
    def rivals_(self) -> Any:
        import pandas as pd

        check_is_fitted(self)
        rows = ({"target": run.target, **r.to_json()} for run in self._results for r in run.rivals)
        return pd.DataFrame(rows)[["target", *_RIVAL_COLUMNS]]

    @property
    def front_(self) -> Any:
        import pandas as pd

        check_is_fitted(self)
        return pd.DataFrame(
            {
                "target": run.target,
                **{name: getattr(member, name) for name in _FRONT_COLUMNS},
                "chosen": member is run.best,
            }
            for run in self._results
            for member in run.front
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_results")

    def _for_each_output(self, size: int | None, use: Callable[[Formula, Result], Any]) -> Any:
        check_is_fitted(self)
        values = [use(member_of(run, size).formula, run) for run in self._results]
        return values[0] if self._flat else values

    def _settings(self) -> Settings:
        seed = self.random_state
        if seed is not None and not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        given = {
            **{name: getattr(self, name) for name in _SAME_AS_KEYS},
            "budget.seconds": self.budget_seconds,
            "budget.evaluations": self.budget_evaluations,
            "seed": seed,
        }
        values = dict(self.settings or {})
        for key, value in given.items():
            if value is not None:
                value = np.asarray(value).tolist()  # a grid search passes NumPy's types
                values[key] = None if value == math.inf else value
        preset = values.pop("preset", "default")
        for key in values.keys() & {field.name for field in fields(TableSettings)}:
            raise UsageError(f"{key!r} is a key for reading files. Pass the data to `fit`.")
        return make_settings(values, preset)


def load(path: str | Path) -> SymbolicRegressor:
    """The fitted estimator of a run folder, which `udsr solve`, `udsr fit` or `out=` wrote."""
    result = RunFolder(path).read_result()
    model = SymbolicRegressor()
    model._results, model._flat, model.out_ = [result], True, Path(path)
    model.n_features_in_ = len(result.variables)
    headers = list(result.variables.values())
    if headers != [f"x{i}" for i in range(len(headers))]:
        model.feature_names_in_ = np.array(headers, dtype=object)
    return model


def _solve_all(
    tables: dict[str, Table], settings: Settings, out: str | Path | None
) -> tuple[list[Result], Path | None]:
    """In the first folder that is free or holds this very fit, since clones share their `out`."""
    root, spares = None if out is None else Path(out), itertools.count(2)
    while True:
        with suppress(Occupied):
            return [solve(t, settings, root and root / name) for name, t in tables.items()], root
        root = Path(out or "", f"fit-{next(spares)}")


def _floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _checked_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    if weights.shape != (rows,):
        raise UsageError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows.")
    if (weights < 0).any() or not weights.any():
        raise UsageError("Sample weights must not be negative, or all zero.")
    return weights


def _weighted_rows(X: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats | None]:
    """The rows and their residuals' multipliers, such that a weight of 2 equals a repeated row.

    scikit-learn promises that. A copy is no new evidence, so copies become weights.
    """
    if (weights == 1).all() and len(np.unique(y)) == len(y):
        return X, y, None  # the usual case, without sorting whole rows
    rows, weights = np.column_stack([X, y])[weights > 0], weights[weights > 0]
    distinct, copy_of = np.unique(rows, axis=0, return_inverse=True)
    plain = len(distinct) == len(rows) and (weights == 1).all()
    if not plain and len(distinct) >= max(MIN_ROWS, len(rows) / _MOST_COPIES):
        rows, weights = distinct, _floats(np.bincount(copy_of.ravel(), weights))
    return rows[:, :-1], rows[:, -1], None if (weights == 1).all() else np.sqrt(weights)
