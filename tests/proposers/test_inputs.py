"""The inputs that are taken from a wide table, against those of the law that made it."""

import numpy as np
import pytest

from udsr_cli.likelihoods.neighbours import by_smoothness
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.inputs import relevant_inputs

X = np.random.default_rng(0).uniform(-1, 1, (400, 40))


@pytest.mark.parametrize(
    ("count", "law"),
    [
        (8, lambda *x: sum(0.7**k * each for k, each in enumerate(x))),
        (4, lambda a, b, c, d: a * b + c * d),
        (3, lambda a, b, c: a * b * c),
    ],
)
def test_weak_terms_and_pure_interactions_are_both_seen(count, law):
    rows = Rows(X, law(*X.T[-count:]), np.ones(len(X)))
    assert set(range(40 - count, 40)) <= set(relevant_inputs(rows))


def test_ties_in_an_input_and_in_the_target_do_not_pass_for_smoothness():
    table = np.column_stack([X[:, :5] > 0, X[:, 5]])
    y = 1.0 * (X[:, 5] + 0.5 * X[:, 6] > 0)
    assert by_smoothness(table, y)[0] == 5
