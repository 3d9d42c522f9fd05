"""The `linear` stage, on laws from no benchmark. The oracle is the law itself, on fresh rows."""

import numpy as np
import pytest

from udsr_cli.errors import UsageError
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.fitting.regression import solve_each
from udsr_cli.proposers.closed_forms.settings import ClosedFormSettings
from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.settings import LinearSettings
from udsr_cli.selection.curve_front import CurveFront

PAPER = {
    "power_products": False,
    "sparse_sums": False,
    "rational": False,
    "functions": [],
    "rates": False,
    "transforms": [],
    "centring": False,
    "factoring": False,
}


def draw(law, ranges, rows=600, seed=0):
    X = np.random.default_rng(seed).uniform(*np.transpose(ranges), (rows, len(ranges)))
    return X, formula(law).evaluate(X)


def formula(law):
    return parse(law, "abcdefgh")


def start(X, y, limits=None, weights=None, loss="absolute", max_terms=10, **forms):
    rng = np.random.default_rng(1)
    front = CurveFront(
        make_problem(X, y, split_rows(len(y), rng), weights, loss), limits or Limits()
    )
    settings = LinearSettings(max_terms=max_terms, forms=ClosedFormSettings(**forms))
    return ClosedForms(front, settings, rng)


def solve(X, y, evaluations=None, **options):
    solver = start(X, y, **options)
    solver.run(Budget(evaluations=evaluations))
    return solver.front


def assert_is_law(front, law, ranges, tolerance=1e-8):
    X, y = draw(law, ranges, seed=99)
    errors = np.abs(front.best.formula.evaluate(X) - y) / (np.abs(y) + np.median(np.abs(y)))
    assert errors.max() < tolerance
    assert front.best.size <= 1.5 * algebra.size(formula(law)) + 6
    assert front.best.found_by == "linear"


