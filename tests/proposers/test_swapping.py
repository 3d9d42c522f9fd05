"""Solving back, and the search with an input as the target."""

import json

import numpy as np
import pytest

from udsr_cli.cli.main import main
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.settings import LinearSettings
from udsr_cli.proposers.swapping.isolation import solve_for
from udsr_cli.proposers.swapping.search import Swapping
from udsr_cli.selection.curve_front import CurveFront

NAMES = ("a", "b", "c")
# Here and below, a law gives the input a from the input b and the target c.
QUADRATIC = "b*c + 0.7*c**2/b"


def table(law, rows=300, noise=0.0, low=1.0, high=2.0):
    """Columns a and b, and the target c."""
    rng = np.random.default_rng(3)
    X = rng.uniform([1, 1, low], [2, 2, high], (rows, 3))
    X[:, 0] = parse(law, NAMES).evaluate(X)
    return X[:, :2], X[:, 2] + noise * rng.normal(size=rows)


def solved(law, **ranges):
    X, y = table(law, **ranges)
    with np.errstate(all="ignore"):
        return solve_for(2, parse(law, NAMES) - variable(0), np.column_stack([X, y])), X, y


def swapping(X, y, limits=None):
    """After the first turn of the closed forms."""
    problem = make_problem(X, y, split_rows(len(y), np.random.default_rng(0)))
    front, settings = CurveFront(problem, limits or Limits()), LinearSettings()
    ClosedForms(front, settings, np.random.default_rng(0)).run(Budget(evaluations=1500))
    return Swapping(front, settings, np.random.default_rng(0))


@pytest.mark.parametrize("ranges", [{}, {"low": -2.4, "high": -1.8}])
@pytest.mark.parametrize(
    "law",
    [
        "b/(exp(0.3*c/b) - 1)",
        "(c + b)/(1 + c*b/9)",
        "b*c/sqrt(1 - c**2/7)",
        "c + sqrt(c**2 + b)",
        "b*c**3 - 2",
        "c**4 + b*c**2",
        "1/(exp(c/b) + exp(-c/b))",
        "log(1 + b*c**2)",
        "b*sin(c/3 + 7)",
        "b*cos(c/3 - 9)",
        "tan(c/3) + b",
        "tanh(c/b)",
        "(b + 1)**c",
    ],
)
def test_solving_back_gives_the_target_on_the_branch_of_the_rows(law, ranges):
    formula, X, y = solved(law, **ranges)
    assert formula.variables <= {0, 1}
    assert np.allclose(formula.evaluate(X), y, rtol=1e-8)


@pytest.mark.parametrize("law", ["c*exp(c)", "c + sin(c)", "c**5 + c + b", "2*b", "abs(c) + b"])
def test_an_equation_with_no_closed_solution_gives_none(law):
    assert solved(law)[0] is None


def test_a_root_of_a_quadratic_is_found():
    search = swapping(*table(QUADRATIC))
    assert not search.front.exact
    search.run(Budget(evaluations=3000))
    assert search.finished and search.front.exact and search.front.best.found_by == "swapping"


def test_mild_noise_leaves_the_law_in_reach():
    search = swapping(*table(QUADRATIC, rows=800, noise=1e-3))
    search.run(Budget(evaluations=10_000))
    X, y = table(QUADRATIC, low=3, high=6)  # far from the rows, where a series would fail
    assert np.allclose(search.front.best.formula.evaluate(X), y, rtol=0.01)


def test_only_the_allowed_operators_reach_the_front():
    limits = Limits(frozenset({op.ADD, op.SUB, op.MUL, op.DIV}))
    search = swapping(*table(QUADRATIC), limits)
    search.run(Budget(evaluations=3000))
    assert not search.front.exact
    assert all(limits.admits(fit.formula, fit.size) for fit in search.front.fits)


def test_a_short_noisy_table_costs_nothing():
    search = swapping(*table(QUADRATIC, rows=50, noise=0.01))
    search.run(budget := Budget(evaluations=3000))
    assert search.finished and not budget.spent


def test_inputs_that_cannot_be_fitted_are_soon_given_up():
    a, b, y = np.random.default_rng(0).uniform(1, 2, (3, 300))
    search = swapping(np.column_stack([a, b]), y)
    search.run(budget := Budget(evaluations=10_000))
    assert search.finished and 0 < budget.spent < 2000


def test_a_restored_search_does_not_repeat_an_input():
    search = swapping(*table(QUADRATIC))
    search.restore({"done": np.array([0, 1]), "denoised": np.array(False)})
    search.run(budget := Budget(evaluations=3000))
    assert search.finished and not budget.spent and search.state()["done"].tolist() == [0, 1]


@pytest.mark.parametrize("is_on", [True, False])
def test_the_command_has_a_key_for_it(is_on, tmp_path):
    data, out = tmp_path / "table.csv", tmp_path / "run"
    np.savetxt(data, np.column_stack(table(QUADRATIC)), delimiter=",", header="a,b,c", comments="")
    keys = ["threads=1", "budget.seconds=null", "budget.evaluations=30000", "tpsr=off", "aif=off"]
    assert main(["solve", str(data), *keys, f"lm.swapping={is_on}", f"out={out}"]) == 0
    result = json.loads((out / "result.json").read_text())
    assert ("swapping" in {fit["found_by"] for fit in result["front"]}) == is_on
