"""Context, composites, `model=` and `udsr models`, through the real commands."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from scipy.special import voigt_profile

# The catalogue's stage alone.
QUICK = "threads=1", "budget.seconds=null", "budget.evaluations=25000", "tpsr=off", "aif=off"
QUICK += "gp=off", "dsr=off", "lm=off"
X = np.linspace(0, 10, 160)
DOSES = np.repeat([0, 0.3, 1, 3, 10, 30, 100], 3)


def noisy(y, sigma):
    return y + sigma * np.random.default_rng(0).normal(size=len(y))


def peak(x, height, centre, width):
    return height * np.exp(-((x - centre) ** 2) / (2 * width**2))


def stored():
    return json.loads(Path("run/result.json").read_text("utf-8"))


def values(fit):
    return {name: each["value"] for name, each in fit["parameters"].items()}


@pytest.fixture
def solve(command, write_table):
    def solve(columns, *keys, status=0):
        shown = command("solve", write_table(**columns), *QUICK, *keys, "out=run", status=status)
        return stored()["rivals"][0] if status == 0 else None, shown

    return solve


@pytest.mark.parametrize(
    ("keys", "name"),
    [((), "Four-parameter log-logistic"), (("about=none",), "Log-logistic with baseline")],
)
def test_headers_name_the_answer(solve, keys, name):
    response = noisy(12 + 80 / (1 + (DOSES / 4) ** 1.6), 1.5)
    answer, shown = solve({"dose": DOSES, "response": response}, *keys)
    assert answer["name"] == name
    assert values(answer)["K"] == pytest.approx(4, rel=0.1)
    assert stored()["context"]["fields"] == ([] if keys else ["Dose–response"])
    assert ("Assumed: dose–response; 'dose' is dose." in shown.out) == (not keys)


def test_clear_data_overrule_the_headers_and_unknown_words_get_a_note(solve):
    y = noisy(2 + 3 * np.sin(1.7 * X + 0.4), 0.1)
    answer, shown = solve({"dose": X, "response": y}, "about=basket weaving")
    assert answer["id"] in ("sinusoid_offset", "sinusoid + constant")
    assert "about=basket weaving names no field" in shown.err


def test_the_flank_of_a_peak_is_no_peak(solve):
    solve({"x": X[::8], "y": noisy(peak(X[::8], 5, 10.5, 3), 0.03)})
    assert not any("peak" in (rival["name"] or "") for rival in stored()["rivals"])


def test_an_entry_works_under_groups_and_counts(solve):
    doses, halves = np.tile(DOSES, 3), np.repeat([1.5, 5, 20], len(DOSES))
    dead = np.random.default_rng(0).binomial(40, doses**1.5 / (halves**1.5 + doses**1.5))
    columns = {"strain": [f"s{h}" for h in halves], "dose": doses, "n": 40 + 0 * dead, "dead": dead}
    answer, _ = solve(
        columns, "group=strain", "loss=binomial", "trials=n", "budget.evaluations=9000"
    )
    assert (answer["id"], answer["varying"]) == ("log_logistic_2", ["K"])
    own = {label: values(group)["K"] for label, group in answer["groups"].items()}
    assert own == pytest.approx({"s1.5": 1.5, "s5.0": 5, "s20.0": 20}, rel=0.2)


@pytest.mark.parametrize(
    ("y", "id", "truth"),
    [
        (
            1 + 0.2 * X + peak(X, 3, 2, 0.3) + peak(X, 2, 5, 0.5) + peak(X, 4, 6.4, 0.2),
            "3*gaussian + line",
            {"m1": 2, "m2": 5, "m3": 6.4, "s2": 0.5, "A3": 4, "b": 0.2},
        ),
        (
            1 + np.sin(2 * X) + 0.5 * np.sin(4 * X + 1) + 0.3 * np.sin(6 * X + 2),
            "3*sinusoid + constant",
            {"omega1": 2, "A2": 0.5, "phi3": 2},
        ),
        (
            1 + X - 2 * np.maximum(X - 3, 0) + 1.5 * np.maximum(X - 7, 0),
            "2*hinge + line",
            {"m1": 3, "m2": 7},
        ),
    ],
)
def test_a_composite_reads_as_its_parts_and_predicts(solve, command, y, id, truth):
    answer, _ = solve({"x": X, "y": noisy(y, 0.02)})
    assert answer["id"] == id
    assert {name: values(answer)[name] for name in truth} == pytest.approx(truth, rel=0.05)
    assert "omega2" not in answer["parameters"]  # harmonics have one frequency
    assert all(answer["meanings"][name] for name in truth)
    rows = pd.read_csv(io.StringIO(command("predict", "run", "data.csv", "interval=0.9").out))
    assert rows.prediction.to_numpy() == pytest.approx(y, abs=0.03)
    assert 0.8 < rows.y.between(rows.lower, rows.upper).mean() < 0.98


def test_limits_that_the_user_sets_hold_for_standard_models_too(solve):
    solve(
        {"x": X, "y": noisy(np.minimum(X, 4), 0.02)}, "operators=[add,mul,div,exp]", "max_size=15"
    )
    for fit in (*stored()["rivals"], *stored()["front"]):
        assert fit["size"] <= 15 and {"min", "max"}.isdisjoint(fit["tokens"])


def test_fit_takes_a_sum_of_entries_and_agrees_with_scipy(command, write_table):
    def law(x, A1, m1, s1, A2, m2, s2, A3, m3, s3, a, b):
        return peak(x, A1, m1, s1) + peak(x, A2, m2, s2) + peak(x, A3, m3, s3) + a + b * x

    truth = [3, 2, 0.3, 2, 5, 0.5, 4, 6, 0.3, 1, 0.2]
    y = noisy(law(X, *truth), 0.05)
    shown = command("fit", write_table(x=X, y=y), "model=3*gaussian + line", "out=run")
    best, covariance = curve_fit(law, X, y, truth)
    found = stored()["parameters"].values()
    assert [each["value"] for each in found] == pytest.approx(best, rel=1e-5)
    errors = [each["standard_error"] for each in found]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)
    assert "3 × Gaussian peak + Line" in shown.out and "Gaussian peak 2: the centre" in shown.out


def test_a_voigt_profile_is_fitted_exported_and_drawn(command, write_table):
    y = noisy(0.5 + 6 * voigt_profile(X - 4, 0.5, 0.3), 0.005)
    command("fit", write_table(x=X, y=y), "out=run", "model=voigt + constant")
    truth = {"A": 6, "m": 4, "s": 0.5, "g": 0.3, "c": 0.5}
    assert values(stored()) == pytest.approx(truth, rel=0.02)
    names = {}
    exec(command("export", "run", "format=numpy").out, names)
    assert names["predict"](X[:, None]) == pytest.approx(y, abs=0.03)
    assert "voigt(" in Path(command("report", "run").out.split()[-1]).read_text("utf-8")


def test_a_product_has_one_amplitude_and_signs_give_way_to_the_data(command, write_table):
    y = noisy(3 * np.exp(0.2 * X) * np.sin(2 * X + 1), 0.02)
    command("fit", write_table(x=X, y=y), "model=exponential*sinusoid", "out=run")
    found = values(stored())
    assert found.keys() == {"A", "k", "omega", "phi"}
    assert (abs(found["A"]), found["k"], found["omega"]) == pytest.approx((3, -0.2, 2), rel=0.01)


def test_solve_compares_the_models_that_are_listed_and_no_others(solve, command):
    y = noisy(5 * X / (2 + X), 0.05)
    answer, shown = solve({"x": X, "y": y}, "model=[line, michaelis_menten, exponential_rise]")
    for text in (shown.out, command("solve", "run").out):  # and read back
        assert "found by comparison" in text and "guess" not in text and "(Line)" in text
    assert [each["id"] for each in stored()["rivals"]] == [answer["id"], "exponential_rise", "line"]
    assert answer["name"] == "Michaelis–Menten" and not stored()["stages"]
    assert "model leaves the stage linear out" in command("linear", "run", status=2).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["model=gausian"], "Did you mean 'gaussian'?"),
        (["model=a*x + 1"], "no model 'a'"),
        (["model=exp(x)"], "Cannot read the model"),
        (["model=plane"], "takes 2 inputs, and the table has 1"),
        (["model=20*gaussian"], "50 parameters, not 60"),
        (["model=[line,quadratic]"], "fit takes one model"),
        (["out=run", "model=[line,quadratic]"], "fit takes one model"),
        (["a*x", "model=line"], "not both"),
        (["model=line", "catalogue=off"], "which is off"),
    ],
)
def test_a_bad_model_gets_one_message(command, write_table, arguments, cause):
    assert cause in command("fit", write_table(x=X, y=X**2), *arguments, status=2).err


OWN = """
field: Baking
about: [bread]
quantities: {rise: {words: [loaf]}}
define: {bump(u): 1/(1 + u**4)}
models:
  - {id: proof, name: Proofing, general_name: Flat top, formula: A*bump((x - m)/s), signed: [m],
     x: [time], y: [rise], shows: peak, part: peak}
