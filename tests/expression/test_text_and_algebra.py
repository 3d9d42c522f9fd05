import time

import numpy as np
import pytest
import sympy
from scipy.special import erf, gamma

from udsr_cli.errors import UsageError
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits, LimitSettings
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_numpy_text, to_text
from udsr_cli.expression.symbolic import count_nodes, from_sympy, sympy_size, to_sympy
from udsr_cli.selection.prior import form_nats

NAMES = ["x", "y", "z"]
X = np.random.default_rng(0).uniform([0.1, -2, -2], 2, (60, 3))  # x alone is positive


def test_the_printed_formula_is_the_scored_one(random_formulas, stable_rows):
    scope = {**vars(np), "erf": erf, "gamma": gamma, **dict(zip(NAMES, X.T, strict=True))}
    for formula in random_formulas(600, seed=3):
        stable = stable_rows(formula, X)
        if stable.any():
            text = to_numpy_text(formula, NAMES)
            with np.errstate(all="ignore"):
                by_numpy = np.broadcast_to(eval(text, scope), len(X))
            for found in (by_numpy, parse(text, NAMES).evaluate(X)):
                expected = formula.evaluate(X)
                np.testing.assert_allclose(found[stable], expected[stable], rtol=1e-9, err_msg=text)


def test_rewriting_keeps_the_value(random_formulas, stable_rows):
    for formula in random_formulas(800, seed=4):
        stable, expected = stable_rows(formula, X), formula.evaluate(X)
        positive = frozenset({0})
        for other in *algebra.spellings(formula, positive), algebra.under_roots(formula, positive):
            np.testing.assert_allclose(
                other.evaluate(X)[stable],
                expected[stable],
                rtol=1e-6,
                atol=1e-12,
                err_msg=f"{to_text(formula, NAMES)} became {to_text(other, NAMES)}",
            )


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
@pytest.mark.parametrize("text", ["x*y + z", "x**2 + x*y + 3*y**2", "x**2 + 2*x*y + y**2"])
def test_squares_are_completed_rightly_at_any_scale(text, scale):
    formula = parse(f"{scale}*({text})", NAMES)
    for other in algebra.spellings(formula):
        np.testing.assert_allclose(other.evaluate(X), formula.evaluate(X), rtol=1e-9)


@pytest.mark.parametrize("text", ["x/sqrt(1 - x**2/y**2)", "x*y/sqrt(x**2 - y**2)"])
def test_a_customary_root_is_left_alone(text):
    formula, positive = parse(text, NAMES), frozenset({0, 1})
    assert algebra.under_roots(formula, positive) == algebra.tidy(formula, positive)


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("x*x/x + x - 2*y + y", "2*x - y"),
        ("sqrt(x**2)*sqrt(y**2)", "x*sqrt(y**2)"),
        ("exp(2*log(x))*exp(y)/exp(z)", "x**2*exp(y - z)"),
        ("x*y*sin(z) + x*y*z", "x*y*(sin(z) + z)"),
        ("(x + y)**2 - x**2 - y**2", "2*x*y"),
        ("cos(pi/2 - y)/(4*pi)", "sin(y)/(4*pi)"),
        ("6*x/(2*y + 4)", "3*x/(y + 2)"),
        ("exp(0.5*(x - 2000.0))", "exp(x/2 - 1000)"),
        ("(x - 2005.37)**3", "(x - 2005.37)**3"),
        ("x*z*min(y/x, 1)", "z*min(x, y)"),
        ("y*max(z/y, 1)", "y*max(z/y, 1)"),
        ("sqrt(x**2 - 2*x*y + y**2 + z**2)", "sqrt((x - y)**2 + z**2)"),
        ("-2.37*x/(1 - exp(y))", "2.37*x/(exp(y) - 1)"),
        ("-z*log(x/y)", "z*log(y/x)"),
    ],
)
def test_shortest(text, short):
    assert to_text(algebra.shortest(parse(text, NAMES), frozenset({0})), NAMES) == short


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("2/(-exp(y) - 1) + 1", "1 - 2/(exp(y) + 1)"),
        ("z - 2.37*x/(-y - 1)", "z + 2.37*x/(y + 1)"),
        ("x/(-y - 1)", "-x/(y + 1)"),
        ("x*(-y - z)/(-y - 2) + 1", "x*(y + z)/(y + 2) + 1"),
        ("z + x/(-y - 1)**2", "z + x/(y + 1)**2"),
        ("z + sqrt(-y - 1)", "z + sqrt(-y - 1)"),
        ("z - x/(1 - y)", "z - x/(1 - y)"),
    ],
)
def test_a_sign_common_to_a_bracket_is_taken_out_at_no_price(text, tidied):
    formula, positive = parse(text, NAMES), frozenset({0})
    found = algebra.tidy(formula, positive)
    assert to_text(found, NAMES) == tidied
    np.testing.assert_allclose(found.evaluate(X), formula.evaluate(X), rtol=1e-12)
    assert form_nats(found, positive, 3) == pytest.approx(form_nats(formula, positive, 3))


