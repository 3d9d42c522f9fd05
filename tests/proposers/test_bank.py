"""The bank of short formulas, against NumPy and a plain enumeration."""

from itertools import product

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import apply, variable
from udsr_cli.proposers.bank import ARITHMETIC, FUNCTIONS, Bank

X = np.random.default_rng(0).uniform(-2, 2, (20, 2))
LEAVES = [variable(0), variable(1)]


def filled(tokens, size, most=10_000):
    bank = Bank(LEAVES, X, tokens, most)
    while bank.size < size:
        bank.add(bank.next_nodes())
    return bank


def test_each_formula_has_its_values_and_its_size():
    bank = filled(ARITHMETIC + FUNCTIONS, 4)
    assert bank.count > 100
    for number in range(bank.count):
        formula = bank.formula(number)
        assert len(formula.tokens) == bank.sizes[number]
        assert bank.values[number] == pytest.approx(formula.evaluate(X), rel=1e-2, abs=1e-2)


def test_it_holds_every_curve_that_varies_and_hardly_any_twice():
    def combined(first, second):
        return [apply(token, a, b) for token, a, b in product(ARITHMETIC, first, second)]

    pairs, bank = combined(LEAVES, LEAVES), filled(ARITHMETIC, 5)
    formulas = [*LEAVES, *pairs, *combined(LEAVES, pairs), *combined(pairs, LEAVES)]
    found = set()
    for formula in formulas:
        values = formula.evaluate(X)
        is_held = np.isclose(bank.values[: bank.count], values, rtol=1e-3, atol=1e-4).all(axis=1)
        has_constant_part = any(
            np.ptp(part.evaluate(X)) == 0
            for part in pairs
            if str(part.tokens)[1:-1] in str(formula.tokens)
        )
        if np.isfinite(values).all() and np.ptp(values) > 1e-9 and not has_constant_part:
            assert is_held.any()
            found.add(is_held.argmax())
    assert bank.count < 1.2 * len(found)


def test_only_the_given_operators_are_used_and_no_more_than_there_is_room_for():
    bank = filled((op.ADD, op.SIN), 7, most=30)
    tokens = {token for number in range(bank.count) for token in bank.formula(number).tokens}
    assert tokens == {op.ADD, op.SIN, op.VARIABLE, op.VARIABLE + 1}
    assert 20 < bank.count <= 30