LAWS = [
    ("0.023 * a**0.8 * b**0.4 / c", [(1e4, 1e6), (0.7, 100), (0.01, 0.1)]),
    ("6.7e-11 * a**3 / b", [(-3, 3), (-2e20, 5e20)]),
    ("2.5 * (a**2)**0.3 * b", [(-3, 3), (-2, 2)]),
    ("6.7e-11*a*b + 3e-17*a**3 + 2e-9", [(1e2, 1e3), (0.1, 1)]),
    ("0.4 + 24/a + 6/sqrt(a)", [(1, 500)]),
    ("a*b**2/c - 3*d**3/(e*a) + f*c", [(1, 4)] * 6),
    ("8.3*a/(b - 0.04) - 3.6/b**2", [(250, 400), (0.2, 2)]),
    ("2.1*a*b/(0.3*a + 1.7*b + a*b + 0.9)", [(0.1, 5), (0.1, 5)]),
    ("(a - 2*b)/sqrt(a*b + 3)", [(1, 5), (1, 3)]),
    ("(a + 2*b)**4 * (c - 0.3)", [(0, 2), (-1, 1), (0, 2)]),
    ("3e7 * a**0.63 * exp(-4100/a)", [(300, 900)]),
    ("log(1 + 2*a/b)", [(1, 5), (1, 5)]),
    ("1/(1 + exp(3 - 0.7*a + 0.2*b))", [(0, 9), (0, 9)]),
    ("a**2*cos(b)/(2 + sin(b))", [(1, 3), (0, 6)]),
    ("a*b/(a**2 + b*sin(c) + 2*b)", [(1, 3), (1, 3), (0, 6)]),
    ("c*sin(a + b) + 0.3*a", [(-3, 3), (-3, 3), (1, 2)]),
    ("a*log(a) - 2*a + b*exp(-a)", [(0.2, 4), (1, 3)]),
    ("4 + 3*a*exp(-0.0037*a)", [(0, 1500)]),
    ("a + 2*sin(17.3*a)", [(0, 4)]),
    ("(a - 2005.37)**3", [(1990, 2020)]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("law", "ranges"), LAWS, ids=[law for law, _ in LAWS])
def test_a_law_is_solved_for_exactly_and_in_short_form(law, ranges):
    front = solve(*draw(law, ranges))
    assert front.exact
    assert_is_law(front, law, ranges)


def test_a_cubic_in_years_comes_out_as_a_cube():
    best = solve(*draw("(a - 2005.37)**3", [(1990, 2020)])).best
    assert sorted(np.abs(best.formula.constants)) == pytest.approx([3, 2005.37])


@pytest.mark.parametrize(
    ("law", "ranges", "rows"),
    [
        ("3*a**1.5/b", [(1, 9), (1, 9)], 6),
        ("(a + 2)/(a**2 + 3)", [(-2, 2)], 12),
        ("a*b**2/c**0.5", [(1, 9)] * 60, 25),
        ("a*b/(a + c)", [(1, 9)] * 100, 1000),
    ],
)
def test_short_and_wide_tables(law, ranges, rows):
    assert_is_law(solve(*draw(law, ranges, rows)), law, ranges)


def test_columns_that_repeat_or_are_constant_do_no_harm():
    X, y = draw("a/(1 + a*b)", [(1, 3), (1, 3)])
    X = np.column_stack([X, 2 * X[:, 0], X.sum(axis=1), np.full(len(y), 7), np.zeros(len(y))])
    best = solve(X, y).best
    assert best.formula.evaluate(X) == pytest.approx(y, rel=1e-9)
    assert best.size <= 14


@pytest.mark.parametrize("law", ["2.3*a**2/b", "4*a/(1.5 + a) + 0*b", "b*sqrt(a**2 + 2.6*b)"])
def test_noise_leaves_the_form_and_nearly_the_constants(law):
    ranges = [(0.3, 6), (1, 4)]
    X, y = draw(law, ranges, 1500)
    y += 0.01 * y.std() * np.random.default_rng(2).normal(size=len(y))
    front = solve(X, y, evaluations=8000)
    assert not front.exact
    assert_is_law(front, law, ranges, tolerance=3e-3)


@pytest.mark.parametrize("remedy", ["weights", "robust"])
def test_corrupt_rows_are_overcome(remedy):
    law, ranges = "3*a/(2 + a*b)", [(1, 5), (1, 5)]
    X, y = draw(law, ranges)
    corrupt = np.arange(len(y)) % 10 == 0
    y[corrupt] += np.random.default_rng(3).uniform(1, 9, corrupt.sum())
    options = {"weights": np.where(corrupt, 1e-14, 1)} if remedy == "weights" else {"loss": remedy}
    assert_is_law(solve(X, y, **options), law, ranges)


def test_without_a_law_the_front_gets_fits_of_several_sizes():
    X, y = draw("abs(a - 1) + tanh(3*b)*a", [(0, 3), (-1, 1)])
    front = solve(X, y + 0.05 * np.random.default_rng(4).normal(size=len(y)), evaluations=6000)
    assert len(front.members) >= 5
    assert np.std(front.best.formula.evaluate(X) - y) < 0.11 * y.std()


def test_rows_count_where_the_target_is_zero():
    X = np.random.default_rng(6).integers(0, 2, (200, 3)).astype(float)
    assert solve(X, X[:, 0] * (1 - X[:, 1])).exact


def test_pure_noise_gives_a_constant():
    rng = np.random.default_rng(5)
    assert solve(rng.uniform(1, 2, (200, 3)), rng.normal(size=200), 3000).best.size == 1


@pytest.mark.parametrize("rows", [3, 6, 60])
def test_awkward_tables_raise_nothing_and_leave_finite_formulas(rows):
    rng = np.random.default_rng(rows)
    sparse = 1.0 * (np.arange(rows) == 1)
    X = np.column_stack([sparse, rng.integers(-1, 2, rows), 10 ** rng.uniform(-60, 60, rows)])
    noise = rng.normal(size=rows)
    for inputs, y in [(X, rng.integers(0, 2, rows) + sparse), (X[:, :1], noise), (0 * X, noise)]:
        front = solve(inputs, y)
        assert all(np.isfinite(m.formula.evaluate(inputs)).all() for m in front.members)


def test_the_papers_polynomial_is_all_that_remains_with_every_addition_off():
    law, ranges = "2*a**2*b - b + 0.5", [(-2, 2), (-2, 2)]
    assert_is_law(solve(*draw(law, ranges), **PAPER), law, ranges)
    front = solve(*draw("a**2/b", [(1, 3), (1, 3)]), max_terms=2, **PAPER)
    assert not front.exact
    assert front.best.size > 1
    for member in front.members:
        assert not {op.DIV, op.SQRT, op.EXP} & set(member.formula.tokens)
        assert member.formula.tokens.count(op.ADD) + member.formula.tokens.count(op.SUB) <= 1


@pytest.mark.parametrize(
    ("switches", "law"),
    [
        ({"power_products": True}, "a**0.37"),
        ({"sparse_sums": True}, "a + 1/a**2"),
        ({"sparse_sums": True, "rational": True}, "a/(a**2 + 1)"),
        ({"sparse_sums": True, "functions": ["sin"]}, "a*sin(a)"),
        ({"sparse_sums": True, "functions": ["sin"], "rates": True}, "a*sin(2.7*a)"),
        ({"sparse_sums": True, "transforms": ["square"]}, "sqrt(1 + a**3)"),
    ],
)
def test_each_switch_adds_its_family(switches, law):
    X, y = draw(law, [(0.2, 6)])
    assert solve(X, y, **PAPER | switches).exact
    assert not solve(X, y, **PAPER | dict(list(switches.items())[:-1])).exact


def test_operators_decide_the_forms():
    X, y = draw("atan(a*b - 2)", [(0, 3), (0, 3)])
    assert solve(X, y, limits=Limits(Limits().operators | {op.ATAN})).exact
    front = solve(*draw("a*sin(a)", [(0, 6)]), limits=Limits(frozenset({op.ADD, op.MUL})))
    assert front.best.size > 1
    assert not any({op.SIN, op.COS, op.DIV} & set(m.formula.tokens) for m in front.members)


def test_pausing_and_restoring_change_nothing():
    X, y = draw("abs(a - 1) + tanh(a*b)", [(0, 3), (1, 2)], rows=150)
    whole, budget = start(X, y), Budget(evaluations=3000)
    whole.run(budget)
    assert not whole.finished

    solver, spent = start(X, y), 0
    while spent < 3000:
        part = Budget(evaluations=1)
        solver.run(part)
        spent += part.spent
        state, members = solver.state(), solver.front.to_json()
        solver = start(X, y)
        solver.front.restore(members)
        solver.restore(state)
    assert spent == budget.spent
    assert solver.front.to_json() == whole.front.to_json()


def test_an_unknown_function_is_refused():
    with pytest.raises(UsageError, match=r"lm\.forms\.functions has no 'sinh'"):
        ClosedFormSettings(functions=["sinh"])


def test_one_singular_system_does_not_spoil_its_stack():
    columns = np.array([np.ones((2, 2)), np.diag([2.0, 4.0])])
    singular, regular = solve_each(columns, np.full(2, 2.0))
    np.testing.assert_allclose([singular.sum(), *regular], [2, 1, 0.5])


def test_a_short_noisy_table_gets_its_linear_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45, 8))
    y = 20.3 + 1.3 * X[:, 1] - 0.8 * X[:, 4] + 1.0 * X[:, 6] + rng.normal(size=45)
    answer = solve(X, y, evaluations=500).best.formula
    design = np.c_[np.ones(45), X[:, [1, 4, 6]]]
    assert answer.variables == {1, 4, 6}
    # Snapping may move each coefficient by about its standard error.
    assert np.std(answer.evaluate(X) - design @ np.linalg.lstsq(design, y)[0]) < 2 / 45**0.5
