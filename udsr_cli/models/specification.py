"""What the user knows of the law beyond the rows: a template, groups, a family's link, bounds.

No search understands these. The searches get working problems of plain least squares, and what they
find is refitted and scored under the specification.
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
    link: tuple[Formula, Formula] | None = None  # see `RowLikelihood.link`
    varying: tuple[str, ...] | None = None  # by group. With None the score decides
    bounds: Bounds = field(default_factory=dict)  # of the template's constants

    @property
    def is_blank(self) -> bool:
        """Whether the user gave no template, so that one hole is the whole formula."""
        return self.template.is_blank

    def outer(self, linked: bool) -> Template:
        """The template, inside the inverse link if `linked`."""
        return self.template.inside(self.link[0]) if linked and self.link else self.template

    def fill(self, holes: Sequence[Curve], values: Sequence[float], linked: bool) -> Curve | None:
        """As `Template.fill`, with the bounds, and inside the inverse link if `linked`."""
        model = self.outer(linked).fill(holes, values)
        return model and bounded(replace(model, linked=linked, nats=0.0), self.bounds)

    def linked(self, model: Curve) -> Curve:
        """A formula that the user wrote, put inside the inverse link at the link's price."""
        assert self.link is not None
        formula = self.link[0].substitute([model.symbolic(self.template.n_inputs)])
        inside = Curve.bind(formula, self.template.n_inputs, model.values.tolist())
        nats = (model.nats or 0) + LINK_NATS
        return replace(inside, names=model.names, bounds=model.bounds, nats=nats, linked=True)

    def inner(self, model: Curve) -> Curve:
        """The linear predictor of a linked model: what stands inside the inverse link."""
        assert self.link is not None
        nodes = len(self.link[0].tokens) - 1  # its one input is its last token
        numbers = len(self.link[0].constants)
        formula = Formula(model.formula.tokens[nodes:], model.formula.constants[numbers:])
        return replace(model, formula=formula, slots=model.slots[numbers:])

    def link_nats(self, linked: bool) -> float:
        """The price of the link: the user's own formula stays as written unless the data object."""
        return LINK_NATS if linked and not self.is_blank else 0.0


def bounded(model: Curve, bounds: Bounds) -> Curve:
    """The model with those of the bounds that name its parameters."""
    if not bounds.keys() & set(model.names):
        return model
    return replace(model, bounds=tuple(bounds.get(n, (-math.inf, math.inf)) for n in model.names))
