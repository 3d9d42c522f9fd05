"""What a result says of its formulas."""

import numpy as np
import pytest
import sympy
from sklearn.metrics import r2_score

from udsr_cli.data.table import table_from_arrays
from udsr_cli.engine.host import generator
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.fitting.budget import Budget
from udsr_cli.runs.conclusion import conclude
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.tables.analysis import TableAnalysis
from udsr_cli.runs.tables.posing import draw_split


def scored(x, y, formulas, **limits):
    """The front, the answer's place on it, and whether that is exact."""
    settings = Settings(catalogue="off", **limits)
    analysis = TableAnalysis(table_from_arrays(x[:, None], y, ["x"]), settings)
    for text in formulas:
        assert analysis.board.root.offer(parse(text, ["x"]), "test")
    rivals, front, *_ = conclude(analysis, Budget())
    return front, front.index(rivals[0]), rivals[0].exact


def row_outside_the_sample(count):
    split = draw_split(
        table_from_arrays(np.ones((count, 1)), np.ones(count)), generator(0, "split")
    )
    return np.setdiff1d(np.arange(count), np.concatenate(split))[0]


def test_scores_and_sizes_are_those_of_the_printed_formulas():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, 20_000)
    y = 1.7 * x + np.sin(9 * x) / 7 + 0.01 * rng.standard_normal(len(x))
    members, chosen, exact = scored(x, y, ["1.7*x", "1.7*x + sin(9*x)/7"])
    assert (len(members), chosen, exact) == (3, 2, False)
    for member in members:
        prediction = eval(member.expression, {"x": x, "sin": np.sin}) + 0 * x
        assert member.r2 == pytest.approx(r2_score(y, prediction), abs=1e-12)
        assert member.rmse == pytest.approx(np.sqrt(np.mean((y - prediction) ** 2)))
        assert member.size == len(list(sympy.preorder_traversal(sympy.sympify(member.expression))))


def test_a_member_undefined_on_a_row_outside_the_sample_is_dropped():
    x = np.linspace(1, 2, 20_000)
    y = np.sqrt(x)
    x[row_outside_the_sample(len(x))] = -1
    members, _, exact = scored(x, y, ["sqrt(x)"])
    assert not exact and [member.found_by for member in members] == ["mean"]


def test_a_fit_is_exact_only_on_the_whole_table():
    x = np.linspace(1, 2, 20_000)
    y = x * x
    assert scored(x, y, ["x**2"])[2]
    y[row_outside_the_sample(len(x))] += 1
    assert not scored(x, y, ["x**2"])[2]


def test_max_size_holds_in_sympys_count():
    x = np.linspace(1, 2.345, 40)
    # To the search π²/4 is one constant. SymPy has Mul(1/4, Pow(pi, 2), x).
    members, _, _ = scored(x, np.pi**2 / 4 * x, ["pi**2/4*x"], max_size=4)
    assert max(member.size for member in members) <= 4


def test_rounding_for_display_keeps_the_digits_that_matter():
    x = np.linspace(1990, 2020, 31)
    for y, law, shown in [
        ((x - 2005.37) ** 3, "(x - 2005.37)**3", "(x - 2005.37)**3"),
        (1.23456789 * x + np.cos(x), "1.23456789*x", "1.2346*x"),
    ]:
        members, chosen, _ = scored(x, y, [law])
        assert to_text(members[chosen].formula, ["x"], members[chosen].digits) == shown
