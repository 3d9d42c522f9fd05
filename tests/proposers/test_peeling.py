"""Peeling by itself, from a front that holds only the mean."""

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.peeling import stepwise
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.nest import nest_of
from udsr_cli.proposers.peeling.solver import Peeling
from udsr_cli.proposers.protocol import packed, unpacked
from udsr_cli.selection.curve_front import CurveFront

NAMES = ("a", "b", "c", "d")
ROOT = "1.7*a*b - 0.6*d + 2.3*sqrt(40 + 1.2*c*d - 2.1*a + b**2)"


def table(law, rows=600, noise=0.0, low=-4.0):
    rng = np.random.default_rng(3)
    X = rng.uniform(low, 4, (4 * rows, len(NAMES)))
    y = parse(law, NAMES).evaluate(X)
    X, y = X[np.isfinite(y)][:rows], y[np.isfinite(y)][:rows]
    return X, y + noise * rng.normal(size=len(y))


def peeling(X, y, limits=None):
    problem = make_problem(X, y, split_rows(len(y), np.random.default_rng(0)))
    return Peeling(CurveFront(problem, limits or Limits()), np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize(
    "law",
    [
        ROOT,
        "0.8*a**2 - 1.3*c + 1.9*log(2.2*b*c + 0.7*d**2 + a + 9)",
        "1.4*a*d + (2.5*b - 0.9*a*c)/(c - 0.62*d + 1.1)",
        "0.4*b*d - 2.2*a + 0.3*exp(1.3*c - 0.45*a*b)",
        "2.6*a + 1.5*d*sin(b*c - a**2 + c + 0.7)",
        "1.2*a*c + 0.7*cos(2.37*b*d + 0.4)",
        "0.5*b + 2*cos(2.4*c*d - 3.1*b)",
        "a*b + 0.8*cos(a*d + b**2 - c*d + a*c)",
    ],
)
def test_a_function_of_a_sum_beside_other_terms_is_found(law):
    search = peeling(*table(law))
    search.run(Budget(evaluations=300_000))
    best = search.front.best
    assert best.exact and search.finished and best.found_by == "peeling"
    assert best.size <= 1.3 * len(parse(law, NAMES).tokens)


@pytest.mark.slow
@pytest.mark.parametrize(
    "law",
    [
        "1.3*(a + sin(b))*cos(exp(c))/(d**2 + exp(a))",
        "2.1*a*b - c + 0.4*d*sin(a**2)/log(b**2 + c**2)",
        "(0.7*a*b - 1.9*c + 3.2)*sin(exp(d))**2",
    ],
)
def test_products_of_functions_are_found(law):
    X, y = table(law)
    search = peeling(X, y)
    search.run(Budget(evaluations=300_000))
    best, fresh = search.front.best, np.random.default_rng(1).uniform(-5, 5, (50, len(NAMES)))
    assert best.formula.evaluate(fresh) == pytest.approx(parse(law, NAMES).evaluate(fresh))
    assert best.size <= 1.3 * len(parse(law, NAMES).tokens)


def test_mild_noise_leaves_the_law_in_reach():
    search = peeling(*table(ROOT, noise=1e-3))
    search.run(Budget(evaluations=40_000))
    X, y = table(ROOT, rows=2000)
    assert np.std(search.front.best.formula.evaluate(X) - y) < 3e-4


def test_pausing_and_restoring_change_nothing():
    X, y = table("a + sin(b*exp(c))*log(d**2 + a*b + 17)")
    whole, paused = peeling(X, y), peeling(X, y)
    whole.run(spent := Budget(evaluations=12_000))
    total = Budget(evaluations=spent.spent)
    while not total.exhausted:
        paused.run(total.part(evaluations=700))
    assert paused.front.to_json() == whole.front.to_json()
    assert np.array_equal(paused.state()["search"], whole.state()["search"])

    restored = Peeling(paused.front, np.random.default_rng(9))
    restored.restore(paused.state())
    assert np.array_equal(restored.state()["search"], whole.state()["search"])
    restored.run(Budget(evaluations=2000))


def test_a_restored_search_goes_on_to_the_law():
    search = peeling(*table(ROOT))
    search.run(Budget(evaluations=3000))
    restored = Peeling(search.front, np.random.default_rng(9))
    restored.restore(search.state())
    restored.run(Budget(evaluations=100_000))
    assert search.front.exact


def test_it_finishes_on_noise_and_wakes_for_a_new_formula():
    law = "sin(37*a*b*c*d + 11*a*b**3)*sin(53*a*c**3*d)*sin(47*b*c*d**3)"
    X, y = table(law, rows=200, noise=0.01)
    search = peeling(X, y)
    search.run(budget := Budget(evaluations=1_000_000))
    assert search.finished and budget.spent < 150_000
    search.front.offer(parse(law, NAMES), "gp")
    assert not search.finished
    search.run(Budget(evaluations=1_000_000))
    assert search.finished


def test_a_state_that_holds_an_agenda_goes_on_from_its_round():
    place = {"seed": 5, "round": 2, "rounds_left": 6, "idle_cycles": 1, "merit": 0.3, "taken": 9.0}
    search = peeling(*table(ROOT))
    search.restore({"search": packed([place, [[0.3], [], [], 4, 1], [[], [], [], 0, 0]])})
    assert unpacked(search.state()["search"])[0].items() <= place.items()


@np.errstate(all="ignore")
def test_a_nest_may_lose_its_last_function_while_it_is_grown(monkeypatch):
    """The sum that is left fits no better, so the try that holds the newest sum is due."""
    X, y = table("2*a - b", noise=0.1)
    library = Library(Rows(X, y, np.ones(len(y))), [0, 1, 2, 3], Limits(), 1e-13)
    nests = (nest_of(parse(f, NAMES), library.atoms, frozenset()) for f in ("cos(a*b)", "2*a - b"))
    first, plain = (NestFit(nest, library) for nest in nests)
    first.score, fits = plain.score + 1e-3, iter([first])
    monkeypatch.setattr(stepwise, "_pruned", lambda _: next(fits, plain))
    assert list(stepwise.grown(first, bar=np.inf)) == [500, 500]


def test_only_the_allowed_operators_reach_the_front():
    limits = Limits(frozenset({op.ADD, op.SUB, op.MUL}), max_size=20)
    search = peeling(*table(ROOT), limits)
    search.run(Budget(evaluations=10_000))
    assert search.front.best.found_by == "peeling"
    assert all(limits.admits(fit.formula, fit.size) for fit in search.front.rivals)


def test_a_short_table_costs_nothing():
    assert peeling(*table(ROOT, rows=40)).finished


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (X, 0 * y),
        lambda X, y: (0 * X, y),
        lambda X, y: (X[:, :1], np.sign(y)),
        lambda X, y: (np.round(X), y * (y > 25)),
        lambda X, y: (1e150 * X, 1e-200 * y),
        lambda X, y: (X, np.exp(14 * y)),
        lambda X, y: (np.tile(X, 6) + np.random.default_rng(0).normal(size=(len(y), 24)), y),
    ],
)
def test_awkward_tables_crash_nothing(change):
    peeling(*change(*table(ROOT, rows=150))).run(Budget(evaluations=15_000))


def test_a_formula_becomes_a_nest_and_back():
    atoms = [parse(name, NAMES) for name in NAMES]
    formula = parse("a/b + 2*c*log(d + 1.5*exp(a - 1)) - 3/(a + b*sqrt(2*c + d))", NAMES)
    X = table("a", low=0.5)[0]
    back = nest_of(formula, atoms, frozenset()).formula(atoms)
    assert np.allclose(back.evaluate(X), formula.evaluate(X))
