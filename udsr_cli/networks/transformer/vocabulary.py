"""The transformer's tokens. Weights files depend on their order, so it is spelled out here."""

from collections.abc import Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.networks.transformer.sizes import MAX_INPUTS

_TREE_NAMES = (
    *(f"x{index}" for index in range(MAX_INPUTS)),
    *("const", "add", "sub", "mul", "div", "pow", "neg", "square", "sqrt", "reciprocal"),
    *("exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan", "abs"),
)
# The engine's token for each word of a tree, and the reverse.
TOKENS = np.array([op.token_named(name) for name in _TREE_NAMES])
WORDS = {token: word for word, token in enumerate(TOKENS.tolist())}
START = len(_TREE_NAMES)

# A float is three words: 2.5 is +, 2500 and E-3.
_DIGITS, _MAX_EXPONENT = 4, 100
SIGNS = slice(START + 1, START + 3)
MANTISSAS = slice(SIGNS.stop, SIGNS.stop + 10**_DIGITS)
EXPONENTS = slice(MANTISSAS.stop, MANTISSAS.stop + 2 * _MAX_EXPONENT + 1)


def word_names(floats: bool) -> list[str]:
    names = [*_TREE_NAMES, "start"]
    if floats:
        names += ["+", "-", *map(str, range(10**_DIGITS))]
        names += [f"E{power}" for power in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)]
    return names


def float_words(values: Floats) -> np.ndarray:
    """Adds a last axis of three. What is too small becomes zero, and too large, the largest."""
    sizes = np.minimum(np.abs(values), (10**_DIGITS - 1) * 10.0**_MAX_EXPONENT)
    tiny = sizes < 10.0 ** (_DIGITS - 1 - _MAX_EXPONENT)
    exponents = np.floor(np.log10(np.where(tiny, 1.0, sizes))) - (_DIGITS - 1)
    exponents += np.round(sizes / 10.0**exponents) >= 10**_DIGITS  # 9.9999 rounds up to 10
    mantissas = np.where(tiny, 0, np.round(sizes / 10.0**exponents))
    words = (
        SIGNS.start + (values < 0),
        MANTISSAS.start + mantissas,
        EXPONENTS.start + _MAX_EXPONENT + exponents,
    )
    return np.stack(words, axis=-1).astype(np.int64)


def point_words(X: Floats, y: Floats) -> np.ndarray:
    """Tables × points × (the target, and then MAX_INPUTS padded inputs) × 3."""
    words = float_words(np.concatenate([y[..., None], X], axis=-1))
    padding = (0, 0), (0, 0), (0, MAX_INPUTS - X.shape[-1]), (0, 0)
    return np.pad(words, padding, constant_values=START)


def float_value(sign: int, mantissa: int, exponent: int) -> float:
    size = (mantissa - MANTISSAS.start) * 10.0 ** (exponent - EXPONENTS.start - _MAX_EXPONENT)
    return size if sign == SIGNS.start else -size


def formula_words(formula: Formula) -> list[int]:
    """Prefix order, with each `const` followed by its value."""
    values = iter(float_words(np.array(formula.constants)).tolist())
    words = []
    for token in formula.tokens:
        words += [WORDS[token], *(next(values) if token == op.CONST else ())]
    return words


def words_formula(words: Sequence[int]) -> Formula:
    """The inverse of `formula_words`."""
    starts = [i + 1 for i, word in enumerate(words) if word == WORDS[op.CONST]]
    tokens = tuple(int(TOKENS[word]) for word in words if word < START)
    return Formula(tokens, tuple(float_value(*words[i : i + 3]) for i in starts))
