"""Each test fires on a law that has its structure, and not on a near miss that lacks it."""

import numpy as np
import pytest

from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.simplify.wording import describe_tree

POSITIVE, SIGNED = (1, 3), (-1.5, 1.5)
SWITCHES = [
    *("irrelevant_inputs", "scaling", "translation", "separate_terms", "pair_symmetry"),
    *("compositionality", "generalized_symmetry", "generalized_additivity", "separability"),
    *("transformed_separability", "alternatives"),
]


def decades(rng, count):
    return 10 ** rng.uniform(-2, 3, count)


def only(*switches):
    return {name: name in switches for name in SWITCHES}


def gradients(formula, X):
    steps = 1e-6 * np.eye(X.shape[1])
    changes = [formula.evaluate(X * (1 + s)) - formula.evaluate(X * (1 - s)) for s in steps]
    return np.column_stack(changes)


def assert_reduces(tree, law, inputs, within=1e-5):
    """By the law's own derivatives: the first split's g is a function of its inputs alone."""
    split, X = tree.splits[0], tree.nodes[0].problem.train.X[:40]
    child = tree.nodes[split.children[0]]
    assert child.problem.n_inputs == inputs
    columns = [parse(name, "abcdefgh") for name in "abcdefgh"[: X.shape[1]]]
    offset, one = (split.template.substitute([*columns, parse(text, [])]) for text in "01")
    g = gradients((parse(law, "abcdefgh"[: X.shape[1]]) - offset) / (one - offset), X)
    spans = np.stack([gradients(formula, X) for formula in child.inputs], axis=2)
    left = [np.linalg.norm(v - S @ np.linalg.lstsq(S, v)[0]) for S, v in zip(spans, g, strict=True)]
    assert np.median(left / np.linalg.norm(g, axis=1)) < within


# The switch, the ranges, a law on which it must fire, the inputs left, and one where it must not.
REDUCTIONS = [
    ("irrelevant_inputs", [POSITIVE] * 4, "a*log(1 + c)", 2, "a*log(1 + c) + b*d/100"),
    ("scaling", [POSITIVE] * 4, "a**2*log(1 + b*c**2/d)", 1, "exp(a/2)*log(1 + b) + sin(c + d)"),
    ("scaling", [SIGNED] * 3, "a*tanh(b*c)", 1, "tanh(a + b*b)*cos(c)"),
    ("scaling", [decades] * 3, "a*log(1 + b/c)", 1, "log(1 + a)*log(2 + b) + log(1 + c)"),
    ("translation", [SIGNED] * 4, "sin(a - 2*b + c)*cos(d)", 2, "sin(a*b + c)*cos(c*d)"),
    ("translation", [(1, 3), (1e3, 3e3)], "cos(a - b/1000)", 1, "cos(a*b/3000)"),
    ("separate_terms", [POSITIVE] * 3, "cos(a + b) + 3*c*a/b", 2, "cos(a + b) + log(1 + c)*a"),
    ("pair_symmetry", [POSITIVE] * 3, "log(c + (a - b)**2)", 2, "log(c + (a - b*b)**2)"),
    ("pair_symmetry", [POSITIVE] * 3, "sin(a + b)/c", 2, "sin(a + b)/(c + a*a)"),
    ("pair_symmetry", [POSITIVE] * 3, "c*exp(-a/b)", 2, "c*exp(-a/b) + b*b"),
    ("pair_symmetry", [POSITIVE] * 3, "cos(c) + log(1 + a*b)", 2, "cos(c) + log(a + a*b)"),
    ("compositionality", [POSITIVE] * 3, "tanh((a*a - b*c)/4)", 1, "tanh((a*a - b*c)/4) + c"),
    ("generalized_symmetry", [SIGNED] * 3, "cos(c + a*a + b*b)*c", 2, "cos(a + b*c)*(2 + a*b)"),
    ("generalized_additivity", [SIGNED] * 2, "tanh(sin(a) + b**3/2)", 1, "tanh(a + b) + a*a*b"),
]


@pytest.mark.parametrize(("switch", "ranges", "law", "left", "near_miss"), REDUCTIONS)
def test_reductions(problem_of, tree_of, switch, ranges, law, left, near_miss):
    tree = tree_of(problem_of(law, *ranges), max_subproblems=1, **only(switch))
    assert_reduces(tree, law, left)
    assert not tree.nodes[1].approximate
    assert not tree_of(problem_of(near_miss, *ranges), **only(switch)).splits


