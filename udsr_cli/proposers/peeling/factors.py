"""The factors of a remainder, such as sin(x²) or a + exp(b), which no sum of listed terms holds.

The logarithm of a product's size is a sum. So forward selection among the logarithms of many short
formulas finds each factor by itself, whatever the others are.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.terms import product
from udsr_cli.fitting.regression import Span
from udsr_cli.fitting.sparse import Backward, ColumnPool, Forward
from udsr_cli.proposers.bank import ARITHMETIC, Bank
from udsr_cli.proposers.closed_forms.terms import Indices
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


def factor_search(
    inputs: Sequence[Formula], library: Library, rng: np.random.Generator
) -> Generator[int, None, FactorSearch]:
    """Among every formula in 1 and these inputs up to some size, and a sample of the next size."""
    tokens = {*ARITHMETIC, *library.functions}
    bank, is_full = Bank([constant(1), *inputs], library.X, tokens, _FORMULAS), False
    while not is_full and bank.size < _LARGEST:
        nodes = bank.next_nodes()
        if is_full := len(nodes) > bank.room:
            nodes = rng.permutation(nodes[_may_be_factor(nodes)])
        yield len(bank.add(nodes)) // 20
    return FactorSearch(bank, library)


def _may_be_factor(nodes: Indices) -> np.ndarray:
    """Whether each is no product of powers, and no earlier one's negative."""
    tokens, first, second = nodes.T
    return np.isin(tokens, _IRREDUCIBLE) & ((tokens != op.SUB) | (first > second))


class FactorSearch:
    def __init__(self, bank: Bank, library: Library) -> None:
        """Both are on the same rows."""
        self._bank, self._X = bank, library.X
        self._numbers = np.flatnonzero(_may_be_factor(bank.nodes[: bank.count]))
        self._inputs = library.atoms[: library.n_inputs]
        self._span = Span(np.vstack([library.logs[: library.n_inputs], np.ones(len(library.y))]))
        self._logs = logs = bank.values[self._numbers]
        np.log(np.abs(logs, out=logs).clip(1e-30, out=logs), out=logs)
        axes = self._span.axes.astype(np.float32)
        logs -= logs @ axes.T @ axes
        self._pool = ColumnPool.of(logs)
        self._prices = _FACTOR_NATS + _NODE_NATS * bank.sizes[self._numbers].astype(np.float32)

    def products(
        self, rests: Sequence[Remainder], library: Library
    ) -> Generator[int, None, list[Product]]:
        """For each remainder that has any factors but the inputs. The best explained come first."""
        values = np.array([rest.quotient * library.evaluate(rest.factor) for rest in rests])
        targets, rows = np.log(np.abs(values) + library.floor), len(library.y)
        forward = Forward(
            self._pool, self._span.remainder(targets), np.empty((len(rests), 0, rows))
        )
        chosen: list[list[int]] = [[] for _ in rests]
        going = np.arange(len(rests))
        for _ in range(_MOST_FACTORS):
            # An approximation needs a free exponent, where a true factor's is a multiple of a half.
            exponents = forward.coefficients()
            misses = 1 - _rounded(exponents) / exponents
            shares = np.nan_to_num(forward.gains() * (1 - misses**2))
            shares /= (forward.squares[:, None] + 1e-6).astype(np.float32)
            gains = -rows / 2 * np.log(np.maximum(1 - shares, _FINEST_SHARE)) - self._prices
            best, is_worth = gains.argmax(axis=1), gains.max(axis=1) > 0
            yield 100 * len(going)
            if not is_worth.any():
                break
            going, best = going[is_worth], best[is_worth]
            for k, place in zip(going, best, strict=True):
                chosen[k].append(place)
            forward.add(self._logs[best].astype(float), np.flatnonzero(is_worth))
        found = []
        for rest, places, target in zip(rests, chosen, targets, strict=True):
            nats, kept = self._pruned(np.array(places, np.intp), target)
            if nats > 0:
                found.append(Product(nats, rest, self._powers(self._numbers[kept], target)))
        return sorted(found, key=lambda each: -each.nats)

    def _pruned(self, places: Indices, target: Floats) -> tuple[float, Indices]:
        """The nats that the best of them gain, and those. An early pick may be a blend of two."""
        if not len(places):
            return 0.0, places
        target, prices = self._span.remainder(target), self._prices[places]
        fit, best = Backward(self._logs[places].astype(float), target), (0.0, places[:0])
        floor = _FINEST_SHARE * (target @ target)
        for _ in places:
            nats = len(target) / 2 * np.log(target @ target / (fit.squares + floor))
            best = max(best, (nats - prices[fit.kept].sum(), places[fit.kept]), key=lambda b: b[0])
            losses = len(target) / 2 * np.log1p(fit.losses() / (fit.squares + floor))
            fit.drop(np.argmin(losses - prices[fit.kept]))
        return best

    def _powers(self, numbers: Indices, target: Floats) -> dict[Formula, float]:
        """The exponents of the inputs and of these formulas, as multiples of a half."""
        bases = [*map(self._bank.formula, numbers), *self._inputs]
        values = np.array([base.evaluate(self._X) for base in bases])
        logs = np.log(np.maximum(np.abs(values), 1e-150))
        fitted = Span(np.vstack([logs, np.ones(len(target))])).solve(target)[:-1]
        powers = _rounded(fitted)
        # Bases that change their signs can have a root only together.
        rooted = (powers % 1 != 0) & (values < 0).any(axis=1)
        signs, found = np.sign(powers) * rooted, {}
        radicand = product(zip(bases, signs.tolist(), strict=True))
        radicands = radicand.evaluate(self._X)
        if rooted.any() and ((radicands > 0).all() or (radicands < 0).all()):
            found[radicand if radicands[0] > 0 else -radicand] = 0.5
            powers -= signs / 2
        else:
            powers[rooted] = np.round(fitted[rooted])
        return found | {base: p for base, p in zip(bases, powers.tolist(), strict=True) if p}


def _rounded(exponents: Floats) -> Floats:
    return np.round(2 * exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) / 2
