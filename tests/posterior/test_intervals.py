"""Profile intervals, against R's and against profiles that SciPy finds the slow way."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from udsr_cli import fit, load
from udsr_cli.posterior.curve_surface import CurveSurface

# The treated cells of R's data set Puromycin (Treloar, 1974).
PUROMYCIN = {
    "conc": np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2),
    "rate": [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200],
}


def ends(model, name):
    return [model.parameters_[name][end] for end in ("lower", "upper")]


def test_intervals_and_aicc_are_those_of_r():
    model = fit(PUROMYCIN, "V*conc/(K + conc)")
    assert ends(model, "V") == pytest.approx([197.302, 229.290], abs=0.03)  # confint(nls(...))
    assert ends(model, "K") == pytest.approx([0.04692, 0.08616], abs=4e-5)
    assert model.rivals_["aicc"][0] == pytest.approx(95.271 + 2 * 3 * 4 / 8, abs=1e-3)


@pytest.mark.parametrize("loss", ["absolute", "log", "poisson", "errors"])
def test_the_likelihood_at_an_end_is_at_its_limit(loss):
    rng, x = np.random.default_rng(1), np.linspace(0, 5, 12)
    y = rng.poisson(40 * np.exp(-0.5 * x) + 2) + 1.0
    keys = {"errors": "sd"} if loss == "errors" else {"loss": loss}
    model = fit({"x": x, "sd": np.full(12, 6.0), "y": y}, "A*exp(-k*x)", **keys)

    def deviance(A, k):
        f = A * np.exp(-k * x)
        if loss == "poisson":
            return -2 * stats.poisson.logpmf(y, f).sum()
        return np.square(np.log(y / f) if loss == "log" else (y - f) / 6).sum()

    least = deviance(*(each["value"] for each in model.parameters_.values()))
    limit = stats.chi2.ppf(0.95, 1)
    if loss in ("absolute", "log"):
        limit = stats.f.ppf(0.95, 1, 10) * least / 10
    for k in ends(model, "k"):
        best = optimize.minimize_scalar(deviance, bounds=(5, 100), args=(k,))
        assert best.fun - least == pytest.approx(limit, rel=0.01)


def test_an_end_that_the_data_leave_open_is_said_to_be(command, write_table):
    dose = np.repeat([0.1, 0.3, 1, 3, 10, 30], 2)
    y = np.array([100, 100, 100, 55, 0, 0]).repeat(2) + np.random.default_rng(0).normal(0, 2, 12)
    shown = command("fit", write_table(dose=dose, y=y), "top/(1 + (dose/K)^h)", "out=run").out
    lower, upper = ends(load("run"), "h")
    assert 2 < lower < 5 and upper is None and ", open]" in shown
    assert 2.9 < ends(load("run"), "K")[0] < ends(load("run"), "K")[1] < 3.4
    derived = command("derive", "run", "h")
    assert derived.out.splitlines()[1].endswith(",") and "open at the upper end" in derived.err


def test_a_bound_ends_an_interval_and_an_undetermined_constant_has_none():
    table = {"x": np.arange(8.0), "y": [0.1, 1.2, 1.9, 3.2, 3.9, 5.1, 5.8, 7.1]}
    assert ends(fit(table, "a + b*x", bounds={"a": [0, 1]}), "a")[0] == 0
    twice = fit(table, "a*b*x")
    assert ends(twice, "a") == [None, None]
    product = twice.derive("a*b").iloc[0]
    assert product["lower"] == pytest.approx(ends(fit(table, "c*x"), "c")[0], abs=0.005)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e12])
@pytest.mark.parametrize("bounds", [[0, np.inf], None])
@pytest.mark.parametrize("slope", ["sqrt(b)", "b^2"])
def test_a_constant_with_no_slope_at_its_bound_has_the_interval_of_a_line(slope, bounds, unit):
    x = np.arange(1.0, 13)
    y = 3 - 0.02 * x + np.random.default_rng(0).normal(0, 0.2, 12)
    model = fit({"x": x, "y": unit * y}, f"a + {slope}*x", bounds={"b": bounds} if bounds else {})
    limit = np.square(y - y.mean()).sum() * (1 + stats.f.ppf(0.95, 1, 10) / 10)

    def excess_of_slope(c):
        return len(x) * np.var(y - c * x) - limit

    def excess_of_intercept(a):
        return np.square(y - a - max(x @ (y - a) / (x @ x), 0) * x).sum() - limit

    steepest = unit * optimize.brentq(excess_of_slope, 0, 1)
    upper = steepest**2 if slope == "sqrt(b)" else steepest**0.5
    assert ends(model, "b") == pytest.approx([0, upper], rel=0.01, abs=0)
    assert model.derive(slope)["upper"][0] == pytest.approx(steepest, rel=0.01)
    lowest = unit * optimize.brentq(excess_of_intercept, 0, y.mean())
    assert ends(model, "a")[0] == pytest.approx(lowest, rel=1e-3)


def test_groups_whose_squared_slope_is_zero_have_the_profile_of_bounded_slopes(
    command, write_table
):
    x, group = np.tile(np.arange(1.0, 13), 3), np.repeat(np.arange(3), 12)
    y = 3 + np.array([-0.03, 0.1, -0.01])[group] * x + np.random.default_rng(0).normal(0, 0.2, 36)
    table = write_table(g=group, x=x, y=y)
    shown = command("fit", table, "a + b^2*x", "group=g", "group_constants=[b]", "out=run")
    assert "b sits at its lower bound, 0 in" in shown.err

    def squares(a):
        return optimize.nnls(np.eye(3)[group] * x[:, None], y - a)[1] ** 2

    best = optimize.minimize_scalar(squares, bounds=(2, 4))
    limit = best.fun * (1 + stats.f.ppf(0.95, 1, 32) / 32)
    expected = [optimize.brentq(lambda a: squares(a) - limit, best.x, far) for far in (2, 4)]
    assert load("run").parameters_["a"]["value"] == pytest.approx(best.x, rel=1e-4)
    assert ends(load("run"), "a") == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("slopes", [[-0.02], [-0.03, 0.1, -0.03]])
def test_a_slope_that_runs_off_to_nothing_has_the_profile_of_a_bounded_one(
    command, write_table, slopes
):
    x, group = np.tile(np.arange(1.0, 13), len(slopes)), np.repeat(np.arange(len(slopes)), 12)
    y = 3 + np.array(slopes)[group] * x + np.random.default_rng(0).normal(0, 0.2, len(x))
    keys = ["group=g", "group_constants=[b]"] if len(slopes) > 1 else []
    command("fit", write_table(g=group, x=x, y=y), "a + exp(b)*x", *keys, "out=run")

    def squares(level, at):
        return optimize.nnls(np.eye(len(slopes))[group] * (x - at)[:, None], y - level)[1] ** 2

    best, spare = (
        optimize.minimize_scalar(squares, bounds=(2, 4), args=(0,)),
        len(x) - len(slopes) - 1,
    )
    limit = best.fun * (1 + stats.f.ppf(0.95, 1, spare) / spare)

    def expected(at):
        return [optimize.brentq(lambda a: squares(a, at) - limit, best.x, far) for far in (2, 4)]

    assert ends(load("run"), "a") == pytest.approx(expected(0), abs=1e-3)
    if not keys:
        found = load("run").derive("value(2)")[["lower", "upper"]].to_numpy()[0]
        assert found == pytest.approx(expected(2), abs=1e-3)


def logistic_profile_band(x, successes, trials, at):
    """The least and greatest probability at each place, over a grid of all logistic curves."""
    k, odds = np.geomspace(1e-3, 1e3, 200)[:, None, None], np.linspace(-4, 4, 241)[:, None]
    odds = np.sinh(odds)  # the log-odds at the place
    best = stats.binom.logpmf(successes, trials, successes / trials).sum()
    band = []
    for place in at:
        p = special.expit(odds + k * (x - place))
        deviance = 2 * (best - stats.binom.logpmf(successes, trials, p).sum(axis=2).max(axis=0))
        band.append(special.expit(odds[deviance < stats.chi2.ppf(0.95, 1)][[0, -1], 0]))
    return np.transpose(band)


@pytest.mark.parametrize("formula", ["1/(1 + exp(-k*(x - m)))", "1/(1 + exp(a + b*x))"])
@pytest.mark.parametrize(
    ("x", "successes", "trials", "at"),
    [
        ([1, 2, 3, 4, 5, 6, 101, 102, 103], [0] * 6 + [1] * 3, 1, [7, 30, 55, 80, 100]),
        ([1, 2, 3, 30, 40], [0, 0, 7, 20, 20], 20, [1, 2.5, 3, 8]),
    ],
)
def test_the_band_across_a_gap_between_the_outcomes_is_its_profile(
    command, write_table, formula, x, successes, trials, at
):
    table = write_table(x=x, n=[trials] * len(x), y=successes)
    command("fit", table, formula, "loss=binomial", "trials=n", "out=run")
    shown = command("predict", "run", write_table("new.csv", x=at), "interval=0.95", "band=curve")
    found = pd.read_csv(io.StringIO(shown.out))[["lower", "upper"]].to_numpy().T
    expected = logistic_profile_band(np.array(x), np.array(successes), trials, at)
    assert found == pytest.approx(expected, abs=0.08)


def profile_of_logistic_value(x, successes, trials, at, limit):
    """The least and the greatest probability at a place, among rising curves within a deviance."""

    def excess(odds):
        def deviance(log_slope):
            p = special.expit(odds + np.exp(log_slope) * (x - at))
            return -2 * stats.binom.logpmf(successes, trials, p.clip(1e-15, 1 - 1e-15)).sum(axis=-1)

        return deviance(np.linspace(-9, 9, 600)[:, None]).min() - limit

    best = min(np.linspace(-20, 20, 81), key=excess)
    odds = [far if excess(far) < 0 else optimize.brentq(excess, best, far) for far in (-30, 30)]
    return special.expit(odds)


@pytest.mark.parametrize(
    ("formula", "x", "successes", "trials", "at"),
    [
        ("x^h/(K^h + x^h)", [0, 1, 3, 10, 30], [0, 20, 20, 20, 20], 20, [0.5, 1, 2]),
        ("1/(1 + exp(-k*(x - m)))", range(1, 13), [0] * 6 + [1] * 6, 1, [6, 6.1, 6.5]),
        ("1/(1 + exp(a + b*x))", range(1, 13), [0] * 6 + [1] * 6, 1, [6.5, 6.9, 8]),
        ("1/(1 + exp(-k*(x - m)))", [1, 2, 3, 30, 40], [0, 0, 7, 20, 20], 20, [2.5, 3, 3.2]),
    ],
)
def test_a_value_of_a_curve_that_may_be_a_step_has_its_whole_profile(
    command, write_table, formula, x, successes, trials, at
):
    table = write_table(x=x, n=[trials] * len(x), y=successes)
    command("fit", table, formula, "loss=binomial", "trials=n", "out=run")
    shown = command("derive", "run", *(f"value({each})" for each in at))
    found = pd.read_csv(io.StringIO(shown.out))[["lower", "upper"]].to_numpy()
    fitted = load("run").predict(pd.DataFrame({"x": x}))
    limit = stats.chi2.ppf(0.95, 1) - 2 * stats.binom.logpmf(successes, trials, fitted).sum()
    if "K" in formula:  # Hill's curve is logistic in the logarithm
        x, at = np.log(np.maximum(x, 1e-300)), np.log(at)
    expected = [profile_of_logistic_value(np.array(x), successes, trials, a, limit) for a in at]
    assert found == pytest.approx(np.array(expected), abs=0.004)


def test_doses_that_all_kill_say_nothing_of_the_curve_below_them(command, write_table):
    table = write_table(x=[0, 1, 3, 10, 30], n=[20] * 5, y=[0, 20, 20, 20, 20])
    command("fit", table, "x^h/(K^h + x^h)", "loss=binomial", "trials=n", "out=run")
    model = load("run")
    assert (ends(model, "K")[0] or 0) < 1e-100 and (ends(model, "K")[1] or 1) > 0.99
    assert (ends(model, "h")[0] or 0) < 0.01 and ends(model, "h")[1] is None
    lower, upper = model.predict_interval(pd.DataFrame({"x": [0.01, 0.9, 10]}), band="curve")
    assert lower == pytest.approx([0, 0, 0.96], abs=0.02) and upper.tolist() == [1, 1, 1]


def test_only_a_group_whose_curve_may_be_a_step_has_a_gap():
    x = np.array([1, 2, 3, 4, 21, 22, 23, 24] * 2)
    table = {"g": np.repeat(["a", "b"], 8), "x": x, "n": [10] * 16}
    table["y"] = [0, 0, 0, 0, 10, 10, 10, 10, 1, 2, 1, 2, 8, 9, 8, 9]
    keys = {"loss": "binomial", "trials": "n", "group": "g", "group_constants": ["k", "m"]}
    model = fit(table, "1/(1 + exp(-k*(x - m)))", **keys)
    new = pd.DataFrame({"g": list("aaaabb"), "x": [4, 5, 20, 21, 5, 20]})
    lower, upper = model.predict_interval(new, band="curve")
    assert (upper - lower)[1:3].tolist() == [1, 1] and (upper - lower)[[0, 3, 4, 5]].max() < 0.6


@pytest.mark.parametrize("formula", ["1/(1 + exp(-k*(x - m)))", "1/(1 + exp(-a - b*x))"])
def test_the_band_of_a_separated_logistic_curve_is_near_its_profile(formula):
    x, at = np.arange(1.0, 13), np.array([1.0, 4, 9, 12])
    model = fit({"x": x, "y": 1 * (x > 6)}, formula, loss="binomial")
    k, m = np.linspace(0.1, 5, 500)[:, None, None], np.linspace(3, 10, 141)[:, None]
    deviance = 2 * np.logaddexp(0, -np.sign(x - 6.5) * k * (x - m)).sum(axis=2)
    fitted = -2 * np.log(1 - np.abs(model.predict(pd.DataFrame({"x": x})) - (x > 6))).sum()
    curves = special.expit(k * (at - m))[deviance < fitted + stats.chi2.ppf(0.95, 1)]
    lower, upper = model.predict_interval(pd.DataFrame({"x": at}), band="curve")
    assert upper - lower == pytest.approx(np.ptp(curves, axis=0), rel=0.3)


def test_the_profiles_of_a_long_ill_conditioned_fit_are_cut_short(monkeypatch):
    calls, at = [], CurveSurface.at
    monkeypatch.setattr(CurveSurface, "at", lambda *given: calls.append(1) or at(*given))
    x = np.linspace(0, 10, 1000)
    y = np.log(1 + x) + np.random.default_rng(0).normal(0, 0.01, 1000)
    start = {"a": 5, "b": -1, "c": 1, "d": -9, "f": 4, "g": -50, "h": 20, "k": -0.1, "m": 0.3}
    formula = "a + b/(c + x) + d/(f + x) + g/(h + x) + k/(m + x)"
    model = fit({"x": x, "y": y}, formula, start=start)
    assert len(calls) < 50 * 2 * len(start)
    for name, each in model.parameters_.items():
        lower, upper = ends(model, name)
        assert (lower is None or lower < each["value"]) and (upper is None or upper > each["value"])


def test_a_factor_that_spans_decades_keeps_its_sign():
    year = np.arange(2000, 2012)
    y = np.exp(0.2 * (year - 2000)) + np.random.default_rng(0).normal(0, 0.3, 12)
    far, near = (fit({"t": t, "y": y}, "a*exp(b*t)") for t in (year, year - 2000))
    assert ends(far, "b") == pytest.approx(ends(near, "b"), rel=2e-3)
    assert 0 < ends(far, "a")[0] < 1e-5 * far.parameters_["a"]["value"]


def test_a_system_has_the_intervals_of_its_solution():
    t = np.linspace(0, 6, 14)
    table = {"t": t, "x": 5 * np.exp(-0.6 * t) + np.random.default_rng(2).normal(0, 0.4, 14)}
    system, solution = fit(table, "x' = -k*x", time="t", loss="absolute"), fit(table, "A*exp(-k*t)")
    k = system.equations_["x"]["parameters"]["k"]
    assert [k["lower"], k["upper"]] == pytest.approx(ends(solution, "k"), rel=0.01)
    for quantity in ("ec(50)", "area(0, 4)", "value(2)", "log(2)/k"):
        ours, theirs = (each.derive(quantity).iloc[0] for each in (system, solution))
        assert ours["value"] == pytest.approx(theirs["value"], rel=2e-3)
        assert ours["standard_error"] == pytest.approx(theirs["standard_error"], rel=0.05)
    times = [each.invert([2.0]).iloc[0].tolist() for each in (system, solution)]
    assert times[0] == pytest.approx(times[1], rel=0.03)


def test_the_band_of_the_curve_is_the_textbooks():
    x = np.arange(10.0)
    y = 1 + 2 * x + np.random.default_rng(0).normal(size=10)
    model, at = fit({"x": x, "y": y}, "a + b*x"), np.array([0.0, 4.5, 12])
    slope, intercept = np.polyfit(x, y, 1)
    s = np.sqrt(np.square(y - intercept - slope * x).sum() / 8)
    reach = stats.t.ppf(0.975, 8) * s * np.sqrt(1 / 10 + (at - 4.5) ** 2 / 82.5)
    lower, upper = model.predict_interval(pd.DataFrame({"x": at}), band="curve")
    assert (upper - lower) / 2 == pytest.approx(reach)


def test_inverse_prediction_inverts_the_band(command, write_table):
    x = np.linspace(0, 10, 30)
    y = 5 * np.exp(-((x - 4) ** 2) / 4) + np.random.default_rng(0).normal(0, 0.1, 30)
    command("fit", write_table(x=x, y=y), "model=gaussian", "out=run")
    model, unknowns = load("run"), write_table("new.csv", y=[2.5, 9, 0.05, ""])
    both = command("predict", "run", unknowns, "invert=x", "interval=0.9")
    assert both.out.splitlines()[1] == "2.5,,," and "more than once" in both.err

    shown = command("predict", "run", unknowns, "invert=x", "interval=0.9", "domain={x: [4, 10]}")
    middle, never, flat = (line.split(",")[1:] for line in shown.out.splitlines()[1:4])
    found = pd.DataFrame({"x": list(map(float, middle))})
    lower, upper = model.predict_interval(found, 0.9)
    assert [model.predict(found)[0], lower[1], upper[2]] == pytest.approx([2.5] * 3, abs=1e-3)
    assert never == ["", "", ""] and "never takes" in shown.err
    assert flat[1] and not flat[2] and "too flat" in shown.err


def test_a_quantity_with_a_pole_or_an_extreme_inside_its_interval():
    model = fit({"x": np.arange(1.0, 7), "y": [1, 1.4, 0.7, 1.3, 0.9, 1.3]}, "a*x + b")
    low, high = ends(model, "a")
    found = model.derive("1/a", "a^2")[["lower", "upper"]].to_numpy()
    assert found.ravel() == pytest.approx([1 / high, np.inf, 0, max(-low, high) ** 2], 0.01, 1e-4)


def test_a_jump_lies_anywhere_between_its_rows():
    model = fit(
        {"x": np.arange(1.0, 9), "y": [1, 1.1, 0.9, 1, 3, 3.1, 2.9, 3]}, "a + b*step(x - c)"
    )
    assert ends(model, "c") == pytest.approx([4, 5], abs=0.3)
    assert model.derive("ec(50)")["lacking"][0] == 1


def test_a_group_of_limits_has_an_upper_end():
    x = np.tile(np.arange(1.0, 7), 2)
    y = [*(2 * x[:6] + np.random.default_rng(0).normal(0, 0.15, 6)), *["<1"] * 6]
    model = fit({"g": list("aaaaaabbbbbb"), "x": x, "y": y}, "a*x", group="g")
    assert 0.16 < model.groups_["b"]["parameters"]["a"]["upper"] < 0.25


def test_dates_stand_in_quantities_and_domains(command, write_table):
    days = pd.date_range("2024-09-28", periods=30).strftime("%Y-%m-%d")
    y = np.arange(30) + np.random.default_rng(0).normal(0, 0.1, 30)
    command("fit", write_table(date=days, y=y), "a + b*date", "out=run")
    shown = command("derive", "run", "value(2024-10-15)")
    assert float(shown.out.split()[1].split(",")[2]) == pytest.approx(17, abs=0.1)
    keys = "invert=date", "domain={date: [2024-10-01, 2024-10-20]}"
    shown = command("predict", "run", write_table("new.csv", y=[10, 1]), *keys)
    assert shown.out.split()[2] == "1," and "days from 2024-09-28" in shown.err


@pytest.mark.parametrize(("intercept", "is_open"), [(-0.5, True), (0.1, False)])
def test_an_interval_of_first_order_starts_at_a_bound_and_is_no_point(intercept, is_open):
    x = np.linspace(1, 10, 30)
    table = {"x": x, "y": intercept + 2 * x + 0.3 * (-1) ** np.arange(30)}
    a = fit(table, "a + b*x", loss="robust", bounds={"a": [0, np.inf]}).parameters_["a"]
    assert a["lower"] == 0 and (a["upper"] is None) == is_open


@pytest.mark.parametrize("loss", ["absolute", "robust"])
def test_what_only_a_bound_holds_has_no_standard_error(loss):
    x = np.linspace(1, 10, 30)
    table = {"x": x, "y": 2 * x - 0.1 + 0.3 * (-1) ** np.arange(30)}
    model = fit(table, "a + b*x", loss=loss, bounds={"a": [0, np.inf]})
    found = model.derive("a", "value(0)")
    assert found["standard_error"].isna().all() and (found["upper"] > 0.1).all()
    assert found["lower"][0] == 0


@pytest.mark.parametrize("keys", [{"errors": "sd"}, {"loss": "poisson"}])
def test_a_known_noise_gives_errors_with_as_many_parameters_as_rows(keys):
    x, y = np.array([1.0, 2, 4]), np.array([30, 51, 160])
    model = fit({"x": x, "sd": y**0.5, "y": y}, "a + b*x + c*x^2", **keys)
    covariance = np.polyfit(x, y, 2, w=y**-0.5, cov="unscaled")[1]
    errors = [model.parameters_[name]["standard_error"] for name in "cba"]
    assert errors == pytest.approx(np.diag(covariance) ** 0.5, rel=1e-3)
    assert "says nothing" not in model.summary()


def test_an_inverse_prediction_beyond_the_standards_gets_a_warning(command, write_table):
    x = np.linspace(1, 10, 30)
    command("fit", write_table(x=x, y=2 * x + 0.1 * (-1) ** np.arange(30)), "a*x", "out=run")
    shown = command("predict", "run", write_table("new.csv", y=[1, 10, 30, ""]), "invert=x")
    assert "in 2 of 4 rows, the 'x' found is outside the training range, 1 to 10" in shown.err
