"""The transformer's examples under `generator=broad`: a mixture of every kind of problem.

Making them takes about a third of a training's CPU time.
"""

from collections.abc import Callable

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS
from udsr_cli.pretrain.problems.broad import draw_remainder, draw_short, draw_tree
from udsr_cli.pretrain.problems.measurement import INPUT_ODDS, draw_hard, noisy
from udsr_cli.pretrain.problems.pieces import Drawn
from udsr_cli.pretrain.problems.skeletons import skeleton
from udsr_cli.pretrain.problems.writer import draw_law
from udsr_cli.pretrain.transformer.end_to_end import draw_problem
from udsr_cli.pretrain.transformer.examples import Example

Draw = Callable[[int, int, np.random.Generator], Drawn]


def _measured(draw: Draw) -> Draw:
    def draw_noisy(d: int, points: int, rng: np.random.Generator) -> Drawn:
        formula, X, y = draw(d, points, rng)
        return formula, X, noisy(y, rng)

    return draw_noisy


KINDS: dict[str, Draw] = {
    "tree": draw_tree,
    "remainder": draw_remainder,
    "prior": draw_short,
    "hard": draw_hard,
    "textbook": _measured(draw_law),
    "paper": _measured(draw_problem),
}
SHORT_ROWS = 8, 50
PRIOR_INPUTS = 5  # the most. The prior has few forms with more.
# The odds of the kinds on short tables, and on the others.
_SHORT_ODDS = {"prior": 60, "hard": 16, "textbook": 12, "tree": 6, "remainder": 6}
_LONG_ODDS = {"tree": 44, "remainder": 24, "hard": 16, "textbook": 13, "paper": 3}
# The shares of the tables that are short, and that fill a bag. The rest lie between.
_SHORT_SHARE, _FULL_SHARE = 0.28, 0.57


class BroadExamples:
    input_odds = INPUT_ODDS

    def __init__(self, max_length: int) -> None:
        rules = GrammarSettings(
            max_length=max_length, max_constants=32, no_nested_trigonometry=False
        )
        limits = Limits(frozenset(op.COMMON))
        self._obeys = GrammarCheck(make_grammar(rules, limits, MAX_INPUTS, (op.CONST,)))

    def row_count(self, d: int, rng: np.random.Generator) -> int:
        fewest, most = SHORT_ROWS
        share = rng.random()
        if share < _SHORT_SHARE:
            return int(rng.integers(max(fewest, 4 * d), most + 1))
        is_full = share < _SHORT_SHARE + _FULL_SHARE
        return MAX_POINTS if is_full else int(rng.integers(most + 1, MAX_POINTS))

    def draw(self, d: int, points: int, tables: int, rng: np.random.Generator) -> Example:
        """One formula, on the rows of so many tables."""
        odds = _SHORT_ODDS if points <= SHORT_ROWS[1] else _LONG_ODDS
        ends = np.cumsum(list(odds.values()))
        kind = list(odds)[np.searchsorted(ends, rng.random() * ends[-1])]
        if kind == "prior" and d > PRIOR_INPUTS:
            kind = "textbook"
        while True:
            formula, X, y = KINDS[kind](d, tables * points, rng)
            tokens = skeleton(formula, X)
            if tokens and self._obeys(tokens):
                return Example([vocabulary.WORDS[token] for token in tokens], X, y)
