"""Short, noisy tables through the real command: the answer, its errors and its rivals."""

import csv
import io
import json

import numpy as np
import pytest
from scipy.optimize import curve_fit

from udsr_cli import load

S = np.repeat([0.03, 0.07, 0.15, 0.3, 0.6, 1.3], 2)
RATE = 187.3 * S / (0.091 + S) + 6 * np.random.default_rng(3).normal(size=12)


@pytest.fixture
def solve(command, write_table, tmp_path):
    def solve(columns, *keys, evaluations=12_000, status=0):
        budget = "budget.seconds=null", f"budget.evaluations={evaluations}", "tpsr=off"
        keys = "threads=1", *keys  # the answer is the same on any number of workers
        shown = command("solve", write_table(**columns), *keys, *budget, "out=run", status=status)
        path = tmp_path / "run/result.json"
        return json.loads(path.read_text("utf-8")) if not status else None, shown

    return solve


def test_a_saturation_is_named_with_curve_fits_errors(solve, command, tmp_path):
    result, shown = solve({"K": S, "rate": RATE}, "about=enzyme", evaluations=3000)
    values, covariance = curve_fit(lambda s, v, k: v * s / (k + s), S, RATE, [200, 0.1], ftol=1e-14)
    answer, *others = result["rivals"]
    assert answer["name"].startswith("Michaelis–Menten") and result["form"] == "Vmax*K/(K1 + K)"
    for name, value, variance in zip(["Vmax", "K1"], values, np.diag(covariance), strict=True):
        found = [result["parameters"][name][key] for key in ("value", "standard_error")]
        assert found == pytest.approx([value, variance**0.5], rel=1e-4)
    assert result["noise"]["model"] == "absolute" and not result["held_out"]
    assert (
        answer["expression"]
        == result["expression"]
        == result["front"][result["chosen"]]["expression"]
    )
    chances = [rival["probability"] for rival in result["rivals"]]
    assert chances == sorted(chances, reverse=True) and 0 < result["unlisted"] < 0.5
    assert sum(chances) + result["unlisted"] == pytest.approx(1)
    assert ("cannot tell" in shown.out) == (chances[0] < 0.9 * sum(chances))
    assert "held-out" not in shown.out

    for rival in result["rivals"]:
        names = {name: each["value"] for name, each in rival["parameters"].items()}
        form, numbers = (
            eval(rival[k], {**vars(np), **names, "K": S}) for k in ("form", "expression")
        )
        np.testing.assert_allclose(form, numbers, rtol=1e-9)
    rows = csv.DictReader(io.StringIO(command("predict", "run", "data.csv", "rival=2").out))
    second = eval(others[0]["expression"], {**vars(np), "K": S})
    np.testing.assert_allclose([float(row["prediction"]) for row in rows], second)
    assert "from 1 to" in command("export", "run", "rival=99", status=2).err
    model = load(tmp_path / "run")
    assert (model.form_, model.parameters_) == (result["form"], result["parameters"])
    assert model.rivals_["probability"].tolist() == chances


def test_every_guess_is_scored_and_shown_under_its_own_names(solve, command, tmp_path):
    keys = "guesses=[top*s/(half + s), slope*s]", "catalogue=off"
    result, shown = solve({"s": S, "rate": RATE}, *keys, evaluations=200)
    assert result["form"] == "top*s/(half + s)" and result["rivals"][0]["name"] is None
    (poor,) = (rival for rival in result["rivals"] if rival["form"] == "slope*s")
    assert (
        poor["probability"] < 1e-4 and f"{poor['parameters']['slope']['value']:.5g}*s" in shown.out
    )
    command("combine", "run")
    assert json.loads((tmp_path / "run/result.json").read_text())["rivals"] == result["rivals"]


def test_an_answer_that_the_search_found_is_named(solve):
    t = np.linspace(0, 9, 30)
    result, _ = solve({"t": t, "y": 4.31 * np.exp(-0.57 * t)}, "guesses=[a/exp(b*t)]")
    assert (result["status"], result["rivals"][0]["name"]) == ("exact", "Exponential decay")


