"""What the page and the notebook draw, read back from matplotlib's artists."""

import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import sklearn
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import stats

from udsr_cli import SymbolicClassifier, SymbolicRegressor, load
from udsr_cli.errors import UsageError

X = np.linspace(2, 6, 21)
NOISE = np.random.default_rng(0).normal(size=21)
QUICK = {"budget_evaluations": 300, "threads": 1, "random_state": 0}


@pytest.fixture
def fitted(command, write_table, page_of):
    """The page of `udsr fit` on these columns."""

    def fitted(formula, *keys, **columns):
        command("fit", write_table(**columns), formula, *keys, "out=run")
        return page_of("run")

    return fitted


def dots(axes):
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == "o"])
    return points[points[:, 0].argsort()].T


def test_the_band_and_the_residuals_of_a_line_are_the_textbooks(fitted):
    y = 1.3 + 0.8 * X + 0.2 * NOISE
    axes, line = fitted("a + b*x", x=X, y=y).axes, np.poly1d(np.polyfit(X, y, 1))
    sigma = np.sqrt(np.square(y - line(X)).sum() / 19)
    x, edge = axes["Fit"].collections[0].get_paths()[0].vertices.T
    spread = np.sqrt(1 + 1 / 21 + (x - 4) ** 2 / np.square(X - 4).sum())
    assert np.abs(edge - line(x)) == pytest.approx(stats.t.ppf(0.975, 19) * sigma * spread, 1e-4)
    assert dots(axes["Residuals"])[1] == pytest.approx((y - line(X)) / sigma, 1e-4)


def test_residuals_are_in_units_of_each_rows_own_error(fitted):
    errors = 0.02 * X**2
    y = 3.1 * X + errors * NOISE
    axes = fitted("a*x", "errors=s", x=X, s=errors, y=y).axes
    misses = (y - X * (X @ (y / errors**2)) / np.square(X / errors).sum()) / errors
    assert dots(axes["Residuals"])[1] == pytest.approx(misses, 1e-4)


@pytest.mark.parametrize("scatter", [0, 0.3, 4])
def test_the_users_error_bars_are_drawn_as_stated(command, write_table, scatter):
    errors = 0.02 * X**2
    data = write_table(x=X, s=errors, y=3.1 * X + scatter * errors * NOISE)
    command("fit", data, "a*x", "errors=s", "out=run")
    bars = load("run").plot(Figure().subplots()).findobj(LineCollection)[0]
    segments = np.array(bars.get_segments())
    segments = segments[segments[:, 0, 0].argsort()]
    assert np.diff(segments[:, :, 1]).ravel() == pytest.approx(2 * errors)


def test_counts_have_pearsons_residuals(fitted):
    rng = np.random.default_rng(0)
    n = rng.integers(20, 60, 21)
    k = rng.binomial(n, X / 8)
    axes = fitted("a*x", "loss=binomial", "trials=n", "target=k", x=X, n=n, k=k).axes
    p = load("run").parameters_["a"]["value"] * X
    assert dots(axes["Residuals"])[1] == pytest.approx((k - n * p) / np.sqrt(n * p * (1 - p)))


def test_a_parameter_for_each_row_leaves_no_band(fitted):
    page = fitted("a + b*x + c*x**2", x=X[:3], y=[1.3, 3.1, 2.4])
    assert not page.axes["Fit"].collections and "nothing of the noise" in page.text


def test_the_rivals_go_beyond_the_data(stored, page_of):
    run = stored("rivals_v1")
    axes = page_of(run).axes["Along s"]
    curves = [line.get_data() for line in axes.lines if len(line.get_xdata()) > 20]
    assert len(curves) > 2 and axes.get_xlim()[1] > 1.4 * np.load(run / "rows.npz")["X"].max()
    for (s, values), expression in zip(curves, load(run).rivals_.expression, strict=False):
        np.testing.assert_allclose(values[1:], eval(expression, {**vars(np), "s": s[1:]}))


def test_a_groups_panel_has_its_own_rows_and_curve(stored, page_of):
    run = stored("groups_v1")
    axes, rows = page_of(run).axes["=A1"], np.load(run / "rows.npz")
    assert sorted(dots(axes)[1]) == sorted(rows["y"][rows["groups"] == 2])
    t, rate = axes.lines[-1].get_data()
    assert rate == pytest.approx(20 * np.exp(-0.7 * t), 0.05)


