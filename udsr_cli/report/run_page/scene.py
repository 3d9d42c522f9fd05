"""The numbers behind a run's plots: a table's rows, and one formula's predictions and noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.orthogonal import seen_by
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows, places_by_group
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import NewRows
from udsr_cli.models.parameter import Parameter
from udsr_cli.posterior.posterior import Posterior
from udsr_cli.report.run_page.input_axis import InputAxis
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result

_MOST_BINS = 25
_SMALL_COUNT = 3
_MANY_ROWS = 100


class Points(NamedTuple):
    """Rows one by one, or in bins where single counts would say nothing."""

    x: Floats
    y: Floats
    f: Floats
    sigma: Floats  # as the model of the noise implies it
    bars: Floats  # the user's own σ if there is one, and otherwise the same
    residuals: Floats  # in units of σ, which for counts makes them Pearson's
    x_bars: Floats  # the σ of x, or 0
    censoring: np.ndarray  # as a table's

    @property
    def is_limit(self) -> np.ndarray:
        return np.asarray(self.censoring != 0)


@dataclass(frozen=True)
class Scene:
    result: Result
    answer: ReportedFit  # the one that is shown, with its errors
    table: Table
    held: np.ndarray | None = None  # the rows that influenced nothing

    @property
    def is_chosen(self) -> bool:
        return self.answer == self.result.best

    @property
    def target(self) -> str:
        return self.result.variables.left_sides[0]

    @property
    def has_noise(self) -> bool:
        """An exact fit leaves none to show, and nor does one with a parameter for each row."""
        return self.posterior.knows_noise and not self.answer.exact

    @property
    def has_given_errors(self) -> bool:
        return "chi2" in self.likelihood.statistics

    @property
    def has_limits(self) -> bool:
        return self.table.censoring is not None and bool(self.table.censoring.any())

    @property
    def likelihood(self) -> RowLikelihood:
        assert isinstance(self.answer.likelihood, RowLikelihood)
        return self.answer.likelihood

    @property
    def varying(self) -> list[Parameter]:
        """The parameters of which each group has its own."""
        return [each for each in self.answer.parameters if each.varies]

    @cached_property
    def posterior(self) -> Posterior:
        """As in `udsr predict`, only the chosen formula's intervals allow for the rivals."""
        return self.result.posterior(None if self.is_chosen else self.answer)

    @cached_property
    def only_input(self) -> int | None:
        """What runs along the horizontal axis: the formula's one input, or else its prediction.

        An input that is the same throughout each group, such as a subject's dose, does not count.
        """
        used = sorted(self.answer.model.inputs or range(len(self.table.symbols)))
        if len(used) > 1:
            groups = self.groups or [self.rows]
            used = [i for i in used if any(np.ptp(rows.X[:, i]) for rows in groups)]
        return used[0] if len(used) == 1 else None

    @property
    def curves_differ(self) -> bool:
        """Whether each group has a curve of its own along `only_input`."""
        others = self.answer.model.inputs - {self.only_input}
        return bool(self.varying) or any(np.ptp(self.rows.X[:, i]) for i in others)

    def axis(self, index: int) -> InputAxis:
        header = self.table.headers[index]
        return InputAxis.of(
            self.rows.X[:, index], header in self._doses, self.table.origins.get(header)
        )

    @cached_property
    def rows(self) -> Rows:
        """The table's rows with its own weights, shuffled so that the first few are a sample."""
        return Rows.of(self.table).take(self._order)

    @cached_property
    def group_places(self) -> list[np.ndarray]:
        """Where each group's rows are among `rows`, in the order of the labels."""
        return places_by_group(self.rows.group_index)[: len(self.table.labels)]

    @cached_property
    def groups(self) -> list[Rows]:
        return list(map(self.rows.take, self.group_places))

    @cached_property
    def part_places(self) -> dict[str, np.ndarray]:
        """Where the held-out rows are among `rows`, and where the others."""
        if self.held is None:
            return {"measured": np.arange(len(self.rows))}
        is_held = np.isin(self._order, self.held)
        return {"not held out": np.flatnonzero(~is_held), "held out": np.flatnonzero(is_held)}

    @cached_property
    def parts(self) -> dict[str, Rows]:
        return {name: self.rows.take(places) for name, places in self.part_places.items()}

    @cached_property
    def is_binned(self) -> bool:
        rows = self.rows
        if self.likelihood.support == (0, 1) and np.isin(rows.y, (0, 1)).all():
            return True
        is_small = np.median(rows.y * rows.weights**2) < _SMALL_COUNT
        return self.likelihood.is_discrete and len(rows) > _MANY_ROWS and bool(is_small)

    def predict(self, rows: Rows) -> Floats:
        """Each row by its own group's constants."""
        return self.answer.model.predict(NewRows(rows.X, rows.groups))

    def line(self, index: int, values: Floats, group: int = -1) -> NewRows:
        """Along one input, with the others at the group's medians, and measured as the usual row.

        For bins there is no usual row, so the measurement has no noise.
        """
        rows = self.rows if group < 0 else self.groups[group]
        X = np.tile(np.median(rows.X, axis=0), (len(values), 1))
        X[:, index] = values
        weights = np.full(len(X), np.inf if self.is_binned else self._usual_weight)
        return NewRows(X, np.full(len(X), group), weights)

    @np.errstate(all="ignore")
    def points(self, places: np.ndarray, index: int | None, most: int) -> Points:
        """The rows at these `places`: all of them in bins, or else the first `most`."""
        places = places if self.is_binned else places[:most]
        rows = self.rows.take(places)
        y, f = rows.y, self.predict(rows)
        x = f if index is None else rows.X[:, index]
        sigma = self.likelihood.noise(f, rows.weights)
        if self.is_binned:
            bins, sizes = _bins(x), rows.weights**2
            shares = sizes / np.bincount(bins, sizes)[bins]
            x, y, f = (np.asarray(np.bincount(bins, shares * v), float) for v in (x, y, f))
            sigma = np.sqrt(np.bincount(bins, (shares * sigma) ** 2))
        residuals, unit = self.likelihood.residuals(y, f), sigma
        if rows.input_errors is not None:  # which add to the noise where the curve is steep
            assert isinstance(self.answer.model, Curve)
            seen, near = seen_by(self.answer.model, self.likelihood, rows)
            residuals = self.likelihood.residuals(seen.y, near)
            unit = self.likelihood.noise(near, seen.weights)
        bars = 1 / rows.weights if self.has_given_errors else sigma
        x_bars, censoring = np.zeros(len(x)), np.zeros(len(x), np.int8)
        if rows.input_errors is not None and index is not None and not self.is_binned:
            x_bars = rows.input_errors[:, index]
        if rows.censoring is not None and not self.is_binned:
            censoring = rows.censoring
        residuals = np.where(residuals == 0, 0.0, residuals / unit)
        return Points(x, y, f, sigma, bars, residuals, x_bars, censoring)

    @cached_property
    def _order(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(len(self.table.y))

    @cached_property
    def _usual_weight(self) -> float:
        return float(np.median(self.rows.weights))

    @cached_property
    def _doses(self) -> list[str]:
        """The headers that speak of a dose or a concentration."""
        headers = self.table.headers
        context = Context.read(headers, None, read_catalogue("on").quantities)
        pairs = zip(headers, context.columns, strict=True)
        return [header for header, own in pairs if own & {"dose", "concentration"}]


def _bins(x: Floats) -> np.ndarray:
    """Of about equal numbers of rows. Equal values share a bin."""
    count = int(np.clip(len(x) ** 0.5 / 1.5, 3, _MOST_BINS))
    values, places = np.unique(x, return_inverse=True)
    if len(values) <= count:
        return places
    return np.unique(np.searchsorted(np.sort(x), x) * count // len(x), return_inverse=True)[1]
