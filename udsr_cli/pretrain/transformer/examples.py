"""The transformer's examples: tables, and the words that it should write for them."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS, Shape
from udsr_cli.pretrain.problems.hard import INPUT_ODDS, draw_hard
from udsr_cli.pretrain.problems.measurement import NoiseOdds, draw_row_count, noisy
from udsr_cli.pretrain.problems.writer import draw_law
from udsr_cli.pretrain.transformer.end_to_end import draw_problem
from udsr_cli.pretrain.transformer.skeletons import skeleton

# Under generator=laws, few inputs are commoner, and most tables fill a bag.
_INPUT_ODDS = np.array([9, 15, 19, 18, 14, 10, 6, 4, 3, 2])
_END_TO_END_SHARE = 0.15
_FULL_BAG_SHARE = 0.6
_NOISE = NoiseOdds(0.25, 0.4, (-3.3, -0.9))
# Under generator=hard, the shares that are of the paper's kind and of the textbook kind.
_HARD_END_TO_END, _HARD_TEXTBOOK = 0.1, 0.2


class Example(NamedTuple):
    words: list[int]
    X: Floats
    y: Floats


class Examples:
    def __init__(self, shape: Shape, generator: str) -> None:
        self._shape, self._hard = shape, generator == "hard"
        odds = INPUT_ODDS if self._hard else _INPUT_ODDS
        self.input_odds = np.ones(MAX_INPUTS) if shape.end_to_end else odds

    def row_count(self, d: int, rng: np.random.Generator) -> int:
        if self._hard:
            return draw_row_count(d, MAX_POINTS, rng)
        full = not self._shape.end_to_end and rng.random() < _FULL_BAG_SHARE
        return MAX_POINTS if full else int(rng.integers(5 * d, MAX_POINTS + 1))

    def draw(self, d: int, points: int, rng: np.random.Generator) -> Example:
        kind = rng.random()
        while True:
            if self._shape.end_to_end:
                formula, X, y = draw_problem(d, points, rng)
                words = vocabulary.formula_words(formula)
            else:
                formula, X, y = (_hard if self._hard else _law)(kind, d, points, rng)
                positive = frozenset(np.flatnonzero(X.min(axis=0) >= 0).tolist())
                words = [vocabulary.WORDS[token] for token in skeleton(formula, positive) or ()]
            if 0 < len(words) <= self._shape.max_length:
                return Example(words, X, y)


def _law(
    kind: float, d: int, points: int, rng: np.random.Generator
) -> tuple[Formula, Floats, Floats]:
    formula, X, y = (draw_problem if kind < _END_TO_END_SHARE else draw_law)(d, points, rng)
    return formula, X, noisy(y, rng, _NOISE)


def _hard(
    kind: float, d: int, points: int, rng: np.random.Generator
) -> tuple[Formula, Floats, Floats]:
    if kind >= _HARD_END_TO_END + _HARD_TEXTBOOK:
        return draw_hard(d, points, rng)
    formula, X, y = (draw_problem if kind < _HARD_END_TO_END else draw_law)(d, points, rng)
    return formula, X, noisy(y, rng)
