import json
import re

import numpy as np
import pint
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
        ({"angle": "℃"}, "does not start at zero"),
        ({"g": "ms-2", "target": "kg"}, "g: 1 / millisecond .. 2.*write m s-1"),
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


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("kg/m3", "kg/m**3"),
        ("m s-1", "m/s"),
        ("m s−2", "m/s**2"),
        ("kg.m-3", "kg/m**3"),
        ("m·s⁻¹", "m/s"),
        ("mol L-1 min-1", "mol/L/min"),
        ("W/m2/K4", "W/m**2/K**4"),
        ("J/mol K", "J/mol/K"),
        ("W/m²·K", "W/m**2/K"),
        ("m3/kg s2", "m**3/kg/s**2"),
        ("J/(kg °C)", "J/kg/K"),
        ("kg/m*s", "kg*s/m"),
        ("m per s", "m/s"),
        ("V/Hz^(1/2)", "V*s**0.5"),
        ("V Hz-0.5", "V*s**0.5"),
        ("/s", "1/s"),
        ("µm2", "m**2"),
        ("kNm", "joule"),
        ("nm", "meter"),
        ("mPas", "pascal*second"),
        ("kOhm", "ohm"),
        ("cmH2O", "pascal"),
        ("g0", "m/s**2"),
        ("pH", "radian"),
        ("a.u.", "radian"),
        ("-", "radian"),
    ],
)
def test_common_spellings_have_the_dimension_that_pint_gives_the_plain_one(written, plain):
    units = parse_units({"a": written, "y": "1", "b": "rad"}, "ab", "ab", "y")
    read = re.search("a: (.*?);", units.reading)[1]
    registry = pint.get_application_registry()
    assert registry(read).dimensionality == registry(plain).dimensionality
    assert not units.doubts


def test_the_run_shows_how_each_unit_was_read_and_doubts_a_coulomb(command, write_table, tmp_path):
    rho, v, t = np.random.default_rng(0).uniform(1, 3, (3, 30))
    table = write_table(rho=rho, v=v, T=t, acid=t + v, p=rho * v**2)
    units = "units={rho: kg/m3, v: m s-1, T: C, acid: pH, p: Pa}"
    shown = command("solve", table, units, "out=run", "budget.evaluations=300")
    read = "rho: kilogram / meter ** 3; v: meter / second; T: coulomb; acid: dimensionless"
    assert f"Units: {read}; p: pascal." in shown.err and "p = rho*v**2" in shown.out
    (note,) = json.loads((tmp_path / "run/result.json").read_text())["notes"]
    assert "'T', C is the coulomb" in note
