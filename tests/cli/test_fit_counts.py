"""`udsr fit` on counts that are all zero, separated, impossible or overdispersed."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression, PoissonRegressor

SITE, DOSE = np.repeat(np.arange(4), 8), np.tile(np.arange(1.0, 9), 4)


def frame(shown):
    return pd.read_csv(io.StringIO(shown.out))


def estimate(parameters, name):
    return parameters[name]["value"], parameters[name]["standard_error"]


def test_a_group_of_zeros_has_about_the_rule_of_three(fit, command, write_table):
    k = np.random.default_rng(0).poisson(np.array([0, 3, 5, 9])[SITE] * np.exp(0.2 * DOSE))
    keys = "loss=poisson", "exposure=hours", "group=site", "group_constants=[a]"
    result = fit("a*exp(b*dose)", *keys, site=SITE, dose=DOSE, hours=1 + 0 * DOSE, k=k)
    assert any("only limits: '0'" in note for note in result["notes"])
    assert result["parameters"]["a"]["value"] == result["groups"]["2"]["parameters"]["a"]["value"]
    new = write_table("new.csv", site=SITE[:8], dose=DOSE[:8], hours=[1e4] * 8)
    upper = frame(command("predict", "run", new, "interval=0.95")).upper
    assert upper.sum() == pytest.approx(-np.log(0.05), rel=0.15)


@pytest.mark.parametrize("varying", ["a", "a, b"])
@pytest.mark.parametrize("end", [0, 1])
def test_a_group_with_one_outcome_skews_nothing(fit, command, write_table, varying, end):
    chance = np.where(SITE == 0, end, special.expit(DOSE - 3 - SITE / 2))
    dead = np.random.default_rng(0).binomial(20, chance)
    keys = "loss=binomial", "trials=n", "group=site", f"group_constants=[{varying}]"
    fit("1/(1 + exp(-a - b*dose))", *keys, site=SITE, dose=DOSE, n=[20] * 32, dead=dead)
    new = write_table("new.csv", site=[0] * 8 + [9] * 8, dose=DOSE[:16])
    found = frame(command("predict", "run", new, "interval=0.95"))
    limit = (found.lower if end else found.upper)[:8]
    assert 0.01 < np.abs(limit - end).mean() < 0.05
    assert found.prediction[8:].to_numpy() == pytest.approx(chance[16:24], abs=0.15)
    assert (frame(command("suggest", "run")).site != 0).all()


def test_constants_with_no_finite_value_are_named(fit, command, write_table):
    columns = {"u": [0, 1, 0, 1], "v": [0, 0, 1, 1], "n": [40] * 4, "k": [0, 9, 0, 21]}
    result = fit("1/(1 + exp(-a - b*u - c*v))", "loss=binomial", "trials=n", **columns)
    (note,) = result["notes"]
    assert note.startswith("a and b have no finite value")
    c = special.logit(21 / 40) - special.logit(9 / 40), (1 / 9 + 1 / 31 + 1 / 21 + 1 / 19) ** 0.5
    assert estimate(result["parameters"], "c") == pytest.approx(c, rel=0.02)
    found = frame(command("predict", "run", write_table("new.csv", u=[0], v=[1]), "interval=0.95"))
    assert found.lower[0] == 0 and 0.02 < found.upper[0] < 0.1


def test_impossible_rows_are_named_and_are_no_dispersion(fit):
    dose = np.arange(8.0)
    dead = np.random.default_rng(0).binomial(100, dose**2 / (9 + dose**2)) + 3 * (dose == 0)
    columns = {"dose": dose, "n": [100] * 8, "dead": dead}
    (note,) = fit("1/(1 + (e/dose)**h)", "loss=binomial", "trials=n", **columns)["notes"]
    assert "1 row impossible, at dose = 0" in note


def test_overdispersed_counts_have_quasi_likelihood_errors(fit, command, write_table):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, 2200)
    mean = np.exp(3 + x)
    k = rng.negative_binomial(mean / 5, 1 / 6)  # whose variance is six times its mean
    result = fit("exp(a + b*x)", "loss=poisson", x=x[:200], k=k[:200])
    design = np.c_[np.ones(200), x[:200]]
    oracle = PoissonRegressor(alpha=0, fit_intercept=False, solver="newton-cholesky", tol=1e-9)
    f = oracle.fit(design, k[:200]).predict(design)
    dispersion = (np.square(k[:200] - f) / f).sum() / 198
    error = (dispersion * np.linalg.inv(design.T * f @ design)[1, 1]) ** 0.5
    assert estimate(result["parameters"], "b") == pytest.approx((oracle.coef_[1], error), rel=1e-4)
    assert any("allow for that" in note for note in result["notes"])
    found = frame(command("predict", "run", write_table("new.csv", x=x, k=k), "interval=0.9"))
    assert found.k.between(found.lower, found.upper).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("noise", [0.01, 50])
def test_a_loss_that_lacks_its_scale_has_the_errors_of_least_squares(fit, noise):
    y = 2 * DOSE + np.random.default_rng(0).normal(0, noise, 32)
    result = fit("a + b*x", "loss=(y - f)**2", x=DOSE, y=y)
    line = stats.linregress(DOSE, y)
    assert estimate(result["parameters"], "b") == pytest.approx((line.slope, line.stderr), 1e-4)


def test_a_row_that_stops_the_rate_at_zero_does_not_shrink_the_errors(fit):
    x = np.linspace(0, 3, 40)
    k = np.random.default_rng(0).poisson(np.maximum(4 * x - 1, 0))
    assert estimate(fit("a + b*x", "loss=poisson", x=x, k=k)["parameters"], "a")[1] > 0.1


def test_a_group_of_zeros_leaves_the_others_their_growth_in_years(fit):
    rates, year = np.array([0.1, 0.1, 0.2, 0.3]), 2000 + 2 * DOSE
    mean = np.array([0, 60, 90, 40])[SITE] * np.exp(rates[SITE] * (year - 2010))
    k = np.random.default_rng(0).poisson(mean)
    result = fit("a*exp(b*year)", "loss=poisson", "group=site", site=SITE, year=year, k=k)
    found = [result["groups"][site]["parameters"]["b"]["value"] for site in "123"]
    assert found == pytest.approx(rates[1:], abs=0.03) and len(result["notes"]) == 1


def test_a_separated_group_of_single_trials_leaves_the_others_their_slope(fit):
    site, dose = np.repeat(np.arange(3), 40), np.tile(np.arange(40.0), 3)
    chance = np.where(site == 0, dose > 17, special.expit((dose - 20) / 6))
    dead = (np.random.default_rng(0).random(120) < chance) * 1
    keys = "loss=binomial", "group=site", "group_constants=[a, b]"
    result = fit("1/(1 + exp(-a - b*dose))", *keys, site=site, dose=dose, dead=dead)
    oracle = LogisticRegression(C=np.inf, tol=1e-9).fit(dose[80:, None], dead[80:])
    found = result["groups"]["2"]["parameters"]["b"]["value"]
    assert found == pytest.approx(oracle.coef_[0, 0], rel=1e-3)
    assert result["notes"][0].endswith("only limits: '0'.")
