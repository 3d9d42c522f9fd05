"""What the user knows of a system: its template, bounds and guesses."""

import math
from dataclasses import replace

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.notation import right_sides
from udsr_cli.dynamics.outline import Outline
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.models.curve import Curve
from udsr_cli.models.specification import bounded
from udsr_cli.models.template import Template
from udsr_cli.runs.guesses import parse_guess
from udsr_cli.runs.settings import Settings


def outline_of(text: str | None, settings: Settings, series: Series, grid: Grid) -> Outline:
    """A state that the text gives no equation is free."""
    sides, own = right_sides(text, series) if text else {}, read_definitions(settings.define)
    templates = tuple(
        Template.parse(sides[state], series.symbols, own) if state in sides else None
        for state in range(len(series.states))
    )
    written: list[Template | Curve] = [
        *filter(None, templates),
        *(e for g in guesses_of(settings, series) for e in g.values()),
    ]
    for name in sorted(set(settings.named_bounds) - {n for each in written for n in each.names}):
        raise UsageError(f"bounds names {name!r}, which is no constant of the equations given.")
    return Outline(templates, grid.n_inputs, grid.positive, settings.named_bounds)


def guesses_of(settings: Settings, series: Series) -> list[dict[int, Curve]]:
    """For each guess, its equations by their states."""

    def read(side: str) -> Curve:
        # The user had a reason for each, so it is cheap whatever its form.
        model = parse_guess(side, series.symbols, settings.define)
        model = replace(model, nats=math.log(1 + len(settings.guesses)))
        return bounded(model, settings.named_bounds)

    guesses = (right_sides(text, series) for text in settings.guesses)
    return [{state: read(side) for state, side in sides.items()} for sides in guesses]
