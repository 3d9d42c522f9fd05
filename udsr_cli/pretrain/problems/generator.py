"""Batches of problems, each with the tree that made it and the tokens that a search would have."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Flags, Ints, Tokens
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.networks.encoder_inputs import input_order
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.pretrain.problems.drafts import full_grammar, token_mask
from udsr_cli.pretrain.problems.labels import label
from udsr_cli.pretrain.problems.laws import LENGTHS, draw_laws
from udsr_cli.pretrain.problems.paper import draw_paper

_DRAFTS_A_PROBLEM = 2
_MOST_DRAFTS = 2048  # the stacked inputs of so many still have 16-bit tokens
_TOLERANCE = 1e-11
_ANY_UNITS, _NOISY = 0.35, 0.25  # shares of the laws


class Problems(NamedTuple):
    tables: Floats  # problems × (inputs in the encoder's order, padded, then the target) × rows
    n_inputs: Ints
    tokens: Tokens
    lengths: Ints
    mask: Floats  # 0 for the tokens that each problem has, and -inf for the rest

    def take(self, index: np.ndarray | slice | list[int]) -> "Problems":
        return Problems._make(array[index] for array in self)

    def problem(self, k: int) -> Problem:
        table = self.tables[k]
        rows = Rows(table[: self.n_inputs[k]].T, table[-1], np.ones(table.shape[1]))
        return Problem(rows, _TOLERANCE)


class Generator:
    def __init__(self, kind: str, rows: int) -> None:
        self.grammar, self._kind, self._rows = full_grammar(GrammarSettings()), kind, rows
        self._source = full_grammar(LENGTHS) if kind == "laws" else self.grammar

    def __call__(self, count: int, rng: np.random.Generator) -> Problems:
        parts, missing = [], count
        while missing > 0:
            parts.append(self._attempt(missing, rng))
            missing -= len(parts[-1].lengths)
        return Problems(*map(np.concatenate, zip(*parts, strict=True))).take(slice(count))

    def _attempt(self, wanted: int, rng: np.random.Generator) -> Problems:
        count = min(int(_DRAFTS_A_PROBLEM * wanted) + 8, _MOST_DRAFTS)
        operators, linear = _operator_sets(count, rng), rng.random(count) < 0.5
        draw = draw_laws if self._kind == "laws" else draw_paper
        drafts, tables, kept = draw(self._source, operators, linear, self._rows, rng)
        kept &= drafts.lengths > 0
        y = tables[kept, -1]
        # A constant target has no reward, since that divides by its deviation.
        kept[kept] = np.ptp(y, axis=1) > 1e-6 * np.abs(y).max(axis=1) + 1e-30
        mask = token_mask(operators, linear, drafts.n_inputs)
        tokens = np.pad(
            drafts.tokens, ((0, 0), (0, self.grammar.max_length - self._source.max_length))
        )
        problems = Problems(tables, drafts.n_inputs, tokens, drafts.lengths, mask).take(kept)
        if self._kind == "paper":
            _order_inputs(problems)
            return problems
        any_units = _disguise(problems, rng)
        _order_inputs(problems)
        return problems.take(self._relabel(problems, any_units, wanted))

    def _relabel(self, problems: Problems, any_units: Flags, wanted: int) -> list[int]:
        """Respell the trees in place. Returns the first few whose labels obey the grammar."""
        obeys, kept = GrammarCheck(self.grammar), []
        for k, (tokens, rescaled) in enumerate(
            zip(problems.tokens.tolist(), any_units, strict=True)
        ):
            tree = label(tokens, rescaled)
            if tree is not None and obeys(tree):
                problems.lengths[k], problems.tokens[k] = len(tree), 0
                problems.tokens[k, : len(tree)] = tree
                kept.append(k)
                if len(kept) == wanted:
                    break
        return kept


def _operator_sets(count: int, rng: np.random.Generator) -> Flags:
    """Half are the search's default. The rest hold each operator but + - × ÷ by chance."""
    chosen = rng.random((count, op.CONST)) < 0.7
    chosen[:, [op.ADD, op.SUB, op.MUL, op.DIV]] = True
    chosen[rng.random(count) < 0.5] = np.isin(np.arange(op.CONST), list(Limits().operators))
    return chosen


def _disguise(problems: Problems, rng: np.random.Generator) -> Flags:
    """Change units and add noise, in place. Returns the problems whose inputs were rescaled."""
    tables, count = problems.tables, len(problems.lengths)
    any_units = (rng.random(count) < _ANY_UNITS) & ~(problems.tokens == op.LINEAR).any(axis=1)
    decades = rng.normal(0, 2, tables.shape[:2]) * rng.uniform(0.2, 1.5, (count, 1))
    tables[any_units] *= 10 ** decades[any_units, :, None]
    noisy = np.flatnonzero(rng.random(count) < _NOISY)
    y = tables[noisy, -1]
    level = y.std(axis=1) * 10 ** rng.uniform(-4, -1, len(y))
    tables[noisy, -1] += level[:, None] * rng.normal(size=y.shape)
    return any_units


def _order_inputs(problems: Problems) -> None:
    order = input_order(problems.tables, problems.n_inputs)
    each = np.arange(len(order))[:, None]
    problems.tables[:, :MAX_INPUTS] = problems.tables[each, order]
    renamed = op.VARIABLE + order.argsort(axis=1)[each, (problems.tokens - op.VARIABLE).clip(0)]
    problems.tokens[:] = np.where(problems.tokens >= op.VARIABLE, renamed, problems.tokens)
