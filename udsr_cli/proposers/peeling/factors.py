"""The factors of a remainder, such as sin(x²) or a + exp(b), which no sum of listed terms holds.

The logarithm of a product's size is a sum. So forward selection among the logarithms of many short
formulas finds each factor by itself, whatever the others are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.interpreter import Ints
from udsr_cli.expression.terms import product
from udsr_cli.fitting.regression import Span, power_law
from udsr_cli.fitting.sparse import Backward, ColumnPool, Forward
from udsr_cli.proposers.bank import ARITHMETIC, Bank
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.openings import Remainder

_FORMULAS, _LARGEST = 40_000, 9  # in a bank, and their nodes
_IRREDUCIBLE = (op.ADD, op.SUB, op.EXP, op.LOG, op.SIN, op.COS)
_MOST_FACTORS = 6
_LARGEST_EXPONENT = 4
_NODE_NATS = 2.5  # about the logarithm of how many more formulas there are with one more node
_FACTOR_NATS = 6.0
_FINEST_SHARE = 1e-4  # of the variance of the logarithms, below which nothing more is explained


class Product(NamedTuple):
    """A guess that a remainder is a multiple of these formulas' powers, and perhaps of more."""

    nats: float  # by how much they explain it
    rest: Remainder
    powers: dict[Formula, float]


def products(
    rests: Sequence[Remainder],
    leaves: Sequence[Formula],
    library: Library,
    rng: np.random.Generator,
) -> list[Product]:
    """For each remainder that has factors made of these leaves. The best explained come first.

    It does not pause, since a paused search would hold a hundred megabytes.
    """
    bank = _bank(leaves, library, rng)
    numbers = np.flatnonzero(_may_be_factor(bank.nodes[: bank.count]))
    prices = (_FACTOR_NATS + _NODE_NATS * bank.sizes[numbers]).astype(np.float32)
    # Powers of the inputs cost nothing, so they are projected out of everything.
    plain = Span(np.vstack([library.logs[: library.n_inputs], np.ones(len(library.y))]))
    logs, axes = bank.values[: len(numbers)], plain.axes.astype(np.float32)
    for block in np.array_split(np.arange(len(numbers)), 80):
        some = np.log(np.abs(bank.values[numbers[block]]) + np.float32(1e-30))
        logs[block] = some - some @ axes.T @ axes
    values = np.array([rest.quotient * library.evaluate(rest.factor) for rest in rests])
    targets, found = np.log(np.abs(values) + library.floor), []
    chosen = _selected(logs, prices, plain.remainder(targets))
    for rest, places, target in zip(rests, chosen, targets, strict=True):
        if places:
            nats, kept = _pruned(logs[places], prices[places], plain.remainder(target))
            factors = [bank.formula(number) for number in numbers[places][kept].tolist()]
            if factors:
                found.append(Product(nats, rest, _powers(factors, target, library)))
    return sorted(found, key=lambda each: -each.nats)


def _bank(leaves: Sequence[Formula], library: Library, rng: np.random.Generator) -> Bank:
    """Every formula in 1 and the leaves up to some size, and a sample of the next size."""
    bank = Bank([constant(1), *leaves], library.X, {*ARITHMETIC, *library.functions}, _FORMULAS)
    while bank.size < _LARGEST:
        nodes = bank.next_nodes()
        if len(nodes) > bank.room:
            bank.add(rng.permutation(nodes[_may_be_factor(nodes)]))
            break
        bank.add(nodes)
    return bank


def _may_be_factor(nodes: Ints) -> np.ndarray:
    """Whether each is no product of powers, and no earlier one's negative."""
    tokens, first, second = nodes.T
    return np.isin(tokens, _IRREDUCIBLE) & ((tokens != op.SUB) | (first > second))


def _selected(logs: np.ndarray, prices: np.ndarray, targets: Floats) -> list[list[int]]:
    """For each target, the places among the `logs` that forward selection takes."""
    count, rows = targets.shape
    chosen: list[list[int]] = [[] for _ in targets]
    forward = Forward(ColumnPool.of(logs), targets, np.empty((count, 0, rows)))
    going = np.arange(count)
    for _ in range(_MOST_FACTORS if len(logs) else 0):
        # An approximation needs a free exponent, where a true factor's is a multiple of a half.
        exponents = forward.coefficients()
        shares = np.nan_to_num(forward.gains() * (1 - (1 - _rounded(exponents) / exponents) ** 2))
        shares /= (forward.squares[:, None] + 1e-6).astype(np.float32)
        gains = -rows / 2 * np.log(np.maximum(1 - shares, _FINEST_SHARE)) - prices
        is_worth = gains.max(axis=1) > 0
        if not is_worth.any():
            break
        going, best = going[is_worth], gains.argmax(axis=1)[is_worth]
        for k, place in zip(going, best.tolist(), strict=True):
            chosen[k].append(place)
        forward.add(logs[best].astype(float), np.flatnonzero(is_worth))
    return chosen


def _pruned(logs: np.ndarray, prices: np.ndarray, target: Floats) -> tuple[float, Ints]:
    """The nats that the best subset gains, and its places. An early pick may be a blend of two."""
    fit, whole = Backward(logs.astype(float), target), target @ target
    most, kept = 0.0, fit.kept[:0]
    for nats in fit.eliminate(
        lambda squares, _: len(target) / 2 * np.log(squares / whole + _FINEST_SHARE), prices
    ):
        if -nats > most:
            most, kept = -nats, fit.kept
    return most, kept


def _powers(factors: list[Formula], target: Floats, library: Library) -> dict[Formula, float]:
    """The exponents of these factors and of the inputs, as multiples of a half."""
    bases = factors + library.atoms[: library.n_inputs]
    values = np.array([base.evaluate(library.X) for base in bases])
    fitted = power_law(values, np.exp(target))[0]
    powers = _rounded(fitted)
    # Bases that change their signs can have a root only together.
    rooted = (powers % 1 != 0) & (values < 0).any(axis=1)
    signs, found = np.sign(powers) * rooted, {}
    radicand = product(zip(bases, signs.tolist(), strict=True))
    radicands = radicand.evaluate(library.X)
    if rooted.any() and ((radicands > 0).all() or (radicands < 0).all()):
        found[radicand if radicands[0] > 0 else -radicand] = 0.5
        powers -= signs / 2
    else:
        powers[rooted] = np.round(fitted[rooted])
    return found | {base: p for base, p in zip(bases, powers.tolist(), strict=True) if p}


def _rounded(exponents: Floats) -> Floats:
    return np.round(2 * exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) / 2
