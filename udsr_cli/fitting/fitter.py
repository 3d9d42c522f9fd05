"""Fitting one model after another on the same rows, by the kernel's Levenberg-Marquardt."""

from functools import partial
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Defined, Definition, Floats
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.fitting import least_squares as ls
from udsr_cli.fitting.thresholds import JUMPS, placed
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

# A run has hundreds of fitters, and on a longer table their workspaces would fill the memory.
_KEPT_ROWS = 256
_SPARE_NODES = 8  # in a new workspace
_THOROUGH = 8  # iterations. A fit with fewer is a first look, and leaves its jumps where they are.


class Trace(NamedTuple):
    """A model to first order. Slopes are of the weighted prediction, and 0 where undefined."""

    values: Floats  # nodes × rows
    slopes: Floats  # in each node's value
    jacobian: Floats  # parameters × rows
    weights: Floats


class Fitter:
    """Least squares on fixed rows. Errors are shares of the weighted target's spread."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.sample = rows, ls.make_sample(rows)
        self._work: ls.Workspace | None = None
        self._defined: dict[int | None, Definition] = {}  # by slot, those that it serves

    def aim(self, y: Floats, weights: Floats) -> None:
        """Fit this target with these weights from now on. Surplus rows are ignored."""
        count = len(self.rows)
        aimed = Rows(self.rows.X, y[:count], weights[:count], self.rows.robust)
        self.sample.y[:count] = aimed.y
        self.sample.weights[:count] = aimed.weights / (aimed.spread * np.sqrt(count))

    def fit(self, model: Curve, iterations: int = 30, nats: float = 1e-3) -> tuple[Curve, float]:
        """The fit from the model's own values, and its error: infinite if a row is undefined."""
        values, errors = self.fit_each(model, model.values[None], iterations, nats)
        return self._placed(model.with_values(values[0].tolist()), float(errors[0]), iterations)

    def _placed(self, model: Curve, error: float, iterations: int) -> tuple[Curve, float]:
        """After a thorough fit, the model with its jumps moved to their best places."""
        if iterations < _THOROUGH or JUMPS.isdisjoint(model.formula.tokens):
            return model, error
        return placed(model, error, self.rows.X, partial(self.fit_each, iterations=3))

    def fit_each(
        self, model: Curve, starts: Floats, iterations: int, nats: float = 1e-3
    ) -> tuple[Floats, Floats]:
        """The values that each row of `starts` leads to, and their errors.

        A fit ends once a step promises less than `nats` of likelihood.
        """
        work, tokens, values, leaders = self._load(model, len(starts))
        linear = leaders[model.linear]
        values[:, leaders] = starts * work.signs[leaders]
        work.terms[: len(linear)] = linear
        work.leaders[linear] = ls.SOLVED
        errors = np.empty(len(starts))
        least_gain = 2 * nats / len(self.rows)
        ls.fit_each(tokens, values, len(linear), iterations, least_gain, self.sample, work, errors)
        found = values[:, leaders] * work.signs[leaders]
        return found, np.where(np.isfinite(found).all(axis=1), errors, np.inf)

    def trace(self, model: Curve) -> Trace:
        """The model to first order, at its present values."""
        work, tokens, values, leaders = self._load(model, 1)
        rows, inputs = len(self.rows), tokens >= VARIABLE
        work.moving[:] = True
        ls.fit_each(tokens, values, 0, 0, 0.0, self.sample, work, np.empty(1))
        values, slopes = work.tape[: len(tokens), :rows].copy(), work.adjoints[: len(tokens), :rows]
        values[inputs] = self.sample.columns[tokens[inputs] - VARIABLE, :rows]
        slopes = np.where(np.isfinite(slopes), slopes, 0.0)
        jacobian = slopes[leaders] * work.signs[leaders, None]
        return Trace(values, slopes, jacobian, work.weights[:rows].copy())

    def _load(
        self, model: Curve, copies: int
    ) -> tuple[ls.Workspace, np.ndarray, Floats, np.ndarray]:
        """A workspace, the tokens, their values, and each parameter's first node."""
        tokens, nodes = np.array(model.formula.tokens, dtype=np.int16), model.nodes
        if max(model.formula.tokens) - VARIABLE >= len(self.sample.columns):
            raise ValueError("the formula uses an input that the rows lack")
        new = {d.slot: d for d in model.formula.definitions if self._defined.get(d.slot) != d}
        work = self._work
        if work is None or new or len(tokens) > len(work.ends):
            self._defined |= new
            is_kept = len(self.rows) <= _KEPT_ROWS
            room = len(tokens) + _SPARE_NODES
            work = ls.make_workspace(room, self.sample, map(Defined, self._defined.values()))
            self._work = work if is_kept else None
        values = np.zeros((copies, len(tokens)))
        values[:, nodes] = model.formula.constants
        work.moving[:], work.leaders[:] = False, 0
        for place, slot in enumerate(model.slots):
            if slot:
                first, node = model.firsts[abs(slot) - 1], nodes[place]
                work.moving[node] = True
                work.leaders[node] = 0 if first == place else nodes[first]
                work.signs[node] = slot / (abs(slot) if first == place else model.slots[first])
        leaders = np.array([nodes[first] for first in model.firsts], dtype=np.intp)
        return work, tokens, values, leaders
