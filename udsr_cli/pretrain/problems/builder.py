"""Gives a form of `forms.py` its inputs and constants, so that it is defined and varies."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, variable
from udsr_cli.pretrain.problems.forms import INPUT, OFFSET, Form, count_inputs
from udsr_cli.pretrain.problems.pieces import Dice, Piece, applied

_SAMPLE = 40  # rows, from which a part's spread is estimated
# The least and the greatest spread of each function's argument.
_SPREADS = {op.EXP: (0.8, 7), op.SIN: (1.5, 10), op.COS: (1.5, 10), op.TANH: (1, 5)}
_FAST_SPREADS = 10, 80  # radians


class Difficulty(NamedTuple):
    """What makes formulas hard to fit. The defaults give smooth and balanced ones."""

    imbalance: float = 3.0  # the greatest ratio between the spreads of summands
    fast: float = 0.0  # the chance that a sinusoid turns many times
    # The chance that a divisor may pass through zero, or a root's argument be negative on some
    # rows, which the table then lacks.
    singular: float = 0.0
    # The chance that the inputs are pure numbers, so that coefficients are near 1.
    dimensionless: float = 0.0


class Builder:
    """Its methods raise ArithmeticError where a part is constant or undefined.

    `columns` may have more than the `points` that are needed. `rows` are those still in use.
    """

    def __init__(self, columns: Floats, points: int, difficulty: Difficulty, dice: Dice) -> None:
        self._points = points
        self._difficulty = difficulty
        self._dice = dice
        self._is_dimensionless = dice.chance(difficulty.dimensionless)
        self._columns = columns * dice.between(1.5, 15) if self._is_dimensionless else columns
        self._leaves: list[int] = []
        self.rows = np.arange(columns.shape[1])

    def law(self, form: Form, inputs: Sequence[int]) -> Piece:
        """The form's leaves get each of the `inputs` once, before any is used again."""
        random, count = self._dice.random, count_inputs(form)
        self._leaves = random.sample(inputs, min(count, len(inputs)))
        self._leaves += random.choices(inputs, k=count - len(self._leaves))
        random.shuffle(self._leaves)
        return self._built(form)

    def table(self, *pieces: Piece) -> tuple[Floats, Floats]:
        """The inputs as points × inputs, and the values as pieces × points."""
        rows = self.rows[: self._points]
        values = np.array([piece.values[rows] for piece in pieces])
        if not np.abs(values).max() < 1e100:
            raise OverflowError
        return self._columns[:, rows].T, values

    def keep_rows(self, wanted: np.ndarray) -> bool:
        """Drops the rows that are not flagged, unless too few would be left."""
        rows = self.rows[wanted[self.rows]]
        if is_enough := len(rows) >= self._points:
            self.rows = rows
        return is_enough

    def spread(self, piece: Piece) -> float:
        """The range of the middle four fifths of its values, which a pole does not sway."""
        values = np.sort(piece.values[self.rows[:_SAMPLE]])
        low, high = values[[len(values) // 10, -1 - len(values) // 10]].tolist()
        if not 1e-4 * abs(high) < high - low < 1e100:
            raise FloatingPointError
        return high - low

    def _built(self, form: Form, positive: bool = False) -> Piece:
        """A sum is kept `positive` if its constants can do that."""
        token, *parts = form
        if form == INPUT:
            index = self._leaves.pop()
            return Piece(variable(index), self._columns[index])
        if token == op.ADD:
            return self._sum(parts, positive)
        if token == op.MUL:
            return reduce(partial(applied, op.MUL), map(self._built, parts))
        if token == op.POW:
            base, power = parts
            is_total = power > 0 and power % 1 == 0
            inside = self._built(base) if is_total else self._in_domain(base, power)
            return applied(op.POW, inside, power)
        if token == op.LOG:
            inside = self._in_domain(parts[0], None)
            factor = self._factor(inside, 0.5, 20)
        else:
            inside = self._built(parts[0])
            is_fast = token in (op.SIN, op.COS) and self._dice.chance(self._difficulty.fast)
            factor = self._factor(inside, *(_FAST_SPREADS if is_fast else _SPREADS[token]))
            if token == op.EXP and self._dice.chance(0.6):
                factor = -factor
        return applied(token, applied(op.MUL, inside, factor))

    def _factor(self, piece: Piece, low: float, high: float) -> float:
        """One that brings the spread between these. If dimensionless, to within a third of that."""
        dice, spread = self._dice, self.spread(piece)
        if not self._is_dimensionless:
            return dice.between(low, high) / spread
        factor = 1.0 if dice.chance(0.6) else dice.between(0.2, 5)
        return min(max(factor, low / spread / 3), 3 * high / spread)

    def _sum(self, parts: list[Form], positive: bool) -> Piece:
        total, *others = (self._built(part) for part in parts if part != OFFSET)
        has_offset = OFFSET in parts
        ratio = self._difficulty.imbalance
        for term in others:
            spread = self.spread(total)
            factor = self._factor(term, spread / ratio, spread * ratio)
            if self._dice.chance(0.45):
                difference = (total.values - factor * term.values)[self.rows]
                if has_offset or not positive or difference.min() > 0:
                    factor = -factor
            total = applied(op.ADD, total, applied(op.MUL, term, factor))
        return self._shifted(total, positive) if has_offset else total

    def _shifted(self, piece: Piece, positive: bool) -> Piece:
        """Plus a constant, or taken from one."""
        dice, spread = self._dice, self.spread(piece)
        if dice.chance(0.25):
            piece = applied(op.NEG, piece)
        values = piece.values[self.rows]
        low, typical = float(values.min()), float(values[dice.random.randrange(len(values))])
        if positive and (low < 0 or dice.chance(0.15)):
            offset = spread * dice.between(0.03, 2) - low
        elif positive or dice.chance(0.5):
            offset = (abs(typical) or spread) * dice.between(0.3, 4)
        else:  # it changes its sign among the rows
            offset = spread * dice.random.uniform(-0.1, 0.1) - typical
        return applied(op.ADD, piece, offset)

    def _in_domain(self, form: Form, power: float | None) -> Piece:
        """As the base of a root or a negative power or, with None, a logarithm's argument."""
        is_singular = self._dice.chance(self._difficulty.singular)
        piece = self._built(form, positive=not is_singular)
        inside = piece.values >= 0 if power and power > 0 else piece.values > 0
        if inside[self.rows].all():
            return piece
        if is_singular and ((power and power % 1 == 0) or self.keep_rows(inside)):
            return piece
        return self._shifted(piece, positive=True)
