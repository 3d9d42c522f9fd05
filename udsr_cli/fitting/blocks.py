"""Sums over each group's rows, and the fit of what the kernel cannot: groups, and bounds.

No group's parameters touch another's rows, so each block is eliminated on its own (Schur's
complement), and the cost grows in step with the groups.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.marquardt import LEAST_DAMPING, Damping, minimise
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

_RESCUED = 6  # of the starts that end out of bounds


class Blocks:
    """The rows of each group. Without groups there is one."""

    def __init__(self, rows: Rows) -> None:
        self.index = rows.group_index
        self.sizes = np.bincount(self.index)
        self._order = np.argsort(self.index, kind="stable")
        self._starts = np.cumsum(self.sizes) - self.sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def rows_of(self, group: int) -> np.ndarray:
        return self._order[self._starts[group] : self._starts[group] + self.sizes[group]]

    def sums(self, values: Floats) -> Floats:
        """From columns × rows to groups × columns."""
        return np.add.reduceat(values[:, self._order], self._starts, axis=1).T

    def scaled(self, columns: Floats) -> tuple[Floats, Floats]:
        """The columns with sizes that sum to 1 in each group, and groups × those sums."""
        scales = self.sums(np.abs(columns))
        is_usable = (scales > 1e-300) & (scales < np.inf)
        factors = np.where(is_usable, 1 / scales, 0.0)
        return columns * factors.T.take(self.index, axis=1), np.where(is_usable, scales, 0.0)

    def products(self, left: Floats, right: Floats) -> Floats:
        """Groups × columns of `left` × columns of `right`."""
        left, right = left[:, None, self._order], right[None, :, self._order]
        return np.add.reduceat(left * right, self._starts, axis=2).transpose(2, 0, 1)


def usual_lengths(lengths: Floats, values: Floats) -> Floats:
    """How long each group's Jacobian columns would be, if they were like the other groups'.

    All three are groups × parameters. The groups may be alike in the effect of an absolute change
    or in that of a relative one, as with a factor that spans decades, so the smaller length counts.
    """
    sizes = np.abs(values)
    return np.fmin(lengths.mean(axis=0), (lengths * sizes).mean(axis=0) / sizes)


class _BlockIterate(NamedTuple):
    table: Floats  # groups × parameters
    error: float
    columns: Floats  # see `BlockFitter.linearise`


class BlockFitter(Fitter):
    """A `Fitter` that also takes parameters by group, and bounds."""

    _wide: Fitter | None = None  # with a column for each parameter

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.rows)

    def fit(self, model: Curve, iterations: int = 30, nats: float = 1e-3) -> tuple[Curve, float]:
        if not model.varying and not model.bounds:
            return super().fit(model, iterations, nats)
        low, high = model.box
        table = np.clip(model.table(len(self.blocks)), low, high)
        is_linear = np.isin(np.arange(model.count), model.linear)

        def at(table: Floats) -> _BlockIterate:
            return _BlockIterate(table, *self.linearise(model, table)[:2])

        def step(last: _BlockIterate, damping: float) -> _BlockIterate:
            if not 1e-16 < last.error < math.inf:
                return last
            change, promise = self._step(model, last.table, last.columns, damping, is_linear)
            if not promise > 2 * nats / len(self.rows) * last.error * last.error:
                return last
            trial = at(np.clip(last.table + change, low, high))
            # The valley of a*exp(b*x) bends sharply where x is far from 0, and a step leaves it.
            if not trial.error < last.error and _is_curved(change, last.table, is_linear):
                return at(self._with_linear_solved(model, trial.table, is_linear))
            return trial

        start = at(table)
        if iterations and start.error > 1 and is_linear.any():  # worse than a constant
            solved = at(self._with_linear_solved(model, table, is_linear))
            start = solved if solved.error < start.error else start
        best = minimise(start, step, _share_gained, iterations, Damping(), fast_gain=0.5)
        model = model.with_table(best.table, model.varying)
        return (model, best.error) if model.varying else self._placed(model, best.error, iterations)

    def _with_linear_solved(self, model: Curve, table: Floats, is_linear: np.ndarray) -> Floats:
        """The table with the best linear parameters, given the others."""
        blank = np.clip(np.where(is_linear, 0.0, table), *model.box)
        columns = self.linearise(model, blank)[1]
        columns[:-1][~is_linear] = 0
        return np.clip(blank + self._step(model, blank, columns, 0.0, is_linear)[0], *model.box)

    def fit_each(
        self, model: Curve, starts: Floats, iterations: int, nats: float = 1e-3
    ) -> tuple[Floats, Floats]:
        if not model.bounds:
            return super().fit_each(model, starts, iterations, nats)
        low, high = model.box
        values, errors = super().fit_each(model, np.clip(starts, low, high), iterations, nats)
        outside = np.flatnonzero(~((low <= values) & (values <= high)).all(axis=1))
        values[outside] = np.clip(np.where(np.isfinite(values), values, starts), low, high)[outside]
        for k in outside:
            errors[k] = self.linearise(model, values[k][None])[0]
        for k in sorted(outside, key=errors.__getitem__)[:_RESCUED]:
            fitted, errors[k] = self.fit(model.with_values(values[k]), 2 * iterations, nats)
            values[k] = fitted.values
        return values, errors

    def linearise(self, model: Curve, table: Floats) -> tuple[float, Floats, Floats]:
        """The error; the Jacobian with the residuals below it; and the weights that they hold."""
        rows = self.rows
        count, first = rows.X.shape
        if self._wide is None or len(self._wide.sample.columns) < first + model.count:
            spare = np.zeros((count, 2 * model.count))
            self._wide = Fitter(replace(rows, X=np.hstack([rows.X, spare])))
        sample, formula = self._wide.sample, model.symbolic(first)
        sample.y[:], sample.weights[:] = self.sample.y, self.sample.weights
        index = np.resize(self.blocks.index % len(table), len(sample.y))
        sample.columns[first : first + model.count] = table.T[:, index]
        at = self._wide.trace(Curve(formula, (0,) * len(formula.constants)))
        places = np.array(formula.tokens) == VARIABLE + first + np.arange(model.count)[:, None]
        misses = sample.y[:count] - at.values[0]
        error = rows.size(misses * sample.weights[:count]) * math.sqrt(count)
        jacobian = [at.slopes[nodes].sum(axis=0) for nodes in places]
        return error, np.array([*jacobian, misses * at.weights]), at.weights

    def _step(
        self, model: Curve, table: Floats, columns: Floats, damping: float, is_linear: np.ndarray
    ) -> tuple[Floats, float]:
        """The step as groups × parameters, and about what it takes off the squared error."""
        own, shared = list(model.varying), model.shared
        if model.bounds:  # a parameter that presses on its bound stays there
            low, high = model.box
            pull = self.blocks.sums(columns[:-1] * columns[-1])
            pull[:, shared] = pull[:, shared].sum(axis=0)
            is_free = ~(((table <= low) & (pull < 0)) | ((table >= high) & (pull > 0)))
            columns = np.vstack([columns[:-1] * is_free.T[:, self.blocks.index], columns[-1]])
        rest, lengths = unit_rows(columns[[*shared, -1]])
        inner, scales = self.blocks.scaled(columns[own])
        products = self.blocks.products(inner, np.vstack([inner, rest]))
        gram, cross = products[:, :, : len(own)], products[:, :, len(own) :]
        diagonal = np.einsum("gii->gi", gram)
        # Linear parameters cannot overshoot. A group that says next to nothing of a parameter is
        # damped like the others.
        dampings = np.where(is_linear, LEAST_DAMPING, max(damping, LEAST_DAMPING))
        usual = usual_lengths(scales * np.sqrt(diagonal), table[:, own]) / scales
        floor = 1e-4 * damping * np.square(np.fmin(usual, 1e100))
        diagonal += np.where(diagonal > 0, dampings[own] * diagonal + floor, 1.0)
        try:
            solved = np.linalg.solve(gram, cross)
            reduced = (rest @ rest.T - np.einsum("gvi,gvj->ij", cross, solved))[:-1]
            common = np.linalg.solve(reduced[:, :-1] + np.diag(dampings[shared]), reduced[:, -1])
        except np.linalg.LinAlgError:
            return np.zeros_like(table), 0.0
        apart = solved[:, :, -1] - solved[:, :, :-1] @ common
        promise = common @ (rest[:-1] @ rest[-1]) + (apart * cross[:, :, -1]).sum()
        step = np.empty_like(table)
        step[:, shared] = common / lengths[:-1]
        is_held = (usual > 1e100) & (damping > 0)  # so far out on a plateau that no floor holds it
        step[:, own] = np.where((scales > 0) & ~is_held, apart / scales, 0.0)
        return step * lengths[-1], float(promise * lengths[-1] ** 2)


def _share_gained(last: _BlockIterate, trial: _BlockIterate) -> float:
    return 1 - trial.error / last.error


def _is_curved(step: Floats, table: Floats, is_linear: np.ndarray) -> bool:
    """Whether a linear parameter had to change far more, for its size, than any other did."""
    changes = np.nan_to_num(np.abs(step / table)).max(axis=0)
    return bool(changes[is_linear].max(initial=0) > 3 * changes[~is_linear].max(initial=0))
