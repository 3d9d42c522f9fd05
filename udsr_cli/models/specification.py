"""What the user knows of the law beyond the rows: a template, groups, an outcome, bounds.

No search understands these. A framed problem is put to them as plain ones, and what they find is
fitted and scored here, inside the frame.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from udsr_cli.expression.formula import Formula
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.tuning import LINK_NATS

Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Specification:
    template: Template
    link: tuple[Formula, Formula] | None = None  # see `Outcome.link`
    varying: tuple[str, ...] | None = None  # by group. With None the score decides
    bounds: Bounds = field(default_factory=dict)  # of the template's constants

    @property
    def is_blank(self) -> bool:
        return self.template.holes == ("",)

    @property
    def linkings(self) -> tuple[bool, ...]:
        """A formula may be the prediction itself, or stand inside the link."""
        return (False, True) if self.link else (False,)

    def outer(self, linked: bool) -> Template:
        return self.template.inside(self.link[0]) if linked and self.link else self.template

    def fill(self, holes: Sequence[Curve], values: Sequence[float], linked: bool) -> Curve | None:
        """See `Template.fill`."""
        model = self.outer(linked).fill(holes, values)
        return model and bounded(replace(model, linked=linked, nats=0.0), self.bounds)

    def inner(self, model: Curve) -> Curve:
        """What stands inside the link, whose one input is its last token."""
        assert self.link is not None
        nodes, numbers = len(self.link[0].tokens) - 1, len(self.link[0].constants)
        formula = Formula(model.formula.tokens[nodes:], model.formula.constants[numbers:])
        return replace(model, formula=formula, slots=model.slots[numbers:])

    def link_nats(self, linked: bool, is_written: bool = False) -> float:
        """The user's own formula is taken as written, unless the data plainly say otherwise."""
        return LINK_NATS * (linked and (is_written or not self.is_blank))


def bounded(model: Curve, bounds: Bounds) -> Curve:
    if not bounds.keys() & set(model.names):
        return model
    return replace(model, bounds=tuple(bounds.get(n, (-math.inf, math.inf)) for n in model.names))
