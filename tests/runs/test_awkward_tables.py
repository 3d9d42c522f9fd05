"""No valid table crashes a solve. UDSR_TEST_TABLES=N tries that many."""

import json
import os

import numpy as np
import pytest

from udsr_cli.data.table import table_from_arrays
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve


def column(rng, rows):
    plain = rng.uniform(0.5, 3, rows)
    kinds = [
        plain,
        rng.normal(size=rows),
        10 ** rng.uniform(-50, 50, rows),
        rng.integers(3, size=rows).astype(float),
        np.where(np.arange(rows) == rng.integers(rows), 1e9, plain * rng.integers(2)),
        1e6 + 1e-9 * plain,
        plain * 10.0 ** rng.choice([-290, -150, 150, 290]),
        np.arange(rows) - rows // 2.0,
    ]
    return kinds[rng.integers(len(kinds))]


@np.errstate(all="ignore")
def awkward(rng):
    rows = rng.choice([3, 5, 12, 60, 1200])
    X = np.column_stack([column(rng, rows) for _ in range(rng.integers(1, 4))])
    a, b = X.T[0], X.T[-1]
    y = [column(rng, rows), a * b, a / (1 + np.abs(b)), a + 1e200 * b, np.sqrt(np.abs(a))]
    y = y[rng.integers(len(y))] * rng.normal(1, rng.choice([0, 0.05]), rows)
    weights = 10 ** rng.uniform(-8, 8, rows) if rng.random() < 0.15 else None
    return table_from_arrays(X, np.nan_to_num(y).clip(-1e299, 1e299), weights=weights)


@pytest.mark.parametrize("seed", range(int(os.environ.get("UDSR_TEST_TABLES", 12))))
@pytest.mark.slow
def test_an_awkward_table_gets_an_answer(seed):
    rng = np.random.default_rng(seed)
    table, loss = awkward(rng), str(rng.choice(["auto"] * 4 + ["robust", "mixed", "student"]))
    budget = {"seconds": None, "evaluations": 3000}
    result = solve(table, make_settings({"budget": budget, "threads": 1, "loss": loss}))
    assert np.isfinite(result.best.formula.evaluate(table.X)).all()
    json.dumps(result.to_json(), allow_nan=False)
