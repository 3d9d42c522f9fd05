"""`SymbolicRegressor`, and `load`, which makes a fitted one from a run folder."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import validate_data

from udsr_cli.data.measured import measured_values
from udsr_cli.data.settings import MIN_ROWS
from udsr_cli.errors import UsageError
from udsr_cli.estimator.base import SymbolicEstimator
from udsr_cli.estimator.cells import (
    as_plain_numbers,
    column_of,
    columns_of_frame,
    has_marks,
    in_seconds,
)
from udsr_cli.estimator.extras import extras_after_fit, split_off
from udsr_cli.estimator.rows import checked_weights, floats, table_of
from udsr_cli.estimator.series import series_of
from udsr_cli.expression.formula import Floats
from udsr_cli.models.model import NewRows
from udsr_cli.posterior.posterior import MEASUREMENT, Posterior
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.inverting import inverse_predictions
from udsr_cli.runs.result import Result


class SymbolicRegressor(MultiOutputMixin, RegressorMixin, SymbolicEstimator):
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
    loss : {"auto", "absolute", "relative", "log", "mixed", "shot", "student", "robust"}
        Or "binomial", "poisson", or a row's negative log-likelihood as a formula in y and f.
    threads : int
    random_state : int or RandomState
    settings : dict
        Any other keys of `udsr solve`, such as {"max_nesting": 1, "preset": "paper"}.
        `group`, `trials` and `exposure` name columns of a DataFrame X, which are then no inputs.
        So do `group` as a list, and `input_errors`.
    out : str or Path
        A run folder to write, with a folder in it for each of several outputs. By default none.
        If it holds another run, the fit goes to `fit-2`, `fit-3`, ... inside it.

    Attributes
    ----------
    expression_ : str, or a list with one for each output
    form_, parameters_ : str and dict, or lists of them
        The answer with named parameters, and each one's `value` and `standard_error`.
    groups_ : dict or None, or a list of them
        For each label, as text, its `expression` and `parameters`.
    population_ : dict or None
        With `pooling`: the standard deviations and the correlation of the groups' constants.
    equations_ : dict or None
        With the key `time`: each state's equation, as in result.json.
    rivals_ : DataFrame
        A row for each distinct form, by falling probability.
    unlisted_ : float or None, or a list of them
        The probability that the law is none of the rivals.
    differences_, checks_ : dict or None, or lists of them
        The fields of result.json: whether the groups' constants differ, and the checks of the fit.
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

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        trials: Any = None,
        exposure: Any = None,
    ) -> SymbolicRegressor:
        """`sample_weight` multiplies the squared residuals: give 1/σ² for errors σ.

        `groups` has a label for each row. With `trials` or `exposure`, y holds the counts.
        y may hold text such as "<0.05" or "1.2 ± 0.1", and a DataFrame X dates.
        With the key `time`, y holds the states, or else X holds them too.
        """
        X, extras = split_off(
            X, self.settings or {}, group=groups, trials=trials, exposure=exposure
        )
        settings = self._settings(extras, self.loss)
        if settings.time is not None:
            if sample_weight is not None:
                raise UsageError("sample_weight does not go with time. The noise is estimated.")
            data, settings = series_of(X, y, extras.values.get("group"), settings)
            self._solve({"": data}, settings, flat=y is not None and np.ndim(y) == 1)
            return self
        labels = list(getattr(y, "columns", [getattr(y, "name", None)]))
        X, y, details = as_plain_numbers(X, y, settings.input_errors)
        X, y = validate_data(
            self,
            X,
            y,
            dtype="numeric",
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=MIN_ROWS,
        )
        weights = checked_weights(sample_weight, len(X))
        outputs = floats(y).reshape(len(y), -1).T
        if len(labels) != len(outputs) or not all(isinstance(label, str) for label in labels):
            labels = ["y"] if y.ndim == 1 else [f"y{i}" for i in range(len(outputs))]
        tables = {}
        for i, (label, output) in enumerate(zip(labels, outputs, strict=True)):
            table = table_of(
                floats(X), output, weights, extras, self._headers, label, settings.loss, details
            )
            tables["" if y.ndim == 1 else str(i)] = table
        self._solve(tables, settings, flat=y.ndim == 1)
        return self

    def predict(
        self, X: Any, size: int | None = None, *, groups: Any = None, return_std: bool = False
    ) -> Any:
        """With the chosen formula, or with the most accurate one that has at most `size` nodes.

        For counts it is the probability or the rate. `return_std` adds by how much a new
        measurement will miss it: a root mean square over noise, constants and rivals.
        """
        prediction = self._evaluate(X, size, groups)
        if not return_std:
            return prediction
        pairs = self._posteriors(X, groups, None, size)
        return prediction, self._joined([posterior.deviation(rows) for posterior, rows in pairs])

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        band: str = MEASUREMENT,
    ) -> tuple[Floats, Floats]:
        """The lower and the upper ends between which a new measurement falls with this chance.

        `sample_weight` is as in `fit`. For counts it is the trials or the exposure. With
        `band="curve"` they hold the true curve.
        """
        pairs = self._posteriors(X, groups, sample_weight)
        lower, upper = zip(
            *(posterior.interval(rows, level, band) for posterior, rows in pairs), strict=True
        )
        return self._joined(lower), self._joined(upper)

    def invert(
        self,
        y: Any,
        input: str | None = None,
        level: float = 0.95,
        *,
        X: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        band: str = MEASUREMENT,
        domain: dict[str, Any] | None = None,
    ) -> Any:
        """A DataFrame of the `input` at which the curve has each measured y, with its interval.

        It is NaN where the curve takes that value never or twice, and an open end is infinite.
        `X` is a DataFrame of any other inputs. `y` may also be one, with all the columns.
        """
        import pandas as pd

        run, *others = self._with_errors()
        if others:
            raise UsageError("invert takes a model of one output.")
        variables, frame = run.variables, y
        if not isinstance(y, pd.DataFrame):
            name = getattr(y, "name", None) if len(variables.outputs) > 1 else None
            frame = pd.DataFrame({name or variables.target: np.atleast_1d(y)})
        index = getattr(y, "index", None)
        frame = frame.reset_index(drop=True)
        if X is not None:
            check_consistent_length(X, frame)
            frame = frame.combine_first(pd.DataFrame(X).reset_index(drop=True))
        if groups is not None:
            frame[variables.group] = groups if isinstance(groups, str) else list(groups)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(frame))
        if variables.per and variables.per in frame:
            weights = floats(frame[variables.per])
        elif variables.per:
            frame[variables.per] = 1.0 if weights is None else weights
        found, doubts = inverse_predictions(
            variables,
            run.posterior(),
            columns_of_frame(frame),
            input or variables.symbols[variables.axis(None, run.best.model.inputs)],
            None if weights is None else np.sqrt(weights),
            level,
            band,
            domain or {},
        )
        for doubt in doubts:
            warnings.warn(doubt[0].upper() + doubt[1:], stacklevel=2)
        index = index if isinstance(index, pd.Index) else None
        return pd.DataFrame(found.T, index, ["prediction", "lower", "upper"])

    def _posteriors(
        self, X: Any, groups: Any, weights: Any, size: int | None = None
    ) -> Iterator[tuple[Posterior, NewRows]]:
        """For each result: that of the rivals, or of the formula of that `size` alone."""
        for run in self._with_errors():
            posterior = run.posterior(None if size is None else run.pick(size))
            needed = posterior.fits[0].model.inputs
            rows = self._new_rows(X, groups, run.variables, needed, set(posterior.inputs))
            if weights is not None:
                rows = rows._replace(weights=np.sqrt(checked_weights(weights, len(rows.X))))
            yield posterior, rows

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        trials: Any = None,
        exposure: Any = None,
    ) -> float:
        """R². For counts, that of the proportions or rates, weighted by trials or exposure."""
        prediction = self._evaluate(X, None, groups)
        run = self._results[0]
        key, per = run.best.likelihood.divisor_key, run.variables.per
        headers = {key: per} if key and per else {}
        extras = extras_after_fit(X, headers, trials=trials, exposure=exposure)
        if headers:
            counts = floats(y).reshape(len(y), -1)
            sizes = extras.sizes(counts.max(axis=1), run.variables.target)
            if sizes is None:
                raise UsageError(f"To score counts, give their {key}= too.")
            y = counts / np.where(sizes > 0, sizes, 1.0)[:, None]
            sample_weight = checked_weights(sample_weight, len(y)) * sizes
        elif has_marks(y):  # a limit has no residual
            y = measured_values(column_of("y", y))
            sample_weight = checked_weights(sample_weight, len(y)) * np.isfinite(y)
            y = np.nan_to_num(y)
        return float(r2_score(in_seconds(y), prediction, sample_weight=sample_weight))


def load(path: str | Path) -> SymbolicRegressor:
    """The fitted estimator of a run folder, which `udsr solve`, `udsr fit` or `out=` wrote."""
    folder = Path(path).expanduser()
    return fitted_regressor(RunFolder(folder).read_result(), folder)


def fitted_regressor(result: Result, folder: Path | None, data: Any = None) -> SymbolicRegressor:
    """A regressor that holds this result, with its run folder or its `data`."""
    model = SymbolicRegressor()
    model._results = [result]
    model._data = [] if data is None else [data]
    model._flat = not model._is_series
    model._is_from_table = True
    model.out_ = folder
    if model._is_series:
        return model
    model.n_features_in_ = len(result.variables.headers)
    headers = list(result.variables.headers.values())
    if headers != [f"x{i}" for i in range(len(headers))]:
        model.feature_names_in_ = np.array(headers, dtype=object)
    return model
