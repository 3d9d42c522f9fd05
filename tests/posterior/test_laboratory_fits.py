"""Limits, errors in the inputs and pooled groups, against R's results and SciPy's."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from udsr_cli import fit, load

QUICK = "budget.seconds=null", "budget.evaluations=3000", "threads=1"
# R's data set Orange (Draper and Smith, 1998).
ORANGE = {
    "tree": np.repeat([1, 2, 3, 4, 5], 7),
    "age": np.tile([118, 484, 664, 1004, 1231, 1372, 1582], 5),
    "girth": np.ravel(
        [
            [30, 58, 87, 115, 120, 142, 145],
            [33, 69, 111, 156, 172, 203, 203],
            [30, 51, 75, 108, 115, 139, 140],
            [32, 62, 112, 167, 179, 209, 214],
            [30, 49, 81, 125, 142, 174, 177],
        ]
    ),
}


def field(model, name):
    return [each[name] for each in model.parameters_.values()]


def as_cells(y, low, high=np.inf):
    return [f"<{low}" if v < low else f">{high}" if v > high else repr(float(v)) for v in y]


@pytest.mark.parametrize("loss", ["absolute", "log", "student"])
def test_limits_are_fitted_by_their_likelihood(loss):
    x = np.linspace(0, 10, 40)
    y = 2 + x + np.random.default_rng(0).normal(0, 0.7, 40)
    model = fit({"x": x, "y": as_cells(y, 4.5, 11)}, "a + b*x", loss=loss)
    scale, noise = (
        np.log if loss == "log" else np.array,
        stats.t(4) if loss == "student" else stats.norm,
    )

    def nll(p):
        z = (scale(y.clip(4.5, 11)) - scale(p[0] + p[1] * x)) / np.exp(p[2])
        chances = [noise.logcdf(z), noise.logsf(z)]
        return -np.select([y < 4.5, y > 11], chances, noise.logpdf(z) - p[2]).sum()

    best = optimize.minimize(nll, optimize.minimize(nll, [2, 1, -1], method="Nelder-Mead").x + 0.01)
    assert field(model, "value") == pytest.approx(best.x[:2], rel=1e-3)
    hessian = optimize.approx_fprime(best.x, lambda p: optimize.approx_fprime(p, nll, 1e-4), 1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(hessian)))[:2]
    assert field(model, "standard_error") == pytest.approx(errors, rel=0.25)
    widths = np.subtract(field(model, "upper"), field(model, "lower"))
    assert widths == pytest.approx(4.2 * errors, rel=0.25)


@pytest.mark.parametrize("loss", ["relative", "mixed", "shot", "robust"])
def test_limits_work_under_the_other_noises(loss):
    x = np.linspace(0, 10, 40)
    y = 9 * np.exp(-0.4 * x) * np.random.default_rng(0).normal(1, 0.05, 40)
    model = fit({"x": x, "y": as_cells(y, 0.6)}, "A*exp(-k*x)", loss=loss)
    assert field(model, "value") == pytest.approx([9, 0.4], rel=0.04)


def test_solve_takes_limits_for_what_they_are(command, write_table, page_of):
    x = np.linspace(0, 10, 36)
    y = 8 * np.exp(-0.4 * x) + np.random.default_rng(1).normal(0, 0.15, 36)
    command("solve", write_table(x=x, y=as_cells(y, 0.8)), *QUICK, "out=run")
    assert load("run").predict(pd.DataFrame({"x": [10.0]})) == pytest.approx(0.15, abs=0.05)
    assert "as censored" in page_of("run").text


def test_errors_in_the_inputs_give_the_orthogonal_fit():
    rng, true = np.random.default_rng(0), np.linspace(0.5, 10, 25)
    dx, dy = rng.uniform(0.1, 0.4, 25), rng.uniform(0.1, 0.2, 25)
    x, y = rng.normal(true, dx), rng.normal(9 * true / (2 + true), 0.8 * dy)
    table = {"x": x, "dx": dx, "dy": dy, "y": y}
    model = fit(table, "V*x/(K + x)", errors="dy", input_errors={"x": "dx"})

    def distances(p):
        return np.append((y - p[0] * p[2:] / (p[1] + p[2:])) / dy, (x - p[2:]) / dx)

    best = optimize.least_squares(distances, [9, 2, *x], xtol=1e-12, ftol=1e-12)
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))[:2]
    assert field(model, "value") == pytest.approx(best.x[:2], rel=1e-4)
    assert field(model, "standard_error") == pytest.approx(errors, rel=1e-2)
    chi2 = model.summary().split("χ² ")[1].split()[0]
    assert float(chi2) == pytest.approx(2 * best.cost, rel=1e-3)
    upper = field(model, "upper")[1]
    held = optimize.least_squares(lambda p: distances(np.insert(p, 1, upper)), [9, *x])
    assert 2 * (held.cost - best.cost) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=0.01)


def test_errors_in_the_inputs_enter_the_choice_of_form(command, write_table):
    """Each rival is scored with the scatter that its own slope implies."""
    rng, true = np.random.default_rng(0), np.linspace(1, 9, 40)
    x, y = rng.normal(true, 0.3), rng.normal(1 + 2 * true, 0.1)
    table = write_table(x=x, dx=np.full(40, 0.3), dy=np.full(40, 0.1), y=y)
    command(
        "solve", table, "model=[line, constant]", "errors=dy", "input_errors={x: dx}", "out=run"
    )
    answer = json.loads(Path("run/result.json").read_text())["rivals"][0]
    a, b = answer["constants"]
    deviance = -2 * stats.norm.logpdf(y, a + b * x, np.hypot(0.1, 0.3 * b)).sum()
    assert answer["noise"]["model"] == "given"
    assert answer["aicc"] == pytest.approx(deviance + 4 * 40 / 37)
    assert answer["score"]["nll"] < deviance / 2 - 20 * np.log(2 * np.pi) + 1e-6


def test_pooling_agrees_with_nlme(command, write_table):
    keys = "group=tree", "pooling=partial", "group_constants=[A]", "out=run"
    command("fit", write_table(**ORANGE), "A/(1 + exp((m - age)/s))", *keys)
    model = load("run")
    assert field(model, "value") == pytest.approx([191.050, 722.560, 344.169], rel=1e-4)
    assert field(model, "standard_error") == pytest.approx([16.154, 35.152, 27.148], rel=1e-3)
    assert model.population_["standard_deviations"] == {"A": pytest.approx(31.483, rel=1e-3)}
    assert model.groups_["1"]["parameters"]["A"]["value"] == pytest.approx(161.65, rel=1e-3)

    new = write_table("new.csv", tree=[1, 9], age=[1e5, 1e5])
    shown = command("predict", "run", new, "interval=0.95", "band=curve").out
    known, unseen = (
        float(r["upper"]) - float(r["prediction"]) for r in csv.DictReader(shown.split())
    )
    t_ratio = stats.t.ppf(0.975, 4) / stats.t.ppf(0.975, 28)  # of the trees, and of the rows
    assert unseen / known == pytest.approx(t_ratio * np.hypot(31.483, 16.154) / 6.9, rel=0.02)
    rows = model.derive("ec(50)", "value(1e5)")
    assert rows["group"].tolist() == ["", *"12345"] * 2 and rows["value"][6] == pytest.approx(
        191.05, 1e-4
    )


def test_pooled_groups_may_have_fewer_rows_than_constants():
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(150), 2)[1:]
    a, b = rng.multivariate_normal([5, 2], [[1, 0.3], [0.3, 0.25]], 150)[subject].T
    x = rng.uniform(-3, 3, len(subject))
    table = {"subject": subject, "x": x, "y": rng.normal(a + b * x, 0.2)}
    model = fit(table, "a + b*x", group="subject", pooling="partial", group_constants=["a", "b"])
    assert field(model, "value") == pytest.approx([5, 2], abs=0.2)
    spreads = model.population_["standard_deviations"]
    assert spreads == pytest.approx({"a": 1, "b": 0.5}, rel=0.2)
    assert model.population_["correlation"][0][1] == pytest.approx(0.6, abs=0.2)


def test_they_combine_in_solve_and_in_a_resumed_run(command, write_table, page_of):
    rng, batch = np.random.default_rng(0), np.repeat(np.arange(12), 8)
    true = np.tile(np.linspace(0.5, 8, 8), 12)
    y = rng.normal(rng.normal(8, 1.2, 12)[batch] * np.exp(-0.4 * true), 0.1)
    x = [f"{each:.3f} ± 0.05" for each in rng.normal(true, 0.05)]
    table = write_table(batch=batch, x=x, y=as_cells(y, 0.6))
    keys = "group=batch", "pooling=partial", "model=[exponential, line]"
    command("solve", table, *keys, "out=run")
    command("solve", "run", "budget.seconds=70", "derive=[ec(50)]")
    model = load("run")
    assert field(model, "value") == pytest.approx([8, 0.4], rel=0.08)
    assert model.population_["standard_deviations"] == {"A": pytest.approx(1.2, rel=0.4)}
    assert model.derive("ec(50)")["value"][0] == pytest.approx(np.log(2) / 0.4, rel=0.03)
    assert "mixed-effects" in page_of("run").text


def test_counts_are_pooled():
    rng, site, t = np.random.default_rng(0), np.repeat(np.arange(30), 4), np.tile([0, 1, 2, 3], 30)
    n = rng.poisson(np.exp(rng.normal(3, 0.4, 30)[site] - 0.3 * t))
    keys = {"group": "site", "pooling": "partial", "loss": "poisson", "group_constants": ["a"]}
    model = fit({"site": site, "t": t, "n": n}, "exp(a - k*t)", **keys)
    assert field(model, "value") == pytest.approx([3, 0.3], abs=0.15)
    assert model.population_["standard_deviations"]["a"] == pytest.approx(0.4, rel=0.3)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["pooling=partial"], "needs group="),
        (["pooling=full", "group=g"], "pooling must be"),
        (["loss=poisson", "input_errors={x: dx}"], "continuous noise"),
    ],
)
def test_an_impossible_request_gets_a_message(command, write_table, keys, cause):
    table = write_table(g=list("aaabbb"), x=range(1, 7), dx=[0.1] * 6, y=[1, 3, 4, 4, 7, 9])
    assert cause in command("fit", table, "a*x", *keys, status=2).err


@pytest.mark.parametrize("rows", [2, 10])
def test_pooling_with_limits_agrees_with_quadrature(tmp_path, rows):
    rng, g = np.random.default_rng(0), np.repeat(np.arange(30), rows)
    x = rng.uniform(2, 8, len(g))
    y = rng.normal(rng.normal(5, 1, 30)[g] - x, 0.5)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def nll(p):
        noise = stats.norm(p[0] + p[1] * x + p[2] * nodes[:, None], p[3])
        each = np.where(y > 0, noise.pdf(y), noise.cdf(0))
        return -np.log(weights @ each.reshape(60, 30, rows).prod(axis=2)).sum()

    best = optimize.minimize(nll, [5, -1, 1, 0.5], bounds=[(4, 6), (-1.5, -0.5), *[(0.2, 2)] * 2])
    keys = {"group": "g", "pooling": "partial", "group_constants": ["a"]}
    model = fit({"g": g, "x": x, "y": as_cells(y, 0)}, "a + b*x", out=tmp_path / "run", **keys)
    assert field(model, "value") == pytest.approx(best.x[:2], rel=0.005)
    answer = json.loads((tmp_path / "run/result.json").read_text())["rivals"][0]
    assert answer["noise"]["scale"] == pytest.approx(best.x[3], rel=0.03)


@pytest.mark.parametrize("loss", ["poisson", "student"])
def test_pooling_keeps_the_error_of_a_slope_within_balanced_groups(loss):
    rng, g, x = np.random.default_rng(0), np.repeat(np.arange(12), 12), np.tile(np.arange(12), 12)
    table = {"g": g, "x": x, "y": 9 * rng.poisson(np.exp(rng.normal(3, 0.3, 12)[g] + 0.02 * x))}
    keys = {"group": "g", "loss": loss, "group_constants": ["a"]}
    apart, pooled = (fit(table, "exp(a + b*x)", pooling=p, **keys) for p in ("none", "partial"))
    errors = (field(model, "standard_error")[1] for model in (apart, pooled))
    assert next(errors) == pytest.approx(next(errors), rel=0.06)


def test_pooling_that_fails_is_not_passed_over(command, write_table, monkeypatch):
    monkeypatch.setattr("udsr_cli.posterior.pooling.mixed_fit", lambda *_: None)
    x, g = np.tile(np.arange(6.0), 5), np.repeat(np.arange(5), 6)
    y = 1 + (1 + g) * x + np.random.default_rng(0).normal(0, 0.1, 30)
    table, keys = write_table(x=x, g=g, y=y), ("group=g", "pooling=partial")
    assert "mixed-effects" in command("fit", table, "a + b*x", *keys, "out=a", status=2).err
    shown = command("solve", table, "model=line", *keys, *QUICK, "out=b")
    assert "not pooled" in shown.out + shown.err


def test_the_page_counts_the_errors_of_the_inputs_in_the_residuals(command, write_table, page_of):
    rng, true = np.random.default_rng(0), np.linspace(0, 10, 40)
    x, y = rng.normal(true, 0.2), rng.normal(5 * true, 0.1)
    table = write_table(x=x, dx=np.full(40, 0.2), dy=np.full(40, 0.1), y=y)
    command("fit", table, "a + b*x", "errors=dy", "input_errors={x: dx}", "out=run")
    a, b = field(load("run"), "value")
    drawn = page_of("run").axes["Residuals"].lines[0].get_ydata()
    assert np.sort(drawn) == pytest.approx(np.sort(y - a - b * x) / np.hypot(0.1, 0.2 * b), 0.01)


def test_a_new_group_of_a_population_has_the_degrees_of_freedom_of_the_groups():
    x, g = np.tile(np.linspace(0, 5, 10), 4), np.repeat(np.arange(4), 10)
    levels = np.array([1.0, 3, 4, 8])
    table = {"x": x, "g": g, "y": levels[g] + x + np.random.default_rng(0).normal(0, 0.05, 40)}
    model = fit(table, "a + b*x", group="g", group_constants=["a"], pooling="partial")
    upper = model.predict_interval(pd.DataFrame({"x": [0.0, 0.0], "g": [9, 0]}), 0.95)[1]
    reach = stats.t.ppf(0.975, 3) * levels.std() * np.sqrt(1 + 1 / 4)
    assert upper == pytest.approx([levels.mean() + reach, 1.1], rel=0.03)


def test_pooling_leaves_out_the_outliers_of_the_robust_loss():
    rng, g, x = np.random.default_rng(0), np.repeat(np.arange(12), 10), np.tile(np.arange(10), 12)
    y = rng.normal(rng.normal(5, 1, 12)[g] + 0.5 * x, 0.1)
    y[9::20] += 30
    keys = {"group": "g", "pooling": "partial", "group_constants": ["a"], "loss": "robust"}
    model = fit({"g": g, "x": x, "y": y}, "a + b*x", **keys)
    assert field(model, "value")[1] == pytest.approx(0.5, abs=0.01)
