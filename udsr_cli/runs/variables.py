"""`Variables`: the columns of a result, and all that needs their names.

That is printing, exporting and storing a fit, and reading new rows for it. Tables and time series
each have a subclass.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from udsr_cli.data.columns import Column
from udsr_cli.data.days import date_text
from udsr_cli.data.settings import LABEL_JOINER
from udsr_cli.data.symbols import columns_by_name
from udsr_cli.errors import UsageError
from udsr_cli.expression.domain import check_ends
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.recognition import unfolded
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.profile import Surface
from udsr_cli.models.model import Model, NewRows
from udsr_cli.posterior.checks import Residuals
from udsr_cli.posterior.design import Candidates
from udsr_cli.posterior.sections import Line
from udsr_cli.runs.reported_fit import ReportedFit

FEWEST_DIGITS = 5  # of a constant that is shown


@dataclass(frozen=True, kw_only=True)
class Variables(ABC):
    target: str  # the header of the first output
    headers: dict[str, str]  # of each symbol, in the order of the formulas' variables
    ranges: tuple[tuple[float, float], ...]  # of each in the data
    group: str | None = None  # the header of the labels
    labels: tuple[str, ...] = ()
    per: str | None = None  # the header of the trials or exposure, by which the target is divided
    time: str | None = None  # the key of that name
    origins: Mapping[str, str] = field(default_factory=dict)  # of the inputs of dates, by header

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(self.headers)

    @property
    def names(self) -> dict[str, int]:
        """Each variable's place, by its symbol and by its header."""
        return columns_by_name(self.symbols, self.headers.values())

    @property
    @abstractmethod
    def left_sides(self) -> list[str]:
        """What each of a model's formulas gives."""

    @abstractmethod
    def column_names(self, stem: str) -> list[str]:
        """A header for each output, such as that of its `prediction`."""

    @abstractmethod
    def new_rows(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, list[str]]:
        """A table's rows, and warnings. Of the variables, only the `needed` must be there."""

    @abstractmethod
    def prediction_warnings(self, rows: NewRows, model: Model, prediction: Floats) -> list[str]:
        """Warnings of rows that the model does not predict as the user may expect."""

    def empty_cell_warnings(self, rows: NewRows, model: Model, prediction: Floats) -> list[str]:
        """Warnings of the predictions that `udsr predict` leaves empty."""
        return []

    @abstractmethod
    def candidates(self, box: Floats, fits: Sequence[Fit[Model]], is_free: set[int]) -> Candidates:
        """The points that could be measured in the `box`.

        `is_free` has the variables whose ends the user has set.
        """

    @abstractmethod
    def export(self, fit: ReportedFit, format: str, named: bool, group: str | None) -> str:
        """As source text, with the parameters by name if `named`, for one `group` or for all."""

    @abstractmethod
    def fit_to_json(self, fit: ReportedFit) -> dict[str, Any]: ...

    @abstractmethod
    def fit_from_json(self, stored: Mapping[str, Any]) -> ReportedFit: ...

    @abstractmethod
    def surface(self, fit: ReportedFit, data: Any) -> Surface | None:
        """The fit's likelihood on the run's `data`, unless that is too dear to profile."""

    @abstractmethod
    def residuals(self, fit: ReportedFit, data: Any) -> Residuals | None:
        """Of the fit on the run's `data`, if they can be found."""

    @abstractmethod
    def rows_to_invert(
        self, columns: list[Column], needed: set[int], wanted: set[int]
    ) -> tuple[NewRows, Floats, int, list[str]]:
        """The rows as in `new_rows`, the measured values, their output's index, and warnings."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names by which a quantity chooses among a model's curves, if it can have several."""
        return ()

    @abstractmethod
    def axis(self, along: str | None, used: set[int]) -> int:
        """The variable along which a curve is followed, given those that the answer uses."""

    def line(self, axis: int, point: Floats, group: int) -> Line:
        """The line along the `axis` through the `point`. A nonnegative input stays so."""
        low, high = self.ranges[axis]
        return Line(point, axis, low, high, 0.0 if low >= 0 else -np.inf, np.inf, group)

    def line_within(
        self, domain: Mapping[int, list[float]], axis: int, point: Floats, group: int, output: int
    ) -> Line:
        """The `line` of that output, confined to any ends that `domain` has for the axis.

        An infinite end is taken as far beyond the data.
        """
        line = self.line(axis, point, group)._replace(output=output)
        if axis not in domain:
            return line
        low, high = domain[axis]
        reach = 10 * (line.high - line.low)
        low = low if math.isfinite(low) else min(line.low, high) - reach
        high = high if math.isfinite(high) else max(line.high, low) + reach
        floor = -math.inf if line.floor == 0 and low < 0 else line.floor
        ceiling = max(line.ceiling, high)
        return line._replace(
            low=max(low, floor), high=high, floor=floor, ceiling=ceiling, is_confined=True
        )

    def value_text(self, header: str, value: float) -> str:
        """A value of the input with this header, which may be a date."""
        return date_text(self.origins[header], value) if header in self.origins else f"{value:g}"

    def range_warnings(self, index: int, values: Floats, what: str) -> list[str]:
        """A warning of the `values` of that variable which lie beyond the data."""
        header, (low, high) = list(self.headers.values())[index], self.ranges[index]
        is_outside = np.isfinite(values) & ((values < low) | (values > high))
        ends = f"{self.value_text(header, low)} to {self.value_text(header, high)}"
        return in_rows(is_outside, f"{what} is outside the training range, {ends}")

    def date_legend(self, used: set[int]) -> list[str]:
        """For each of the `used` inputs that held dates, the day from which it counts."""
        return [
            f"{symbol} is in days from {self.origins[header]}"
            for i, (symbol, header) in enumerate(self.headers.items())
            if i in used and header in self.origins
        ]

    def settable(self, used: set[int]) -> set[int]:
        """Those of the `used` variables that a row must give."""
        return used

    def place(self, name: str, key: str) -> int:
        """The index of the variable `name`. Raises UsageError, in the name of the `key`."""
        if name not in self.names:
            raise UsageError(f"{key} names {name!r}, which is not among the inputs.")
        return self.names[name]

    def lines(self, model: Model, digits: int | None = None) -> list[str]:
        """Each formula as an equation."""
        sides = zip(self.left_sides, model.formulas, strict=True)
        return [f"{left} = {to_text(unfolded(f), self.symbols, digits)}" for left, f in sides]

    def text(self, model: Model, digits: int | None = None) -> str:
        """The model in one line."""
        return "; ".join(self.lines(model, digits))

    def form_lines(self, fit: ReportedFit) -> list[str]:
        """The formulas that have parameters, with those by name."""
        names = [*self.symbols, *(each.name for each in fit.parameters)]
        forms = zip(self.left_sides, fit.written.forms(len(self.symbols)), strict=True)
        return [
            f"{left} = {to_text(unfolded(form), names)}"
            for left, form in forms
            if max(form.variables, default=0) >= len(self.symbols)
        ]

    def start_lines(self, fit: ReportedFit) -> list[str]:
        """The fitted first values of hidden states, with their standard errors."""
        return []

    def legend(self, used: set[int]) -> list[str]:
        """What the `used` symbols stand for, unless that is plain."""
        pairs = enumerate(self.headers.items())
        renamed = [f"{s} is {header}" for i, (s, header) in pairs if i in used and s != header]
        return renamed + self.date_legend(used)

    def read_domain(self, domain: Mapping[str, Sequence[Any]]) -> dict[str, list[float]]:
        """With its ends as numbers. The user may have given them as text, or as dates."""
        return {
            name: [self.read_number(name, end) for end in ends] for name, ends in domain.items()
        }

    def domain_by_place(self, domain: Mapping[str, Sequence[Any]]) -> dict[int, list[float]]:
        """The checked ends of the key `domain`, by the index of their variable."""
        numbers = self.read_domain(domain)
        check_ends(numbers)
        return {self.place(name, "domain"): ends for name, ends in numbers.items()}

    def read_number(self, name: str, end: Any) -> float:
        """The value of that variable which a user wrote, such as an end of its domain."""
        try:
            return float(end)
        except (TypeError, ValueError):
            raise UsageError(f"{name!r} needs numbers, not {end!r}.") from None

    def as_written(self, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """Columns by header, as the user's table has them. Combined labels come apart again."""
        written = {}
        for header, values in columns.items():
            names = header.split(LABEL_JOINER)
            joins = len(names) - 1
            if header == self.group and all(v.count(LABEL_JOINER) == joins for v in values):
                for place, name in enumerate(names):
                    written[name] = [label.split(LABEL_JOINER)[place] for label in values]
            else:
                written[header] = values
        return written

    def box(self, domain: Mapping[str, Sequence[float]]) -> Floats:
        """Variables × their ends: those in `domain`, by header or symbol, or else the ranges."""
        check_ends(domain)
        box = np.array(self.ranges, dtype=np.float64)
        for name, ends in domain.items():
            box[self.place(name, "domain")] = ends
        for name in domain:  # only now, since a later name may have replaced the run's own ends
            if not np.isfinite(box[self.names[name]]).all():
                raise UsageError(
                    f"To suggest points, the domain of {name!r} needs two finite ends."
                )
        return box

    def to_json(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        """Its fields of result.json. Some are copied from the `answer`, as it is stored."""
        return {
            "target": self.target,
            "variables": self.headers,
            "inputs": list(self.headers),  # JSON objects have no order, and the tokens need one
            "ranges": [list(ends) for ends in self.ranges],
        }

    @staticmethod
    def shared_fields(stored: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of `to_json`."""
        return {
            "target": str(stored["target"]),
            "headers": {symbol: stored["variables"][symbol] for symbol in stored["inputs"]},
            "ranges": tuple((float(low), float(high)) for low, high in stored["ranges"]),
        }


def in_rows(rows: np.ndarray, what: str) -> list[str]:
    """A warning that counts the marked rows, if there are any."""
    return [f"in {int(rows.sum()):,} of {len(rows):,} rows, {what}."] if rows.any() else []