"""


def test_a_users_file_has_every_feature(solve, command):
    Path("own.yaml").write_text(OWN)
    assert "proof: Proofing" in command("models", "bread", "catalogue=own.yaml").out
    y = noisy(3 / (1 + ((X - 3) / 0.6) ** 4) + 2 / (1 + ((X - 7) / 0.9) ** 4), 0.02)
    answer, _ = solve({"hours": X, "loaf": y}, "catalogue=own.yaml")
    assert (answer["id"], answer["name"]) == ("2*proof", "2 × Proofing")
    assert stored()["context"] == {
        "columns": {"hours": ["time"], "loaf": ["rise"]},
        "fields": ["Baking"],
    }


def test_models_lists_and_searches(command):
    everything = command("models").out
    for id in ("constant", "line", "exponential", "lorentzian", "voigt", "sinusoid"):
        assert f"\n  {id}: " in everything
    found = command("models", "dose", "respon", "ec50").out
    assert "log_logistic_4" in found and "d + (a - d)/(1 + (x/K)**h)" in found
    assert "gaussian" not in found
    assert "No model matches 'qwerty'" in command("models", "qwerty", status=2).err


def test_a_pattern_makes_the_answer_empirical_and_widens_intervals_beyond_the_data(solve, command):
    answer, shown = solve({"x": X, "y": np.log(2 + X) * np.exp(np.sin(X**1.5) / 4)}, "max_size=12")
    result = stored()
    assert result["unlisted"] > 0.8 and answer["empirical"] and "is empirical" in shown.out
    assert result["unlisted"] + sum(r["probability"] for r in result["rivals"]) == pytest.approx(1)
    Path("new.csv").write_text("x\n9\n15\n")
    widths = []
    for keys in ((), ("rival=1",)):
        rows = pd.read_csv(
            io.StringIO(command("predict", "run", "new.csv", "interval=0.9", *keys).out)
        )
        widths.append((rows.upper - rows.lower).to_numpy())
    inside, beyond = widths[0] / widths[1]
    assert inside == pytest.approx(1, rel=0.1) and beyond > 2
