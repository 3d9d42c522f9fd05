"""Given errors, patterns, counts and degenerate fits, through the commands."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

X = np.linspace(1, 10, 60)
QUICK = ("budget.seconds=null", "threads=1")


@pytest.fixture
def result(tmp_path):
    return lambda: json.loads((tmp_path / "run/result.json").read_text())


def half_widths(command):
    table = pd.read_csv(io.StringIO(command("predict", "run", "data.csv", "interval=0.95").out))
    return (table.upper - table.lower).to_numpy() / 2


@pytest.mark.parametrize("scatter", [0, 0.5, 3])
@pytest.mark.parametrize(
    "how",
    [("fit", "data.csv", "a + b*x"), ("solve", "data.csv", "budget.evaluations=200", *QUICK)],
)
def test_given_errors_stand_unless_chi2_rejects_them(command, write_table, result, how, scatter):
    sigma = 0.05 + 0.01 * X
    y = 1.3713 + 2.9117 * X + scatter * sigma * np.random.default_rng(0).normal(size=60)
    write_table(x=X, sd=sigma, y=y)
    command(*how, "errors=sd", "out=run")
    covariance = np.polyfit(X, y, 1, w=1 / sigma, cov=True if scatter > 1 else "unscaled")[1]
    errors = sorted(each["standard_error"] for each in result()["parameters"].values())
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    assert any("were multiplied" in note for note in result()["notes"]) == (scatter > 1)


def test_errors_overrule_a_noise_that_follows_the_prediction(command, write_table, result):
    write_table(x=X, sd=X / 10, y=2.37 * X)
    command("fit", "data.csv", "a*x", "errors=sd", "loss=log", "out=run")
    assert result()["parameters"]["a"]["standard_error"] == pytest.approx(0.1 / 60**0.5)


def test_shot_noise_gives_intervals_that_grow_as_the_root(command, write_table):
    rates = 40 * X**3
    write_table(x=X, y=np.random.default_rng(0).poisson(rates))
    command("fit", "data.csv", "a*x^n", "loss=shot", "out=run")
    assert half_widths(command) == pytest.approx(stats.norm.ppf(0.975) * np.sqrt(rates), rel=0.2)


def test_a_runaway_constant_does_not_widen_an_interval(command, write_table):
    y = 3.1 * np.exp(-0.31 * X) + 0.01 * np.random.default_rng(0).normal(size=60)
    write_table(x=X, y=y)
    shown = command("fit", "data.csv", "a*(m - x)^n", "start={m: 200, n: 60}", "out=run")
    assert "even the size of a" in shown.err
    assert half_widths(command) == pytest.approx(0.02, rel=0.25)


@pytest.mark.slow
def test_a_pattern_is_never_nothing_more_to_gain(command, write_table, result):
    write_table(x=X, y=X + np.sign(np.sin(1.7 * X)))
    keys = "max_size=5", "catalogue=off", "budget.evaluations=9999999"
    shown = command("linear", "data.csv", *keys, *QUICK, "out=run")
    assert result()["status"] == "finished" and result()["noise"]["pattern"] > 0.1
    assert "hold a pattern" in shown.err and "Nothing more to gain" not in shown.out


@pytest.mark.slow
def test_overdispersed_counts_buy_no_terms(command, write_table, result):
    rng = np.random.default_rng(0)
    write_table(x=X, y=rng.poisson(300 * np.exp(0.31 * X) * rng.gamma(100, 0.01, 60)))
    command("solve", "data.csv", "loss=poisson", "budget.evaluations=20000", *QUICK, "out=run")
    assert len(result()["parameters"]) <= 3 and result()["noise"]["scale"] > 3


@pytest.mark.slow
def test_a_model_whose_constants_are_undetermined_bears_no_name(command, write_table, result):
    y = np.where(X > 5.02, 7.3, 1.1) + 0.05 * np.random.default_rng(0).normal(size=60)
    write_table(x=X, y=y)
    command("solve", "data.csv", "budget.evaluations=20000", *QUICK, "out=run")
    assert result()["rivals"][0]["r2"] > 0.99
    for rival in result()["rivals"]:
        errors = [each["standard_error"] for each in rival["parameters"].values()]
        assert rival["name"] is None or None not in errors
