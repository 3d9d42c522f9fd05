import json

import numpy as np
import pytest

from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.simplify.units import parse_units
from udsr_cli.proposers.simplify.wording import describe_tree
from udsr_cli.selection.curve_front import CurveFront

HEADERS, SYMBOLS = ["length (m)", "g", "angle"], ["length_m", "g", "angle"]
PENDULUM = {"length (m)": "m", "g": "m/s^2", "angle": "degree", "target": "s"}


def test_units_reduce_with_too_few_rows_for_any_test(problem_of, tree_of):
    problem = problem_of("sqrt(a/b)*(6 + c**2)", *[(1, 3)] * 3, rows=12)
    tree = tree_of(problem, parse_units(PENDULUM, HEADERS, SYMBOLS, "T"), enabled=False)
    assert describe_tree(tree, "Lga", "T") == ["T = h(a)·sqrt(L/g)   [dimensional analysis]"]
    rows = tree.nodes[1].problem.train
    np.testing.assert_allclose(rows.y, 6 + rows.X[:, 0] ** 2)
    assert tree.shares([CurveFront(node.problem, Limits()) for node in tree.nodes]) == [0, 1]


def test_pure_numbers_alone(problem_of, tree_of):
    units = parse_units({"a": 1, "b": "rad", "y": "1"}, "ab", "ab", "y")
    tree = tree_of(problem_of("a + sin(b)", (1, 3), (1, 3), rows=12), units)
    assert describe_tree(tree, "ab", "y") == ["y = g(a, b)   [dimensional analysis]"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": "kg"}, "No product of powers"),
        ({"g": "furlongs per blip"}, "Cannot read"),
        ({"g": "m/(s"}, "Cannot read"),
        ({"mass": "kg"}, "'mass', which is not among"),
        ({"length_m": "m"}, "twice"),
        ({"angle": "degC"}, "does not start at zero"),
        ({"g": None}, "lacks g"),
    ],
)
def test_mistakes_are_named(change, message):
    units = {name: unit for name, unit in (PENDULUM | change).items() if unit}
    with pytest.raises(UsageError, match=message):
        parse_units(units, HEADERS, SYMBOLS, "T")


def test_the_answer_is_consistent_even_where_the_rows_are_not(command, write_table, tmp_path):
    """The rows follow h + t, which no units allow. Every formula must still scale as a length."""
    h, v, t = np.random.default_rng(0).uniform(1, 3, (3, 200))
    table = write_table(h=h, v=v, t=t, x=h + t)
    units = "units={h: m, v: m/s, t: s, x: m}"
    command("solve", table, units, "out=run", "budget.seconds=null", "budget.evaluations=3000")
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert result["status"] != "exact"
    formula, X = parse(result["expression"], "hvt"), np.c_[h, v, t]
    in_feet_and_minutes = X * [3.28, 3.28 * 60, 1 / 60]
    np.testing.assert_allclose(formula.evaluate(in_feet_and_minutes), 3.28 * formula.evaluate(X))


def test_a_power_product_that_units_dictate_is_not_pruned(command, write_table, tmp_path):
    """The rows fall with t, so holding t constant would fit them better than v·t does."""
    v, t = np.random.default_rng(0).uniform(1, 3, (2, 200))
    keys = "units={v: m/s, t: s, x: m}", "budget.seconds=null", "budget.evaluations=300"
    command("solve", write_table(v=v, t=t, x=v**3 / t**0.5), *keys, "out=run")
    front = json.loads((tmp_path / "run" / "result.json").read_text())["front"]
    assert all(parse(m["expression"], "vt").variables in ({0, 1}, set()) for m in front)
