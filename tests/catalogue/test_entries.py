"""The shipped standard models."""

import numpy as np
import pytest
from scipy.special import voigt_profile
from scipy.stats import exponnorm

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.problem import make_problem
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.judge import Judge

CATALOGUE = read_catalogue("on")
ENTRIES = [entry for entry in CATALOGUE.entries.values() if entry.inputs]


def example(entry, rng):
    """Rows of the model, with parameters at which it is defined and none is idle."""
    for _ in range(200):
        model = entry.model.with_values(rng.uniform(0.3, 2, entry.model.count) ** 2)
        X = rng.uniform(0.1, 3, (60, len(entry.inputs)))
        y = model.formula.evaluate(X)
        if np.isfinite(y).all() and y.std():
            y = y + 1e-3 * y.std() * rng.normal(size=60)
            problem = make_problem(X, y, (np.arange(60), np.arange(0)), loss="absolute")
            fit = Judge(problem, NO_LIMITS).assess(model, "test")
            if fit and (fit.covariance.errors < 3 * model.values).all():
                return X, y, fit
    pytest.fail(f"{entry.id} has a redundant parameter")


def test_each_has_its_own_names_and_says_what_its_parameters_mean():
    names = [name for e in ENTRIES for name in (e.model.title, e.general_name) if name]
    assert len(set(names)) == len(names)
    assert all(all(entry.model.meanings) for entry in ENTRIES)


@np.errstate(all="ignore")
def test_a_general_shape_holds_in_any_units_and_nearly_all_are_fitted_from_no_start():
    rng, missed = np.random.default_rng(0), []
    for entry in (entry for entry in ENTRIES if not entry.same_as):
        X, y, fit = example(entry, rng)
        if entry.general_name or not entry.field:
            assert fit.dimensions is not None, entry.id
            X, y = X * 10 ** rng.uniform(-3, 3), y * 10 ** rng.uniform(-3, 3)
        starts = Multistart(Rows(X, y, np.ones(60)), range(X.shape[1]), rng)
        if not starts.best(entry.model, 16, None, entry.positive)[1] < 1.5 * fit.error:
            missed.append(entry.id)
    assert len(missed) < 15, missed


@np.errstate(all="ignore")
def test_a_model_that_is_the_same_as_a_general_shape_has_its_curves():
    rng = np.random.default_rng(0)
    for entry in (entry for entry in ENTRIES if entry.same_as):
        X, _, fit = example(entry, rng)
        general, curve = CATALOGUE.entry(entry.same_as), fit.formula.evaluate(X)
        starts = Multistart(Rows(X, curve, np.ones(60)), range(X.shape[1]), rng)
        assert general.model.count == entry.model.count, entry.id
        assert starts.best(general.model, 16)[1] < 1e-8, entry.id


@pytest.mark.parametrize("g", [0.0, 0.02, 0.7, 15.0])
def test_the_voigt_profile_is_scipys(g):
    x, model = np.linspace(-40, 40, 801), CATALOGUE.entry("voigt").model
    values = {"A": 3.0, "m": 1.5, "s": 0.8, "g": g}
    ours = model.with_values(map(values.get, model.names)).formula.evaluate(x[:, None])
    assert ours == pytest.approx(3 * voigt_profile(x - 1.5, 0.8, g), abs=1e-7 * ours.max())


@pytest.mark.parametrize("tau", [0.0004, 0.004, 0.008, 0.03, 2.0])
def test_the_tailed_gaussian_is_scipys(tau):
    x, model = np.linspace(0, 30, 3001), CATALOGUE.entry("tailed_gaussian").model
    values = {"A": 3.0, "m": 20.0, "s": 0.04, "tau": tau}
    ours = model.with_values(map(values.get, model.names)).formula.evaluate(x[:, None])
    assert ours == pytest.approx(3 * exponnorm.pdf(x, tau / 0.04, 20, 0.04), rel=1e-6, abs=1e-30)


def test_the_tailed_gaussian_is_scipys_far_before_its_peak():
    x, model = np.linspace(0, 30, 3001), CATALOGUE.entry("tailed_gaussian").model
    values = {"A": 1.0, "m": 25.0, "s": 0.04, "tau": 0.03}
    ours = model.with_values(map(values.get, model.names)).formula.evaluate(x[:, None])
    assert ours == pytest.approx(exponnorm.pdf(x, 0.75, 25, 0.04), abs=1e-9)
