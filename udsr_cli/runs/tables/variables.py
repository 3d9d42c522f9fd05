"""`Variables` for a table: printing, exporting and storing a formula, and reading new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from udsr_cli.data.cells import is_value
from udsr_cli.data.columns import Column
from udsr_cli.data.days import as_days, days_from, has_whole_days
from udsr_cli.data.labels import clean_labels, labels_of, places_of
from udsr_cli.data.lookup import column_named, find_labels
from udsr_cli.data.measured import measured_values, read_measured
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.export import export
from udsr_cli.export.constants import as_identifiers
from udsr_cli.export.groups import Grouped, export_groups
from udsr_cli.export.origins import of_date_cells, with_origins
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.printing import to_numpy_text, to_text
from udsr_cli.expression.recognition import unfolded
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.orthogonal import seen_by
from udsr_cli.fitting.profile import Surface
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.registry import likelihood_from_json
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import Model, NewRows
from udsr_cli.posterior.checks import MOST_ROWS, Residuals
from udsr_cli.posterior.curve_surface import CurveSurface
from udsr_cli.posterior.design import Candidates
from udsr_cli.runs.design_points import rounded_points, space_filling
from udsr_cli.runs.reported_fit import ReportedFit, curve_from_json, root_from_json, root_to_json
from udsr_cli.runs.variables import Variables, in_rows
from udsr_cli.wording import listed

_CANDIDATES = 4096


@dataclass(frozen=True, kw_only=True)
class TableVariables(Variables):
    date_orders: Mapping[str, str] = field(default_factory=dict)  # as in `Table`

    @staticmethod
    def of(table: Table, per: str | None) -> TableVariables:
        return TableVariables(
            target=table.target,
            headers=dict(zip(table.symbols, table.headers, strict=True)),
            ranges=table.ranges,
            group=table.group,
            labels=table.labels,
            per=per,
            origins=table.origins,
            date_orders=table.date_orders,
        )

    @property
    def left_sides(self) -> list[str]:
        """The target, or a count over its trials or exposure."""
        return [f"{self.target}/{self.per}" if self.per else self.target]

    def column_names(self, stem: str) -> list[str]:
        return [stem]

    def text(self, model: Model, digits: int | None = None) -> str:
        return to_text(unfolded(model.formulas[0]), self.symbols, digits)

    def form_lines(self, fit: ReportedFit) -> list[str]:
        line = ": ".join(filter(None, [fit.name, fit.form if fit.parameters else ""]))
        return [line] if line else []

    def as_written(self, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
        dates = {
            header: [self.value_text(header, days) for days in columns[header]]
            for header in self.origins.keys() & columns.keys()
        }
        return super().as_written(columns | dates)

    def input_values(self, column: Column, header: str) -> Floats:
        """A later table's column for the input with this header, as the formula takes it."""
        if header in self.origins:
            return days_from(self.origins[header], column, self.date_orders.get(header))
        return read_measured(column, limits=False).values

    def new_rows(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, list[str]]:
        # A column that is not written to takes no memory.
        X = np.zeros((len(columns[0].numbers), len(self.headers)), order="F")
        headers = list(self.headers.values())
        warnings = []
        for index in sorted(needed):
            header = headers[index]
            column = column_named(header, columns)
            stray = column.stray if column is columns[0] else None
            if stray and not is_value(stray[1]) and np.isfinite(column.numbers).any():
                column.stray = None  # labels such as Total, whose rows get no prediction
            values = self.input_values(column, header)
            X[:, index] = np.where(np.isfinite(values), values, np.nan)
            warnings += self.range_warnings(index, values, repr(header))
        for index in sorted(wanted - needed):
            header = headers[index]
            try:
                X[:, index] = self.input_values(column_named(header, columns), header)
            except UsageError:
                X[:, index] = np.nan
                warnings.append(f"the intervals leave out the rivals that use {header!r}.")
        labeller = find_labels(self.group, columns)  # the table may do without it
        return self.labelled(X, labels_of(labeller) if labeller else None), warnings

    def labelled(self, X: Floats, labels: np.ndarray | None) -> NewRows:
        """Rows of the inputs, with any labels that they have."""
        if labels is None:
            return NewRows(X)
        return NewRows(X, places_of(labels, self.labels), labels=labels)

    def empty_cell_warnings(self, rows: NewRows, model: Model, prediction: Floats) -> list[str]:
        is_whole = np.asarray(np.isfinite(rows.X[:, sorted(model.inputs)]).all(axis=1))
        is_undefined = is_whole & ~np.isfinite(prediction)
        return [
            *in_rows(~is_whole, "an input is missing, so the prediction is empty"),
            *in_rows(is_undefined, "the formula is undefined, so the prediction is empty"),
        ]

    def prediction_warnings(self, rows: NewRows, model: Model, prediction: Floats) -> list[str]:
        """A warning, if some rows get the typical formula in the place of a group's."""
        if not any(each.varies for each in model.parameters):
            return []
        if rows.groups is None or rows.labels is None:
            return [f"there is no column {self.group!r}, so all rows get the typical formula."]
        others = dict.fromkeys(rows.labels[rows.groups < 0].tolist())
        causes = ["missing"] if "" in others else []
        if unseen := list(filter(None, others)):
            causes.append(f"new ({listed(unseen)})")
        what = (
            f"the label in {self.group!r} is {' or '.join(causes)}, so they get the typical formula"
        )
        return in_rows(rows.groups < 0, what)

    def candidates(self, box: Floats, fits: Sequence[Fit[Model]], is_free: set[int]) -> Candidates:
        shares = space_filling(_CANDIDATES, len(box))
        used = set().union(*(f.model.inputs for f in fits))
        X = rounded_points(box, shares)
        groups = None
        settings = {}
        for i, origin in self._origins_by_place.items():
            if has_whole_days(origin) and np.ceil(box[i, 0]) <= box[i, 1]:
                X[:, i] = X[:, i].round().clip(np.ceil(box[i, 0]), np.floor(box[i, 1]))
        if any(each.varies for each in fits[0].parameters):
            groups = np.random.default_rng(0).integers(len(self.labels), size=len(X))
            settings[str(self.group)] = np.array(self.labels)[groups]
        settings |= zip(self.headers.values(), X.T, strict=True)
        series = np.zeros(len(X)) if groups is None else groups
        return Candidates(
            NewRows(X, groups), settings, shares[:, sorted(used) or slice(None)], series
        )

    def surface(self, fit: ReportedFit, data: Table) -> Surface | None:
        return CurveSurface.of(fit, Rows.of(data))

    @np.errstate(all="ignore")
    def residuals(self, fit: ReportedFit, data: Table) -> Residuals:
        likelihood = fit.likelihood
        assert isinstance(likelihood, RowLikelihood)
        rows, f = seen_by(_curve(fit), likelihood, Rows.of(data))
        weights = 1 / likelihood.noise(f, rows.weights)
        influences = np.empty((len(rows), 0))
        if len(rows) <= MOST_ROWS and "pattern" not in likelihood.statistics:
            influences = (fit.linearised(NewRows(rows.X, rows.groups))[1] * weights).T
        lines = 1 + np.arange(len(rows)) if data.lines is None else data.lines
        z = likelihood.standardised(rows, f)
        if rows.censoring is not None:  # a limit's residual is drawn at random
            is_plausible = (rows.censoring != 0) & (np.abs(rows.misses(f)) * weights < 2)
            lines = np.where(is_plausible, 0, lines)
        return Residuals(z, weights, influences, data.X, rows.group_index, lines)

    @np.errstate(all="ignore")
    def rows_to_invert(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, Floats, int, list[str]]:
        rows, warnings = self.new_rows(columns, needed, wanted)
        y = measured_values(column_named(self.target, columns))
        if self.per:
            y = y / column_named(self.per, columns).values()
        return rows, y, 0, warnings

    def axis(self, along: str | None, used: set[int]) -> int:
        if along is not None:
            return self.place(along, "along")
        if len(used := used or set(range(len(self.headers)))) > 1:
            names = listed([self.symbols[i] for i in sorted(used)])
            raise UsageError(
                f"The formula uses {names}. Name the one that is meant with along=, and hold the "
                'others as in "at={T: 300}".'
            )
        return min(used)

    def export(self, fit: ReportedFit, format: str, named: bool, group: str | None) -> str:
        source = self._source(fit, format, named, group)
        return with_origins(source, format, self.headers, self.origins)

    def _source(self, fit: ReportedFit, format: str, named: bool, group: str | None) -> str:
        def adapted(formula: Formula) -> Formula:
            return of_date_cells(formula, self._origins_by_place if format == "spreadsheet" else {})

        fit = replace(fit, model=fit.written) if format == "latex" else fit
        curve = _curve(fit)
        first = len(self.symbols)
        parameters = as_identifiers(fit.parameters, self.symbols)
        # Programs name the column that was fitted. A reader is told what the formula gives.
        target = self.left_sides[0] if format in ("latex", "spreadsheet") else self.target
        if group is not None:
            place = self._place_of(group)
            parameters = [replace(each.in_group(place), name=each.name) for each in parameters]
        elif self.group is not None:
            grouped = Grouped.of(curve, parameters, self.labels, self.group, first, named)
            grouped = replace(grouped, formula=adapted(grouped.formula))
            return export_groups(grouped, format, self.headers, target)
        if named:
            return export(adapted(curve.symbolic(first)), format, self.headers, target, parameters)
        formula = curve.with_values(each.value for each in parameters).formula
        return export(adapted(formula), format, self.headers, target)

    def to_json(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        stored = super().to_json(answer)
        if self.origins:
            stored |= {"origins": dict(self.origins), "date_orders": dict(self.date_orders)}
        if self.group is not None:
            stored |= {"group": self.group, "labels": list(self.labels)}
            stored |= {"varying": answer["varying"], "groups": answer["groups"]}
        return stored

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> TableVariables:
        return TableVariables(
            **Variables.shared_fields(stored),
            group=stored.get("group"),
            labels=tuple(map(str, stored.get("labels", ()))),
            per=stored["rivals"][0]["noise"].get("per"),
            origins={header: _checked(text) for header, text in stored.get("origins", {}).items()},
            date_orders=dict(stored.get("date_orders", {})),
        )

    def fit_to_json(self, fit: ReportedFit) -> dict[str, Any]:
        curve = _curve(fit)
        stored: dict[str, Any] = fit.to_json() | {"slots": list(curve.slots)}
        if self.per:
            stored["noise"]["per"] = self.per
        if self.group is None:
            return stored
        stored["varying"] = [each.name for each in fit.parameters if each.varies]
        stored["groups"] = {
            label: {
                "expression": fit.expression,
                "parameters": {p.name: p.in_group(g).to_json() for p in fit.parameters},
            }
            for g, label in enumerate(self.labels)
        }
        if curve.population is not None:
            spreads = {each.name: each.spread for each in fit.parameters if each.varies}
            stored["population"] = {
                "standard_deviations": spreads,
                "correlation": curve.correlation.tolist(),
                "root": curve.population.tolist(),
            }
        if curve.varying:
            stored["constants_by_group"] = [list(each.constants) for each in curve.curves[1:]]
            parts = stored["groups"].values(), curve.curves[1:], fit.covariance.group_roots
            for own, formula, root in zip(*parts, strict=True):
                own["expression"] = to_numpy_text(formula, self.symbols)
                if fit.has_errors:
                    own |= root_to_json(root[list(curve.varying)], root)
        return stored

    def fit_from_json(self, stored: Mapping[str, Any]) -> ReportedFit:
        curve = curve_from_json(stored, stored, len(self.headers))
        covariance = Covariance.of(*root_from_json(stored, curve.names))
        if names := stored.get("varying"):
            varying = list(map(curve.names.index, names))
            groups = len(self.labels)
            table, errors = curve.table(groups), np.tile(covariance.errors, (groups, 1))
            roots = np.tile(covariance.root, (groups, 1, 1))
            for g, label in enumerate(self.labels):
                own = stored["groups"][label]
                table[g, varying] = [own["parameters"][name]["value"] for name in names]
                errors[g, varying], roots[g, varying] = root_from_json(own, names)
            curve = replace(curve, varying=tuple(varying), by_group=table[:, varying])
            if population := stored.get("population"):
                root = np.array(population["root"], float).reshape(len(names), len(names))
                curve = replace(curve, population=root)
            covariance = covariance._replace(group_errors=errors, group_roots=roots)
        likelihood = likelihood_from_json(stored["noise"])
        return ReportedFit.from_json(
            stored, curve, likelihood, covariance, [stored["r2"]], self.labels
        )

    @property
    def _origins_by_place(self) -> dict[int, str]:
        headers = enumerate(self.headers.values())
        return {place: self.origins[header] for place, header in headers if header in self.origins}

    def read_number(self, name: str, end: Any) -> float:
        origin = self._origins_by_place.get(self.names.get(name, -1))
        return as_days(origin, str(end), name) if origin else super().read_number(name, end)

    def _place_of(self, label: str) -> int:
        if self.group is None:
            raise UsageError("This run has no groups, so leave group= out.")
        (place,) = places_of(clean_labels([label]), self.labels)
        if place < 0:
            raise UsageError(
                f"{self.group!r} has no label {label!r}. It has {listed(self.labels)}."
            )
        return int(place)


def _checked(origin: str) -> str:
    """The origin, parsed and written again, since exports put it into code."""
    moment = datetime.fromisoformat(origin)
    return (moment.date() if has_whole_days(origin) else moment).isoformat()


def _curve(fit: ReportedFit) -> Curve:
    assert isinstance(fit.model, Curve)
    return fit.model
