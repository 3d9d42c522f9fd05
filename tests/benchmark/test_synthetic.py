"""The in-domain suite."""

from collections import Counter

import numpy as np
import pytest

from udsr_cli.benchmark.synthetic import draw_synthetic, synthetic_cases


def test_forty_problems_hold_every_width_at_every_height():
    cases = synthetic_cases()
    assert len({case.name for case in cases}) == 400
    drawn = [draw_synthetic(case, 1, np.random.default_rng(0)) for case in cases[40:80]]
    shapes = Counter(each.X.shape for each in drawn)
    assert shapes == {(rows, d): 1 for rows in (50, 100, 150, 200) for d in range(1, 11)}


@pytest.mark.parametrize("number", [0, 13, 27, 399])
def test_the_scale_moves_the_test_rows_alone(number):
    case = synthetic_cases()[number]
    near, far = (draw_synthetic(case, scale, np.random.default_rng(0)) for scale in (1, 16))
    other_seed = draw_synthetic(case, 1, np.random.default_rng(1))
    assert near.law == far.law == other_seed.law
    assert np.array_equal(near.X, far.X)
    assert not np.array_equal(near.X, other_seed.X)
    assert 8 < np.abs(far.X_test).mean() / np.abs(near.X_test).mean() < 24
    assert np.isfinite(far.law.evaluate(far.X_test)).all()
    assert not set(near.X[:, 0]) & set(near.X_test[:, 0])
