"""Named parameters are found from no start, at any scale, with SciPy's standard errors."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.problem import make_problem
from udsr_cli.models.curve import Curve
from udsr_cli.models.parameter import with_error
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.specified import fit_from_no_start


@np.errstate(all="ignore")
def fit(text, t, y, weights=None, loss="absolute", start=None):
    rng = np.random.default_rng(0)
    problem = make_problem(t[:, None], y, (rng.permutation(len(t)), np.arange(0)), weights, loss)
    judge = Judge(problem, NO_LIMITS)
    found = judge.assess(
        fit_from_no_start(judge, Curve.parse(text, ["t"]), rng, start or {}), "test"
    )
    return (found.model.values, found.covariance.errors) if found else (None, None)


@pytest.mark.parametrize(
    ("text", "low", "high", "truth"),
    [
        ("a*exp(-b*t)", 0, 5e-6, {"a": 3e-9, "b": 7e5}),
        ("a*exp(-b*t)", 1990, 2020, {"a": 1e87, "b": 0.1}),
        ("a*t**n/(K**n + t**n)", 0, 1e-7, {"a": 4, "n": 2.7, "K": 2e-8}),
        ("A*exp(-(t - m)**2/s**2) + c", 6500, 6620, {"A": 40, "m": 6562.8, "s": 3, "c": 10}),
        ("A*exp(-g*t)*cos(w*t + p)", 0, 0.02, {"A": 2, "g": 100, "w": 3100, "p": 0.7}),
        ("a/(t**5*(exp(b/t) - 1))", 3e-7, 3e-6, {"a": 3.7e-16, "b": 2.5e-6}),
        ("a*sqrt(t - b)", 1005, 1100, {"a": 2, "b": 1001.5}),
    ],
)
def test_badly_scaled_constants(text, low, high, truth):
    t = np.append(np.random.default_rng(1).uniform(low, high, 150), low)
    values, _ = fit(text, t, eval(text, {**vars(np), **truth, "t": t}))
    np.testing.assert_allclose(values, list(truth.values()), rtol=1e-8)


def test_values_and_errors_match_curve_fit():
    rng = np.random.default_rng(2)
    t, sigma = rng.uniform(0, 5, 60), rng.uniform(0.01, 0.2, 60)
    y = 3 * t / (0.8 + t) + 0.8 + sigma * rng.normal(size=60)
    expected, covariance = curve_fit(
        lambda t, v, k: v * t / (k + t) + k, t, y, [3, 1], sigma, ftol=1e-15, xtol=1e-15
    )
    values, errors = fit("v*t/(k + t) + k", t, y, 1 / sigma)
    np.testing.assert_allclose(values, expected, rtol=1e-6)
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-4)


def test_the_log_loss_is_least_squares_on_logarithms():
    rng = np.random.default_rng(4)
    t = 10 ** rng.uniform(-2, 3, 40)
    y = 8 * t**0.75 * rng.lognormal(0, 0.7, 40)
    expected, covariance = curve_fit(lambda t, a, b: np.log(a * t**b), t, np.log(y))
    values, errors = fit("a*t**b", t, y, loss="log")
    np.testing.assert_allclose(values, expected, rtol=1e-5)
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-4)


def test_parameters_that_stand_in_for_each_other_get_no_error():
    t = np.linspace(1, 2, 30)
    _, errors = fit("a*b*t + c", t, 6 * t + 1 + 0.01 * np.sin(40 * t))
    assert np.isinf(errors[:2]).all() and 0 < errors[2] < 0.1


def test_the_robust_loss_ignores_outliers():
    t = np.random.default_rng(3).uniform(0, 4, 100)
    y = 5 * np.exp(-0.7 * t) + 30 * (np.arange(100) % 10 == 0)
    np.testing.assert_allclose(fit("a*exp(-b*t)", t, y, loss="robust")[0], [5, 0.7], rtol=1e-8)


def test_a_start_chooses_the_valley():
    t = np.linspace(0, 3, 40)
    values, _ = fit("sin(w*t + p)", t, np.sin(2 * t + 1), start={1: 7.0})
    np.testing.assert_allclose(values, [2, 1 + 2 * np.pi])


def test_no_values_for_a_formula_that_is_never_defined():
    assert fit("a*log(b*t)", np.linspace(-1, 1, 20), np.ones(20)) == (None, None)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (2005.370598, 0.0037256, "2005.3706 ± 0.0037"),
        (1.4, 0.1, "1.40 ± 0.10"),
        (365.3, 21.0, "365 ± 21"),
        (2.5, 1e-17, "2.5 ± 1e-17"),
        (6.6743e-11, 1.5e-15, "(6.67430 ± 0.00015)e-11"),
    ],
)
def test_a_value_is_shown_to_the_place_of_its_error(value, error, text):
    assert with_error(value, error) == text


@pytest.mark.parametrize("centre", [311, 1234, 2077, 3456])
def test_a_start_keeps_a_narrow_peak_of_a_long_table(centre):
    t = np.arange(4000.0)
    y = np.random.default_rng(0).normal(1 + 10 * np.exp(-((t - centre) ** 2) / 2), 0.1)
    values, _ = fit("c + A*exp(-((t - m)/s)^2)", t, y, start={2: centre, 3: 1.5})
    assert values == pytest.approx([1, 10, centre, 2**0.5], rel=0.05)


def test_gross_outliers_do_not_widen_students_errors():
    t = np.linspace(1, 10, 60)
    y = np.random.default_rng(0).normal(50 + 20 * t, 0.1)
    y[5::10] = 0
    scale = stats.t.fit(y - 50 - 20 * t, 4, f0=4, loc=0, scale=0.1)[2]
    information = 5 / 7 * np.array([t, t**0]) @ np.array([t, t**0]).T / scale**2
    values, errors = fit("a*t + b", t, y, loss="student")
    assert values == pytest.approx([20, 50], abs=0.1)
    assert errors == pytest.approx(np.diag(np.linalg.inv(information)) ** 0.5, rel=0.2)
