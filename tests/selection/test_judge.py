"""The score: its likelihoods against SciPy, its Occam factor against an integral, and units."""

import numpy as np
import pytest
from scipy import special, stats
from scipy.integrate import quad

from udsr_cli import tuning
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.problem import make_problem
from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import centred, named
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.finishing import CurveFinisher
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.ranking import rank
from udsr_cli.selection.refine import refine

X = np.geomspace(0.05, 30, 150)
F = 3.17 * X / (0.83 + X) * np.exp(-0.113 * X)
LAW = "3.17*x/(0.83 + x)*exp(-0.113*x)"


def problem_of(x, y, **options):
    return make_problem(x[:, None], y, (np.arange(len(y)), np.arange(0)), **options)


@np.errstate(all="ignore")
def fitted(text, x, y, **options):
    judge = Judge(problem_of(x, y, **options), Limits())
    return judge.assess(judge.settle(Curve.of(parse(text, ["x"])), 20, 1e-10), "test")


def answer(x, y, *texts):
    front = CurveFront(problem_of(x, y), Limits())
    for text in texts:
        refine(front, parse(text, ["x"]), "test")
    best = rank(CurveFinisher(front.judge), front.rivals)[0][0]
    return named(best.model, ["x"]).form(["x"]), best


@pytest.mark.parametrize(
    ("loss", "density"),
    [
        ("absolute", lambda y, s, noise: stats.norm(F, s).logpdf(y)),
        ("relative", lambda y, s, noise: stats.norm(F, s * F).logpdf(y)),
        ("mixed", lambda y, s, noise: stats.norm(F, s * np.hypot(F, noise.knee)).logpdf(y)),
        ("shot", lambda y, s, noise: stats.norm(F, s * np.sqrt(F)).logpdf(y)),
        ("log", lambda y, s, noise: stats.lognorm(s, scale=F).logpdf(y)),
        ("student", lambda y, s, noise: stats.t(4, F, s).logpdf(y)),
    ],
)
def test_each_misfit_is_a_log_density(loss, density):
    y = F * np.random.default_rng(0).lognormal(0, 0.1, len(X))
    noise, scatter, _ = Judge(problem_of(X, y, loss=loss), Limits()).likeliest(F, 0)
    expected = -density(y, scatter.scale, noise).sum() - len(y) * np.log(2 * np.pi) / 2
    assert scatter.nll - noise.price == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("absolute", lambda rng: F + 0.03 * rng.normal(size=150)),
        ("log", lambda rng: F * rng.lognormal(0, 0.6, 150)),
        ("relative", lambda rng: F * rng.normal(1, 0.25, 150)),
        ("mixed", lambda rng: F + np.hypot(0.03, 0.15 * F) * rng.normal(size=150)),
        ("student", lambda rng: F + 0.02 * rng.standard_t(2, 150)),
    ],
)
def test_the_noise_that_made_the_data_wins(name, spoil):
    names = [
        fitted(LAW, X, spoil(np.random.default_rng(seed))).likelihood.name for seed in range(7)
    ]
    assert names.count(name) >= 5


def test_counts_have_a_variance_in_proportion_to_the_prediction():
    x = np.linspace(0, 10, 200)
    rates = 3 + 5000 * np.exp(-0.9 * x)
    for seed in range(3):
        counts = np.random.default_rng(seed).poisson(rates)
        fit = fitted("3.1 + 5001.3*exp(-0.91*x)", x, 0.01 * counts)
        assert fit.likelihood.name == "shot" and fit.likelihood.scale == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize("loss", ["auto", "absolute", "student", "robust"])
@pytest.mark.parametrize("factor", [0, 0.3, 1, 3])
def test_given_errors_grow_if_they_must_and_never_shrink(factor, loss):
    sigma = 0.01 + X / 500
    y = 3.17 * X + factor * sigma * np.random.default_rng(1).normal(size=150)
    fit = fitted("3.11*x", X, y, weights=1 / sigma, errors=True, loss=loss)
    growth = fit.covariance.errors[0] * np.linalg.norm(X / sigma)
    if factor <= 1 and loss != "student":
        assert growth == pytest.approx(1)
    assert 0.999 < growth == pytest.approx(max(factor, 1), rel=0.25)


def test_the_occam_factor_is_the_integral_over_the_prior():
    y = 2.37 * X + 0.5 * np.random.default_rng(0).normal(size=150)
    fit = fitted("2.31*x", X, y, weights=np.full(150, 2.0), errors=True)
    (a,), (error,) = fit.model.values, fit.covariance.errors

    def likelihood(slope):
        return np.exp(-2 * (np.sum((y - slope * X) ** 2) - np.sum((y - a * X) ** 2)))

    evidence = quad(
        lambda s: likelihood(s) / (tuning.CONSTANT_RANGE * s), a - 9 * error, a + 9 * error
    )
    assert fit.occam == pytest.approx(-np.log(evidence[0]), abs=1e-3)


