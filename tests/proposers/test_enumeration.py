"""The enumeration of curves, from a front that holds an approximation."""

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.enumeration.search import Enumeration
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

NAMES = ("x", "z")


def enumeration(law, start, noise=0.0, inputs=1, limits=None):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.3, 3, (400, inputs))
    y = parse(law, NAMES).evaluate(X) * rng.normal(1, noise, len(X))
    front = CurveFront(make_problem(X, y, split_rows(len(y), rng)), limits or Limits())
    refine(front, parse(start, NAMES), "gp")
    return Enumeration(front)


@pytest.mark.parametrize(
    ("law", "start", "inputs"),
    [
        ("2.3*x/(exp(1.7*x) - 1)", "1.1*exp(-0.9*x) + 0.1*x + 0.2", 1),
        ("0.6/(exp(1.4/x) - 1)", "0.1*x**2 + 0.3*x + 0.2", 1),
        ("1.5*z*sqrt(1 + 0.8*x**2)", "z*(0.1*x**2 + 0.7*x + 1.2)", 2),
    ],
)
def test_a_series_gives_way_to_the_law(law, start, inputs):
    search = enumeration(law, start, noise=1e-3, inputs=inputs)
    search.run(Budget(evaluations=400_000))
    beyond = np.random.default_rng(1).uniform(3, 5, (20, inputs))
    best, formula = search.front.best, parse(law, NAMES)
    assert best.found_by == "enumeration" and best.model.count == 2
    assert best.formula.evaluate(beyond) == pytest.approx(formula.evaluate(beyond), rel=0.02)


def test_a_short_answer_ends_it_soon_and_a_restored_search_does_not_begin_again():
    search, budget = enumeration("2*x", "2*x", noise=0.01), Budget(evaluations=400_000)
    search.run(budget)
    assert search.finished and 0 < budget.spent < 100_000
    restored, budget = Enumeration(search.front), Budget(evaluations=400_000)
    restored.restore(search.state())
    restored.run(budget)
    assert restored.finished and budget.spent == 0


def test_only_the_allowed_operators_reach_the_front():
    limits = Limits(frozenset({op.ADD, op.SUB, op.MUL, op.DIV}))
    search = enumeration("exp(-x)", "0.1*x*x - 0.6*x + 0.8", limits=limits)
    search.run(Budget(evaluations=100_000))
    found = [fit for fit in search.front.fits if fit.found_by == "enumeration"]
    assert found and all(limits.admits(fit.formula, 0) for fit in found)
