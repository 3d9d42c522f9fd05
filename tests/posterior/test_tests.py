"""The groups' differences and the checks, against the classical tests of linear models."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from udsr_cli import fit, load


def rss(columns, y):
    design = np.column_stack(columns)
    return np.square(y - design @ np.linalg.lstsq(design, y)[0]).sum()


def test_differences_are_the_analysis_of_covariance():
    x, is_b = np.tile(np.arange(8.0), 2), np.repeat([0.0, 1], 8)
    y = 1 + 2 * is_b + x + np.random.default_rng(0).normal(0, 0.5, 16)
    table = {"lot": np.where(is_b, "b-2", "a 1"), "x": x, "y": y}
    model = fit(table, "a + b*x", group="lot", group_constants=["a"])
    one, parallel = rss([x**0, x], y), rss([x**0, is_b, x], y)
    apart = rss([x**0, is_b, x, is_b * x], y)
    tests = model.differences_
    assert tests["a"]["p"] == pytest.approx(stats.f.sf((one / parallel - 1) * 13, 1, 13), rel=1e-3)
    assert tests["b"]["p"] == pytest.approx(
        stats.f.sf((parallel / apart - 1) * 12, 1, 12), rel=1e-3
    )

    difference, ratio = tests["a"]["pairs"]
    error = np.sqrt(parallel / 13 / 4)
    assert difference["quantity"] == "a[b-2] - a[a 1]" and ratio["quantity"] == "a[b-2]/a[a 1]"
    assert difference["standard_error"] == pytest.approx(error)
    reach = difference["upper"] - difference["value"]
    assert reach == pytest.approx(stats.t.ppf(0.975, 13) * error, rel=1e-3)
    assert "a[a 1] =" in model.summary() and "typical" not in model.summary()


def test_counts_are_compared_by_their_deviance():
    table = {"site": list("aaabbb"), "t": [1, 2, 3] * 2, "n": [9, 22, 29, 16, 27, 47]}
    model = fit(table, "r*t", group="site", loss="poisson", group_constants=["r"])
    p = stats.power_divergence([60, 90], lambda_="log-likelihood").pvalue
    assert model.differences_["r"]["p"] == pytest.approx(p, rel=1e-3)


def test_lack_of_fit_is_tested_against_the_replicates():
    x = np.repeat(np.arange(6.0), 3)
    y = x + 0.05 * x**2 + np.random.default_rng(0).normal(0, 0.1, 18)
    pure = rss([x == each for each in range(6)], y)
    F = (rss([x**0, x], y) - pure) / 4 / (pure / 12)
    found = fit({"x": x, "y": y}, "a + b*x").checks_["lack_of_fit"]
    assert (found["F"], found["p"]) == pytest.approx((F, stats.f.sf(F, 4, 12)))


def test_outliers_are_named_by_their_lines(command, tmp_path):
    x = np.arange(30.0)
    y = 2 * x + np.random.default_rng(0).normal(size=30) + 9 * np.isin(x, (7, 20))
    lines = ["# A remark", "x,y", "0,NA", *(f"{a},{b}" for a, b in zip(x, y, strict=True))]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    assert "outliers on lines 11, 24" in command("fit", "data.csv", "a + b*x", "out=run").out
    assert load("run").checks_["outliers"] == [11, 24]


def test_the_checks_seldom_fail_a_right_model_and_fail_a_wrong_one():
    rng, x, alarms = np.random.default_rng(0), np.repeat(np.arange(1.0, 11), 2), []
    for _ in range(40):
        checks = fit({"x": x, "y": x + rng.normal(size=20)}, "a + b*x").checks_
        p = checks["lack_of_fit"]["p"], checks["pattern"]["p"]
        alarms.append([p[0] < 0.05, p[1] < 0.05, bool(checks["outliers"])])
    assert np.sum(alarms, axis=0).max() <= 5
    assert fit({"x": x, "y": x**2 + rng.normal(size=20)}, "a + b*x").checks_["pattern"]["p"] < 0.01


def test_the_page_has_the_tables_and_a_methods_paragraph(command, write_table, page_of):
    dose = np.tile([0, 0.1, 0.3, 1, 3, 10, 30], 4)
    drug = np.repeat(["<b>old", "new"], 14)
    y = 100 / (1 + dose / np.repeat([3, 0.5], 14)) + np.random.default_rng(0).normal(0, 2, 28)
    table = write_table(drug=drug, dose=dose, y=y)
    command("fit", table, "model=log_logistic_3", "group=drug", "out=run")
    page = page_of("run")
    assert page.cells["K"][:2] == ["varies", "p &lt; 0.0001"] and "<b>old" not in page.text
    assert "K[new]/K[<b>old]" in page.cells and "EC50" in page.text
    assert "intervals by profile likelihood" in page.text and "No outliers" in page.text


def test_groups_that_share_a_constant_are_compared_as_if_it_varied():
    x = np.tile(np.geomspace(0.1, 10, 8), 2)
    y = 5 * x / (1 + x) + np.random.default_rng(0).normal(0, 0.1, 16)
    table, ratio = (
        {"lot": np.repeat(["WT [1]", "b"], 8), "x": x, "y": y},
        "ec(50)[b]/ec(50)[WT [1]]",
    )
    shared, varied = (
        fit(table, "V*x/(K + x)", group="lot", group_constants=names).derive(ratio).iloc[0, 2:6]
        for names in ([], ["K"])
    )
    assert shared.tolist() == pytest.approx(varied.tolist(), rel=2e-3)
    assert shared["upper"] - shared["lower"] > 0.1


@pytest.mark.parametrize("pooling", ["none", "partial"])
def test_of_two_rates_that_can_swap_the_named_one_varies(pooling):
    rng, t = np.random.default_rng(0), np.tile([0.3, 0.6, 1, 2, 4, 8, 12], 6)
    fast = np.repeat(rng.lognormal(0.5, 0.4, 6), 7)
    y = 5 * (np.exp(-0.1 * t) + np.exp(-fast * t)) + rng.normal(0, 0.05, 42)
    table = {"subject": np.arange(42) // 7, "t": t, "y": y}
    for own, other in ("ab", "ba"):
        keys = {"group": "subject", "group_constants": [own], "pooling": pooling}
        model = fit(table, "A*(exp(-a*t) + exp(-b*t))", **keys)
        assert model.parameters_[other]["value"] == pytest.approx(0.1, rel=0.05)
        assert model.differences_[own]["p"] < 1e-4 < model.differences_[other]["p"]


def saturating(reach):
    """Two lots that differ in K. Only doses that reach far beyond it tell that from V."""
    x, is_b = np.tile(np.linspace(reach / 8, reach, 8), 2), np.repeat([0, 1], 8)
    y = 10 * x / (2 + 2 * is_b + x) + np.random.default_rng(0).normal(0, 0.15, 16)
    return {"lot": np.where(is_b, "b", "a"), "x": x, "y": y}


@pytest.mark.parametrize("how", ["fit", "solve"])
def test_another_constant_that_could_vary_instead_is_a_rival(command, write_table, page_of, how):
    table = saturating(1.5)
    keys = "model=michaelis_menten", "group=lot", "loss=absolute", "out=run"
    shown = command(how, write_table(**table), *keys)
    page = page_of("run")
    assert "vary fits about as well" in shown.err and "vary fits about as well" in page.text
    assert "cannot tell the answer from its rivals" in shown.out and ", with K varying" in shown.out

    x, y, lot = table["x"], table["y"], 1 * (table["lot"] == "b")
    misses = {
        "K": lambda p: y - p[2] * x / (p[lot] + x),
        "V": lambda p: y - p[lot] * x / (p[2] + x),
    }
    rivals = json.loads(Path("run/result.json").read_text())["rivals"]
    assert sorted(each["varying"][0][0] for each in rivals) == ["K", "V"]
    listed = 1 - (load("run").unlisted_ or 0)
    assert sum(each["probability"] for each in rivals) == pytest.approx(listed)
    for rival in rivals:
        (name,) = rival["varying"]
        own = [group["parameters"][name]["value"] for group in rival["groups"].values()]
        assert own == pytest.approx(optimize.least_squares(misses[name[0]], [3, 3, 3]).x[:2], 1e-3)


@pytest.mark.parametrize(("reach", "keys"), [(20, {}), (1.5, {"group_constants": ["V"]})])
def test_a_clear_or_a_given_choice_of_what_varies_has_no_rival(reach, keys):
    assert len(fit(saturating(reach), "V*x/(K + x)", group="lot", **keys).rivals_) == 1


def test_limits_are_not_counted_as_parameters_in_the_lack_of_fit():
    x = np.repeat(np.arange(1.0, 11), 3)
    y = x + np.random.default_rng(0).normal(0, 0.5, 30)
    table = {"x": x, "y": np.where(y < 2.5, "<2.5", y.astype(str))}
    lack = fit(table, "a + b*x").checks_["lack_of_fit"]
    assert (lack["df"], lack["df_replicates"]) == (10 - 2, 30 - 10) and lack["p"] > 0.05


def test_sorted_replicates_are_no_pattern():
    y = np.sort(np.random.default_rng(0).normal(np.arange(8.0)[:, None], 0.5, (8, 12)))
    model = fit({"x": np.repeat(np.arange(8.0), 12), "y": y.ravel()}, "a + b*x")
    assert model.checks_["pattern"]["p"] > 0.05


def test_a_label_with_a_prime_is_its_own_group():
    x, lot = np.tile(np.arange(8.0), 2), np.repeat(["A", "A'"], 8)
    y = x + 2 * (lot == "A'") + np.random.default_rng(0).normal(0, 0.1, 16)
    model = fit({"lot": lot, "x": x, "y": y}, "a + b*x", group="lot", group_constants=["a"])
    values = model.derive("a[A'] - a[A]", """a["A'"] - a['A']""")["value"]
    assert list(values) == pytest.approx([y[8:].mean() - y[:8].mean()] * 2)


def test_the_methods_and_the_notebook_say_from_when_days_count(command, write_table, page_of):
    days = np.arange(20)
    y = 1 + 2 * days + 0.1 * (-1) ** days
    table = write_table(day=(np.datetime64("2024-10-01") + days).astype(str), y=y)
    command("fit", table, "a + b*day", "out=run")
    methods = page_of("run").text.partition('class="methods"')[2]
    for text in (methods, load("run")._repr_html_()):
        assert "day is in days from 2024-10-01" in text