@pytest.mark.parametrize(
    "text",
    [
        "x",
        "-x",
        "x/y",
        "x**(3/2)",
        "2*x - y + 1",
        "x*y/(z + 1)**2",
        "exp(-x**2/2)",
        "1/sqrt(x + y)",
    ],
)
def test_size_is_sympys(text):
    formula = algebra.tidy(parse(text, NAMES))
    assert algebra.size(formula) == sympy_size(formula) == count_nodes(sympy.sympify(text))


def test_sympy_round_trip(random_formulas, stable_rows):
    symbols = sympy.symbols(NAMES)
    for formula in random_formulas(150, seed=5, depth=3):
        if stable_rows(formula, X).all() and not {op.ABS, op.STEP} & set(formula.tokens):
            back = from_sympy(to_sympy(formula, symbols), symbols)
            np.testing.assert_allclose(back.evaluate(X), formula.evaluate(X), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(
    "text",
    ["__import__('os').getcwd()", "x.real", "x +", "w", "x[0]", "1/0", "-" * 9000 + "x", "x\0"],
)
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(UsageError):
        parse(text, NAMES)


def test_nesting_does_not_multiply_a_formulas_size():
    assert len(parse("sinh(cosh(" * 12 + "x" + "))" * 12, NAMES).tokens) == 25
    assert parse("cot(" * 3 + "x" + ")" * 3, NAMES).variables == {0}
    with pytest.raises(UsageError, match="nests too many"):
        parse("cot(" * 14 + "x" + ")" * 14, NAMES)


@pytest.mark.parametrize(
    "text",
    ["(x/9)**100000", "((x/9)**500)**500", "square(" * 17 + "x/9" + ")" * 17, "exp(1e5*log(x/9))"],
)
def test_sympy_does_not_spell_out_a_high_power(text):
    numbers = to_sympy(parse(text, NAMES), sympy.symbols(NAMES)).atoms(sympy.Rational)
    assert all(number.q.bit_length() < 1000 for number in numbers)


def test_nested_tanh_is_counted_at_once():
    started = time.process_time()
    assert sympy_size(parse("tanh(" * 9 + "x/9" + ")" * 9, NAMES)) == 12
    assert time.process_time() - started < 1


def test_a_long_sum_is_told_what_works():
    with pytest.raises(UsageError, match=r"200 operations in a row.*brackets"):
        parse("+".join("x" * 252), NAMES)
    halves = parse("+".join(["(" + "+".join("x" * 126) + ")"] * 2), NAMES)
    np.testing.assert_allclose(halves.evaluate(X), 252 * X[:, 0])


@pytest.mark.parametrize(
    "tokens", [[], ["add", "x0"], ["x0", "x0"], ["const"], ["linear"], ["system"]]
)
def test_damaged_tokens_are_refused(tokens):
    with pytest.raises(ValueError):
        Formula.from_json({"tokens": tokens, "constants": []})


@pytest.mark.parametrize(
    ("settings", "admitted", "refused"),
    [
        ({"operators": ["add", "mul"]}, "x**3 - 2*y", "x/y"),
        ({"operators": ["mul", "div", "sqrt"]}, "x**(-3/2)", "x**0.3"),
        ({"operators": ["add", "sin"]}, "sin(x) + 1", "cos(x)"),
        ({"max_size": 3}, "x*y", "x*y + z"),
        ({"max_nesting": 1}, "sin(x**2)*exp(y)", "sin(x**0.5)"),
        ({"not_inside": {"exp": ["sin"]}}, "sin(exp(x))", "exp(1 + 2*sin(x))"),
        ({"require": ["y"]}, "x*y", "x*z"),
    ],
)
def test_limits(settings, admitted, refused):
    limits = Limits.from_settings(LimitSettings(**settings), {"x": 0, "y": 1, "z": 2})
    formulas = [parse(text, NAMES) for text in (admitted, refused)]
    assert [limits.admits(f, algebra.size(f)) for f in formulas] == [True, False]


def test_a_huge_constant_in_an_exponent_is_one_node():
    assert sympy_size(parse("exp(x - 1e290)", "x")) == sympy_size(parse("exp(x - 2.37)", "x"))
