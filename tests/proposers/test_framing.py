"""Searching with groups, counts and templates."""

import json

import numpy as np
import pytest

from udsr_cli.data.labels import Groups
from udsr_cli.data.reading import read_table
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.models.model import NewRows
from udsr_cli.models.template import Template
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import run_stage, solve

RNG = np.random.default_rng(0)
X, FAR = RNG.uniform(0.5, 4, (240, 2)), RNG.uniform(0.3, 6, (50, 2))
NOISE = RNG.normal(size=len(X))
INDEX = np.arange(len(X)) % 4
GROUPS = Groups.of("run", list(np.array(list("abcd"))[INDEX]))
LEVELS = np.array([2.0, 3.3, 5.1, 7.4])


def settings(evaluations=20_000, **keys):
    budget = {"budget.seconds": None, "budget.evaluations": evaluations}
    return make_settings({"threads": 1, "catalogue": "off", "tpsr": "off", **budget, **keys})


def table(y, groups=None, X=X):
    return table_from_arrays(X, y, ["x", "z"][: X.shape[1]], groups=groups)


@pytest.mark.parametrize(
    ("template", "law"),
    [
        ("A*exp(-k*x) + f(z)", lambda x, z: 3.1 * np.exp(-0.7 * x) + 0.4 * z**2),
        ("sin(x)/(1 + f(x, z))", lambda x, z: np.sin(x) / (1 + 1.7 * x / z)),
        ("f(x) + g(z)", lambda x, z: 2.5 / x + 0.3 * z**3),
        ("f(x) - f(z)", lambda x, z: 1.3 * (np.log(x) - np.log(z))),
        ("z*f(x/z)", lambda x, z: z * 2.2 * np.sqrt(x / z)),
        ("cos(f(x, z))", lambda x, z: np.cos(x * x * z + z)),
        ("log(f(x) - z)", lambda x, z: np.log(4.2 + 3 * x - z)),
    ],
)
@pytest.mark.slow
def test_a_template_is_filled_with_the_law(template, law):
    result = solve(table(law(*X.T)), settings(60_000, template=template))
    assert result.status == "exact"
    inside = FAR[np.isfinite(law(*FAR.T))]
    assert result.best.formula.evaluate(inside) == pytest.approx(law(*inside.T), abs=1e-6)


def test_every_rival_keeps_the_template_and_its_bounds():
    y = 3.1 * np.exp(-0.7 * X[:, 0]) + 0.4 * X[:, 1] ** 2 + 0.05 * NOISE
    keys = {"template": "A*exp(-k*x) + f(z)", "bounds": {"k": [0.9, 2]}}
    result = solve(table(y), settings(**keys))
    for rival in result.rivals:
        assert rival.form.startswith("A*exp(-k*x)")
        assert rival.to_json()["parameters"]["k"]["value"] >= 0.9
        assert "x" not in rival.holes["f(z)"].replace("exp", "")
    assert any("k sits at its lower bound" in note for note in result.notes)


def test_exact_groups_end_the_search_with_only_their_own_constant_varying():
    y = LEVELS[INDEX] * X[:, 0] / X[:, 1] + 1.7
    result = solve(table(y, GROUPS), settings())
    assert result.status == "exact"
    assert len(result.best.model.varying) == 1
    for level, formula in zip(LEVELS, result.best.model.curves[1:], strict=True):
        assert formula.evaluate(FAR) == pytest.approx(level * FAR[:, 0] / FAR[:, 1] + 1.7)


@pytest.mark.slow
def test_shapes_hold_in_every_group():
    slopes = np.array([1.0, 0.6, 0.3, -0.05])[INDEX]
    y = 2 + slopes * X[:, 0] + 0.05 * NOISE
    result = solve(table(y, GROUPS, X[:, :1]), settings(shape=["increasing(x)"]))
    grid = np.linspace(0.6, 3.9, 200)[:, None]
    for member in (*result.front, *(rival for rival in result.rivals)):
        for formula in member.model.curves:
            assert np.diff(formula.evaluate(grid)).min() > -1e-9


def test_binomial_rows_give_a_logistic_curve():
    x = np.random.default_rng(1).uniform(0, 5, (1000, 1))
    y = np.random.default_rng(2).random(1000) < 1 / (1 + np.exp(4 - 1.6 * x[:, 0]))
    result = solve(table(y, X=x), settings(loss="binomial"))
    far = np.linspace(-50, 50, 101)
    p = result.best.formula.evaluate(far[:, None])
    assert p == pytest.approx(1 / (1 + np.exp(4 - 1.6 * far)), abs=0.05)


