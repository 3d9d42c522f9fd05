"""`udsr export format=r`. The text is always checked, and run where there is an Rscript."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.symbols import symbols_for
from udsr_cli.export import export
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import apply, variable
from udsr_cli.expression.parsing import parse

T = np.linspace(0.5, 4, 8)
HEADERS = ["function", "TRUE", "θ", "_a", "c", "gamma", 'q"); stop("\\', "dose (mg)"]


def in_r(source, expression):
    """The numbers that the expression gives."""
    assert source.isascii()
    if not (rscript := shutil.which("Rscript")):
        pytest.skip("R is not installed")
    Path("law.R").write_text(f"{source}\ncat(sprintf('%.17g', {expression}))\n")
    done = subprocess.run([rscript, "--vanilla", "law.R"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.array(done.stdout.split(), float)


def predicted(command, data):
    return pd.read_csv(io.StringIO(command("predict", "run", data).out)).prediction.to_numpy()


def test_every_operator_with_names_that_r_refuses(tmp_path, monkeypatch, write_table):
    monkeypatch.chdir(tmp_path)
    symbols = symbols_for(HEADERS)
    formula = parse("-c**2 + (-θ)**2 - 1e-12*c**-θ**2*(c**θ)**gamma/(4*pi)", symbols) + sum(
        apply(token, *(variable((token + i) % 8) for i in range(op.arity(token))))
        for token in range(op.DEFINED)
    )
    X = np.random.default_rng(0).uniform(0.1, 0.9, (5, 8))
    write_table(**dict(zip(HEADERS, X.T, strict=True)))
    source = export(formula, "r", dict(zip(symbols, HEADERS, strict=True)), "y\nstop(1)")
    assert "function(function.1, TRUE.2, theta.3, a.4, c, gamma, q_stop, dose_mg)" in source
    assert "\nstop(1)" not in source and 'stop("\\' not in source
    table = "read.csv('data.csv', check.names = FALSE, encoding = 'UTF-8')"
    assert in_r(source, f"predict_law({table})") == pytest.approx(formula.evaluate(X), 1e-13)


def test_named_constants_can_be_changed(command, write_table):
    data = write_table(**{"t (h)": T, "y": 3.1 * np.exp(-0.4 * T) + 0.01 * np.sin(9 * T)})
    command("fit", data, "NA*exp(-list*t_h)", "out=run")
    source = command("export", "run", "format=r", "named=true").out
    assert "NA.2*exp(-list*t_h)" in source and "# standard error 0.0" in source
    found = in_r(source, "c(law(2, NA.2 = 1, list = 1), predict_law(read.csv('data.csv')))")
    assert found == pytest.approx([np.exp(-2), *predicted(command, data)])


@pytest.mark.parametrize(
    ("labels", "new"), [(["1.0", "100000", "3"], "7"), (['a"b\\', "Zürich", "x y"], "other")]
)
@pytest.mark.parametrize("named", ["true", "false"])
def test_groups_are_found_as_predict_finds_them(command, write_table, labels, new, named):
    t = np.tile(T, 3)
    y = np.repeat([1.3, 2.1, 4.7], 8) * np.exp(-0.3 * t) + 0.001 * np.sin(9 * t)
    data = write_table(site=np.repeat(labels, 8), t=t, y=y)
    command("fit", data, "A*exp(-k*t)", "group=site", "out=run")
    rows = write_table("new.csv", t=[1, 2, 3, 4], site=[*labels[::-1], new])
    source = command("export", "run", "format=r", f"named={named}").out
    assert "A = constants[row, 1]" in source and ("  k = 0." in source) == (named == "true")
    found = in_r(source, "predict_law(read.csv('new.csv', encoding = 'UTF-8'))")
    assert found == pytest.approx(predicted(command, rows))


def test_a_system_is_what_desolve_takes(command, write_table):
    t = np.linspace(0, 6, 40)
    x = 2 * np.exp(-0.7 * t) + (1.3 * 0.7 * np.sin(t) - 1.3 * np.cos(t)) / 1.49
    data = write_table(t=t, y=x, u=np.sin(t))
    command("fit", data, "y' = -c*y + b*u", "time=t", "out=run")
    source = command("export", "run", "format=r", "named=true").out
    assert "rhs <- function(t, y, parms = NULL, drives) {" in source
    calls = (f"rhs(2, c(y = 3), {parms}, list(sin))[[1]]" for parms in ("NULL", "c(c = 1, b = 2)"))
    expected = [-2.1 + 1.3 * np.sin(2), -3 + 2 * np.sin(2)]
    assert in_r(source, f"c({', '.join(calls)})") == pytest.approx(expected, 1e-2)
