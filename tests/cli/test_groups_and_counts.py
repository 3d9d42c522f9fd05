"""What is done with a run that has groups or counts: predict, export and report."""

import csv
import ctypes
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.metrics import log_loss, mean_poisson_deviance

from udsr_cli import load

AWKWARD = ['a"b\\', "*/ ??/ '''", "<b>$x_1$ & 5%", "Zürich", "_c", "01", "2024-01-05", "TRUE"]
T = np.linspace(0.3, 3, 8)


def predictions(output):
    return np.array([float(row["prediction"]) for row in csv.DictReader(io.StringIO(output.out))])


@pytest.fixture
def c_function(c_library):
    def load(text):
        assert text.isascii()
        function = c_library(text).predict_group
        function.restype = ctypes.c_double
        return lambda x, label: function((ctypes.c_double * len(x))(*x), label and label.encode())

    return load


@pytest.fixture
def run(stored):
    """A grouped Poisson template, with an operator, a shape and a guess. Rates: A*exp(-0.7*t)."""
    return stored("groups_v1")


@pytest.mark.parametrize("rival", [1, 2])
def test_a_stored_run_predicts_and_exports(
    command, run, write_table, rival, python_module, c_function
):
    sites, t = ["=A1", "1.0", "north", "south", ""], np.linspace(0.5, 3, 5)
    found = json.loads((run / "result.json").read_text())["rivals"][rival - 1]
    texts = [found["groups"].get(site, found)["expression"] for site in ["=A1", "01", *sites[2:]]]
    expected = [float(sympy.sympify(text).subs("t", at)) for text, at in zip(texts, t, strict=True)]
    key = f"rival={rival}"

    output = command("predict", run, write_table(t=t, site=sites), key)
    np.testing.assert_allclose(predictions(output), expected)
    (warning,) = re.findall("Warning.*", output.err)
    assert "2 of 5 rows" in warning and "missing or new ('south')" in warning
    assert "'count/hours'" in output.err

    frame = pd.DataFrame({"site": sites, "t": t})
    module = python_module(command("export", run, "format=numpy", key).out)
    np.testing.assert_allclose(module["predict"](frame), expected)
    in_c = c_function(command("export", run, "format=c", key).out)
    assert [in_c([t[0]], "=A1"), in_c([t[4]], None)] == pytest.approx(expected[::4])
    for keys, row in ((["group=north"], 2), ([], 3)):
        formula = sympy.sympify(command("export", run, key, *keys).out)
        assert float(formula.subs("t", t[row])) == pytest.approx(expected[row])


def test_a_stored_run_by_size_without_labels_and_in_python(
    command, run, write_table, python_module
):
    rows = np.load(run / "rows.npz")
    north = rows["groups"] == 0
    mean = np.average(rows["y"][north], weights=rows["weights"][north] ** 2)
    data = write_table(site=["north"], t=[1.0])
    assert predictions(command("predict", run, data, "size=5")) == pytest.approx([mean], 1e-4)
    module = python_module(command("export", run, "format=numpy", "size=5").out)
    assert module["predict"]([[1.0]], "north") == pytest.approx([mean], 1e-4)

    output = command("predict", run, write_table(t=[1.0]))
    assert predictions(output) == pytest.approx([9 * np.exp(-0.7)], 0.05)
    assert output.err.count("Warning") == 1 and "no column 'site'" in output.err
    assert "It has 'north', '01', '=A1'" in command("export", run, "group=x", status=2).err
    rates = load(run).predict(pd.DataFrame({"t": 1.0, "site": ["north", "=A1"]}))
    assert rates == pytest.approx(np.array([4, 20]) * np.exp(-0.7), 0.05)


def test_the_page_of_a_stored_run(run, page_of):
    page, cells, _ = page_of(run)
    rows = np.load(run / "rows.npz")
    y, hours = rows["y"], rows["weights"] ** 2
    design = np.column_stack([rows["X"], np.eye(3)[rows["groups"]][:, 1:]])
    rate = PoissonRegressor(alpha=0, solver="newton-cholesky").fit(design, y, hours).predict(design)
    deviance = mean_poisson_deviance(y, rate, sample_weight=hours) * hours.sum()
    # The answer is log-linear, so it is that regression.
    for name in ("This formula", "Poisson regression with group intercepts"):
        assert float(cells[name][0]) == pytest.approx(deviance, 1e-3)
    assert sum(float(cells[s][-1]) for s in ("north", "01", "=A1")) == pytest.approx(deviance, 1e-3)
    assert cells["north"][0] == "16" and re.fullmatch(r"4\.\d+ ± 0\.\d+", cells["north"][1])
    assert "f(t) = " in page and "fade(u) = exp(-u)" in page and "Before you trust" not in page


