"""What the page and the notebook draw, read back from matplotlib's artists."""

import io
import pickle
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import sklearn
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import stats

from udsr_cli import SymbolicClassifier, SymbolicRegressor, load
from udsr_cli.cli.main import main
from udsr_cli.errors import UsageError
from udsr_cli.report.run_page import drawing
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.runs.fit import fit
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.settings import FitSettings

X = np.linspace(2, 6, 21)
NOISE = np.random.default_rng(0).normal(size=21)
QUICK = {"budget_evaluations": 300, "threads": 1, "random_state": 0}


@pytest.fixture
def stored(request, tmp_path):
    fixtures = request.config.rootpath / "tests/fixtures"
    return lambda name: shutil.copytree(fixtures / name, tmp_path / name)


@pytest.fixture
def fitted(write_table, tmp_path):
    def fitted(text, columns, **keys):
        fit(write_table(**columns), text, FitSettings(**keys), tmp_path / "run")
        return scene_of(tmp_path / "run")

    return fitted


def scene_of(path):
    result = with_errors(folder := RunFolder(path))
    return Scene(result, result.rivals[0], folder.read_data())


def drawn(draw, scene, *arguments):
    draw(axes := Figure().subplots(), scene, *arguments)
    return axes


def dots(axes):
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == "o"])
    return points[points[:, 0].argsort()].T


def test_the_band_and_the_residuals_of_a_line_are_the_textbooks(fitted):
    y = 1.3 + 0.8 * X + 0.2 * NOISE
    scene, line = fitted("a + b*x", {"x": X, "y": y}), np.poly1d(np.polyfit(X, y, 1))
    sigma = np.sqrt(np.square(y - line(X)).sum() / 19)
    x, edge = drawn(drawing.fit, scene).collections[0].get_paths()[0].vertices.T
    spread = np.sqrt(1 + 1 / 21 + (x - 4) ** 2 / np.square(X - 4).sum())
    assert np.abs(edge - line(x)) == pytest.approx(stats.t.ppf(0.975, 19) * sigma * spread, 1e-4)
    assert dots(drawn(drawing.residuals, scene))[1] == pytest.approx((y - line(X)) / sigma, 1e-4)


def test_residuals_are_in_units_of_each_rows_own_error(fitted):
    errors = 0.02 * X**2
    y = 3.1 * X + errors * NOISE
    scene = fitted("a*x", {"x": X, "s": errors, "y": y}, errors="s")
    misses = (y - X * (X @ (y / errors**2)) / np.square(X / errors).sum()) / errors
    assert dots(drawn(drawing.residuals, scene))[1] == pytest.approx(misses, 1e-4)


@pytest.mark.parametrize("scatter", [0, 0.3, 4])
def test_the_users_error_bars_are_drawn_as_stated(fitted, scatter):
    errors = 0.02 * X**2
    scene = fitted(
        "a*x", {"x": X, "s": errors, "y": 3.1 * X + scatter * errors * NOISE}, errors="s"
    )
    (bars,) = drawn(drawing.fit, scene).findobj(LineCollection)[:1]
    segments = np.array(bars.get_segments())
    segments = segments[segments[:, 0, 0].argsort()]
    assert np.diff(segments[:, :, 1]).ravel() == pytest.approx(2 * errors)


def test_counts_have_pearsons_residuals(fitted):
    rng = np.random.default_rng(0)
    n = rng.integers(20, 60, 21)
    k = rng.binomial(n, X / 8)
    scene = fitted("a*x", {"x": X, "n": n, "k": k}, loss="binomial", trials="n", target="k")
    p = scene.answer.to_json()["parameters"]["a"]["value"] * X
    expected = (k - n * p) / np.sqrt(n * p * (1 - p))
    assert dots(drawn(drawing.residuals, scene))[1] == pytest.approx(expected)


def test_a_parameter_for_each_row_leaves_no_band(fitted):
    scene = fitted("a + b*x + c*x**2", {"x": X[:3], "y": [1.3, 3.1, 2.4]})
    assert not drawn(drawing.fit, scene).collections
    assert "nothing of the noise" in drawing.residuals(Figure().subplots(), scene)


def test_the_rivals_go_beyond_the_data(stored):
    scene = scene_of(stored("rivals_v1"))
    axes = drawn(drawing.rivals, scene, 0, (), ())
    curves = [line.get_data() for line in axes.lines if line.get_marker() != "o"]
    assert len(curves) > 2 and axes.get_xlim()[1] > 1.4 * scene.table.X.max()
    for (s, values), rival in zip(curves, scene.result.rivals, strict=False):
        expected = eval(rival.expression, {**vars(np), "s": s[1:]})
        np.testing.assert_allclose(values[1:], expected)


def test_a_groups_panel_has_its_own_rows_and_curve(stored):
    scene = scene_of(stored("groups_v1"))
    axes = drawn(drawing.panel, scene, 2)
    assert sorted(dots(axes)[1]) == sorted(scene.table.y[scene.table.group_index == 2])
    t, rate = axes.lines[-1].get_data()
    assert rate == pytest.approx(20 * np.exp(-0.7 * t), 0.05)


def test_the_first_releases_answer_gets_errors_for_its_fitted_constants_only(stored):
    scene = scene_of(stored("run_v1"))
    (fitted,), (m, t) = scene.answer.parameters.values(), scene.table.X.T
    slope = m * (t * (t * (11 - t) - 35) + 36)
    misses = np.log(scene.table.y / (fitted["value"] * slope))
    assert scene.noise == "log"
    error = fitted["value"] * np.sqrt(misses @ misses / (len(t) - 1) / len(t))
    assert fitted["standard_error"] == pytest.approx(error)
    assert np.std(scene.points(scene.rows, None, 999).misses, ddof=1) == pytest.approx(1, 0.02)


def test_any_rival_has_a_page(stored, capsys):
    run = stored("rivals_v1")
    assert main(["report", str(run), "rival=2"]) == 0
    page = (run / "report-rival-2.html").read_text("utf-8")
    top = page[: page.index("<h3>Fit")]
    assert "Vmax*s**h/(K**h + s**h)" in top and "Rival 2 of" in top and "top*s" not in top
    assert main(["suggest", str(run)]) == 0
    reasons = pd.read_csv(io.StringIO("s,p" + capsys.readouterr().out.split("\ns,p")[1])).reason
    assert re.findall(r"\. It (.*)\.</small>", page) == list(reasons)
    assert (
        main(["report", str(run), "rival=99"]) == main(["report", str(run.parent), "size=3"]) == 2
    )
    assert not (run / "report.html").exists()


def test_a_smaller_formula_and_a_system_have_pages(stored):
    for name, key in (("states_v2", "size=7"), ("series-1", "rival=1")):
        run = stored(name)
        assert main(["report", str(run), key]) == 0
        page = (run / f"report-{key.replace('=', '-')}.html").read_text("utf-8")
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
