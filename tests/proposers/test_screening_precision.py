import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import sample_trees
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.dsr_gp.finetune import search_grammar
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.dsr_gp.precision import suits_single
from udsr_cli.proposers.dsr_gp.rounds import Round
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import GpSettings
from udsr_cli.proposers.settings import SearchSettings

GRAMMAR = search_grammar(SearchSettings(), Limits(), 2)


def rows_of(law, low=1.0, high=3.0, robust=False):
    X = np.random.default_rng(0).uniform(low, high, (64, 2))
    return Rows(X, law(*X.T), np.ones(len(X)), robust)


def screened(trees, rows):
    """Scores them as generation 0 of a round, and returns NumPy's errors of their formulas."""
    problem = Problem(rows, 1e-11)
    scorer = Scorer(problem, len(rows), GRAMMAR, SearchSettings())
    Round(trees, 2, GRAMMAR, scorer, GpSettings(enabled=False), 0).advance(np.inf)
    with np.errstate(all="ignore"):
        return np.array(
            [
                problem.error(scorer.formula(trees, k).evaluate(rows.X), rows)
                if np.isfinite(error)
                else np.inf
                for k, error in enumerate(trees.errors)
            ]
        )


def tree(text, *constants):
    trees, tokens = empty_population(1, GRAMMAR.max_length), text.split()
    trees.tokens[0, : len(tokens)], trees.lengths[0] = [*map(op.token_named, tokens)], len(tokens)
    trees.values[0, trees.tokens[0] == op.CONST] = constants
    return trees


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("scale", [1e-7, 1, 1e9])
def test_screened_errors_are_numpys_to_single_precision(scale, robust):
    rows = rows_of(lambda a, b: scale * a * np.sin(a * b), robust=robust)
    trees = empty_population(500, GRAMMAR.max_length)
    trees.tokens[:], trees.lengths[:] = sample_trees(GRAMMAR, 500, np.random.default_rng(0))
    expected = screened(trees, rows)
    defined = trees.errors < 10
    assert defined.sum() > 200 and not np.isnan(trees.errors).any()
    gaps = np.abs(trees.errors[defined] / expected[defined] - 1)
    assert np.quantile(gaps, 0.7 if robust else 0.9) < 1e-4
    assert np.median(gaps) > 1e-11  # or else the round did not use single precision


@pytest.mark.parametrize(
    ("trees", "rows"),
    [
        (tree("sin mul const x0", 1.6), rows_of(lambda a, b: 3 * np.sin(1.7 * a))),
        (tree("exp linear"), rows_of(lambda a, b: np.exp(0.3 * a * b - b))),
        # Terms that cancel, a value beyond single's range, and squares beyond it.
        (tree("sub add x0 div x1 x0 x0"), rows_of(lambda a, b: b / a, 1e3, 1e4)),
        (tree("log add exp x0 exp x1"), rows_of(np.logaddexp, 1, 300)),
        (tree("exp x0"), rows_of(lambda a, b: 1e-25 * np.exp(a), 55, 60)),
        # Tables that do not suit it.
        (tree("div x0 square x1"), rows_of(lambda a, b: 6.6e-34 * a / b**2, 1e-30, 1e-28)),
        (tree("sin x0"), rows_of(lambda a, b: np.sin(a), 9e4, 9e4 + 5)),
        (tree("mul x0 x1"), rows_of(lambda a, b: 1e50 * a * b)),
    ],
)
def test_a_law_is_screened_as_exact(trees, rows):
    expected = screened(trees, rows)
    assert max(trees.errors[0], expected[0]) < 1e-10


def test_an_error_below_single_precision_is_still_measured():
    rows, trees = rows_of(lambda a, b: a * b + 1e-8 * np.sin(9 * a)), tree("mul x0 x1")
    screened(trees, rows)
    design = np.column_stack([np.ones(64), rows.X.prod(axis=1)])
    expected = np.sqrt(np.linalg.lstsq(design, rows.y)[1] / 64) / rows.y.std()
    np.testing.assert_allclose(trees.errors, expected, rtol=1e-5)


def test_zeros_and_constant_columns_suit_single_precision():
    X = np.column_stack([np.arange(64.0), np.full(64, 7.0)])
    assert suits_single(Rows(X, X[:, 0] ** 2, np.ones(64)))
