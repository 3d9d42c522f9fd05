import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.pretrain.problems.generator import ProblemGenerator
from udsr_cli.pretrain.problems.labels import label
from udsr_cli.pretrain.problems.laws import draw_laws
from udsr_cli.pretrain.problems.paper import draw_paper
from udsr_cli.pretrain.problems.trees import MONOMIALS, RandomTrees, full_grammar, tabulate


def tokens_of(text):
    return tuple(map(op.token_named, text.split()))


def formula_of(tokens, values=None, linear=None):
    """With ONE as a constant, and LINEAR as the input `linear`."""
    spelled = {op.ONE: op.CONST, op.LINEAR: op.VARIABLE + (linear or 0)}
    numbers = [i for i, token in enumerate(tokens) if token in (op.CONST, op.ONE)]
    constants = tuple(1.0 if tokens[i] == op.ONE else values[i] for i in numbers)
    return Formula(tuple(spelled.get(token, token) for token in tokens), constants)


@pytest.mark.parametrize("draw", [draw_paper, draw_laws])
def test_targets_are_the_trees_evaluated_by_numpy_within_their_domains(draw):
    rng, everything = np.random.default_rng(0), np.tile(np.arange(op.CONST) < op.STEP, (200, 1))
    drafts, tables, kept = draw(
        full_grammar(GrammarSettings()), everything, np.ones(200, bool), 50, rng
    )
    kept &= drafts.lengths > 0
    assert kept.sum() > 50
    assert (drafts.tokens[kept] == op.LINEAR).any()
    for k in np.flatnonzero(kept):
        X, n = tables[k, :-1].T, drafts.n_inputs[k]
        assert ((drafts.low[k] <= X) & (drafts.high[k] >= X))[:, :n].all()
        assert not X[:, n:].any()
        polynomial = np.c_[np.ones(50), X][:, MONOMIALS].prod(axis=2) @ drafts.polynomials[k]
        formula = formula_of(drafts.tokens[k, : drafts.lengths[k]].tolist(), drafts.values[k], 6)
        agrees = np.isclose(formula.evaluate(np.c_[X, polynomial]), tables[k, -1], rtol=1e-6)
        assert agrees.mean() > 0.9  # the sine of a huge number has no digits to agree on


def test_points_are_redrawn_and_hopeless_trees_discarded():
    cases = [("log x0", -1, 1), ("log x0", -9, -1), ("log x0", -9.7, 0.3), ("exp x0", 0, 10)]
    low, high = (np.array([[case[i]] * 6 for case in cases], dtype=float) for i in (1, 2))
    tokens = np.array([tokens_of(case[0]) for case in cases], dtype=np.int16)
    ones, polynomials = np.ones(4, dtype=int), np.zeros((4, len(MONOMIALS)))
    drafts = RandomTrees(tokens, np.zeros((4, 2)), 2 * ones, ones, polynomials, low, high, low > 99)
    tables, kept = tabulate(drafts, 500, 5000, 100, np.random.default_rng(0))
    assert kept.tolist() == [True, False, False, True]
    np.testing.assert_allclose(tables[0, -1], np.log(tables[0, 0]))
    assert 90 < tables[3, -1].max() <= 100


@pytest.mark.parametrize("kind", ["paper", "laws"])
def test_trees_obey_the_grammar_and_give_their_tables(kind):
    generate = ProblemGenerator(kind, 64)
    problems, obeys = generate(300, np.random.default_rng(0)), GrammarCheck(generate.grammar)
    assert len(problems.lengths) == 300
    assert set(problems.n_inputs) == {1, 2, 3, 4, 5, 6}
    assert 100 < (problems.mask[:, op.LINEAR] == 0).sum() < 200
    assert np.isfinite(problems.tables).all()
    correlations = []
    for k, length in enumerate(problems.lengths):
        tree, rows = problems.tokens[k, :length].tolist(), problems.problem(k).train
        assert obeys(tree)
        assert not problems.mask[k, tree].any()
        if not {op.CONST, op.LINEAR} & set(tree) and tree[0] not in (op.ADD, op.SUB):
            correlations.append(np.corrcoef(formula_of(tree).evaluate(rows.X), rows.y)[0, 1])
    assert len(correlations) > 20
    assert np.mean(np.abs(correlations) > 0.98) > 0.97


@pytest.mark.parametrize(
    ("tree", "any_units", "expected"),
    [
        ("div mul x1 x0 div x3 x2", False, "mul x0 mul x1 div x2 x3"),
        ("sub add mul const x1 one x0", False, "add x0 x1"),
        ("sqrt sub x0 sub x2 x1", False, "sqrt add x0 sub x1 x2"),
        ("div x0 add x0 one", True, "div x0 add one mul const x0"),
        ("mul sin x1 x0", True, "mul x0 sin mul const x1"),
        ("mul x1 div x0 x0", False, None),
        ("exp sub x0 x0", False, None),
    ],
)
def test_labels(tree, any_units, expected):
    assert label(tokens_of(tree), any_units) == (expected and tokens_of(expected))


def test_a_label_keeps_the_value_of_what_stands_inside_a_function():
    tree = tokens_of("exp mul sub x2 sub x0 div x1 x2 div sub one x0 mul x1 add x2 x0")
    X = np.random.default_rng(0).uniform(1, 2, (9, 3))
    values = formula_of(label(tree, False)).evaluate(X)
    np.testing.assert_allclose(values, formula_of(tree).evaluate(X))
