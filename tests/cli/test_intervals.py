"""`udsr predict interval=` and `udsr suggest`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import udsr_cli
from udsr_cli.cli.main import main
from udsr_cli.tuning import DEPARTURE

X = np.linspace(1, 3, 12)
NOISE = np.random.default_rng(0).normal(size=12)
NEW = np.array([0.0, 2.0, 6.0])


def frame(shown):
    return pd.read_csv(io.StringIO(shown.out))


def textbook(design, y, new, level):
    """The prediction interval of linear regression."""
    values, squares = np.linalg.lstsq(design, y)[:2]
    spare = len(y) - len(values)
    leverage = np.einsum("ij,jk,ik->i", new, np.linalg.inv(design.T @ design), new)
    reach = stats.t.ppf((1 + level) / 2, spare) * np.sqrt(squares / spare * (1 + leverage))
    return np.c_[new @ values - reach, new @ values + reach]


def test_a_line_has_the_textbook_interval(command, write_table):
    y = 1 + 2 * X + 0.3 * NOISE
    command("fit", write_table(x=X, y=y), "a + b*x", "out=run")
    new = write_table("new.csv", x=[*NEW, ""], lower=range(4))
    found = frame(command("predict", "run", new, "interval=0.9"))
    assert list(found) == ["x", "earlier lower", "prediction", "lower", "upper"]
    expected = textbook(np.vander(X, 2), y, np.vander(NEW, 2), 0.9)
    assert found[["lower", "upper"]][:3].to_numpy() == pytest.approx(expected, rel=1e-5)
    assert found.iloc[3, 2:].isna().all()
    model = udsr_cli.load("run")
    inputs = pd.DataFrame({"x": NEW})
    assert np.transpose(model.predict_interval(inputs, 0.9)) == pytest.approx(expected, rel=1e-5)
    deviation = np.ptp(expected, axis=1) / 2 / stats.t.ppf(0.95, 10)
    assert model.predict(inputs, return_std=True)[1] == pytest.approx(deviation, rel=1e-5)


def test_groups_have_the_interval_of_one_regression_and_a_new_one_a_wider(command, write_table):
    run = np.arange(12) % 3
    y = 3.0 * run + 2 * X + 0.1 * NOISE
    data = write_table(run=run, x=X, y=y)
    command("fit", data, "a + b*x", "group=run", "group_constants=[a]", "out=run")
    new = write_table("new.csv", run=[0, 1, 2, 9], x=[*NEW, 2])
    found = frame(command("predict", "run", new, "interval=0.95"))[["lower", "upper"]].to_numpy()
    expected = textbook(np.c_[np.eye(3)[run], X], y, np.c_[np.eye(3), NEW], 0.95)
    assert found[:3] == pytest.approx(expected, rel=1e-5)
    assert found[3, 0] < 4 and found[3, 1] > 10


@pytest.mark.parametrize("loss", ["binomial", "poisson"])
def test_intervals_of_counts_hold_new_counts(command, write_table, loss):
    rng, key = np.random.default_rng(0), "trials" if loss == "binomial" else "exposure"

    def draw(name, count):
        x, n = rng.uniform(0, 3, count), rng.integers(20, 200, count)
        f = 1 / (1 + np.exp(2 - 1.5 * x))
        return write_table(
            name, x=x, n=n, k=rng.binomial(n, f) if key == "trials" else rng.poisson(n * f)
        )

    command("fit", draw("a.csv", 60), "1/(1 + exp(a - b*x))", f"loss={loss}", f"{key}=n", "out=run")
    found = frame(command("predict", "run", draw("b.csv", 3000), "interval=0.9"))
    assert (
        0.89 < (found.k / found.n).between(found.lower - 1e-12, found.upper + 1e-12).mean() < 0.94
    )


def test_the_interval_of_a_small_count_is_scipys(command, write_table):
    x = np.linspace(0.1, 3, 3000)
    data = write_table(x=x, k=np.random.default_rng(0).poisson(x))
    command("fit", data, "a*x", "loss=poisson", "out=run")
    found = frame(command("predict", "run", write_table("b.csv", x=[0.9, 1.8, 6]), "interval=0.9"))
    assert np.array_equal([found.lower, found.upper], stats.poisson.interval(0.9, found.prediction))


def test_a_group_with_no_counts_has_a_narrow_interval(command, write_table):
    run = np.arange(12) % 3
    data = write_table(run=run, x=X, k=np.random.default_rng(0).poisson(50 * X * run))
    command("fit", data, "a*x", "group=run", "loss=poisson", "out=run")
    found = frame(command("predict", "run", data, "interval=0.9"))
    assert found.upper[run == 0].between(0, 3).all()
    assert "e+" not in command("suggest", "run").out


@pytest.fixture(scope="module")
def rival_run(tmp_path_factory):
    """On these rows a line, a root and a logarithm fit alike."""
    folder = tmp_path_factory.mktemp("rivals")
    pd.DataFrame({"x": X, "y": 3 * np.sqrt(X) + 0.12 * NOISE}).to_csv(folder / "a.csv", index=False)
    keys = "budget.seconds=null", "budget.evaluations=1500", "tpsr=off", "threads=1"
    keys += "guesses=[a + b*x, a + b*log(x)]", f"out={folder / 'run'}"
    assert main(["solve", str(folder / "a.csv"), *keys]) == 0
    return folder / "run"


def test_rivals_widen_the_interval_beyond_the_data_as_their_mixture_does(
    rival_run, command, write_table
):
    new = write_table(x=[2.0, 12.0])
    model = udsr_cli.load(rival_run)
    odds = model.rivals_.probability.to_numpy()
    mixed, *alone = (
        frame(command("predict", rival_run, new, "interval=0.9", *keys))
        for keys in [(), *([f"rival={i + 1}"] for i in range(len(odds)))]
    )
    widths = [(each.upper - each.lower) for each in (mixed, alone[0])]
    assert widths[0][0] == pytest.approx(widths[1][0], rel=0.2)
    assert widths[0][1] > 2 * widths[1][1]
    centres, highs = np.array([(each.prediction[1], each.upper[1]) for each in alone]).T
    scales = (highs - centres) / stats.norm.ppf(0.95)
    # An unlisted law parts from the answer as the distance beyond the data grows.
    ((low, high),) = json.loads((rival_run / "result.json").read_text())["ranges"]
    unlisted = scales[0] * np.hypot(1, DEPARTURE * (12 - high) / (12 - low))
    centres, scales = np.append(centres, centres[0]), np.append(scales, unlisted)
    odds = np.append(odds, model.unlisted_)
    end = optimize.brentq(
        lambda y: np.average(stats.norm.cdf(y, centres, scales), weights=odds) - 0.95, 0, 1e9
    )
    assert mixed.upper[1] == pytest.approx(end, rel=0.02)


def test_suggestions_go_where_the_rivals_part_and_do_not_repeat(rival_run, command):
    found = frame(command("suggest", rival_run, "n=4", "domain={x: [1, 30]}"))
    assert list(found) == ["x", "prediction", "reason"]
    assert found.x[0] == 30 and found.reason[0].startswith("tells rival")
    assert found.x.between(1, 30).all() and np.diff(np.sort(found.x)).min() > 1
    assert udsr_cli.load(rival_run).suggest(4, {"x": [1, 30]}).x.tolist() == found.x.tolist()


def test_one_form_gets_the_points_of_the_optimal_design(command, write_table):
    """For a·exp(-k·x) those are the start and 1/k after it."""
    command(
        "fit", write_table(x=X, y=5 * np.exp(-0.5 * X) + 0.02 * NOISE), "a*exp(-k*x)", "out=run"
    )
    found = frame(command("suggest", "run", "n=2", "domain={x: [-1, 10]}"))
    assert found.x[0] == -1 and 1 < found.x[1] < 4
    assert found.reason.str.startswith("pins").all()


def test_a_fit_through_every_row_has_no_interval_but_suggestions(command, write_table):
    data = write_table(x=X[:3], y=NOISE[:3])
    command("fit", data, "a + b*x + c*x**2", "out=run")
    assert "nothing of the noise" in command("predict", "run", data, "interval=0.9", status=2).err
    assert len(frame(command("suggest", "run"))) == 5


def test_heavy_tails_count_in_the_deviation(command, write_table):
    x, noise = np.linspace(1, 3, 2000), np.random.default_rng(0).standard_t(4, 2000)
    data = write_table(x=x, y=2 * x + noise)
    command("fit", data, "a*x", "loss=student", "out=run")
    deviation = udsr_cli.load("run").predict(pd.DataFrame({"x": NEW}), return_std=True)[1]
    assert deviation == pytest.approx(2**0.5, rel=0.07)
    found = frame(command("predict", "run", data, "interval=0.9"))
    assert found.y.between(found.lower, found.upper).mean() == pytest.approx(0.9, abs=0.02)


def test_a_symbol_replaces_the_endless_domain_of_its_header(command, write_table):
    data = write_table(**{"x (m)": X, "y": 2 * X + 0.1 * NOISE})
    command("fit", data, "a*x_m", "domain={x (m): [0, inf]}", "out=run")
    assert frame(command("suggest", "run", "n=1", "domain={x_m: [0, 9]}"))["x (m)"][0] == 9


def test_a_run_of_the_first_release_has_intervals_and_suggestions(command, write_table, stored):
    old = stored("run_v1").rename("old")
    rows, run = np.load(old / "rows.npz"), json.loads((old / "run.json").read_text())
    new = write_table(**dict(zip(run["headers"], rows["X"].T, strict=True)))
    found = frame(command("predict", "old", new, "interval=0.999"))
    assert ((found.lower <= rows["y"]) & (rows["y"] <= found.upper)).all()
    assert (found.upper - found.lower).median() < rows["y"].std()
    assert len(frame(command("suggest", "old"))) == 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "run", "data.csv", "interval=95"], "a probability such as 0.95"),
        (["suggest", "run", "n=0"], "n must be from 1"),
        (["suggest", "run", "domain={q: [0, 1]}"], "domain names 'q'"),
        (["suggest", "run", "domain={x: [0, inf]}"], "two finite ends"),
        (["suggest", "run", "domain={x: [-2, -1]}"], "undefined all over"),
    ],
)
def test_what_cannot_be_done_is_refused(command, write_table, arguments, cause):
    command("fit", write_table(x=X, y=np.log(X) + 0.1 * NOISE), "a*log(x)", "out=run")
    assert cause in command(*arguments, status=2).err


def test_many_rows_get_the_intervals_that_few_do(rival_run, command, write_table):
    x = ["", *np.random.default_rng(0).uniform(-1, 30, 20_000)]
    many, few = (
        frame(command("predict", rival_run, write_table(x=rows), "interval=0.9"))
        for rows in (x, x[:3000])
    )
    many, few = (each[["lower", "upper"]].to_numpy()[:3000].T for each in (many, few))
    assert np.array_equal(np.isnan(many), np.isnan(few))
    assert np.nanmax(np.abs(many - few) / np.ptp(few, axis=0)) < 0.005
