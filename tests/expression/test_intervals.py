"""Enclosures and verdicts, against plain evaluation on many points and against SymPy."""

import math

import numpy as np
import pytest
import sympy

from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.intervals import enclose_each
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.shape_settings import ShapeSettings
from udsr_cli.expression.shapes import ShapeConstraints

INF = math.inf


def enclose(formula, lows, highs):
    low, high, _ = enclose_each(formula, np.array([lows]), np.array([highs]))
    return low[0], high[0]


def shapes_over(low, high, *shapes):
    settings = ShapeSettings(list(shapes), {name: [low, high] for name in "xyz"})
    X = np.random.default_rng(0).uniform(max(low, -5), min(high, 5), (30, 3))
    return ShapeConstraints.from_settings(settings, {"x": 0, "y": 1, "z": 2}, X)


def test_an_enclosure_holds_every_value(random_formulas):
    rng, bounded = np.random.default_rng(0), 0
    for formula in random_formulas(1500, seed=1, depth=3):
        lows, highs = np.sort(rng.choice([-7, -1, 0, 0.3, 1, 2, 9], (2, 3)), axis=0)
        shares = rng.uniform(1e-6, 1 - 1e-6, (200, 3))
        X = lows + shares * (highs - lows)
        ends = np.where(rng.random((2, 3)) < 0.1, [[-INF], [INF]], [lows, highs])
        low, high = enclose(formula, *ends)
        values = formula.evaluate(X)
        values = values[np.isfinite(values) & (lows < highs).all()]
        slack = 1e-12 * np.abs(values)
        assert (low <= values + slack).all() and (values - slack <= high).all()
        bounded += math.isfinite(high - low)
    assert bounded > 700


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("1/(1 + exp(3*x - y))", (0, 1)),
        ("1 - sigmoid(x)", (0, 1)),
        ("exp(x)*y**2", (0, INF)),
        ("2 + sin(x)*tanh(y)", (1, 3)),
        ("sqrt(x)", (-INF, INF)),
        ("tanh(1/x)", (-INF, INF)),
    ],
)
def test_enclosures_over_all_numbers(text, ends):
    assert enclose(parse(text, "xy"), [-INF] * 2, [INF] * 2) == ends


def test_a_derivative_is_sympys():
    text = "x**y*erf(x)/cosh(x*y) + sqrt(x)*asin(x*y) - tan(x)*log(x + sinh(x))"
    X, symbols = np.random.default_rng(0).uniform(0.1, 0.9, (20, 2)), sympy.symbols("x y")
    expected = sympy.lambdify(symbols, sympy.sympify(text).diff("x", 2))(*X.T)
    found = derivative(derivative(parse(text, "xy"), 0), 0).evaluate(X)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "ends", "shape", "verdict"),
    [
        ("7*x/(2 + x)", (0, INF), "concave(x)", "proved"),
        ("x**2.3/(4 + x**2.3)", (0, INF), "increasing(x)", "proved"),
        ("x*y/(1 + x*y)", (0, 50), "within(0, 1)", "proved"),
        ("x + 0.9*sin(x)", (-20, 20), "increasing(x)", "proved"),
        ("min(x, y)*z", (0, 9), "increasing(x)", "proved"),
        ("abs(x - 1)", (0, 9), "convex(x)", "sampled"),
        ("gamma(x)", (1, 9), "convex(x)", "sampled"),
        ("x + step(x - 2)", (0, 9), "increasing(x)", "sampled"),
        # These break their shape only between the points of any sample.
        ("x - 1e-4*exp(-((x - 3.3)/1e-5)**2)", (0, 9), "increasing(x)", None),
        ("x + 1e-12/(x - 3.3)", (0, 9), "increasing(x)", None),
        ("x - 1e-12/(x - 3.3)", (0, 9), "increasing(x)", None),
        ("x - step(x - 2)/100", (0, 9), "increasing(x)", None),
        ("-abs(x - 1)", (0, 9), "convex(x)", None),
        ("log(x)", (0, 9), "increasing(x)", None),
        ("x - x**2/1e9", (0, INF), "increasing(x)", None),
    ],
)
def test_verdicts(text, ends, shape, verdict):
    found = shapes_over(*ends, shape).verdicts(parse(text, "xyz"))
    assert found == (verdict and {shape: verdict})


def test_no_formula_that_passes_breaks_its_shape(random_formulas):
    rng, passed = np.random.default_rng(1), 0
    X = np.repeat(rng.uniform(0.5, 3, (10, 1, 3)), 1000, axis=1)
    X[:, :, 0] = np.linspace(0.5, 3, 1000)
    checks = {"positive": (0, 1), "decreasing(x)": (1, -1), "convex(x)": (2, 1)}
    shapes = {name: shapes_over(0.5, 3, name) for name in checks}
    for formula in (f for f in random_formulas(150, seed=2, depth=3) if 0 in f.variables):
        values = formula.evaluate(X.reshape(-1, 3)).reshape(10, -1)
        for name, (order, sign) in checks.items():
            if shapes[name].verdicts(formula):
                passed += 1
                least = (sign * np.diff(values, order)).min()
                assert least >= -1e-11 * np.abs(values).max(), (name, to_text(formula, "xyz"))
    assert passed > 60


@pytest.mark.parametrize(
    ("text", "shape", "verdict"),
    [
        ("{a}*x/({b} + x)", "increasing(x)", "proved"),
        ("{a}*x - {b}*x**2/50", "increasing(x)", "proved"),
        ("{a}*exp(-{b}*x)/(1 + {a})", "within(0, 1)", "proved"),
        ("abs(x - {a}) + {b}*x", "convex(x)", "sampled"),
    ],
)
def test_many_curves_get_the_verdict_of_each(text, shape, verdict):
    values = np.random.default_rng(0).uniform(1, 3, (60, 2))
    curves = [parse(text.format(a=a, b=b), ["x"]) for a, b in values]
    shapes = shapes_over(0, 4, shape)
    assert shapes.joint_verdicts(curves) == {shape: verdict} == shapes.joint_verdicts(curves[:5])
    curves[37] = parse(text.format(a=-2.1, b=2.3), ["x"])
    if verdict == "proved":
        assert shapes.joint_verdicts(curves) is None and not shapes.pass_coarse_sample(curves)
        assert np.flatnonzero(~np.array(list(shapes.each_keeps(curves)))).tolist() == [37]


def test_a_narrow_pole_in_one_of_many_curves_prevents_a_proof():
    poles = [*np.linspace(5.1, 9, 40), 1.2345]
    curves = [parse(f"x + 1e-9/({pole} - x)", ["x"]) for pole in poles]
    shapes = shapes_over(0, 4, "increasing(x)")
    assert shapes.joint_verdicts(curves[:-1]) == {"increasing(x)": "proved"}
    assert shapes.joint_verdicts(curves) != {"increasing(x)": "proved"}
