"""Each export is run or compiled, and compared with the formula's own values."""

import ctypes
import math
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from udsr_cli.data.symbols import symbols_for
from udsr_cli.export import export
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import apply, constant, variable
from udsr_cli.expression.parsing import parse

HEADERS = ["E", "gamma", "θ", "lambda", "numpy", "X", 'a */ "b"\n??/\\', "year"]
VARIABLES = dict(zip(symbols_for(HEADERS), HEADERS, strict=True))
TARGET = '"""\n#error\\'
X = np.random.default_rng(0).uniform([0.1] * 7 + [1990], [0.9] * 7 + [2020], (20, 8))


def formula(text):
    return parse(text, list(VARIABLES))


FORMULAS = {
    "every operator": sum(
        apply(token, *(variable((token + i) % 7) for i in range(op.arity(token))))
        for token in range(op.DEFINED)
    ),
    "constant": constant(-2.5),
    "all digits": formula("6.674301234567891e-11*E**(3/2)/(4*pi*gamma) - -1e-12*θ**-2"),
    "cancellation": formula("(year - 2005.37)**3"),
    "shifted exponential": formula("3.3*exp(0.51*(year - 2000.3))"),
    "signs": formula("-E**2 + (-θ)**2 - (X - E)/(X*θ)/-gamma + E**-θ**2 * (E**θ)**X"),
    "function of a number": apply(op.SQRT, 2.0) * formula("2.5**X"),
}


def run_python(text, X):
    module = {}
    exec(text, module)
    assert (module["INPUTS"], module["TARGET"]) == (HEADERS, TARGET)
    return np.asarray(module["predict"](X))


def run_sympy(text, X):
    # To lambdify, the symbol gamma would hide the function.
    dummies = {sympy.Symbol(name): sympy.Dummy() for name in VARIABLES}
    function = sympy.lambdify(list(dummies.values()), sympy.sympify(text).xreplace(dummies))
    return np.broadcast_to(function(*X.T), len(X))


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("format", ["sympy", "numpy", "torch"])
def test_python_exports(format, name):
    values = (run_sympy if format == "sympy" else run_python)(
        export(FORMULAS[name], format, VARIABLES, TARGET), X
    )
    np.testing.assert_allclose(values, FORMULAS[name].evaluate(X), rtol=1e-12, strict=True)


@pytest.mark.parametrize("name", FORMULAS)
def test_c(name, tmp_path):
    (tmp_path / "f.c").write_text(export(FORMULAS[name], "c", VARIABLES, TARGET))
    flags = "-std=c99 -Wall -Wextra -Wno-trigraphs -Werror -shared -fPIC f.c -o f.so -lm"
    subprocess.run(["cc", *flags.split()], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(str(tmp_path / "f.so")).predict
    predict.restype = ctypes.c_double
    values = [predict((ctypes.c_double * len(row))(*row)) for row in X]
    np.testing.assert_allclose(values, FORMULAS[name].evaluate(X), rtol=1e-13)


def test_numpy_takes_columns_by_name():
    text = export(formula("E - gamma"), "numpy", VARIABLES, TARGET)
    frame = pd.DataFrame(X, columns=HEADERS)[HEADERS[::-1]]
    assert (run_python(text, frame) == X[:, 0] - X[:, 1]).all()


def test_torch_is_differentiable():
    import torch

    module = {}
    exec(export(formula("E*sin(gamma)"), "torch", VARIABLES, TARGET), module)
    inputs = torch.tensor(X, requires_grad=True)
    module["Model"]()(inputs).sum().backward()
    np.testing.assert_allclose(inputs.grad[:, 1], X[:, 0] * np.cos(X[:, 1]))


USE_JAX = """
import pathlib, runpy, jax, numpy

X = numpy.load("X.npy")
for path in pathlib.Path().glob("*.py"):
    predict = runpy.run_path(path)["predict"]
    values, slopes = jax.jit(predict)(X), jax.jit(jax.grad(lambda rows: predict(rows).sum()))(X)
    numpy.savez(path.stem, values=values, slopes=slopes)
"""


@pytest.mark.parametrize("others", [{}, pytest.param(FORMULAS, marks=pytest.mark.slow)])
def test_jax_compiles_and_differentiates(tmp_path, others):
    """In a process of its own, since JAX starts threads, and later tests fork."""
    cases = others | {"product": formula("E*sin(gamma)")}
    for name, case in cases.items():
        (tmp_path / f"{name}.py").write_text(export(case, "jax", VARIABLES, TARGET), "utf-8")
    np.save(tmp_path / "X.npy", X)
    env = os.environ | {"JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-P", "-c", USE_JAX], cwd=tmp_path, env=env, check=True)
    found = {name: dict(np.load(tmp_path / f"{name}.npz")) for name in cases}
    for name, case in cases.items():
        np.testing.assert_allclose(found[name]["values"], case.evaluate(X), 1e-12, strict=True)
        assert np.isfinite(found[name]["slopes"]).all()
    slopes = found["product"]["slopes"]
    np.testing.assert_allclose(slopes[:, 1], X[:, 0] * np.cos(X[:, 1]), rtol=1e-12)


def evaluate_cell(text, row):
    """By Excel's rules: a sign binds tighter than a power, and powers go from the left."""
    tokens = [*re.findall(r"[A-Z]+\d*|[\d.]+(?:E[+-]\d+)?|.", text.removeprefix("=")), ""]
    levels = [
        {">": lambda a, b: a > b},
        {"+": lambda a, b: a + b, "-": lambda a, b: a - b},
        {"*": lambda a, b: a * b, "/": lambda a, b: a / b},
        {"^": pow},
    ]
    own = {"LN": math.log, "ABS": abs, "SIGN": np.sign, "MIN": min, "MAX": max}
    own |= {"IF": lambda test, a, b: a if test else b, "(": lambda a: a}

    def read(level=0):
        if level < len(levels):
            value = read(level + 1)
            while tokens[0] in levels[level]:
                value = levels[level][tokens.pop(0)](value, read(level + 1))
            return value
        if (token := tokens.pop(0)) == "-":
            return -read(level)
        if re.fullmatch("[A-Z]2", token):
            return row[ord(token[0]) - ord("A")]
        if token[0].isdigit():
            return float(token)
        assert token == "(" or tokens.pop(0) == "("
        arguments = [read()]
        while tokens.pop(0) == ",":
            arguments.append(read())
        return (own.get(token) or getattr(math, token.lower()))(*arguments)

    return read()


@pytest.mark.parametrize("name", FORMULAS)
def test_spreadsheet(name):
    assert evaluate_cell("=-2^2+2^3^2", ()) == 68
    text = export(FORMULAS[name], "spreadsheet", VARIABLES, TARGET)
    values = [evaluate_cell(text, row) for row in X]
    np.testing.assert_allclose(values, FORMULAS[name].evaluate(X), rtol=1e-12)


def test_latex_typesets():
    from matplotlib.mathtext import MathTextParser

    for case in FORMULAS.values():
        assert MathTextParser("path").parse(f"${export(case, 'latex', VARIABLES, TARGET)}$").width


@pytest.mark.parametrize(
    ("symbol", "latex"),
    [
        ("θ", r"\theta"),
        ("lambda_", r"\lambda"),
        ("x1", "x_{1}"),
        ("a_AU", r"a_{\mathrm{AU}}"),
        ("wind_speed_m_s", r"\mathrm{wind\_speed\_m\_s}"),
        ("vdot", r"\mathrm{vdot}"),
    ],
)
def test_latex_symbols(symbol, latex):
    assert export(variable(0), "latex", {symbol: symbol}, "y") == latex
