"""Axes, parts, limits and saved figures, as each field draws them."""

import base64
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import dates
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from udsr_cli.report.run_page import drawing
from udsr_cli.report.run_page.input_axis import InputAxis
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.runs.folder import RunFolder

X = np.linspace(0, 90, 19)
NOISE = np.random.default_rng(0).normal(size=400)


def marked(axes, marker):
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == marker])
    return points[points[:, 0].argsort()].T


def curves(axes):
    return [line for line in axes.lines if len(line.get_xdata()) > 20 and line.get_ls() != "None"]


@pytest.fixture
def drawn(command, write_table):
    """A drawing of a line's fit, with further fields in its table."""
    command("fit", write_table(x=X, y=1 + 0.1 * X + 0.2 * NOISE[:19]), "a + b*x", "out=run")
    result, table = RunFolder("run").read_result(), RunFolder("run").read_data()

    def drawn(draw, *arguments, **fields):
        axes = Figure().subplots()
        caption = draw(axes, Scene(result, result.best, replace(table, **fields)), *arguments)
        return axes, caption

    return drawn


@pytest.mark.parametrize(
    ("values", "is_dose", "is_log"),
    [
        ([0, 1, 2, 4, 8, 16], True, True),
        ([0, 1, 2, 4, 8, 16], False, False),
        (range(0, 101, 5), True, False),
        ([0.01, 0.1, 1, 10], False, True),
        ([-1, 0.01, 0.1, 1, 10], True, False),
        ([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24], False, False),
        ([0, 5], True, False),
    ],
)
def test_which_inputs_get_a_logarithmic_axis(values, is_dose, is_log):
    assert InputAxis.of(np.array(values, float), is_dose).is_log == is_log


def test_every_plot_of_doses_sets_zero_apart(command, write_table, page_of):
    dose = np.tile([0, 1, 2, 4, 8, 16, 32], 4)
    y = 10 / (1 + dose / np.repeat([3, 9], 14)) + 0.1 * NOISE[:28]
    data = write_table(drug=np.repeat(["old", "new"], 14), dose=dose, y=y)
    command("fit", data, "a/(1 + dose/K)", "group=drug", "out=run")
    plots = page_of("run").axes
    for title in ("Fit", "Residuals", "Along dose", "old"):
        axes = plots[title]
        across = (axes.transScale + axes.transLimits).transform([[d, 1] for d in dose[:7]])[:, 0]
        steps = np.diff(across)
        assert across[0] > 0 and across[-1] < 1 and steps[1:] == pytest.approx(steps[1])
        assert steps[0] > 0.1 and 0 in axes.get_xticks() and marked(axes, "o")[0][0] == 0
    x, f = curves(plots["old"])[0].get_data()
    assert x[0] < 0 < x[1] and np.isnan(x[2]) and f[:2] == pytest.approx(10, 0.02)
    assert f[3:] == pytest.approx(10 / (1 + x[3:] / 3), 0.05)


def test_a_composites_parts_stand_on_its_background(command, write_table, page_of):
    def peak(x, height, centre, width):
        return 5 + 0.2 * x + height * np.exp(-(((x - centre) / width) ** 2) / 2)

    x = np.linspace(0, 30, 400)
    y = peak(x, 9, 10, 2) + peak(x, 6, 21, 0.2) - peak(x, 0, 0, 1) + 0.02 * NOISE
    command("fit", write_table(x=x, y=y), "model=gaussian + line + gaussian", "out=run")
    parts = {line.get_label(): line.get_data() for line in curves(page_of("run").axes["Fit"])}
    laws = {"Gaussian peak 1": (9, 10, 2), "Gaussian peak 2": (6, 21, 0.2), "Line": (0, 0, 1)}
    for title, law in laws.items():
        assert np.interp(x, *parts[title]) == pytest.approx(peak(x, *law), abs=0.1)


