"""`require`: inputs that must appear."""

import numpy as np
import pytest

from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.selection.required import idle_inputs

X = np.random.default_rng(0).uniform(1, 3, (150, 40))


def solved(inputs, y, **keys):
    budget = {"seconds": None, "evaluations": 1500}
    return solve(
        table_from_arrays(inputs, y), make_settings({"budget": budget, "threads": 1, **keys})
    )


@pytest.mark.parametrize("columns", [4, 40])
@pytest.mark.slow
def test_an_idle_input_costs_no_fit_and_is_named(columns):
    result = solved(X[:, :columns], 2 * X[:, 0] * X[:, 1] ** 2, require=["x3", "x0"])
    assert all({0, 3} <= member.formula.variables for member in result.front)
    assert result.best.r2 > 1 - 1e-9 and result.status != "exact"
    assert [note.split()[0] for note in result.notes if "adds nothing" in note] == ["x3"]


@pytest.mark.parametrize(("factor", "idle"), [(0, [1]), (1, [])])
def test_a_term_that_shuffling_leaves_undefined_may_still_be_idle(factor, idle):
    inputs = np.column_stack([X[:, 0], X[:, 0] + X[:, 1] / 9])
    formula = parse("a + 2*sqrt(b - a)", ["a", "b"])
    formula = Formula(formula.tokens, (2.0 * factor,))
    problem = make_problem(
        inputs, formula.evaluate(inputs), split_rows(150, np.random.default_rng(0))
    )
    assert idle_inputs(formula, [1], problem) == idle


def test_an_input_of_the_law_leaves_it_exact():
    result = solved(X[:, :4], X[:, 0] * X[:, 1], require=["x1"])
    assert (result.status, result.expression, result.notes) == ("exact", "x0*x1", ())


def test_a_size_limit_may_leave_room_for_the_inputs_alone():
    assert solved(X[:, :2], X[:, 2], require=["x1"], max_size=1).expression == "x1"


def test_an_input_that_the_units_rule_out_is_refused():
    units = {"x0": "kg", "x1": "m/s", "x2": "s", "y": "J"}
    y = X[:, 0] * X[:, 1] ** 2
    assert solved(X[:, :3], y, units=units, require=["x1"]).status == "exact"
    with pytest.raises(UsageError, match="'x2', but with these units"):
        solved(X[:, :3], y, units=units, require=["x2"])
