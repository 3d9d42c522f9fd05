"""Reading the user's guesses."""

import math
from collections.abc import Sequence

from udsr_cli.expression.definitions import read_definitions
from udsr_cli.models.curve import Curve, is_fitted
from udsr_cli.models.specification import bounded
from udsr_cli.runs.settings import Settings


def parse_guess(text: str, symbols: Sequence[str], settings: Settings) -> Curve:
    """A name that is no input is a parameter, and so is a number that looks measured.

    The user had a reason for each guess, so it is cheap whatever its form.
    """
    model = Curve.parse(text, symbols, read_definitions(settings.define))
    slots, names = list(model.slots), list(model.names)
    for place, value in enumerate(model.formula.constants):
        if not slots[place] and is_fitted(value):
            names.append("")
            slots[place] = len(names)
    price = math.log(1 + len(settings.guesses))
    return bounded(Curve(model.formula, tuple(slots), tuple(names), price), settings.named_bounds)