def test_a_users_model_competes_in_any_input(solve, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "models:\n- {name: '[red]Ours', formula: 'A*sin(k*log(x/s))/sqrt(x)', signed: [A], "
        "parameters: {k: the winding}}\n"
    )
    rng = np.random.default_rng(0)
    idle, r = rng.uniform(0.5, 12, (2, 40))
    y = 2.9 * np.sin(2.3 * np.log(r / 1.7)) / np.sqrt(r) + 0.03 * rng.normal(size=40)
    result, shown = solve({"idle": idle, "r": r, "y": y}, "catalogue=own.yaml", evaluations=3000)
    assert result["form"] == "A*sin(k*log(r/s))/sqrt(r)"
    assert "[red]Ours" in shown.out and "the winding" in shown.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("models: [{name: a}]", "model 1: it needs a `name` and a `formula`"),
        ("models: [{name: a, formula: b*t}]", "its inputs must be x"),
        ("models: [{name: a, formula: b*x, signed: [c]}]", "'c' is not a parameter"),
        ("models: [{name: a, formula: 'open(x)'}]", "Cannot read the formula"),
        ("models: [{name: a, formula: b*x, x: [dos]}]", "Did you mean 'dose'?"),
        ("models: [{name: a, formula: b*x, x: [[dose]]}]", "`x` must be a list of plain values"),
        ("models: [{id: line, name: a, formula: b*x}]", "the id 'line' is taken"),
        ("models: [{name: a, formula: exp(b*x), part: p}]", "its first parameter times a shape"),
        ("- 1", "under the key `models`"),
    ],
)
def test_a_bad_catalogue_gets_one_message(solve, tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    assert cause in solve({"s": S, "rate": RATE}, "catalogue=own.yaml", status=2)[1].err
    assert not (tmp_path / "run").exists()


def test_given_errors_get_their_chi_squared(solve):
    keys = "errors=sigma", "guesses=[V*s/(K + s)]", "catalogue=off"
    result, shown = solve({"s": S, "sigma": 6 + 0 * S, "rate": RATE}, *keys, evaluations=100)
    misses = (RATE - eval(result["expression"], {**vars(np), "s": S})) / 6
    assert result["noise"]["chi2"] == pytest.approx(misses @ misses)
    assert result["noise"]["model"] == "given" and "for 10 degrees of freedom" in shown.out


@pytest.mark.slow
def test_pure_noise_in_many_columns_gives_a_constant(solve):
    columns = np.random.default_rng(0).normal(size=(51, 30))
    result, _ = solve({f"c{i}": column for i, column in enumerate(columns)}, evaluations=60_000)
    assert result["front"][result["chosen"]]["size"] == 1


@pytest.mark.slow
def test_a_coarsely_rounded_line_is_a_line_and_not_exact(solve):
    t = np.arange(20.0, 41)
    result, _ = solve({"t": t, "length": np.round(100 + 0.00043 * (t - 20), 3)}, evaluations=3000)
    assert result["status"] != "exact" and result["rivals"][0]["r2"] > 0.98


@pytest.mark.slow
def test_a_small_table_ends_before_its_budget(solve):
    result, _ = solve({"s": S, "rate": RATE}, "answer.patience=0.1", evaluations=10**9)
    assert result["status"] == "finished"


def test_held_out_rows_influence_nothing(solve, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 1000)
    y = 1.73 * x**1.37 + 0.1 * rng.normal(size=1000)
    first, shown = solve({"x": x, "y": y}, "catalogue=off", evaluations=200)
    y[np.load(tmp_path / "run/rows.npz")["validation"]] = 7
    (tmp_path / "run").rename(tmp_path / "first")
    second, _ = solve({"x": x, "y": y}, "catalogue=off", evaluations=200)
    assert "held-out" in shown.out and first["parameters"] == second["parameters"]
