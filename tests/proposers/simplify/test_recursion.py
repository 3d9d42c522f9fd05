"""The stage as a whole: stepping aside, budgets, storage and recombination."""

import json
import subprocess
import sys
import threading

import numpy as np
import pytest

from udsr_cli.expression import algebra
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.combining.combine import Combiner
from udsr_cli.proposers.protocol import News
from udsr_cli.proposers.shortening import rewriting as shortening
from udsr_cli.proposers.simplify.proposal import reduction
from udsr_cli.proposers.simplify.wording import describe_tree
from udsr_cli.proposers.subproblems import Node, Split, Tree
from udsr_cli.selection.curve_front import CurveFront

POSITIVE = (1, 3)


def fronts_of(tree):
    return [CurveFront(node.problem, Limits()) for node in tree.nodes]


def combine(tree, fronts, budget):
    for node in reversed(range(len(fronts))):
        Combiner(fronts[node]).step(News(divisions=tree.divisions(node, fronts)), budget)


def assert_is_law(formula, law, inputs):
    X = np.random.default_rng(1).uniform(0.5, 6, (100, inputs))
    np.testing.assert_allclose(formula.evaluate(X), parse(law, "abcd").evaluate(X), rtol=1e-9)


@pytest.mark.parametrize(
    ("rows", "inputs", "target", "reason"),
    [
        (30, 3, lambda X, rng: X[:, 0], "too few"),
        (900, 40, lambda X, rng: X[:, 0], "too many"),
        (300, 1, lambda X, rng: X[:, 0], "only one input"),
        (300, 3, lambda X, rng: rng.normal(size=300), "little better than a constant"),
        (300, 3, lambda X, rng: np.zeros(300), "one value"),
        (300, 2, lambda X, rng: 1e200 * (X[:, 0] / X[:, 1] + 1), "size is not between"),
        (300, 2, lambda X, rng: 1e-200 * (X[:, 0] / X[:, 1] + 1), "size is not between"),
    ],
)
def test_steps_aside_with_a_reason(tree_of, rows, inputs, target, reason):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (rows, inputs))
    tree = tree_of(make_problem(X, target(X, rng), split_rows(rows, rng)))
    (line,) = describe_tree(tree, [f"x{i}" for i in range(inputs)], "y")
    assert reason in line
    assert len(tree.nodes) == 1


@pytest.mark.parametrize(
    "column",
    [
        lambda rng, count: np.zeros(count),
        lambda rng, count: np.full(count, 9.81),
        lambda rng, count: rng.integers(0, 2, count).astype(float),
        lambda rng, count: rng.uniform(1, 2, count) * 1e-60,
    ],
)
def test_an_awkward_idle_column_is_dropped(problem_of, tree_of, column):
    tree = tree_of(problem_of("1e40*a*exp(-b)", POSITIVE, POSITIVE, column, rows=500))
    assert set().union(*(formula.variables for formula in tree.nodes[1].inputs)) <= {0, 1}


def test_the_budget_and_the_node_limit_bind(problem_of, tree_of):
    problem = problem_of("a*log(1 + (b + c)/d)", *[POSITIVE] * 4, rows=600)
    budget = Budget(evaluations=1)
    tree = tree_of(problem, budget=budget)
    assert (budget.spent, len(tree.nodes)) == (1, 1)
    assert "budget" in tree.notes[0]
    assert len(tree_of(problem, max_subproblems=1).nodes) == 2 < len(tree_of(problem).nodes)


def test_a_tree_repeats_and_survives_storage(problem_of, tree_of):
    problem = problem_of("a*log(1 + (b + c)/d)", *[POSITIVE] * 4, rows=600)
    stored, arrays = tree_of(problem).to_state()
    copy = Tree.from_state(problem, json.loads(json.dumps(stored)), arrays)
    again = tree_of(problem)
    assert copy.splits == again.splits != []
    for ours, theirs in zip(copy.nodes, again.nodes, strict=True):
        assert (ours.inputs, ours.problem.tolerance) == (theirs.inputs, theirs.problem.tolerance)
        np.testing.assert_array_equal(ours.problem.train.y, theirs.problem.train.y)
        assert repr(ours.problem.likelihoods) == repr(theirs.problem.likelihoods)
    assert copy.examined == set(range(len(copy.nodes)))


def test_a_power_law_needs_no_sub_problem(problem_of, tree_of):
    law = "6.7e-11*a**0.83/b**2"
    tree = tree_of(problem_of(law, POSITIVE, POSITIVE))
    (root,) = fronts_of(tree)
    combine(tree, [root], Budget())
    assert root.exact
    assert_is_law(root.best.formula, law, 2)


