"""What is known of a system, and the sites where a search may write: equations, or their holes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.system import System
from udsr_cli.errors import UsageError
from udsr_cli.expression import algebra
from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.models.curve import Curve
from udsr_cli.models.specification import Bounds, Specification
from udsr_cli.models.template import Template

_FIRST_FILLING = 0.987654321
_STEP = 1e-6  # of a central difference, as a share of a hole's values


class EquationSite(NamedTuple):
    """A whole equation, or a hole: one function, in whichever equations call it.

    A ring is one whole equation for several states, each with the inputs in an order of its own.
    """

    places: tuple[tuple[int, int | None], ...]  # states, each with the hole's number there
    arity: int
    time: int | None  # which of its arguments is time itself
    ring: tuple[tuple[int, ...], ...] = ()  # for each place, the inputs that are its arguments

    @property
    def states(self) -> list[int]:
        return [state for state, _ in self.places]

    @property
    def is_whole(self) -> bool:
        return self.places[0][1] is None


class Use(NamedTuple):
    """One call of a site, on some rows."""

    state: int
    arguments: Floats  # rows × arity
    slopes: Floats  # of the equation, in the call's value


@dataclass(frozen=True)
class Outline:
    """The templates of a system's equations, and the ways to read and write their sites."""

    templates: tuple[Template | None, ...]  # for each state
    n_inputs: int
    positive: frozenset[int] = frozenset()
    bounds: Bounds = field(default_factory=dict)

    @cached_property
    def sites(self) -> list[EquationSite]:
        time, sites = variable(self.n_inputs - 1), []
        holes: dict[str, EquationSite] = {}
        for state, template in enumerate(self.templates):
            if template is None:
                sites.append(EquationSite(((state, None),), self.n_inputs, self.n_inputs - 1))
                continue
            for hole, name in enumerate(template.holes):
                given = template.calls_of(hole)[0].arguments
                new = EquationSite((), len(given), given.index(time) if time in given else None)
                if (site := holes.get(name, new)).arity != new.arity:
                    raise UsageError(f"In the template, the calls of {name!r} differ in length.")
                holes[name] = site._replace(places=(*site.places, (state, hole)))
        return [*sites, *holes.values()]

    def first(self) -> System:
        """The system that a search begins with: each hole a constant, and each free equation 0."""
        equations = [Curve.of(constant(0))] * len(self.templates)
        names = [name for template in self.templates if template for name in template.holes]
        for state, template in enumerate(self.templates):
            if template is not None:
                values = (_FIRST_FILLING + 1e-4 * names.index(name) for name in template.holes)
                holes = [Curve.of(constant(value)) for value in values]
                # A hole of a constant would leave a name in its argument nothing to do.
                sums = [_sum_of(template.arity(k)) for k in range(len(holes))]
                filled = self._filled(template, holes, ()) or self._filled(template, sums, ())
                assert filled is not None
                equations[state] = filled
        return System(tuple(equations))

    def is_open(self, system: System, site: EquationSite) -> bool:
        """Whether a search may write there. A guess stays as the user wrote it."""
        return all(not system.equations[state].nats for state, _ in site.places)

    def formula(self, system: System, site: EquationSite) -> Formula:
        """What stands there, in the site's own arguments."""
        state, hole = site.places[0]
        if hole is None or (template := self.templates[state]) is None:
            return system.equations[state].formula
        return template.take_apart(system.equations[state])[0][hole].formula

    def written(self, system: System, site: EquationSite, formula: Formula) -> System | None:
        """The system with the formula at that site. None if a named constant would drop out."""
        positive = self.positive if site.is_whole else frozenset()
        for k, (state, hole) in enumerate(site.places):
            own = formula.substitute(list(map(variable, site.ring[k]))) if site.ring else formula
            model = Curve.of(algebra.tidy(own, positive))
            equation: Curve | None = model
            if hole is not None and (template := self.templates[state]) is not None:
                holes, values = template.take_apart(system.equations[state])
                holes[hole] = model
                equation = self._filled(template, holes, values)
            if equation is None:
                return None
            system = system.replacing(state, equation)
        return system

    def tidied(self, system: System) -> System | None:
        """Once values have changed: what has become 0 goes, and simple numbers are held."""
        result: System | None = system
        for site in self.sites:
            if result is not None and self.is_open(system, site):
                result = self.written(result, site, self.formula(system, site))
        return result

    def uses(self, system: System, site: EquationSite, X: Floats) -> Iterator[Use]:
        for place, (state, hole) in enumerate(site.places):
            if hole is None or (template := self.templates[state]) is None:
                yield Use(state, X[:, site.ring[place]] if site.ring else X, np.ones(len(X)))
                continue
            model = system.equations[state]
            holes, calls = template.take_apart(model)[0], len(template.calls_of(hole))
            whole = template.resolve(holes, hole)[0]
            rows = np.hstack([X, np.tile([*model.values, *[0.0] * calls], (len(X), 1))])
            for k, values in enumerate(template.arguments(holes, hole, rows)):
                size = np.abs(self.formula(system, site).evaluate(values)).max() or 1.0
                axis = np.eye(rows.shape[1])[k - calls]
                slopes = central_difference(whole.evaluate, rows, _STEP * size, axis)
                yield Use(state, values, np.nan_to_num(slopes))

    def _filled(
        self, template: Template, holes: Sequence[Curve], values: Sequence[float]
    ) -> Curve | None:
        return Specification(template, bounds=self.bounds).fill(holes, values, linked=False)


def _sum_of(arity: int) -> Curve:
    return Curve.of(_FIRST_FILLING * sum(map(variable, range(1, arity)), variable(0)))