@pytest.mark.parametrize("backfitting", [True, False])
@pytest.mark.parametrize(
    ("law", "test", "parts"),
    [
        ("cos(2*a) + b*exp(b*c/3)", "additive", ["cos(2*a)", "a*exp(a*b/3)"]),
        ("sin(2*a)*(b*c + cos(b))", "multiplicative", ["sin(2*a)", "a*b + cos(a)"]),
        ("sqrt(3 + cos(2*a) + b*c)", "additive", ["cos(2*a)", "a*b"]),
    ],
)
def test_separability(problem_of, tree_of, law, test, parts, backfitting):
    switches = only("separability", "transformed_separability")
    problem = problem_of(law, *[(-1, 1)] * 3)
    tree = tree_of(problem, max_subproblems=2, backfitting=backfitting, **switches)
    (split,) = tree.splits
    assert split.test == test
    for child, part in zip(split.children, parts, strict=True):
        node = tree.nodes[child]
        rows = node.problem.train
        true = parse(part, "ab").evaluate(rows.X)
        line = np.polyval(np.polyfit(true, rows.y, 1, w=rows.weights), true)
        assert node.approximate
        assert node.problem.error(line, rows) < 2 * node.problem.tolerance < 0.02


def test_what_does_not_separate(problem_of, tree_of):
    coupled = problem_of("cos(2*a) + exp(b) + a*b/20", SIGNED, SIGNED)
    assert not tree_of(coupled, **only("separability", "transformed_separability")).splits
    rooted = problem_of("sqrt(3 + cos(2*a) + b)", SIGNED, SIGNED)
    assert not tree_of(rooted, **only("separability")).splits


def test_output_transforms_are_those_that_can_be_undone(problem_of, tree_of):
    def templates(law):
        tree = tree_of(problem_of(law, POSITIVE), output_transforms=True)
        for split in tree.splits:
            t = tree.nodes[split.children[0]].problem.train.y
            y = split.template.evaluate(np.c_[t, t])
            np.testing.assert_allclose(y, tree.nodes[0].problem.train.y)
        return {split.template for split in tree.splits}

    root, exponential = parse("sqrt(t)", "at"), parse("exp(t)", "at")
    assert {root, exponential} <= templates("a + 1/a")
    assert not {root, exponential} & templates("a - 2")


def test_real_exponents_are_kept_and_marked(problem_of, tree_of):
    law = "c*log(1 + a*b**0.43)"
    tree = tree_of(problem_of(law, decades, decades, POSITIVE))
    assert_reduces(tree, law, 1, within=1e-3)
    assert tree.nodes[1].approximate


def test_noise_neither_hides_a_symmetry_nor_makes_one(problem_of, tree_of):
    law = "a*b/(1 + (c/d)**2)"
    assert_reduces(tree_of(problem_of(law, *[POSITIVE] * 4, noise=0.01)), law, 1)
    assert not tree_of(problem_of("4 + sin(a*b) + a*cos(b)", POSITIVE, POSITIVE, noise=0.01)).splits


def test_correlated_inputs(problem_of, tree_of):
    """On a thin band around a = b, a and b cannot stand in for each other."""
    shared = np.linspace(1, 5, 1500)

    def near(rng, count):
        return shared * rng.uniform(0.9, 1.1, count)

    assert_reduces(tree_of(problem_of("a*exp(-3*a/b)", near, near)), "a*exp(-3*a/b)", 1)


def test_a_difference_then_scaling_in_words(problem_of, tree_of):
    problem = problem_of("a*log(1 + (b - c)/d)", POSITIVE, (4, 6), POSITIVE, POSITIVE, POSITIVE)
    assert describe_tree(tree_of(problem, alternatives=False), ["k", "u", "v", "w", "g"], "y") == [
        "y = h(k, u, v, w)   [no dependence on g]",
        "  h(k, u, v, w) = f(k, u - v, w)   [translation symmetry]",
        "    f(k, u - v, w) = k·p((u - v)/w)   [scaling symmetry]",
    ]


def test_the_papers_network_and_rule(problem_of, tree_of):
    """With no thresholds some test always wins, and here it is the right one."""
    law = "c*cos(a - b)"
    tree = tree_of(
        problem_of(law, *[POSITIVE] * 3, rows=400),
        surrogate="network",
        network_layers=[24, 24],
        network_epochs=100,
        thresholds=False,
        max_subproblems=1,
        **only("pair_symmetry"),
    )
    assert_reduces(tree, law, 2)
