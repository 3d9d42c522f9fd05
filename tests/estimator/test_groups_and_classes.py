import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import r2_score

from udsr_cli import SymbolicClassifier, SymbolicRegressor, load

QUICK = {"budget_seconds": math.inf, "budget_evaluations": 50, "threads": 1}
T = np.tile([0.5, 1.0, 2.0, 3.0], 9)
SITES = np.repeat([7, 8, 9], 12)


def test_groups_and_exposure_as_arguments_or_as_columns(tmp_path):
    rng = np.random.default_rng(0)
    hours = rng.integers(20, 60, 36)
    counts = rng.poisson(hours * (SITES - 6) ** 2 * np.exp(-0.7 * T))
    design = np.column_stack([T, SITES == 8, SITES == 9])
    oracle = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-9)
    rates = oracle.fit(design, counts / hours, hours).predict(design)
    r2 = pytest.approx(r2_score(counts / hours, rates, sample_weight=hours))
    frame = pd.DataFrame({"site": SITES, "t": T, "hours": hours})
    keys = {"template": "A*exp(-k*t)", "group_constants": ["A"], "bounds": {"k": (0, math.inf)}}

    model = SymbolicRegressor(**QUICK, loss="poisson", settings=keys)
    model.fit(frame[["t"]], counts, groups=SITES, exposure=hours)
    np.testing.assert_allclose(model.predict(frame, groups=SITES * 1.0), rates, rtol=1e-4)
    assert model.score(frame[["t"]], counts, groups=SITES, exposure=hours) == r2
    assert model.groups_["9"]["parameters"]["A"]["value"] == pytest.approx(9, 0.1)
    with pytest.warns(UserWarning, match="missing or new") as caught:
        typical = model.predict(frame[:2], groups=[None, "other"])
    assert len(caught) == 1 and typical == pytest.approx(rates[12:14], 1e-4)
    with pytest.raises(ValueError, match="exposure="):
        model.score(frame[["t"]], counts, groups=SITES)

    model.set_params(out=tmp_path, settings=keys | {"group": "site", "exposure": "hours"})
    model.fit(frame, counts)
    for same in (model, load(tmp_path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(same.predict(frame), rates, rtol=1e-4)
        assert same.score(frame, counts) == r2


def test_equal_rows_of_different_groups_stay_apart():
    y = np.where(SITES == 9, 5.0, 2.0) * T
    model = SymbolicRegressor(**QUICK, settings={"template": "a*x0"})
    model.fit(T[:, None], y, np.arange(36) > 0, groups=SITES)
    assert model.predict([[1.0]] * 3, groups=[7, 8, 9]) == pytest.approx([2, 2, 5])


@pytest.mark.parametrize("grouped", [False, True])
def test_the_classifier_agrees_with_logistic_regression(grouped):
    rng = np.random.default_rng(0)
    x, ward = rng.integers(0, 60, 200) / 10, rng.integers(0, 2, 200) * grouped
    y = np.where(rng.random(200) < 1 / (1 + np.exp(3 - x - 2 * ward)), "ill", "fit")
    design, groups = np.column_stack([x, ward]), {"groups": ward} if grouped else {}
    weights = rng.integers(0, 3, 200)
    oracle = LogisticRegression(C=np.inf, tol=1e-9).fit(design, y, weights)
    keys = {"template": "1/(1 + exp(-a - b*x0))", "group_constants": ["a"] if grouped else None}
    model = SymbolicClassifier(**QUICK, settings=keys).fit(X := x[:, None], y, weights, **groups)
    assert list(model.classes_) == ["fit", "ill"]
    for method in ("predict_proba", "decision_function"):
        expected = getattr(oracle, method)(design)
        np.testing.assert_allclose(getattr(model, method)(X, **groups), expected, atol=2e-3)
    assert (model.predict(X, **groups) == oracle.predict(design)).all()
    assert model.score(X, y, **groups) == oracle.score(design, y)


@pytest.mark.parametrize(
    ("model", "y", "extras", "cause"),
    [
        (SymbolicClassifier(), ["a"] * 36, {}, "only one class, 'a'"),
        (SymbolicClassifier(), SITES, {}, "y has 3 classes"),
        (SymbolicClassifier(settings={"loss": "poisson"}), T > 1, {}, "use SymbolicRegressor"),
        (SymbolicRegressor(), T, {"groups": SITES[1:]}, r"groups has the shape \(35,\)"),
        (SymbolicRegressor(), T, {"groups": [1, np.nan] * 18}, "Row 2 has no label"),
        (SymbolicRegressor(), SITES, {"trials": SITES}, "trials is for loss=binomial"),
        (SymbolicRegressor(loss="binomial"), SITES, {"trials": SITES - 1}, "exceed its trials"),
        (SymbolicRegressor(loss="poisson"), T, {"sample_weight": SITES}, "whole number"),
        (SymbolicRegressor(settings={"group": "g"}), T, {}, "no DataFrame with such a column"),
    ],
)
def test_bad_input(model, y, extras, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(T[:, None], y, **extras)


def test_an_earlier_releases_folder_and_pickle_give_its_intervals(request, stored):
    pickled = (request.config.rootpath / "tests/fixtures/estimator_v2.pickle").read_bytes()
    rows = pd.DataFrame({"x": [5.168301161107344, 2.990802534330748], "g": ["a", "b"]})
    for model in (pickle.loads(pickled), load(stored("groups_v2"))):
        assert model.predict(rows) == pytest.approx([1.589325739865416, 2.163491465044503])
        lower, upper = model.predict_interval(rows, 0.9)
        assert lower == pytest.approx([1.5152394537984526, 2.0894728876480446])
        assert upper == pytest.approx([1.6634120259323792, 2.2375100424409613])
