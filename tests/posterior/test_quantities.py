"""Derived quantities, against their closed forms."""

import csv
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

from udsr_cli import fit, load
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.errors import UsageError
from udsr_cli.posterior.inference import Inferred, averaged
from udsr_cli.posterior.quantities import QuantityReader

X = np.linspace(0, 10, 40)
NOISE = np.random.default_rng(0).normal(0, 0.03, 40)
NUMBERS = ["value", "standard_error", "lower", "upper"]


@pytest.mark.parametrize(
    ("formula", "y", "closed"),
    [
        (
            "c + A*exp(-k*x)",
            1 + 3 * np.exp(-0.5 * X),
            {
                "ec(50)": "log(2)/k",
                "x_at(2)": "log(A/(2 - c))/k",
                "slope(0)": "-A*k",
                "slope(1/k)": "-A*k/exp(1)",
                "value(inf)": "c",
                "area(1, 30)": "29*c + A*(exp(-k) - exp(-30*k))/k",
            },
        ),
        (
            "A*exp(-(x - m)^2/(2*s^2)) + a + b*x",
            4 * np.exp(-((X - 4) ** 2) / 2) + 1 + 0.2 * X,
            {"fwhm": "sqrt(8*log(2))*abs(s)"},
        ),
        ("a - A/(1 + ((x - m)/g)^2)", 3 - 2 / (1 + (X - 5) ** 2), {"fwhm": "2*abs(g)"}),
        (
            "A*x*exp(-k*x)",
            3 * X * np.exp(-0.6 * X),
            {"peak": "A/k/exp(1)", "peak_at": "1/k", "area(0, inf)": "A/k^2"},
        ),
        (
            "E*x^h/(K^h + x^h)",
            3 * X**2 / (9 + X**2),
            {"ec(90)": "K*9^(1/h)", "ec(1)": "K/99^(1/h)"},
        ),
        (  # which cancels to 0 far beyond the data
            "A*(x + P + K - sqrt((x + P + K)^2 - 4*P*x))/(2*P)",
            5 * (X + 3.7 - np.sqrt((X + 3.7) ** 2 - 12 * X)) / 6,
            {"value(inf)": "A", "ec(50)": "K + P/2", "x_at(0.95*A)": "19*K + 0.95*P"},
        ),
    ],
)
def test_a_feature_is_its_closed_form(formula, y, closed):
    model = fit({"x": X, "y": y + NOISE}, formula)
    features, formulas = (model.derive(*each)[NUMBERS] for each in (closed, closed.values()))
    gaps = (features - formulas).abs().max(axis=1) / formulas["standard_error"]
    assert (gaps.to_numpy() < 0.02).all() and features.notna().all(axis=None)


def test_a_curve_that_lacks_a_feature_says_why(command, write_table):
    command("fit", write_table(x=X, y=1 + X + NOISE), "a + b*x", "out=run")
    shown = command("derive", "run", "peak", "ec(50)", "area(0, inf)", "x_at(30)", "-a")
    values = [row["value"] for row in csv.DictReader(shown.out.splitlines())]
    assert values[:3] == ["", "", ""] and float(values[3]) == pytest.approx(29, rel=0.01)
    assert all(words in shown.err for words in ("no peak", "no limit", "no finite area"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ec50"], "'ec50' is no parameter"),
        (["ec()"], "ec takes 1 argument"),
        (["a[new]"], "no groups"),
        (["__import__('os').getcwd()"], "Cannot derive"),
        (["a +"], "Cannot derive"),
        (["peak"], "along="),
        (["peak", "along=x"], "needs a value of 'z'"),
        (["a", "level=95"], "probability"),
        ([], "Name a quantity"),
    ],
)
def test_a_mistake_gets_a_message(command, write_table, words, cause):
    command("fit", write_table(x=X, z=np.cos(X), y=X * np.cos(X) + NOISE), "a*x*z", "out=run")
    assert cause in command("derive", "run", *words, status=2).err


def test_the_other_inputs_are_held():
    model = fit({"x": X, "z": np.cos(X), "y": 2 * X * np.cos(X) + NOISE}, "a*x*z")
    found = model.derive("slope(1)", "3*a", at={"z": 3})
    assert found[NUMBERS].iloc[0].tolist() == pytest.approx(found[NUMBERS].iloc[1].tolist())


