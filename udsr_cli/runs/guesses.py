"""Parsing the key `guesses`, for tables and time series alike."""

import math
from collections.abc import Iterable, Sequence

from udsr_cli.expression.definitions import read_definitions
from udsr_cli.models.curve import Curve, is_fitted
from udsr_cli.models.specification import bounded
from udsr_cli.runs.analysis import Reporter
from udsr_cli.runs.settings import Settings


def parse_guess(text: str, symbols: Sequence[str], settings: Settings) -> Curve:
    """The guess as a curve. Names that are no inputs are parameters, and so are decimals.

    The user had a reason for it, so its prior cost is low whatever its form.
    """
    model = Curve.parse(text, symbols, read_definitions(settings.define))
    slots, names = list(model.slots), list(model.names)
    for place, value in enumerate(model.formula.constants):
        if not slots[place] and is_fitted(value):
            names.append("")
            slots[place] = len(names)
    price = math.log(1 + len(settings.guesses))
    return bounded(Curve(model.formula, tuple(slots), tuple(names), price), settings.named_bounds)


def announce_constants(text: str, curves: Iterable[Curve], reporter: Reporter) -> None:
    """Say which names in the guess `text` are fitted, since one may be a mistyped column."""
    if names := dict.fromkeys(name for curve in curves for name in curve.names if name):
        reporter.say(f"In the guess {text}, these are constants to fit: {', '.join(names)}.")
