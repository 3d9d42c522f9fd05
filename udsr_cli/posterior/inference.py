"""Estimates of quantities, with their intervals: under one fit, and averaged over rivals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.plateaus import Region
from udsr_cli.fitting.profile import Surface
from udsr_cli.models.curve import Curve
from udsr_cli.models.model import Model
from udsr_cli.posterior.features import FEATURES, Absent
from udsr_cli.posterior.mixture import mixture_quantile
from udsr_cli.posterior.quantities import DerivedQuantity, Operand
from udsr_cli.posterior.sections import Line, Section

LEVEL = 0.95  # of the intervals that a result holds
TYPICAL = -1  # the group that stands for all, or for their population
_CANCELLED = 1e-6  # a share of an effect that is only rounding
_STEP = 1e-6  # the share of a feature's argument over which its effect is found

# Gives the line for the variables that a model uses, a group and an output.
Lines = Callable[[set[int], int, int], Line]


class Inferred(NamedTuple):
    value: float
    standard_error: float  # infinite where the data cannot tell, as an open end is
    lower: float
    upper: float


class _Query(NamedTuple):
    """A quantity, with the group and the output that are meant where it names none."""

    quantity: DerivedQuantity
    group: int
    output: int
    lines: Lines | None

    def group_of(self, term: Operand) -> int:
        return self.group if term.group is None else term.group

    @property
    def groups(self) -> list[int]:
        """Those that its terms belong to."""
        return list(dict.fromkeys(map(self.group_of, self.quantity.every_term))) or [0]


class Inference:
    """What one fit says of any quantity.

    Intervals are profiles of the `surface`, which is made when it is first needed. With none they
    are of first order, and so they are for the typical group and for the features of a path.
    """

    def __init__(self, fit: Fit[Model], surface: Callable[[], Surface | None]) -> None:
        self.fit, self._make_surface = fit, surface
        self._region = cache(Region)

    def parameter_intervals(self) -> Floats:
        """The 95% intervals, as groups × parameters × 2. The typical group comes last."""
        parameters = self.fit.parameters
        groups = max((len(each.by_group) for each in parameters), default=0)
        ends = np.empty((groups + 1, len(parameters), 2))
        for k, parameter in enumerate(parameters):
            quantity = DerivedQuantity.of_parameter(k)
            if not parameter.varies:
                ends[:, k] = self.estimate(quantity, LEVEL)[2:]
                continue
            own = [*parameter.by_group, parameter]
            values, errors = np.array([(p.value, p.standard_error) for p in own], float).T
            degrees = np.append(np.full(groups, self._degrees), groups - 1)
            reach = np.nan_to_num(errors * _student(degrees, LEVEL), nan=np.inf, posinf=np.inf)
            ends[:, k] = np.column_stack([values - reach, values + reach]).clip(*parameter.bounds)
            if self._surface:
                ends[:-1, k] = [self.estimate(quantity, LEVEL, g)[2:] for g in range(groups)]
        return ends

    @np.errstate(all="ignore")
    def estimate(
        self,
        quantity: DerivedQuantity,
        level: float,
        group: int = 0,
        output: int = 0,
        lines: Lines | None = None,
    ) -> Inferred:
        """The quantity's value and interval. Raises Absent if the fit has no such feature.

        `group` and `output` are those that are meant where the quantity names none.
        """
        query = _Query(quantity, group, output, lines)
        model, terms, groups = self.fit.model, list(quantity.every_term), query.groups
        value, changes = self._changes(query)
        if not math.isfinite(value):
            raise Absent("leaves that undefined")
        is_own = model.own_directions(changes.shape[1])
        error = float(np.hypot.reduce([0, *changes[:, is_own].flat, *changes.sum(0)[~is_own]]))
        if len(groups) > 1 and error < _CANCELLED * np.abs(changes).max(initial=0):
            # The groups are compared in what the fit has them share, which would be certain.
            return self._unshared(query).estimate(quantity, level, group, output, lines)
        if not (math.isfinite(error) and self._degrees):
            error = math.inf
        named = [
            self.fit.parameters[each.parameter] for each in terms if each.parameter is not None
        ]
        has_features = len(named) < len(terms)
        degrees = self._degrees
        involved = self.fit.parameters if has_features else named
        if TYPICAL in groups and any(each.varies for each in involved):
            degrees = len(self.fit.covariance.group_errors) - 1
        t = float(_student(degrees, level))
        is_loose = any(p.standard_error is None and p.value not in p.bounds for p in named)
        is_parameter = named and len(quantity.formula.formula.tokens) == 1 and not has_features
        low, high = named[0].bounds if is_parameter else (-math.inf, math.inf)
        is_of_path = has_features and not model.is_pointwise
        if TYPICAL in groups or is_of_path or not terms or (surface := self._surface) is None:
            owns = (own for each in involved for own in (each, *each.by_group))
            is_held = not error and any(own.standard_error is None for own in owns)  # by a bound
            error = math.inf if is_loose or is_held else error
            reach = t * error if error < math.inf else math.inf
            return Inferred(value, error, max(value - reach, low), min(value + reach, high))

        places = _places(surface, groups)

        def function(values: Floats) -> tuple[float, Floats]:
            try:
                found, slopes = self._changes(query, values[places])
            except Absent:
                return math.nan, values
            return found, np.bincount(places.ravel(), slopes.ravel(), len(values)).astype(float)

        lower, upper = (self._region(surface, t).end(function, side) for side in (-1, 1))
        open_ends = (lower == -math.inf) + (upper == math.inf)
        if open_ends == 2 or (open_ends and is_loose) or (not error and lower < upper):
            error = math.inf
        return Inferred(value, error, max(lower, low), min(upper, high))

    def _unshared(self, query: _Query) -> Inference:
        """That of the fit in which the parameters that the quantity depends on vary by group."""
        if surface := self._surface:
            places = _places(surface, query.groups)
            if found := surface.unshared(lambda values: self._changes(query, values[places])[1]):
                fit, wider = found
                return Inference(fit, lambda: wider)
        raise Absent("is the same in these groups: let its constants vary, with group_constants=")

    @cached_property
    def _surface(self) -> Surface | None:
        return None if self.fit.is_certain or not self._degrees else self._make_surface()

    @property
    def _degrees(self) -> float:
        return self.fit.likelihood.scale_degrees

    def _changes(self, query: _Query, table: Floats | None = None) -> tuple[float, Floats]:
        """The value, and the query's groups × directions: its changes along the covariance's root.

        With a `table` of those groups' parameters, they are the value and the gradient there.
        """
        fit, model, groups = self.fit, self.fit.model, query.groups
        moved = {} if table is None else dict(zip(groups, table, strict=True))
        roots = fit.covariance.group_roots
        size = len(fit.parameters) if moved else roots.shape[2]

        def root(g: int) -> Floats:
            if moved:
                return np.eye(size)
            return fit.covariance.root if g == TYPICAL else roots[min(g, len(roots) - 1)]

        @cache
        def section(g: int, output: int) -> Section:
            assert query.lines is not None
            line = query.lines(model.inputs, g, output)
            if not isinstance(model, Curve):
                return Section(model, roots, fit.likelihood, line)
            curve = model.in_group(g).with_values(moved[g]) if moved else model.in_group(g)
            return Section(curve, root(g)[None], fit.likelihood, line)

        def term_dual(term: Operand, arguments: list[Floats]) -> Floats:
            g, k = query.group_of(term), term.parameter
            dual = np.zeros(1 + len(groups) * size)
            block = dual[1 + groups.index(g) * size :][:size]
            if k is not None:
                parameter = fit.parameters[k] if g == TYPICAL else fit.parameters[k].in_group(g)
                dual[0] = moved[g][k] if moved else parameter.value
                block[:] = root(g)[k]
                return dual
            curve = section(g, query.output if term.output is None else term.output)
            if len(curve.inside[0]) < 3:
                raise Absent("is undefined there")
            feature = FEATURES[term.name][0]
            at = np.array([each[0] for each in arguments])
            found = feature(curve, *at)
            dual[0], block[:] = found[0], found[1:]
            for argument, axis in zip(arguments, np.eye(len(at)), strict=True):
                if argument[1:].any():
                    step = _STEP * (abs(argument[0]) or 1.0)
                    slope = central_difference(lambda x: feature(curve, *x)[0], at, step, axis)
                    dual[1:] += argument[1:] * slope
            return dual

        dual = query.quantity.dual(term_dual, len(groups) * size)
        return float(dual[0]), dual[1:].reshape(len(groups), size)


@np.errstate(all="ignore")
def averaged(estimates: Sequence[Inferred], odds: Floats, level: float) -> Inferred:
    """The model average of the rivals' estimates. The interval is that of their mixture.

    The value and its error are Buckland's (1997), among the rivals whose intervals have two ends.
    """
    if len(estimates) == 1:
        return estimates[0]
    values, errors, lower, upper = np.transpose(estimates)
    shares = odds * np.isfinite(errors + upper - lower)
    if not shares.sum() > odds.sum() / 2:
        shares = np.arange(len(odds)) == odds.argmax()
    value = float(np.average(values, weights=shares))
    squares = np.where(shares, errors**2 + (values - value) ** 2, 0)
    vast = 1e30 * (np.abs(values).max() or 1.0)  # stands for an open end
    ends = []
    for side, own in ((-1, lower), (1, upper)):
        own = np.minimum(side * own, vast)[:, None]
        (end,) = mixture_quantile(side * values[:, None], own, odds[:, None], (1 + level) / 2)
        ends.append(side * (max(float(end), side * value) if end < 1e-12 * vast else math.inf))
    return Inferred(value, math.sqrt(np.average(squares, weights=shares)), *ends)


def _places(surface: Surface, groups: list[int]) -> np.ndarray:
    """Those groups × parameters: where each stands among the surface's fitted numbers."""
    return surface.places[np.minimum(groups, len(surface.places) - 1)]


def _student(degrees: Floats | float, level: float) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees, (1 + level) / 2))
