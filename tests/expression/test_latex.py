"""LaTeX as a paper sets it. It is read back by a parser of its own, and evaluated."""

import math
import re

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from scipy import special

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.recipes import Recipe
from udsr_cli.export import export
from udsr_cli.export.tex_maths import maths_terms
from udsr_cli.export.tex_symbols import symbol
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import apply, constant, variable
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.recognition import unfolded
from udsr_cli.models.curve import Curve

LETTERS = "abcdfghjklmnpqr"
FUNCTIONS = {"ln": np.log, "log10": np.log10, "erf": special.erf, "Faddeeva": special.wofz}
FUNCTIONS |= {"min": min, "max": max, "sgn": np.sign, "Gamma": special.gamma}
FUNCTIONS |= {"step": lambda a: float(a > 0)}


def read_latex(latex, values):
    """As a reader does: factors side by side bind tighter than a slash."""
    for old, new in {r"\operatorname{Re}\, \mathrm{w}": r"\Faddeeva", r"\mathrm{i}": "i"}.items():
        latex = latex.replace(old, new)
    latex = re.sub(r"\\operatorname{(\w+)}", r"\\\1", latex.replace(r"\log_{10}", r"\log10"))
    latex = latex.replace(r"\left|", r"\abs(").replace(r"\right|", ")")
    latex = re.sub(r"\\left|\\right|\\times|\\,", " ", latex)
    tokens = [*re.findall(r"\\log10|\\[A-Za-z]+|[\d.]+|\S", latex), ")"]
    known = {"e": math.e, r"\pi": math.pi, "i": 1j, **values}

    def total():
        value = 0 if tokens[0] == "-" else product()
        while tokens[0] in "+-":
            value += product() if tokens.pop(0) == "+" else -product()
        return value

    def product():
        value = power()
        while tokens[0] not in "+-)},":
            value = value / product() if tokens[0] == "/" and tokens.pop(0) else value * power()
        return value

    def exponent():
        return group()[0] if tokens[0] == "^" and tokens.pop(0) else 1

    def group():
        assert tokens.pop(0) in "({"
        inside = [total()]
        while tokens.pop(0) == ",":
            inside.append(total())
        return inside

    def power():
        if tokens[0] in "({":
            return group()[0] ** exponent()
        if (token := tokens.pop(0)) == r"\frac":
            return group()[0] / group()[0]
        if token in known or token[0].isdigit():
            return np.asarray(known.get(token) or float(token))[()] ** exponent()
        function, raised = FUNCTIONS.get(token[1:]) or getattr(np, token[1:]), exponent()
        return np.real(function(*group())) ** raised

    value = total()
    assert tokens == [")"]
    return value


def check_values(formula, rng):
    X = rng.uniform(0.2, 0.9, (1, len(LETTERS)))
    latex, expected = " ".join(maths_terms(formula, LETTERS)), formula.evaluate(X)[0]
    with np.errstate(all="ignore"):
        found = read_latex(latex, dict(zip(LETTERS, X[0], strict=True)))
    assert not np.isfinite(expected) or found == pytest.approx(expected, 1e-6, 1e-6), latex
    return bool(np.isfinite(expected))


def test_every_standard_model_keeps_its_value():
    rng, entries = np.random.default_rng(0), read_catalogue("on").entries.values()
    assert sum(check_values(entry.model.symbolic(3), rng) for entry in entries) > 0.9 * len(entries)


def test_random_formulas_keep_their_values():
    rng = np.random.default_rng(1)
    numbers = [1, -1, 2, -1.5, 0.37, math.pi / 4, 1e-7, -3.2e-5, math.log(2), math.log(10), math.e]
    tokens = [*range(op.DEFINED), *[op.ADD, op.SUB, op.MUL, op.DIV, op.NEG] * 6]

    def grown(depth):
        if depth == 0 or rng.random() < 0.15:
            is_number = rng.random() < 0.3
            return constant(rng.choice(numbers)) if is_number else variable(rng.integers(6))
        token = int(rng.choice(tokens))
        return apply(token, *(grown(depth - 1) for _ in range(op.arity(token))))

    assert sum(check_values(grown(4), rng) for _ in range(500)) > 300


def named(model, **inputs):
    model = Curve.parse(model, list(inputs or "x")) if isinstance(model, str) else model
    return export(model.symbolic(1), "latex", inputs or {"x": "x"}, "y", model.parameters)