def test_features_are_averaged_over_the_rivals_that_have_them(command, write_table):
    x = np.linspace(0, 3, 12)
    table = write_table(x=x, y=5 * x / (4 + x) + 4 * NOISE[:12])
    models = "model=[hyperbola, exponential_rise, power_law]"
    command("solve", table, models, "derive=[ec(50), nothing]", "out=run")
    model = load("run")
    each = [model.derive("ec(50)", rival=k).iloc[0] for k in (1, 2, 3)]
    shares = model.rivals_["probability"].to_numpy() / (1 - model.unlisted_)
    has = np.isfinite([row["value"] for row in each])
    whole = model.derive("ec(50)").iloc[0]
    assert has.sum() == 2 and whole["lacking"] == pytest.approx(shares[~has].sum())
    values = [row["value"] for row in each if np.isfinite(row["value"])]
    assert min(values) <= whole["value"] <= max(values)
    result = json.loads(Path("run/result.json").read_text())
    assert result["derived"][-1]["value"] == pytest.approx(whole["value"])
    assert "'nothing' is no parameter" in result["notes"][-1]


def test_the_interval_of_a_mixture_holds_its_share():
    from scipy.stats import norm

    z, centres, errors = norm.ppf(0.975), np.array([0.0, 3]), np.array([1, 0.5])
    own = [Inferred(m, s, m - z * s, m + z * s) for m, s in zip(centres, errors, strict=True)]
    whole = averaged(own, np.array([0.7, 0.3]), 0.95)
    shares = [norm.cdf(end, centres, errors) @ [0.7, 0.3] for end in whole[2:]]
    assert shares == pytest.approx([0.025, 0.975], abs=1e-3) and whole.value == pytest.approx(0.9)
    unbounded = own[1]._replace(upper=math.inf)
    assert averaged([own[0], unbounded], np.array([0.7, 0.3]), 0.95).upper == math.inf
    assert averaged([own[0], unbounded], np.array([0.99, 0.01]), 0.95).upper < 3


def test_a_pickle_derives_to_first_order():
    model = fit({"x": X, "y": 3 * np.exp(-0.5 * X) + NOISE}, "exponential")
    row = pickle.loads(pickle.dumps(model)).derive("half-life").iloc[0]
    assert row["upper"] - row["value"] == pytest.approx(row["value"] - row["lower"])
    assert row["lower"] == pytest.approx(model.derive("log(2)/k")["lower"][0], rel=1e-3)


def test_each_part_of_a_composite_has_its_usual_quantities():
    y = 4 * np.exp(-((X - 3) ** 2) / 0.5) + 2 * np.exp(-((X - 7) ** 2) / 2) + 1
    found = fit({"x": X, "y": y + NOISE}, "2*gaussian + constant").derive().set_index("quantity")
    widths = found["value"][["FWHM of Gaussian peak 1", "FWHM of Gaussian peak 2"]]
    assert widths.tolist() == pytest.approx([2.355 * 0.5, 2.355], rel=0.03)


def test_every_quantity_of_the_catalogue_can_be_read():
    entries = [entry for entry in read_catalogue("on").entries.values() if entry.derive]
    for entry in entries:
        for text in entry.derive.values():
            assert QuantityReader(entry.model.names, ()).read(text).terms
    assert len(entries) > 80


def test_fit_refuses_an_unknown_key_or_model():
    with pytest.raises(UsageError, match="Did you mean 'target'"):
        fit({"x": X, "y": X}, "a*x", traget="y")
    with pytest.raises(UsageError, match="Did you mean 'gaussian'"):
        fit({"x": X, "y": X}, "gausian")


def test_a_curve_that_cancels_near_zero_still_starts_at_its_limit():
    x = X + 0.2
    model = fit({"x": x, "y": 1 - 5 * np.expm1(-0.8 * x) / x + NOISE}, "c + A*(1 - exp(-k*x))/x")
    feature, closed = model.derive("ec(50)", "1.593624/k")["value"]
    assert feature == pytest.approx(closed, rel=1e-4)


def test_an_area_goes_below_zero_if_it_is_asked_to():
    model = fit({"x": X, "y": 3 * np.exp(-((X - 0.8) ** 2)) + NOISE}, "A*exp(-k*(x - m)^2)")
    asked = "value(-inf)", "A*sqrt(pi/k)", "area(-inf, inf)", "area(-20, 20)"
    limit, closed, *areas = model.derive(*asked)["value"]
    assert abs(limit) < 1e-6 and areas == pytest.approx([closed] * 2, rel=1e-4)


def test_an_area_from_a_pole_at_zero_is_not_finite():
    model = fit({"x": X + 1, "y": 3 / (X + 1) ** 1.2 + NOISE}, "A/x^n")
    assert model.derive("area(0, 10)")["value"].isna().all()


