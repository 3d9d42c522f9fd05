"""`shape` and `domain` through the commands, checked by NumPy on dense points."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from udsr_cli import SymbolicRegressor

QUICK = "threads=1", "budget.seconds=null", "out=run"


def read():
    return json.loads(Path("run/result.json").read_text("utf-8"))


def values(expression, **inputs):
    return eval(expression, {**vars(np), **inputs}) + 0 * sum(inputs.values())


@pytest.mark.slow
def test_every_formula_keeps_the_shapes_beyond_the_data(command, write_table):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(0.2, 4, (2, 25))
    table = write_table(x=x, z=z, y=np.tanh(0.4 * x) / (1 + 0.1 * z) + 0.02 * rng.normal(size=25))
    shapes = ["increasing(x)", "concave(x)", "decreasing(z)", "within(0, 1)"]
    keys = f"shape=[{', '.join(shapes)}]", "domain={x: [0, 30]}", "guesses=[a*x - b*x^2]"
    command("solve", table, *keys, *QUICK, "budget.evaluations=600")
    shown = command("solve", "run", "threads=1", "budget.evaluations=2000").out

    result = read()
    grid = np.meshgrid(np.linspace(0, 30, 3001), np.linspace(z.min(), z.max(), 41))
    for member in result["front"] + result["rivals"]:
        f = values(member["expression"], x=grid[0], z=grid[1])
        assert f.min() >= 0 and f.max() <= 1, member["expression"]
        for change in (np.diff(f), -np.diff(f, 2), -np.diff(f, axis=0)):
            assert change.min() > -1e-12, member["expression"]
        assert list(member["shapes"]) == shapes
    assert result["front"][result["chosen"]]["r2"] > 0.9
    assert "guess" in [rival["found_by"] for rival in result["rivals"]]
    assert result["shapes"]["increasing(x)"] == "proved" and "increasing(x): proved" in shown


def test_fit_finds_the_best_values_that_keep_a_shape(command, write_table, page_of):
    x = np.linspace(0, 4, 15)
    y = 2 * x - 0.15 * x**2 + 0.05 * np.random.default_rng(1).normal(size=15)
    keys = "shape=increasing(x)", "domain={x: [0, 10]}", "out=run"
    shown = command("fit", write_table(x=x, y=y), "a*x + b*x^2", *keys)
    # In terms of the slopes at the two ends, the shape is a pair of bounds.
    start, end = lsq_linear(np.column_stack([x - x**2 / 20, x**2 / 20]), y, (0, np.inf)).x
    found = [each["value"] for each in read()["parameters"].values()]
    np.testing.assert_allclose(found, [start, (end - start) / 20], rtol=2e-3)
    assert "increasing(x): proved" in shown.out and "best fit breaks increasing(x)" in shown.err
    assert "increasing(x): proved" in page_of("run").text


def test_there_is_an_answer_where_the_data_go_the_other_way():
    x = np.linspace(1, 5, 20)
    settings = {"shape": ["increasing(x0)", "within(0, 9)"], "domain": {"x0": [0, np.inf]}}
    model = SymbolicRegressor(budget_evaluations=50, require=["x0"], threads=1, settings=settings)
    f = model.fit(x[:, None], 8 - x).predict(np.geomspace(1e-3, 1e9, 500)[:, None])
    assert "x0" in model.expression_ and np.diff(f).min() > -1e-12 and f[0] >= 0 and f[-1] <= 9


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("shape=[increasing(x), decreasing(x)]", "increasing(x) and decreasing(x) contradict"),
        ("shape=[positive, within(-2, -1)]", "positive and within(-2, -1) contradict"),
        ("shape=within(1, 0)", "within(1, 0) leaves no room"),
        ("shape=within(0, 1)", "The data contradict the shape within(0, 1)"),
        ("shape=convex(t)", "convex(t) names 't'"),
        ("shape=rising(x)", "Unknown shape 'rising(x)'"),
        ("domain={x: [5, 1]}", "domain of 'x' runs from 5 to 1"),
        ("domain={t: [1, 5]}", "domain names 't'"),
    ],
)
def test_an_impossible_request_gets_one_message(command, write_table, key, message):
    table = write_table(x=range(20), y=range(10, 90, 4))
    assert message in command("solve", table, key, "out=run", status=2).err
    assert not Path("run/run.json").exists()
