"""Inverses of formulas, and the target's transforms that are made from them, against NumPy."""

import numpy as np
import pytest

from udsr_cli.expression.inverses import inverse
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.transforms import TRANSFORMS

Y = np.linspace(0.05, 0.95, 19)
FORWARD = {
    "identity": lambda y: y,
    "log1m": lambda y: np.log1p(-y),
    "log1p_reciprocal": lambda y: np.log1p(1 / y),
    "logit": lambda y: np.log(1 / y - 1),
}


@pytest.mark.parametrize("text", ["3 - 2/sigmoid(x)", "tanh(sqrt(x)/4)*5", "-acos(0.1 + x/2)"])
def test_the_inverse_gives_the_input_back(text):
    formula = parse(text, ["x"])
    values = formula.evaluate(Y[:, None])
    np.testing.assert_allclose(inverse(formula).evaluate(values[:, None]), Y)


def test_an_operator_without_an_inverse_is_refused():
    with pytest.raises(ValueError, match="no inverse"):
        inverse(parse("1 + abs(x)", ["x"]))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_is_the_function_that_it_is_named_for(name):
    transform, function = TRANSFORMS[name], FORWARD.get(name) or getattr(np, name)
    np.testing.assert_allclose(transform.forward(Y), function(Y), atol=1e-14)
    np.testing.assert_allclose(transform.slope(Y), np.abs(function(Y + 1e-8j).imag) / 1e-8, 1e-6)
