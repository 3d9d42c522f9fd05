"""`udsr fit` reaches the best fit and its errors from no start, at any scale and origin."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from udsr_cli.data.labels import Groups
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.hierarchy import hierarchy
from udsr_cli.models.curve import Curve
from udsr_cli.models.parameter import with_error
from udsr_cli.runs.settings import ModelSettings
from udsr_cli.runs.tables.posing import draw_split, pose
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.specified import SpecifiedFitter

YEARS = np.arange(2005.0, 2025)
NOISE = np.random.default_rng(0).normal(size=400)


@pytest.fixture
def predict(command, write_table):
    def predict(**columns):
        shown = command("predict", "run", write_table("new.csv", **columns), "interval=0.95")
        return pd.read_csv(io.StringIO(shown.out))

    return predict


def estimate(result, name, label=None):
    parameters = (result if label is None else result["groups"][label])["parameters"]
    return parameters[name]["value"], parameters[name]["standard_error"]


def rmse(result):
    return result["rivals"][0]["rmse"]


@pytest.mark.parametrize("rate", [0.3, -0.25])
def test_a_factor_beyond_the_range_of_its_square(fit, predict, rate):
    t = YEARS - 2015
    y = 40 * np.exp(rate * t) + NOISE[:20]
    result = fit("a*exp(b*year)", year=YEARS, y=y)
    (a, b), covariance = optimize.curve_fit(lambda t, a, b: a * np.exp(b * t), t, y, [40, rate])
    assert estimate(result, "b") == pytest.approx((b, covariance[1, 1] ** 0.5), rel=1e-4)
    slopes = np.exp(b * t) * np.array([t**0, a * t])
    variance = np.einsum("in,ij,jn->n", slopes, covariance, slopes) + rmse(result) ** 2 * 20 / 18
    found = predict(year=YEARS)
    reach = (found.upper - found.prediction).to_numpy()
    assert reach == pytest.approx(stats.t.ppf(0.975, 18) * variance**0.5, rel=1e-3)


@pytest.mark.parametrize("formula", ["K/(1 + a*exp(-b*year))", "K/(1 + exp(a - b*year))"])
def test_a_logistic_curve_far_from_the_origin(fit, formula):
    def curve(year, K, middle, b):
        return K * special.expit(b * (year - middle))

    y = curve(YEARS, 7e6, 2012, 0.3) + 5e4 * NOISE[:20]
    values, covariance = optimize.curve_fit(curve, YEARS, y, [7e6, 2012, 0.3])
    found = estimate(fit(formula, year=YEARS, y=y), "b")
    assert found == pytest.approx((values[2], covariance[2, 2] ** 0.5), rel=1e-3)


@pytest.mark.parametrize("keys", [(), ("group_constants=[a, b]",)])
def test_each_group_has_its_own_scale(fit, keys):
    run, t = np.repeat(np.arange(3), 20), np.tile(YEARS - 2015, 3)

    def curves(t, *values):
        return np.array(values[:3])[run] * np.exp(np.array(values[3:])[run] * t)

    truth = [30, 20, 10, 0.02, 0.15, 0.28]
    y = curves(t, *truth) + 0.3 * NOISE[:60]
    result = fit("a*exp(b*year)", "group=run", *keys, run=run, year=t + 2015, y=y)
    values, covariance = optimize.curve_fit(curves, t, y, truth)
    found = np.array([estimate(result, "b", label) for label in "012"])
    assert found == pytest.approx(np.c_[values, np.diag(covariance) ** 0.5][3:], rel=1e-4)


@pytest.mark.parametrize("varying", ["a", "a, b"])
def test_lines_in_seconds_since_1970_have_the_intervals_of_any_origin(fit, predict, varying):
    run, t = np.repeat(np.arange(3), 20), np.tile(np.arange(20) * 60.0, 3)
    y = 5.0 * run + 0.01 * t + 0.1 * NOISE[:60]
    fit("a + b*t", "group=run", f"group_constants=[{varying}]", run=run, t=t + 1.7e9, y=y)
    own = np.eye(3)[run]
    design = np.c_[own, t if varying == "a" else own * t[:, None]]
    hat, spare = design @ np.linalg.pinv(design), 60 - design.shape[1]
    variance = np.square(y - hat @ y).sum() / spare * (1 + np.diag(hat))
    upper = hat @ y + stats.t.ppf(0.975, spare) * variance**0.5
    assert predict(run=run, t=t + 1.7e9).upper.to_numpy() == pytest.approx(upper, abs=1e-3)


@pytest.mark.parametrize(
    ("formula", "x", "curve"),
    [
        ("a*exp(-b/x)", np.arange(280.0, 330, 5), lambda x, b: np.exp(9e3 * b * (1 / 305 - 1 / x))),
        ("a*x**b", np.arange(200.0, 700, 50), lambda x, b: (x / 450) ** (3 * b)),
        ("a + b*x", YEARS[::2], lambda x, b: 1 + b * (x - 2015) / 20),
    ],
)
@pytest.mark.parametrize("count", [2, 3, 6])
def test_a_new_group_lies_among_the_others(fit, predict, command, formula, x, curve, count):
    rng, run = np.random.default_rng(count), np.repeat(np.arange(count), 10)
    curves = rng.uniform(8, 12, (count, 1)) * curve(x, np.linspace(0.5, 1.5, count)[:, None])
    y = curves.ravel() + 0.01 * NOISE[: len(run)]
    fit(formula, "group=run", "group_constants=[a, b]", run=run, x=np.tile(x, count), y=y)
    found, spread = predict(run=["new"] * 10, x=x), np.ptp(curves, axis=0)
    low, high, margin = curves.min(axis=0), curves.max(axis=0), 0.03 * curves.mean(axis=0)
    assert found.prediction.between(low - margin, high + margin).all()
    assert (found.lower < low).all() and (found.upper > high).all() and found.lower.min() > -0.1
    assert (found.upper - found.lower < 5 * spread + 2 * margin).all()
    exec(command("export", "run", "format=numpy").out, module := {})
    assert module["predict"](x[:, None], ["new"] * 10) == pytest.approx(found.prediction)


def test_peaks_far_apart_share_their_width_and_the_typical_one_is_a_peak(fit):
    run, x = np.repeat(np.arange(5), 60), np.tile(np.linspace(0, 30, 60), 5)
    heights, places = np.array([6.0, 2, 9, 4, 3]), np.array([3.0, 26, 14, 9, 21])
    y = heights[run] * np.exp(-((x - places[run]) ** 2) / 0.98) + 0.05 * NOISE[:300]
    keys = "group=run", "group_constants=[A, m]"
    result = fit("A*exp(-(x - m)**2/(2*w**2))", *keys, run=run, x=x, y=y)
    assert [estimate(result, "m", str(g))[0] for g in range(5)] == pytest.approx(places, abs=0.1)
    assert estimate(result, "A")[0] > 1.9


def test_each_group_has_its_own_breakpoint(fit):
    run, x = np.repeat(np.arange(3), 30), np.tile(np.arange(30.0), 3)
    y = 1 + 4 * (x > np.array([4.5, 24.5, 13.5])[run]) + 0.1 * NOISE[:90]
    result = fit("c + A*step(x - m)", "group=run", run=run, x=x, y=y)
    assert result["varying"] == ["m"] and rmse(result) < 0.11


@pytest.mark.parametrize("keys", [(), ("bounds={c: [-50, 50]}",)])
def test_three_lines_have_their_breaks_in_the_middle_of_the_gaps(fit, keys):
    x = np.arange(-20.0, 25)
    y = np.select([x < 7, x < 13], [2 - 1.2 * x, 9 + 0.1 * x], 1.9 * x) + 0.1 * NOISE[:45]
    formula = "(a+b*x)*step(c-x) + (d+e*x)*step(x-c)*step(f-x) + (g+h*x)*step(x-f)"
    result = fit(formula, *keys, x=x, y=y)
    assert estimate(result, "c") == pytest.approx((6.5, 12**-0.5))
    assert estimate(result, "f") == pytest.approx((12.5, 12**-0.5))
    assert not result["notes"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("formula", "lowest"),
    [("A*sin(w*t + p)", 2.9), ("A*cos(2*pi*t/w + p)", 2 * np.pi / 2.9), ("A*sin(w*t)", -2.9)],
)
def test_of_aliases_the_slowest_is_given(fit, formula, lowest, seed):
    t = np.arange(24.0)
    result = fit(formula, f"seed={seed}", t=t, y=0.05 * NOISE[:24] - np.sin(2.9 * t))
    assert abs(estimate(result, "w")[0]) == pytest.approx(abs(lowest), abs=0.01)


def test_errors_are_for_a_constant_held_at_its_bound(fit):
    t = np.linspace(0, 5, 30)
    y = 3 * np.exp(-0.6 * t) + 0.02 * NOISE[:30]
    result = fit("A*exp(-k*t) + c", "bounds={k: [0, 0.5]}", t=t, y=y)
    line = stats.linregress(np.exp(-0.5 * t), y)
    assert estimate(result, "c") == pytest.approx((line.intercept, line.intercept_stderr), 0.03)
    assert estimate(result, "k") == (0.5, None) and len(result["notes"]) == 1


def test_a_value_does_not_vanish_beside_its_error():
    assert with_error(31.49, 2.4e6) == "31.5 ± 2.4e+06"


def test_groups_that_differ_in_one_constant_share_another_that_is_tied_to_it(fit):
    run, year = np.repeat(np.arange(4), 20), np.tile(YEARS, 4)
    y = 10 * special.expit(0.5 * (year - 2010 - 3 * run)) + 0.1 * NOISE[:80]
    result = fit("K/(1 + exp(a - b*year))", "group=run", run=run, year=year, y=y)
    assert len(result["varying"]) == 1 and rmse(result) < 0.11


def test_the_price_of_lines_by_group_does_not_depend_on_the_origin(monkeypatch):
    run, t = np.repeat(np.arange(8), 20), np.tile(YEARS - 2015, 8)
    y = 30 * NOISE[run] + 2 * NOISE[8 + run] * t + 0.2 * NOISE[200:360]
    prices, seen = [], {}

    def spy(fitter, rows, model, *arguments):
        seen[model.varying] = found = hierarchy(fitter, rows, model, *arguments)
        return found

    monkeypatch.setattr("udsr_cli.selection.judge.hierarchy", spy)
    for x in (t, t + 2015):
        table = table_from_arrays(x[:, None], y, groups=Groups.of("run", run.astype(str)))
        rng = np.random.default_rng(0)
        judge = Judge(pose(table, ModelSettings(), draw_split(table, rng)), NO_LIMITS)
        with np.errstate(all="ignore"):
            found = SpecifiedFitter(judge, rng).fit(Curve.parse("a + b*x", ["x"]), "")
        prices.append(seen[found.model.varying].nats)
    assert prices[1] == pytest.approx(prices[0], abs=1)


def test_solve_gives_a_new_group_a_curve_among_the_others(command, write_table, predict):
    run, T = np.repeat(np.arange(2), 10), np.tile(np.arange(280.0, 330, 5), 2)
    y = np.exp(np.array([4e3, 11e3])[run] * (1 / 305 - 1 / T)) + 0.01 * NOISE[:20]
    keys = "budget.seconds=null", "budget.evaluations=300", "threads=1", "guesses=[a*exp(-b/T)]"
    command("solve", write_table(run=run, T=T, y=y), "group=run", *keys, "out=run")
    found = predict(run=["new"], T=[305]).iloc[0]
    assert 0.8 < found.lower < found.prediction < found.upper < 1.2


@pytest.mark.parametrize("slopes", [[-0.03, 0.01, -0.03], [-0.02, 0, -0.02], [-0.03, 0.03, -0.01]])
def test_a_group_leaves_the_plateau_on_which_the_others_lie(fit, slopes):
    run, x = np.repeat(np.arange(3), 12), np.tile(np.arange(1.0, 13), 3)
    y = 3 + np.array(slopes)[run] * x + 0.2 * NOISE[:36]
    result = fit("a + exp(b)*x", "group=run", "group_constants=[b]", run=run, x=x, y=y)
    length = optimize.nnls(np.c_[np.ones(36), np.eye(3)[run] * x[:, None]], y)[1]
    assert rmse(result) == pytest.approx(length / 6, rel=1e-4)
