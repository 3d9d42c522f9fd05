import math
import pickle

import numpy as np
import pandas as pd
import pytest

from udsr_cli import SymbolicRegressor, fit, load
from udsr_cli.runs.folder import RunFolder

QUICK = {"budget_seconds": math.inf, "budget_evaluations": 20, "threads": 1}
DAYS = np.tile(np.arange(6.0), 4)
Y = 1 + np.repeat([2, 3, 5, 8], 6) * DAYS + np.random.default_rng(0).normal(0, 0.01, 24)


def test_dates_and_several_columns_of_labels(tmp_path):
    dates = pd.Timestamp("2024-02-27") + pd.to_timedelta(DAYS, "D")
    X = pd.DataFrame({"site": np.repeat([1, 2], 12), "sex": np.repeat([*"fmfm"], 6), "day": dates})
    keys = {"template": "a + b*day", "group": ["site", "sex"]}
    model = SymbolicRegressor(**QUICK, settings=keys, out=tmp_path).fit(X, Y)
    assert model.groups_["2 | f"]["parameters"]["b"]["value"] == pytest.approx(5, 0.01)
    for same in (model, load(tmp_path), pickle.loads(pickle.dumps(model))):
        assert same.predict(X[-2:]) == pytest.approx(Y[-2:], abs=0.05)
    points = model.suggest(2, {"day": [dates[0], "2024-04-01"]})
    assert points.day.max() == "2024-04-01"
    assert model.predict(points) == pytest.approx(points.prediction.values)


def test_limits_and_errors(tmp_path):
    X = pd.DataFrame({"x": DAYS[:6], "dx": 0.001})
    y = ["<1.5", *(f"{value} ± 0.5" for value in Y[1:6])]
    keys = {"template": "a + b*x", "input_errors": {"x": "dx"}}
    model = SymbolicRegressor(**QUICK, settings=keys, out=tmp_path).fit(X, y)
    table = RunFolder(tmp_path).read_data()
    assert (table.headers, table.input_errors[:, 0].tolist()) == (("x",), [0.001] * 6)
    assert (table.censoring.tolist(), table.y.tolist()) == ([-1] + [0] * 5, [1.5, *Y[1:6]])
    assert table.has_errors and table.weights.tolist() == [2] * 6
    assert model.score(X, y) == pytest.approx(model.score(X[1:], Y[1:6]))
    with pytest.raises(ValueError, match="write the limit itself"):
        model.fit(X, ["BLQ", *Y[1:6]])


@pytest.mark.parametrize(
    ("header", "values"),
    [("t", pd.to_timedelta(DAYS, "D")), ("t", 20240301 + DAYS.astype(int)), (" t ", DAYS)],
)
def test_predict_reads_a_frame_as_fit_did(header, values):
    frame = pd.DataFrame({"cup ": np.repeat([*"abcd"], 6), header: values, "y": Y})
    model = fit(frame, "a + b*t", group="cup", group_constants=["b"])
    assert model.predict(frame) == pytest.approx(Y, abs=0.05)


def test_durations_are_seconds_at_any_resolution():
    X = pd.DataFrame({"t": pd.to_timedelta(DAYS[:6], "s")})
    model = SymbolicRegressor(**QUICK, settings={"template": "a + b*t"}).fit(X, Y[:6])
    assert model.parameters_["b"]["value"] == pytest.approx(2, 0.01)
    assert model.predict(X.astype("timedelta64[ms]")) == pytest.approx(Y[:6], abs=0.05)


def test_an_export_finds_labels_under_a_header_with_spaces(command, python_module):
    frame = pd.DataFrame({"t": DAYS, " cup": np.repeat([*"abcd"], 6), "y": Y})
    fit(frame, "a + b*t", group="cup", group_constants=["b"], out="run")
    predict = python_module(command("export", "run", "format=numpy").out)["predict"]
    assert predict(frame) == pytest.approx(Y, abs=0.05)


def test_an_outlier_keeps_its_row_under_weights():
    rng = np.random.default_rng(0)
    X, weights = rng.uniform(1, 3, (24, 1)), np.append(0, rng.uniform(0.9, 1.1, 23))
    y = 1 + 2 * X[:, 0] + rng.normal(0, 0.05, 24) + (np.arange(1, 25) == 4)
    model = SymbolicRegressor(**QUICK, loss="absolute", settings={"template": "a + b*x0"})
    assert model.fit(X, y, weights).checks_["outliers"] == [4]


def test_a_target_of_durations_is_in_seconds():
    X, y = pd.DataFrame({"x": DAYS[:6]}), pd.Series(pd.to_timedelta(Y[:6], "s"))
    model = SymbolicRegressor(**QUICK, settings={"template": "a + b*x"}).fit(X, y)
    assert model.predict(X) == pytest.approx(Y[:6], abs=0.05)
    assert model.score(X, y.dt.as_unit("ms").to_frame()) > 0.99


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_columns_named_like_an_arrays_are_matched_by_name(tmp_path):
    frame = pd.DataFrame({"x0": DAYS, "x1": Y, "y": DAYS + 3 * Y})
    for model in (fit(frame, "a*x0 + b*x1", out=tmp_path), load(tmp_path)):
        assert model.predict(frame[["x1", "x0"]]) == pytest.approx(DAYS + 3 * Y)


def test_suggestions_keep_to_the_fits_domain(tmp_path):
    data, keys = {"x": DAYS[:6], "y": Y[:6]}, {"domain": {"x": [7, 20]}}
    fit(data, "a + b*x", **keys, out=tmp_path)
    for model in (fit(data, "a + b*x", **keys), load(tmp_path)):
        assert model.suggest(2).x.between(7, 20).all()
