"""A curve: one formula with parameters, some of which may vary by group."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.intervals import enclose_each
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.parsing import NO_DEFINITIONS, Definitions, parse_with_parameters
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.by_group import confined_by_group, linearised_by_group, predict_by_group
from udsr_cli.models.model import Model, NewRows
from udsr_cli.models.parameter import Parameter

MAX_PARAMETERS = 50  # that a user's formula may name


@dataclass(frozen=True)
class Curve(Model):
    """A formula, and for each of its constants a slot: ±k for ±parameter k (from 1), or 0 if held.

    One parameter may stand in several places.
    """

    formula: Formula
    slots: tuple[int, ...]
    # A user or the catalogue names the parameters, and sets a price in the place of the prior's.
    names: tuple[str, ...] = ()
    nats: float | None = None
    title: str | None = None
    meanings: tuple[str, ...] = ()
    bounds: tuple[tuple[float, float], ...] = ()  # for every parameter, if any has one
    # The parameters that differ between groups, and groups × their values. The formula has their
    # medians, until `typical` has chosen for a result.
    varying: tuple[int, ...] = ()
    by_group: Floats | None = field(default=None, compare=False)
    # In a frame: what fills the template's holes, and whether the template stands inside the link.
    holes: tuple[Curve, ...] = ()
    linked: bool = False

    @staticmethod
    def of(formula: Formula) -> Curve:
        """As the formula reads: simple numbers are held, and equal constants are one parameter."""
        known: dict[float, int] = {}
        slots = [
            known.setdefault(abs(value), len(known) + 1) * (1 if value > 0 else -1)
            if is_fitted(value, exponent)
            else 0
            for value, exponent in zip(formula.constants, exponents(formula), strict=True)
        ]
        return Curve(formula, tuple(slots))

    @staticmethod
    def loose(formula: Formula, ones: bool = True) -> Curve:
        """With each constant on its own, but for exponents such as 2 and 3/2, and ±1 if asked."""
        slots, count = [], 0
        for value, exponent in zip(formula.constants, exponents(formula), strict=True):
            free = not (12 * value).is_integer() if exponent else ones or abs(value) != 1
            count += free
            slots.append(count * free)
        return Curve(formula, tuple(slots))

    @staticmethod
    def parse(
        text: str, symbols: Sequence[str], definitions: Definitions = NO_DEFINITIONS
    ) -> Curve:
        """Names that are no symbols are the parameters, which start at 1. Numbers are held."""
        formula, names = parse_with_parameters(text, symbols, definitions)
        return replace(Curve.bind(formula, len(symbols), [1.0] * len(names)), names=tuple(names))

    @staticmethod
    def bind(formula: Formula, n_inputs: int, values: Sequence[float]) -> Curve:
        """The variables after the inputs become parameters: the inverse of `symbolic`."""
        first, numbers = op.VARIABLE + n_inputs, iter(formula.constants)
        leaves = [token for token in formula.tokens if token == op.CONST or token >= first]
        constants = tuple(next(numbers) if t == op.CONST else values[t - first] for t in leaves)
        tokens = tuple(op.CONST if token >= first else token for token in formula.tokens)
        slots = tuple(max(token - first + 1, 0) for token in leaves)
        return Curve(Formula(tokens, constants), slots)

    def symbolic(self, n_inputs: int) -> Formula:
        """With each parameter as a variable after the inputs."""
        slots = list(self.slots)

        def named(value: float) -> Formula:
            parameter = variable(n_inputs + abs(slot := slots.pop()) - 1)
            return constant(value) if not slot else parameter if slot > 0 else -parameter

        return self.formula.fold(variable, named, apply)

    @property
    def count(self) -> int:
        return max(map(abs, self.slots), default=0)

    @property
    def fitted(self) -> int:
        """How many numbers are fitted, over all groups."""
        return self.count + (0 if self.by_group is None else self.by_group[1:].size)

    @property
    def shared(self) -> list[int]:
        return [k for k in range(self.count) if k not in self.varying]

    @property
    def box(self) -> Floats:
        """The lower bounds, and the upper."""
        return np.array(self.bounds or [(-np.inf, np.inf)] * self.count).reshape(-1, 2).T

    @property
    def is_within_bounds(self) -> bool:
        if not self.bounds:
            return True
        table = self.table()
        return bool((table.clip(*self.box) == table).all())

    @property
    def at_bounds(self) -> np.ndarray:
        """Which values sit at a bound: groups × parameters, or one row if none varies."""
        table = self.table()
        return np.asarray((table[:, None] == self.box).any(axis=1))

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
        constants = self.formula.constants
        return np.array([constants[i] if self.slots[i] > 0 else -constants[i] for i in self.firsts])

    @property
    def linear(self) -> list[int]:
        """Parameters that the formula is affine in, all at once, so that they need no start."""
        places = iter(reversed(range(len(self.slots))))

        def affine(token: int, a: list[int], b: Sequence[int] = ()) -> list[int]:
            if token == op.MUL:
                return a if len(a) >= len(b) else [*b]
            return [*a, *b] if token in (op.ADD, op.SUB, op.NEG) else a * (token == op.DIV)

        def leaf(_: float) -> list[int]:
            return [place] if self.slots[place := next(places)] else []

        inside = set(self.formula.fold(lambda _: [], leaf, affine))
        outside = {abs(slot) for i, slot in enumerate(self.slots) if i not in inside}
        return [k for k in range(self.count) if k + 1 not in outside]

    @property
    def roles(self) -> list[str]:
        """What each parameter does where it first stands, which suggests its start and its name."""
        tokens, tree, roles = self.formula.tokens, Subtrees(self.formula), []
        for node in (self.nodes[first] for first in self.firsts):
            while node and tree.parents[node] not in tree.varying:  # as in 2*pi*f or -1/n
                node = tree.parents[node]
            parent = above = tree.parents[node]
            while above > 0 and tokens[above] < op.EXP:
                above = tree.parents[above]
            in_wave = tokens[above] in (op.SIN, op.COS, op.TAN)
            if node and tokens[parent] in (op.ADD, op.SUB):
                beside = tokens[tree.ends[node] if node == parent + 1 else parent + 1]
                roles.append("place" if beside >= op.VARIABLE else "phase" if in_wave else "any")
            elif tokens[parent] == op.POW and node > parent + 1:
                roles.append("exponent")
            else:
                roles.append(
                    "frequency" if in_wave else "rate" if tokens[above] == op.EXP else "any"
                )
        return roles

    def with_values(self, values: Iterable[float]) -> Curve:
        values = [0.0, *values]
        constants = (
            old if not slot else values[slot] if slot > 0 else -values[-slot]
            for old, slot in zip(self.formula.constants, self.slots, strict=True)
        )
        return replace(self, formula=self.formula.with_constants(constants))

    def table(self, groups: int = 1) -> Floats:
        """Groups × parameters. If none varies, the values are repeated for that many `groups`."""
        if self.by_group is None:
            return np.tile(self.values, (groups, 1))
        table = np.tile(self.values, (len(self.by_group), 1))
        table[:, self.varying] = self.by_group
        return table

    def with_table(self, table: Floats, varying: Iterable[int]) -> Curve:
        varying, typical = tuple(sorted(varying)), self.with_values(np.median(table, axis=0))
        return replace(typical, varying=varying, by_group=table[:, varying] if varying else None)

    @property
    def formulas(self) -> list[Formula]:
        return [self.formula]

    def forms(self, n_inputs: int) -> list[Formula]:
        return [self.symbolic(n_inputs)]

    @property
    def parameters(self) -> list[Parameter]:
        blanks = [""] * self.count
        parts = (
            self.names or blanks,
            self.values.tolist(),
            self.box.T.tolist(),
            self.meanings or blanks,
        )
        shared = [
            Parameter(name, value, None, (low, high), meaning)
            for name, value, (low, high), meaning in zip(*parts, strict=True)
        ]
        for k in self.varying:
            own = (replace(shared[k], value=value) for value in self.table()[:, k].tolist())
            shared[k] = replace(shared[k], by_group=tuple(own))
        return shared

    @property
    def key(self) -> tuple[Hashable, ...]:
        """What stays of it when its parameters change."""
        held = (
            abs(slot) or (c,) for c, slot in zip(self.formula.constants, self.slots, strict=True)
        )
        return self.formula.tokens, tuple(held), self.names, self.title

    def predict(self, rows: NewRows) -> Floats:
        """Each row by its group's parameters, or by the typical ones."""
        return predict_by_group(self.formula, self._constants, rows)

    def linearised(
        self, rows: NewRows, roots: Floats, likelihood: Likelihood | None = None
    ) -> tuple[Floats, Floats]:
        slots, roots = np.array(self.slots, int), roots[: len(self._constants)]
        held = np.zeros((len(roots), 1, roots.shape[2]))
        moves = np.concatenate([held, roots], axis=1)[:, np.abs(slots)] * np.sign(slots)[:, None]
        return linearised_by_group(self.formula, self._constants, moves, rows)

    def confined(self, ends: Floats, reach: Floats, rows: NewRows) -> Floats:
        return confined_by_group(self.formula, self._constants, ends, reach, rows)

    def clipped(self, low: float, high: float, n_inputs: int) -> Curve:
        """With a stop at each of these ends that it could pass, far from the rows."""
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

    @cached_property
    def _constants(self) -> Floats:
        """Groups × the formula's constants. One row if no parameter varies."""
        return np.array([each.constants for each in self.curves[1:] or self.curves])

    @cached_property
    def curves(self) -> list[Formula]:
        """The formula, and then each group's unless they are all the same."""
        table = [] if self.by_group is None else self.table().tolist()
        return [self.formula, *(self.with_values(values).formula for values in table)]

    def widened(self, X: Floats, groups: np.ndarray | None) -> tuple[Formula, Floats]:
        """As a plain formula, of rows that have a further column for each varying parameter."""
        if self.by_group is None:
            return self.formula, X
        first, values = X.shape[1], map(constant, self.values)
        meanings = [*map(variable, range(first)), *values]
        for place, k in enumerate(self.varying):
            meanings[first + k] = variable(first + place)
        return self.symbolic(first).substitute(meanings), np.hstack([X, self.by_group[groups]])

    def holding(self, parameters: Iterable[int]) -> Curve:
        """Without these parameters, whose values stay."""
        kept = [0, *sorted(set(range(1, self.count + 1)) - {k + 1 for k in parameters})]
        slots = (
            kept.index(abs(s)) * (s // abs(s or 1)) if abs(s) in kept else 0 for s in self.slots
        )
        return Curve(self.formula, tuple(slots))

    def form(self, symbols: Sequence[str]) -> str:
        """As text, with the parameters' names."""
        return to_text(self.symbolic(len(symbols)), [*symbols, *self.names])

    def to_json(self, whole: bool = False) -> dict[str, Any]:
        """A model with no price of its own is as its formula reads, unless `whole`."""
        stored = self.formula.to_json()
        if whole or self.nats is not None:
            stored |= {key: getattr(self, key) for key in _STORED}
        if self.bounds:
            stored["bounds"] = [list(map(repr, pair)) for pair in self.bounds]  # JSON has no inf
        if self.by_group is not None:
            stored |= {"varying": self.varying, "by_group": self.by_group.tolist()}
        if self.holes or self.linked:
            stored |= {"holes": [hole.to_json(True) for hole in self.holes], "linked": self.linked}
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Curve:
        formula = Formula.from_json(stored)
        if "slots" not in stored:
            return Curve.of(formula)
        model = Curve(
            formula,
            tuple(map(int, stored["slots"])),
            tuple(map(str, stored["names"])),
            None if stored["nats"] is None else float(stored["nats"]),
            stored["title"],
            tuple(stored["meanings"]),
            tuple((float(low), float(high)) for low, high in stored.get("bounds", ())),
            tuple(map(int, stored.get("varying", ()))),
            np.array(stored["by_group"], dtype=np.float64) if "varying" in stored else None,
            tuple(map(Curve.from_json, stored.get("holes", ()))),
            bool(stored.get("linked")),
        )
        used = {abs(slot) for slot in model.slots} - {0}
        is_whole = len(model.slots) == len(formula.constants) and model.count == len(used)
        if not is_whole or not {len(model.names), len(model.bounds)} <= {0, model.count}:
            raise ValueError("the parameters do not match the constants")
        return model


_STORED = ("slots", "names", "nats", "title", "meanings")


def is_fitted(value: float, exponent: bool = False) -> bool:
    """A short decimal such as 9.8 is a rounded measurement, although it is a simple fraction."""
    simple = as_simple_number(value)
    return bool(value) and (simple is None or (simple.is_decimal and not exponent))


def exponents(formula: Formula) -> list[bool]:
    """For each constant, whether it is the whole exponent of a power."""
    places, found = [False], []
    for token in formula.tokens:
        exponent = places.pop()
        if token == op.CONST:
            found.append(exponent)
        places += [token == op.POW, False][2 - op.arity(token) :]
    return found
