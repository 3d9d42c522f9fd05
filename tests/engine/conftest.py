import time

import numpy as np
import pytest

from udsr_cli.data.table import table_from_arrays
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve


@pytest.fixture(scope="session")
def columns():
    """It divides, and its noise keeps every proposer at work."""
    rng = np.random.default_rng(1)
    a, b, c = rng.uniform(1, 3, (3, 300))
    return {"a": a, "b": b, "c": c, "y": a * np.exp(np.sin(b / c)) + 0.003 * rng.normal(size=300)}


@pytest.fixture(scope="session")
def solved(columns):
    """Solve it under an evaluation budget.

    The catalogue and the closed forms begin before any worker is ready, and so stay in this
    process. With less of them, the budget goes to the searches that spread over the workers.
    """
    *inputs, y = columns.values()
    table = table_from_arrays(np.column_stack(inputs), y, list("abc"))

    def run(folder=None, evaluations=100_000, **keys):
        budget = {"seconds": None, "evaluations": evaluations}
        keys = {"budget": budget, "answer.patience": None, "threads": 1, **keys}
        keys |= {
            "catalogue": "off",
            "lm.forms": {"functions": [], "transforms": [], "rates": False},
        }
        return solve(table, make_settings(keys), folder)

    return run


@pytest.fixture(scope="session")
def on_one_worker(solved):
    return solved()


@pytest.fixture
def until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return value

    return wait
