"""Long formulas whose constants lie in narrow valleys."""

import numpy as np
import pytest

from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve


@pytest.mark.parametrize(
    ("form", "law"),
    [
        ("a*sin(b*x**2*y + c*x)", lambda x, y: 2 * np.sin(1.7 * x**2 * y - 3.1 * x)),
        ("a*x + b*cos(c*y + d*exp(x/2))", lambda x, y: x + 4 * np.cos(2.4 * y - np.exp(x / 2))),
    ],
)
@np.errstate(all="ignore")
def test_a_fast_phase_is_found_from_no_start(form, law):
    rng = np.random.default_rng(0)
    X = rng.uniform(-10, 10, (1000, 2))
    rows = Rows(X, law(*X.T), np.ones(len(X)))
    found, _ = Multistart(rows, [0, 1], rng).continued(Curve.parse(form, ["x", "y"]))
    fresh = rng.uniform(-10, 10, (100, 2))
    assert found.formula.evaluate(fresh) == pytest.approx(law(*fresh.T), abs=1e-6)
