"""The base class of both estimators: their settings, the run, and the fitted attributes."""

from __future__ import annotations

import itertools
import math
import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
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
from udsr_cli.estimator.cells import as_fitted, with_fitted_names
from udsr_cli.estimator.extras import ARGUMENTS, Extras, extras_after_fit
from udsr_cli.estimator.rows import floats
from udsr_cli.export import export
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.models.model import NewRows
from udsr_cli.posterior.design import as_columns
from udsr_cli.report.summary import answer_lines, detail_lines
from udsr_cli.runs.deriving import COLUMNS, DeriveSettings, derive
from udsr_cli.runs.folder import CONFIG, Occupied, RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.result import Result
from udsr_cli.runs.schema import build
from udsr_cli.runs.settings import Settings, make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.runs.tables.variables import TableVariables
from udsr_cli.runs.variables import Variables

_SAME_AS_KEYS = ("operators", "max_size", "require", "guesses", "threads")
_FRONT_COLUMNS = ("size", "expression", "train_r2", "validation_r2", "rmse", "found_by")
_RIVAL_COLUMNS = (
    "expression",
    "form",
    "parameters",
    "probability",
    "aicc",
    "name",
    "found_by",
    "equations",
)


class SymbolicEstimator(BaseEstimator):
    _results: list[Result]  # one for each output
    _flat: bool  # whether y had one dimension
    _data: Sequence[Table | Series] = ()  # what `plot` draws, for each output
    _is_from_table = False  # then even x0, x1, ... are names of columns, and not their places

    def sympy(self, size: int | None = None) -> Any:
        """The formula as a SymPy expression; a list of them for several outputs."""
        from udsr_cli.export.to_sympy import expression

        return self._for_each_output(
            size, lambda formula, names: expression(formula, names.symbols)
        )

    def latex(self, size: int | None = None) -> Any:
        """The formula in LaTeX; a list of them for several outputs."""
        return self._for_each_output(
            size,
            lambda formula, names: export(formula, "latex", names.headers, names.target),
            written=True,
        )

    def suggest(self, n: int = 5, domain: dict[str, Any] | None = None) -> Any:
        """A DataFrame of the inputs to measure next, each with its reason, as `udsr suggest` has.

        `domain` gives the ends of some inputs: {"x": [0, 100]}. The others keep the fit's
        `domain`, or their ranges.
        """
        import pandas as pd

        runs = self._with_errors()
        own = (self.settings or {}).get("domain", {})
        if self.out_ is not None and self._folders[0].has(CONFIG):
            own = self._folders[0].read_settings().domain
        within = {**own, **(domain or {})}
        frames = []
        for run in runs:
            points = run.suggest(n, run.variables.read_domain(within))
            frames.append(pd.DataFrame(run.variables.as_written(as_columns(points))))
        return self._one_or_all(frames)

    def derive(self, *quantities: str, **keys: Any) -> Any:
        """A DataFrame of quantities with their intervals, as `udsr derive` gives and with its keys.

        An end that the data leave open is infinite. `lacking` is the share of the rivals'
        probability that has no such feature. A list of frames for several outputs.
        """
        import pandas as pd

        settings = build(DeriveSettings, keys)
        frames = []
        texts = [text for each in quantities for text in np.atleast_1d(each).tolist()]
        for run, data in zip(self._with_errors(), self._rows(), strict=True):
            frame = pd.DataFrame(derive(run, data, texts, settings))[[*COLUMNS, "lacking"]]
            frame = frame.astype(dict.fromkeys(COLUMNS[2:], float))
            found = frame["value"].notna()
            frame[found] = frame[found].fillna({"lower": -math.inf, "upper": math.inf})
            frames.append(frame)
        return self._one_or_all(frames)

    def summary(self) -> str:
        """The answer as the command prints it: with intervals, checks and rivals."""
        check_is_fitted(self)
        texts = ("\n".join([*answer_lines(run), *detail_lines(run)]) for run in self._results)
        return "\n\n".join(texts)

    def plot(self, ax: Any = None) -> Any:
        """Draw the data with the formula and its 95% band, and return matplotlib's Axes.

        For several outputs or states, `ax` and the result are arrays with one for each.
        """
        from udsr_cli.estimator.plotting import plot_fits

        results = self._with_errors()
        if (data := self._rows())[0] is None:
            raise UsageError("A pickle holds no rows to plot. Fit again, or fit with out=.")
        grid = plot_fits(results, data, ax)
        return grid[0] if len(grid) == 1 else grid

    @property
    def expression_(self) -> Any:
        return self._of_answer("expression")

    @property
    def form_(self) -> Any:
        return self._of_answer("form")

    @property
    def parameters_(self) -> Any:
        return self._of_answer("parameters")

    @property
    def equations_(self) -> dict[str, dict[str, Any]] | None:
        return self._answers[0].get("equations")

    @property
    def groups_(self) -> Any:
        return self._of_answer("groups")

    @property
    def population_(self) -> Any:
        return self._of_answer("population")

    @property
    def unlisted_(self) -> Any:
        return self._of_result("unlisted")

    @property
    def differences_(self) -> Any:
        return self._of_result("differences")

    @property
    def checks_(self) -> Any:
        return self._of_result("checks")

    @property
    def rivals_(self) -> Any:
        import pandas as pd

        check_is_fitted(self)
        rows = (
            {"target": run.variables.target, **run.variables.fit_to_json(rival)}
            for run in self._results
            for rival in run.rivals
        )
        return pd.DataFrame(rows).filter(["target", *_RIVAL_COLUMNS])

    @property
    def front_(self) -> Any:
        import pandas as pd

        check_is_fitted(self)
        return pd.DataFrame(
            {
                "target": run.variables.target,
                **{name: getattr(member, name) for name in _FRONT_COLUMNS},
                "chosen": member == run.best,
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
        return lambda: self._html_summary() + diagram()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = dict(super()._repr_mimebundle_(**options))
        if "text/html" in bundle:
            bundle["text/html"] = self._html_summary() + bundle["text/html"]
        return bundle

    def _html_summary(self) -> str:
        if not self.__sklearn_is_fitted__():
            return ""
        from udsr_cli.report.notebook import summary

        classes = getattr(self, "classes_", None)
        event = None if classes is None else f"{self._results[0].variables.target} = {classes[1]}"
        return summary(self._results, event)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_data", None)  # a model that is passed on must not carry the user's rows
        if "_results" in state:
            state["_results"] = [run.to_json() for run in self._results]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_results" in state:
            self._results = list(map(Result.from_json, state["_results"]))

    @property
    def _headers(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    @property
    def _is_series(self) -> bool:
        """Whether it was fitted with the key `time`."""
        return self._results[0].variables.time is not None

    @property
    def _folders(self) -> list[RunFolder]:
        """One for each result."""
        root = Path(self.out_ or "")
        names = [""] if self._flat or self._is_series else map(str, range(len(self._results)))
        return [RunFolder(root / name) for name in names]

    @property
    def _answers(self) -> list[dict[str, Any]]:
        """Each result's, as result.json has it."""
        check_is_fitted(self)
        return [run.variables.fit_to_json(run.best) for run in self._results]

    def _solve(self, data: Mapping[str, Table | Series], settings: Settings, flat: bool) -> None:
        """Solve each of the `data`, whose keys name their subfolders. A lone one's is empty."""
        self._results, self.out_ = _in_free_folder(
            lambda root: [
                solve(each, settings, root and root / name) for name, each in data.items()
            ],
            self.out,
        )
        self._flat, self._is_from_table = flat, False
        self._data = list(data.values())

    def _rows(self) -> Sequence[Any]:
        """Each result's table or series, or None after a pickle."""
        if self._data or self.out_ is None:
            return self._data or [None] * len(self._results)
        return [folder.read_data() for folder in self._folders]

    def _with_errors(self) -> list[Result]:
        """The results, with any standard errors that an earlier release did not store."""
        check_is_fitted(self)
        if self.out_ is not None:
            self._results = list(map(with_errors, self._folders, self._results))
        return self._results

    def _new_rows(
        self, X: Any, groups: Any, variables: Variables, needed: set[int], wanted: set[int]
    ) -> NewRows:
        """See `Variables.new_rows`."""
        if not isinstance(variables, TableVariables):
            return series.series_rows(variables, X, groups, needed, wanted)
        X = with_fitted_names(X, variables)
        extras = extras_after_fit(
            X, {"group": variables.group} if variables.group else {}, group=groups
        )
        names = list(variables.headers.values()) if self._is_from_table else self._headers
        if names and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        X = floats(validate_data(self, as_fitted(X, variables), dtype="numeric", reset=False))
        return variables.labelled(X, extras.labels(len(X)))

    def _evaluate(self, X: Any, size: int | None, groups: Any) -> Floats:
        check_is_fitted(self)
        values, doubts = [], []
        for run in self._results:
            model = run.pick(size).model
            rows = self._new_rows(X, groups, run.variables, model.inputs, set())
            values.append(model.predict(rows))
            doubts += run.variables.prediction_warnings(rows, model, values[-1])
        for doubt in dict.fromkeys(doubts):
            hint = " Give their labels as groups=." if rows.labels is None else ""
            warnings.warn(doubt[0].upper() + doubt[1:] + hint, stacklevel=3)
        return self._joined(values)

    def _joined(self, values: Sequence[Floats]) -> Floats:
        """Each result's values for some rows, in the shape of y."""
        columns = np.column_stack(values)
        return columns[:, 0] if self._flat else columns

    def _for_each_output(
        self, size: int | None, use: Callable[[Formula, Variables], Any], written: bool = False
    ) -> Any:
        check_is_fitted(self)
        values = [
            use(formula, run.variables)
            for run in self._results
            for formula in (run.pick(size).written if written else run.pick(size).model).formulas
        ]
        return values[0] if self._flat else values

    def _of_result(self, name: str) -> Any:
        check_is_fitted(self)
        return self._one_or_all([getattr(run, name) for run in self._results])

    def _one_or_all(self, values: list[Any]) -> Any:
        """A value for each result: as a list only if y was a table of outputs."""
        return values[0] if self._flat or self._is_series else values

    def _of_answer(self, name: str) -> Any:
        """That field of result.json for each output, which with time is each equation."""
        outputs = [
            part for each in self._answers for part in each.get("equations", {"": each}).values()
        ]
        return outputs[0].get(name) if self._flat else [each.get(name) for each in outputs]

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
        allowed = {*ARGUMENTS, "input_errors"}
        if values.get("time") is not None:
            allowed.update(series.KEYS)
        if refused := values.keys() & {field.name for field in fields(TableSettings)} - allowed:
            raise UsageError(
                f"{min(refused)!r} is a key for reading files. Pass the data to `fit`."
            )
        return make_settings(values | extras.headers, preset)


def _in_free_folder(
    work: Callable[[Path | None], list[Result]], out: str | Path | None
) -> tuple[list[Result], Path | None]:
    """Do the `work` in the first folder that is free or holds this very fit, and return both.

    Clones share their `out`, as in a cross-validation.
    """
    root = None if out is None else Path(out).expanduser()
    spares = itertools.count(2)
    while True:
        with suppress(Occupied):
            return work(root), root
        root = Path(out or "", f"fit-{next(spares)}").expanduser()
