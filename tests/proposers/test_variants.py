"""The answer's variants: the score test finds the one constant that it lacks."""

import numpy as np
import pytest

from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem
from udsr_cli.proposers.variants.search import Variants
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine


@pytest.mark.parametrize(
    ("answer", "law"),
    [
        ("2.3*exp(-0.71*x)", "2.3*exp(-0.71*x) + 0.13"),
        ("2.3*x", "2.3*x/(1 + 0.13*x)"),
        ("2.3*x**2", "2.3*x**2.13"),
        ("2.3/x", "2.3/(x + 0.13)"),
        ("2.3*sin(1.71*x)", "2.3*sin(1.71*x + 0.13)"),
    ],
)
def test_a_missing_constant_is_added(answer, law):
    X = np.random.default_rng(0).uniform(0.3, 4, (60, 1))
    y = parse(law, ["x"]).evaluate(X)
    front = CurveFront(make_problem(X, y, (np.arange(60), np.arange(0))), Limits())
    refine(front, parse(answer, ["x"]), "test")
    assert not front.exact
    Variants(front).run(Budget())
    assert front.best.formula.evaluate(X) == pytest.approx(y)
