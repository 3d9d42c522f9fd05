"""Reading the keys `shape` and `domain`, and refusing shapes that contradict each other."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

from udsr_cli.errors import UsageError
from udsr_cli.expression.domain import check_ends

# The order of the derivative, and its bounds.
_ALONG_AN_INPUT = {
    "increasing": (1, 0.0, math.inf),
    "decreasing": (1, -math.inf, 0.0),
    "convex": (2, 0.0, math.inf),
    "concave": (2, -math.inf, 0.0),
}


@dataclass
class ShapeSettings:
    # Each holds over `domain`: `increasing(x)`, `decreasing(x)`, `convex(x)`, `concave(x)`,
    # `positive`, `within(0, 1)`.
    shape: list[str] = field(default_factory=list)
    # Where the formula will be used: `{x: [0, 100]}`. Other inputs keep the data's ranges.
    domain: dict[str, list[float]] = field(default_factory=dict)


class Shape(NamedTuple):
    """Bounds on the formula's value, or on its first or second derivative by one input."""

    text: str
    order: int
    low: float
    high: float
    column: int = 0  # of that input

    @property
    def sides(self) -> list[tuple[float, float]]:
        """Each finite bound with a sign, such that sign·(derivative - bound) is never negative."""
        return [(s, end) for s, end in ((1.0, self.low), (-1.0, self.high)) if math.isfinite(end)]


def read_shapes(
    settings: ShapeSettings, inputs: Mapping[str, int] | None
) -> tuple[tuple[Shape, ...], dict[int, list[float]]]:
    """The shapes, and the ends given for each input. Without `inputs`, any name passes for one."""
    seen: dict[str, int] = {}

    def index(name: str, where: str) -> int:
        if inputs is None:
            return seen.setdefault(name, len(seen))
        if name not in inputs:
            raise UsageError(f"{where} names {name!r}, which is not among the inputs.")
        return inputs[name]

    shapes = []
    for text in dict.fromkeys(map(str.strip, settings.shape)):
        call = re.fullmatch(r"(\w+)\s*\((.+)\)", text, re.DOTALL)
        if text == "positive":
            shapes.append(Shape(text, 0, 0.0, math.inf))
        elif call and call[1] == "within":
            shapes.append(Shape(text, 0, *_bounds(call[2])))
        elif call and call[1] in _ALONG_AN_INPUT:
            shapes.append(Shape(text, *_ALONG_AN_INPUT[call[1]], index(call[2].strip(), text)))
        else:
            raise UsageError(
                f"Unknown shape {text!r}. Choose from increasing(x), decreasing(x), convex(x), "
                "concave(x), positive and within(low, high)."
            )
    for a, b in permutations(shapes, 2):
        if (a.order, a.column) == (b.order, b.column) and a.low >= b.high:
            raise UsageError(f"The shapes {a.text} and {b.text} contradict each other.")
    check_ends(settings.domain)
    return tuple(shapes), {index(name, "domain"): ends for name, ends in settings.domain.items()}


def _bounds(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"within({text}) needs two numbers, as in within(0, 1).") from None
    if not low < high:
        raise UsageError(f"within({text}) leaves no room. Its first bound must be the lower.")
    return low, high
