"""The controller's batches: tables, the trees that made them, and the tokens a search has."""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Flags, Ints, Tokens
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.encoder_inputs import input_order
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.pretrain.problems.labels import label
from udsr_cli.pretrain.problems.laws import LENGTHS, draw_laws
from udsr_cli.pretrain.problems.measurement import INPUT_ODDS, draw_hard, draw_row_count
from udsr_cli.pretrain.problems.paper import draw_paper
from udsr_cli.pretrain.problems.spelling import spelled
from udsr_cli.pretrain.problems.trees import full_grammar, token_mask

_TREES_A_PROBLEM = 2  # are drawn, since many are rejected
_MOST_TREES = 2048  # the stacked inputs of so many still have 16-bit tokens
_TOLERANCE = 1e-11
_ANY_UNITS = 0.35  # the share of the laws that are rescaled
_NOISY = 0.25  # and that get noise
# Under generator=hard, this share is written, less what the grammar refuses. The laws that fill
# the batch are the easy ones, and hold LINEAR and the rare operators.
_WRITTEN = 0.85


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


class ProblemGenerator:
    """`kind` and `linear` are `controller.generator` and `.linear`. Tables have so many `rows`."""

    def __init__(self, kind: str, rows: int, linear: bool | None = None) -> None:
        self._linear_share = 0.5 if linear is None else float(linear)
        self._kind, self._rows = kind, rows
        self.grammar = full_grammar(GrammarSettings())
        self._source = self.grammar if kind == "paper" else full_grammar(LENGTHS)

    def __call__(self, count: int, rng: np.random.Generator) -> Problems:
        parts, missing = [], count
        if self._kind == "hard":
            parts.append(self._written(int(_WRITTEN * count), rng))
            missing -= len(parts[-1].lengths)
        while missing > 0:
            parts.append(self._sampled(missing, rng))
            missing -= len(parts[-1].lengths)
        return Problems(*map(np.concatenate, zip(*parts, strict=True))).take(slice(count))

    def _sampled(self, wanted: int, rng: np.random.Generator) -> Problems:
        """About so many problems, from trees that are sampled from a grammar."""
        count = min(int(_TREES_A_PROBLEM * wanted) + 8, _MOST_TREES)
        operators, linear = _operator_sets(count, rng), rng.random(count) < self._linear_share
        draw = draw_paper if self._kind == "paper" else draw_laws
        trees, tables, kept = draw(self._source, operators, linear, self._rows, rng)
        kept &= trees.lengths > 0
        y = tables[kept, -1]
        # A constant target has no reward, since that divides by its deviation.
        kept[kept] = np.ptp(y, axis=1) > 1e-6 * np.abs(y).max(axis=1) + 1e-30
        mask = token_mask(operators, linear, trees.n_inputs)
        padding = self.grammar.max_length - self._source.max_length
        tokens = np.pad(trees.tokens, ((0, 0), (0, padding)))
        problems = Problems(tables, trees.n_inputs, tokens, trees.lengths, mask).take(kept)
        if self._kind == "paper":
            _order_inputs(problems)
            return problems
        any_units = _rescale_and_add_noise(problems, rng)
        if self._kind == "hard":
            for table, d in zip(problems.tables, problems.n_inputs, strict=True):
                table[:] = table[:, np.arange(self._rows) % draw_row_count(d, self._rows, rng)]
        _order_inputs(problems)
        return problems.take(self._relabel(problems, any_units, wanted))

    def _written(self, wanted: int, rng: np.random.Generator) -> Problems:
        """Up to so many hard problems, in any units. Few rows are repeated, as in a search."""
        odds = INPUT_ODDS[:MAX_INPUTS]
        n_inputs = 1 + rng.choice(MAX_INPUTS, wanted, p=odds / odds.sum())
        tables = np.zeros((wanted, MAX_INPUTS + 1, self._rows))
        tokens = np.zeros((wanted, self.grammar.max_length), dtype=np.int16)
        operators = _operator_sets(wanted, rng)
        for k, d in enumerate(n_inputs.tolist()):
            tree, points = None, draw_row_count(d, self._rows, rng)
            while tree is None or len(tree) > tokens.shape[1]:
                formula, X, y = draw_hard(d, points, rng)
                tree = spelled(formula, X, signed=True)
            repeated = np.arange(self._rows) % points
            tables[k, :d], tables[k, -1] = X[repeated].T, y[repeated]
            tokens[k, : len(tree)] = tree
            operators[k, [token for token in tree if token < op.CONST]] = True
        tables *= _units(tables, rng)
        mask = token_mask(operators, rng.random(wanted) < self._linear_share, n_inputs)
        problems = Problems(tables, n_inputs, tokens, np.zeros(wanted, dtype=np.int64), mask)
        _order_inputs(problems)
        return problems.take(self._relabel(problems, np.ones(wanted, dtype=bool), wanted))

    def _relabel(self, problems: Problems, any_units: Flags, wanted: int) -> list[int]:
        """Respell the trees in place. Returns the first few whose labels obey the grammar."""
        obeys = GrammarCheck(self.grammar)
        kept = []
        for k, tokens in enumerate(problems.tokens.tolist()):
            tree = label(tokens, any_units[k])
            if tree is not None and obeys(tree):
                problems.lengths[k], problems.tokens[k] = len(tree), 0
                problems.tokens[k, : len(tree)] = tree
                kept.append(k)
                if len(kept) == wanted:
                    break
        return kept


def _operator_sets(count: int, rng: np.random.Generator) -> Flags:
    """Half are the search's default. The rest hold each operator but + - × ÷ by chance."""
    chosen = np.zeros((count, op.CONST), dtype=bool)
    chosen[:, op.COMMON] = rng.random((count, len(op.COMMON))) < 0.7
    chosen[:, [op.ADD, op.SUB, op.MUL, op.DIV]] = True
    default = list(Limits().operators)
    chosen[rng.random(count) < 0.5] = np.isin(np.arange(op.CONST), default)
    return chosen


def _units(tables: Floats, rng: np.random.Generator) -> Floats:
    """A factor for each column."""
    decades = rng.normal(0, 2, tables.shape[:2]) * rng.uniform(0.2, 1.5, (len(tables), 1))
    return 10 ** decades[..., None]


def _rescale_and_add_noise(problems: Problems, rng: np.random.Generator) -> Flags:
    """In place. Returns the problems whose inputs were rescaled."""
    tables, count = problems.tables, len(problems.lengths)
    any_units = (rng.random(count) < _ANY_UNITS) & ~(problems.tokens == op.LINEAR).any(axis=1)
    tables[any_units] *= _units(tables, rng)[any_units]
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
