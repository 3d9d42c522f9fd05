"""The answer never calls the signal noise. UDSR_TEST_TABLES=N tries that many tables."""

import os

import numpy as np
import pytest

from udsr_cli.data.table import table_from_arrays
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve


def bumps(rng, u, count, widths):
    centres, heights = rng.uniform(0.1, 0.9, count), 10 ** rng.uniform(0.3, 1.7, count)
    return np.exp(-(((u[:, None] - centres) / rng.uniform(*widths, count)) ** 2) / 2) @ heights


def peaks(rng, u):
    return np.exp(-rng.choice([0, 2]) * u) + bumps(rng, u, rng.integers(1, 5), (0.02, 0.07))


def spikes(rng, u):
    """Each is about four rows wide at half of its height."""
    return 1 + bumps(rng, u, rng.integers(1, 4), (1.5 / len(u), 2 / len(u)))


def steps(rng, u):
    count = rng.integers(1, 4)
    return 1 + (u[:, None] > rng.uniform(0.1, 0.9, count)) @ 10 ** rng.uniform(0, 1.5, count)


def sinusoids(rng, u):
    count = rng.integers(2, 4)
    phases = np.outer(u, rng.uniform(6, len(u) / 2, count)) + rng.uniform(0, 6, count)
    return rng.choice([0, 4]) + np.sin(phases) @ rng.uniform(0.3, 1, count)


def decays(rng, u):
    rates = rng.uniform(8, 30) / 3.0 ** np.arange(rng.integers(1, 4))
    return np.exp(-np.outer(u, rates)) @ 0.02 ** np.arange(len(rates))


KINDS = [peaks, spikes, steps, sinusoids, decays]


def draw(seed):
    rng = np.random.default_rng(2000 + seed)
    rows = rng.choice([50, 100, 200, 400])
    u = np.linspace(0, 1, rows) if rng.random() < 0.7 else np.sort(rng.random(rows))
    f = KINDS[seed % len(KINDS)](rng, u)
    size = rng.choice([np.full(rows, f.std()), np.sqrt(np.abs(f) * f.std()), np.abs(f)])
    y = f + 10 ** rng.uniform(-3, -1.3) * size * rng.normal(size=rows)
    X = (rng.choice([0, 0.1, 3]) + u[:, None]) * 10 ** rng.uniform(-1, 3)
    if rng.random() < 0.2:
        X = np.column_stack([X, rng.random(rows)])
    return X, y * 10 ** rng.uniform(-2, 3)


def solved(X, y, evaluations=30_000):
    budget = {"seconds": None, "evaluations": evaluations}
    return solve(table_from_arrays(X, y), make_settings({"budget": budget, "threads": 1}))


@pytest.mark.parametrize("seed", range(int(os.environ.get("UDSR_TEST_TABLES", 5))))
@pytest.mark.slow
def test_no_other_formula_of_the_run_explains_much_more(seed):
    X, y = draw(seed)
    result = solved(X, y)
    others = [*result.front, *(rival for rival in result.rivals)]
    allowed = 0.05 if len(y) > 50 else 0.07  # among so few rows, a narrow feature may be noise
    assert result.best.r2 > max(member.r2 for member in others) - allowed
