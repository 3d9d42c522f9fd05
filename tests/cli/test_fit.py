"""`udsr fit`, and `predict` and `export` on the folder that it writes."""

import csv
import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

T = np.linspace(0, 4, 40)
Y = 5 * np.exp(-0.7 * T) + 0.02 * np.random.default_rng(0).normal(size=40)


@pytest.fixture
def root_run(command, write_table):
    """y = 2·sqrt(u) + v, trained on u from 1 to 9."""
    u, v = np.linspace(1, 9, 9), np.arange(9) % 3
    command("fit", write_table(u=u, v=v, y=2 * np.sqrt(u) + v), "a*sqrt(u) + v", "out=run")
    return "run"


def test_fit_agrees_with_curve_fit(write_table, tmp_path, command):
    data = write_table(**{"t (s)": T, "spare": [""] + ["<1"] * 39, "y": Y, "σ": 0.02 + T / 100})
    shown = command("fit", data, "-a*exp(-b*t_s)", "errors=σ", "out=run")
    result = json.loads((tmp_path / "run/result.json").read_text())
    values, covariance = curve_fit(
        lambda t, a, b: -a * np.exp(-b * t), T, Y, sigma=0.02 + T / 100, absolute_sigma=True
    )
    for name, value, variance in zip("ab", values, np.diag(covariance), strict=True):
        found = [result["parameters"][name][key] for key in ("value", "standard_error")]
        assert found == pytest.approx([value, variance**0.5], rel=1e-4)
    assert f"b = {values[1]:.4f} ± {covariance[1, 1] ** 0.5:.4f}" in shown.out
    assert "χ² per degree of freedom" in shown.err


def test_a_formula_with_no_free_names_is_scored(command, write_table):
    shown = command("fit", write_table(t=T, y=Y), "5*exp(-0.7*t)", "out=run")
    assert f"RMSE {np.sqrt(np.mean((Y - 5 * np.exp(-0.7 * T)) ** 2)):.4g}" in shown.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["open('made', 'w')"], "Cannot read the formula"),
        (["a*exp(-b*T)"], "uses none of the columns: t, y"),
        (["a*y", "target=y"], "both sides"),
        (["a*log(t - 1)"], "undefined on some rows"),
        (["a*t", "start={b: 1}"], "the parameters are a"),
        (["a*t", "los=robust"], "Did you mean 'loss'"),
        (["t" + "+t" * 6000], "at most 10,000 characters"),
    ],
)
def test_fit_mistakes_leave_nothing(command, write_table, tmp_path, arguments, cause):
    assert cause in command("fit", write_table(t=T, y=Y), *arguments, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_another_formula_does_not_overwrite_a_run(command, root_run, tmp_path):
    before = (tmp_path / "run/result.json").read_text()
    assert "another" in command("fit", "data.csv", "a*u", "out=run", status=2).err
    assert (tmp_path / "run/result.json").read_text() == before


def test_predict_keeps_every_row_and_warns(command, root_run, tmp_path):
    (tmp_path / "new.csv").write_text(
        "name;v;prediction;u\nfirst;;;\n=cmd();0,5;7;4\n007;1;;100\n;;;\nlow;1;;-4\n"
    )
    shown = command("predict", root_run, "new.csv")
    header, *rows = csv.reader(io.StringIO(shown.out))
    assert header == ["name", "v", "earlier prediction", "u", "prediction"]
    assert [row[0] for row in rows] == ["first", "'=cmd()", "007", "", "low"]
    assert [row[-1] and round(float(row[-1]), 9) for row in rows] == ["", 4.5, 21, "", ""]
    assert "2 of 5 rows, 'u' is outside the training range, 1 to 9" in shown.err
    assert "2 of 5 rows, an input is missing" in shown.err
    assert "1 of 5 rows, the formula is undefined" in shown.err


def copied(shown):
    return [row[:-1] for row in csv.reader(io.StringIO(shown.out, newline=""))]


@pytest.mark.parametrize(
    "labels",
    [
        ["3D7", "1E05", "007", "1 200", "−4", "１２"],
        ["#1", "b", "% fat", "!", "// c", "#6"],
        ["1", "#2", "3", "Total", "Mean", "SD"],
        [" in", "out ", "two\r\nlines", 'a "b", c', "-", "a tree without numbers"],
    ],
)
def test_predict_copies_each_row_as_it_is(command, root_run, write_table, labels):
    table = {
        "my  label": labels,
        "u": ["4.0", "+4", "4E0", "1,234.50", "04", ""],
        "v": [*"11111", ""],
    }
    shown = command("predict", root_run, write_table("new.csv", **table))
    assert copied(shown) == [list(table), *map(list, zip(*table.values(), strict=True))]


def test_predict_takes_no_marked_first_row_for_the_header(command, root_run, write_table):
    data = write_table("new.csv", a=["#x", "y"], b=["p", "q"], u=[4, 9], v=[1, 1])
    assert [row[0] for row in copied(command("predict", root_run, data))] == ["a", "#x", "y"]


def test_predict_copies_the_numbers_of_binary_files(command, root_run, tmp_path):
    frame = pd.DataFrame({"u": [1.234, 4.5], "v": [1, 2]})
    frame.to_excel(tmp_path / "new.xlsx", index=False)
    assert copied(command("predict", root_run, "new.xlsx"))[1] == ["1.234", "1"]
    frame.assign(id=Decimal("12345678901234567890.10")).to_parquet(tmp_path / "new.pq")
    assert copied(command("predict", root_run, "new.pq"))[1][2] == "12345678901234567890.10"


def test_predict_disarms_text_and_skips_what_is_no_row(command, root_run, tmp_path):
    rows = "4,1,\x1b[2Jgone\n# a comment\n9,1,\t@SUM(A1)\nTotal,2,-1.5\nSource: us\n"
    (tmp_path / "new.csv").write_text("u,v,\x07note\n" + rows)
    shown = command("predict", root_run, "new.csv")
    notes = [row[2] for row in copied(shown)]
    assert notes == ["\\x07note", "\\x1b[2Jgone", "'\t@SUM(A1)", "-1.5"]
    assert "1 of 3 rows, an input is missing" in shown.err and "Skipped line 6" in shown.err


def test_predict_takes_one_row_in_silence(command, root_run, write_table):
    shown = command("predict", root_run, write_table("one.csv", v=[1], u=[4]))
    assert (float(shown.out.split(",")[-1]), shown.err) == (pytest.approx(5), "")


def test_a_fit_from_the_first_release_opens(command, stored, tmp_path, page_of):
    stored("fit_v1").rename("old")
    (tmp_path / "new.csv").write_text("t\n0,5\n")
    shown = command("predict", "old", "new.csv", "decimal=comma")
    assert float(shown.out.split(",")[-1]) == pytest.approx(5 * np.exp(-0.35), rel=0.02)
    assert page_of("old").cells["rate"][0].startswith("0.7")


def test_mistakes_in_predict_and_export(command, root_run, write_table):
    missing = command("predict", root_run, write_table("new.csv", u=[1, 2], w=[3, 4]), status=2)
    assert "no column 'v'" in missing.err and not missing.out
    assert "Choose from sympy" in command("export", root_run, "format=java", status=2).err
    assert "front has sizes" in command("export", root_run, "size=1", status=2).err
    assert "whole number" in command("export", root_run, "size=big", status=2).err
    assert "not a run folder" in command("export", "nowhere", status=2).err


def test_the_report_of_a_fit_speaks_of_no_search(root_run, command):
    shown = command("report", root_run).out
    assert "\nFitted in " in shown and "evaluation" not in shown