def test_the_parents_rows_make_rough_parts_exact(problem_of, tree_of):
    law = "cos(2*a) + log(1 + b**2)"
    tree = tree_of(problem_of(law, POSITIVE, POSITIVE))
    fronts = fronts_of(tree)
    assert tree.splits[-1].test == "additive"
    first, second = tree.splits[-1].children
    assert tree.shares(fronts)[0] < tree.shares(fronts)[first]
    for child, shape in ((first, "cos(2.001*a)"), (second, "log(1.01 + a**2)")):
        rows, formula = tree.nodes[child].problem.train, parse(shape, "a")
        fronts[child].offer(formula + float(np.mean(rows.y - formula.evaluate(rows.X))), "gp")
    combine(tree, fronts, Budget())
    assert fronts[0].exact
    assert fronts[0].best.found_by == "gp"
    assert_is_law(fronts[0].best.formula, law, 2)
    assert not any(tree.shares(fronts))


def test_a_wrong_split_does_not_cost_the_answer(problem_of):
    problem, other = problem_of("a*b + a", POSITIVE, POSITIVE), problem_of("exp(a)", POSITIVE)
    nodes = [Node(problem), Node(other, 0, (parse("a", "ab"),))]
    tree = Tree(nodes, [Split(0, (1,), parse("b*g", "abg"), "scaling")])
    fronts = fronts_of(tree)
    fronts[0].offer(parse("a*b + 1.01*a", "ab"), "linear")
    fronts[1].offer(parse("exp(a)", "a"), "gp")
    before = fronts[0].best
    combine(tree, fronts, Budget())
    assert fronts[0].best is before
    assert tree.shares(fronts)[0] > 0


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("a*sqrt(1 + b**2/a**2 + c**2/a**2)", "sqrt(a**2 + b**2 + c**2)"),
        ("(a**2 - b**2)/(a*c + b*c)", "(a - b)/c"),
        ("sqrt(a**2*b**2/c**2 + 3)/b", "sqrt(a**2/c**2 + 3/b**2)"),
        ("c*(sin(a)*cos(b) + cos(a)*sin(b))", "c*sin(a + b)"),
    ],
)
def test_shortening_works_off_the_main_thread(problem_of, long, short):
    front = CurveFront(problem_of(long, *[POSITIVE] * 3, rows=200), Limits())
    front.offer(parse(long, "abc"), "gp")
    thread = threading.Thread(target=shortening.shorten, args=(front, Budget()))
    thread.start()
    thread.join()
    assert front.best.size <= algebra.size(parse(short, "abc"))
    assert_is_law(front.best.formula, short, 3)


def test_the_first_shortening_of_a_process_does_as_well_as_later_ones():
    script = """
import numpy as np
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.shortening.rewriting import shorten
from udsr_cli.selection.curve_front import CurveFront

rng, law = np.random.default_rng(0), parse("a*sqrt(1 + b**2/a**2 + c**2/a**2)", "abc")
X = rng.uniform(1, 3, (200, 3))
front = CurveFront(make_problem(X, law.evaluate(X), split_rows(200, rng)), Limits())
front.offer(law, "gp")
shorten(front, Budget())
print(front.best.size)
"""
    size = int(subprocess.check_output([sys.executable, "-c", script]))
    assert size == algebra.size(parse("sqrt(a**2 + b**2 + c**2)", "abc"))


def test_shortening_gives_up_on_what_would_take_for_ever(problem_of):
    law = "(a + b + c + d + 1)**90/(a + 2*b + c*d + 3)**80 + (a + b*c + d)**7"
    front = CurveFront(problem_of(law, *[(1, 1.1)] * 4, rows=200), Limits())
    assert front.offer(parse(law, "abcd"), "gp")
    before = front.best
    shortening.shorten(front, Budget())
    assert front.best.size <= before.size


def test_a_sub_problem_keeps_its_limits_over_a_negative_factor_and_in_storage():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (100, 2)) * [-1, 1]
    y = X[:, 0] * np.exp(X[:, 1])
    censoring = -(y < -25).astype(np.int8)
    problem = make_problem(X, np.maximum(y, -25), split_rows(100, rng), censoring=censoring)
    a, b = (parse(name, "ab") for name in "ab")
    proposal = reduction(problem, "scaling", [b], prefactor=a)
    tree = Tree([Node(problem)])
    tree.divide(0, [Node(proposal.parts[0].problem, 0, (b,))], proposal.template, "scaling")
    for each in (tree, Tree.from_state(problem, *tree.to_state())):
        rows = each.nodes[1].problem.train
        assert rows.measured == (y >= -25).sum() < 100
        np.testing.assert_allclose(rows.misses(np.exp(rows.X[:, 0])), 0, atol=1e-12)
