"""`fit` with `time` finds the best fit from no start. SciPy makes the data and the reference."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.optimize import least_squares

from udsr_cli.data.series import Series
from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.stiff import StiffFlow
from udsr_cli.dynamics.system import System
from udsr_cli.expression.parsing import parse


def result_of(folder):
    return json.loads(Path(folder, "result.json").read_text())


def constants_of(folder, key="value"):
    return {name: each[key] for name, each in result_of(folder)["parameters"].items()}


def columns_of(times, paths, names):
    """Of trajectories × states × times."""
    labels = np.repeat([f"run {k}" for k in range(len(paths))], len(times))
    states = dict(zip(names, np.hstack(list(paths)), strict=True))
    return {"run": labels, "t": np.tile(times, len(paths)), **states}


def test_constants_and_their_errors_follow_the_units(command, write_table, integrate):
    def rates(_, state):
        x, s, p = state
        growth = 0.6 * s / (1.7 + s) * 25 / (25 + p) * x
        return [growth - 0.04 * x, -growth / 0.12, 1.4 * growth / 0.12]

    t = np.linspace(0, 12, 25)
    paths = np.array([integrate(rates, start, t) for start in ([0.2, 20, 1], [0.3, 32, 6])])
    paths *= np.random.default_rng(0).normal(1, 0.01, paths.shape)
    growth = "m*s/(K + s)*J/(J + p)"
    system = f"x' = ({growth} - d)*x; s' = -{growth}*x/Y; p' = Z*{growth}*x/Y"
    true = {"m": 0.6, "K": 1.7, "J": 25, "d": 0.04, "Y": 0.12, "Z": 1.4}
    command(
        "fit", write_table(**columns_of(t, paths, "xsp")), system, "time=t", "group=run", "out=a"
    )
    assert constants_of("a") == pytest.approx(true, rel=0.2)

    table = write_table(**columns_of(3e3 * t, paths * [[1e12], [1e-9], [1e5]], "xsp"))
    assert not command("fit", table, system, "time=t", "group=run", "out=b").err
    units = {"m": 1 / 3e3, "K": 1e-9, "J": 1e5, "d": 1 / 3e3, "Y": 1e21, "Z": 1e14}
    for key in ("value", "standard_error"):
        converted = {name: value / units[name] for name, value in constants_of("b", key).items()}
        assert converted == pytest.approx(constants_of("a", key), rel=0.01)


def test_competition_is_the_least_squares_fit_without_absent_species(
    command, write_table, integrate
):
    t, present = np.arange(20.0), np.array([[1, 0], [1, 1], [0, 1]], dtype=bool)

    def paths(values):
        r, a, K, q, b, J = values[:6]
        starts = np.zeros((3, 2))
        starts[present] = values[6:]

        def rates(_, s):
            return [r * s[0] * (1 - (s[0] + a * s[1]) / K), q * s[1] * (1 - (s[1] + b * s[0]) / J)]

        return np.array([integrate(rates, start, t) for start in starts])

    true = np.array([1.1, 1.2, 300, 0.8, 0.85, 340, 8, 6, 7, 9])
    measured = paths(true) * np.random.default_rng(1).normal(1, 0.08, (3, 2, len(t)))
    system = "x' = r*x*(1 - (x + a*y)/K); y' = q*y*(1 - (y + b*x)/J)"
    table = write_table(**columns_of(t, measured, "xy"))
    assert not command("fit", table, system, "time=t", "group=run", "out=run").err
    result = result_of("run")
    sigma = np.array([[each["absolute"]] for each in result["noise"]["states"].values()])
    best = least_squares(lambda v: ((paths(v) - measured) / sigma)[present].ravel(), true)
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    assert 2 * best.cost == pytest.approx(len(best.fun) - len(true), rel=0.05)
    for name, value, error in zip("raKqbJ", best.x, errors, strict=False):
        assert constants_of("run")[name] == pytest.approx(value, abs=0.2 * error)
        assert constants_of("run", "standard_error")[name] == pytest.approx(error, rel=0.1)
    assert not np.array(result["rivals"][0]["starts"])[~present].any()


def test_a_randomly_pushed_system_keeps_its_process_noise(command, write_table):
    rng, step = np.random.default_rng(0), expm(0.2 * np.array([[-0.15, 1.3], [-1.3, -0.15]]))
    path = [np.array([1.0, 0.0])]
    for _ in range(399):
        path.append(step @ path[-1] + rng.normal(0, 0.1, 2))
    x, y = np.transpose(path) + rng.normal(0, 0.02, (2, 400))
    table = write_table(t=0.2 * np.arange(400), x=x, y=y)
    command("fit", table, "x' = w*y - d*x; y' = -w*x - d*y", "time=t", "out=run")
    assert constants_of("run") == pytest.approx({"w": 1.3, "d": 0.15}, abs=0.1)
    assert result_of("run")["noise"]["states"]["x"]["drift"] == pytest.approx(0.1 / 0.2**0.5, 0.2)


def test_a_stiff_flow_matches_the_matrix_exponential():
    t, path = np.r_[0, np.geomspace(1e-6, 3, 12)], np.random.default_rng(0).uniform(1, 2, (13, 2))
    series = Series(t, path, path[:, :0], np.zeros(13, int), ("x", "y"))
    system = System.of(parse(rate, series.symbols) for rate in ("-0.731*x", "41234.5*(x - y)"))
    grid = Grid.of(series)
    ends = StiffFlow(system, grid).across(
        system.joint.values, grid.rough, 1e-8 + 0 * grid.rough, 24
    )

    def end(k, x, y, a, b):
        return expm(grid.spans[k] * np.array([[-a, 0], [b, -b]])) @ [x, y]

    for k in (0, 4, len(grid) - 2):
        at = np.array([*grid.rough[k], 0.731, 41234.5])
        slopes = [(end(k, *at + step) - end(k, *at - step)) / 2e-5 for step in 1e-5 * np.diag(at)]
        assert ends[k, :, 0] == pytest.approx(end(k, *at), abs=1e-7)
        assert ends[k, :, 1:] * at == pytest.approx(np.transpose(slopes), abs=1e-4)


def test_a_stiff_system_is_fitted_predicted_and_reported(command, write_table):
    def rates(_, s):
        slow, fast = 0.07 * s[0] - 4e3 * s[1] * s[2], 6e6 * s[1] ** 2
        return [-slow, slow - fast, fast]

    t = np.r_[0, np.geomspace(1e-4, 1e3, 25)]
    path = solve_ivp(rates, (0, 1e3), [1, 0, 0], "LSODA", t, rtol=1e-9, atol=1e-15).y
    x, y, z = path * np.random.default_rng(0).normal(1, 0.01, path.shape)
    system = "x' = -a*x + c*y*z; y' = a*x - b*y^2 - c*y*z; z' = b*y^2"
    assert not command("fit", write_table(t=t, x=x, y=y, z=z), system, "time=t", "out=run").err
    assert constants_of("run") == pytest.approx({"a": 0.07, "b": 6e6, "c": 4e3}, rel=0.05)
    predicted = pd.read_csv(io.StringIO(command("predict", "run", "data.csv").out))
    assert predicted["prediction_y"].to_numpy() == pytest.approx(path[1], rel=0.05)
    command("report", "run")
    assert "<img" in Path("run/report.html").read_text()


def test_equal_constants_keep_their_names_and_a_bound_is_noted(command, write_table):
    t = np.linspace(0, 4, 17)
    table = write_table(t=t, x=np.exp(-0.9 * t), y=np.exp(0.7 * t))
    bounds = "bounds={a: [0, 0.3], c: [0, 0.3], b: [-0.3, 0]}"
    notes = command("fit", table, "x' = -a*x - c*x^2; y' = -b*y", "time=t", bounds, "out=run").err
    assert "a sits at its upper bound, 0.3" in notes and "b sits at its lower bound" in notes
    assert "term is missing" not in notes
    rates, _ = sympy.sympify(command("export", "run", "named=true").out)
    assert rates == sympy.sympify("{x: -a*x - c*x**2, y: -b*y}")

    stored = result_of("run")
    for member in (*stored["front"], *stored["rivals"]):
        del member["score"]
        for equation in member["equations"].values():
            del equation["slots"]
    Path("run/result.json").write_text(json.dumps(stored))
    older, values = sympy.sympify(command("export", "run", "named=true").out)
    assert [each.subs(values) for each in older.values()] == [
        each.subs(values) for each in rates.values()
    ]


@pytest.mark.parametrize(("digits", "rate"), [(6, 0.47), (8, 0.213)])
def test_no_term_fits_the_rounding_of_time(command, write_table, digits, rate):
    t, u, x = np.arange(400) / 7, np.arange(400) // 70 % 2, [0.0]
    for level in u[:-1]:
        x.append(level + (x[-1] - level) * np.exp(-rate / 7))
    t, x = ([f"{value:.{digits}g}" for value in column] for column in (t, x))
    keys = "inputs=[u]", "threads=1", "budget.seconds=null", "budget.evaluations=5000"
    command("solve", write_table(t=t, u=u, x=x), "time=t", *keys, "out=run")
    result = result_of("run")
    terms = sympy.expand(sympy.sympify(result["expression"])).as_coefficients_dict()
    assert {str(k): float(v) for k, v in terms.items()} == pytest.approx(
        {"u": rate, "x": -rate}, 1e-4
    )
    assert result["status"] == "exact"


def test_even_times_with_many_digits_are_not_taken_for_rounded():
    t = 1000 + np.arange(50) / 8
    values = np.sin(t)[:, None]
    grid = Grid.of(Series(t, values, values[:, :0], np.zeros(50, int), ("x",)))
    assert grid.floors < 1e-8


def test_a_flow_at_rest_has_the_right_slopes():
    t = np.arange(8.0)
    series = Series(t, np.zeros((8, 1)), np.zeros((8, 0)), np.zeros(8, int), ("x",))
    system, grid = System.of([parse("-6.137*x", series.symbols)]), Grid.of(series)
    ends = Flow(system, grid).across(system.joint.values, grid.rough, 1e-4 + grid.rough, 24)
    assert ends[:-1, 0, 1] == pytest.approx(np.exp(-6.137), abs=0.02)


@pytest.mark.parametrize(
    ("guess", "power", "count"),
    [("x' = -a*b*x", 1, 1), ("x' = -V*x/(K + x)", 1, 1), ("x' = -V*x^n/(K^n + x^n)", 1.43, 2)],
)
def test_a_degenerate_guess_gives_way_to_its_limit(
    command, write_table, integrate, guess, power, count
):
    t = np.linspace(0, 8, 40)
    (x,) = integrate(lambda _, s: -0.53 * s**power, [5.0], t)
    table = write_table(t=t, x=x + np.random.default_rng(0).normal(0, 0.02, len(t)))
    keys = "threads=1", "catalogue=off", "budget.seconds=null", "budget.evaluations=3000"
    command("solve", table, "time=t", f'guesses=["{guess}"]', *keys, "out=run")
    assert list(constants_of("run").values()) == pytest.approx([0.53, power][:count], rel=0.03)
    assert "guess" in [rival["found_by"] for rival in result_of("run")["rivals"]]


def test_a_pulse_in_time_is_not_passed_over_by_a_prediction(command, write_table):
    t = np.arange(101.0)
    x = 25 * (1 - np.exp(-0.2 * (t - 40).clip(0, 5))) * np.exp(-0.2 * (t - 45).clip(0))
    table = write_table(t=t, x=x + np.random.default_rng(0).normal(0, 0.05, len(t)))
    infusion = "x' = a*step(t - 40)*step(45 - t) - k*x"
    command("fit", table, infusion, "time=t", "initial={x: 0}", "out=run")
    shown = command("predict", "run", write_table("new.csv", t=[0, 20, 50, 100])).out
    found = pd.read_csv(io.StringIO(shown)).prediction_x
    assert list(found) == pytest.approx(x[[0, 20, 50, 100]], abs=0.05)


def test_a_lag_inside_a_step_is_refused_with_advice_that_finds_it(command, write_table):
    t = np.linspace(0, 12, 40)
    x = 4 * (1 - np.exp(-0.5 * (t - 2.4).clip(0))) + np.exp(-0.5 * t)
    table = write_table(t=t, x=x + np.random.default_rng(0).normal(0, 0.03, len(t)))
    law = "x' = a*step(t - lag) - k*x"
    own = law.replace("step", "on"), 'define={"on(u)": "step(u)"}'
    for verb, *keys in ("fit", law), ("fit", *own), ("solve", f'guesses=["{law}"]'):
        assert "sigmoid((t - lag)/w)" in command(verb, table, *keys, "time=t", status=2).err
    command("fit", table, "x' = a*sigmoid((t - lag)/0.03) - k*x", "time=t", "out=smooth")
    assert constants_of("smooth") == pytest.approx({"a": 2, "lag": 2.4, "k": 0.5}, rel=0.03)
    keys = "time=t", "threads=1", "budget.seconds=null", "budget.evaluations=300"
    command("solve", table, 'guesses=["x\' = a*step(t - 2.4) - 0.37*x"]', *keys, "out=guess")
    (guess,) = (each for each in result_of("guess")["rivals"] if each["found_by"] == "guess")
    values = [each["value"] for each in guess["parameters"].values()]
    assert values == pytest.approx([2, 0.5], rel=0.03)


def test_the_response_to_a_step_of_a_drive_is_predicted_from_rest(command, write_table):
    t = np.arange(61.0)
    u, x = 1.0 * (t >= 30), 25 * (1 - np.exp(-0.2 * (t - 30).clip(0)))
    table = write_table(t=t, u=u, x=x + np.random.default_rng(0).normal(0, 0.05, len(t)))
    command("fit", table, "x' = a*u - k*x", "time=t", "out=run")
    for rows in (31, 61):  # the first ends on the step
        new = write_table("new.csv", t=t[:rows], u=u[:rows], x=x[:rows])
        found = pd.read_csv(io.StringIO(command("predict", "run", new, "interval=0.9").out))
        assert list(found.prediction_x) == pytest.approx(x[:rows], abs=0.05)
        assert (found.upper_x - found.lower_x).between(0.1, 0.3).all()


def test_a_setting_holds_in_a_short_schedule_and_steps_at_a_repeated_time(command, write_table):
    def response(t):
        return 25 * (1 - np.exp(-0.2 * (t - 10).clip(0, 10))) * np.exp(-0.2 * (t - 20).clip(0))

    t, u = np.r_[0:11, 10:20], np.repeat([0, 1], [11, 10])
    x = response(t) + np.random.default_rng(0).normal(0, 0.03, len(t))
    command("fit", write_table(t=t, u=u, x=x), "x' = a*u - k*x", "time=t", "out=run")
    assert constants_of("run") == pytest.approx({"a": 5, "k": 0.2}, rel=0.03)
    t = np.array([0, 10, 20, 30])
    shown = command("predict", "run", write_table("new.csv", t=t, u=[0, 1, 0, 0])).out
    assert list(pd.read_csv(io.StringIO(shown)).prediction_x) == pytest.approx(response(t), abs=0.2)


def test_a_start_comes_from_any_row_at_the_first_time_or_from_later_rows(command, write_table):
    t = np.arange(30.0)
    x = 2 * np.exp(0.2 * t)
    table = write_table(t=t, x=x, y=np.round(0.01 * (x - 2)))
    command("fit", table, "x' = g*x; y' = m*x", "time=t", "out=run")
    for times, given in ([0, 0, 2], ["", 6, ""]), ([0, 1, 2], ["", *3 * x[1:3]]):
        shown = command("predict", "run", write_table("new.csv", t=times, x=given, y=[0] * 3)).out
        found = pd.read_csv(io.StringIO(shown)).prediction_x
        assert list(found) == pytest.approx(3 * x[times], rel=1e-3)


def test_an_outlier_has_its_own_line_though_another_run_has_its_value(command, write_table):
    t = np.arange(20.0)
    paths = np.array([[5], [8]]) * np.exp(-0.1 * t) + np.random.default_rng(0).normal(
        0, 0.03, (2, 20)
    )
    paths[0, 7] = paths[1, 7]
    table = write_table(**columns_of(t, paths[:, None], "x"))
    assert "an outlier on line 9." in command("fit", table, "x' = -k*x", "time=t", "group=run").out


def test_replicates_of_a_known_first_value_are_no_measurements(command, write_table):
    t = np.repeat(np.arange(8.0), 4)
    x = 10 * (1 - np.exp(-0.5 * t)) + np.random.default_rng(0).normal(0, 0.3, 32) * (t > 0)
    for first in (0, 3):
        table = write_table(t=t[first:], x=x[first:])
        command("fit", table, "x' = a - k*x", "time=t", "initial={x: 0}", f"out=from{first}")
    errors = [constants_of(name, "standard_error") for name in ("from0", "from3")]
    assert errors[0] == pytest.approx(errors[1], rel=0.01)


@pytest.mark.parametrize("begins", [120, 124.5])
def test_a_short_pulse_between_two_rows_is_fitted_and_predicted(command, write_table, begins):
    t = np.arange(0, 250, 10.0)
    dose = 2500 * (1 - np.exp(-0.02 * (t - begins).clip(0, 0.1)))
    x = 5 * np.exp(-0.02 * t) + dose * np.exp(-0.02 * (t - begins - 0.1).clip(0))
    table = write_table(t=t, x=x + np.random.default_rng(0).normal(0, 0.03, len(t)))
    infusion = f"x' = a*step(t - {begins})*step({begins + 0.1} - t) - k*x"
    command("fit", table, infusion, "time=t", "out=run")
    assert constants_of("run") == pytest.approx({"a": 50, "k": 0.02}, rel=0.02)
    shown = command("predict", "run", write_table("new.csv", t=t[::8])).out
    assert list(pd.read_csv(io.StringIO(shown)).prediction_x) == pytest.approx(x[::8], abs=0.05)
