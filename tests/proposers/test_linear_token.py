from itertools import combinations_with_replacement

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.dsr_gp.finetune import search_grammar
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.settings import LinearSettings, SearchSettings


def solve(tree, X, y, **linear):
    """The error that the kernel gives a tree, and the values of the formula that it stands for."""
    settings = SearchSettings(lm=LinearSettings(**linear))
    grammar = search_grammar(settings, Limits(), X.shape[1])
    scorer = Scorer(Problem(Rows(X, y, np.ones(len(y))), 1e-11), len(y), grammar, settings)
    population, tokens = empty_population(1, grammar.max_length), tree.split()
    population.lengths[0] = len(tokens)
    population.tokens[0, : len(tokens)] = list(map(op.token_named, tokens))
    scorer.score(population, 0, 1, 0)
    return population.errors[0], scorer.formula(population, 0).evaluate(X)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scale_free", [True, False])
def test_equals_a_direct_solve_of_equation_7(seed, scale_free):
    rng = np.random.default_rng(seed)
    X, most = rng.uniform(-2, 3, (90, 3)), int(rng.integers(2, 11))
    y = np.sin(X @ rng.normal(size=3)) + X[:, 0] * X[:, 1]
    factors = [f for d in range(4) for f in combinations_with_replacement(range(3), d)]
    phi = np.column_stack([X[:, list(f)].prod(axis=1) for f in factors])
    gram = phi.T @ phi
    t = np.abs(np.linalg.solve(gram, phi.T @ y)) / np.sqrt(np.diag(np.linalg.inv(gram)))
    zeroed = np.eye(20)[np.argsort(t)[: 20 - most]]
    system = np.block([[gram, zeroed.T], [zeroed, np.zeros((20 - most, 20 - most))]])
    beta = np.linalg.solve(system, np.append(phi.T @ y, np.zeros(20 - most)))[:20]
    error, values = solve("linear", X, y, max_terms=most, scale_free=scale_free)
    np.testing.assert_allclose(values, phi @ beta, atol=1e-9)
    assert error == pytest.approx(np.sqrt(np.mean((phi @ beta - y) ** 2)) / y.std())


@pytest.mark.parametrize(
    ("tree", "law"),
    [
        ("mul sin x1 add sqrt linear log x0", lambda a, b, p: np.sin(b) * (p**0.5 + np.log(a))),
        ("sub x0 div x1 linear", lambda a, b, p: a - b / p),
        ("sub div linear x1 x0", lambda a, b, p: p / b - a),
        ("exp neg linear", lambda a, b, p: np.exp(-p)),
        ("log reciprocal linear", lambda a, b, p: np.log(1 / p)),
        ("tanh linear", lambda a, b, p: np.tanh(p)),
        ("add x0 asin linear", lambda a, b, p: a + np.arcsin(p)),
        ("acos linear", lambda a, b, p: np.arccos(p)),
        ("atan linear", lambda a, b, p: np.arctan(p)),
    ],
)
def test_the_target_is_inverted_through_the_tree(tree, law):
    X = np.random.default_rng(0).uniform(0.2, 1, (50, 2))
    a, b = X.T
    y = law(a, b, 0.1 + 0.3 * a * b**2 + 0.4 * b)
    error, values = solve(tree, X, y)
    assert error < 1e-12
    np.testing.assert_allclose(values, y, rtol=1e-10)


def test_an_undefined_target_makes_it_one():
    X = np.linspace(-1, 1, 30)[:, None]
    np.testing.assert_allclose(solve("exp linear", X, X[:, 0])[1], np.e)


@pytest.mark.parametrize("kind", ["collinear", "constant", "wide", "short", "tiny"])
def test_awkward_data(kind):
    X = np.random.default_rng(0).uniform(
        1, 2, {"wide": (40, 100), "short": (5, 3)}.get(kind, (64, 3))
    )
    X[:, 1] = {"collinear": 2 * X[:, 0], "constant": 0.0}.get(kind, X[:, 1])
    y = (3 * X[:, 2] + 1) * (6.7e-11 if kind == "tiny" else 1)
    error, values = solve("linear", X, y)
    assert error < 1e-10
    np.testing.assert_allclose(values, y, rtol=1e-10)
