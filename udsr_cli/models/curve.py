"""A curve: one formula with parameters, some of which may vary by group."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import gradient
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.intervals import enclose_each
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.parsing import NO_DEFINITIONS, Definitions, parse_with_parameters
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.recognition import unfolded
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.expression.terms import signed_terms, total
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.by_group import (
    confined_by_group,
    linearised_by_group,
    predict_by_group,
    with_rows,
)
from udsr_cli.models.curve_json import fields_from_json, fields_to_json
from udsr_cli.models.model import Model, NewRows
from udsr_cli.models.parameter import Parameter
from udsr_cli.models.roles import nonlinear_slots, roles_at

MAX_PARAMETERS = 50  # that a user's formula may name


@dataclass(frozen=True)
class Curve(Model):
    """One formula, some of whose constants are parameters. It is immutable.

    `slots` has an entry for each constant, in order: 0 if it is held, and ±(k + 1) if it is
    ±parameter k. So one parameter may stand in several places.
    """

    formula: Formula
    slots: tuple[int, ...]
    names: tuple[str, ...] = ()  # of the parameters, if a user or the catalogue gave them
    nats: float | None = None  # minus the log of a prior probability that it brings with it
    title: str | None = None  # of a standard model
    meanings: tuple[str, ...] = ()  # of the parameters, in words
    bounds: tuple[tuple[float, float], ...] = ()  # for every parameter, if any has one
    # The parameters that differ between groups, and groups × their values. The formula has their
    # medians, until `typical` has chosen for a result.
    varying: tuple[int, ...] = ()
    by_group: Floats | None = field(default=None, compare=False)
    # With partial pooling: a root of the covariance with which those are drawn.
    population: Floats | None = field(default=None, compare=False)
    # Under a `Specification`: what fills the template's holes, and whether a link surrounds it.
    holes: tuple[Curve, ...] = ()
    linked: bool = False
    id: str | None = None  # of that standard model, as the key `model` takes it

    @staticmethod
    def of(formula: Formula) -> Curve:
        """The curve in which simple numbers are held, and constants of equal size are tied."""
        known: dict[float, int] = {}
        slots = []
        for value, exponent in zip(formula.constants, exponents(formula), strict=True):
            slot = known.setdefault(abs(value), len(known) + 1) if is_fitted(value, exponent) else 0
            slots.append(slot if value > 0 else -slot)
        return Curve(formula, tuple(slots))

    @staticmethod
    def loose(formula: Formula, ones: bool = True) -> Curve:
        """The curve in which each constant is a parameter of its own.

        Exponents such as 2 and 3/2 are held, and so is ±1 unless `ones`.
        """
        slots, numbers = [], itertools.count(1)
        for value, exponent in zip(formula.constants, exponents(formula), strict=True):
            is_held = (12 * value).is_integer() if exponent else abs(value) == 1 and not ones
            slots.append(0 if is_held else next(numbers))
        return Curve(formula, tuple(slots))

    @staticmethod
    def parse(
        text: str, symbols: Sequence[str], definitions: Definitions = NO_DEFINITIONS
    ) -> Curve:
        """From text, whose names other than `symbols` are parameters at 1. Numbers are held."""
        formula, names = parse_with_parameters(text, symbols, definitions)
        return replace(Curve.bind(formula, len(symbols), [1.0] * len(names)), names=tuple(names))

    @staticmethod
    def bind(formula: Formula, n_inputs: int, values: Sequence[float]) -> Curve:
        """The inverse of `symbolic`: variables after the inputs become parameters with `values`."""
        first, numbers = op.VARIABLE + n_inputs, iter(formula.constants)
        leaves = [token for token in formula.tokens if token == op.CONST or token >= first]
        constants = tuple(next(numbers) if t == op.CONST else values[t - first] for t in leaves)
        tokens = tuple(op.CONST if token >= first else token for token in formula.tokens)
        slots = tuple(max(token - first + 1, 0) for token in leaves)
        return Curve(Formula(tokens, constants), slots)

    def symbolic(self, n_inputs: int) -> Formula:
        """The formula in which parameter k is the variable `n_inputs + k`."""
        slots = list(self.slots)

        def named(value: float) -> Formula:
            if not (slot := slots.pop()):
                return constant(value)
            parameter = variable(n_inputs + abs(slot) - 1)
            return parameter if slot > 0 else -parameter

        return self.formula.fold(variable, named, apply)

    @property
    def count(self) -> int:
        """The number of parameters."""
        return max(map(abs, self.slots), default=0)

    @property
    def fitted(self) -> int:
        """How many numbers are fitted, over all groups."""
        return self.count + (0 if self.by_group is None else self.by_group[1:].size)

    @property
    def shared(self) -> list[int]:
        """The parameters that are the same in all groups."""
        return [k for k in range(self.count) if k not in self.varying]

    @property
    def box(self) -> Floats:
        """The bounds as 2 × parameters: the lower, and the upper."""
        return np.array(self.bounds or [(-np.inf, np.inf)] * self.count).reshape(-1, 2).T

    def with_box(self, box: Floats) -> Curve:
        """The curve with these bounds, which are laid out as `box` is."""
        return replace(self, bounds=tuple(zip(*box.tolist(), strict=True)))

    @property
    def is_within_bounds(self) -> bool:
        """Whether every group's values lie within the bounds."""
        if not self.bounds:
            return True
        table = self.table()
        return bool((table.clip(*self.box) == table).all())

    @property
    def at_bounds(self) -> np.ndarray:
        """Which values sit at a bound: groups × parameters, or one row if none varies."""
        return np.asarray((self.table()[:, None] == self.box).any(axis=1))

    @cached_property
    def nodes(self) -> list[int]:
        """Where each constant stands among the tokens."""
        return [node for node, token in enumerate(self.formula.tokens) if token == op.CONST]

    @cached_property
    def firsts(self) -> list[int]:
        """For each parameter, the first constant that it stands for."""
        places = [abs(slot) for slot in self.slots]
        return [places.index(k + 1) for k in range(self.count)]

    @property
    def values(self) -> Floats:
        """The parameters' values, as a new array."""
        constants = self.formula.constants
        return np.array([constants[i] if self.slots[i] > 0 else -constants[i] for i in self.firsts])

    @property
    def linear(self) -> list[int]:
        """Parameters that the formula is affine in, all at once, so that they need no start."""
        nonlinear = nonlinear_slots(self.formula, self.slots)
        return [k for k in range(self.count) if k + 1 not in nonlinear]

    @property
    def roles(self) -> list[str]:
        """What each parameter does where it first stands, which suggests its start and its name."""
        return roles_at(self.formula, [self.nodes[first] for first in self.firsts])

    def with_values(self, values: Iterable[float]) -> Curve:
        """The curve with these values of its parameters. `by_group` stays as it is."""
        values = [0.0, *values]
        constants = (
            old if not slot else values[slot] if slot > 0 else -values[-slot]
            for old, slot in zip(self.formula.constants, self.slots, strict=True)
        )
        return replace(self, formula=self.formula.with_constants(constants))

    def with_value(self, k: int, value: float) -> Curve:
        """The curve with parameter k at that value."""
        values = self.values
        values[k] = value
        return self.with_values(values)

    def table(self, groups: int = 1) -> Floats:
        """The values as groups × parameters. If none varies, one row is repeated `groups` times."""
        if self.by_group is None:
            return np.tile(self.values, (groups, 1))
        table = np.tile(self.values, (len(self.by_group), 1))
        table[:, self.varying] = self.by_group
        return table

    def with_table(self, table: Floats, varying: Iterable[int]) -> Curve:
        """The curve with the values of `table`. The parameters `varying` differ by group."""
        varying = tuple(sorted(varying))
        typical = self.with_values(np.median(table, axis=0))
        return replace(typical, varying=varying, by_group=table[:, varying] if varying else None)

    @property
    def formulas(self) -> list[Formula]:
        return [self.formula]

    def forms(self, n_inputs: int) -> list[Formula]:
        return [self.symbolic(n_inputs)]

    @property
    def parameters(self) -> list[Parameter]:
        names = self.names or [""] * self.count
        meanings = self.meanings or [""] * self.count
        values, ends = self.values.tolist(), self.box.T.tolist()
        shared = [
            Parameter(names[k], values[k], bounds=tuple(ends[k]), meaning=meanings[k])
            for k in range(self.count)
        ]
        for place, k in enumerate(self.varying):
            own = (replace(shared[k], value=value) for value in self.table()[:, k].tolist())
            shared[k] = replace(shared[k], by_group=tuple(own))
            if self.population is not None:
                shared[k] = replace(shared[k], spread=math.hypot(*self.population[place]))
        return shared

    @property
    def key(self) -> tuple[Hashable, ...]:
        """What identifies its form: all that stays when its parameters change."""
        held = (
            abs(slot) or (c,) for c, slot in zip(self.formula.constants, self.slots, strict=True)
        )
        return self.formula.tokens, tuple(held), self.names, self.title

    def predict(self, rows: NewRows) -> Floats:
        """A value for each row, by its group's parameters or else by the typical ones."""
        return predict_by_group(self.formula, self._constants, rows)

    def linearised(
        self, rows: NewRows, roots: Floats, likelihood: Likelihood | None = None
    ) -> tuple[Floats, Floats]:
        constants = self._constants
        roots = roots[:, : self.count]
        if self.population is None:
            roots = roots[: len(constants)]
        else:  # a new group is one more, which is drawn about the typical one
            constants = np.vstack([constants, self.formula.constants])
            roots = roots.copy()
            roots[-1, self.varying, : len(self.varying)] = self.population
            groups = np.full(len(rows.X), -1) if rows.groups is None else rows.groups
            rows = rows._replace(groups=np.where(groups < 0, len(constants) - 1, groups))
        moves = self._incidence @ np.nan_to_num(roots)
        return linearised_by_group(self.formula, constants, moves, rows)

    @property
    def has_population(self) -> bool:
        return self.population is not None

    @property
    def correlation(self) -> Floats:
        """The correlation matrix of the varying parameters in their population."""
        assert self.population is not None
        root = self.population / (np.hypot.reduce(self.population, axis=1)[:, None] + 1e-300)
        return np.where(np.eye(len(root)), 1.0, root @ root.T)

    def jacobian(self, X: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The predictions, and parameters × rows: their slopes.

        `values` has the parameters for each row of X, or one row for all.
        """
        constants = np.where(self.slots, values @ self._incidence.T, self.formula.constants)
        f, slopes = gradient(with_rows(self.formula, constants), X)
        return f, self._incidence.T @ slopes

    @cached_property
    def _incidence(self) -> Floats:
        """Constants × parameters: 1 or -1 where the one stands for the other."""
        slots = np.array(self.slots, int)[:, None]
        return np.sign(slots) * (np.abs(slots) == 1 + np.arange(self.count)).astype(float)

    def in_group(self, group: int) -> Curve:
        """The curve with that group's values for all rows. A negative number is the typical one."""
        if self.by_group is None:
            return self
        values = self.values if group < 0 else self.table()[group]
        return replace(self.with_values(values), varying=(), by_group=None, population=None)

    def own_directions(self, count: int) -> np.ndarray:
        return np.arange(count) < len(self.varying)

    def without_background(self, rows: NewRows) -> Curve:
        """The sum of its terms that have a peak or a dip along the `rows`, or all if none has."""
        first, values, peaks = rows.X.shape[1], self.values.tolist(), []
        for sign, term in signed_terms(self.symbolic(first)):
            sizes = np.abs(Curve.bind(term, first, values).formula.evaluate(rows.X))
            if np.fmax.reduce(sizes) > np.fmax(sizes[0], sizes[-1]):
                peaks.append(sign * term)
        return Curve.bind(total(peaks), first, values) if peaks else self

    def confined(self, ends: Floats, reach: Floats, rows: NewRows) -> Floats:
        return confined_by_group(self.formula, self._constants, ends, reach, rows)

    def clipped(self, low: float, high: float, n_inputs: int) -> Curve:
        """The curve inside `max(…, low)` and `min(…, high)`, if it could pass those ends."""
        if low == -math.inf and high == math.inf:
            return self
        everywhere, formula = np.full((1, n_inputs), np.inf), self.formula
        ends = np.array([enclose_each(each, -everywhere, everywhere)[:2] for each in self.curves])
        if not ends.min() >= low:
            formula = apply(op.MAX, formula, low)
        if not np.nan_to_num(ends, nan=np.inf, posinf=np.inf).max() <= high:
            formula = apply(op.MIN, formula, high)
        stops = len(formula.constants) - len(self.slots)
        return replace(self, formula=formula, slots=self.slots + (0,) * stops)

    def unclipped(self, stops: int) -> Curve:
        """The inverse of `clipped`, which added that many `stops`."""
        formula = Subtrees(self.formula)[stops]
        return replace(self, formula=formula, slots=self.slots[: len(formula.constants)])

    @cached_property
    def _constants(self) -> Floats:
        """Groups × the formula's constants. One row if no parameter varies."""
        return np.array([each.constants for each in self.group_curves])

    @cached_property
    def curves(self) -> list[Formula]:
        """The formula, and then each group's unless they are all the same."""
        table = [] if self.by_group is None else self.table().tolist()
        return [self.formula, *(self.with_values(values).formula for values in table)]

    @property
    def group_curves(self) -> list[Formula]:
        """Each group's formula, or the one that they all share."""
        return self.curves[1:] or self.curves

    def on_rows(self, rows: Rows) -> Floats:
        """The predictions on rows that it is fitted to, by the compiled interpreter."""
        if self.by_group is None:
            return evaluate(self.formula, rows.columns)
        formula, X = self.widened(rows.X, rows.groups)
        return evaluate(formula, X.T)

    def of_middle_group(self) -> Curve:
        """With one real group's values, since the medians' curve may lie far from all the rows."""
        if self.by_group is None:
            return self
        middle = np.argsort(self.by_group[:, 0])[len(self.by_group) // 2]
        return self.with_values(self.table()[middle])

    def widened(self, X: Floats, groups: np.ndarray | None) -> tuple[Formula, Floats]:
        """A formula, and X with a further column for each varying parameter that it takes."""
        if self.by_group is None:
            return self.formula, X
        first = X.shape[1]
        meanings = [*map(variable, range(first)), *map(constant, self.values)]
        for place, k in enumerate(self.varying):
            meanings[first + k] = variable(first + place)
        return self.symbolic(first).substitute(meanings), np.hstack([X, self.by_group[groups]])

    def holding(self, parameters: Iterable[int]) -> Curve:
        """The bare curve in which these parameters are held at their values. The rest move up."""
        kept = sorted(set(range(self.count)) - set(parameters))
        new = {sign * (k + 1): sign * slot for slot, k in enumerate(kept, 1) for sign in (1, -1)}
        return Curve(self.formula, tuple(new.get(slot, 0) for slot in self.slots))

    def titled_as(self, standard: Curve) -> Curve:
        """With the title of a standard model that has the same curve.

        A parameter takes the meaning of one with its value, since a `k` may be a rate or a time.
        """
        known = list(zip(standard.values, standard.meanings, strict=False))
        meanings = (
            next((text for other, text in known if math.isclose(value, other, rel_tol=1e-4)), "")
            for value in self.values
        )
        return replace(self, title=standard.title, id=standard.id, meanings=tuple(meanings))

    def form(self, symbols: Sequence[str]) -> str:
        """The formula as text, with `symbols` for the inputs and the parameters' names."""
        return to_text(unfolded(self.symbolic(len(symbols))), [*symbols, *self.names])

    def to_json(self) -> dict[str, Any]:
        return fields_to_json(vars(self), whole=False)

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Curve:
        """The inverse of `to_json`. ValueError if the parts do not fit together."""
        if "slots" not in stored:
            return Curve.of(Formula.from_json(stored))
        holes = tuple(map(Curve.from_json, stored.get("holes", ())))
        return Curve(**fields_from_json(stored), holes=holes)


def is_fitted(value: float, exponent: bool = False) -> bool:
    """Whether a constant counts as fitted, which 0 and simple numbers do not.

    A short decimal such as 9.8 does, since it is a rounded measurement, unless it is an `exponent`.
    """
    simple = as_simple_number(value)
    return bool(value) and (simple is None or (simple.is_decimal and not exponent))


def exponents(formula: Formula) -> list[bool]:
    """For each constant, whether it is the whole exponent of a power."""
    pending = [False]  # a stack: whether each argument that is still to come is an exponent
    found = []
    for token in formula.tokens:
        is_exponent = pending.pop()
        if token == op.CONST:
            found.append(is_exponent)
        pending += [True, False] if token == op.POW else [False] * op.arity(token)
    return found
