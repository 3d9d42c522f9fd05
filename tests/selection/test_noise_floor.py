import numpy as np
import pytest

from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.selection.noise_floor import at_noise_floor

NAMES = ["x", "y", "z"]
LAW = "x*exp(y) + z"
NOISES = {
    "gaussian": lambda y, rng: y + 0.3 * rng.normal(size=len(y)),
    "relative": lambda y, rng: y * rng.normal(1, 0.03, len(y)),
    "rounding": lambda y, rng: np.round(y * 7) / 7,
    "heavy": lambda y, rng: y + 0.1 * rng.standard_t(3, len(y)),
}


def verdict(truth, answer, noise, rows=3000):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (rows, 3))
    y = noise(parse(truth, NAMES).evaluate(X), rng)
    return at_noise_floor(parse(answer, NAMES), make_problem(X, y, split_rows(rows, rng)))


@pytest.mark.parametrize("noise", NOISES)
def test_the_law_leaves_only_noise(noise):
    assert verdict(LAW, LAW, NOISES[noise])


@pytest.mark.parametrize("missed", ["0.1*cos(3*z)", "0.4*sin(7*x*y)", "0.4*(x - 2)*(z - 2)"])
def test_a_missed_term_shows(missed):
    assert not verdict(f"{LAW} + {missed}", LAW, NOISES["gaussian"])


def test_a_sinusoid_too_fast_to_follow_is_no_noise():
    assert not verdict(f"{LAW} + sin(900*x*y*z)", LAW, lambda y, rng: y)


def test_an_approximation_to_clean_data_is_not_at_a_floor():
    assert not verdict(f"{LAW} + 1e-7*sin(x*y*z)", LAW, lambda y, rng: y)
