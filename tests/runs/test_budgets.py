"""Work that could outlast a budget or a Ctrl-C is counted, never timed."""

from threading import Event

import numpy as np
import pytest

from udsr_cli.data.labels import Groups
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression import shapes
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.selection.specified import SpecifiedFitter

GROUPS = 150


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    index, x = np.repeat(np.arange(GROUPS), 8), rng.uniform(0.3, 6, 8 * GROUPS)
    top, half = rng.uniform(1, 3, (2, GROUPS))[:, index]
    y = top * x / (half + x) + 0.02 * rng.normal(size=len(x))
    return table_from_arrays(x[:, None], y, ["x"], groups=Groups.of("g", list(map(str, index))))


@pytest.fixture
def calls_of(monkeypatch):
    def calls_of(owner, name):
        calls, function = [], getattr(owner, name)

        def counted(*arguments, **options):
            calls.append(name)
            return function(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)
        return calls

    return calls_of


def settings(**keys):
    budget = {"budget.seconds": None, "budget.evaluations": 100}
    return make_settings(
        {"threads": 1, "tpsr": "off", "shape": ["increasing(x)"], **budget, **keys}
    )


def test_the_groups_share_their_proofs(table, calls_of):
    proofs = calls_of(shapes, "prove_shape")
    result = solve(table, settings(template="A*x/(K+x)"))
    assert result.best.shapes == {"increasing(x)": "proved"} and result.best.r2 > 0.99
    assert 0 < len(proofs) < GROUPS / 5


@pytest.mark.parametrize(
    "keys",
    [{"template": "A*x/(K+x)"}, {"template": "A*x/(K+x) + f(x)"}, {"guesses": ["A*x/(K+x)"]}],
)
def test_a_stopped_run_answers_without_fitting_group_by_group(table, calls_of, keys):
    fits, stop = calls_of(Fitter, "fit_each"), Event()
    stop.set()
    result = solve(table, settings(**keys), stop=stop)
    assert result.status == "interrupted" and result.best.r2 > 0.9
    assert len(fits) < GROUPS


def test_idle_inputs_leave_the_first_answer_at_once(calls_of):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 2, (600, 40))
    counts = table_from_arrays(
        X, rng.poisson(np.exp(1 + X[:, 0])), ["x", *map("z{}".format, range(39))]
    )
    fits = calls_of(SpecifiedFitter, "fit")
    assert solve(counts, settings(loss="poisson")).best.formula.variables == {0}
    assert len(fits) < 40