def test_many_groups_are_drawn_against_the_input_that_varies_in_them(command, write_table, page_of):
    t, subject = np.tile(np.arange(1.0, 7), 10), np.repeat(np.arange(10), 6)
    y = (1 + subject) * np.exp(-0.3 * t) + 0.01 * NOISE[:60]
    data = write_table(subject=subject, dose=1 + subject, t=t, y=y)
    command("fit", data, "dose*exp(-k*t)", "group=subject", "out=run")
    axes = page_of("run").axes["Fit"]
    assert axes.get_xlabel() == "t" and len(curves(axes)) == 10
    for dose, (along, f) in enumerate((line.get_data() for line in curves(axes)), 1):
        assert f == pytest.approx(dose * np.exp(-0.3 * along), 0.01)


def test_an_input_that_the_formula_ignores_changes_no_axis(drawn):
    others = {"X": np.c_[X, NOISE[:19]], "headers": ("x", "z"), "symbols": ("x", "z")}
    axes, _ = drawn(drawing.fit, **others)
    assert axes.get_xlabel() == "x" and len(curves(axes)) == 1


def test_limits_are_arrowheads_and_have_no_residual(drawn):
    censoring = np.array([-1, -1, *[0] * 16, 1], np.int8)
    for draw, arguments in ((drawing.fit, ()), (drawing.rivals, (0, (), ()))):
        axes, _ = drawn(draw, *arguments, censoring=censoring)
        for marker, places in (("v", X[:2]), ("o", X[2:-1]), ("^", X[-1:])):
            assert marked(axes, marker)[0] == pytest.approx(places)
    axes, caption = drawn(drawing.residuals, censoring=censoring)
    assert marked(axes, "o")[0] == pytest.approx(X[2:-1]) and "left out" in caption


def test_errors_in_the_input_are_horizontal_bars(drawn):
    axes, _ = drawn(drawing.fit, input_errors=1 + X[:, None] / 50)
    bars = np.array(axes.findobj(LineCollection)[0].get_segments())
    ends = np.sort(bars[:, :, 0], axis=0).T
    assert ends == pytest.approx(X + np.outer([-1, 1], 1 + X / 50))
    assert np.sort(bars[:, 0, 1]) == pytest.approx(np.sort(marked(axes, "o")[1]))


@pytest.mark.parametrize(
    "how", [(drawing.fit,), (drawing.residuals,), (drawing.rivals, 0, (), [30.0])]
)
def test_dates_have_an_axis_of_dates(drawn, how):
    axes, _ = drawn(*how, origins={"x": "2024-01-15T00:00:00"})
    assert dates.num2date(marked(axes, "o")[0][-1]).date().isoformat() == "2024-04-14"
    assert "Mar" in [label.get_text() for label in axes.get_xticklabels()]


def test_a_domain_beyond_the_calendar_counts_days(drawn):
    axes, _ = drawn(drawing.rivals, 0, (0, 1e9), (), origins={"x": "2024-01-15"})
    assert marked(axes, "o")[0] == pytest.approx(X) and axes.get_xticklabels()


@pytest.mark.usefixtures("drawn")
def test_figures_are_saved_and_never_over_the_users_own(command):
    command("report", "run", "figures=true")
    page, fit = Path("run/report.html").read_text("utf-8"), Path("run/fit.svg").read_bytes()
    links = dict(re.findall(r'download="(.*?)" href="data:image/svg\+xml;base64,(.*?)"', page))
    assert list(links) == ["fit.svg", "residuals.svg", "along-x.svg"]
    assert base64.b64decode(links["fit.svg"]) == fit and not re.search(b'<script|href="http', fit)
    assert ElementTree.fromstring(fit).tag.endswith("svg")

    ElementTree.parse("run/fit.svg").write("run/fit.svg")  # as a drawing program saves it
    edited = Path("run/fit.svg").read_bytes()
    assert "fit-2.svg" in command("report", "run", "figures=true").out
    assert Path("run/fit.svg").read_bytes() == edited
    assert {path.stem for path in Path("run").glob("*.svg")} == {"fit", "fit-2", "residuals"}
