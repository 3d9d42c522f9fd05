"""What a run's page says: its baseline and its warnings."""

import base64
import html
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from udsr_cli import load

A, B = np.random.default_rng(0).uniform(1, 4, (2, 1000))
NOISE = np.random.default_rng(1).normal(size=1000)


@pytest.fixture
def warnings(command, write_table, page_of):
    """Those on the page of `formula`, which has nothing to fit."""

    def warnings(formula, y=None, rows=200):
        y = eval(formula, {"a": A, "b": B, "tan": np.tan}) if y is None else y
        command("fit", write_table(a=A[:rows], b=B[:rows], y=y[:rows]), formula, "out=run")
        box = re.search("Before you trust it.*?</ul>", page_of("run").text, re.DOTALL)
        return list(map(html.unescape, re.findall("<li>(.*?)</li>", box[0]))) if box else []

    return warnings


def test_the_baseline_is_a_linear_regression_on_held_out_rows(command, write_table, page_of):
    X, y = np.c_[A, B], A * B**2
    command("solve", write_table(a=A, b=B, y=y), "threads=1", "out=run")
    train, held = (np.load("run/rows.npz")[part] for part in ("train", "validation"))
    misses = y[held] - LinearRegression().fit(X[train], y[train]).predict(X[held])
    r2, rmse = map(float, page_of("run").cells["Linear regression"])
    assert r2 == pytest.approx(1 - np.mean(misses**2) / y[held].var(), abs=1e-3)
    assert rmse == pytest.approx(np.mean(misses**2) ** 0.5, rel=1e-3)


def test_a_curve_that_stays_below_a_limit_misses_nothing_there(command, write_table, page_of):
    y = 2.3 * A[:100] + 0.1 * NOISE[:100]
    cells = np.where(y < 6, "<6", y.astype(str))
    command("fit", write_table(a=A[:100], y=cells), "k*a", "out=run")
    r2, rmse = map(float, page_of("run").cells["This formula"])
    assert r2 > 0.99 and rmse < 0.1


@pytest.mark.parametrize(("keys", "is_named"), [([], True), (["units={a: m, y: m}"], False)])
def test_the_methods_name_the_catalogue_only_if_it_ran(
    command, write_table, page_of, keys, is_named
):
    command("solve", write_table(a=A[:30], y=2.3 * A[:30]), "threads=1", *keys, "out=run")
    assert ("a catalogue of standard models" in page_of("run").text) == is_named


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("b/(a - 2.5)**2", {}, "divides by a - 5/2"),
        ("3*(a - b)**-1", {}, "divides by a - b"),
        ("tan(a)", {}, "divides by cos(a)"),
        ("k*a*b", {"rows": 8, "y": 2.3 * A * B}, "Few rows: 8, for 1 fitted constant."),
        ("a*b", {"rows": 3}, "Few rows: 3, for a formula of 3 nodes."),
        ("0.01*a", {"y": NOISE}, "no better than the mean"),
        ("a + b/2 + 1.25", {"y": A + B}, "A linear regression predicts better"),
    ],
)
def test_warnings(warnings, text, options, warning):
    (only,) = warnings(text, **options)
    assert warning in only


def test_a_sound_formula_gets_no_warning(warnings):
    assert warnings("(a - 2)/(b - 0.5)") == []


def test_a_short_formula_with_no_constants_needs_few_rows(warnings):
    assert warnings("a*b", rows=8) == []


def test_the_page_holds_everything_that_it_shows(command, write_table, tmp_path):
    data = write_table(**{"<t> $x^$": A, "y": 5 * np.exp(-0.7 * A) + 0.01 * NOISE})
    command("fit", data, "a*exp(-rate*t_x) + c", "out=run")
    command("report", "run")
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert f"± {load('run').parameters_['rate']['standard_error']:#.2g}" in page
    assert "&lt;t&gt; $x^$" in page and not re.search("<t>|<script|<link|url\\(|https?:", page)
    images = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    assert len(images) == page.count("src=") == 5  # two terms, fit, residuals and wider range
    assert all(ElementTree.fromstring(base64.b64decode(i)).tag.endswith("svg") for i in images)


def test_the_methods_say_which_rows_and_which_form_were_taken(command, write_table, page_of):
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 5, 1200)
    table = write_table(a=a, e=0.1 * a, y=rng.normal(3 * a / (2 + a), 0.1 * a))
    keys = "errors=e", "model=[michaelis_menten, line]", "threads=1"
    command("solve", table, *keys, "out=run")
    fitted = len(np.load("run/rows.npz")["train"])
    text = page_of("run").text
    assert f"a random {fitted:,} of 1,200 measurements" in text and "its stated error" in text
    command("report", "run", "rival=2")
    other = Path("run/report-rival-2.html").read_text()
    assert "was chosen" in text and "was chosen" not in other


def test_the_page_owns_up_to_half_counts_and_calls_no_contrast_a_population(
    command, write_table, page_of
):
    table = write_table(site=list("aaabbb"), t=[1, 2, 3] * 2, n=[9, 22, 29, 0, 0, 0])
    keys = "group=site", "loss=poisson", "group_constants=[r]", "derive=['2*r', 'r[a] + r[b]']"
    command("fit", table, "exp(r)*t", *keys, "out=run")
    text = page_of("run").text
    assert "half a count of the other was added" in text and "the population" not in text