def test_the_first_releases_answer_gets_errors_for_its_fitted_constants_only(stored, page_of):
    run = stored("run_v1")
    page, rows = page_of(run), np.load(run / "rows.npz")
    (fitted,) = re.findall(r"<td>(\S+) ± (\S+)</td>", page.text)
    (value, error), (m, t) = map(float, fitted), rows["X"].T
    misses = np.log(rows["y"] / (value * m * (t * (t * (11 - t) - 35) + 36)))  # relative noise
    assert error == pytest.approx(value * np.sqrt(misses @ misses / (len(t) - 1) / len(t)), 0.05)
    assert np.std(dots(page.axes["Residuals"])[1], ddof=1) == pytest.approx(1, 0.02)


def test_any_rival_has_a_page(stored, command, page_of):
    run = stored("rivals_v1")
    page = page_of(run, "rival=2").text
    top = page[: page.index("<h3>Fit")]
    assert "Vmax*s**h/(K**h + s**h)" in top and "Rival 2 of" in top and "top*s" not in top
    reasons = pd.read_csv(io.StringIO(command("suggest", run).out)).reason
    assert re.findall(r"\. It (.*)\.</small>", page) == list(reasons)
    command("report", run, "rival=99", status=2)
    command("report", run.parent, "size=3", status=2)
    assert [path.name for path in run.glob("*.html")] == ["report-rival-2.html"]


@pytest.mark.parametrize(("name", "key"), [("states_v2", "size=7"), ("series-1", "rival=1")])
def test_a_smaller_formula_and_a_system_have_pages(stored, page_of, name, key):
    page = page_of(run := stored(name), key).text
    assert (run / f"report-{key.replace('=', '-')}.html").exists()
    assert " ± " in page and ("It is not the run" in page) == (key == "size=7")


def test_a_notebook_shows_and_plots_each_output():
    frame = pd.DataFrame({"$x^$ <b>": X})
    outputs = pd.DataFrame({"$a_$": 1.37 * X + 0.1 * NOISE, "<i>": 2 * X**2})
    model = SymbolicRegressor(**QUICK)
    assert 'class="udsr' not in model._repr_html_()
    model.fit(frame, outputs)
    for shown in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        ours = shown[: shown.index("sk-")]
        assert "$a_$ =" in ours and "&lt;i&gt; =" in ours and not re.search("<[bi]>", ours)
        assert all(f"{p['standard_error']:#.2g}" in ours for p in model.parameters_[0].values())
        assert f"<td>{model.rivals_.probability[0]:.0%}" in ours or "&gt;99%" in ours
    with sklearn.config_context(display="text"):
        assert not hasattr(model, "_repr_html_") and "text/html" not in model._repr_mimebundle_()

    figure = Figure()
    for axes, name in zip(model.plot(figure.subplots(2)), outputs, strict=True):
        assert axes.get_ylabel() == name and (dots(axes)[1] == outputs[name]).all()
    figure.savefig(io.BytesIO(), format="svg")  # as maths, those labels would raise
    with pytest.raises(UsageError, match="one for each output"):
        model.plot(Figure().subplots())
    with pytest.raises(UsageError, match="holds no rows"):
        pickle.loads(pickle.dumps(model)).plot()


def test_a_classifier_plots_its_probability():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, (200, 1))
    y = np.where(rng.random(200) < 1 / (1 + np.exp(-2 * x[:, 0])), "yes", "no")
    model = SymbolicClassifier(guesses=["1/(1 + exp(-k*x0))"], **QUICK).fit(x, y)
    assert "P(y = yes) =" in model._repr_html_()
    along, chance = model.plot(Figure().subplots()).lines[-1].get_data()
    assert chance == pytest.approx(model.predict_proba(along[:, None])[:, 1])


@pytest.mark.parametrize(("name", "rows"), [("fit_v1", "y"), ("series-1", "values")])
def test_a_loaded_run_plots_its_rows_through_pyplot(stored, name, rows):
    model = load(run := stored(name))
    axes = model.plot()
    assert pyplot.gca() is axes
    pyplot.close(axes.figure)
    assert sorted(dots(axes)[1]) == sorted(np.load(run / "rows.npz")[rows].ravel())
    assert " ± " in model._repr_html_()
