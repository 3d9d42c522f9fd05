"""A system of differential equations. One parameter may stand in several of them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from udsr_cli.dynamics.forecast import Forecast
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import Model, NewRows
from udsr_cli.models.parameter import Parameter


@dataclass(frozen=True)
class System(Model):
    """The highest derivative of each state. A parameter that the user did not name has "".

    Its variables are the states, any velocities, the drives and time. It predicts the states.
    """

    is_pointwise = False

    equations: tuple[Curve, ...]
    # Trajectories × the fitted states and velocities at the first time, once it is reported. In a
    # `Covariance` they follow the parameters, with each trajectory as a group.
    starts: Floats = field(default_factory=lambda: np.empty((0, 0)), compare=False)
    undetermined: tuple[int, ...] = ()  # the hidden states whose path the data leave open
    held: tuple[int, ...] = ()  # the drives that held their values between the run's rows

    @staticmethod
    def of(formulas: Iterable[Formula]) -> System:
        return System(tuple(map(Curve.of, formulas)))

    @property
    def formulas(self) -> list[Formula]:
        return [equation.formula for equation in self.equations]

    @property
    def guess(self) -> Hashable:
        """The forms of those equations that the user guessed, which have a price of their own."""
        return tuple((i, each.key) for i, each in enumerate(self.equations) if each.nats)

    @cached_property
    def places(self) -> list[list[int]]:
        """For each equation's parameters, ±k for ±parameter k of `joint`.

        Named parameters are one if their names are, and the others if their values are.
        """
        known: dict[Hashable, int] = {}
        places = []
        for equation in self.equations:
            names = equation.names or [""] * equation.count
            own = []
            for name, value in zip(names, equation.values.tolist(), strict=True):
                place = known.setdefault(name or abs(value), len(known) + 1)
                own.append(place if name or value >= 0 else -place)
            places.append(own)
        return places

    @cached_property
    def joint(self) -> Curve:
        """The sum of the equations as one curve, which has each of the system's parameters once."""
        tokens = [op.ADD] * (len(self.equations) - 1)
        constants: list[float] = []
        slots: list[int] = []
        names: dict[int, str] = {}
        boxes: dict[int, tuple[float, float]] = {}
        for equation, places in zip(self.equations, self.places, strict=True):
            tokens += equation.formula.tokens
            constants += equation.formula.constants
            slots += (s and places[abs(s) - 1] * (1 if s > 0 else -1) for s in equation.slots)
            names |= dict(zip(map(abs, places), equation.names, strict=False))
            boxes |= dict(zip(map(abs, places), equation.bounds, strict=False))
        count = max(map(abs, slots), default=0)
        listed = tuple(names.get(k + 1, "") for k in range(count))
        bounds = tuple(boxes.get(k + 1, (-math.inf, math.inf)) for k in range(count) if boxes)
        return Curve(Formula(tuple(tokens), tuple(constants)), tuple(slots), listed, bounds=bounds)

    @property
    def parameters(self) -> list[Parameter]:
        return self.joint.parameters

    def predict(self, rows: NewRows) -> Floats:
        paths = np.full((len(rows.X), len(self.equations)), np.nan)
        for index, _, forecast in self._forecasts(rows):
            paths[index] = forecast.path[:, : len(self.equations)]
        return paths

    def linearised(
        self, rows: NewRows, roots: Floats, likelihood: Likelihood
    ) -> tuple[Floats, Floats]:
        def pushes(X: Floats) -> Floats:
            pairs = zip(self.equations, self.places, strict=True)
            changes = []
            for equation, places in pairs:
                own = roots[:1, np.abs(places).astype(int) - 1] * np.sign(places)[:, None]
                changes.append(equation.linearised(NewRows(X), own)[1])
            return np.stack(changes, axis=2)

        paths = np.full((len(rows.X), len(self.equations)), np.nan)
        changes = np.zeros((roots.shape[2] + 2 * self.starts.shape[1] + 1, *paths.shape))
        for index, place, forecast in self._forecasts(rows):
            paths[index] = forecast.path[:, : len(self.equations)]
            start_root = roots[max(place, 0), self.joint.count :]
            changes[:, index] = forecast.changes(pushes, start_root, likelihood)
        changes[:, :, list(self.undetermined)] = np.nan
        return paths, changes

    def own_directions(self, count: int) -> np.ndarray:
        return np.arange(count) >= self.joint.count

    def _forecasts(self, rows: NewRows) -> Iterator[tuple[np.ndarray, int, Forecast]]:
        """Each trajectory's rows in order of time, its place among the run's, and its forecast."""
        assert rows.groups is not None
        times = rows.X[:, -1]
        for place in np.unique(rows.groups[np.isfinite(times)]).tolist():
            index = np.flatnonzero((rows.groups == place) & np.isfinite(times))
            index = index[np.argsort(times[index], kind="stable")]
            start = self.starts[max(place, 0)]
            yield index, place, Forecast(self.formulas, rows.X[index], start, place < 0, self.held)

    def forms(self, n_inputs: int) -> list[Formula]:
        slots, formulas = iter(self.joint.slots), []
        for formula in self.formulas:
            own = tuple(islice(slots, len(formula.constants)))
            formulas.append(Curve(formula, own).symbolic(n_inputs))
        return formulas

    def with_values(self, values: Sequence[float]) -> System:
        return System(
            tuple(
                equation.with_values(values[k - 1] if k > 0 else -values[-k - 1] for k in places)
                for equation, places in zip(self.equations, self.places, strict=True)
            )
        )

    def with_names(self, names: Sequence[str]) -> System:
        """With a name for each parameter of `joint`."""
        equations = []
        for equation, places in zip(self.equations, self.places, strict=True):
            slots = tuple(-s if s and places[abs(s) - 1] < 0 else s for s in equation.slots)
            own = tuple(names[abs(k) - 1] for k in places)
            equations.append(replace(equation, slots=slots, names=own))
        return System(tuple(equations))

    def replacing(self, state: int, equation: Curve) -> System:
        return System((*self.equations[:state], equation, *self.equations[state + 1 :]))

    def to_json(self) -> list[dict[str, Any]]:
        return [equation.to_json() for equation in self.equations]

    @staticmethod
    def from_json(stored: list[dict[str, Any]]) -> System:
        return System(tuple(map(Curve.from_json, stored)))
