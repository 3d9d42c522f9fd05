import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.model_selection import cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from udsr_cli import SymbolicRegressor, load
from udsr_cli.runs.folder import locked

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (80, 2)), columns=["E", "r (m)"])
E, R = FRAME["E"], FRAME["r (m)"]


def regressor(evaluations=2000, **parameters):
    budget = {"budget_seconds": math.inf, "budget_evaluations": evaluations}
    return SymbolicRegressor(**budget, threads=1, **parameters)


# They fit 150 times, and test the estimator and not the search. So most proposers are off.
@pytest.mark.slow
@parametrize_with_checks(
    [regressor(300, settings=dict.fromkeys(("catalogue", "tpsr", "aif", "gp", "dsr"), "off"))]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_data_frame_gives_names_and_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = regressor().fit(FRAME, (3 * E / R**2).rename("F"))
    assert model.sympy() == 3 * sympy.Symbol("E") / sympy.Symbol("r_m") ** 2
    assert model.latex() == r"\frac{3 E}{r_{m}^{2}}"
    assert model.predict(pd.DataFrame({"r (m)": [2], "other": ["a"], "E": [8]})) == [6]
    front = model.front_
    assert front[front.chosen][["target", "expression"]].values.tolist() == [["F", "3*E/r_m**2"]]
    assert model.predict(FRAME, size=1) == pytest.approx(float(front.expression[0]))
    assert not list(tmp_path.iterdir())


def test_several_outputs(tmp_path):
    Y = np.column_stack([E * R, E + R])
    model = regressor(out=tmp_path).fit(FRAME.values, Y)
    x0, x1 = sympy.symbols("x0 x1")
    assert model.sympy() == [x0 * x1, x0 + x1]
    np.testing.assert_allclose(model.predict(FRAME.values), Y)
    np.testing.assert_allclose(load(tmp_path / "1").predict(FRAME.values), E + R)


def test_fits_that_share_out_each_keep_a_folder(tmp_path):
    model = regressor(out=tmp_path)
    folds = cross_validate(model, FRAME, E * R, cv=2, return_estimator=True, error_score="raise")
    assert [fold.out_ for fold in folds["estimator"]] == [tmp_path, tmp_path / "fit-2"]
    for _ in range(2):
        assert model.fit(FRAME, E + R).out_ == tmp_path / "fit-3"
    assert "This run is over" in (model.out_ / "run.log").read_text()
    with locked(model.out_):  # as a fit in another process would hold it
        assert model.fit(FRAME, E + R).out_ == tmp_path / "fit-4"
    np.testing.assert_allclose(load(tmp_path).predict(FRAME), E * R)
    np.testing.assert_allclose(load(model.out_).predict(FRAME), E + R)


def test_weights_multiply_squared_residuals():
    y, weights = np.random.default_rng(1).uniform(1e4, 2e4, (2, 30))
    model = regressor(30, max_size=1).fit(FRAME[:30], y, sample_weight=weights)
    assert model.predict(FRAME[:1]) == pytest.approx(np.average(y, weights=weights))


def test_it_runs_the_same_graph_as_the_command(command, write_table, tmp_path):
    y = np.sin(E * R) + 0.1 * np.random.default_rng(2).normal(size=80)
    keys = "budget.seconds=null", "budget.evaluations=200", "seed=3", "threads=1", "out=run"
    command("solve", write_table(**FRAME, y=y), *keys)
    stored = json.loads((tmp_path / "run/result.json").read_text())
    model = regressor(200, random_state=3).fit(FRAME, y)
    assert list(model.front_.expression) == [member["expression"] for member in stored["front"]]
    assert (load(tmp_path / "run").predict(FRAME) == model.predict(FRAME)).all()


@pytest.mark.parametrize(
    ("settings", "cause"), [({"max_nestin": 1}, "max_nesting"), ({"target": "E"}, "reading files")]
)
def test_wrong_settings(settings, cause):
    with pytest.raises(ValueError, match=cause):
        regressor(settings=settings).fit(FRAME, E)


def test_importing_the_package_is_light(request):
    code = "import sys, udsr_cli; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=request.config.rootpath)
        == b"set()\n"
    )