def test_labels_stay_text_in_every_face(command, write_table, python_module, c_function, page_of):
    def law(group, t):
        return (2.1 + group) * t + np.exp(-(2.1 + group) * t / 9)

    group, t = np.repeat(np.arange(8), 8), np.tile(T, 8)
    data = write_table(**{"the site": np.array(AWKWARD)[group], "c1": t, "y": law(group, t)})
    command("fit", data, "X*c1 + exp(-X*c1/9)", "group=the site", "out=run")
    # As other programs spell the last three, and then two that are no group's.
    labels = [*AWKWARD, 1.0, pd.Timestamp("2024-01-05"), True, "1e0", None]
    expected, X = law(np.array([*range(8), 5, 6, 7, 3.5, 3.5]), 2.0), np.full((13, 1), 2.0)

    data = write_table(**{"c1": X[:, 0], "the site": labels})
    np.testing.assert_allclose(predictions(command("predict", "run", data)), expected)
    for library in ("numpy", "torch"):
        module = python_module(command("export", "run", f"format={library}").out)
        assert module["CONSTANTS"] == ["X"]
        np.testing.assert_allclose(module["predict"](X, labels), expected)
    in_c = c_function(command("export", "run", "format=c").out)
    np.testing.assert_allclose([in_c([2.0], label) for label in AWKWARD], expected[:8])
    latex = command("export", "run", "format=latex").out
    assert r"\text{\textless{}b\textgreater{}\$x\_1\$ \& 5\%} & 4." in latex
    assert r'\text{a"b\textbackslash{}} & 2.' in latex
    page, cells, _ = page_of("run")
    assert set(AWKWARD) <= set(cells) and "<b>" not in page


def test_groups_that_share_everything_export_the_same_functions(
    command, write_table, python_module, c_function
):
    data = write_table(g=list("ab") * 8, t=np.repeat(T, 2), y=1.7 * np.repeat(T, 2))
    command("fit", data, "k*t", "group=g", "out=run")
    module = python_module(command("export", "run", "format=numpy").out)
    in_c = c_function(command("export", "run", "format=c").out)
    assert [*module["predict"]([[2.0]], ["a"]), in_c([2.0], "a")] == pytest.approx([3.4, 3.4])
    assert "Warning" not in command("predict", "run", write_table(t=[2.0])).err


def test_the_page_of_many_groups(command, write_table, page_of):
    rng, group, t = np.random.default_rng(0), np.repeat(np.arange(30), 8), np.tile(T, 30)
    y = rng.uniform(2, 9, 30)[group] * np.exp(-0.6 * t) + rng.normal(0, 0.05, 240)
    command("fit", write_table(g=group, t=t, y=y), "A*exp(-k*t)", "group=g", "out=run")
    page, cells, _ = page_of("run")
    design = np.column_stack([t, np.eye(30)[group]])
    linear = LinearRegression().fit(design, y).score(design, y)
    assert float(cells["Linear regression with group intercepts"][0]) == pytest.approx(linear, 1e-3)
    assert float(cells["This formula"][1]) == pytest.approx(0.05, 0.2)
    assert "These 24 of 30" in page and "Before you trust" not in page


def test_an_outcome_in_words(command, write_table, page_of):
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 9, 300)
    died = rng.random(300) < 1 / (1 + np.exp(3 - 0.7 * dose))
    words = np.where(died, rng.choice(["dead", "Dead"], 300), "alive").tolist()
    data = write_table(dose=[*dose, 1.0], fate=[*words, "?"])
    keys = "1/(1 + exp(-a - b*dose))", "loss=binomial", "out=run"
    output = command("fit", data, *keys, "target=fate")
    assert "'dead' is 1 and 'alive' is 0" in output.err
    oracle = LogisticRegression(C=np.inf, tol=1e-9).fit(dose[:, None], died)
    chance = oracle.predict_proba(dose[:, None])[:, 1]
    np.testing.assert_allclose(predictions(command("predict", "run", data))[:-1], chance, atol=1e-4)
    page, cells, _ = page_of("run")
    deviance = 2 * log_loss(died, chance, normalize=False)
    assert float(cells["Logistic regression"][0]) == pytest.approx(deviance, 1e-4)
    assert "mean of a bin" in page and f"deviance {deviance:.6g} for 298" in output.out

    assert "add target=fate" in command("solve", data, "loss=binomial", status=2).err
    assert "use loss=binomial" in command("solve", data, "target=fate", status=2).err
    data = write_table(dose=[1, 2, 3], fate=["dead", "ill", "well"])
    assert "'fate' has 3" in command("fit", data, *keys, "target=fate", status=2).err


def test_separated_outcomes_are_solved_by_a_curve_that_may_step_anywhere_between(
    command, write_table
):
    table = write_table(x=range(1, 13), y=[0] * 6 + [1] * 6)
    budget = "threads=1", "budget.seconds=null", "budget.evaluations=3000"
    command("solve", table, "loss=binomial", *budget, "out=run")
    new = write_table("new.csv", x=[3, 6.5, 10])
    shown = command("predict", "run", new, "interval=0.95", "band=curve")
    found = pd.read_csv(io.StringIO(shown.out))
    assert found.prediction.tolist() == pytest.approx([0, 0.5, 1], abs=0.1)
    assert found.lower[1] < 0.05 and found.upper[1] > 0.95
