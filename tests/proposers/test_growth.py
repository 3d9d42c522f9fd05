import numpy as np
import pytest
from scipy.optimize import least_squares

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.growth.search import Growth
from udsr_cli.proposers.growth.tangent import Tangent
from udsr_cli.selection.curve_front import CurveFront

NAMES = list("abcdefgh")
LAW = "2*exp(-(a - 0.4)**2) + 0.8*sin(1.7*b + 0.3) + 0.5*c*d"
FRESH = np.random.default_rng(99).uniform(-2, 2, (500, len(NAMES)))


def table(law, noise, rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (rows, len(NAMES)))
    return X, parse(law, NAMES).evaluate(X) + noise * rng.normal(size=rows)


def front_of(law=LAW, noise=0.1, limits=None):
    X, y = table(law, noise, 300)
    return CurveFront(
        make_problem(X, y, split_rows(300, np.random.default_rng(0))), limits or Limits()
    )


def grown(front, *evaluations):
    growth = Growth(front, np.random.default_rng(0))
    for count in evaluations:
        budget = Budget(None, count)
        growth.run(budget)
        assert budget.spent == count or (front.exact and budget.spent < count)
    return front


def fit_constants(formula, rows):
    return Fitter(rows).fit(Curve.loose(formula))[0].formula


def test_a_subtree_is_replaced_with_its_constants():
    tree = Subtrees(parse("2.5*a + sin(3.5*b)*4.5", NAMES))
    node = parse("2.5*a + sin(3.5*b)*4.5", NAMES).tokens.index(op.SIN)
    a, b, c = FRESH.T[:3]
    np.testing.assert_allclose(tree[node].evaluate(FRESH), np.sin(3.5 * b))
    grafted = tree.replaced(node, parse("c/7 + 1.5", NAMES))
    np.testing.assert_allclose(grafted.evaluate(FRESH), 2.5 * a + (c / 7 + 1.5) * 4.5)


def test_the_score_test_is_the_gain_of_a_refit():
    X, y = table("1.5*a - 0.7*b + 0.2*c*d", 0.3, 200)
    rows = Rows(X, y, np.random.default_rng(1).uniform(0.5, 1, 200))
    formula = fit_constants(parse("1.1*a + 1.1*b", NAMES), rows)
    at = Tangent(formula, Fitter(rows))

    def squares(*columns):
        return np.linalg.lstsq((np.array(columns) * rows.weights).T, y * rows.weights)[1][0]

    a, b, c, d = X.T[:4]
    features, before = np.array([c * d, c, a - b]), squares(a, b)
    expected = [1 - squares(a, b, c * d) / before, 1 - squares(a, b, c) / before, 0]
    np.testing.assert_allclose(at.gains(at.adjoints[:1], features)[0], expected, atol=1e-4)
    np.testing.assert_allclose(at.losses, [squares(b) / before - 1, squares(a) / before - 1], 1e-5)


def test_the_score_test_sees_a_graft_inside_a_function():
    X, y = table("2*sin(0.8*a + 0.03*b)", 0.05, 400)
    rows = Rows(X, y, np.ones(400))
    formula = fit_constants(parse("2.1*sin(0.7*a)", NAMES), rows)
    at = Tangent(formula, Fitter(rows))
    inside = formula.tokens.index(op.SIN) + 1
    gains = at.gains(at.adjoints[inside][None], X.T)[0]
    refit = least_squares(lambda k: k[0] * np.sin(k[1] * X[:, 0] + k[2] * X[:, 1]) - y, [2, 0.8, 0])
    expected = 1 - 2 * refit.cost / np.sum((formula.evaluate(X) - y) ** 2)
    assert gains.argmax() == 1 and gains[1] == pytest.approx(expected, rel=0.01)


def test_grows_a_noisy_sum_of_curves_and_leaves_out_idle_inputs():
    best = grown(front_of(), 150_000).best
    misses = best.formula.evaluate(FRESH) - parse(LAW, NAMES).evaluate(FRESH)
    assert misses.std() < 0.05 and best.size <= 35
    assert best.formula.variables == {0, 1, 2, 3}


def test_stops_at_an_exact_law():
    assert grown(front_of("3*sin(1.3*a + 0.4*b*c)", noise=0), 1_000_000).exact


def test_grows_a_correction_factor_onto_a_product():
    law = "a*b/sqrt(1 + 0.37*c*d/e**2)"
    X = np.random.default_rng(0).uniform(1, 4, (300, 5))
    y = parse(law, NAMES).evaluate(X)
    front = CurveFront(make_problem(X, y, split_rows(300, np.random.default_rng(0))), Limits())
    front.offer(parse("0.8*a*b", NAMES), "test")
    found = grown(front, 1_000_000).best.formula.evaluate(np.abs(FRESH))
    np.testing.assert_allclose(found, parse(law, NAMES).evaluate(np.abs(FRESH)), rtol=1e-7)


def test_pauses_change_nothing():
    assert grown(front_of(), 7, 993, 9000).to_json() == grown(front_of(), 10_000).to_json()


def test_keeps_the_limits_and_still_gains():
    allowed = frozenset({op.ADD, op.SUB, op.MUL, op.EXP})
    limits = Limits(allowed, max_size=20, required=frozenset({2}))
    best = grown(front_of(limits=limits), 30_000).best
    assert not {op.SIN, op.COS, op.LOG, op.DIV} & set(best.formula.tokens)
    assert best.size <= 20 and 2 in best.formula.variables and best.error < 0.6
