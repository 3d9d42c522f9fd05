"""The controller's problems under `generator=laws`, which resemble measured laws.

They come from the same grammar as the paper's, under other odds: products and quotients are common,
most inputs appear once and are positive, and the formula is defined on its whole domain.
"""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Flags, Ints, Tokens
from udsr_cli.expression.sampling import sample_trees
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.pretrain.problems.trees import (
    ARITIES,
    MONOMIALS,
    N_TOKENS,
    RandomTrees,
    tabulate,
    token_mask,
)

# x0 stands for any input.
_ODDS = {"mul": 4, "div": 2.8, "add": 1.4, "sub": 1.1, "pow": 0.35, "square": 0.8, "sqrt": 0.5}
_ODDS |= {"exp": 0.5, "log": 0.2, "sin": 0.3, "cos": 0.3}
_ODDS |= {"x0": 9, "const": 0.8, "one": 0.25, "linear": 0.15}
_OTHER_ODDS = 0.1
_EXPONENTS = (-2, -1.5, -0.5, 1 / 3, 2 / 3, 1.5, 3, 3, 4)
_LARGEST_TARGET = 1e12
# Before `label` adds the constants that units bring.
LENGTHS = GrammarSettings(
    min_length=4, max_length=20, soft_length_mean=7.0, soft_length_variance=12.0
)


def _logits_under_each_parent() -> Floats:
    """The last row is the root's."""
    odds = np.array([_ODDS.get(op.token_name(token), _OTHER_ODDS) for token in range(N_TOKENS)])
    table = np.tile(odds, (op.CONST + 1, 1))
    table[[op.ADD, op.SUB], op.ONE] *= 12
    table[[op.ADD, op.SUB], op.CONST] *= 2
    table[[op.ADD, op.SUB], op.SQUARE] *= 2
    table[np.ix_([op.SQRT, op.SQUARE, op.POW], [op.ADD, op.SUB])] *= 3
    table[op.POW : op.CONST, ARITIES == 1] *= 0.3
    return np.log(table)


def draw_laws(
    grammar: Grammar, operators: Flags, linear: Flags, rows: int, rng: np.random.Generator
) -> tuple[RandomTrees, Floats, Flags]:
    """The trees, their tables, and which of them are fit to keep."""
    count = len(linear)
    table = _logits_under_each_parent()
    own = token_mask(operators, linear, np.ones(count, dtype=int))
    known = grammar.library
    own[:, known] += rng.normal(0, 0.6, (count, len(known))) * (known < op.VARIABLE)
    tokens, lengths = sample_trees(
        grammar, count, rng, lambda k, parents, _: own[k] + table[parents]
    )
    n_inputs = _assign_inputs(tokens, rng)

    values = _log_uniform(0.3, 5, tokens.shape, rng) * rng.choice([1, 1, -1], tokens.shape)
    # In a tree with a power, any constant may be its exponent.
    simple = (tokens == op.POW).any(axis=1, keepdims=True) & (rng.random(tokens.shape) < 0.6)
    values = np.where(simple, rng.choice(_EXPONENTS, tokens.shape), values)

    possible = MONOMIALS.max(axis=1) <= n_inputs[:, None]
    chosen = possible & (rng.random(possible.shape) < 3 / possible.sum(axis=1, keepdims=True))
    polynomials = chosen * rng.uniform(-1.5, 3, possible.shape)

    trees = RandomTrees(tokens, values, lengths, n_inputs, polynomials, *_domains(count, rng))
    tables, whole = tabulate(trees, rows, rows, _LARGEST_TARGET, rng)
    y = tables[:, -1]
    with np.errstate(all="ignore"):
        typical = np.partition(np.abs(y), rows // 2)[:, rows // 2]
        has_pole = np.minimum(y.max(axis=1), -y.min(axis=1)) > 20 * typical
    return trees, tables, whole & ~has_pole


def _assign_inputs(tokens: Tokens, rng: np.random.Generator) -> Ints:
    """Give the leaves their inputs, each once before any repeats. Returns how many there are."""
    leaves = tokens == op.VARIABLE
    count = leaves.sum(axis=1)
    repeats = rng.binomial(count, rng.choice([0, 0.25, 0.55], len(count)))
    used = (count - repeats).clip(1, MAX_INPUTS)[:, None]
    turn = np.where(leaves, rng.random(tokens.shape), 2).argsort(axis=1).argsort(axis=1)
    inputs = np.where(turn < used, turn, rng.integers(0, used, tokens.shape))
    tokens[leaves] += inputs[leaves].astype(np.int16)
    # LINEAR may hold inputs of its own, and now and then a table has one that does not matter.
    chance = np.where((tokens == op.LINEAR).any(axis=1), 0.4, 0.03)
    return np.minimum(used[:, 0] + rng.binomial(2, chance), MAX_INPUTS)


def _domains(count: int, rng: np.random.Generator) -> tuple[Floats, Floats, Flags]:
    shape = count, MAX_INPUTS
    # The inputs of one problem are alike, more or less.
    unlike = np.exp(rng.normal(0, 1, shape) * rng.random((count, 1)))
    middle = _log_uniform(0.7, 3, (count, 1), rng) * unlike
    half_ratio = 1 + _log_uniform(0.3, 4, (count, 1), rng) * _log_uniform(0.6, 1.6, shape, rng)
    low, high = middle / half_ratio, middle * half_ratio
    signed = rng.random(shape) < rng.choice([0, 0, 0, 0, 0.3, 1], (count, 1))
    high = np.where(signed, 1.5 * middle, high)
    low = np.where(signed, -high * rng.choice([0, 0.5, 1, 1], shape), low)
    return low, high, ~signed & (rng.random(shape) < rng.choice([0, 0, 0.7], (count, 1)))


def _log_uniform(
    low: float, high: float, shape: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), shape))
