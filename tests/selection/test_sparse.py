"""The sparse selector and the Levenberg-Marquardt driver, against plain least squares and SciPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import least_squares

from udsr_cli.fitting.marquardt import Damping, minimise
from udsr_cli.fitting.sparse import Backward, ColumnPool, Forward, Selector, orthonormal

RNG = np.random.default_rng(0)
COLUMNS = RNG.normal(size=(9, 60)) + 2 * RNG.normal(size=60)
TARGET = np.array([3.0, -2, -1]) @ COLUMNS[[1, 4, 7]] + 0.1 * RNG.normal(size=60)


def squares(columns):
    return np.linalg.lstsq(np.transpose(columns), TARGET)[1][0]


def test_a_gain_is_what_a_refit_takes_off():
    sites, features = COLUMNS[:2], COLUMNS[2:5]
    candidates = ColumnPool((sites, features), (np.ones((1, 60)), COLUMNS[7:]))
    forward = Forward(candidates, TARGET, orthonormal(COLUMNS[None, 6:7]))
    forward.add(COLUMNS[7:8])
    formed = [*(site * feature for site in sites for feature in features), COLUMNS[8]]
    expected = [squares(COLUMNS[6:8]) - squares([*COLUMNS[6:8], column]) for column in formed]
    np.testing.assert_allclose(forward.gains()[0], np.insert(expected, 6, 0), rtol=1e-8)


def test_a_large_pool_keeps_its_columns_in_order():
    columns = np.random.default_rng(1).normal(size=(40_001, 60))
    pool = ColumnPool.of(columns)
    np.testing.assert_allclose(pool.squares[0], (columns**2).sum(axis=1))
    np.testing.assert_allclose(pool.dot(TARGET[None, None])[0, 0], columns @ TARGET, atol=1e-9)


def test_dropping_a_column_equals_a_fit_without_it():
    backward = Backward(COLUMNS, TARGET)
    backward.drop(4)
    backward.drop(0)
    kept = COLUMNS[backward.kept]
    np.testing.assert_allclose(backward.coefficients, np.linalg.lstsq(kept.T, TARGET)[0])
    without = [squares(np.delete(kept, k, axis=0)) for k in range(len(kept))]
    np.testing.assert_allclose(backward.squares + backward.losses(), without)


class Schwarz(Selector):
    def nats(self, squares, count):
        return (60 * np.log(squares) + count * np.log(60)) / 2


@pytest.mark.parametrize("forwards", [True, False])
def test_the_selector_finds_the_best_subset(forwards):
    selector = Schwarz(COLUMNS, TARGET, np.zeros(9), most=5)
    if forwards:
        assert [len(each) for each in selector.grow(np.arange(9), 9, width=8)] == [1, 2, 3, 4, 5]
    else:
        selector.prune(range(9))
    subsets = (each for count in range(1, 6) for each in combinations(range(9), count))
    nats, columns = min((selector.nats(squares(COLUMNS[list(s)]), len(s)), s) for s in subsets)
    assert selector.best()[0] == (pytest.approx(nats), columns)


def test_the_driver_damps_its_way_to_scipys_optimum():
    x = np.linspace(0, 5, 60)

    def residuals(p):
        return 4 * np.exp(-0.8 * x) + 0.01 * TARGET - p[0] * np.exp(p[1] * x)

    def step(p, damping):
        jacobian = np.array([np.exp(p[1] * x), p[0] * x * np.exp(p[1] * x)])
        gram = jacobian @ jacobian.T
        return p + np.linalg.solve(gram + damping * np.diag(np.diag(gram)), jacobian @ residuals(p))

    def gain(p, trial):
        return np.linalg.norm(residuals(p)) - np.linalg.norm(residuals(trial))

    start = np.array([1.0, -5.0])
    assert gain(start, step(start, 0)) < 0
    expected = least_squares(residuals, [4, -0.8]).x
    np.testing.assert_allclose(minimise(start, step, gain, 60, Damping()), expected, rtol=1e-5)
    assert minimise(start, step, gain, 60, Damping(most=1e-4)) is start
