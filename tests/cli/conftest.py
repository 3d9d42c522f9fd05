import json

import pytest


@pytest.fixture
def fit(command, write_table, tmp_path):
    """Run `udsr fit` on these columns, and return its result.json."""

    def fit(formula, *keys, **columns):
        command("fit", write_table(**columns), formula, *keys, "out=run")
        return json.loads((tmp_path / "run/result.json").read_text())

    return fit
