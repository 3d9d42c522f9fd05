"""The periodogram, the central difference, power laws and the test of serial correlation."""

import numpy as np
import pytest
from scipy.signal import lombscargle

from udsr_cli.expression.derivatives import central_difference
from udsr_cli.fitting.periodogram import periodogram
from udsr_cli.fitting.regression import power_law
from udsr_cli.likelihoods.neighbours import robust_z_score


def test_the_periodogram_of_uneven_rows_peaks_where_lomb_and_scargles_does():
    rng = np.random.default_rng(0)
    x = rng.uniform(-5, 5, 200)
    y = np.sin(7.3 * x) + 0.3 * rng.normal(size=200)
    frequencies, amplitudes = periodogram(x, y, 0.02, 8192)
    expected = frequencies[1:][lombscargle(x, y, frequencies[1:]).argmax()]
    assert frequencies[amplitudes.argmax()] == pytest.approx(expected, abs=frequencies[1] * 1.5)
    assert expected == pytest.approx(7.3, abs=0.1)


def test_a_central_difference_takes_a_step_for_each_row_or_several_directions():
    def function(X):
        return X[:, 0] * np.log(X[:, 1])

    X = np.array([[2.0, 1e-9], [3.0, 1e9]])
    by_row = central_difference(function, X, 1e-5 * X[:, 1], np.array([0.0, 1.0]))
    np.testing.assert_allclose(by_row, X[:, 0] / X[:, 1], rtol=1e-8)
    gradient = central_difference(function, np.array([2.0, 5.0]), 1e-5, np.eye(2))
    np.testing.assert_allclose(gradient, [np.log(5), 2 / 5], rtol=1e-8)


def test_the_robust_z_score_is_standard_under_noise_of_uneven_size():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1000, 200)) * np.geomspace(1, 100, 200)
    scores = [robust_z_score(each[1:] * each[:-1]) for each in noise]
    assert np.mean(scores) == pytest.approx(0, abs=0.1)
    assert np.std(scores) == pytest.approx(1, abs=0.1)


def test_a_power_law_is_found_despite_signs_zeros_and_a_constant_base():
    a, b = np.random.default_rng(0).normal(size=(2, 50)) * [[1e-30], [1e10]]
    a[:5] = 0
    exponents, residuals = power_law(np.array([a, b, np.full(50, 7.0)]), -3 * a**2 / b)
    np.testing.assert_allclose(exponents, [2, -1, 0], atol=1e-9)
    np.testing.assert_allclose(residuals[5:], 0, atol=1e-9)
