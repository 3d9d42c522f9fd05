"""What other tools must read of an answer, and the user's own files beside a run."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sympy

from udsr_cli.export.tex_symbols import symbol, text
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_numpy_text

T = np.linspace(0.5, 4, 12)
LABELS = ["≥70 °C", "Zürich–Łódź", "α₂β ±5‰", "温度", r"\input{x} 5%"]


def check_compiles(source):
    """By pdfLaTeX, if there is one."""
    assert source.isascii()
    if shutil.which("pdflatex"):
        body = source if source.startswith(r"\begin{equation}") else rf"\[{source}\]"
        start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
        Path("a.tex").write_text(f"{start}\n{body}\n\\end{{document}}")
        flags = "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode"
        done = subprocess.run(["pdflatex", *flags, "a.tex"], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-1000:]


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("ΔH", r"\mathrm{\Delta H}"),
        ("dose_µg", r"\mathrm{dose\_\mu g}"),
        ("Ω", r"\Omega"),
        ("σ_α", r"\sigma_{\alpha}"),
        ("größe", r"\text{gr\"{o}{\ss}e}"),
    ],
)
def test_symbols_beyond_ascii(name, latex):
    assert symbol(name) == latex


def test_text_beyond_ascii():
    assert text("m² ≥ é") == r"\text{m\textsuperscript{2} \ensuremath{\geq} \'{e}}"
    assert "[U+0416]" in text("Ж")
    assert text("＼x") == r"\text{\textbackslash{}x}"


def test_latex_of_groups_compiles(command, write_table):
    t = np.tile(T, len(LABELS))
    y = np.repeat([1.3, 2.1, 3.4, 4.7, 5.9], len(T)) * np.exp(-0.3 * t)
    table = write_table(**{"Größe": np.repeat(LABELS, len(T)), "τ (µs)": t, "ΔH (kJ·mol⁻¹)": y})
    command("fit", table, "Φ0*exp(-λ*τ_μs)", "group=Größe", "out=run")
    for named in ("true", "false"):
        shown = command("export", "run", "format=latex", f"named={named}")
        check_compiles(shown.out.strip())
        assert r"\input{" not in shown.out and "code points" in shown.err


def test_latex_of_a_system_compiles(command, write_table):
    table = write_table(**{"t": T, "Δθ": 3 * np.exp(-0.4 * T), "é": 2 * np.exp(-0.7 * T)})
    command("fit", table, "Δθ' = -γ*Δθ; é' = -κ*é", "time=t", "out=run")
    for named in ("true", "false"):
        check_compiles(command("export", "run", "format=latex", f"named={named}").out.strip())


@pytest.mark.parametrize(
    "written",
    [
        "max(2 - x, 0)",
        "min(max(1e-13*x**40, 0), 1)",
        "max(x, 1e20*(x - 3), 1.5)",
        "x*step(x - 2) + sign(x - 1)*abs(x - 3) + sigmoid(x)",
    ],
)
def test_numpy_and_sympy_read_an_expression_alike(written):
    formula, x = parse(written, ["x"]), np.linspace(0.5, 4, 8)
    expression, expected = to_numpy_text(formula, ["x"]), formula.evaluate(x[:, None])
    np.testing.assert_allclose(eval(expression, {**vars(np), "x": x}), expected, rtol=1e-14)
    by_sympy = [float(sympy.sympify(expression).subs("x", at)) for at in x]
    np.testing.assert_allclose(by_sympy, expected, rtol=1e-13)


def test_a_deep_nest_of_choices_stays_short():
    formula = parse(f"max({', '.join(f'{k}*x' for k in range(2, 40))})", ["x"])
    assert len(to_numpy_text(formula, ["x"])) < 50_000


def test_sympy_reads_a_rate(command, write_table):
    counts = np.random.default_rng(0).poisson(200 - 45 * T)
    command("fit", write_table(t=T, n=counts), "a - b*t", "loss=poisson", "out=run")
    rate = sympy.sympify(json.loads(Path("run/result.json").read_text())["expression"])
    assert rate.subs("t", 9) == 0 and float(rate.subs("t", 1)) == pytest.approx(155, rel=0.1)


def test_report_keeps_a_page_that_it_did_not_write(command, write_table, page_of):
    command("fit", write_table(t=T, y=np.sqrt(T)), "a*t", "out=run")
    Path("run/report.html").write_text("<p>My notes on the udsr report</p>")
    for _ in range(2):
        assert "udsr report" in page_of("run").text
    assert Path("run/report-2.html").exists()
    assert Path("run/report.html").read_text() == "<p>My notes on the udsr report</p>"
    assert len(list(Path("run").glob("*.html"))) == 2


def test_report_keeps_results_that_it_did_not_write(command, stored):
    stored("benchmark_v1").rename("study")
    Path("study/results.csv").write_text("x,y\n1,2\n")
    for _ in range(2):
        shown = command("report", "study").out
        assert "results-2.csv" in shown and "report.html" in shown
    assert Path("study/results.csv").read_text() == "x,y\n1,2\n"


def test_solve_keeps_a_file_with_the_name_of_an_artifact(command, write_table):
    np.savez("linear.npz", mine=T)
    shown = command("solve", write_table(t=T, y=2 * T), "out=.", status=2)
    assert "linear.npz" in shown.err and "mine" in np.load("linear.npz")


@pytest.mark.slow
def test_output_is_utf8_whatever_the_locale(command, udsr, write_table):
    command("fit", table := write_table(**{"θ": T, "y": np.sqrt(T)}), "a*θ", "out=run")
    assert udsr("predict", "run", table, env={"PYTHONIOENCODING": "ascii"}).stdout.startswith("θ,")
