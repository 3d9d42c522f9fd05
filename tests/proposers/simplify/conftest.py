import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.simplify.recursion import simplify
from udsr_cli.proposers.simplify.settings import SimplifySettings


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def problem_of():
    """Rows of a law in a, b, c, ...; each range is (low, high), or a function of rng and count."""

    def make(law, *ranges, rows=1500, noise=0.0):
        rng = np.random.default_rng(7)
        columns = [r(rng, rows) if callable(r) else rng.uniform(*r, rows) for r in ranges]
        X = np.column_stack(columns)
        y = parse(law, "abcdefgh"[: len(ranges)]).evaluate(X)
        return make_problem(X, y * (1 + noise * rng.normal(size=rows)), split_rows(rows, rng))

    return make


@pytest.fixture
def tree_of():
    def grow(problem, units=None, budget=None, limits=None, **settings):
        rng, budget = np.random.default_rng(0), budget or Budget()
        settings = SimplifySettings(**settings)
        return simplify(problem, limits or Limits(), settings, rng, budget, units)

    return grow
