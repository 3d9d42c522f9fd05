import numpy as np
import pytest
from scipy.optimize import least_squares

from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.poles import Probes
from udsr_cli.selection.refine import refine

NAMES = ["x", "y"]


def front_of(law, spoil=lambda y, rng: y, rows=400, span=(1, 5), loss="auto"):
    rng = np.random.default_rng(0)
    X = rng.uniform(*span, (rows, 2))
    y = spoil(parse(law, NAMES).evaluate(X), rng)
    return CurveFront(make_problem(X, y, split_rows(rows, rng), loss=loss), Limits())


def fit_constants(formula, rows):
    return Fitter(rows).fit(Curve.loose(formula))[0].formula


def refined(front, *texts):
    for text in texts:
        refine(front, parse(text, NAMES), "test")
    return to_text(front.best.formula, NAMES)


def test_weighted_fit_matches_scipy():
    rng = np.random.default_rng(0)
    X, weights = rng.uniform(0, 3, (70, 2)), rng.uniform(0.5, 2, 70)
    y = 2 * np.exp(-0.7 * X[:, 0]) + np.sin(1.3 * X[:, 1]) + 0.05 * rng.normal(size=70)
    start = parse("1.5*exp(-0.4*x) + sin(1.1*y)", NAMES)
    reference = least_squares(
        lambda c: (start.with_constants(c).evaluate(X) - y) * weights, start.constants, ftol=1e-14
    )
    found = fit_constants(start, Rows(X, y, weights))
    np.testing.assert_allclose(found.constants, reference.x, rtol=1e-5)


@pytest.mark.parametrize("scale", [1e-30, 1.0, 1e30])
def test_the_fit_does_not_depend_on_scale(scale):
    X = np.random.default_rng(0).uniform(1, 5, (50, 2)) * scale
    start = parse(f"{1 / scale}*exp({-0.3 / scale}*x)", NAMES)
    y = 4 / scale * np.exp(-0.9 / scale * X[:, 0])
    found = fit_constants(start, Rows(X, y, np.ones(50)))
    np.testing.assert_allclose(found.constants, [4 / scale, -0.9 / scale], rtol=1e-12)


@pytest.mark.parametrize(
    ("law", "guess"),
    [
        ("x/(4*pi*y**2)", "0.1*x**1.1/y**2.1 + 0.01"),
        ("6.674e-11*x/y", "7e-11*x/(y + 0.1)"),
        ("x**(3/2)", "1.2*x**1.4"),
        ("x*sin(y)", "1.1*x*cos(1.01*y - 1.5) + 0.1*x"),
        ("x*cos(y)", "1e40*x/(y + 1e40/cos(y))"),
    ],
)
def test_an_exact_fit_is_snapped_and_pruned(law, guess):
    front = front_of(law)
    assert refined(front, guess) == law
    assert front.exact


def test_noise_hides_no_law_and_invents_no_term():
    front = front_of("x**2/y", lambda y, rng: y + 0.05 * rng.normal(size=len(y)))
    assert refined(front, "x", "0.9*x**2.1/y + 0.1*x + 0.1*sin(y) + 0.2") == "x**2/y"
    assert not front.exact


def test_a_constant_that_is_measurably_not_simple_stays():
    front = front_of("1.01*x", lambda y, rng: y + 0.005 * rng.normal(size=len(y)))
    refined(front, "1.3*x")
    assert front.best.formula.constants == pytest.approx([1.01], abs=5e-4)


def test_a_small_term_beside_huge_values_is_kept():
    front = front_of("2.138 + exp(x)", span=(-30, 30))
    refined(front, "2 + 1.1*exp(x)")
    assert front.exact and front.best.formula.constants == pytest.approx([2.138], rel=1e-9)


def test_skewed_noise_gives_its_median():
    front = front_of("1", lambda y, rng: rng.lognormal(0, 1.5, len(y)))
    refined(front, "0.1", "0.1*x")
    assert front.best.formula.constants == pytest.approx([np.median(front.problem.train.y)], 0.15)


def test_a_pole_between_the_rows_must_earn_its_place():
    x = np.arange(1.0, 11.0)
    everything = np.arange(10), np.arange(0)
    wobble = 0.05 * np.array([1, -1, 1, 1, -1, -1, 1, -1, -1, 1])
    outlier = CurveFront(make_problem(x[:, None], x + wobble + (x == 5), everything), Limits())
    assert refined(outlier, "1.1*x", "x + 0.1/(x - 4.9)**2") == "x"
    pole = CurveFront(make_problem(x[:, None], 10 / (x - 4.4) + wobble, everything), Limits())
    assert "/(x - 4." in refined(pole, "1.1*x", "9/(x - 4.5)")


@pytest.mark.parametrize(
    ("text", "wild"),
    [("x + 1e-9/(x - 4.37)", True), ("x + 1e-12/(x*sin(x)**2)", True), ("x + 1/(x - 0.5)", False)],
)
def test_a_short_table_hides_no_pole_however_narrow(text, wild):
    x = np.arange(1.0, 11.0)
    assert Probes(Rows(x[:, None], x, np.ones(10))).blows_up(parse(text, NAMES)) == wild


def test_a_weak_term_under_strong_noise_is_kept():
    front = front_of("x + 0.4*sin(y)", lambda y, rng: y + 2 * rng.normal(size=len(y)), rows=2500)
    assert "sin(y)" in refined(front, "1.1*x + 0.3*sin(y)")


def test_the_robust_loss_ignores_outliers():
    front = front_of("2.5*x + y", lambda y, rng: y + 40 * (rng.random(len(y)) < 0.1), loss="robust")
    assert refined(front, "2*x + 1.3*y + 1") == "5*x/2 + y"


def test_rounded_data_can_be_fitted_exactly():
    front = front_of("x/y", lambda y, rng: np.array([float(f"{value:.7g}") for value in y]))
    assert refined(front, "1.1*x/y") == "x/y" and front.exact


def test_a_good_series_is_not_exact():
    front = front_of("exp(x)", span=(0, 0.1))
    refined(front, " + ".join(f"1.1*x**{k}" for k in range(6)))
    assert front.best.error < 1e-7 and not front.exact


def test_a_formula_undefined_on_a_validation_row_is_refused():
    x = np.linspace(0, 5, 60)
    problem = make_problem(x[:, None], np.log(x + 1e-9), (np.arange(10, 60), np.arange(10)))
    front = CurveFront(problem, Limits())
    assert not front.offer(parse("log(x)", NAMES), "test")
    assert front.offer(parse("log(x + 1e-9)", NAMES), "test")


def test_the_front_is_a_pareto_front_whose_answer_never_worsens():
    front, rng = (
        front_of("x*exp(y)", lambda y, rng: y * rng.normal(1, 0.05, len(y))),
        np.random.default_rng(1),
    )
    terms = ["x", "y", "x*y", "y**2", "exp(y)", "x*y**3", "sin(x)", "x*exp(0.8*y)"]
    lengths = []
    for _ in range(60):
        refined(front, "+".join(f"1.1*{t}" for t in rng.choice(terms, rng.integers(1, 5), False)))
        assert (np.diff([member.size for member in front.members]) > 0).all()
        assert (np.diff([member.error for member in front.members]) < 0).all()
        lengths.append(front.best.score)
    assert (np.diff(lengths) <= 0).all()
    assert refined(front) == "x*exp(y)"
