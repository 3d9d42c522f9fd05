"""What the estimators share: the keys, the run, and the attributes of a fit."""

from __future__ import annotations

import itertools
import math
import numbers
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from udsr_cli.data.series import Series
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.estimator import series
from udsr_cli.estimator.extras import ARGUMENTS, Extras, found_again
from udsr_cli.estimator.pickles import revived
from udsr_cli.estimator.rows import floats
from udsr_cli.export import export
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.runs.folder import Occupied, RunFolder
from udsr_cli.runs.groups import rows_groups
from udsr_cli.runs.members import member_of
from udsr_cli.runs.result import Result
from udsr_cli.runs.series.result import SystemResult
from udsr_cli.runs.settings import Settings, make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.runs.upgrading import lacks_errors, with_errors

_SAME_AS_KEYS = ("operators", "max_size", "require", "guesses", "threads")
_FRONT_COLUMNS = ("size", "expression", "train_r2", "validation_r2", "rmse", "found_by")
_RIVAL_COLUMNS = ("expression", "form", "parameters", "probability", "name", "found_by")


class SymbolicEstimator(BaseEstimator):
    _results: list[Result]  # one for each output
    _flat: bool  # whether y had one dimension
    _data: Sequence[Table | Series] = ()  # what `plot` draws, for each output

    def sympy(self, size: int | None = None) -> Any:
        """The formula as a SymPy expression; a list of them for several outputs."""
        from udsr_cli.export.to_sympy import expression

        return self._for_each_output(size, lambda formula, run: expression(formula, run.symbols))

    def latex(self, size: int | None = None) -> Any:
        """The formula in LaTeX; a list of them for several outputs."""
        return self._for_each_output(
            size, lambda formula, run: export(formula, "latex", run.variables, run.target)
        )

    def suggest(self, n: int = 5, domain: dict[str, Any] | None = None) -> Any:
        """A DataFrame of the inputs to measure next, each with its reason, as `udsr suggest` has.

        `domain` gives the ends of some inputs: {"x": [0, 100]}. The others keep their ranges.
        """
        import pandas as pd

        from udsr_cli.posterior.design import as_columns, suggest

        within = {**(self.settings or {}).get("domain", {}), **(domain or {})}
        frames = [
            pd.DataFrame(as_columns(run, suggest(run, n, within))) for run in self._with_errors()
        ]
        return frames[0] if self._flat else frames

    def plot(self, ax: Any = None) -> Any:
        """Draw the data with the formula and its 95% band, and return matplotlib's Axes.

        For several outputs or states, `ax` and the result are arrays with one for each.
        """
        from udsr_cli.estimator.plotting import plot_fits

        check_is_fitted(self)
        is_system = isinstance(self._results[0], SystemResult)
        results = self._results if is_system else self._with_errors()
        grid = plot_fits(results, self._data or self._stored_data(is_system), ax)
        return grid[0] if len(grid) == 1 else grid

    @property
    def expression_(self) -> Any:
        return self._of_answer("expression", lambda run: run.best)

    @property
    def form_(self) -> Any:
        return self._of_answer("form", lambda run: run.rivals[0])

    @property
    def parameters_(self) -> Any:
        return self._of_answer("parameters", lambda run: run.rivals[0])

    @property
    def equations_(self) -> dict[str, dict[str, Any]] | None:
        check_is_fitted(self)
        return self._results[0].to_json().get("equations")

    @property
    def groups_(self) -> Any:
        return self._for_each_output(None, lambda _, run: run.rivals[0].groups)

    @property
    def rivals_(self) -> Any:
        import pandas as pd

        check_is_fitted(self)
        rows = ({"target": run.target, **r.to_json()} for run in self._results for r in run.rivals)
        own = ["equations"] * isinstance(self._results[0], SystemResult)
        return pd.DataFrame(rows)[["target", *_RIVAL_COLUMNS, *own]]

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

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """Like scikit-learn's, whose diagram follows, it is absent under `display="text"`."""
        diagram = super()._repr_html_
        return lambda: self._summary() + diagram()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**options))
        if "text/html" in bundle:
            bundle["text/html"] = self._summary() + bundle["text/html"]
        return bundle

    def _summary(self) -> str:
        if not self.__sklearn_is_fitted__():
            return ""
        from udsr_cli.report.notebook import summary

        classes = getattr(self, "classes_", None)
        event = None if classes is None else f"{self._results[0].target} = {classes[1]}"
        return summary(self._results, event)

    def _stored_data(self, is_system: bool) -> list[Table | Series]:
        from udsr_cli.runs.series.store import read_series

        if (root := getattr(self, "out_", None)) is None:
            raise UsageError("A pickle holds no rows to plot. Fit again, or fit with out=.")
        if is_system:
            return [read_series(RunFolder(root))]
        names = [""] if self._flat else map(str, range(len(self._results)))
        return [RunFolder(root / name).read_table() for name in names]

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_data", None)  # a model that is passed on must not carry the user's rows
        if "_results" in state:
            state["_results"] = [run.to_json() for run in self._results]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_results" in state:
            self._results = list(map(revived, state["_results"]))

    @property
    def _headers(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _solve(self, tables: dict[str, Table], settings: Settings) -> None:
        """The tables are by the name of their folder, which is empty for a flat y."""
        self._results, self.out_ = _in_free_folder(
            lambda root: [solve(t, settings, root and root / name) for name, t in tables.items()],
            self.out,
        )
        self._flat, self._data = "" in tables, list(tables.values())

    def _solve_series(self, X: Any, y: Any, labels: Any, settings: Settings) -> None:
        from udsr_cli.runs.series.solve import solve_series

        data, settings = series.series_of(X, y, labels, settings)
        self._results, self.out_ = _in_free_folder(
            lambda root: [solve_series(data, settings, root)], self.out
        )
        self._flat, self._data = y is not None and np.ndim(y) == 1, [data]

    def _rows(self, X: Any, groups: Any) -> tuple[Floats, Any]:
        """The inputs, and the labels if there are any."""
        check_is_fitted(self)
        header = self._results[0].group
        extras = found_again(X, {} if header is None else {"group": header}, group=groups)
        if (names := self._headers) and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        X = floats(validate_data(self, X, dtype="numeric", reset=False))
        return X, extras.labels(len(X))

    def _with_errors(self) -> list[Result]:
        """Results from before the covariance was stored find it in their folder."""
        check_is_fitted(self)
        if lacks_errors(self._results[0]):
            if self.out_ is None or not self._flat:
                raise UsageError("This model was fitted before errors were kept. Fit it again.")
            self._results = [with_errors(RunFolder(self.out_))]
        return self._results

    def _evaluate(self, X: Any, size: int | None, groups: Any) -> Floats:
        check_is_fitted(self)
        if isinstance(first := self._results[0], SystemResult):
            paths = series.paths_of(first, X, size, groups)
            return paths[:, 0] if self._flat else paths
        (X, labels), values, doubts = self._rows(X, groups), [], []
        for run in self._results:
            member = member_of(run, size)
            places, found = rows_groups(run, member, labels)
            values.append(member.predict(X, places))
            doubts += found
        for doubt in doubts[:1]:
            hint = " Give their labels as groups=." * (labels is None)
            warnings.warn(doubt[0].upper() + doubt[1:] + hint, stacklevel=3)
        return values[0] if self._flat else np.column_stack(values)

    def _for_each_output(self, size: int | None, use: Callable[[Formula, Result], Any]) -> Any:
        check_is_fitted(self)
        values = [use(f, run) for run in self._results for f in member_of(run, size).formulas]
        return values[0] if self._flat else values

    def _of_answer(self, name: str, answer: Callable[[Result], Any]) -> Any:
        """For each output, or with time for each equation."""
        check_is_fitted(self)
        first, parts = self._results[0], list(map(answer, self._results))
        if isinstance(first, SystemResult):
            parts = list(first.best.equations.values())
        return getattr(parts[0], name) if self._flat else [getattr(each, name) for each in parts]

    def _settings(self, extras: Extras, loss: str | None) -> Settings:
        seed = self.random_state
        if seed is not None and not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        given = {
            **{name: getattr(self, name) for name in _SAME_AS_KEYS},
            "budget.seconds": self.budget_seconds,
            "budget.evaluations": self.budget_evaluations,
            "seed": seed,
            "loss": loss,
        }
        values = dict(self.settings or {})
        for key, value in given.items():
            if value is not None:
                value = np.asarray(value).tolist()  # a grid search passes NumPy's types
                values[key] = None if value == math.inf else value
        preset = values.pop("preset", "default")
        allowed = {*ARGUMENTS, *(series.KEYS if values.get("time") is not None else ())}
        for key in values.keys() & {field.name for field in fields(TableSettings)} - allowed:
            raise UsageError(f"{key!r} is a key for reading files. Pass the data to `fit`.")
        return make_settings(values | extras.headers, preset)


def _in_free_folder(
    work: Callable[[Path | None], list[Result]], out: str | Path | None
) -> tuple[list[Result], Path | None]:
    """In the first folder that is free or holds this very fit, since clones share their `out`."""
    root, spares = None if out is None else Path(out), itertools.count(2)
    while True:
        with suppress(Occupied):
            return work(root), root
        root = Path(out or "", f"fit-{next(spares)}")
