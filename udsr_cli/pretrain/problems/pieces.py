"""What the formula generators share: random choices, input ranges, and parts with their values."""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply

T = TypeVar("T")
# A problem: its formula, its inputs as points × inputs, and its target.
Drawn = tuple[Formula, Floats, Floats]


class Dice:
    """Single random draws by the standard library, which cost a tenth of NumPy's."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.random = Random(int(rng.integers(2**62)))

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(tuple(weights), tuple(weights.values()))[0]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: float, high: float) -> float:
        """Log-uniform."""
        return low * (high / low) ** self.random.random()

    def used_inputs(self, d: int, spare: float) -> list[int]:
        """All `d` in random order or, with the probability `spare`, all but one."""
        return self.random.sample(range(d), d - 1 if d > 1 and self.chance(spare) else d)


class Piece(NamedTuple):
    """A part of a formula, and its values on the rows."""

    formula: Formula
    values: Floats

    @property
    def size(self) -> float:
        return math.sqrt(self.values @ self.values / len(self.values)) + 1e-300


def applied(token: int, a: Piece, b: Piece | float = 0.0) -> Piece:
    formula, values = b if isinstance(b, Piece) else (b, b)
    arguments = (a.formula, formula)[: op.arity(token)]
    return Piece(apply(token, *arguments), op.OPERATORS[token].value(a.values, values))


def stretch_to_ranges(columns: Floats, odds: Mapping[str, float], dice: Dice) -> None:
    """In place, from [0, 1]. `odds` are those of positive, from zero, decades and signed."""
    usual, ratio = dice.pick(odds), dice.between(2, 8)
    for column in columns:
        alike = dice.chance(0.75)
        kind = usual if alike or dice.chance(0.5) else dice.pick(odds)
        if kind == "positive":
            column += 1 / ((ratio if alike else dice.between(1.3, 10)) - 1)
        elif kind == "decades":
            column[:] = dice.between(10, 1000) ** column
        elif kind == "signed":
            column -= 0.5 if alike else dice.random.random()
