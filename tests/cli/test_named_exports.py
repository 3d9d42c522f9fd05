"""`udsr export named=true`: each format is run, and compared with what the run predicts."""

import csv
import ctypes
import io
import json
import re

import numpy as np
import pytest
import sympy
from scipy.optimize import curve_fit

T = np.linspace(0.2, 4, 25)


@pytest.fixture
def named(command):
    return lambda run, format, *keys: (
        command("export", run, f"format={format}", "named=true", *keys).out
    )


def test_names_that_each_language_uses_itself(
    command, named, write_table, python_module, c_library
):
    def law(t, X, double, gamma):
        return X * np.exp(-double * t) + np.exp(gamma) * 1e-5 * np.log1p(np.exp(t))

    y = law(T, 3e-4, 0.8, 0.5) + np.random.default_rng(0).normal(0, 2e-6, len(T))
    values, covariance = curve_fit(law, T, y, [3e-4, 1, 0], xtol=1e-14, ftol=1e-14)
    data = write_table(**{"=t": T, "y & 5%": y})
    form = "X*exp(-double*t) + exp(gamma)*soft(t)/100000"
    command("fit", data, form, "define={soft(u): log(1+exp(u))}", "out=run")
    expected = pytest.approx(law(T, *values), 1e-4)

    for library in ("numpy", "torch"):
        assert np.asarray(python_module(named("run", library))["predict"](T[:, None])) == expected
    changed = python_module(named("run", "numpy"))["formula"](T, X=1.0, gamma=2.0)
    assert changed == pytest.approx(law(T, 1.0, values[1], 2.0), 1e-4)
    predict = c_library(named("run", "c")).predict
    predict.restype = ctypes.c_double
    assert [predict((ctypes.c_double * 1)(t)) for t in T] == expected
    symbolic, constants = sympy.sympify(named("run", "sympy"))
    assert set(map(str, symbolic.free_symbols)) == {"X", "double", "gamma", "t"}
    assert sympy.lambdify("t", symbolic.subs(constants))(T) == expected

    header, *rows = csv.reader(io.StringIO(named("run", "spreadsheet")))
    assert header[:2] == ['="=t"', "y & 5%"] and [r[3] for r in rows] == ["X", "double", "gamma"]
    assert [float(r[5]) for r in rows] == pytest.approx(np.diag(covariance) ** 0.5, 1e-2)
    cell = re.sub(r"\$E\$(\d)", lambda m: rows[int(m[1]) - 2][4], rows[0][1][1:])
    assert eval(cell, {"EXP": np.exp, "LN": np.log, "A2": T}) == expected

    latex, (value, error) = named("run", "latex"), (values[0] * 1e4, covariance[0, 0] ** 0.5 * 1e4)
    assert r"\text{y \& 5\%} = X e^{-\mathrm{double}\, t}" in latex and 0.01 < error < 0.1
    assert rf"$X$ & $({value:.3f} \pm {error:.3f}) \times 10^{{-4}}$ \\" in latex


@pytest.mark.parametrize(
    ("run", "key"),
    [("run_v1", "rival=1"), ("fit_v1", "rival=1"), ("rivals_v1", "rival=2"), ("run_v1", "size=10")],
)
def test_names_change_no_value_of_a_stored_run(command, named, stored, python_module, run, key):
    X = np.load(stored(run) / "rows.npz")["X"]
    plain = python_module(command("export", run, "format=numpy", key).out)
    module = python_module(named(run, "numpy", key))
    assert module["formula"].__kwdefaults__
    np.testing.assert_allclose(module["predict"](X), plain["predict"](X), rtol=1e-13)


def test_groups(named, stored, python_module, c_library):
    groups = json.loads((stored("groups_v1") / "result.json").read_text())["rivals"][1]["groups"]
    labels = list(groups)
    expected = [eval(own["expression"], {"t": 2.0}) for own in groups.values()]
    module = python_module(named("groups_v1", "numpy", "rival=2"))
    assert (module["CONSTANTS"], list(module["formula"].__kwdefaults__)) == (["B"], ["c"])
    assert module["predict"]([[2.0]] * 3, labels) == pytest.approx(expected)
    predict = c_library(named("groups_v1", "c", "rival=2")).predict_group
    predict.restype = ctypes.c_double
    assert [predict((ctypes.c_double * 1)(2), k.encode()) for k in labels] == pytest.approx(
        expected
    )
    form, values = sympy.sympify(named("groups_v1", "sympy", "rival=2", "group=north"))
    assert float(form.subs(values).subs("t", 2)) == pytest.approx(expected[0])
    latex = named("groups_v1", "latex")
    assert r"\text{count/hours} = " in latex and r"\text{=A1} & $19.68 \pm 0.43$" in latex


def test_a_rate_keeps_its_stop_at_zero(command, named, write_table, python_module):
    counts = np.random.default_rng(0).poisson(200 - 45 * T)
    command("fit", write_table(t=T, n=counts), "a - b*t", "loss=poisson", "out=run")
    formula = python_module(named("run", "numpy"))["formula"]
    assert formula(np.array([1.0, 9.0]), a=5.0, b=2.0).tolist() == [3, 0]


def test_a_system(command, named, stored, python_module, c_library):
    rate = json.loads((stored("series-1") / "result.json").read_text())["parameters"]["a"]["value"]
    module = python_module(named("series-1", "numpy"))
    assert (module["rhs"](0, [2.0])[0], module["formulas"](2.0, a=3.0)) == (-2 * rate, [-6])
    state, rates = (ctypes.c_double * 1)(2), (ctypes.c_double * 1)()
    c_library(named("series-1", "c")).rhs(ctypes.c_double(0), state, None, rates)
    assert rates[0] == -2 * rate
    assert r"\dot{x} &= -a x" in named("series-1", "latex")
    assert "cannot integrate" in command("export", "series-1", "format=spreadsheet", status=2).err