def test_a_template_with_groups_and_counts_is_saved_resumed_and_staged(tmp_path):
    rate = 20 * LEVELS[INDEX] * np.exp(-0.5 * X[:, 0]) * X[:, 1] ** 2
    counts = table(np.random.default_rng(1).poisson(rate), GROUPS)
    keys = {"template": "A*exp(-k*x)*f(z)", "loss": "poisson", "group": "run"}
    run_stage("linear", counts, settings(8000, **keys), tmp_path)
    folder = RunFolder(tmp_path)
    result = solve(folder.read_data(), settings(30_000, **keys), tmp_path)
    assert result.best.model.predict(NewRows(X, INDEX)) == pytest.approx(rate, rel=0.05)
    assert result.rivals[0].to_json()["parameters"]["k"]["value"] == pytest.approx(0.5, abs=0.02)
    assert len(result.best.model.varying) == 1
    assert folder.read_result() == result
    assert set(json.loads((tmp_path / "result.json").read_text())["groups"]) == set("abcd")


def test_a_guess_is_fitted_by_group_and_listed_under_its_own_names():
    y = LEVELS[INDEX] * X[:, 0] / (1.3 + X[:, 0]) + 0.05 * NOISE
    result = solve(table(y, GROUPS, X[:, :1]), settings(4000, guesses=["V*x/(K + x)", "p + q*x"]))
    guesses = {rival.form: rival for rival in result.rivals if rival.found_by == "guess"}
    assert {"V*x/(K + x)", "p + q*x"} <= guesses.keys()
    assert [each.name for each in guesses["V*x/(K + x)"].parameters if each.varies] == ["V"]


def test_the_same_seed_and_count_give_the_same_answer():
    noisy = table(LEVELS[INDEX] * np.sqrt(X[:, 0]) + 0.1 * NOISE, GROUPS, X[:, :1])
    first, second = (solve(noisy, settings(10_000)) for _ in range(2))
    assert first.rivals == second.rivals


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f(x) + f(x, z)", "differ in their length"),
        ("f*f(x)", "both called and used as a number"),
        ("x(z)", "both called and used as a number"),
        ("f() + x", "needs plain arguments"),
        ("f(g(h(x)))", "not inside two"),
        ("f(x) +", "Cannot read the formula"),
        ("f(x).real", "Cannot read the formula"),
    ],
)
def test_a_template_that_cannot_be_meant_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        Template.parse(text, ["x", "z"])


@pytest.mark.parametrize(("header", "labels"), [("state", list("abcd")), ("Subject", [1, 2, 3, 4])])
def test_labels_that_are_not_used_get_a_hint(write_table, header, labels):
    path = write_table(**{header: np.array(labels)[INDEX]}, x=X[:, 0], y=X[:, 1])
    assert any(f"try group={header}" in note for note in read_table(path, settings()).notes)
    assert not read_table(path, settings(group=header)).notes


def test_a_target_of_zeros_and_ones_gets_a_hint():
    result = solve(table(NOISE > 0), settings(500))
    assert any("loss=binomial" in note for note in result.notes)


def test_a_hole_does_not_repeat_the_template_s_factor():
    y = 3.1 * np.exp(-0.7 * X[:, 0]) + 0.05 * NOISE
    result = solve(table(y, X=X[:, :1]), settings(8000, template="A*f(x)"))
    assert result.rivals[0].form == "A*exp(-k*x)"


def test_a_group_with_no_counts_leaves_the_others_their_law():
    y = np.random.default_rng(1).poisson(np.array([0, 5, 9, 20])[INDEX] * np.exp(0.8 * X[:, 0]))
    result = solve(table(y, GROUPS, X[:, :1]), settings(3000, loss="poisson", template="exp(f(x))"))
    assert result.rivals[0].to_json()["parameters"]["k"]["value"] == pytest.approx(0.8, abs=0.03)
    assert any("only limits: 'a'" in note for note in result.notes)


def test_outcomes_that_do_not_overlap_are_parted_and_remarked_on():
    result = solve(table(X[:, 0] > 2, X=X[:, :1]), settings(1000, loss="binomial"))
    assert result.best.formula.evaluate(np.array([[1.5], [2.5]])) == pytest.approx([0, 1], abs=0.01)
    assert any("no overlap" in note for note in result.notes)


def test_a_group_that_breaks_a_shape_is_refitted_alone():
    y = np.array([-0.1, 1, 2, 3])[INDEX] * X[:, 0] + 5 + 0.1 * NOISE
    keys = {"template": "a*x + b", "shape": ["increasing(x)"]}
    groups = solve(table(y, GROUPS, X[:, :1]), settings(500, **keys)).to_json()["groups"]
    slopes = [group["parameters"]["a"]["value"] for group in groups.values()]
    assert min(slopes) >= 0
    assert slopes == pytest.approx([0, 1, 2, 3], abs=0.05)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"loss": "y - f"}, "falls without end"),
        ({"loss": "-(y - f)**2"}, "falls without end"),
        ({"loss": "step(f - y)"}, "flat in f"),
        ({"template": "y*f(x)"}, "the column for target"),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(keys, cause):
    with pytest.raises(UsageError, match=cause):
        solve(table(NOISE), settings(500, **keys))
