"""`generator=hard`: what its problems are like, and that their labels are true of them."""

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import FUNCTIONS
from udsr_cli.expression.parsing import parse
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.pretrain.problems.generator import ProblemGenerator
from udsr_cli.pretrain.problems.labels import label
from udsr_cli.pretrain.problems.measurement import draw_row_count, noisy, residual
from udsr_cli.pretrain.problems.spelling import spelled
from udsr_cli.pretrain.settings import TransformerSettings
from udsr_cli.pretrain.transformer.passes import PADDING
from udsr_cli.pretrain.transformer.task import TransformerTask


def trees_of(model, generator):
    rng = np.random.default_rng(0)
    if model == "controller":
        problems = ProblemGenerator(generator, 16)(200, rng)
        return [row[:n].tolist() for row, n in zip(problems.tokens, problems.lengths, strict=True)]
    batch = TransformerTask(TransformerSettings(generator=generator, batch_size=200)).make_batch(
        rng
    )
    return [vocabulary.TOKENS[w[w != PADDING]].tolist() for group in batch for w in group.words]


@pytest.mark.parametrize("model", ["controller", "transformer"])
def test_most_hard_problems_hold_functions_and_some_none(model):
    counts = np.array([sum(t in FUNCTIONS for t in tree) for tree in trees_of(model, "hard")])
    assert 0.1 < np.mean(counts == 0) < 0.35
    assert np.mean(counts > 1) > 0.25


def test_the_controller_sees_few_rows_repeated_as_a_search_shows_them():
    problems, counts = ProblemGenerator("hard", 128)(100, np.random.default_rng(0)), []
    for table in problems.tables:
        counts.append(len(np.unique(table[0])))
        np.testing.assert_array_equal(table, table[:, np.arange(128) % counts[-1]])
    assert min(counts) >= 12 and max(counts) == 128
    assert 30 < sum(count <= 60 for count in counts) < 60


def test_row_counts_suit_any_network():
    rng = np.random.default_rng(0)
    assert {draw_row_count(6, 8, rng) for _ in range(30)} == {8}
    assert min(draw_row_count(10, 200, rng) for _ in range(300)) == 40


def test_noise_is_absolute_or_proportional_and_up_to_a_tenth():
    rng, y = np.random.default_rng(0), np.repeat([1.0, 100.0], 500)
    small, large = np.array([(noisy(y, rng) - y).reshape(2, -1).std(axis=1) for _ in range(200)]).T
    ratios = large[small > 0] / small[small > 0]
    assert 80 < len(ratios) < 140
    assert set(np.round(np.log10(ratios))) == {0, 2}
    assert 6 < large.max() < 11


def test_a_residual_is_what_least_squares_leaves():
    rng, shrunk = np.random.default_rng(0), 0
    x = rng.uniform(1, 3, 40)
    y, powers = np.sin(3 * x), x[:, None] ** [-1, 0, 1, 2]
    for _ in range(20):
        left = residual(x[:, None], y, rng)
        taken = y - left
        np.testing.assert_allclose(powers @ np.linalg.lstsq(powers, taken)[0], taken, atol=1e-9)
        assert left @ taken == pytest.approx(0, abs=1e-9)
        shrunk += left.std() < 0.99 * y.std()
    assert shrunk > 5
    assert residual(x[:, None], 2 * x, rng).std() > 0.1 * x.std()  # never explained away


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3*sqrt(2 - a)", "sqrt add one mul const x0"),
        ("sqrt(a - 2)", "sqrt add const x0"),
        ("b*exp(4 - 2*a) + 7", "mul x1 exp mul const x0"),
        ("a**-1.5/(b + 3)**2", "div pow x0 const square add one mul const x1"),
    ],
)
def test_a_formulas_label_has_the_constants_that_it_needs(text, expected):
    tree = label(spelled(parse(text, ("a", "b")), np.ones((1, 2)), signed=True), True)
    assert " ".join(map(op.token_name, tree)) == expected


def test_the_tables_of_one_formula_share_its_words_and_not_its_rows():
    task = TransformerTask(TransformerSettings(generator="hard", batch_size=22, tables=4))
    for group in task.make_batch(np.random.default_rng(0)):
        _, counts = np.unique(group.words, axis=0, return_counts=True)
        assert sorted(counts) == [3, 4, 4]
        assert len(np.unique(group.prepared[1], axis=0)) == 11