DAYS = np.datetime64("2024-10-01") + np.arange(40)


def test_a_date_in_a_quantity_is_never_arithmetic():
    table = {"day": DAYS.astype(str), "y": 10 * np.exp(-0.1 * np.arange(40)) + NOISE}
    model = fit(table, "A*exp(-k*day)", derive=["value(2024-10-05)"])
    spellings = "14", "2024-10-15", "2024/10/15", "15/10/2024", "15.10.2024"
    assert model.derive(*(f"value({each})" for each in spellings))["value"].nunique() == 1
    with pytest.raises(UsageError, match="times as numbers"):
        fit(table, "y' = -k*y", time="day", derive=["value(2024-10-15)"])


def test_another_input_may_be_held_at_a_date():
    x = np.cos(np.arange(40))
    table = {"day": DAYS.astype(str), "x": x, "y": 2 * x + 0.1 * np.arange(40) + NOISE}
    model = fit(table, "a*x + b*day", start={"a": np.float64(2)})
    held = (model.derive("value(0)", at={"day": day})["value"][0] for day in ("2024-10-15", 14))
    assert list(held) == pytest.approx([1.4, 1.4], abs=0.1)


def test_the_key_derive_takes_the_peak_of_a_state(command, write_table):
    table = write_table(t=X, u=np.sin(X / 3) + NOISE, v=np.cos(X / 3) + NOISE[::-1])
    keys = "time=t", "derive=['peak_at[u]']", "budget.evaluations=1", "threads=1"
    command("solve", table, *keys, "out=run")
    (row,) = json.loads(Path("run/result.json").read_text())["derived"]
    assert row["quantity"] == "peak_at[u]"


def test_a_population_is_averaged_with_a_rival_in_which_nothing_varies(command, write_table):
    x, tops = np.tile([0.3, 0.6, 1, 2, 4, 6], 4), np.repeat([9.7, 9.9, 10.1, 10.3], 6)
    y = tops * x / (2 + x) + np.random.default_rng(1).normal(0, 0.14, 24)
    table = write_table(g=np.repeat(list("abcd"), 6), x=x, y=y)
    keys = "group=g", "pooling=partial", "model=[michaelis_menten, log_logistic_4]", "threads=1"
    command("solve", table, *keys, "derive=['value(3)']", "out=run")
    result = json.loads(Path("run/result.json").read_text())
    assert [rival["varying"] for rival in result["rivals"]] == [["Vmax"], []]
    stored = next(row for row in result["derived"] if row["quantity"] == "value(3)")
    assert load("run").derive("value(3)")["lower"][0] == pytest.approx(stored["lower"], rel=1e-5)


@pytest.mark.parametrize("power", [1, 2])
def test_an_area_across_a_pole_is_not_finite(power):
    x = X[np.abs(X - 5) > 1]
    table = {"x": x, "y": 2 / (x - 5) ** power + NOISE[: len(x)]}
    model = fit(table, f"a/(x - c)^{power}", start={"a": 2, "c": 5})
    assert model.derive("area(0, 10)", "area(0, 4)")["value"].isna().tolist() == [True, False]


def test_an_area_follows_a_wave_beyond_the_data():
    model = fit({"x": X, "y": np.sin(3 * X) + NOISE}, "a*sin(w*x)", start={"a": 1, "w": 3})
    found = pickle.loads(pickle.dumps(model)).derive("area(0, 100)", "a*(1 - cos(100*w))/w")
    assert found[NUMBERS].iloc[0].tolist() == pytest.approx(found[NUMBERS].iloc[1].tolist(), 1e-3)


def test_the_highest_of_two_narrow_peaks_is_found():
    x = np.linspace(10, 80, 3501)
    y = 100 * np.exp(-((x - 28.3) ** 2) / 0.002) + 70 * np.exp(-((x - 55.63) ** 2) / 0.002)
    table = {"x": x, "y": y + np.random.default_rng(0).normal(0, 0.5, len(x))}
    start = {"A": 100, "B": 70, "m": 28.3, "n": 55.63, "v": 0.002}
    model = fit(table, "A*exp(-(x - m)^2/v) + B*exp(-(x - n)^2/v)", start=start)
    derive = pickle.loads(pickle.dumps(model)).derive
    found = derive("peak", "peak_at", "fwhm", "area(10, 80)")["value"]
    closed = derive("A", "m", "2*sqrt(v*log(2))", "(A + B)*sqrt(pi*v)")["value"]
    assert found.tolist() == pytest.approx(closed.tolist(), rel=1e-4)
