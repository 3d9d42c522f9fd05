"""`fit` with no starts, on mixtures of peaks, exponentials and sinusoids, wherever x's origin lies.

UDSR_TEST_MIXTURES=N tries that many.
"""

import os

import numpy as np
import pytest
from scipy.optimize import least_squares

from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.problem import make_problem
from udsr_cli.models.curve import Curve
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.specified import fit_from_no_start


def mixture(rng):
    """The formula, x, and the true values by name."""
    span = 10 ** rng.uniform(-3, 3)
    low = span * rng.choice([0, 1, 30, 1000])
    terms, values = ["c"], {"c": rng.uniform(0, 3)}
    if (background := rng.integers(3)) == 1:
        terms.append("b*x")
        values["b"] = rng.normal() / span
        values["c"] -= values["b"] * low
    elif background == 2:
        terms.append(f"b*exp(-k*(x - {low}))")
        values |= {"b": rng.uniform(1, 5), "k": rng.uniform(2, 6) / span}
    centre, sinusoids = low + span * rng.uniform(0.15, 0.45), rng.random() < 0.3
    for i in range(rng.integers(1, 4) - sinusoids):
        width = span * rng.uniform(0.02, 0.07)
        shape = rng.choice(
            [f"a{i}*exp(-(x - m{i})**2/(2*s{i}**2))", f"a{i}/(1 + ((x - m{i})/s{i})**2)"]
        )
        terms.append(shape)
        values |= {f"a{i}": rng.uniform(1, 4), f"m{i}": centre, f"s{i}": width}
        centre += width * rng.uniform(1.8, 3.5)
    if sinusoids:
        terms.append("h*sin(w*x + p)")
        values |= {
            "h": rng.uniform(0.3, 2),
            "w": rng.uniform(10, 80) / span,
            "p": rng.uniform(-3, 3),
        }
    return " + ".join(terms), np.linspace(low, low + span, rng.integers(80, 300)), values


@np.errstate(all="ignore")
def reaches_the_true_fit(seed):
    rng = np.random.default_rng(seed)
    text, x, truth = mixture(rng)
    model = Curve.parse(text, ["x"])

    def curve(values):
        return eval(text, {**vars(np), "x": x, **dict(zip(model.names, values, strict=True))})

    start = [truth[name] for name in model.names]
    y = curve(start) + 0.03 * rng.normal(size=len(x))
    least = 2 * least_squares(lambda values: curve(values) - y, start, x_scale="jac").cost
    problem = make_problem(x[:, None], y, (rng.permutation(len(x)), np.arange(0)), loss="absolute")
    found = fit_from_no_start(Judge(problem, NO_LIMITS), model, rng, {})
    return np.sum((curve(found.values) - y) ** 2) <= 1.001 * least


@pytest.mark.slow
def test_nearly_all_reach_the_true_fits_residual():
    count = int(os.environ.get("UDSR_TEST_MIXTURES", 12))
    missed = [seed for seed in range(count) if not reaches_the_true_fit(seed)]
    print(f"{count - len(missed)} of {count}; missed {missed}")
    assert len(missed) <= 0.05 * count
