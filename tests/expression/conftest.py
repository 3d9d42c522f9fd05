import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import apply, constant, variable


@pytest.fixture
def random_formulas():
    """Random trees over every operator and three inputs, built without the grammar."""

    def build(count, seed, depth=4):
        rng = np.random.default_rng(seed)
        numbers = [1, -1, 2, -3, 0.5, 1.5, 1 / 3, np.pi, -1 / (4 * np.pi), 0.7, 1.2345678901234]

        def tree(left):
            if left == 0 or rng.random() < 0.15:
                is_input = rng.random() < 0.7
                return variable(rng.integers(3)) if is_input else constant(rng.choice(numbers))
            token = int(rng.integers(op.POW + 1 if rng.random() < 0.6 else op.DEFINED))
            if token == op.POW and rng.random() < 0.8:
                return tree(left - 1) ** float(rng.choice([2, 3, -1, -2, 0.5, 1.5, 0.37]))
            return apply(token, *(tree(left - 1) for _ in range(op.arity(token))))

        return [tree(depth) for _ in range(count)]

    return build


@pytest.fixture
def stable_rows():
    """The rows on which a formula is defined throughout and is not swayed by rounding."""

    def find(formula, X):
        rng, stable = np.random.default_rng(0), np.ones(len(X), dtype=bool)

        def jolted(token, a, b=None):
            value = op.OPERATORS[token].value(a, b) * (1 + 1e-13 * rng.normal(size=len(X)))
            stable[:] &= np.abs(value) < 1e100
            return value

        with np.errstate(all="ignore"):
            values = formula.evaluate(X)
            for _ in range(3):
                other = formula.fold(lambda i: X[:, i], np.float64, jolted)
                stable &= np.isclose(values, other, rtol=1e-10, atol=0)
        return stable

    return find
