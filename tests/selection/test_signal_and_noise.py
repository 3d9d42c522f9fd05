"""What the score takes for signal and what for noise, among a few formulas that it is offered."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp

from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.likelihoods.discrepancy import discrepancy, smooth_basis
from udsr_cli.likelihoods.neighbours import Neighbours
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.finishing import CurveFinisher
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.ranking import rank
from udsr_cli.selection.refine import refine
from udsr_cli.tuning import DISCREPANCY_NATS

X = np.linspace(0.5, 10, 200)


@np.errstate(all="ignore")
def front_of(x, y, *texts):
    split = split_rows(len(y), np.random.default_rng(0))
    front = CurveFront(make_problem(x.reshape(len(y), -1), y, split), Limits())
    for text in texts:
        refine(front, parse(text, ["x", "z"]), "test")
    return front


def answer(x, y, *texts):
    front = front_of(x, y, *texts)
    return rank(CurveFinisher(front.judge), front.fits)[0][0]


def normal(seed, rows=200):
    return np.random.default_rng(seed).normal(size=rows)


def peak(centre, width):
    return np.exp(-(((X - centre) / width) ** 2))


@pytest.mark.parametrize("width", [0.1, 0.4])
def test_a_peak_is_no_run_of_outliers(width):
    y = 1 + 20 * peak(3, width) + 12 * peak(7, width) + 0.1 * normal(0)
    one_peak = f"1.1 + 19.1*exp(-((x - 3.01)/{width * 1.01})**2)"
    front = front_of(X, y, one_peak)
    assert front.best.error < 0.6
    assert {fit.likelihood.name for fit in front.fits} == {"absolute"}


def test_an_error_of_a_half_is_no_scatter_in_the_logarithm():
    y = (1e-3 + peak(5, 1)) * (1 + 1e-3 * normal(0))
    best = answer(X, y, "0.0011 + 1.01/(1 + 1.1*(x - 5.01)**2)**3.1", "0.7/(1 + 2.1*(x - 5.01)**4)")
    assert best.error < 0.1


@pytest.mark.parametrize("count", [2, 6, 20])
@pytest.mark.parametrize("seed", range(8))
def test_scattered_outliers_are_ignored(count, seed):
    rng = np.random.default_rng(seed)
    y = 2.3 + 0.71 * X + 0.05 * rng.normal(size=200)
    y[rng.choice(200, count, replace=False)] += rng.uniform(5, 40, count)
    best = answer(X, y, "2.1 + 0.77*x", "2.1 + 0.77*x + 0.01*x**2")
    assert best.likelihood.name == "student"
    assert best.formula.evaluate(X[:, None]) == pytest.approx(2.3 + 0.71 * X, abs=0.05)


@pytest.mark.parametrize("rows", [12, 200, 2000])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_pure_noise_gives_a_constant(rows, draw):
    rng = np.random.default_rng(rows)
    x, y = rng.uniform(1, 5, rows), 3 + getattr(rng, draw)(size=rows)
    assert not answer(x, y, "3.1 + 0.1*x", "3.1 + 0.3*sin(7.7*x + 0.3)").formula.variables


@pytest.mark.parametrize(("term", "noise"), [(1e-2, 1e-3), (1e-4, 1e-5), (1e-6, 1e-7)])
def test_precise_data_earn_their_small_terms(term, noise):
    y = 2.37 * np.sqrt(X) + term * X**2 / 7 + noise * normal(1)
    assert answer(X, y, "2.3*sqrt(x)", f"2.3*sqrt(x) + {term / 7.1}*x**2").model.count == 2


def test_a_faint_pattern_buys_no_terms():
    y = 2.37 * X + 1e-4 * np.sqrt(X + 1)
    series = "2.3*x + 1.1e-4 - 1.3e-5*x**2 + 1.7e-6*x**3 - 1.9e-8*x**4"
    assert answer(X, y, "2.3*x", series).size <= 3


@pytest.mark.parametrize(("damping", "step"), [(0.9, 0.02), (2.3, 0.01)])
def test_the_error_of_finite_differences_buys_no_terms(damping, step):
    t = step * np.arange(900)

    def rates(_, state):
        return [state[1], damping * (1 - state[0] ** 2) * state[1] - state[0]]

    x, v = solve_ivp(rates, (0, t[-1]), [0.3, -1], t_eval=t, rtol=1e-9, atol=1e-9).y
    law = f"{damping * 1.01}*(1 - x**2)*z - x"
    powers = [(0, 3), (3, 0), (1, 2), (3, 2), (4, 1), (6, 1), (5, 0)]
    series = law + "".join(
        f" + {1.1e-4 + k * 1e-5}*x**{i}*z**{j}" for k, (i, j) in enumerate(powers)
    )
    assert answer(np.column_stack([x, v]), np.gradient(v, step), series, law).size <= 13


def test_a_score_does_not_depend_on_the_other_formulas():
    y = 3.1 * np.exp(-0.3 * X) + 0.02 * np.sin(X) + 0.003 * normal(0)
    plain, full = "3.2*exp(-0.31*x)", "3.2*exp(-0.31*x) + 0.021*sin(1.01*x)"
    alone = answer(X, y, plain)
    others = [
        f for f in front_of(X, y, full, plain).fits if f.formula.tokens == alone.formula.tokens
    ]
    assert min(abs(fit.score - alone.score) for fit in others) < 0.05


def test_a_pattern_widens_the_errors_to_the_scatter_of_the_estimates():
    slopes, errors = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        smooth = np.convolve(rng.normal(size=229), np.hanning(30), "valid") / 20
        front = front_of(X, 2.37 * X + smooth + 0.03 * rng.normal(size=200))
        fit = front.judge.assess(front.judge.settle(Curve.of(parse("2.3*x", ["x"]))), "test")
        slopes.append(fit.model.values[0])
        errors.append(fit.covariance.errors[0] * front.judge.pattern(fit).inflation)
    assert np.std(slopes) == pytest.approx(np.mean(errors), rel=0.4)


def test_the_discrepancy_is_the_likelihood_of_a_gaussian_process():
    basis = smooth_basis(X[:24, None])
    np.testing.assert_allclose(basis @ basis.T, np.eye(12), atol=1e-9)
    residuals = normal(0, 24) + 30 * normal(1, 12) @ basis
    residuals /= np.sqrt(np.mean(residuals**2))
    found = discrepancy(basis, residuals, 0, ceiling=10)
    white = (24 - np.square(basis @ residuals).sum()) / 12
    covariance = white * np.eye(24) + (found.inflation**2 - white) * basis.T @ basis
    gain = stats.multivariate_normal(cov=covariance).logpdf(residuals)
    gain -= stats.norm.logpdf(residuals).sum()
    assert found.nats - DISCREPANCY_NATS == pytest.approx(-gain)


@pytest.mark.parametrize(
    ("x", "step"),
    [
        (np.arange(60.0), 1),
        (0.3 + 2.5 * np.delete(np.arange(60), [3, 4, 20]), 2.5),
        (np.repeat(np.arange(20.0), 3) / 7, 1 / 7),
        (np.round(1990 + np.arange(60) / 12, 3), 1 / 12),
    ],
)
@pytest.mark.parametrize("turns", [1, -1, 3])
def test_of_aliases_the_lowest_frequency_is_taken(x, step, turns):
    lowest, start = 0.53 / step, x.min()
    y = 4.3 + 2.1 * np.sin(lowest * (x - start) + 0.7) + 0.1 * normal(0, len(x))
    alias = lowest + turns * 2 * np.pi / step
    best = answer(x, y, f"4.3 + 2.1*sin({alias}*x + {0.7 - alias * start})")
    between = start + step * np.arange(0.5, 15)
    expected = 4.3 + 2.1 * np.sin(lowest * (between - start) + 0.7)
    assert best.formula.evaluate(between[:, None]) == pytest.approx(expected, abs=0.15)


def test_uneven_rows_keep_a_high_frequency():
    x = np.sort(np.random.default_rng(0).uniform(0, 10, 40))
    y = 2.1 * np.sin(31.3 * x) + 0.05 * normal(0, 40)
    assert answer(x, y, "2.2*sin(31.31*x)").error < 0.1


@pytest.mark.parametrize(
    ("law", "runaway", "count"),
    [
        ("2.37*x", "2.37e6*x/(1.01e6 + x)", 1),
        ("3.1*exp(-0.31*x)", "3.1*(1 - 0.000031*x)**10000.1", 2),
        ("1.3 + 2.37*log(x)", "23700.3*x**0.0001 - 23699.1", 2),
        ("5.1 - 0.037*x**2", "740000.1*cos(0.000316*x) - 739995.2", 2),
        ("0.031*exp(0.51*x)", "3.1e7/(1 + 1.01e9*exp(-0.51*x))", 2),
    ],
)
def test_a_runaway_gives_way_to_its_limit(law, runaway, count):
    y = parse(law, ["x"]).evaluate(X[:, None]) + 0.02 * normal(3)
    front = front_of(X, y, runaway)
    rivals = rank(CurveFinisher(front.judge), front.fits)
    assert rivals[0][0].model.count == count and rivals[0][0].likelihood.scale < 0.025
    assert sum(p for fit, p in rivals if fit.is_degenerate) < 1e-3


@pytest.mark.parametrize(
    ("text", "x", "is_degenerate"),
    [
        ("1.7e-87*exp(0.1003*x)", 2000 + X, False),  # whose amplitude is unsure by a factor
        ("2.37*exp(-0.31*x) + 1.1e-5", X, False),  # whose offset is merely small
        ("2.37*exp(-0.31*x + 0.11)", X, True),
        ("2.37/(1 + exp(-5100.3*(x - 5.11)))", X, True),
    ],
)
def test_what_counts_as_degenerate(text, x, is_degenerate):
    model = Curve.of(parse(text, ["x"]))
    with np.errstate(all="ignore"):
        y = model.formula.evaluate(x[:, None]) + 0.1 * normal(0)
        assert front_of(x, y).judge.assess(model, "test").is_degenerate == is_degenerate


@pytest.mark.parametrize(
    ("text", "origin", "is_degenerate"),
    [
        ("1.7e-87*exp(0.1003*x)", 2000, False),
        ("2.37*exp(-0.31*x) - 1.93*exp(-1.71*x)", 0, False),
        ("23700.3*(exp(-0.31*x) - exp(-0.31003*x))", 0, True),
    ],
)
def test_what_counts_as_degenerate_with_groups(text, origin, is_degenerate):
    model, groups = Curve.of(parse(text, ["x"])), np.arange(200) % 4
    table = model.table(4)
    table[:, 0] *= [0.8, 1, 1.1, 1.3]
    model, x = model.with_table(table, [0]), origin + X[:, None]
    y = np.choose(groups, [curve.evaluate(x) for curve in model.curves[1:]]) + 0.02 * normal(0)
    problem = make_problem(x, y, (np.arange(200), np.arange(0)), groups=groups)
    with np.errstate(all="ignore"):
        assert Judge(problem, Limits()).assess(model, "test").is_degenerate == is_degenerate


@pytest.mark.parametrize("rows", [5, 20, 100, 1000])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_the_limit_on_the_noise_holds(rows, draw):
    rng = np.random.default_rng(rows)
    for _ in range(50):
        noise, weights = getattr(rng, draw)(size=rows), np.ones(rows)
        neighbours = Neighbours(rng.random((rows, 1)), np.zeros(rows, int))
        assert neighbours.most_noise(noise, weights) > 0.9 * noise.var()


def test_a_formula_gains_nothing_by_hiding_a_pattern_in_noise_of_its_own():
    inputs = np.column_stack([X, np.random.default_rng(0).random(200)])
    y = 1 + 20 * peak(3, 0.15) + 0.05 * normal(0)
    front = front_of(inputs, y)
    mean = front.best
    front.offer(parse(f"{y.mean()} + {5 * y.std()}*(z - 0.5)", ["x", "z"]), "test")
    assert front.best is mean
