"""The answer's variants: the score test finds the one constant that it lacks."""

import numpy as np
import pytest

from udsr_cli.expression.algebra import tidy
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


def test_no_form_takes_two_places():
    """A power of z, and a factor that is a power of z, are one form."""
    rng = np.random.default_rng(0)
    X, law = rng.uniform(0.3, 3, (40, 2)), parse("2.3*x**1.3*z/(1 + 0.4*z)", ["x", "z"])
    y = law.evaluate(X) * rng.normal(1, 0.02, 40)
    front = CurveFront(make_problem(X, y, (np.arange(40), np.arange(0))), Limits())
    refine(front, law, "test")
    variants = Variants(front).promising(front.best)
    forms = {tidy(variant, front.problem.positive).tokens for variant in variants}
    assert len(forms) == len(variants) > 1
