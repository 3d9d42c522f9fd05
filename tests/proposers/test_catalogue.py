"""The shipped standard models."""

import numpy as np
import pytest

from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.problem import make_problem
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.catalogue.entries import read_catalogue
from udsr_cli.selection.judge import Judge

ENTRIES = read_catalogue("on")


def example(entry, rng):
    """Rows of the model, with parameters at which it is defined and none is idle."""
    for _ in range(200):
        model = entry.model.with_values(rng.uniform(0.3, 2, entry.model.count) ** 2)
        X = rng.uniform(0.1, 3, (60, len(model.formula.variables)))
        y = model.formula.evaluate(X)
        if np.isfinite(y).all():
            y = y + 1e-3 * y.std() * rng.normal(size=60)
            problem = make_problem(X, y, (np.arange(60), np.arange(0)), loss="absolute")
            fit = Judge(problem, NO_LIMITS).assess(model, "test")
            if fit and (fit.covariance.errors < 3 * model.values).all():
                return X, y, fit
    pytest.fail(f"{entry.model.title} has a redundant parameter")


def test_there_are_many_each_with_its_own_name_and_meanings():
    assert len({entry.model.title for entry in ENTRIES}) == len(ENTRIES) >= 80
    assert all(all(entry.model.meanings) for entry in ENTRIES)
    assert sum(np.exp(-entry.model.nats) for entry in ENTRIES) == pytest.approx(1)


@np.errstate(all="ignore")
def test_each_holds_in_any_units_and_nearly_all_are_fitted_from_no_start():
    rng, missed = np.random.default_rng(0), []
    for entry in ENTRIES:
        X, y, fit = example(entry, rng)
        assert fit.dimensions is not None, entry.model.title
        rows = Rows(X * 10 ** rng.uniform(-3, 3), y * 10 ** rng.uniform(-3, 3), np.ones(60))
        _, error = Multistart(rows, range(X.shape[1]), rng).best(
            entry.model, 16, None, entry.positive
        )
        missed += [entry.model.title] * (not error < 1.5 * fit.error)
    assert len(missed) < 0.1 * len(ENTRIES), missed
