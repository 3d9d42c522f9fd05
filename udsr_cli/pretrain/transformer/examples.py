"""The transformer's examples under `generator=laws` and `hard`: tables, and the words to write."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS, Architecture
from udsr_cli.pretrain.problems.measurement import (
    INPUT_ODDS,
    MEASURED,
    NoiseOdds,
    draw_hard,
    draw_row_count,
    noisy,
)
from udsr_cli.pretrain.problems.spelling import spelled
from udsr_cli.pretrain.problems.writer import draw_law
from udsr_cli.pretrain.transformer.end_to_end import draw_problem


class _Mixture(NamedTuple):
    input_odds: np.ndarray
    # The shares of the paper's problems and of textbook laws. The rest are hard ones.
    end_to_end: float
    textbook: float
    noise: NoiseOdds  # of those two kinds


_LAWS = _Mixture(
    np.array([9, 15, 19, 18, 14, 10, 6, 4, 3, 2]), 0.15, 0.85, NoiseOdds(0.25, 0.4, (-3.3, -0.9))
)
_HARD = _Mixture(INPUT_ODDS, 0.1, 0.2, MEASURED)
_FULL_BAG_SHARE = 0.6  # under generator=laws


class Example(NamedTuple):
    words: list[int]
    X: Floats
    y: Floats


class Examples:
    def __init__(self, sizes: Architecture, generator: str) -> None:
        self._sizes = sizes
        self._mixture = _HARD if generator == "hard" else _LAWS
        self.input_odds = np.ones(MAX_INPUTS) if sizes.end_to_end else self._mixture.input_odds

    def row_count(self, d: int, rng: np.random.Generator) -> int:
        if self._mixture is _HARD:
            return draw_row_count(d, MAX_POINTS, rng)
        full = not self._sizes.end_to_end and rng.random() < _FULL_BAG_SHARE
        return MAX_POINTS if full else int(rng.integers(5 * d, MAX_POINTS + 1))

    def draw(self, d: int, points: int, tables: int, rng: np.random.Generator) -> Example:
        """One formula, on the rows of so many tables."""
        kind = rng.random()  # which holds for every try, so that long kinds keep their share
        while True:
            example = self._try(kind, d, tables * points, rng)
            if 0 < len(example.words) <= self._sizes.max_length:
                return example

    def _try(self, kind: float, d: int, points: int, rng: np.random.Generator) -> Example:
        _, end_to_end, textbook, noise = self._mixture
        if self._sizes.end_to_end:
            formula, X, y = draw_problem(d, points, rng)
            return Example(vocabulary.formula_words(formula), X, y)
        if kind < end_to_end + textbook:
            formula, X, y = (draw_problem if kind < end_to_end else draw_law)(d, points, rng)
            y = noisy(y, rng, noise)
        else:
            formula, X, y = draw_hard(d, points, rng)
        skeleton = spelled(formula, X, signed=False) or ()
        return Example([vocabulary.WORDS[token] for token in skeleton], X, y)