@pytest.mark.parametrize(
    ("written", "latex"),
    [
        ("c + (d - c)/(1 + (x/K)**h)", r"c + \frac{d - c}{1 + (x/K)^{h}}"),
        ("A*exp(-log(2)*x/T)", r"A e^{-\ln(2) x/T}"),
        ("a + b*log10(x)", r"a + b \log_{10}(x)"),
        ("A/(s*sqrt(2*pi))*sin(x)**2", r"\frac{A \sin^{2}(x)}{s \sqrt{2 \pi}}"),
        ("exp(-4*log(2)*x**2/w**2)", r"\exp\left(-\frac{4 \ln(2) x^{2}}{w^{2}}\right)"),
        ("cos(2*pi/365.25*x)", r"\cos\left(\frac{2 \pi x}{365.25}\right)"),
        ("Vmax*x/(Km + x)", r"\frac{V_{\mathrm{max}} x}{K_{\mathrm{m}} + x}"),
        ("e*exp(x) + 6.62607015e-34*x", r"e \exp(x) + 6.62607015 \times 10^{-34} x"),
        ("a*x**(sqrt(7) + 1)", "a x^{3.64575}"),
    ],
)
def test_a_formula_reads_as_it_was_written(written, latex):
    assert named(written).splitlines()[1] == f"y = {latex}"
    assert MathTextParser("path").parse(f"${latex}$").width


def test_a_composite_breaks_into_lines_and_explains_its_letters():
    model = Recipe("3*voigt + line", read_catalogue("on"), ["x"], "y").model
    latex = named(model, two_theta_deg="2θ (deg) 5%")
    assert latex.count(r"\operatorname{Re}") == 3 == latex.count("&\\quad") + 1
    assert r"where $x$ is 2\ensuremath{\theta} (deg) 5\% and $\mathrm{w}$ is the Faddeeva" in latex


def test_the_tailed_gaussian_is_typeset_as_in_a_textbook():
    latex = named(read_catalogue("on").entry("tailed_gaussian").model)
    assert latex.count(r"\operatorname{erf}") == 1
    assert r"\max" not in latex


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("mumax", r"\mu_{\mathrm{max}}"),
        ("Kd2", r"K_{\mathrm{d},2}"),
        ("k1_2", "k_{1,2}"),
        ("EC50", r"\mathrm{EC}_{50}"),
        ("pKa", r"\mathrm{p}K_{\mathrm{a}}"),
        ("lam", r"\lambda"),
        ("mu", r"\mu"),
        ("bottom", r"\mathrm{bottom}"),
    ],
)
def test_parameters_get_subscripts(name, latex):
    assert symbol(name, is_parameter=True) == latex


def test_columns_that_are_words_stay_words():
    assert [symbol(name) for name in ("Wt", "ton")] == [r"\mathrm{Wt}", r"\mathrm{ton}"]


def test_only_numbers_that_were_worked_out_get_a_closed_form():
    for text in ("x/sqrt(2)", "-4*log(2)*x", "x/3600", "exp(1)*x", "0.693147*x"):
        assert to_text(unfolded(parse(text, "x")), "x") == text
    fitted = [constant(value) for value in np.random.default_rng(0).lognormal(0, 3, 2000)]
    assert list(map(unfolded, fitted)) == fitted


@pytest.mark.parametrize(
    ("form", "is_clipped"), [("a - b*t", True), ("max(a - b*t, 0)", False), ("min(a, b/t)", True)]
)
def test_counts_show_only_the_clipping_that_was_written(
    command, write_table, page_of, form, is_clipped
):
    t = np.linspace(0.5, 4, 20)
    data = write_table(t=t, n=np.random.default_rng(0).poisson(200 - 45 * t))
    shown = command("fit", data, form, "loss=poisson", "out=run").out
    latex, page = command("export", "run", "format=latex", "named=true"), page_of("run").text
    typeset = "".join(re.findall('<img alt="([^"]*)" style', page))
    for text in (shown.splitlines()[0], latex.out, typeset):
        assert re.findall("min|max", text) == re.findall("min|max", form)
    for text in (shown, latex.err, page):
        assert ("a value below 0 counts as 0" in text) == is_clipped
    assert "maximum(" in command("export", "run", "format=numpy").out
