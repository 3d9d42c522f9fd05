"""Random formulas that look like laws: power products, nested in a few sums and functions.

Each part is built together with its values, so that its constants can suit the data: summands are
of like size, the arguments of functions are moderate, and roots and quotients stay defined.
"""

from collections.abc import Mapping
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import variable
from udsr_cli.pretrain.problems.pieces import Dice, Drawn, Piece, applied, stretch_to_ranges

_ANY_POWER = 1.7  # stands for a real exponent, drawn afresh
# These give the odds of each choice.
_POWERS = {1: 55, -1: 25, 2: 10, -2: 4, 0.5: 1.5, -0.5: 1, 3: 1.5, -3: 1, 4: 0.4, _ANY_POWER: 0.6}
_BRACKET_POWERS = {1: 32, -1: 30, 2: 11, 0.5: 10, -0.5: 8, -2: 4, 1.5: 1, -1.5: 2, 3: 1}
_FUNCTIONS = {op.EXP: 30, op.SIN: 25, op.COS: 25, op.LOG: 14, op.TANH: 3, op.ATAN: 1, op.ASIN: 1}
_RANGES = {"positive": 68, "from zero": 7, "decades": 8, "signed": 17}


class LawOdds(NamedTuple):
    """The probabilities that set how a formula is built."""

    # The odds of each number of brackets and functions in a formula.
    intricacy: Mapping[int, float]
    # The chances that the formula is a sum, that a factor is a function and not a bracket, that a
    # power product stands beside it, and that an input does not matter.
    top_sum: float = 0.22
    function: float = 0.36
    plain_factor: float = 0.8
    spare: float = 0.05
    # Added to the chance that a part takes an input which another has too.
    sharing: float = 0.0


TEXTBOOK = LawOdds({0: 10, 1: 31, 2: 31, 3: 18, 4: 7, 5: 3})


@np.errstate(all="ignore")
def draw_law(d: int, points: int, rng: np.random.Generator, odds: LawOdds = TEXTBOOK) -> Drawn:
    """A formula in at most `d` inputs, inputs on which it is defined, and its values."""
    writer = _Writer(d, points, rng, odds)
    while True:
        formula, y = writer.law()
        if np.abs(y).max() < 1e100 and np.ptp(y) > 1e-3 * abs(y[0]):
            return formula, writer.columns.T, y


class _Writer(Dice):
    def __init__(self, d: int, points: int, rng: np.random.Generator, odds: LawOdds) -> None:
        super().__init__(rng)
        self.odds = odds
        self.columns = rng.random((d, points))
        stretch_to_ranges(self.columns, _RANGES, self)

    def law(self) -> Piece:
        inputs = self.used_inputs(len(self.columns), self.odds.spare)
        intricacy = self.pick(self.odds.intricacy)
        if intricacy and self.chance(self.odds.top_sum):
            return self.sum(inputs, intricacy - 1, False)
        return self.product(inputs, intricacy)

    def split_inputs(self, inputs: list[int], count: int, sharing: float) -> list[list[int]]:
        """The inputs in so many parts. None is empty, and some get an input of another's too."""
        inputs = self.random.sample(inputs, len(inputs))
        parts = []
        for k in range(count):
            parts.append([inputs[k] if k < len(inputs) else self.random.choice(inputs)])
        for index in inputs[count:]:
            self.random.choice(parts).append(index)
        for own in parts:
            is_shared = self.chance(sharing + self.odds.sharing)
            if is_shared and (index := self.random.choice(inputs)) not in own:
                own.append(index)
        return parts

    def shares(self, total: int, parts: int) -> list[int]:
        drawn = self.random.choices(range(parts), k=total)
        return [drawn.count(part) for part in range(parts)]

    def monomial(self, inputs: list[int]) -> Piece:
        factors = []
        for index in inputs:
            factor, power = Piece(variable(index), self.columns[index]), self.pick(_POWERS)
            if (power < 0 or power % 1) and factor.values.min() < 0.001:
                power = 1
            if power != 1:
                power = self.between(0.2, 3) if power == _ANY_POWER else power
                factor = applied(op.POW, factor, power)
            factors.append(factor)
        return reduce(partial(applied, op.MUL), factors)

    def product(self, inputs: list[int], intricacy: int) -> Piece:
        if not intricacy:
            return self.monomial(inputs)
        count = 1 + (intricacy > 1 and self.chance(0.4))
        plain = self.chance(self.odds.plain_factor if len(inputs) > count else 0.3)
        parts = self.split_inputs(inputs, count + plain, 0.2)
        factors = [self.monomial(parts.pop())] if plain else []
        for own, share in zip(parts, self.shares(intricacy - count, count), strict=True):
            write = self.function if self.chance(self.odds.function) else self.bracket
            factors.append(write(own, share))
        return reduce(partial(applied, op.MUL), factors[:-1], factors[-1])

    def sum(self, inputs: list[int], intricacy: int, positive: bool) -> Piece:
        offset = self.chance(0.4 if len(inputs) > 1 else 0.7)
        count = (1 if offset else 2) + self.chance(0.18) + (len(inputs) > 3 and self.chance(0.15))
        parts = self.split_inputs(inputs, count, 0.25)
        total, *others = map(self.product, parts, self.shares(intricacy, count))
        for term in others:
            factor = self.between(0.3, 3) * total.size / term.size
            if self.chance(0.4):
                if positive:
                    factor = self.between(0.3, 0.95) / (np.abs(term.values / total.values).max())
                factor = -factor
            total = applied(op.ADD, total, applied(op.MUL, term, factor))
        if not offset:
            return total
        if self.chance(0.55):
            return applied(op.ADD, total, self.between(0.25, 4) * total.size)
        low, high = total.values.min(), total.values.max()
        if low > 0 and self.chance(0.35):
            return applied(op.SUB, total, low * self.between(0.3, 0.95))
        top = high * self.between(1.03, 3) if positive else total.size * self.between(0.5, 3)
        return applied(op.ADD, applied(op.NEG, total), top)

    def bracket(self, inputs: list[int], intricacy: int) -> Piece:
        power = self.pick(_BRACKET_POWERS)
        positive = power < 0 or power % 1 != 0
        total = self.sum(inputs, intricacy, positive)
        if power == 1 or (positive and not total.values.min() > 0):
            return total
        return applied(op.POW, total, power)

    def function(self, inputs: list[int], intricacy: int) -> Piece:
        token = self.pick(_FUNCTIONS)
        if token in (op.SIN, op.COS) and len(inputs) > 1 and not intricacy and self.chance(0.5):
            # An angle is more often an input of its own than a product.
            angle = self.function_of(token, self.monomial(inputs[:1]))
            return applied(op.MUL, angle, self.monomial(inputs[1:]))
        if intricacy and self.chance(0.5):
            return self.function_of(token, self.sum(inputs, intricacy - 1, token == op.LOG))
        return self.function_of(token, self.product(inputs, intricacy))

    def function_of(self, token: int, argument: Piece) -> Piece:
        if token == op.ASIN:
            scale = self.between(0.6, 1) / np.abs(argument.values).max()
        elif token == op.EXP:
            scale = self.between(0.4, 3) / argument.size * (-1 if self.chance(0.6) else 1)
        else:
            scale = self.between(0.7 if token in (op.TANH, op.ATAN) else 1, 6) / argument.size
        value = applied(token, applied(op.MUL, argument, scale))
        return applied(op.SQUARE, value) if token == op.SIN and self.chance(0.15) else value