@pytest.mark.parametrize("mixed", [(3, 16), (1, 19), (0, 8)])
def test_a_steep_logistic_curve_pays_only_its_integral_over_the_prior(mixed):
    x, dead = np.arange(1.0, 13), np.r_[[0] * 5, mixed, [20] * 5]
    weights = np.full(12, 20**0.5)
    fit = fitted("1/(1 + exp(1.713*(6.413 - x)))", x, dead / 20, weights=weights, loss="binomial")
    # Both priors are even in the logarithm.
    slopes = np.geomspace(0.02, 0.02 * np.exp(tuning.CONSTANT_RANGE), 100)
    middles, step = np.linspace(5, 8, 300, retstep=True)
    p = special.expit(slopes[:, None, None] * (x - middles[:, None]))
    likelihood = stats.binom.pmf(dead, 20, p).prod(axis=2)
    evidence = (likelihood / (tuning.CONSTANT_RANGE * middles)).mean(axis=0).sum() * step
    assert fit.occam + fit.penalty == pytest.approx(np.log(likelihood.max() / evidence), abs=1.5)


def test_no_unit_changes_a_difference_of_scores():
    y = F * np.random.default_rng(0).normal(1, 0.03, 150)

    def lead(u, v):
        forms = LAW.replace("x/", f"x/{u}/").replace("+ x", f"+ x/{u}").replace("*x)", f"*x/{u})")
        law, line = (fitted(f"{v}*({f})", u * X, v * y) for f in (forms, f"1.93 - 0.071*x/{u}"))
        return line.nll + line.occam - law.nll - law.occam

    assert lead(1.13, 1.07) == pytest.approx(lead(371.3, 0.00213), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("1.37*x/(x + 2.91)", True),
        ("1.37 + 2.91*log(x)", True),
        ("1.37*x/(x + 1)", False),
        ("x", False),
    ],
)
def test_a_form_that_needs_the_tables_units_is_noticed(text, holds):
    y = parse(text, ["x"]).evaluate(X[:, None]) + 0.01 * np.sin(1e4 * X)
    assert (fitted(text, X, y).dimensions is not None) == holds


@pytest.mark.parametrize(("noise", "form"), [(0.05, "a*x**2"), (1e-7, "10*x**2")])
def test_a_constant_with_a_unit_is_snapped_only_if_its_digits_prove_it(noise, form):
    x = np.linspace(1, 5, 15)
    y = 10 * x**2 * np.random.default_rng(0).normal(1, noise, 15)
    assert answer(x, y, "9.1*x**2.1")[0] == form


def test_two_exponents_are_tied():
    x = np.geomspace(0.1, 30, 40)
    y = 4.13 * x**2.63 / (x**2.63 + 7.71) + 0.01 * np.random.default_rng(0).normal(size=40)
    form, _ = answer(x, y, "4.1*x**2.61/(x**2.66 + 7.9)")
    assert form.count("x**n") == 2 and "n1" not in form


def test_centres_and_phases_can_be_read():
    year = np.linspace(1990, 2020, 60)
    noise = 0.02 * np.random.default_rng(0).normal(size=60)
    form, best = answer(
        year, 0.0731 * (year - 2003.4) ** 2 + 1.73 + noise, "0.07*x**2 - 290.1*x + 3.1e5"
    )
    assert "(x - m)**2" in form and np.abs(best.model.values - 2003.4).min() < 0.01
    form, best = answer(
        year, 2.31 * np.sin(1.3471 * (year - 1990)) + noise, "2.3*sin(1.3471*x - 2680.7)"
    )
    assert best.error < 0.02 and np.abs(best.model.values).max() <= np.pi
    sigmoid = parse("7.31/(1 + 3.17e87*exp(-0.10047*x))", ["x"])
    readable = centred(sigmoid, year[:, None])
    assert named(Curve.of(readable), ["x"]).form(["x"]) == "a/(1 + exp(-k*(x - m)))"
    np.testing.assert_allclose(readable.evaluate(year[:, None]), sigmoid.evaluate(year[:, None]))


def test_two_spellings_of_one_curve_are_one_rival():
    y = 3.17 * X / (0.83 + X) + 0.05 * np.random.default_rng(0).normal(size=150)
    front = CurveFront(problem_of(X, y), Limits())
    for text in ("3.11*x/(0.81 + x)", "1/(0.31 + 0.26/x)", "3.11*x**1.01/(0.81 + x**1.01)"):
        front.insert(fitted(text, X, y))
    rivals = rank(CurveFinisher(front.judge), front.rivals)
    assert [fit.model.count for fit, _ in rivals] == [2, 3]
    assert sum(p for _, p in rivals) == pytest.approx(1)
