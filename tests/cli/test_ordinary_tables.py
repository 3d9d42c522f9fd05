"""A scientist's whole job through the real command: a table in, a usable formula out."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
import sympy

RNG = np.random.default_rng(0)
A, B = RNG.uniform(1, 4, (2, 120))
NOISE = RNG.normal(size=120)


@pytest.fixture
def solve(command, tmp_path):
    def solve(data, *keys, evaluations=20_000, out="run"):
        budget = "budget.seconds=null", f"budget.evaluations={evaluations}", "threads=1"
        shown = command("solve", data, *keys, *budget, f"out={out}")
        return json.loads((tmp_path / out / "result.json").read_text("utf-8")), shown

    return solve


def predict(command, run, data, *keys):
    text = command("predict", run, data, *keys).out
    return np.array([float(row["prediction"]) for row in csv.DictReader(io.StringIO(text))])


def exported(command, run, X, *keys):
    module = {}
    exec(command("export", run, "format=numpy", *keys).out, module)
    return module["predict"](X)


def values_of(text, **columns):
    return eval(text, {**vars(np), **columns})


def test_awkward_names_work_and_stay_text(solve, command, write_table, page_of):
    names = ["E", "I", "S", "gamma", "lambda", "wind speed (m/s)", "θ", "<b>", "[red]", "=1+1"]
    X = np.random.default_rng(1).uniform(1, 2, (200, 10))
    target, y = "[bold]<i>y</i> $x^$", X.prod(axis=1)
    data = write_table(**dict(zip(names, X.T, strict=True)), **{target: y})
    result, shown = solve(data)
    assert list(result["variables"].values()) == names
    assert list(result["variables"])[:4] == names[:4]
    assert sorted(result["expression"].split("*")) == sorted(result["variables"])
    assert all(name in shown.out for name in [*names, target])

    header = next(csv.reader(io.StringIO(command("predict", "run", data).out)))
    assert header == [*names[:-1], "'=1+1", target, "prediction"]
    np.testing.assert_allclose(predict(command, "run", data), y)
    np.testing.assert_allclose(exported(command, "run", X), y)
    product = sympy.Mul(*map(sympy.Symbol, result["variables"]))
    assert sympy.sympify(command("export", "run").out) == product

    page = page_of("run").text
    assert "&lt;b&gt;" in page and "&lt;i&gt;y&lt;/i&gt;" in page
    assert "<b>" not in page and "<i>" not in page


def test_an_awkward_path(write_table, tmp_path, command):
    data = write_table("my data, v=2 [final]/a b,c=d (1) {x}.csv", a=A, y=2 * A)
    out = "runs, a=b/[x] (1)"
    command("solve", data.relative_to(tmp_path), f"out={out}")
    assert command("export", out).out == "2*a\n"


def test_gravity_is_recovered_with_its_constant(solve, write_table):
    m, r = 1e24 * A, 1e7 * B
    result, _ = solve(write_table(m=m, r=r, y=6.674e-11 * m / r**2))
    constant, rest = sympy.sympify(result["expression"]).as_coeff_Mul()
    assert (result["status"], str(rest)) == ("exact", "m/r**2")
    assert float(constant) == pytest.approx(6.674e-11, rel=1e-12, abs=0)


def test_a_cubic_far_from_zero_survives_export_and_display(solve, command, write_table):
    x = np.arange(1990.0, 2021)
    y = (x - 2005.37) ** 3
    data = write_table(x=x, y=y)
    result, shown = solve(data)
    in_run = predict(command, "run", data)
    assert result["status"] == "exact"
    np.testing.assert_allclose(in_run, y, rtol=0, atol=1e-6)
    np.testing.assert_allclose(exported(command, "run", x[:, None]), in_run, rtol=0, atol=1e-9)
    from_sympy = values_of(command("export", "run").out, x=x)
    np.testing.assert_allclose(from_sympy, in_run, rtol=0, atol=1e-9)
    (answer,) = (line[4:] for line in shown.out.splitlines() if line.startswith("y = "))
    np.testing.assert_allclose(values_of(answer, x=x), y, rtol=0, atol=0.01)


@pytest.mark.parametrize("value", [0, 7.31])
def test_a_constant_target(solve, command, write_table, value):
    result, _ = solve(write_table(a=A, y=np.full(120, value)))
    assert (result["status"], result["expression"]) == ("exact", str(value))
    assert predict(command, "run", "data.csv").tolist() == [value] * 120


def test_constant_and_duplicated_columns_do_no_harm(solve, write_table):
    result, _ = solve(write_table(zero=0 * A, five=0 * A + 5, a=A, copy=A, b=B, y=3 * A / B**2))
    assert result["expression"].replace("copy", "a") == "3*a/b**2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,y\n1,2\n", "1 usable row"), ("a,a,y\n1,2,3\n2,3,4\n3,4,6\n", "2 columns are named 'a'")],
)
def test_hopeless_tables_get_one_message(command, tmp_path, text, cause):
    (tmp_path / "data.csv").write_text(text)
    (message,) = command("solve", "data.csv", status=2).err.splitlines()
    assert cause in message


@pytest.mark.parametrize(
    ("axes", "periods", "factor"),
    [
        ([0.39, 0.72, 1, 1.52, 5.2, 9.58], [0.24, 0.62, 1, 1.88, 11.86, 29.46], 1),
        (
            [0.387098, 0.723332, 1, 1.523679, 5.2044, 9.5826],
            [0.240846, 0.615198, 1.000017, 1.88085, 11.862, 29.4571],
            1,
        ),
        ([57.9, 108.2, 149.6, 228, 778.5, 1432], [88, 224.7, 365.2, 687, 4331, 10747], 0.1996),
    ],
    ids=["two decimals", "six digits", "gigametres and days"],
)
@pytest.mark.slow
def test_six_planets_give_keplers_law(solve, write_table, axes, periods, factor):
    planets = ["Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn"]
    result, _ = solve(write_table(planet=planets, a=axes, period=periods), evaluations=10_000)
    constant, rest = sympy.sympify(result["expression"]).as_coeff_Mul()
    assert (str(rest), float(constant)) == ("a**(3/2)", pytest.approx(factor, rel=0.01))


def test_every_members_scores_follow_from_its_export(solve, command, write_table, tmp_path):
    y = np.sin(A * B) + A + 0.1 * NOISE
    data = write_table(a=A, b=B, y=y)
    result, _ = solve(data, "catalogue=off", evaluations=1000)
    rows = np.load(tmp_path / "run/rows.npz")
    assert len(result["front"]) > 2
    for member in result["front"]:
        size = f"size={member['size']}"
        values = exported(command, "run", pd.DataFrame({"b": B, "a": A}), size)
        np.testing.assert_allclose(predict(command, "run", data, size), values, rtol=1e-9)
        # The constants are fitted again without the validation rows, for their figure alone.
        for part in ("train", "validation"):
            index = rows[part]
            r2 = 1 - np.mean((y - values)[index] ** 2) / y[index].var()
            assert member[f"{part}_r2"] == pytest.approx(r2, abs=1e-9 if part == "train" else 0.15)
        assert member["rmse"] == pytest.approx(np.sqrt(np.mean((y - values) ** 2)))


def test_limits_hold_for_the_whole_front(solve, write_table):
    data = write_table(a=A, b=B, c=NOISE, y=np.exp(np.sin(A)) / B)
    keys = "operators=[add,mul,sin,exp]", "max_size=12", "max_nesting=1", "require=[c]"
    result, _ = solve(data, *keys, evaluations=1500)
    for member in result["front"]:
        tree = sympy.sympify(member["expression"])
        functions = tree.atoms(sympy.Function)
        assert sympy.Symbol("c") in tree.free_symbols and member["size"] <= 12
        assert {function.func for function in functions} <= {sympy.sin, sympy.exp}
        assert all(power.exp.is_Integer and power.exp > 0 for power in tree.atoms(sympy.Pow))
        assert not any(function.args[0].atoms(sympy.Function) for function in functions)


def test_a_guess_seeds_the_search(solve, write_table):
    data = write_table(a=A, b=B, y=np.sin(1.37 * A + np.cos(B**2)) * np.log(B + np.exp(A)))
    result, _ = solve(data, "guesses=[sin(1.3*a + cos(b^2))*log(b + exp(a))]", evaluations=200)
    assert result["status"] == "exact"


@pytest.mark.parametrize("key", ["errors=sigma", "loss=robust"])
def test_bad_rows_can_be_discounted(solve, write_table, key):
    bad = np.arange(120) % 10 == 0
    y = 2.5 * A * B + np.where(bad, 40 * np.abs(NOISE), 1e-4 * NOISE)
    data = write_table(a=A, b=B, sigma=np.where(bad, 40, 1e-4), y=y)
    result, _ = solve(data, key, "inputs=[a,b]", "catalogue=off", evaluations=300)
    np.testing.assert_allclose(values_of(result["expression"], a=A, b=B), 2.5 * A * B, rtol=1e-4)
