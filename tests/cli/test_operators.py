"""The added operators and `define`, through the commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special
from scipy.optimize import curve_fit

QUICK = "threads=1", "budget.seconds=null", "budget.evaluations=150000", "out=run"
QUICK += "catalogue=off", "tpsr=off"
DEFINE = "define={knee(a, b): soft(a - b)*b, soft(u): log(1 + exp(u))}"
X, Z = np.random.default_rng(0).uniform(0.5, 5, (2, 60))


def read():
    return json.loads(Path("run/result.json").read_text("utf-8"))


def knee(a, b):
    return np.logaddexp(0, a - b) * b


def by_numpy(expression, **inputs):
    return eval(expression, {**vars(np), "gamma": special.gamma, **inputs})


def test_a_defined_operator_is_found_named_and_written_out(command, write_table):
    table = write_table(x=X, z=Z, y=3.7 * knee(X, Z))
    shown = command("solve", table, DEFINE, "operators=[add, mul, knee]", *QUICK).out
    result = read()
    assert (result["status"], result["form"]) == ("exact", "a*knee(x, z)")
    assert result["front"][result["chosen"]]["size"] == 5
    assert "y = 3.7*knee(x, z)" in shown and "where knee(a, b) = log(1 + exp(a - b))*b" in shown

    module = {}
    exec(command("export", "run", "format=numpy").out, module)
    predicted = np.loadtxt(command("predict", "run", table).out.splitlines()[1:], delimiter=",")
    for found in (
        by_numpy(result["expression"], x=X, z=Z),
        module["formula"](X, Z),
        predicted[:, -1],
    ):
        np.testing.assert_allclose(found, 3.7 * knee(X, Z), rtol=1e-10)
    assert "knee(x, z)" in command("combine", "run").out


@pytest.mark.slow
def test_gp_breeds_with_a_defined_operator(command, write_table):
    table = write_table(x=X, z=Z, y=np.logaddexp(0, X * Z - 3 * X))
    keys = "operators=[add, sub, mul, soft]", "aif=off"
    command("solve", table, DEFINE, *keys, *QUICK)
    assert read()["status"] == "exact" and read()["form"].count("soft(") == 1


def test_fit_goes_through_a_definition_as_scipy_does(command, write_table):
    def law(_, a, k, m):
        return a * knee(k * X, m * Z)

    y = law(None, 2, 1.3, 0.8) + 0.05 * np.random.default_rng(1).normal(size=60)
    command("fit", write_table(x=X, z=Z, y=y), "a*knee(k*x, m*z)", DEFINE, "out=run")
    values, covariance = curve_fit(law, None, y, [2, 1.3, 0.8])
    found = [list(each.values())[:2] for each in read()["parameters"].values()]
    np.testing.assert_allclose(found, np.transpose([values, np.diag(covariance) ** 0.5]), rtol=1e-4)


def test_fit_places_a_jump_among_many_rows(command, write_table):
    t = np.arange(3000.0)
    command("fit", write_table(t=t, y=t / 900 + 2 * (t > 1234)), "a*t + b*step(t - c)", "out=run")
    assert 1234 <= read()["parameters"]["c"]["value"] < 1235


@pytest.mark.slow
def test_a_law_with_two_calls_of_gamma_is_found(command, write_table):
    y = 2.7 * special.gamma(X + 2) / special.gamma(X + 0.5)
    command("solve", write_table(x=X, y=y), "operators=[add, sub, mul, div, gamma]", *QUICK)
    assert read()["status"] == "exact" and read()["form"].count("gamma(") == 2
    np.testing.assert_allclose(by_numpy(read()["expression"], x=X), y, rtol=1e-9)


def test_a_column_may_be_named_like_a_new_operator(command, write_table):
    table = write_table(gamma=X, sinh=Z, y=2.6 * X * np.sinh(Z))
    command("solve", table, "guesses=[min*gamma*sinh(sinh)]", *QUICK)
    assert read()["status"] == "exact" and read()["inputs"] == ["gamma", "sinh"]
    module = {}
    exec(command("export", "run", "format=numpy").out, module)
    np.testing.assert_allclose(module["formula"](gamma=X, sinh=Z), 2.6 * X * np.sinh(Z))


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ("f(u): 1 + f(u)", "The definition of f calls itself."),
        ("f(u): g(u), g(v): 2*f(v)", "The definition of f calls itself, through g."),
        ("f(u): k*u", "uses 'k', which is not among its arguments"),
        ("exp(u): u", "'exp' is built in"),
        ("f: 2", "define cannot read 'f'"),
        ("f(u): __import__('os').getcwd()", "Cannot read the formula"),
        ("f(a, b, c): a*b + c", "the search cannot use it"),
        ("f(u): g(g(g(g(g(u))))), g(u): u + u*u - exp(u)/u + u", "nodes"),
    ],
)
def test_a_bad_definition_gets_one_message(command, write_table, definitions, message):
    keys = f"define={{{definitions}}}", "operators=[add, f]", "out=run"
    assert message in command("solve", write_table(x=X, y=Z), *keys, status=2).err
